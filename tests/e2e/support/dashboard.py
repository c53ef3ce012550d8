"""`convoy ui` for one test, and objects for it to show that need no controller."""

import http.client
import json
from contextlib import closing
from dataclasses import dataclass
from urllib.parse import urlsplit

from lab.api import Api, Json
from lab.dashboard import newest_address
from lab.wait import wait_for
from support import manifests as m
from support.browser import Browser
from support.convoy import Background


@dataclass(frozen=True)
class Reply:
    status: int
    headers: dict[str, str]
    text: str


class Site:
    """The server as a program sees it."""

    def __init__(self, process: Background) -> None:
        self.process = process
        self.host = urlsplit(self.address).netloc

    @property
    def address(self) -> str:
        return newest_address(self.process)

    @property
    def token(self) -> str:
        return self.address.partition("#token=")[2]

    def call(
        self,
        path: str,
        secret: str = "",
        method: str = "GET",
        body: str | None = None,
        **headers: str,
    ) -> Reply:
        headers |= {"Authorization": f"Bearer {secret}"} if secret else {}
        with closing(http.client.HTTPConnection(self.host, timeout=60)) as connection:
            connection.request(method, path, body, headers)
            reply = connection.getresponse()
            return Reply(reply.status, dict(reply.getheaders()), reply.read().decode())

    def sign_in(self) -> str:
        return str(json.loads(self.call("/api/session", self.token, "POST").text)["key"])


def go(browser: Browser, path: str) -> None:
    browser.run("location.hash = arguments[0]", f"#/{path}")


def press_button(browser: Browser, selector: str, label: str) -> None:
    """By script, as news may move the page under a pointer."""
    script = """
        const found = [...document.querySelectorAll(arguments[0])]
            .find((each) => each.innerText.includes(arguments[1]));
        found?.click();
        return Boolean(found);
    """
    browser.wait_text(selector, label)
    wait_for(lambda: browser.run(script, selector, label))


def assert_fits_a_phone(browser: Browser) -> None:
    browser.emulate(360, 740)
    widths = "const page = document.documentElement; return [page.scrollWidth, page.clientWidth]"
    content, screen = browser.run(widths)
    browser.emulate()
    assert content <= screen


def well(revision: str = "main@1111111") -> Json:
    """The status of a Release that is applied and healthy."""
    ready = ready_condition("Healthy", "all is well")
    conditions = [ready | {"type": kind} for kind in ("Ready", "Applied", "Healthy")]
    return {"conditions": conditions, "revision": revision, "appliedRevision": revision}


def ready_condition(reason: str, message: str) -> Json:
    return {
        "type": "Ready",
        "status": str(reason == "Healthy"),
        "reason": reason,
        "message": message,
        "observedGeneration": 1,
        "lastTransitionTime": "2026-01-01T00:00:00Z",
    }


def write_member(
    api: Api, namespace: str, template: str, cluster: str, status: Json, fleet: str = "stores"
) -> None:
    """The Release TEMPLATE-CLUSTER, labelled as a Fleet's are, with that status."""
    name = f"{template}-{cluster}"
    release = m.git_release(name, namespace, clusterRef={"name": cluster})
    labels = {"convoy.kumodo.io/fleet": fleet, "convoy.kumodo.io/template": template}
    release["metadata"]["labels"] = labels
    path = f"/apis/{m.CORE}/namespaces/{namespace}/releases"
    api.request("POST", path, release)
    api.request("PATCH", f"{path}/{name}/status", {"status": status})
