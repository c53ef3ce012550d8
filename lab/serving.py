"""What the lab's own servers share: a thread, a loopback port, quiet logs."""

import contextlib
import random
import socket
import socketserver
import ssl
import sys
import threading
import urllib.request
from collections.abc import Callable, Mapping
from http.server import BaseHTTPRequestHandler
from typing import Any

# Opens URLs past any proxy that the user's environment names.
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))

_claims: list[socket.socket] = []


def claim_port(port: int) -> bool:
    """Whether it is free; if so, no lab on this machine gets it again until this process ends.

    A probe alone is not enough: a port looks free until its server has started, and while it is
    stopped. The claim is a name among Linux's abstract sockets, which leaves nothing behind.
    """
    claim = socket.socket(socket.AF_UNIX)
    try:
        claim.bind(f"\0convoy-lab-port-{port}")
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
    except OSError:
        claim.close()
        return False
    _claims.append(claim)
    return True


def free_port() -> int:
    """A port below the ephemeral range, so no outgoing connection takes it before it is bound."""
    while not claim_port(port := random.randrange(12000, 30000)):
        pass
    return port


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def hang_up(connection: socket.socket) -> None:
    """Unlike close, this also wakes a thread that is blocked reading the socket."""
    with contextlib.suppress(OSError):
        socket.socket.shutdown(connection, socket.SHUT_RDWR)


def splice(a: socket.socket, b: socket.socket, passes: Callable[[], bool] = lambda: True) -> None:
    """Copy both ways until one side ends. While passes() is false, bytes and the end are lost."""

    def pump(source: socket.socket, sink: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                if passes():
                    sink.sendall(data)
        if passes():
            hang_up(sink)

    threading.Thread(target=pump, args=(b, a), daemon=True).start()
    pump(a, b)
    hang_up(b)


class Server(socketserver.ThreadingTCPServer):
    """Calls handle(connection, peer, server) in a thread per connection, until closed."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(
        self,
        handle: Callable[..., Any],
        tls: ssl.SSLContext | None = None,
        unix_path: str | None = None,
        at: tuple[str, int] = ("127.0.0.1", 0),
    ) -> None:
        self._tls = tls
        self._open: set[socket.socket] = set()
        if unix_path:
            self.address_family = socket.AF_UNIX
        address: Any = unix_path or at
        super().__init__(address, handle)
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    @property
    def port(self) -> int:
        return int(self.server_address[1])

    def finish_request(self, request: Any, client_address: Any) -> None:
        if self.address_family == socket.AF_INET:
            request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with self._tls.wrap_socket(request, server_side=True) if self._tls else request as peer:
            self._open.add(peer)
            try:
                super().finish_request(peer, client_address)
            finally:
                self._open.discard(peer)

    def handle_error(self, request: Any, client_address: Any) -> None:
        # A client that goes away is routine; anything else is a bug in the lab.
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)

    def disconnect(self) -> None:
        for connection in list(self._open):
            hang_up(connection)

    def close(self) -> None:
        self.shutdown()
        self.server_close()
        self.disconnect()


class Exchange(BaseHTTPRequestHandler):
    """One HTTP/1.1 connection, whose requests all go to the same function."""

    protocol_version = "HTTP/1.1"

    def __init__(self, route: Callable[["Exchange"], None], *connection: Any) -> None:
        self._route = route
        self.body = b""
        super().__init__(*connection)

    def do_GET(self) -> None:
        self.body = self._read_body()
        self._route(self)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def start_reply(self, status: int, headers: Mapping[str, str]) -> None:
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def reply(self, status: int, body: bytes, headers: Mapping[str, str] | None = None) -> None:
        self.start_reply(status, {**(headers or {}), "Content-Length": str(len(body))})
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Silent: callers keep the records that they need."""

    def _read_body(self) -> bytes:
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body


def serve_http(route: Callable[[Exchange], None], tls: ssl.SSLContext | None = None) -> Server:
    return Server(lambda *connection: Exchange(route, *connection), tls)
