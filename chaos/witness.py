"""What really happens in the lab, by story: watches that pass no proxy, and the audit log."""

import hashlib
import json
import threading
from collections import defaultdict
from contextlib import closing, suppress

from chaos.history import REVISION, STAMP, Sighting, Write
from lab.api import UNREACHABLE, Json
from lab.audit import Request, parse_request
from lab.cloud import GROUP_LABEL
from lab.cluster import Lab
from lab.serving import hang_up
from lab.wait import wait_for
from support import cycling
from support import manifests as m

# Each resource's API, and the label that the objects of interest have.
WATCHED = {
    "configmaps": ("/api/v1", STAMP),
    "pods": ("/api/v1", STAMP),
    "services": ("/api/v1", STAMP),
    "secrets": ("/api/v1", ""),
    "nodes": ("/api/v1", GROUP_LABEL),
    "deployments": ("/apis/apps/v1", STAMP),
    "jobs": ("/apis/batch/v1", STAMP),
    "releases": (f"/apis/{m.CORE}", ""),
    "fleets": (f"/apis/{m.CORE}", ""),
    cycling.REQUESTS: (f"/apis/{cycling.API}", ""),
    cycling.STATUSES: (f"/apis/{cycling.API}", ""),
}
READS = (b'"verb":"get"', b'"verb":"list"', b'"verb":"watch"')


def story_of(namespace: str, name: str) -> str:
    """A story's cloud has the name of its namespace, and numbers its Nodes."""
    return namespace or name.rpartition("-")[0]


def is_ready(resource: str, found: Json) -> bool:
    """A Node takes Pods, a Deployment has rolled out, a hook has succeeded."""
    status = found.get("status", {})
    match resource:
        case "nodes":
            ready = any((c["type"], c["status"]) == ("Ready", "True") for c in status["conditions"])
            return ready and not found["spec"].get("unschedulable")
        case "deployments":
            counts = [status.get(k) for k in ("replicas", "updatedReplicas", "availableReplicas")]
            current = status.get("observedGeneration") == found["metadata"]["generation"]
            return current and counts == [1, 1, 1]
    return bool(status.get("succeeded") or status.get("phase") == "Succeeded")


class Witness:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._objects: dict[str, dict[str, Json]] = defaultdict(dict)
        self._sightings: dict[str, list[Sighting]] = defaultdict(list)
        self._requests: dict[str, dict[str, Request]] = defaultdict(dict)
        self._audit = lab.control_plane.audit_log.open("rb")
        self._audit.seek(0, 2)
        self._unfinished_line = b""
        self._audit_lock = threading.Lock()
        self._stopped = threading.Event()
        self._connections = {resource: lab.api.connect(timeout=None) for resource in WATCHED}
        self._failure = ""
        for resource in WATCHED:
            version = lab.api.get(self._path(resource))["metadata"]["resourceVersion"]
            threading.Thread(target=self._follow, args=(resource, version), daemon=True).start()

    def objects(self, story: str) -> dict[str, Json]:
        """By target, as last seen."""
        if self._failure:
            raise RuntimeError(self._failure)
        return self._objects[story].copy()

    def version(self) -> int:
        return int(self._lab.api.get("/api/v1/namespaces?limit=1")["metadata"]["resourceVersion"])

    def testify(self, story: str) -> tuple[list[Sighting], list[Write]]:
        """All that it has of a story whose controller has ended. It then forgets the story."""
        wait_for(lambda: self._has_caught_up(story), "the watches to catch up", 120)
        wait_for(lambda: self._read_audit_log(story), "the audit log to be complete", 120)
        writes = [
            Write(r.received, _verb(r), f"{r.resource}/{r.name}", r.code < 300)
            for r in self._requests.pop(story).values()
        ]
        del self._objects[story]
        return self._sightings.pop(story, []), writes

    def close(self) -> None:
        self._stopped.set()
        for connection in self._connections.values():
            if connection.sock:
                hang_up(connection.sock)
        self._audit.close()

    def _path(self, resource: str, story: str = "") -> str:
        api, label = WATCHED[resource]
        if story and resource == "nodes":
            return f"{api}/nodes?labelSelector={label}%3D{story}-pool"
        return f"{api}{story and f'/namespaces/{story}'}/{resource}?labelSelector={label}"

    def _has_caught_up(self, story: str) -> bool:
        listed = {
            f"{resource}/{found['metadata']['name']}": found["metadata"]["resourceVersion"]
            for resource in WATCHED
            for found in self._lab.api.get(self._path(resource, story))["items"]
        }
        seen = self.objects(story).items()
        return listed == {target: found["metadata"]["resourceVersion"] for target, found in seen}

    def _follow(self, resource: str, version: str) -> None:
        """Unlike Api.follow it resumes where it was, so it misses nothing."""
        login = {"Authorization": f"Bearer {self._lab.control_plane.tokens['kubelet']}"}
        while not self._stopped.is_set() and not self._failure:
            query = f"&watch=1&allowWatchBookmarks=1&resourceVersion={version}"
            with suppress(*UNREACHABLE), closing(self._connections[resource]) as connection:
                connection.request("GET", self._path(resource) + query, headers=login)
                response = connection.getresponse()
                while response.status == 200 and (line := response.readline()).endswith(b"\n"):
                    event = json.loads(line)
                    if event["type"] == "ERROR":
                        self._failure = f"lost track of {resource}: {event['object']['message']}"
                        break
                    version = event["object"]["metadata"]["resourceVersion"]
                    if event["type"] != "BOOKMARK":
                        self._see(resource, event["object"], event["type"] == "DELETED")
            self._stopped.wait(0.2)

    def _see(self, resource: str, found: Json, gone: bool) -> None:
        metadata = found["metadata"]
        story = story_of(metadata.get("namespace", ""), metadata["name"])
        target = f"{resource}/{metadata['name']}"
        stamp = metadata.get("labels", {}).get(STAMP, "")
        ready = not gone and is_ready(resource, found)
        password = found.get("data", {}).get("password", "")
        digest = password and hashlib.sha256(password.encode()).hexdigest()[:12]
        revision = int(metadata.get("annotations", {}).get(REVISION, 0))
        version, uid = int(metadata["resourceVersion"]), metadata["uid"]
        self._sightings[story].append(
            Sighting(version, target, uid, stamp, ready, gone, digest, revision)
        )
        if gone:
            self._objects[story].pop(target, None)
        else:
            self._objects[story][target] = found

    def _read_audit_log(self, story: str) -> bool:
        """Whether each write of the story has its outcome. Audit would read all of it each time."""
        with self._audit_lock:
            *lines, self._unfinished_line = (self._unfinished_line + self._audit.read()).split(
                b"\n"
            )
            for line in lines:
                if b'"userAgent":"convoy/' not in line or any(verb in line for verb in READS):
                    continue
                # The first line may be the end of one that began before the campaign.
                if line.startswith(b'{"kind":"Event"'):
                    event = json.loads(line)
                    if (request := parse_request(event)).is_write:
                        owner = story_of(request.namespace, request.name)
                        self._requests[owner][event["auditID"]] = request
            return all(request.code for request in self._requests[story].values())


def _verb(request: Request) -> str:
    return "delete" if request.subresource == "eviction" else request.verb
