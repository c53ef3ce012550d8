"""Stands between one story's controllers and the API server, and carries out its Schedule.

It also narrows cluster-wide lists and watches to the story, so many controllers share a lab.
"""

import contextlib
import http.client
import json
import random
import re
import select
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from urllib.parse import parse_qsl, urlencode

from chaos.history import Attempt, Grant
from chaos.schedule import KILLS, LONGEST_DELAY, OUTAGE_TRIES, WATCH_FAULTS, Schedule, Traffic
from lab.api import UNREACHABLE, Json
from lab.cloud import GROUP_LABEL
from lab.cluster import Lab
from lab.serving import Exchange, Server, hang_up
from support.fault_proxy import WATCH, chunk, end_to_end, failure_status

COLLECTION = re.compile(r"(/api/v1|/apis/[^/]+/[^/]+)/([a-z]+)")
# A kill is not spent on these: they are no part of any state.
TRIVIAL = re.compile(r"/events|/cyclops-lock|/leases")
LEASE_WRITE = re.compile(r"(POST|PUT|PATCH) \S*/leases")
STORES_NOTHING = re.compile(r"dryRun=|reviews\b")
# No story makes these, so their watches would deliver nothing, at the cost of a handshake each.
UNUSED = r"updatestreams|helmregistries|ociregistries|healthrulesets|nodegroups|kube-system/\w+"
JSON = {"Content-Type": "application/json"}


@dataclass(frozen=True)
class Scope:
    namespace: str
    namespaced: frozenset[str]  # resources
    has_fleet: bool = False

    def is_idle_watch(self, line: str) -> bool:
        unused = UNUSED if self.has_fleet else f"{UNUSED}|fleets|releasetemplates"
        return bool(re.search(rf"/({unused})(?=\?).*{WATCH}", line))

    def narrow(self, target: str) -> str:
        path, _, query = target.partition("?")
        found = COLLECTION.fullmatch(path)
        if found and found[2] in self.namespaced:
            return f"{found[1]}/namespaces/{self.namespace}/{found[2]}?{query}"
        if path != "/api/v1/nodes":
            return target
        fields = dict(parse_qsl(query))
        terms = (fields.get("labelSelector"), f"{GROUP_LABEL}={self.namespace}-pool")
        return f"{path}?{urlencode(fields | {'labelSelector': ','.join(filter(None, terms))})}"


@dataclass(eq=False)
class Stream:
    client: Exchange
    upstream: http.client.HTTPSConnection
    silenced: bool = False

    @property
    def abandoned(self) -> bool:
        """A client that waits for events sends nothing but its end."""
        poll = select.poll()
        poll.register(self.client.connection, select.POLLIN)
        return bool(poll.poll(0))

    def end(self) -> None:
        hang_up(self.client.connection)
        if self.upstream.sock:
            hang_up(self.upstream.sock)


class SleepingServer(Server):
    """Its base looks twenty times a second whether it is closed, which adds up over a campaign."""

    closed = False

    def serve_forever(self, poll_interval: float = 0) -> None:
        while not self.closed:
            self.handle_request()

    def shutdown(self) -> None:
        self.closed = True
        hang_up(self.socket)


