"""The chart's dashboard with its own rights and flags, its two containers run as processes."""

import gzip
import html
import http.cookiejar
import json
import re
import secrets
import urllib.error
import urllib.request
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import urlencode

from lab.api import Json
from lab.cluster import Lab
from lab.kubeconfig import write_kubeconfig
from lab.openid import CLIENT, OpenId
from lab.process import Process
from lab.serving import free_port, is_listening
from lab.tools import environment
from lab.wait import wait_for
from support import chart
from support.dashboard import Reply


class SharedDashboard:
    def __init__(
        self, lab: Lab, namespace: str, folder: Path, start: Callable[[Sequence[str]], Process]
    ) -> None:
        """start runs convoy with those arguments."""
        self.provider = OpenId()
        self.socket = folder / "ui.sock"
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        values = {"enabled": True, "url": self.url, "issuer": self.provider.url, "secret": "s"}
        rendered = chart.render(namespace, dashboard=values, nodes={"namespace": namespace})
        own = [o for o in rendered if "dashboard" in o["metadata"].get("labels", {}).values()]
        (workload,) = (each for each in own if each["kind"] == "Deployment")
        own.remove(workload)
        lab.kubectl("apply", "-f", "-", stdin="\n".join(map(json.dumps, own)))
        token = lab.kubectl("create", "token", "convoy-dashboard", "-n", namespace).strip()
        account = folder / "account"
        write_kubeconfig(account, lab.control_plane.url, lab.pki.ca, {"token": token}, namespace)
        local = {"/run/convoy": str(folder), ":8080": "127.0.0.1:0", ":4180": f"127.0.0.1:{port}"}
        places = re.compile("|".join(local))
        convoy, proxy = (
            [places.sub(lambda found: local[found[0]], flag) for flag in each["args"]]
            for each in workload["spec"]["template"]["spec"]["containers"]
        )
        self.convoy = start([*convoy, "--kubeconfig", str(account)])
        env = environment(folder) | {
            "OAUTH2_PROXY_CLIENT_ID": CLIENT,
            "OAUTH2_PROXY_CLIENT_SECRET": secrets.token_hex(8),
            "OAUTH2_PROXY_COOKIE_SECRET": secrets.token_hex(16),
        }
        command = ["oauth2-proxy", *proxy, "--cookie-secure=false"]
        self.proxy = Process(command, folder / "oauth2-proxy.log", env)

        def listens() -> bool:
            self.proxy.require_running()
            self.convoy.require_running()
            return is_listening(port) and self.socket.exists()

        wait_for(listens, "the dashboard and its proxy to listen", 60)

    def close(self) -> None:
        self.proxy.kill()
        self.provider.close()


class Visitor:
    """A program with a browser's cookies."""

    def __init__(self, site: SharedDashboard, name: str = "") -> None:
        """With a name, it signs in."""
        self._url = site.url
        cookies = urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar())
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), cookies)
        if name:
            choices = self.call("/oauth2/start?rd=/").text
            (link,) = re.findall(f'id="{name}" href="([^"]+)"', choices)
            self._opener.open(html.unescape(link)).close()

    def call(self, path: str, body: Json | None = None, **headers: str) -> Reply:
        sent = {name.replace("_", "-"): value for name, value in headers.items()}
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self._url + path, data, sent | {"Accept-Encoding": "gzip"})
        try:
            reply = self._opener.open(request, timeout=60)
        except urllib.error.HTTPError as refusal:
            reply = refusal
        with reply:
            content = reply.read()
        if reply.headers["Content-Encoding"] == "gzip":
            content = gzip.decompress(content)
        return Reply(reply.status, dict(reply.headers), content.decode())

    def ask(self, question: str, body: Json | None = None, **parameters: object) -> Reply:
        """As a page does."""
        return self.call(f"/api/{question}?{urlencode(parameters)}", body, X_Convoy_Page="1")
