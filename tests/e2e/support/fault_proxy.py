"""An HTTP/1.1 proxy in front of the real API server that misbehaves on request."""

import contextlib
import http.client
import itertools
import json
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from email.message import Message
from email.utils import formatdate, parsedate_to_datetime
from pathlib import Path

from lab.api import Json
from lab.cluster import Lab
from lab.kubeconfig import write_kubeconfig
from lab.serving import Exchange, hang_up, serve_http
from lab.wait import wait_for

HOP_HEADERS = ("connection", "content-length", "transfer-encoding", "accept-encoding")
WATCH = r"[?&]watch=(1|true)"


@dataclass(frozen=True)
class Seen:
    line: str  # "METHOD /path?query"
    body: bytes
    time: float


@dataclass
class Rule:
    """Applies to the first `times` requests (None: all) in whose line the pattern is found."""

    pattern: str
    times: int | None
    act: Callable[["Rule", Exchange], None]
    hits: int = 0
    released: threading.Event = field(default_factory=threading.Event)

    def wait_hit(self, count: int = 1) -> None:
        wait_for(lambda: self.hits >= count, f"{count} request(s) like {self.pattern}")

    def release(self) -> None:
        """Stop applying, and let go of what is held."""
        self.released.set()

    def wants(self, line: str) -> bool:
        spent = self.released.is_set() or self.hits == self.times
        return not spent and re.search(self.pattern, line) is not None


