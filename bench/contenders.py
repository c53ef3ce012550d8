"""The command by which each tool deploys a workload."""

from bench import floor
from bench.workload import Workload
from lab.cluster import Lab
from lab.tools import Arg, convoy_program

CONVOY = "convoy"
FLOOR = "floor"
PEERS = ("kubectl-server", "helm", "kubectl-client")
# Client-side kubectl takes minutes a round.
DEFAULT = (CONVOY, FLOOR, "kubectl-server", "helm")


def command(tool: str, lab: Lab, workload: Workload, namespace: str) -> list[Arg]:
    """None of them waits for health. Preparation happens here, outside the measured time."""
    if tool == FLOOR:
        return floor.command(lab, [floor.apply(each, namespace) for each in workload.objects])
    files: list[Arg] = ["-f", workload.manifests]
    commands: dict[str, list[Arg]] = {
        CONVOY: [convoy_program(), "apply", "bench", *files, "--wait=false"],
        "kubectl-server": ["kubectl", "apply", "--server-side", *files],
        "kubectl-client": ["kubectl", "apply", *files],
        "helm": ["helm", "upgrade", "--install", "bench", workload.chart],
    }
    return [*commands[tool], "-n", namespace]
