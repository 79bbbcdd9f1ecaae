"""Plays a recording from one home to another, through real NAT in network namespaces.
Then has a match of the arena lose two hosts.

usage: routers.py TICKWIRE ARENA RECORDING SCHEMA [TICKS RATE]

The namespaces have no link to this machine's own network. It needs root, iproute2 and nftables.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

PUBLIC = "198.51.100"
CONE, SYMMETRIC = "masquerade", "masquerade fully-random"


class Internet:
    """A bridge, on which the relay and each router have a public address."""

    def __init__(self, stack: ExitStack) -> None:
        self.stack = stack
        self.add("net")
        self.ip("net", "link add core type bridge", "link set core up")
        self.ip("net", f"addr add {PUBLIC}.1/24 dev core")

    def name(self, place: str) -> str:
        return f"tickwire-{os.getpid()}-{place}"

    def add(self, place: str) -> None:
        subprocess.run(["ip", "netns", "add", self.name(place)], check=True)
        self.stack.callback(subprocess.run, ["ip", "netns", "del", self.name(place)], check=True)
        self.ip(place, "link set lo up")

    def ip(self, place: str, *commands: str) -> None:
        self.run(place, "ip", "-batch", "-", text="\n".join(commands))

    def run(self, place: str, *command: str, text: str = "") -> str:
        inside = ["ip", "netns", "exec", self.name(place), *command]
        return subprocess.check_output(inside, input=text, text=True)

    def start(self, place: str, *command: str) -> subprocess.Popen[str]:
        inside = ["ip", "netns", "exec", self.name(place), *command]
        process = subprocess.Popen(
            inside, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def router(self, number: int, nat: str) -> None:
        place = f"router{number}"
        self.add(place)
        self.ip("net", f"link add {place} type veth peer wan netns {self.name(place)}")
        self.ip("net", f"link set {place} master core up")
        self.ip(place, f"addr add {PUBLIC}.{number}/24 dev wan", "link set wan up")
        self.run(place, "sh", "-c", "echo 1 >/proc/sys/net/ipv4/ip_forward")
        rules = f"""table ip router {{
            chain out {{ type nat hook postrouting priority 100; oifname wan {nat}; }}
            chain in {{ type filter hook input priority 0; iifname wan drop; }}
        }}"""
        self.run(place, "nft", "-f", "-", text=rules)

    def plug(self, place: str, number: int) -> None:
        router, lan = f"router{number}", f"192.168.{number}"
        self.ip(router, f"link add lan type veth peer eth netns {self.name(place)}")
        self.ip(router, f"addr add {lan}.1/24 dev lan", "link set lan up")
        self.ip(place, f"addr add {lan}.2/24 dev eth", "link set eth up")
        self.ip(place, f"route add default via {lan}.1")

    def received_bytes(self, place: str) -> int:
        return int(self.run(place, "cat", "/sys/class/net/eth/statistics/rx_bytes"))


def line_with(process: subprocess.Popen[str], text: str) -> str:
    before = []
    for line in process.stdout or []:
        if text in line:
            return line
        before.append(line)
    raise SystemExit(f"FAILED: `{text}` was never printed, after:\n{''.join(before)}")


def last_word(process: subprocess.Popen[str], text: str) -> str:
    return line_with(process, text).split()[-1]


Event = Callable[[Internet, subprocess.Popen[str]], None]


def kill_relay(_: Internet, relay: subprocess.Popen[str]) -> None:
    relay.kill()


def move_guest(internet: Internet, _: subprocess.Popen[str]) -> None:
    internet.router(4, CONE)
    internet.ip("guest", "link del eth")
    internet.plug("guest", 4)


def renumber_router(internet: Internet, _: subprocess.Popen[str]) -> None:
    internet.ip("router3", "addr flush dev wan", f"addr add {PUBLIC}.33/24 dev wan")


# The routers' kind, or none for a server with a public address; what happens; the last path.
CASES: dict[str, tuple[str | None, Event | None, str]] = {
    "plain QUIC to a public server": (None, None, "direct"),
    "two cones": (CONE, None, "direct"),
    "two symmetric routers": (SYMMETRIC, None, "relayed"),
    "the relay dies": (CONE, kill_relay, "direct"),
    "the guest moves to another network": (CONE, move_guest, "direct|relayed"),
    "the guest's router gets another address": (CONE, renumber_router, "direct|relayed"),
}


def play(case: str, tickwire: str, recording: list[str], folder: Path) -> bool:
    nat, event, path = CASES[case]
    with ExitStack() as stack:
        internet = Internet(stack)
        for place, number in [("host", 2), ("guest", 3)]:
            internet.add(place)
            internet.router(number, nat or CONE)
            internet.plug(place, number)
        relay = internet.start("net", tickwire, "relay", "--listen", f"{PUBLIC}.1:7842")
        options = (
            ["--relay", last_word(relay, "relay:")] if nat else ["--listen", f"{PUBLIC}.1:7777"]
        )
        serve = [tickwire, "serve", *recording, "--wait", "1", "--json", *options]
        host = internet.start("host" if nat else "net", *serve)
        join, begun = last_word(host, "tickwire watch"), time.monotonic()
        seen = folder / "seen.csv"
        guest = internet.start("guest", tickwire, "watch", join, "--seen", str(seen), "--json")
        last_word(guest, "joined")
        figures = {"ms to join": (time.monotonic() - begun) * 1000}
        if event:
            time.sleep(4)
            event(internet, relay)
        said, _ = guest.communicate(timeout=600)
        if guest.returncode:
            raise SystemExit(f"FAILED: {case}: {said}")
        watched = json.loads(said.splitlines()[-1])
        served = json.loads(host.communicate(timeout=60)[0].splitlines()[-1])
        figures["bytes a tick"] = internet.received_bytes("guest") / served["ticks"]

    truth, rows = ((folder / name).read_text().splitlines() for name in ["truth.csv", "seen.csv"])
    figures["ms round trip"], figures["% of rows"] = (
        watched["round_trip_ms"],
        100 * len(rows) / len(truth),
    )
    is_exact = set(rows) <= set(truth) and rows[-1] == truth[-1]
    # Ticks that fall into a change of address are never sent.
    is_whole = figures["% of rows"] > (50 if "|" in path else 99)
    is_ok = is_exact and is_whole and served["clients"] == 1 and watched["path"] in path.split("|")
    shown = ", ".join(f"{value:.1f} {name}" for name, value in figures.items())
    reconnects = said.count("reconnecting")
    print(
        f"{'ok' if is_ok else 'FAILED':7}{case}: {watched['path']}, {shown}, {reconnects} reconnects"
    )
    return is_ok and reconnects == 0


def migrate(tickwire: str, arena: str) -> bool:
    with ExitStack() as stack:
        internet = Internet(stack)
        homes = {f"home{number}": number for number in range(2, 6)}
        for place, number in homes.items():
            internet.add(place)
            internet.router(number, SYMMETRIC if number == 5 else CONE)
            internet.plug(place, number)
        relay = internet.start("net", tickwire, "relay", "--listen", f"{PUBLIC}.1:7842")
        options = ["--bot", "--relay", last_word(relay, "relay:")]
        host = internet.start("home2", arena, "--bots", "0", *options)
        join = last_word(host, "arena join").strip("'")
        guests = [internet.start(place, arena, "join", join, *options) for place in list(homes)[1:]]
        seats = {guest: line_with(guest, "playing as") for guest in guests}
        for how in [signal.SIGKILL, signal.SIGINT]:
            time.sleep(5)
            host.send_signal(how)
            begun = time.monotonic()
            hosts = {line_with(guest, "hosts now").split()[1] for guest in seats}
            is_ok = len(hosts) == 1 and all(
                line_with(it, "playing as") == seats[it] for it in seats
            )
            back = f"{len(seats)} players back in {time.monotonic() - begun:.1f} s"
            print(f"{'ok' if is_ok else 'FAILED':7}the host gets {how.name}: {back}")
            if not is_ok:
                return False
            host = next(guest for guest in seats if seats[guest].split()[3] in hosts)
            del seats[host]
    return True


def main(
    tickwire: str, arena: str, file: str, schema: str, ticks: str = "600", rate: str = "30"
) -> int:
    recording = [file, "--schema", schema, "--ticks", ticks, "--rate", rate]
    with tempfile.TemporaryDirectory() as scratch:
        measure = [tickwire, "measure", *recording, "--seen", f"{scratch}/truth.csv"]
        subprocess.run(measure, check=True, stdout=subprocess.DEVNULL)
        results = [play(case, tickwire, recording, Path(scratch)) for case in CASES]
    return [*results, migrate(tickwire, arena)].count(False)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
