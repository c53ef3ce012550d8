"""A stand-in for the two calls of GitHub's API that sign an app in."""

import base64
import json
import secrets
import subprocess
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from lab.pki import Pki
from lab.serving import Exchange, serve_http
from lab.tools import environment, run

APP, INSTALLATION = 1234, 5678


def _decode(part: str) -> bytes:
    return base64.urlsafe_b64decode(part + "==")


class GitHub:
    """Knows one app, installed on one repository. on_token hears of each token that it grants."""

    def __init__(
        self, folder: Path, pki: Pki, repository: str, on_token: Callable[[str], None]
    ) -> None:
        folder.mkdir()
        self._folder = folder
        self._repository = repository
        self._on_token = on_token
        key = folder / "app.pem"
        run("openssl", "genrsa", "-traditional", "-out", key, "2048", env=environment(folder))
        self.private_key = key.read_text()
        self.tokens: list[str] = []
        self.lifetime = 3600
        self._server = serve_http(self._route, pki.server_context())
        self.url = f"https://127.0.0.1:{self._server.port}/api/v3"

    def close(self) -> None:
        self._server.close()

    def _accepts(self, jwt: str) -> bool:
        header, payload, signature = jwt.split(".")
        # This kind of signature is the same each time.
        expected = subprocess.check_output(
            ["openssl", "dgst", "-sha256", "-sign", self._folder / "app.pem"],
            input=f"{header}.{payload}".encode(),
            env=environment(self._folder),
        )
        claims, now = json.loads(_decode(payload)), time.time()
        return bool(
            "=" not in jwt
            and json.loads(_decode(header))["alg"] == "RS256"
            and _decode(signature) == expected
            and str(claims["iss"]) == str(APP)
            and claims["iat"] <= now < claims["exp"] <= now + 600
        )

    def _route(self, exchange: Exchange) -> None:
        call = f"{exchange.command} {exchange.path.removeprefix('/api/v3')}"
        answer: dict[str, object]
        if not exchange.headers["User-Agent"]:
            code, answer = 403, {"message": "A User-Agent header is required"}
        elif not self._accepts(exchange.headers["Authorization"].removeprefix("Bearer ")):
            code, answer = 401, {"message": "A JSON web token could not be decoded"}
        elif call == f"GET /repos/{self._repository}/installation":
            code, answer = 200, {"id": INSTALLATION}
        elif call == f"POST /app/installations/{INSTALLATION}/access_tokens":
            token = f"ghs_{secrets.token_hex(18)}"
            self._on_token(token)
            self.tokens.append(token)
            end = datetime.fromtimestamp(time.time() + self.lifetime, UTC)
            code, answer = 201, {"token": token, "expires_at": end.strftime("%Y-%m-%dT%H:%M:%SZ")}
        else:
            code, answer = 404, {"message": "Not Found"}
        exchange.reply(code, json.dumps(answer).encode())
