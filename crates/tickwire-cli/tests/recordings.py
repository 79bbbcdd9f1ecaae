"""Checks `tickwire` on the real recordings, with a reader that shares no code with it.

usage: recordings.py TICKWIRE FOLDER
"""

import csv
import gzip
import json
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterable, Iterator
from itertools import groupby, islice, zip_longest
from pathlib import Path

# Snapshot bits per tick, as docs/look-up/performance.md publishes them. They are the same on every run,
# so a change of more than MAX_DRIFT either way must be published too.
BITS = {"quake_4on4_dm2": 384, "rocket_league_3v3": 487, "crowd_bottleneck": 1048}
CROWD_BITS_WITH_TOLERANCE = 533
REPLAY_KB = {"quake_4on4_dm2": 522, "rocket_league_3v3": 535, "crowd_bottleneck": 75}
MAX_DRIFT = 0.01

# At 5% loss, beside a clean link with acknowledged baselines.
MAX_LOSSY_RATIO = 1.15
SERVED_TICKS = 90

Row = dict[str, str]
World = tuple[int, dict[str, Row]]
Bounds = tuple[float, float]

NONE: Bounds = (0, 0)


def worlds(rows: Iterable[Row]) -> Iterator[World]:
    for tick, group in groupby(rows, lambda row: int(row["tick"])):
        yield tick, {row["entity"]: row for row in group}


class Recording:
    def __init__(self, tickwire: str, folder: Path, name: str, seen: Path) -> None:
        self.tickwire, self.name, self.seen = tickwire, name, seen
        self.path = folder / f"{name}.csv.gz"
        schema = folder / f"{name}.toml"
        self.arguments = [str(self.path), "--schema", str(schema), "--json"]
        components = tomllib.loads(schema.read_text()).values()
        self.steps: dict[str, float] = {
            column: options.get("step", 0)
            for fields in components
            for column, options in fields.items()
        }

    def measure(self, *options: str) -> float:
        command = [self.tickwire, "measure", *self.arguments, *options]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        return float(json.loads(output.splitlines()[-1])["snapshot_bits_per_tick"])

    def replay(self) -> float:
        """Records, plays back, and gives the file's size in kB."""
        file = self.seen.with_suffix(".replay")
        self.measure("--record", str(file))
        command = [self.tickwire, "replay", str(file), "--seen", str(self.seen)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return file.stat().st_size / 1000

    def serve(self) -> None:
        options = ["--listen", "127.0.0.1:0", "--wait", "1", "--ticks", str(SERVED_TICKS)]
        command = [self.tickwire, "serve", *self.arguments, *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                lines: Iterable[str] = server.stdout or []
                join = next(line for line in lines if "tickwire watch" in line).split()[-1]
                watch = [self.tickwire, "watch", join, "--seen", str(self.seen)]
                subprocess.run(watch, check=True, stdout=subprocess.DEVNULL, timeout=60)
                server.communicate(timeout=60)
            finally:
                server.kill()

    def wrong_rows(self, ticks: int | None = None, slack: dict[str, float] | None = None) -> int:
        """How many rows are missing, surplus, or further off than half a step and the slack."""
        limits = {
            column: max(step / 2, (slack or {}).get(column, 0)) + 1e-9
            for column, step in self.steps.items()
        }
        wrong = 0
        nothing: World = (-1, {})
        with gzip.open(self.path, "rt") as recorded, self.seen.open() as seen:
            truth = islice(worlds(csv.DictReader(recorded)), ticks)
            pairs = zip_longest(truth, worlds(csv.DictReader(seen)), fillvalue=nothing)
            for (tick, rows), (seen_tick, seen_rows) in pairs:
                wrong += len(rows.keys() ^ seen_rows.keys()) + (tick != seen_tick)
                for entity in rows.keys() & seen_rows.keys():
                    row, seen_row = rows[entity], seen_rows[entity]
                    wrong += row != seen_row and any(
                        abs(float(row[column]) - float(seen_row[column])) > limit
                        for column, limit in limits.items()
                    )
        return wrong


def around(published: float) -> Bounds:
    return published * (1 - MAX_DRIFT), published * (1 + MAX_DRIFT)


def checks(recording: Recording) -> Iterator[tuple[str, float, Bounds]]:
    """What was measured, its value, and the least and most that it may be."""
    seen = ["--seen", str(recording.seen)]
    clean = recording.measure("--link", "rtt=100ms", *seen)
    yield "bits per tick", clean, around(BITS[recording.name])
    yield "wrong rows", recording.wrong_rows(), NONE
    lossy = recording.measure("--link", "rtt=100ms,loss=5%")
    wary = recording.measure("--link", "rtt=100ms", "--baselines", "acknowledged")
    yield "cost at 5% loss", lossy / wary, (0, MAX_LOSSY_RATIO)
    yield "kB as a replay", recording.replay(), around(REPLAY_KB[recording.name])
    yield "wrong rows in a replay", recording.wrong_rows(), NONE
    recording.serve()
    yield "wrong rows over UDP", recording.wrong_rows(SERVED_TICKS), NONE
    if recording.name == "crowd_bottleneck":
        loose = recording.measure("--link", "rtt=100ms", "--tolerance", "x=2,y=2", *seen)
        yield "bits per tick at 2 cm", loose, around(CROWD_BITS_WITH_TOLERANCE)
        yield "wrong rows at 2 cm", recording.wrong_rows(slack={"x": 2, "y": 2}), NONE


def main(tickwire: str, folder: str) -> int:
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        for name in BITS:
            recording = Recording(tickwire, Path(folder), name, Path(scratch, "seen.csv"))
            for what, value, (least, most) in checks(recording):
                verdict = "ok" if least <= value <= most else "FAILED"
                bounds = f"{least:g} to {most:g}"
                print(f"{name:20}{what:24}{value:10.2f}  {bounds:22}{verdict}", flush=True)
                failures += verdict != "ok"
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
