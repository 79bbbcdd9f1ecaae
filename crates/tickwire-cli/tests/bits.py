"""Prints the table of bits and staleness, and fails unless a page has it to within 1%.

usage: bits.py TICKWIRE FOLDER PAGE
"""

import json
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from math import isclose
from pathlib import Path
from statistics import mean

# The title, the file, and whether `tickwire schema` adds the rates that it finds.
RECORDINGS = [
    ("QuakeWorld", "quake_4on4_dm2", False),
    ("Rocket League", "rocket_league_3v3", False),
    ("With rates", "rocket_league_3v3", True),
    ("The crowd", "crowd_bottleneck", False),
]
SEEDS = {"rtt=100ms": 1, "rtt=100ms,loss=2%": 10, "broadband": 10, "wifi": 10, "4g": 10}
FIGURES = {
    "snapshot_bits_per_tick": ",.0f",
    "staleness_ms_mean": ".1f",
    "staleness_ms_p99": ".0f",
    "whole_ticks_share": ".1%",
}


def measure(command: list[str], seeds: int) -> list[str]:
    """Each figure's mean over the seeds."""
    commands = [[*command, "--seed", str(seed + 1), "--json"] for seed in range(seeds)]
    with ThreadPoolExecutor(2) as pool:
        reports = [json.loads(output) for output in pool.map(subprocess.check_output, commands)]
    return [format(mean(it[key] for it in reports), style) for key, style in FIGURES.items()]


def numbers(cells: str) -> list[float]:
    return [float(number) for number in re.findall(r"[\d.]+", cells.replace(",", ""))]


def is_published(page: str, start: str, cells: str) -> bool:
    found = re.search(f"^{re.escape(start)}(.*)", page, re.MULTILINE)
    published, measured = numbers(found[1] if found else ""), numbers(cells)
    pairs = zip(published, measured, strict=False)
    return len(published) == len(measured) and all(isclose(*it, rel_tol=0.01) for it in pairs)


def main(tickwire: str, folder: str, page: str) -> str | None:
    wrong = []
    for title, name, has_rates in RECORDINGS:
        recording, schema = f"{folder}/{name}.csv.gz", f"{folder}/{name}.toml"
        with tempfile.NamedTemporaryFile(suffix=".toml") as rated:
            if has_rates:
                find = [tickwire, "schema", recording, "--schema", schema]
                subprocess.run(find, check=True, stdout=rated)
                schema = rated.name
            for link, seeds in SEEDS.items():
                command = [tickwire, "measure", recording, "--schema", schema, "--link", link]
                on = measure(command, seeds)
                off = measure([*command, "--baselines", "acknowledged"], seeds)
                start = f"| {title} | `{link}` |"
                cells = "".join(f" {a} ({b}) |" for a, b in zip(on, off, strict=True))
                print(start + cells, flush=True)
                if not is_published(Path(page).read_text(), start, cells):
                    wrong.append(f"{title} on {link}")
    return f"not as {page} has them: {'; '.join(wrong)}" if wrong else None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 4 else __doc__)
