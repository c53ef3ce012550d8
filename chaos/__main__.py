"""Play seeded stories against convoy, with kills and injected faults, on a lab of their own."""

import argparse
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

from chaos import planted, report
from chaos.campaign import Outcome, Settings, run_campaign, unfired
from lab.cluster import Lab
from lab.entry import run_command
from lab.tools import ROOT, convoy_program

# So many runs all but surely have every kind of fault.
FULL_CAMPAIGN = 100


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise ValueError(text)
    return number


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m chaos", description=__doc__)
    add = parser.add_argument
    add("--runs", type=positive, default=FULL_CAMPAIGN, help="default: %(default)s")
    add("--first", type=positive, default=1, help="the first seed; default: %(default)s")
    add("--seed", type=positive, nargs="+", help="replay just these")
    add("--jobs", type=positive, default=Settings.jobs, help="runs at once; default: %(default)s")
    add("--patience", type=positive, default=Settings.patience, help="seconds for each wait")
    add("--short", action="store_true", help="fewer acts and kills, as in CI")
    add("--logs", type=Path, default=ROOT / "build" / "chaos", help="for the runs that fail")
    add(
        "--planted", nargs="*", choices=planted.BUGS, help="build these bugs (or all) and find each"
    )
    return parser.parse_args()


def campaign(lab: Lab, options: argparse.Namespace, settings: Settings) -> bool:
    seeds = list(dict.fromkeys(options.seed or range(options.first, options.first + options.runs)))
    ended = count(1)

    def tell(outcome: Outcome) -> None:
        if outcome.broken:
            print(report.failure(outcome, settings), flush=True)
        if (number := next(ended)) % 25 == 0:
            print(f"{number} of {len(seeds)} runs", flush=True)

    began_at = time.monotonic()
    outcomes = run_campaign(lab, seeds, settings, tell)
    print(report.summary(outcomes, time.monotonic() - began_at))
    missing = [] if options.seed else unfired(outcomes)
    if missing:
        print(f"never fired: {', '.join(missing)}; the campaign needs more runs")
    return not missing and not any(outcome.broken for outcome in outcomes)


def main() -> None:
    options = parse_arguments()
    logs = options.logs.absolute()
    settings = Settings(convoy_program(), logs, options.jobs, options.patience, options.short)
    with (
        tempfile.TemporaryDirectory(prefix="convoy-chaos-") as folder,
        Lab(Path(folder)) as lab,
    ):
        if options.planted is None:
            passed = campaign(lab, options, settings)
        else:
            passed = planted.find_all(lab, options.planted or list(planted.BUGS), settings)
    sys.exit(not passed)


run_command("chaos", main)
