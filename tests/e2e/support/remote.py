"""Releases on remote Clusters."""

from typing import Any

from lab.api import Json
from lab.files import Files
from lab.git import GitRepo
from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support.kube import Kube


def release_on(cluster: str, kube: Kube, name: str = "app", **spec: Any) -> Json:
    """A Release of the folder of the same name."""
    return m.git_release(name, kube.namespace, (name,), clusterRef={"name": cluster}, **spec)


def deploy(kube: Kube, repo: GitRepo, files: Files, *releases: Json) -> None:
    __tracebackhide__ = True
    commit = repo.commit(files)
    kube.apply(m.git_repository(repo.url, interval="300ms"), *releases)
    for release in releases:
        r.wait_ready(kube, release["metadata"]["name"], commit)


def wait_cluster(kube: Kube, name: str, reason: str, words: str = "") -> None:
    __tracebackhide__ = True

    def reached() -> bool:
        ready = kube.get("cluster", name)["status"]["conditions"][0]
        assert ready["status"] == str(reason == "Connected"), ready
        assert ready["reason"] == reason, ready
        assert words in ready["message"], ready
        return True

    wait_for(reached, f"Cluster {name} to be {reason} {words}", timeout=45)
