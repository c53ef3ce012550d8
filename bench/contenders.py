"""The command by which each tool deploys a workload."""

import json

from bench.workload import COLLECTIONS, Workload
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
        return _curl(lab, workload, namespace)
    files: list[Arg] = ["-f", workload.manifests]
    commands: dict[str, list[Arg]] = {
        CONVOY: [convoy_program(), "apply", "bench", *files, "--wait=false"],
        "kubectl-server": ["kubectl", "apply", "--server-side", *files],
        "kubectl-client": ["kubectl", "apply", *files],
        "helm": ["helm", "upgrade", "--install", "bench", workload.chart],
    }
    return [*commands[tool], "-n", namespace]


def _curl(lab: Lab, workload: Workload, namespace: str) -> list[Arg]:
    """Ready-made server-side applies over HTTP/2, with no parsing, discovery or bookkeeping."""
    plane = lab.control_plane
    shared = [
        ("request", "PATCH"),
        ("cacert", str(lab.pki.ca)),
        ("header", f"Authorization: Bearer {plane.tokens['admin']}"),
        ("header", "Content-Type: application/apply-patch+yaml"),
        ("output", "/dev/null"),
    ]
    transfers = []
    for each in workload.objects:
        path = f"{COLLECTIONS[each['kind']].format(namespace)}/{each['metadata']['name']}"
        own = [("url", f"{plane.url}{path}?fieldManager=floor"), ("data-raw", json.dumps(each))]
        lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in own + shared]
        transfers.append("\n".join([*lines, "fail", ""]))
    config = lab.folder / "floor.curlrc"
    config.write_text("next\n".join(transfers))
    parallel = ["--parallel", "--parallel-max", "64"]
    return ["curl", "--no-progress-meter", "--fail-early", *parallel, "--config", config]
