"""convoy beside Flux and Argo CD, whose programs $CONVOY_PEERS names."""

import argparse
from collections.abc import Callable, Iterator

from bench import report
from bench.peers import commits, stream
from bench.peers.repository import KINDS
from bench.peers.tools import TOOLS
from lab.entry import run_command

PARTS: dict[str, Callable[[argparse.Namespace], Iterator[report.Row]]] = {
    "every-app": commits.every_app,
    "one-app": commits.one_app,
    "stream": stream.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.peers", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(PARTS), help="default: all")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS, help="for every-app")
    for name, default in (("apps", 1000), ("files", 20_000), ("samples", 9), ("seconds", 300)):
        parser.add_argument(f"--{name}", type=int, default=default, help="default: %(default)s")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    print(report.machine())
    for part in options.parts or PARTS:
        targets = list(PARTS[part](options))
        print(report.table((part, "Measured", "Target", "Result"), targets), flush=True)


run_command("bench-peers", main)
