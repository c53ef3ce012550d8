"""Models of Zincati and of OpenShift's cluster-version-operator: what each sends and demands."""

import re
from dataclasses import dataclass
from urllib.parse import urlencode

from lab.api import Json
from support.graph_server import GraphServer

KEY = "org.fedoraproject.coreos."
NUMBER = r"(0|[1-9]\d*)"
SEMVER = re.compile(rf"{NUMBER}\.{NUMBER}\.{NUMBER}(-[\w.-]+)?(\+[\w.-]+)?")


def edges(graph: Json) -> set[tuple[str, str]]:
    return {(graph["nodes"][a]["version"], graph["nodes"][b]["version"]) for a, b in graph["edges"]}


def _require_shape(graph: Json) -> None:
    for node in graph["nodes"]:
        texts = (node["version"], node["payload"], *node["metadata"].values())
        assert all(isinstance(text, str) for text in texts), node
    for edge in graph["edges"]:
        assert [type(end) for end in edge] == [int, int], edge
        assert all(0 <= end < len(graph["nodes"]) for end in edge), edge


def _rank(node: Json) -> tuple[int, str, str]:
    assert node["version"]
    assert node["payload"]
    assert node["metadata"][KEY + "scheme"] in ("checksum", "oci")
    assert node["metadata"][KEY + "releases.age_index"].isdigit()
    return int(node["metadata"][KEY + "releases.age_index"]), node["version"], node["payload"]


@dataclass(frozen=True)
class Zincati:
    server: GraphServer
    stream: str = "stable"
    basearch: str = "x86_64"
    node_uuid: str = "e0f3745b108f471cbd4883c6fbed8cdd"
    wariness: float | None = None

    def next_version(self, booted: str) -> str | None:
        """booted is a checksum or an image. LookupError if the graph lacks it."""
        scheme = "oci" if "@" in booted else "checksum"
        query = {
            "os_checksum": booted,
            "group": "default",
            "basearch": self.basearch,
            "platform": "metal",
            "node_uuid": self.node_uuid,
            "os_version": "0.0",
            "stream": self.stream,
        }
        if scheme == "oci":
            query["oci"] = "true"
        if self.wariness is not None:
            query["rollout_wariness"] = f"{self.wariness:.6f}"
        reply = self.server.get(f"/v1/graph?{urlencode(query)}", {"accept": "application/json"})
        assert reply.status == 200, reply.body
        graph = reply.json
        _require_shape(graph)
        nodes = graph["nodes"]
        known = [(node["metadata"][KEY + "scheme"], node["payload"]) for node in nodes]
        if (scheme, booted) not in known:
            raise LookupError(booted)
        own = known.index((scheme, booted))
        best = max(map(_rank, [nodes[own], *(nodes[b] for a, b in graph["edges"] if a == own)]))
        return None if best == _rank(nodes[own]) else best[1]


def cluster_updates(
    server: GraphServer, channel: str, version: str, arch: str = "amd64"
) -> tuple[set[str], dict[str, list[str]]]:
    """The recommended versions, and the names of each conditional one's risks."""
    query = {
        "arch": arch,
        "channel": channel,
        "id": "01234567-89ab-cdef-0123-456789abcdef",
        "version": version,
    }
    headers = {
        "User-Agent": "ClusterVersionOperator/4",
        "Accept": "application/json",
        "Accept-Encoding": "gzip",
    }
    reply = server.get(f"/api/upgrades_info/v1/graph?{urlencode(query)}", headers)
    assert reply.status == 200, reply.body
    graph = reply.json
    _require_shape(graph)
    versions = [node["version"] for node in graph["nodes"]]
    assert all(SEMVER.fullmatch(each) for each in versions)
    if version not in versions:
        raise LookupError("VersionNotFound")
    risks: dict[str, list[str]] = {}
    for group in graph["conditionalEdges"]:
        for target in (edge["to"] for edge in group["edges"] if edge["from"] == version):
            assert target in versions
            assert target not in risks, "a target in two groups is dropped"
            assert all(risk["matchingRules"] for risk in group["risks"])
            risks[target] = [risk["name"] for risk in group["risks"]]
    return {b for a, b in edges(graph) if a == version} - set(risks), risks