class FaultProxy:
    """Point convoy at .kubeconfig. Requests that no rule wants pass through."""

    def __init__(self, lab: Lab, folder: Path, namespace: str) -> None:
        self.seen: list[Seen] = []
        self.date_shift = 0  # seconds that are added to the Date of each reply
        self._api = lab.api
        self._credentials: dict[str, str] = {}
        self._rules: list[Rule] = []
        self._watches: dict[Exchange, str] = {}
        self._stalled: set[Exchange] = set()
        self._lock = threading.Lock()
        self._server = serve_http(self._route, lab.pki.server_context())
        self.url = f"https://127.0.0.1:{self._server.port}"
        user = {"token": lab.control_plane.tokens["admin"]}
        path = folder / "fault-proxy.kubeconfig"
        self.kubeconfig = write_kubeconfig(path, self.url, lab.pki.ca, user, namespace)

    def answer(
        self,
        pattern: str,
        code: int,
        times: int | None = 1,
        retry_after: int | None = None,
        message: str = "injected fault",
    ) -> Rule:
        """Reply with a failure Status in the server's place."""
        headers = {"Content-Type": "application/json"}
        if retry_after is not None:
            headers["Retry-After"] = str(retry_after)
        body = json.dumps(failure_status(code, message)).encode()
        return self._add(pattern, times, lambda _, exchange: exchange.reply(code, body, headers))

    def substitute(self, pattern: str, body: Json) -> Rule:
        """Always reply with this success in the server's place."""
        text, headers = json.dumps(body).encode(), {"Content-Type": "application/json"}
        return self._add(pattern, None, lambda _, exchange: exchange.reply(200, text, headers))

    def drop(self, pattern: str, times: int | None = 1, served: bool = False) -> Rule:
        """Hang up without a reply. served: after the server has acted on the request."""

        def act(_: Rule, exchange: Exchange) -> None:
            if served:
                self._forward(exchange, lambda response: response.read())
            hang_up(exchange.connection)

        return self._add(pattern, times, act)

    def cut(self, pattern: str, times: int | None = 1) -> Rule:
        """Hang up half-way through the body of the server's reply. Not for watches."""

        def act(_: Rule, exchange: Exchange) -> None:
            def send_half(response: http.client.HTTPResponse) -> None:
                body = response.read()
                length = {"Content-Length": str(len(body))}
                exchange.start_reply(response.status, end_to_end(response.headers) | length)
                exchange.wfile.write(body[: len(body) // 2])

            self._forward(exchange, send_half)
            hang_up(exchange.connection)

        return self._add(pattern, times, act)

    def hold(self, pattern: str, times: int | None = 1) -> Rule:
        """Keep the request from the server until the rule is released."""

        def act(rule: Rule, exchange: Exchange) -> None:
            rule.released.wait()
            self._pass(exchange)

        return self._add(pattern, times, act)

    def strand(self, pattern: str, skip: int = 0, served: bool = False) -> Rule:
        """Never answer the request after `skip` such. served: the server does act on it.

        The rule counts as released once that has happened.
        """

        def act(rule: Rule, exchange: Exchange) -> None:
            if next(numbers) != skip:
                self._pass(exchange)
                return
            if served:
                self._forward(exchange, lambda response: response.read())
            rule.release()
            with contextlib.suppress(OSError):
                exchange.rfile.read()
            hang_up(exchange.connection)

        numbers = itertools.count()
        return self._add(pattern, None, act)

    def watches(self, pattern: str = "") -> list[Exchange]:
        """The open watches that still deliver."""
        with self._lock:
            live = [pair for pair in self._watches.items() if pair[0] not in self._stalled]
        return [exchange for exchange, line in live if re.search(pattern, line)]

    def stall_watches(self, pattern: str = "") -> None:
        """Those watches stay open, and never deliver again. Waits for there to be one."""
        self._stalled.update(self._await_watches(pattern))

    def drop_watches(self, pattern: str = "") -> None:
        for exchange in self._await_watches(pattern):
            hang_up(exchange.connection)

    def expire_watches(self, pattern: str = "") -> None:
        """End them as the server does after compaction: with a 410 in the stream."""
        event = {"type": "ERROR", "object": failure_status(410, "too old resource version")}
        for exchange in self._await_watches(pattern):
            with self._lock, contextlib.suppress(OSError):
                self._stalled.add(exchange)
                exchange.wfile.write(chunk(json.dumps(event).encode() + b"\n") + chunk(b""))
                hang_up(exchange.connection)

    def lead_to(self, lab: Lab) -> None:
        """Another cluster is behind the same address, and takes the same credentials."""
        self._api = lab.api
        self._credentials = {"Authorization": f"Bearer {lab.control_plane.tokens['admin']}"}
        self._server.disconnect()

    def close(self) -> None:
        # What is still held stays held: it must not reach the server during a later test.
        self._server.close()

    def _await_watches(self, pattern: str) -> list[Exchange]:
        return wait_for(lambda: self.watches(pattern), f"an open watch like {pattern!r}")

    def _add(self, pattern: str, times: int | None, act: Callable[[Rule, Exchange], None]) -> Rule:
        self._rules.append(rule := Rule(pattern, times, act))
        return rule

    def _route(self, exchange: Exchange) -> None:
        line = f"{exchange.command} {exchange.path}"
        with self._lock:
            self.seen.append(Seen(line, exchange.body, time.time()))
            rule = next((rule for rule in self._rules if rule.wants(line)), None)
            if rule:
                rule.hits += 1
        if rule:
            rule.act(rule, exchange)
        else:
            self._pass(exchange)

    def _forward(
        self, exchange: Exchange, then: Callable[[http.client.HTTPResponse], object]
    ) -> None:
        with contextlib.closing(self._api.connect(timeout=None)) as upstream:
            headers = end_to_end(exchange.headers) | self._credentials
            upstream.request(exchange.command, exchange.path, exchange.body or None, headers)
            response = upstream.getresponse()
            date = parsedate_to_datetime(response.headers["Date"]).timestamp() + self.date_shift
            response.headers.replace_header("Date", formatdate(date, usegmt=True))
            then(response)

    def _pass(self, exchange: Exchange) -> None:
        def relay(response: http.client.HTTPResponse) -> None:
            if response.status == 200 and re.search(WATCH, exchange.path):
                self._stream(exchange, response)
            else:
                exchange.reply(response.status, response.read(), end_to_end(response.headers))

        self._forward(exchange, relay)

    def _stream(self, exchange: Exchange, response: http.client.HTTPResponse) -> None:
        exchange.start_reply(200, end_to_end(response.headers) | {"Transfer-Encoding": "chunked"})
        with self._lock:
            self._watches[exchange] = f"{exchange.command} {exchange.path}"
        try:
            while True:
                event = response.readline()
                with self._lock:
                    if exchange not in self._stalled:
                        exchange.wfile.write(chunk(event))
                if not event:
                    return
        finally:
            with self._lock:
                del self._watches[exchange]


def chunk(data: bytes) -> bytes:
    return b"%x\r\n%s\r\n" % (len(data), data)


def end_to_end(headers: Message) -> dict[str, str]:
    return {name: value for name, value in headers.items() if name.lower() not in HOP_HEADERS}


def failure_status(code: int, message: str) -> Json:
    special = {410: "Expired", 500: "InternalError"}
    reason = special.get(code, http.HTTPStatus(code).phrase.replace(" ", ""))
    failure = {"status": "Failure", "code": code, "reason": reason, "message": message}
    return {"apiVersion": "v1", "kind": "Status", "metadata": {}, **failure}
