"""The controller under load. Each part has a lab of its own, and prints its targets."""

import argparse
from collections.abc import Callable

from bench import report
from bench.scale import huge, many, reaction, soak
from lab.entry import run_command

PARTS: dict[str, Callable[[argparse.Namespace], list[report.Row]]] = {
    "many": lambda options: many.measure(
        options.sizes, options.rounds, options.idle, options.history
    ),
    "huge": lambda options: huge.measure(options.sizes, options.strangers),
    "reaction": lambda options: reaction.measure(options.samples),
    "soak": lambda options: soak.measure(options.minutes),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.scale", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(PARTS), help="default: all but soak")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000])
    for name, default in (("rounds", 3), ("idle", 60), ("strangers", 50_000), ("samples", 30)):
        parser.add_argument(f"--{name}", type=int, default=default, help="default: %(default)s")
    parser.add_argument("--history", type=int, default=0, help="syncs before the rounds")
    parser.add_argument("--minutes", type=float, default=30, help="default: %(default)s")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    print(report.machine())
    for part in options.parts or ("many", "huge", "reaction"):
        targets = PARTS[part](options)
        print(report.table((part, "Measured", "Target", "Result"), targets), flush=True)


run_command("bench-scale", main)