class Proxy:
    def __init__(self, lab: Lab, scope: Scope, schedule: Schedule, kill: Callable[[str], bool]):
        """kill takes a replica's name, and says whether there was a controller to kill."""
        self.grants: list[Grant] = []
        self.attempts: list[Attempt] = []
        self.fired: Counter[str] = Counter()
        self.requests = 0
        self.log: list[str] = []
        self.writes_under_way = 0
        self.calm = False
        self._api, self._scope, self._schedule, self._kill = lab.api, scope, schedule, kill
        self._login = {"Authorization": f"Bearer {lab.control_plane.tokens['admin']}"}
        self._dice = random.Random(f"proxy {schedule.blows}")
        self._outages: Counter[str] = Counter()
        self._streams: set[Stream] = set()
        self._idle: list[http.client.HTTPSConnection] = []
        self._lock = threading.Lock()
        self._servers: dict[str, Server] = {}

    def listen(self, replica: str) -> str:
        """Each replica has a URL of its own, which tells whose a request is."""
        self._servers[replica] = SleepingServer(partial(Exchange, partial(self._route, replica)))
        return f"http://127.0.0.1:{self._servers[replica].port}"

    def begin_act(self, number: int) -> None:
        with self._lock:
            self._schedule.begin_act(number)

    def note(self, kind: str, detail: str = "") -> None:
        with self._lock:
            self.fired[kind] += 1
            self.log.append(f"{time.time():.3f} {kind} {detail}")

    def end_abandoned_watches(self) -> None:
        with self._lock:
            for stream in self._streams:
                if stream.abandoned:
                    stream.end()

    def close(self) -> None:
        self.end_abandoned_watches()
        for server in self._servers.values():
            server.close()
        for connection in self._idle:
            connection.close()

    def _route(self, replica: str, client: Exchange) -> None:
        line = f"{client.command} {client.path}"
        if self._scope.is_idle_watch(line):
            client.start_reply(200, JSON | {"Transfer-Encoding": "chunked"})
            client.rfile.read()
            return
        traffic: Traffic = (
            "write" if client.command != "GET" else "watch" if re.search(WATCH, line) else "read"
        )
        if traffic == "write" and not LEASE_WRITE.match(line) and not STORES_NOTHING.search(line):
            self.attempts.append(Attempt(time.time(), replica, line))
        with self._lock:
            self.requests += 1
            self.writes_under_way += traffic == "write"
            kind = self._choose(line, traffic)
        try:
            self._strike(kind, replica, client, line)
        except UNREACHABLE:
            hang_up(client.connection)
        finally:
            with self._lock:
                self.writes_under_way -= traffic == "write"

    def _choose(self, line: str, traffic: Traffic) -> str:
        if self.calm:
            return ""
        if self._outages[line]:
            self._outages[line] -= 1
            return self._dice.choice(("500", "drop", "lose-reply"))
        kind = self._schedule.next_fault(traffic, not TRIVIAL.search(line))
        if kind == "outage":
            self._outages[line] = OUTAGE_TRIES
        return kind

    def _strike(self, kind: str, replica: str, client: Exchange, line: str) -> None:
        if kind in KILLS:
            if kind == "kill-after":
                self._fetch(replica, client)
            if self._kill(replica):
                self.note(kind, line)
            hang_up(client.connection)
            return
        if kind and (kind not in WATCH_FAULTS or self._strike_watches(kind)):
            self.note(kind, line)
        match kind:
            case "409":
                client.reply(409, json.dumps(_conflict(client)).encode(), JSON)
            case "410" | "429" | "500" | "outage":
                code = 500 if kind == "outage" else int(kind)
                body = json.dumps(failure_status(code, "injected fault")).encode()
                client.reply(code, body, JSON | ({"Retry-After": "1"} if code == 429 else {}))
            case "drop" | "lose-reply":
                if kind == "lose-reply":
                    self._fetch(replica, client)
                hang_up(client.connection)
            case "cut":
                status, body, headers = self._fetch(replica, client)
                client.start_reply(status, headers | {"Content-Length": str(len(body))})
                client.wfile.write(body[: len(body) // 2])
                hang_up(client.connection)
            case _:
                if kind == "delay":
                    time.sleep(self._dice.uniform(0.05, LONGEST_DELAY))
                if re.search(WATCH, line):
                    self._relay_watch(client)
                else:
                    client.reply(*self._fetch(replica, client))

    def _strike_watches(self, kind: str) -> bool:
        expired = {"type": "ERROR", "object": failure_status(410, "too old resource version")}
        with self._lock:
            live = [each for each in self._streams if not each.silenced and not each.abandoned]
            live.sort(key=lambda stream: stream.client.path)
            for stream in self._dice.sample(live, (len(live) * 2 + 2) // 3):
                stream.silenced = True
                if kind == "watch-expire":
                    with contextlib.suppress(OSError):
                        event = json.dumps(expired).encode() + b"\n"
                        stream.client.wfile.write(chunk(event) + chunk(b""))
                if kind != "watch-stall":
                    stream.end()
        return bool(live)

    def _send(
        self, upstream: http.client.HTTPSConnection, client: Exchange
    ) -> http.client.HTTPResponse:
        path = self._scope.narrow(client.path) if client.command == "GET" else client.path
        headers = end_to_end(client.headers) | self._login
        upstream.request(client.command, path, client.body or None, headers)
        return upstream.getresponse()

    def _fetch(self, replica: str, client: Exchange) -> tuple[int, bytes, dict[str, str]]:
        with self._lock:
            upstream = self._idle.pop() if self._idle else self._api.connect()
        response = self._send(upstream, client)
        reply = response.status, response.read(), end_to_end(response.headers)
        self._idle.append(upstream)
        if response.status < 300 and LEASE_WRITE.match(f"{client.command} {client.path}"):
            version = int(json.loads(reply[1])["metadata"]["resourceVersion"])
            if self.grants and max(self.grants).replica != replica:
                self.note("takeover", replica)
            self.grants.append(Grant(version, time.time(), replica))
        return reply

    @contextlib.contextmanager
    def _streaming(self, stream: Stream) -> Iterator[None]:
        with self._lock:
            self._streams.add(stream)
        try:
            yield
        finally:
            with self._lock:
                self._streams.remove(stream)

    def _relay_watch(self, client: Exchange) -> None:
        self.end_abandoned_watches()
        with contextlib.closing(self._api.connect(timeout=None)) as upstream:
            response = self._send(upstream, client)
            headers = end_to_end(response.headers)
            if response.status != 200:
                client.reply(response.status, response.read(), headers)
                return
            client.start_reply(200, headers | {"Transfer-Encoding": "chunked"})
            with self._streaming(stream := Stream(client, upstream)):
                while event := response.readline():
                    with self._lock:
                        if not stream.silenced:
                            client.wfile.write(chunk(event))
            hang_up(client.connection)


def _conflict(client: Exchange) -> Json:
    """A write without a precondition conflicts only as it is counted against a quota."""
    if client.command == "POST" or "apply-patch" in client.headers.get("Content-Type", ""):
        message = 'Operation cannot be fulfilled on resourcequotas "all": it has been modified'
        details = {"name": "all", "kind": "resourcequotas"}
        return failure_status(409, message) | {"details": details}
    return failure_status(409, "the object has been modified")
