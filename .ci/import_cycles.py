"""Fails if the modules in a folder of a crate import each other in a ring.

usage: import_cycles.py SRC FOLDER...    where `.` is the crate's root

A name counts as its defining module's, through any re-export. Tests are left out.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

Name = tuple[str, ...]


def imports(module: Name, file: Path) -> Iterator[Name]:
    """Every path in a file that may be the crate's own, from the crate's root."""
    code = re.sub(r"//.*", "", file.read_text())
    code = re.sub(r"(?s)#\[cfg\(test\)\]\nmod \w+ \{.*", "", code)
    for stem, group in re.findall(
        r"(?s)\b(?:use |(?=crate::|super::))([\w:]+)(?:\{(.*?)\})?", code
    ):
        for leaf in group.split(","):
            path = module
            for part in (stem + leaf.strip().split(" ")[0]).split("::"):
                path = {"crate": (), "super": path[:-1], "self": path}.get(part, (*path, part))
            yield path


def main(source: Path, folders: list[str]) -> None:
    uses: dict[Name, list[Name]] = {}
    for file in source.rglob("*.rs"):
        parts = file.relative_to(source).with_suffix("").parts
        module = parts[:-1] if parts[-1] in ("mod", "lib") else parts
        if "tests" not in module:
            uses[module] = list(imports(module, file))

    def defined(name: Name) -> Name:
        parent = name[:-1]
        origins = (it for it in uses.get(parent, []) if it[-1:] == name[-1:] and it != name)
        origin = name if name in uses else next(origins, name)
        return name if origin == name else defined(origin)

    for folder in folders:
        root = Path(folder).parts
        depth = len(root)
        graph: defaultdict[str, set[str]] = defaultdict(set)
        for module, names in uses.items():
            for name in map(defined, names):
                ends = module[: depth + 1], name[: depth + 1]
                if ends[0] != ends[1] and all(it[:-1] == root and it and it in uses for it in ends):
                    graph[name[depth]].add(module[depth])
        if not graph:
            sys.exit(f"{source / folder} has no modules that import one another")
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            sys.exit(f"{source / folder}: an import cycle: {' -> '.join(error.args[1])}")
    print(f"no import cycle in {len(folders)} folders")


main(Path(sys.argv[1]), sys.argv[2:])
