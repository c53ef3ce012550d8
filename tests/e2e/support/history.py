"""A Release named app that goes through revisions, for tests of its history."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lab.api import Json
from lab.files import Content
from lab.git import GitRepo
from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support.kube import Kube

ASSESSED = {"globalRuleSetSelector": {"matchLabels": {"convoy.kumodo.io/default": "true"}}}


def revision(version: str, *more: Json) -> dict[str, Content]:
    """ConfigMap app tells which one is deployed."""
    return {"all.yaml": [m.configmap("app", v=version), *more]}


def bad_wave(strategy: str = "waitForHealthyWithTimeout", timeout: str = "1s") -> list[Json]:
    return [m.deployment("slow", "hold"), m.in_wave(m.configmap("after"), 1, strategy, timeout)]


def deploy(kube: Kube, repo: GitRepo, rollback: str = "Never", *more: Json, **spec: Any) -> str:
    """Makes revision 1 healthy, and gives its commit."""
    commit = repo.commit(revision("1", *more))
    release = m.git_release("app", kube.namespace, failurePolicy={"rollback": rollback}, **spec)
    kube.apply(r.git_source(repo), release)
    r.wait_ready(kube, commit=commit)
    return commit


def wait_rolled_back(kube: Kube, good: str, bad: str, name: str = "app") -> None:
    __tracebackhide__ = True
    r.wait_held(kube, "RolledBack", good[:7], bad[:7], name=name)
    wait_for(lambda: good[:7] in r.status(kube, name)["appliedRevision"])


@contextmanager
def source_down(repo: GitRepo) -> Iterator[None]:
    away = repo.folder.rename(repo.folder.with_suffix(".away"))
    try:
        yield
    finally:
        away.rename(repo.folder)
