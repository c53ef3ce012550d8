"""check_includes.py SRC: fail if an include points up the list of modules, or closes a cycle."""

import graphlib
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

# Modules without I/O, which alone may include their neighbours.
PURE = ("expr", "gate", "graph", "health", "manifest")
LAYERS = (
    ("cli",),
    ("web",),
    ("ops",),
    ("control",),
    ("sync", "nodes"),
    ("render",),
    ("source",),
    ("kube",),
    ("io",),
    PURE,
    ("api",),
    ("base",),
)
DEPTH = {module: depth for depth, modules in enumerate(LAYERS) for module in modules}
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')


@dataclass(frozen=True)
class Include:
    file: Path  # both paths are below SRC
    line: int
    header: Path
    quoted: bool

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


def includes(source: Path, file: Path) -> Iterator[Include]:
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if (found := INCLUDE.match(line)) and (found[1] == '"' or (source / found[2]).exists()):
            yield Include(file.relative_to(source), number, Path(found[2]), found[1] == '"')


def fault(include: Include) -> str | None:
    module, other = include.file.parts[0], include.header.parts[0]
    if module not in DEPTH:
        return f"{include}: {module} is not in the list of modules"
    if not include.quoted or other not in DEPTH or ".." in include.header.parts:
        return f'{include}: write {include.header} as "module/path/file.h"'
    if module == other or DEPTH[other] > DEPTH[module] or (module in PURE and other in PURE):
        return None
    return f"{include}: {module} may not include {include.header}"


def cycles(found: list[Include]) -> Iterator[str]:
    edges: dict[Path, dict[Path, Include]] = {}
    for include in found:
        if include.file.parent != include.header.parent:
            edges.setdefault(include.file.parent, {}).setdefault(include.header.parent, include)
    while True:
        try:
            graphlib.TopologicalSorter(edges).prepare()
            return
        except graphlib.CycleError as error:
            steps = [edges[a].pop(b) for a, b in pairwise(reversed(error.args[1]))]
            lines = (f"\n  {step} includes {step.header}" for step in steps)
            yield "folders depend on each other:" + "".join(lines)


def main(source: Path) -> str | None:
    files = sorted(source.rglob("*.[ch]"))
    if not files:
        return f"{source}: no C files"
    found = [include for file in files for include in includes(source, file)]
    return "\n".join([*filter(None, map(fault, found)), *cycles(found)]) or None


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
