"""A running update graph server, and requests to it."""

import gzip
import http.client
import json
import re
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from urllib.parse import urlencode

from lab.api import Json
from lab.tools import Arg
from lab.wait import wait_for
from support.convoy import Convoy

LOOPBACK = ("--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0")


@dataclass(frozen=True)
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self) -> Json:
        packed = self.headers["Content-Encoding"] == "gzip"
        parsed: Json = json.loads(gzip.decompress(self.body) if packed else self.body)
        return parsed


def ask(port: int, target: str, headers: Mapping[str, str], method: str = "GET") -> Reply:
    """Sends no header but Host and those given."""
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        connection.putrequest(method, target, skip_accept_encoding=True)
        for name, value in headers.items():
            connection.putheader(name, value)
        connection.endheaders()
        reply = connection.getresponse()
        return Reply(reply.status, reply.headers, reply.read())


def logged_port(log: str, words: str) -> int:
    if found := re.search(rf"{words} 127\.0\.0\.1:(\d+)\n", log):
        return int(found[1])
    raise LookupError(log)


class GraphServer:
    """It looks for changes ten times a second, and ends with the test."""

    def __init__(self, convoy: Convoy, *flags: Arg, ready: bool = True) -> None:
        self.process = convoy.start("graph", "serve", *LOOPBACK, "--interval", "100ms", *flags)
        self.process.wait_output("listening on")
        self.port = wait_for(lambda: logged_port(self.process.output, "listening on"))
        self.metrics_port = logged_port(self.process.output, "metrics and probes on")
        self.url = f"http://127.0.0.1:{self.port}"
        if ready:
            self.wait_ready()

    def wait_ready(self) -> None:
        wait_for(lambda: self.probe("/readyz").status == 200, "the graph server to be ready")

    def get(
        self, target: str, headers: Mapping[str, str] | None = None, method: str = "GET"
    ) -> Reply:
        return ask(self.port, target, headers or {}, method)

    def graph(self, stream: str, basearch: str = "x86_64", **params: object) -> Json:
        query = urlencode({"stream": stream, "basearch": basearch, **params})
        reply = self.get(f"/v1/graph?{query}")
        assert reply.status == 200, reply.body
        return reply.json

    def probe(self, path: str) -> Reply:
        return ask(self.metrics_port, path, {})

    def metrics(self) -> dict[str, float]:
        """By name and labels, as they are printed."""
        lines = self.probe("/metrics").body.decode().splitlines()
        samples = (line.rpartition(" ") for line in lines if not line.startswith("#"))
        return {name: float(value) for name, _, value in samples}
