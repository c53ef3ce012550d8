"""The files of a revision, as manifests or as a chart, and the edits that spoil its objects."""

from collections.abc import Iterator

from chaos.history import REVISION, STAMP
from chaos.release_plot import GATE, LOGIN, OLD, SERVICE, WEB, Plot, Revision, Thing
from lab.api import Json
from lab.files import Content, to_yaml
from support import manifests as m

FOLDER = "app"
KEEPS = {
    "kept": {"helm.sh/resource-policy": "keep"},
    "protected": {"convoy.kumodo.io/prune": "never"},
}
PROBE = {"httpGet": {"path": "/", "port": 80}}
PASSWORD = """\
{{- $live := lookup "v1" "Secret" .Release.Namespace "login" }}
data:
  password: {{ dig "data" "password" (randAlphaNum 24 | b64enc) $live }}
"""


def stamped(target: Json, stamp: str) -> Json:
    return target | {"metadata": target["metadata"] | {"labels": {STAMP: stamp}}}


def name_of(target: str) -> str:
    return target.partition("/")[2]


def web_tag(revision: Revision) -> str:
    return f"{revision.stamp}-{'hold' if revision.held else 'ok'}"


def files(plot: Plot, revision: Revision) -> dict[str, Content]:
    """One for each object, so that a lost file would be a prune and not an empty render."""
    found: dict[str, Content] = {
        f"{target.replace('/', '-')}.yaml": to_yaml(each) + (PASSWORD if target == LOGIN else "")
        for target, each in _objects(plot, revision)
    }
    found = m.chart("app", found) if plot.is_chart else found
    return {f"{FOLDER}/{path}": content for path, content in found.items()}


def content_spec(plot: Plot, namespace: str, path: str = FOLDER) -> Json:
    if plot.is_chart:
        return {"type": "helm", "helm": {"path": path, "releaseNamespace": namespace}}
    return {"type": "manifests", "manifests": {"paths": [path], "targetNamespace": namespace}}


def hand_edit(target: str, live: Json) -> Json:
    """A merge patch, after which the server refuses the render as it is.

    It would have two ports of one name, or a probe with two handlers.
    """
    if target == SERVICE:
        return {"spec": {"ports": [live["spec"]["ports"][0] | {"port": 8080}]}}
    container = _container(live) | {"readinessProbe": {"tcpSocket": {"port": 80}}}
    return {"spec": {"template": {"spec": {"containers": [container]}}}}


def bears_hand_edit(target: str, live: Json) -> bool:
    if target == SERVICE:
        return [port["port"] for port in live["spec"]["ports"]] != [80]
    return target == WEB and "httpGet" not in _container(live).get("readinessProbe", {})


def _container(deployment: Json) -> Json:
    container: Json = deployment["spec"]["template"]["spec"]["containers"][0]
    return container


def _thing(revision: Revision, target: str, thing: Thing) -> Json:
    if target == WEB:
        web = m.deployment("web", web_tag(revision))
        _container(web)["readinessProbe"] = PROBE
        return m.in_wave(web, thing.wave)
    if target == SERVICE:
        return m.in_wave(m.service("web"), thing.wave)
    if target == LOGIN:
        login = m.in_wave(m.manifest("v1", "Secret", "login"), thing.wave)
        return m.annotated(login, {REVISION: "{{ .Release.Revision }}"})
    plain = m.configmap(name_of(target))
    if target != GATE:
        return m.annotated(m.in_wave(plain, thing.wave), KEEPS.get(thing.role, {}))
    if revision.deed == "fail-wave":
        return m.in_wave(plain, thing.wave, "waitForHealthyWithTimeout", "2s")
    return m.in_wave(plain, thing.wave, "waitForHealthy")


def _objects(plot: Plot, revision: Revision) -> Iterator[tuple[str, Json]]:
    for target, thing in revision.things.items():
        yield target, stamped(_thing(revision, target, thing), thing.stamp)
    for point, target in plot.hooks.items():
        tag = "fail" if (point, revision.deed) == ("PostSync", "fail-hook") else "ok"
        name = name_of(target)
        hook = m.job(name, tag) if "jobs/" in target else m.pod(name, tag, restartPolicy="Never")
        notes = {"argocd.argoproj.io/hook": point}
        if plot.cleans_hooks:
            notes["argocd.argoproj.io/hook-delete-policy"] = "HookSucceeded"
        stamp = OLD if point == "PreDelete" else revision.stamp
        yield target, stamped(m.annotated(hook, notes), stamp)
