"""Simulated kubelets: they report on bound Pods as pods.py decides, and run nothing."""

import sys
import threading
import time
from dataclasses import dataclass
from functools import partial

from lab import load_balancer, nodes, pods
from lab.api import UNREACHABLE, Api, ApiError, Json
from lab.pki import Pki
from lab.pod_logs import serve_log
from lab.serving import serve_http

NEVER = float("inf")


@dataclass
class Tracked:
    pod: Json
    acts_from: float  # until then the Pod is starting, or stopping
    due: float


class Kubelets:
    def __init__(self, api: Api, pki: Pki, count: int, delay: float) -> None:
        self._api = api
        self._delay = delay
        self._names = [f"node-{number}" for number in range(1, count + 1)]
        self._pods: dict[str, Tracked] = {}
        self._switches: dict[str, dict[str, str]] = {}
        self._node_switches: dict[str, dict[str, str]] = {}
        self._changed = threading.Condition()
        self._stopped = threading.Event()
        self._logs = serve_http(partial(serve_log, api), pki.server_context())

    def start(self) -> None:
        for name in self._names:
            nodes.register(self._api, name, self._logs.port, nodes.Traits())
        for job in (
            self._watch,
            self._work,
            partial(nodes.renew_leases, self._api, self._names, self._stopped),
            partial(load_balancer.assign_addresses, self._api, self._stopped),
        ):
            threading.Thread(target=job, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        with self._changed:
            self._changed.notify()
        self._logs.close()

    def join(self, name: str, traits: nodes.Traits) -> None:
        """Start one more kubelet, which registers its Node."""
        with self._changed:
            self._names.append(name)
            self._node_switches[name] = traits.outcomes
        nodes.register(self._api, name, self._logs.port, traits)

    def leave(self, name: str) -> None:
        """Stop a kubelet. Its Node and Pods stay as they are."""
        with self._changed:
            if name in self._names:
                self._names.remove(name)
            self._pods = {u: t for u, t in self._pods.items() if t.pod["spec"]["nodeName"] != name}

    def set_outcome(self, namespace: str, image: str, outcome: str) -> None:
        """Decide for the namespace's present and future containers whose image starts so."""
        if outcome not in pods.OUTCOMES:
            raise ValueError(f"{outcome!r} is not one of {', '.join(pods.OUTCOMES)}")
        with self._changed:
            older = {k: v for k, v in self._switches.get(namespace, {}).items() if k != image}
            self._switches[namespace] = older | {image: outcome}
            for tracked in self._pods.values():
                tracked.due = tracked.acts_from
            self._changed.notify()

    def _watch(self) -> None:
        for event, pod in self._api.follow("/api/v1/pods", self._stopped):
            uid = pod["metadata"]["uid"]
            with self._changed:
                known = self._pods.pop(uid, None)
                if event == "DELETED" or pod["spec"].get("nodeName") not in self._names:
                    continue
                same_stage = known and _deleting(known.pod) == _deleting(pod)
                start = known.acts_from if known and same_stage else time.time() + self._delay
                self._pods[uid] = Tracked(pod, acts_from=start, due=start)
                self._changed.notify()

    def _work(self) -> None:
        while tracked := self._next_due():
            try:
                again = self._act(tracked.pod)
            except (ApiError, *UNREACHABLE) as error:
                # After a conflict or a deletion, the watch brings the newer state.
                superseded = isinstance(error, ApiError) and error.code in (404, 409)
                again = NEVER if superseded else self._complain(tracked.pod, error)
            except ValueError as error:
                again = self._complain(tracked.pod, error)
            with self._changed:
                tracked.due = min(tracked.due, again)

    def _complain(self, pod: Json, error: Exception) -> float:
        if not self._stopped.is_set():
            print(f"kubelet: pod {pod['metadata']['name']}: {error}", file=sys.stderr)
        return time.time() + 2

    def _next_due(self) -> Tracked | None:
        with self._changed:
            while not self._stopped.is_set():
                first = min(self._pods.values(), key=lambda tracked: tracked.due, default=None)
                pause = first.due - time.time() if first else NEVER
                if first and pause <= 0:
                    first.due = NEVER
                    return first
                self._changed.wait(min(pause, 60))
        return None

    def _act(self, pod: Json) -> float:
        """Take the Pod's next step, and return when to look again unprompted."""
        meta = pod["metadata"]
        path = f"/api/v1/namespaces/{meta['namespace']}/pods/{meta['name']}"
        if _deleting(pod):
            if meta.get("deletionGracePeriodSeconds"):
                options = {"gracePeriodSeconds": 0, "preconditions": {"uid": meta["uid"]}}
                self._api.request("DELETE", path, options)
            return NEVER
        if pod["status"]["phase"] in pods.FINISHED:
            return NEVER
        here = self._node_switches.get(pod["spec"]["nodeName"], {})
        switches = self._switches.get(meta["namespace"], {}) | here
        status = pods.next_status(pod, switches, time.time())
        if status != pod["status"]:
            self._api.request("PUT", f"{path}/status", pod | {"status": status})
            self._report_back_offs(pod, status)
        return min(pods.restart_due(each) or NEVER for each in status["containerStatuses"])

    def _report_back_offs(self, pod: Json, status: Json) -> None:
        meta = pod["metadata"]
        subject = {key: meta[key] for key in ("namespace", "name", "uid")}
        for container in status["containerStatuses"]:
            if waiting := container["state"].get("waiting"):
                event = {
                    "metadata": {"generateName": f"{meta['name']}."},
                    "involvedObject": {"apiVersion": "v1", "kind": "Pod", **subject},
                    "type": "Warning",
                    "reason": "BackOff",
                    "message": waiting["message"],
                    "source": {"component": "kubelet"},
                    "lastTimestamp": pods.timestamp(time.time()),
                }
                self._api.request("POST", f"/api/v1/namespaces/{meta['namespace']}/events", event)


def _deleting(pod: Json) -> bool:
    return "deletionTimestamp" in pod["metadata"]
