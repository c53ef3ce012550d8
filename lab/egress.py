"""The API server's only way out: a CONNECT proxy that reaches 127.0.0.1 and nothing else.

Real apps register webhooks and APIServices, which the API server dials at addresses that mean
nothing here and could mean something on the user's network.
"""

import secrets
import socket

from lab.api import Json
from lab.serving import Server, splice


class Egress:
    def __init__(self) -> None:
        self.refused: list[str] = []
        # An abstract name, as the lab's folder may be too deep for a socket path.
        self._name = f"convoy-lab-{secrets.token_hex(8)}"
        self._server = Server(self._tunnel, unix_path=f"\0{self._name}")

    def configuration(self) -> Json:
        """Services, Pods and Nodes are "cluster"; webhooks given by URL are "controlplane"."""
        proxy = {
            "proxyProtocol": "HTTPConnect",
            "transport": {"uds": {"udsName": f"@{self._name}"}},
        }
        return {
            "apiVersion": "apiserver.k8s.io/v1beta1",
            "kind": "EgressSelectorConfiguration",
            "egressSelections": [
                {"name": name, "connection": proxy} for name in ("cluster", "controlplane")
            ],
        }

    def close(self) -> None:
        self._server.close()

    def _tunnel(self, client: socket.socket, *_: object) -> None:
        head = b""
        while not head.endswith(b"\r\n\r\n"):
            if not (data := client.recv(4096)):
                return
            head += data
        target = head.split()[1].decode()
        host, _colon, port = target.rpartition(":")
        if host not in ("127.0.0.1", "localhost"):
            self.refused.append(target)
            client.sendall(b"HTTP/1.1 403 The lab reaches only 127.0.0.1\r\n\r\n")
            return
        with socket.create_connection(("127.0.0.1", int(port))) as upstream:
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            splice(client, upstream)
