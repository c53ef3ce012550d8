"""A Fleet named f with a template named app, over Clusters that are namespaces of one lab."""

from typing import Any

from lab.api import Json
from lab.git import GitRepo
from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support.kube import Kube

RULES = {"globalRuleSetSelector": {"matchLabels": {"convoy.kumodo.io/default": "true"}}}
PLACE = "{{ .Cluster.namespace }}-{{ .Cluster.name }}"


def template(name: str = "app", path: str = ".", place: str = PLACE, **spec: Any) -> Json:
    base = m.git_release(name, place, (path,))["spec"]
    source_and_content = {key: base[key] for key in ("source", "content")}
    return m.manifest(m.CORE, "ReleaseTemplate", name, spec=source_and_content | spec)


def fleet(**spec: Any) -> Json:
    base = {
        "clusterSelector": {"matchExpressions": [{"key": "left", "operator": "DoesNotExist"}]},
        "templateSelector": {},
        "healthAssessment": RULES,
    }
    return m.manifest(m.CORE, "Fleet", "f", spec=base | spec)


def cluster(name: str, **metadata: str) -> Json:
    """Its label "stage" is its name without digits."""
    labels = {"stage": name.rstrip("0123456789")}
    return m.cluster(name, metadata=metadata) | {"metadata": {"name": name, "labels": labels}}


def stage(name: str, **fields: Any) -> Json:
    return {"name": name, "clusterSelector": {"matchLabels": {"stage": name}}} | fields


def staged(*stages: Json, **fields: Any) -> Json:
    return {"strategy": "staged", "stages": list(stages)} | fields


def image_tag(kube: Kube) -> str:
    (container,) = kube.get("deployment", "web")["spec"]["template"]["spec"]["containers"]
    return str(container["image"].split(":")[1])


class Shops:
    def __init__(self, kube: Kube, repo: GitRepo) -> None:
        self.kube = kube
        self.repo = repo
        self._sites: dict[str, Kube] = {}

    def __getitem__(self, name: str) -> Kube:
        """Where the Cluster of that name gets its objects."""
        if name not in self._sites:
            self._sites[name] = self.kube.within(f"{self.kube.namespace}-{name}")
            self.kube.lab.create_namespace(self._sites[name].namespace)
        return self._sites[name]

    def join(self, *names: str, **metadata: str) -> None:
        for name in names:
            self[name]
        self.kube.apply([cluster(name, **metadata) for name in names])

    def open(self, *objects: Json) -> None:
        self.kube.apply(m.git_repository(self.repo.url, interval="300ms"), *objects)

    def push(self, tag: str) -> str:
        return self.repo.commit({"web.yaml": m.deployment("web", tag)})

    def tags(self, *names: str) -> list[str]:
        return [image_tag(self[name]) for name in names]

    def wait_tag(self, tag: str, *names: str) -> None:
        __tracebackhide__ = True
        wait_for(lambda: set(self.tags(*names)) == {tag}, f"{names} to have {tag}")

    def wait_held(self, name: str, reason: str, *words: str, commit: str = "") -> None:
        __tracebackhide__ = True
        r.wait_held(self.kube, reason, *words, name=f"f-app-{name}", commit=commit)

    def wait_fleet(self, reason: str, *words: str, **counts: int) -> Json:
        """The Fleet's status, once it has that reason, those words and those counts."""
        __tracebackhide__ = True

        def reached() -> Json:
            live = self.kube.get("fleet", "f")
            status = dict(live["status"])
            ready, *_ = status["conditions"]
            assert status["observedGeneration"] == live["metadata"]["generation"]
            assert ready["reason"] == reason, status
            assert all(word in ready["message"] for word in words), status
            assert counts.items() <= status.items(), status
            return status

        return wait_for(reached, f"the Fleet to be {reason} {words} {counts}")

    def close(self) -> None:
        for site in self._sites.values():
            self.kube.lab.empty_namespace(site.namespace)
