"""Stand-ins for what a real cluster has from its bootstrap, or from charts that cannot be had."""

from collections import defaultdict

from lab.api import Json
from lab.cluster import Lab
from lab.wait import wait_for

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
ANY_FIELDS = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}


def add_missing_crds(lab: Lab, report: Json) -> int:
    """For each kind in the report of `convoy render` that neither the lab nor an app defines."""
    objects = [each for app in report["apps"] for each in app.get("objects", [])]
    known = {"", *(group["name"] for group in lab.api.get("/apis")["groups"])}
    defined = {
        (each["spec"]["group"], each["spec"]["names"]["kind"])
        for each in objects
        if each["kind"] == "CustomResourceDefinition"
    }
    versions: dict[tuple[str, str], set[str]] = defaultdict(set)
    for each in objects:
        group, _, version = each["apiVersion"].rpartition("/")
        if "." in group and group not in known and (group, each["kind"]) not in defined:
            versions[group, each["kind"]].add(version)
    for (group, kind), served in versions.items():
        lab.api.request("POST", CRDS, _crd(group, kind, sorted(served)))
    wait_for(lambda: all(map(_is_established, lab.api.get(CRDS)["items"])), "the CRDs")
    return len(versions)


def add_missing_namespaces(lab: Lab, report: Json) -> int:
    """Those that objects name and no app defines. An app's own is left for it to create."""
    known = {each["metadata"]["name"] for each in lab.api.get("/api/v1/namespaces")["items"]}
    named = set()
    for app in report["apps"]:
        objects = app.get("objects", [])
        known |= {each["metadata"]["name"] for each in objects if each["kind"] == "Namespace"}
        own = {app.get("targetNamespace"), None, ""}
        named |= {each["metadata"].get("namespace") for each in objects} - own
    for name in named - known:
        lab.create_namespace(name)
    return len(named - known)


def _is_established(crd: Json) -> bool:
    conditions = crd["status"]["conditions"] or []
    return any(each["type"] == "Established" and each["status"] == "True" for each in conditions)


def _crd(group: str, kind: str, versions: list[str]) -> Json:
    plural = f"{kind.lower()}s"
    return {
        "metadata": {
            "name": f"{plural}.{group}",
            # The API server demands it of a group below k8s.io.
            "annotations": {"api-approved.kubernetes.io": "unapproved, a stand-in"},
        },
        "spec": {
            "group": group,
            "names": {"kind": kind, "plural": plural},
            "scope": "Cluster"
            if kind.startswith("Cluster") and kind != "Cluster"
            else "Namespaced",
            "versions": [
                {"name": name, "served": True, "storage": i == 0, "schema": ANY_FIELDS}
                for i, name in enumerate(versions)
            ],
        },
    }
