"""`convoy ui` for one test, and objects for it to show that need no controller."""

import http.client
import json
from contextlib import closing
from dataclasses import dataclass
from urllib.parse import urlsplit

from lab.api import Api, Json
from lab.dashboard import newest_address
from support import manifests as m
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

    def call(self, path: str, secret: str = "", method: str = "GET", **headers: str) -> Reply:
        headers |= {"Authorization": f"Bearer {secret}"} if secret else {}
        with closing(http.client.HTTPConnection(self.host, timeout=60)) as connection:
            connection.request(method, path, headers=headers)
            reply = connection.getresponse()
            return Reply(reply.status, dict(reply.getheaders()), reply.read().decode())

    def sign_in(self) -> str:
        return str(json.loads(self.call("/api/session", self.token, "POST").text)["key"])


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
