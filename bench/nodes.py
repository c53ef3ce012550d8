"""The time that convoy and Cyclops add to a node cycle, beyond the boot of its machines."""

import argparse
import itertools
import tempfile
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench import report
from bench.usage import memory_kib
from lab.api import Json
from lab.cloud import Cloud
from lab.cloud_machines import Boot, Machine
from lab.cluster import Lab
from lab.entry import run_command
from lab.peers import Cyclops, peers_folder
from lab.process import Process
from lab.tools import Arg, convoy_program, run
from lab.wait import wait_for
from support.manifests import manifest

REQUESTS = f"/apis/atlassian.com/v1/namespaces/{Cyclops.NAMESPACE}/cyclenoderequests"
PATIENCE_FOR_A_BATCH = 600


class TimedCloud(Cloud):
    """Notes when each machine's Node had joined."""

    def __init__(self, lab: Lab) -> None:
        self.booted: list[float] = []
        super().__init__(lab)

    def boot(self, machine: Machine, how: Boot = "ok") -> None:
        super().boot(machine, how)
        self.booted.append(time.time())


@dataclass
class Cycle:
    batches: list[float]  # from one detach to the next, less the boot between them
    whole: float  # from the request until it is Successful, less all boots
    peak_mib: float


def start_controller(lab: Lab, cloud: Cloud, peers: Path | None) -> Process:
    """Cyclops if there are peers, otherwise convoy. Both have their defaults."""
    if peers:
        cyclops = Cyclops(lab, peers)
        cyclops.env |= cloud.aws_env
        cyclops.start()
        process, ready = cyclops.processes[0], "Starting workers"
    else:
        lab.create_namespace(Cyclops.NAMESPACE)
        run(convoy_program(), "install", "--crds-only", env=lab.env)
        command: list[Arg] = [convoy_program(), "nodes", "controller", "--address", "127.0.0.1:0"]
        command += ["--namespace", Cyclops.NAMESPACE]
        process = Process(command, lab.folder / "convoy.log", lab.env | cloud.aws_env)
        ready = "metrics and probes on"
    wait_for(lambda: ready in process.output, "the controller to start")
    return process


def measure(concurrency: int, batches: int, peers: Path | None = None) -> Cycle:
    """The Nodes carry no Pods, so all of a drain counts, as does the lab's time to answer."""
    with ExitStack() as undo:
        folder = undo.enter_context(tempfile.TemporaryDirectory(prefix="convoy-bench-"))
        lab = undo.enter_context(Lab(Path(folder), nodes=1))
        cloud = undo.enter_context(closing(TimedCloud(lab)))
        group = cloud.add_group("workers", concurrency * batches, max_size=10_000)
        # Cyclops takes a Node for new only if it was made in a later second than the detach.
        group.boot_delay = 2
        old = {machine.id for machine in cloud.machines()}
        controller = start_controller(lab, cloud, peers)
        undo.callback(controller.kill)
        spec = {
            "nodeGroupName": group.name,
            "selector": {"matchLabels": group.labels},
            "cycleSettings": {"method": "Drain", "concurrency": concurrency},
        }

        def has_ended() -> Json | None:
            controller.require_running()
            status = lab.api.get(f"{REQUESTS}/cycle").get("status", {})
            return status if status.get("phase") in ("Successful", "Failed") else None

        began = time.time()
        request = manifest("atlassian.com/v1", "CycleNodeRequest", "cycle", spec=spec)
        lab.api.request("POST", REQUESTS, request)
        status = wait_for(has_ended, "the cycle", PATIENCE_FOR_A_BATCH * batches)
        ended = time.time()
        now = {machine.id for machine in cloud.machines()}
        if status["phase"] == "Failed" or now & old or len(now) != len(old):
            raise RuntimeError(f"the cycle did not replace every machine: {status}")
        peak = memory_kib(controller.pid, "VmHWM") / 1024
    starts = [call.time for call in cloud.calls if call.action == "detach"]
    added = [
        later - max((at for at in cloud.booted if earlier < at < later), default=earlier)
        for earlier, later in itertools.pairwise([*starts, ended])
    ]
    return Cycle(added[:-1], starts[0] - began + sum(added), peak)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.nodes", description=__doc__)
    parser.add_argument("--batches", type=int, default=10, help="default: %(default)s")
    parser.add_argument("--concurrency", type=int, nargs="+", default=[1, 5], help="default: 1 5")
    options = parser.parse_args()
    if options.batches < 2 or min(options.concurrency) < 1:
        parser.error("--batches must be 2 or more, and --concurrency 1 or more")
    print(report.machine())
    levels = sorted(set(options.concurrency))
    cycles = {("convoy", each): measure(each, options.batches) for each in levels}
    targets = []
    for (_, concurrency), cycle in cycles.items():
        middle = median(cycle.batches)
        what = f"concurrency {concurrency}: median seconds a batch"
        targets.append(report.target(what, middle, "under 1", middle < 1))
    if peers := peers_folder(*Cyclops.PROGRAMS):
        theirs = cycles["Cyclops", levels[0]] = measure(levels[0], options.batches, peers)
        lead = theirs.whole / cycles["convoy", levels[0]].whole
        targets.append(report.target("times less than Cyclops", lead, "at least 10", lead >= 10))
    else:
        print("Cyclops is skipped: $CONVOY_PEERS lacks it; see docs/development/lab.md\n")
    rows = []
    for (tool, concurrency), cycle in cycles.items():
        figures = median(cycle.batches), max(cycle.batches), cycle.whole, cycle.peak_mib
        rows.append((tool, str(concurrency), *(f"{each:.2f}" for each in figures)))
    header = "Tool", "Concurrency", "Median batch (s)", "Worst (s)", "Whole (s)", "Peak MiB"
    print(report.table(header, rows))
    print(report.table(("convoy", "Measured", "Target", "Result"), targets))


run_command("bench", main)
