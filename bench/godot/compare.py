"""Tickwire's add-on beside Godot's MultiplayerSynchronizer. See ../README.md for the method.

usage: compare.py ADDON_ZIP [GODOT]
"""

import json
import math
import selectors
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import IO

TICKS, CLIENTS, BODIES = 1200, 8, 250
IP_AND_UDP_BYTES = 28
EXTENSION = "addons/tickwire/tickwire.gdextension"
Address = tuple[str, int]


class Tap(threading.Thread):
    """Passes datagrams between the clients and the server, and counts the server's."""

    def __init__(self, server: Address) -> None:
        super().__init__(daemon=True)
        self.server, self.sent_bytes = server, 0
        self.selector = selectors.DefaultSelector()
        self.front = self.open(None)

    def open(self, client: Address | None) -> socket.socket:
        opened = socket.socket(type=socket.SOCK_DGRAM)
        opened.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
        opened.bind(("127.0.0.1", 0))
        self.selector.register(opened, selectors.EVENT_READ, (opened, client))
        return opened

    def run(self) -> None:
        backs: dict[Address, socket.socket] = {}
        while True:
            for key, _ in self.selector.select():
                ready, client = key.data
                datagram, sender = ready.recvfrom(65536)
                if client:
                    self.sent_bytes += len(datagram) + IP_AND_UDP_BYTES
                    self.front.sendto(datagram, client)
                else:
                    backs[sender] = backs.get(sender) or self.open(sender)
                    backs[sender].sendto(datagram, self.server)


def after(output: IO[str] | None, start: str) -> str:
    return next(line for line in output or [] if line.startswith(start))[len(start) :].strip()


def processor_ms(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(it.read_text().split()[0]) for it in threads) / 1e6


def measure(godot: list[str], library: str) -> tuple[float, float]:
    """The server's milliseconds for a tick, and its bytes for a tick and client."""

    def start(*arguments: str) -> subprocess.Popen[str]:
        command = [*godot, "--script", "scene.gd", "--", library, *arguments]
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)

    with start("serve") as server:
        address, mark, fingerprint = after(server.stdout, "at ").partition("#")
        tap = Tap(("127.0.0.1", int(address.split(":")[1])))
        tap.start()
        join = f"127.0.0.1:{tap.front.getsockname()[1]}{mark}{fingerprint}"
        clients = None if library == "none" else start("join", join)
        readings = []
        for moment in ("from now", "until now"):
            after(server.stdout, moment)
            readings.append((processor_ms(server.pid), tap.sent_bytes))
        truth = json.loads(after(server.stdout, "bodies "))
        for _ in range(CLIENTS if clients else 0):
            seen = json.loads(after(clients.stdout if clients else None, "bodies "))
            worst = max(min(math.dist(body, it) for it in seen) for body in truth)
            if len(seen) != BODIES or worst > 0.01:
                sys.exit(f"a client of {library} has {len(seen)} bodies, up to {worst} m off")
    (ms_before, bytes_before), (ms, sent_bytes) = readings
    return (ms - ms_before) / TICKS, (sent_bytes - bytes_before) / TICKS / CLIENTS


with tempfile.TemporaryDirectory() as project:
    shutil.unpack_archive(sys.argv[1], project)
    shutil.copy(Path(__file__).with_name("scene.gd"), project)
    Path(project, "project.godot").write_text("config_version=5\n")
    engine = [(sys.argv[2:] or ["godot"])[0], "--headless", "--path", project]
    Path(project, ".godot").mkdir()
    Path(project, ".godot/extension_list.cfg").write_text(f"res://{EXTENSION}\n")
    print("| Library | Server ms a tick | Bytes a client and tick |\n|---|--:|--:|")
    for name in ("none", "godot", "tickwire"):
        print("| {} | {:.2f} | {:.0f} |".format(name, *measure(engine, name)), flush=True)
