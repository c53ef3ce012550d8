"""The time that convoy adds to a batch of a node cycle, beyond boot and drain."""

import argparse
import itertools
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from bench import report
from lab.cloud import Cloud
from lab.cloud_machines import Boot, Machine
from lab.cluster import Lab
from lab.entry import run_command
from lab.process import Process
from lab.tools import Arg, convoy_program, run
from lab.wait import wait_for
from support.manifests import manifest

REQUESTS = "/apis/atlassian.com/v1/namespaces/kube-system/cyclenoderequests"
# Not measured: the defaults of Cyclops's --cnr-scale-up-wait and of one --cnr-transition-duration.
CYCLOPS_WAITS = 60 + 10


class TimedCloud(Cloud):
    """Notes when each machine's Node had joined."""

    def __init__(self, lab: Lab) -> None:
        self.booted: list[float] = []
        super().__init__(lab)

    def boot(self, machine: Machine, how: Boot = "ok") -> None:
        super().boot(machine, how)
        self.booted.append(time.time())


def measure(lab: Lab, concurrency: int, batches: int) -> list[float]:
    """Seconds from one batch's detach to the next's, less the boot of its replacements.

    The Nodes carry no Pods, so all of a drain counts as convoy's, as does the lab's time to answer.
    """
    name = f"by-{concurrency}"
    with closing(TimedCloud(lab)) as cloud:
        group = cloud.add_group(name, concurrency * (batches + 1), max_size=10_000)
        old = {machine.id for machine in cloud.machines()}
        spec = {
            "nodeGroupName": name,
            "selector": {"matchLabels": group.labels},
            "cycleSettings": {"method": "Drain", "concurrency": concurrency},
        }
        command: list[Arg] = [
            convoy_program(),
            "nodes",
            "controller",
            "--address",
            "0",
            *cloud.flags,
        ]
        controller = Process(command, lab.folder / f"{name}.log", lab.env)

        def all_terminated() -> bool:
            controller.require_running()
            return not old & {machine.id for machine in cloud.machines()}

        try:
            request = manifest("atlassian.com/v1", "CycleNodeRequest", name, spec=spec)
            lab.api.request("POST", REQUESTS, request)
            wait_for(all_terminated, "the cycle", timeout=600)
            wait_for(lambda: lab.api.get(f"{REQUESTS}/{name}")["status"]["phase"] == "Successful")
        finally:
            controller.stop()
        starts = [call.time for call in cloud.calls if call.action == "detach"]
    return [
        later - max((at for at in cloud.booted if earlier < at < later), default=earlier)
        for earlier, later in itertools.pairwise(starts)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.nodes", description=__doc__)
    parser.add_argument("--batches", type=int, default=10, help="default: %(default)s")
    parser.add_argument("--concurrency", type=int, nargs="+", default=[1, 5], help="default: 1 5")
    options = parser.parse_args()
    if min(options.batches, *options.concurrency) < 1:
        parser.error("--batches and --concurrency must be 1 or more")
    print(report.machine())
    with (
        tempfile.TemporaryDirectory(prefix="convoy-bench-") as folder,
        Lab(Path(folder), nodes=1) as lab,
    ):
        run(convoy_program(), "install", "--crds-only", env=lab.env)
        times = {each: measure(lab, each, options.batches) for each in set(options.concurrency)}
    rows, targets = [], []
    for concurrency, seconds in sorted(times.items()):
        middle = median(seconds)
        figures = (f"{middle:.3f}", f"{max(seconds):.3f}", f"{CYCLOPS_WAITS / middle:.0f}")
        rows.append((str(concurrency), str(len(seconds)), *figures))
        what = f"concurrency {concurrency}: median seconds a batch"
        targets.append(report.target(what, middle, "under 1", middle < 1))
    print(report.table(("Concurrency", "Batches", "Median (s)", "Worst (s)", "Ratio"), rows))
    print(f"The ratio is to {CYCLOPS_WAITS} s, the least that Cyclops's default waits add up to.")
    print("That figure is derived from its flags; Cyclops was not run.\n")
    print(report.table(("convoy", "Measured", "Target", "Result"), targets))


run_command("bench", main)
