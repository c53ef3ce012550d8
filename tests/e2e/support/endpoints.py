"""Loopback stand-ins for what a node cycle calls: a node's agent, and Slack."""

import json
import ssl
import threading
from typing import Any

from lab.api import Json
from lab.serving import Exchange, serve_http


class Agent:
    """Answers each path as `replies` says, and 404 otherwise."""

    def __init__(self, tls: ssl.SSLContext | None = None) -> None:
        self.replies: dict[str, tuple[int, str]] = {}
        self.calls: list[tuple[str, str, bytes]] = []
        self._server = serve_http(self._serve, tls)
        self.template = f"{'https' if tls else 'http'}://{{{{ .NodeIP }}}}:{self._server.port}"

    def check(self, path: str, **fields: Any) -> Json:
        return {"endpoint": self.template + path, "waitPeriod": "2m"} | fields

    def close(self) -> None:
        self._server.close()

    def _serve(self, exchange: Exchange) -> None:
        self.calls.append((exchange.command, exchange.path, exchange.body))
        status, text = self.replies.get(exchange.path, (404, ""))
        exchange.reply(status, text.encode())


class Slack:
    """It throttles the first call, and answers only while `awake` is set."""

    TOKEN = "lab-token-for-slack"

    def __init__(self) -> None:
        self.calls: list[tuple[str, Json]] = []
        self.awake = threading.Event()
        self.awake.set()
        self._throttled = False
        self._server = serve_http(self._serve)
        self.env = {
            "SLACK_API_URL": f"http://127.0.0.1:{self._server.port}/api",
            "SLACK_BOT_USER_OAUTH_ACCESS_TOKEN": self.TOKEN,
            "SLACK_CHANNEL_ID": "C1",
            "CLUSTER_NAME": "<!channel> & co",
        }

    def bodies(self, method: str) -> list[Json]:
        return [body for called, body in self.calls if called == f"/api/chat.{method}"]

    def close(self) -> None:
        self.awake.set()
        self._server.close()

    def _serve(self, exchange: Exchange) -> None:
        self.awake.wait()
        authorization = exchange.headers["Authorization"]
        if not self._throttled:
            self._throttled = True
            exchange.reply(429, b"", {"Retry-After": "1"})
        elif authorization != f"Bearer {self.TOKEN}":
            exchange.reply(
                200, json.dumps({"ok": False, "error": f"invalid_auth {authorization}"}).encode()
            )
        else:
            self.calls.append((exchange.path, json.loads(exchange.body)))
            exchange.reply(200, json.dumps({"ok": True, "ts": f"{len(self.calls)}.0"}).encode())
