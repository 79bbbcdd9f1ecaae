"""Prints a C header's API, one sorted line per item, so that an addition changes no line.

usage: list_c_api.py HEADER
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path


def items(header: str) -> Iterator[str]:
    code = re.sub(r"/\*.*?\*/|//[^\n]*", "", header, flags=re.DOTALL).replace("\\\n", "")
    yield from re.findall(r"^#define TW_.*", code, flags=re.MULTILINE)
    code = re.sub(r'^(#.*|extern "C" \{|\} *)$', "", code, flags=re.MULTILINE)
    struct = re.compile(r"typedef struct (\w+) \{(.*?);\s*\} \w+;", flags=re.DOTALL)
    for name, members in struct.findall(code):
        for place, member in enumerate(members.split(";")):
            yield f"struct {name}, member {place:02}: {member}"
    yield from struct.sub("", code).split(";")[:-1]


for line in sorted(" ".join(it.split()) for it in items(Path(sys.argv[1]).read_text())):
    print(line)
