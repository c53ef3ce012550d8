"""The time from "the previous wave is healthy" to the next wave's first write."""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.workload import COLLECTIONS
from lab.api import Json
from lab.audit import Request
from lab.cluster import Lab
from lab.files import to_yaml, write_files
from lab.process import Process
from lab.tools import Arg, convoy_program, run
from lab.wait import wait_for
from support.manifests import cluster, deployment, git_release, git_repository, in_wave


def measure_gates(folder: Path, gates: int) -> dict[str, list[float]]:
    """Seconds per gate, for `convoy apply` and for the controller."""
    chain = [_wave(number) for number in range(gates + 1)]
    # With no controller manager, the benchmark alone says when a Deployment is healthy.
    with Lab(folder / "gate-lab", controllers=False, nodes=0) as lab:
        latencies = {}
        for name, driver in (("apply", _by_apply), ("controller", _by_controller)):
            lab.create_namespace(name)
            audit = lab.audit()
            with driver(lab, name, chain) as convoy:
                for number in range(len(chain)):
                    _make_healthy(lab, name, number, convoy)
            healthy = audit.writes("lab", namespace=name, subresource="status")
            writes = audit.writes(namespace=name, resource="deployments")
            latencies[name] = [
                _latency(healthy[number], writes, _name(number + 1)) for number in range(gates)
            ]
    return latencies


def _latency(healthy: Request, writes: list[Request], next_name: str) -> float:
    first = next(write for write in writes if write.name == next_name)
    if first.received < healthy.received:
        raise RuntimeError(f"{next_name} was written before {healthy.name} was healthy")
    return first.received - healthy.received


def _name(number: int) -> str:
    return f"wave-{number}"


def _wave(number: int) -> Json:
    return in_wave(deployment(_name(number), replicas=1), number, "waitForHealthy")


def _make_healthy(lab: Lab, namespace: str, number: int, convoy: Process) -> None:
    path = f"{COLLECTIONS['Deployment'].format(namespace)}/{_name(number)}"

    def applied() -> Json:
        convoy.require_running()
        return lab.api.get(path)

    generation = wait_for(applied, f"convoy to apply {_name(number)}")["metadata"]["generation"]
    # Let convoy fall idle, for a time that no poll of its own could keep in step with.
    time.sleep(random.uniform(0.15, 0.35))
    counts = ("replicas", "updatedReplicas", "readyReplicas", "availableReplicas")
    conditions = [
        {"type": "Available", "status": "True", "reason": "MinimumReplicasAvailable"},
        {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"},
    ]
    status = {"observedGeneration": generation, "conditions": conditions} | dict.fromkeys(counts, 1)
    lab.api.request("PATCH", f"{path}/status", {"status": status})
    # Stay off the processors while the gate opens.
    time.sleep(0.1)


@contextmanager
def _by_apply(lab: Lab, namespace: str, chain: list[Json]) -> Iterator[Process]:
    folder = write_files(lab.folder / "chain", {"chain.yaml": chain})
    with _convoy(lab, "apply", "chain", "-n", namespace, "-f", folder, "--timeout", "1h") as apply:
        yield apply
        if apply.wait() != 0:
            raise RuntimeError(f"convoy apply failed:\n{apply.output}")


@contextmanager
def _by_controller(lab: Lab, namespace: str, chain: list[Json]) -> Iterator[Process]:
    repo = lab.sources.git_repo("chain")
    repo.commit({"chain.yaml": chain})
    run(convoy_program(), "install", "--crds-only", env=lab.env)
    objects = [cluster(), git_repository(repo.url, interval="1h"), git_release("chain", namespace)]
    lab.kubectl("apply", "-n", namespace, "-f", "-", stdin=to_yaml(objects))
    with _convoy(lab, "controller", "--cache-dir", lab.folder / "cache") as controller:
        yield controller


@contextmanager
def _convoy(lab: Lab, command: str, *args: Arg) -> Iterator[Process]:
    process = Process([convoy_program(), command, *args], lab.folder / f"{command}.log", lab.env)
    try:
        yield process
    finally:
        process.stop()
