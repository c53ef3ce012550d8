"""Compare convoy with kubectl, Helm and bare requests, on a lab of its own."""

import argparse
import tempfile
from pathlib import Path

from bench import contenders, report
from bench.gate_latency import measure_gates
from bench.throughput import compare
from bench.workload import COLLECTIONS
from lab.entry import run_command


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--objects", type=int, default=1000, help="default: %(default)s")
    parser.add_argument("--rounds", type=int, default=4, help="default: %(default)s; 0 skips")
    parser.add_argument("--gates", type=int, default=40, help="default: %(default)s; 0 skips")
    parser.add_argument(
        "--tools",
        nargs="+",
        choices=(contenders.CONVOY, contenders.FLOOR, *contenders.PEERS),
        default=contenders.DEFAULT,
        help="default: all but kubectl-client",
    )
    parser.add_argument("--client-side", action="store_true", help="add kubectl-client")
    options = parser.parse_args()
    if options.objects <= 0 or options.objects % len(COLLECTIONS):
        parser.error(f"--objects must be a positive multiple of {len(COLLECTIONS)}")
    if options.rounds < 0 or options.gates < 0 or options.gates == 1:
        parser.error("--rounds must be 0 or more, and --gates 0 or at least 2")
    extra = ["kubectl-client"] if options.client_side else []
    options.tools = list(dict.fromkeys([*options.tools, *extra]))
    return options


def main() -> None:
    options = parse_arguments()
    print(report.machine())
    samples, latencies = {}, {}
    with tempfile.TemporaryDirectory(prefix="convoy-bench-") as folder:
        if options.rounds:
            samples = compare(Path(folder), options.tools, options.objects, options.rounds)
            print(f"\n{options.objects} objects, medians of {options.rounds} round(s)\n")
            print(report.throughput_table(samples), flush=True)
        if options.gates and contenders.CONVOY in options.tools:
            latencies = measure_gates(Path(folder), options.gates)
            print(report.gate_table(latencies))
    if contenders.CONVOY in options.tools:
        print(report.target_table(samples, latencies))


run_command("bench", main)
