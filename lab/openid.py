"""An OpenID provider on loopback, at which anyone signs in by choosing a name."""

import html
import json
import secrets
import time
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

from lab.api import Json
from lab.serving import Exchange, serve_http

CLIENT = "convoy"


class OpenId:
    def __init__(self) -> None:
        self.people: dict[str, Json] = {}  # their claims, by name; a change shows at a refresh
        self._key = RSAKey.generate_key(2048, {"kid": "lab"})
        self._grants: dict[str, tuple[str, str]] = {}  # a name and a nonce, by code or token
        self._server = serve_http(self._route)
        self.url = f"http://127.0.0.1:{self._server.port}"

    def add(self, name: str, *groups: str, **claims: object) -> str:
        """Gives the person's address."""
        email = f"{name}@shop.example"
        self.people[name] = {"email": email, "email_verified": True, "groups": groups} | claims
        return email

    def id_token(self, name: str, nonce: str = "") -> str:
        now = int(time.time())
        own = {"iss": self.url, "aud": CLIENT, "sub": name, "iat": now, "exp": now + 3600}
        claims = own | {"nonce": nonce} | self.people[name]
        return jwt.encode({"alg": "RS256", "kid": "lab"}, claims, self._key)

    def close(self) -> None:
        self._server.close()

    def _route(self, exchange: Exchange) -> None:
        address = urlsplit(exchange.path)
        form = dict(parse_qsl(address.query or exchange.body.decode()))
        if address.path == "/authorize":
            page = "".join(self._link(name, form) for name in self.people)
            exchange.reply(200, page.encode(), {"Content-Type": "text/html"})
        elif answer := self._answer(address.path, form):
            exchange.reply(200, json.dumps(answer).encode(), {"Content-Type": "application/json"})
        else:
            exchange.reply(400, b'{"error": "invalid_grant"}')

    def _link(self, name: str, form: dict[str, str]) -> str:
        code = secrets.token_hex(16)
        self._grants[code] = (name, form.get("nonce", ""))
        back = f"{form['redirect_uri']}?{urlencode({'code': code, 'state': form['state']})}"
        return f'<p><a id="{name}" href="{html.escape(back)}">{name}</a>'

    def _answer(self, path: str, form: dict[str, str]) -> Json | None:
        if path == "/.well-known/openid-configuration":
            return {
                "issuer": self.url,
                "authorization_endpoint": f"{self.url}/authorize",
                "token_endpoint": f"{self.url}/token",
                "jwks_uri": f"{self.url}/keys",
                "id_token_signing_alg_values_supported": ["RS256"],
                "code_challenge_methods_supported": ["S256"],
            }
        if path == "/keys":
            return {"keys": [self._key.as_dict(private=False)]}
        grant = form.get("code") or form.get("refresh_token", "")
        if path != "/token" or grant not in self._grants:
            return None
        return {
            "token_type": "Bearer",
            "access_token": "unused",
            "expires_in": 3600,
            "refresh_token": grant,
            "id_token": self.id_token(*self._grants[grant]),
        }
