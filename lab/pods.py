"""What a kubelet would report for a Pod. No I/O: the caller brings the time."""

import zlib
from collections.abc import Mapping
from datetime import UTC, datetime

from lab.api import Json

OUTCOMES = ("ok", "hold", "crash", "fail", "nopull")
PREFIX = "convoy.lab/"
FINISHED = ("Succeeded", "Failed")


def timestamp(when: float) -> str:
    return datetime.fromtimestamp(when, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def setting(pod: Json, name: str, default: str) -> str:
    return str(pod["metadata"].get("annotations", {}).get(PREFIX + name, default))


def choose_outcome(pod: Json, image: str, switches: Mapping[str, str]) -> str:
    """The Pod's annotation, else the newest switch for this image, else the end of its tag."""
    switched = [outcome for prefix, outcome in switches.items() if image.startswith(prefix)]
    word = image.rpartition(":")[2].rpartition("-")[2]
    default = switched[-1] if switched else word if word in OUTCOMES else "ok"
    outcome = setting(pod, "outcome", default)
    if outcome not in OUTCOMES:
        raise ValueError(f"{PREFIX}outcome is {outcome!r}, not one of {', '.join(OUTCOMES)}")
    return outcome


def next_status(pod: Json, switches: Mapping[str, str], now: float) -> Json:
    """The status that the Pod should have now; equal to its present one if nothing is due."""
    old = pod["status"]
    started = old.get("startTime", timestamp(now))
    containers = [
        _container_status(pod, spec, choose_outcome(pod, spec["image"], switches), started, now)
        for spec in pod["spec"]["containers"]
    ]
    phase = _phase(containers)
    ready = all(container["ready"] for container in containers)
    # Endpoints refuse loopback addresses. Nothing dials this one: see egress.py.
    number = zlib.crc32(pod["metadata"]["uid"].encode())
    address = f"10.244.{number >> 8 & 255}.{number % 254 + 1}"
    status: Json = old | {
        "phase": phase,
        "startTime": started,
        "podIP": address,
        "podIPs": [{"ip": address}],
        "conditions": _conditions(old.get("conditions", []), ready, phase, now),
        "containerStatuses": containers,
    }
    if inits := pod["spec"].get("initContainers"):
        status["initContainerStatuses"] = [_init_status(spec, started) for spec in inits]
    return status


def restart_due(container: Json) -> float | None:
    """When a crash-looping container runs again: after 2s, 4s and so on, up to five minutes."""
    if container.get("state", {}).get("waiting", {}).get("reason") != "CrashLoopBackOff":
        return None
    crashed = datetime.fromisoformat(container["lastState"]["terminated"]["finishedAt"])
    return crashed.timestamp() + min(2.0 ** min(int(container["restartCount"]), 9), 300)


def _container_status(pod: Json, spec: Json, outcome: str, started: str, now: float) -> Json:
    statuses = pod["status"].get("containerStatuses", [])
    old: Json = next((status for status in statuses if status["name"] == spec["name"]), {})
    if "terminated" in old.get("state", {}):
        return old
    status = _blank_status(spec) | {k: old[k] for k in ("restartCount", "lastState") if k in old}
    policy = pod["spec"]["restartPolicy"]
    exit_code = int(setting(pod, "exit-code", "1"))

    if outcome == "nopull":
        message = f'Back-off pulling image "{spec["image"]}"'
        status["state"] = {"waiting": {"reason": "ImagePullBackOff", "message": message}}
    elif outcome == "fail" or (outcome == "crash" and policy == "Never"):
        status["state"] = _terminated(exit_code, started, timestamp(now))
    elif outcome == "crash":
        due = restart_due(old)
        if due is not None and now < due:
            return old
        status["restartCount"] += 1
        status["lastState"] = _terminated(exit_code, timestamp(now), timestamp(now))
        message = f"back-off restarting failed container={spec['name']}"
        status["state"] = {"waiting": {"reason": "CrashLoopBackOff", "message": message}}
    elif outcome == "ok" and policy != "Always":
        status["state"] = _terminated(0, started, timestamp(now))
    else:
        status |= _running(started, ready=outcome == "ok")
    return status


def _init_status(spec: Json, started: str) -> Json:
    if spec.get("restartPolicy") == "Always":
        return _blank_status(spec) | _running(started, ready=True)
    return _blank_status(spec) | {"ready": True, "state": _terminated(0, started, started)}


def _blank_status(spec: Json) -> Json:
    return {
        "name": spec["name"],
        "image": spec["image"],
        "imageID": "",
        "ready": False,
        "started": False,
        "restartCount": 0,
        "lastState": {},
    }


def _running(started: str, ready: bool) -> Json:
    return {"ready": ready, "started": True, "state": {"running": {"startedAt": started}}}


def _terminated(code: int, started: str, finished: str) -> Json:
    reason = {0: "Completed", 137: "OOMKilled"}.get(code, "Error")
    times = {"startedAt": started, "finishedAt": finished}
    return {"terminated": {"exitCode": code, "reason": reason, **times}}


def _phase(containers: list[Json]) -> str:
    states = [container["state"] for container in containers]
    if any(state.get("waiting", {}).get("reason") == "ImagePullBackOff" for state in states):
        return "Pending"
    if not all("terminated" in state for state in states):
        return "Running"
    return "Failed" if any(state["terminated"]["exitCode"] for state in states) else "Succeeded"


def _conditions(old: list[Json], ready: bool, phase: str, now: float) -> list[Json]:
    conditions = {condition["type"]: condition for condition in old}
    reason = {"Succeeded": "PodCompleted", "Failed": "PodFailed"}.get(phase, "ContainersNotReady")
    for kind, true in (("Initialized", True), ("ContainersReady", ready), ("Ready", ready)):
        wanted = {"status": "True"} if true else {"status": "False", "reason": reason}
        if not wanted.items() <= conditions.get(kind, {}).items():
            conditions[kind] = {"type": kind, "lastTransitionTime": timestamp(now), **wanted}
    return list(conditions.values())
