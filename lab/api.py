"""A small Kubernetes client, independent of the product that it helps to judge."""

import http.client
import json
import select
import ssl
import threading
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

type Json = dict[str, Any]

# What talking to a server that is starting, stopping or gone raises.
UNREACHABLE = (OSError, http.client.HTTPException)


class ApiError(Exception):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code


class NotFound(ApiError, LookupError):
    """A LookupError, so that wait_for takes it as "not yet"."""


class Api:
    """Requests by path, as one user. Safe to share among threads."""

    def __init__(self, port: int, ca: Path, token: str) -> None:
        self._port = port
        self._tls = ssl.create_default_context(cafile=ca)
        self._headers = {"Authorization": f"Bearer {token}", "User-Agent": "lab"}
        # A TLS handshake costs both sides more than most requests do.
        self._idle: list[http.client.HTTPSConnection] = []

    def connect(self, timeout: float | None = 60) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection(
            "127.0.0.1", self._port, context=self._tls, timeout=timeout
        )

    def text(self, method: str, path: str, body: Json | None = None, accept: str = "*/*") -> str:
        media = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = self._headers | {"Content-Type": media, "Accept": accept}
        connection = self._take_connection()
        try:
            connection.request(method, path, None if body is None else json.dumps(body), headers)
            response = connection.getresponse()
            answer = response.read().decode()
        except BaseException:
            connection.close()
            raise
        if not response.will_close:
            self._idle.append(connection)
        if response.status >= 300:
            error = NotFound if response.status == 404 else ApiError
            raise error(response.status, f"{method} {path}: {answer.strip()}")
        return answer

    def request(self, method: str, path: str, body: Json | None = None) -> Json:
        """PATCH is a JSON merge patch."""
        answer: Json = json.loads(self.text(method, path, body))
        return answer

    def get(self, path: str) -> Json:
        return self.request("GET", path)

    def follow(self, path: str, stopped: threading.Event) -> Iterator[tuple[str, Json]]:
        """Yield (event type, object) until stopped; each reconnection replays what exists."""
        while not stopped.is_set():
            try:
                with closing(self.connect(timeout=None)) as connection:
                    connection.request("GET", f"{path}?watch=1", headers=self._headers)
                    response = connection.getresponse()
                    while response.status == 200 and (line := response.readline()).endswith(b"\n"):
                        event = json.loads(line)
                        if event["type"] != "ERROR":
                            yield event["type"], event["object"]
            except UNREACHABLE:
                pass
            stopped.wait(0.2)

    def _take_connection(self) -> http.client.HTTPSConnection:
        while True:
            try:
                connection = self._idle.pop()
            except IndexError:
                return self.connect()
            # An idle connection is readable only once the server has hung up.
            poll = select.poll()
            poll.register(connection.sock, select.POLLIN)
            if not poll.poll(0):
                return connection
            connection.close()
