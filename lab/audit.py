"""The API server's audit log: who asked for what, in which order, and when."""

import json
import uuid
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from lab.api import Api, Json
from lab.wait import wait_for

WRITES = ("create", "update", "patch", "delete", "deletecollection")
MACHINERY = "lab:machinery"

POLICY: Json = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "rules": [
        {"level": "None", "users": ["system:apiserver"]},
        {
            "level": "Metadata",
            "userGroups": [MACHINERY],
            "verbs": list(WRITES),
            "omitStages": ["RequestReceived"],
        },
        {"level": "None", "userGroups": [MACHINERY]},
        {"level": "Metadata"},
    ],
}


@dataclass(frozen=True)
class Request:
    verb: str
    resource: str
    subresource: str
    namespace: str
    name: str
    code: int  # 0 for a watch that has had no answer yet
    uri: str
    user: str
    acting_as: str  # the impersonated user, if any
    agent: str
    received: float  # seconds since the epoch

    @property
    def is_write(self) -> bool:
        """Dry runs and access reviews use writing verbs, but store nothing."""
        stores = "dryRun=" not in self.uri and not self.resource.endswith("reviews")
        return self.verb in WRITES and stores

    def __repr__(self) -> str:
        return f"<{self.verb} {self.uri} {self.name} -> {self.code}>"


def parse_request(event: Json) -> Request:
    target = event.get("objectRef", {})
    return Request(
        verb=event["verb"],
        resource=target.get("resource", ""),
        subresource=target.get("subresource", ""),
        namespace=target.get("namespace", ""),
        name=target.get("name", ""),
        code=event.get("responseStatus", {}).get("code", 0),
        uri=event["requestURI"],
        user=event["user"].get("username", ""),
        acting_as=event.get("impersonatedUser", {}).get("username", ""),
        agent=event.get("userAgent", ""),
        received=datetime.fromisoformat(event["requestReceivedTimestamp"]).timestamp(),
    )


class Audit:
    """A view of the log from a mark onwards. The mark starts at the log's present end."""

    def __init__(self, log: Path, api: Api) -> None:
        self._log = log
        self._api = api
        self.mark()

    def mark(self) -> None:
        """Forget every request so far."""
        self._offset = self._log.stat().st_size
        self._latest: dict[str, Request] = {}  # by audit ID
        self._since = self._sentinel().received

    def requests(self, agent: str = "convoy/", **fields: object) -> list[Request]:
        """Requests since the mark, by arrival, with that User-Agent prefix and those fields."""
        until = self._sentinel().received

        def matching() -> list[Request]:
            return [r for r in self._read() if r.agent.startswith(agent) and r.received < until]

        # The code, and the name in a create, are logged only after the client has its answer.
        wait_for(lambda: all(r.code or r.verb == "watch" for r in matching()))
        return [
            request
            for request in matching()
            if request.received > self._since
            and all(getattr(request, name) == value for name, value in fields.items())
        ]

    def writes(self, agent: str = "convoy/", **fields: object) -> list[Request]:
        """The requests that tried to change something, whether or not they did."""
        return [request for request in self.requests(agent, **fields) if request.is_write]

    def _sentinel(self) -> Request:
        """Arrival is logged before a request is served, so all earlier ones precede this one."""
        uri = f"/version?sentinel={uuid.uuid4().hex}"
        self._api.get(uri)
        return wait_for(lambda: next((r for r in self._read() if r.uri == uri), None))

    def _read(self) -> list[Request]:
        with self._log.open("rb") as log:
            # Starting one byte early, the first piece is always the end of an older line.
            log.seek(max(self._offset - 1, 0))
            *lines, unfinished = log.read().split(b"\n")
            events = map(json.loads, lines[1 if self._offset else 0 :])
            if lines:
                self._offset = log.tell() - len(unfinished)
        self._latest |= {event["auditID"]: parse_request(event) for event in events}
        return sorted(self._latest.values(), key=lambda request: request.received)
