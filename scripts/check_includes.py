"""check_includes.py SRC: fail unless every include points down the list of rooms."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Rooms without I/O, which alone may include their neighbours.
PURE = ("gate", "graph", "health", "manifest")
FLOORS = (
    ("cli",),
    ("web",),
    ("control",),
    ("sync", "nodes"),
    ("source", "cloud"),
    ("kube",),
    ("io",),
    PURE,
    ("base",),
)
DEPTH = {room: depth for depth, rooms in enumerate(FLOORS) for room in rooms}
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')


def may_include(room: str, other: str) -> bool:
    return room == other or DEPTH[other] > DEPTH[room] or (room in PURE and other in PURE)


def faults(file: Path, room: str, source: Path) -> Iterator[str]:
    if room not in DEPTH:
        yield f"{file}: {room} is not in the list of rooms"
        return
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if not (include := INCLUDE.match(line)):
            continue
        quote, header = include.groups()
        if quote == "<" and not (source / header).exists():
            continue
        other, _, name = header.partition("/")
        if quote == "<" or other not in DEPTH or "/" in name:
            yield f'{file}:{number}: write {header} as "room/file.h"'
        elif not may_include(room, other):
            yield f"{file}:{number}: {room} may not include {header}"


def main(source: Path) -> str | None:
    files = sorted(source.rglob("*.[ch]"))
    if not files:
        return f"{source}: no C files"
    found = (faults(file, file.relative_to(source).parts[0], source) for file in files)
    return "\n".join(fault for some in found for fault in some) or None


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
