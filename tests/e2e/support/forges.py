"""Loopback stand-ins for the commit statuses of GitHub and GitLab, as their REST docs have them."""

import json
import re
import time
from urllib.parse import unquote

from lab.api import Json
from lab.serving import Exchange, serve_http

TOKEN = "lab-token-for-statuses"
Reply = tuple[int, Json, dict[str, str]]


class Forge:
    """Gives the replies in `faults` first."""

    PATH: str
    CONTEXT: str
    STATES: tuple[str, ...]
    LONGEST: int

    def __init__(self) -> None:
        self.posts: list[Json] = []
        self.faults: list[Reply] = []
        self.times: list[float] = []
        self._server = serve_http(self._serve)
        self.url = f"http://127.0.0.1:{self._server.port}"

    def latest(self, commit: str) -> dict[str, Json]:
        return {post["context"]: post for post in self.posts if post["commit"] == commit}

    def close(self) -> None:
        self._server.close()

    def rate_limit(self, seconds: int) -> Reply:
        raise NotImplementedError

    def _refusal(self, post: Json) -> Reply | None:
        raise NotImplementedError

    def _answer(self, exchange: Exchange) -> Reply:
        found = re.fullmatch(self.PATH + "/statuses/([0-9a-f]{40})", exchange.path)
        if exchange.headers["Authorization"] != f"Bearer {TOKEN}":
            return 401, {"message": f"Bad credentials: {exchange.headers['Authorization']}"}, {}
        if exchange.command != "POST" or not found:
            return 404, {"message": "Not Found"}, {}
        body = json.loads(exchange.body)
        post = body | {
            "project": unquote(found[1]),
            "commit": found[2],
            "context": body[self.CONTEXT],
        }
        if body["state"] not in self.STATES or len(body["description"]) > self.LONGEST:
            return 422, {"message": "Validation Failed"}, {}
        if refusal := self._refusal(post):
            return refusal
        self.posts.append(post)
        return 201, body, {}

    def _serve(self, exchange: Exchange) -> None:
        self.times.append(time.time())
        status, body, headers = self.faults.pop(0) if self.faults else self._answer(exchange)
        exchange.reply(status, json.dumps(body).encode(), headers)


class GitHub(Forge):
    PATH = "/repos/([^%]+)"
    CONTEXT = "context"
    STATES = ("pending", "success", "failure", "error")
    LONGEST = 140

    def rate_limit(self, seconds: int) -> Reply:
        reset = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + seconds)}
        return 403, {"message": "API rate limit exceeded"}, reset

    def _refusal(self, post: Json) -> Reply | None:
        too_wide = max(map(ord, post["description"])) > 0xFFFF
        return (422, {"message": "Validation Failed"}, {}) if too_wide else None


class GitLab(Forge):
    PATH = "/projects/([^/]+)"
    CONTEXT = "name"
    STATES = ("pending", "success", "failed", "canceled")
    LONGEST = 255

    def rate_limit(self, seconds: int) -> Reply:
        return 429, {"message": "Retry later"}, {"Retry-After": str(seconds)}

    def _refusal(self, post: Json) -> Reply | None:
        before = self.latest(post["commit"]).get(post["context"], {})
        if before.get("state") == post["state"] == "pending":
            return 400, {"message": "Cannot transition status via :enqueue from :pending"}, {}
        return None
