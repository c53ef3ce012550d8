"""Declaring Releases, and reading what the controller says of them."""

from lab.api import Json
from lab.audit import Audit, Request
from lab.git import GitRepo
from lab.wait import wait_for
from support import manifests as m
from support.kube import Kube

PRUNE = {"prune": {"orphaned": True}}


def git_source(repo: GitRepo, **spec: str) -> list[Json]:
    """The Cluster and the GitRepository that m.git_release refers to."""
    return [m.cluster(), m.git_repository(repo.url, **{"interval": "300ms"} | spec)]


def folder_release(kube: Kube, name: str, **policy: object) -> Json:
    """A Release of the folder of the same name, with that syncPolicy."""
    return m.git_release(name, kube.namespace, (name,), syncPolicy=policy)


def status(kube: Kube, name: str = "app") -> Json:
    return dict(kube.get("release", name)["status"])


def condition(kube: Kube, name: str, kind: str) -> Json:
    return {found["type"]: dict(found) for found in status(kube, name)["conditions"]}[kind]


def wait_ready(kube: Kube, name: str = "app", commit: str = "") -> None:
    __tracebackhide__ = True
    if commit:
        wait_for(lambda: _require(commit[:7], status(kube, name), "appliedRevision"))
    kube.wait_condition("release", name, "Ready")


def wait_held(kube: Kube, reason: str, *words: str, name: str = "app", commit: str = "") -> None:
    """Wait for Applied=False with that reason, and a message with all these words."""
    __tracebackhide__ = True
    if commit:
        wait_for(lambda: _require(commit[:7], status(kube, name), "revision"))

    def held() -> bool:
        applied = kube.wait_condition("release", name, "Applied", "False", reason)
        return all(_require(word, applied, "message") for word in words)

    wait_for(held, f"Release {name} to say {words}")


def wait_data(kube: Kube, configmap: str, **data: str) -> None:
    __tracebackhide__ = True

    def reached() -> bool:
        found = kube.get("configmap", configmap)["data"]
        assert found == data, found
        return True

    wait_for(reached, f"ConfigMap {configmap} to hold {data}")


def events(kube: Kube, name: str = "app") -> list[Json]:
    wanted = ("Release", name)
    return [
        event
        for event in kube.items("events")
        if (event["involvedObject"]["kind"], event["involvedObject"]["name"]) == wanted
    ]


def wait_event(kube: Kube, reason: str, name: str = "app") -> Json:
    __tracebackhide__ = True
    return wait_for(lambda: [e for e in events(kube, name) if e["reason"] == reason])[0]


def deployed_writes(audit: Audit) -> list[Request]:
    """Writes to anything but convoy's own kinds, its events and the Secrets of its inventory."""
    own = ("releases", "clusters", "gitrepositories", "helmregistries", "events", "secrets")
    return [write for write in audit.writes() if write.resource not in own]


def wait_fetches(repo: GitRepo, kube: Kube, count: int) -> None:
    """Lets the controller go round that many times."""
    wanted = fetches(repo, kube) + count
    wait_for(lambda: fetches(repo, kube) >= wanted)


def fetches(repo: GitRepo, kube: Kube) -> int:
    return sum(f"/{repo.folder.name}/info/refs" in line for line in kube.lab.sources.requests)


def _require(text: str, found: Json, key: str) -> bool:
    assert text in found.get(key, ""), found
    return True
