"""What the API server accepts, refuses, defaults and prints for convoy's own kinds."""

import copy
import json
from collections.abc import Iterator

import pytest
import yaml

from lab.api import ApiError
from lab.tools import ROOT
from support import manifests as m
from support import updates as u
from support.controller import install_crds, remove_convoy_objects

CRD_FILES = sorted((ROOT / "deploy" / "crds").glob("*.yaml"))
RELEASE = m.git_release("web", "shop")
CHART = m.helm_release("web", "shop")
REPOSITORY = m.git_repository("https://127.0.0.1/shop.git")
REGISTRY = m.helm_registry("https://127.0.0.1/charts")
STREAM = u.stream()
WALKER = m.helm_release("web", "shop", updates=u.updates())
SERVER = {"url": "https://127.0.0.1/v1/graph", "stream": "stable"}
REF = "spec.source.gitRepository.ref"
VALUES = "spec.content.helm.values"
SELECTOR = "spec.healthAssessment.globalRuleSetSelector"


@pytest.fixture
def installed(convoy, kube):
    install_crds(convoy, kube)
    yield kube
    remove_convoy_objects(kube)


def changed(base, path, value):
    """A copy with the field at that dotted path set, or removed if value is None."""
    result = node = copy.deepcopy(base)
    *parents, last = path.split(".")
    for key in parents:
        node = node.setdefault(key, {})
    if value is None:
        del node[last]
    else:
        node[last] = value
    return result


def create(kube, manifest, dry_run=True):
    query = "?fieldValidation=Strict" + ("&dryRun=All" if dry_run else "")
    kind = f"{manifest['kind']}.{manifest['apiVersion'].split('/')[0]}"
    return kube.lab.api.request("POST", kube.path(kind) + query, manifest)


def sync_wave(**strategy):
    return [{"type": "syncWave", "waveStrategy": strategy}]


def expression(operator, *values):
    return {"matchExpressions": [{"key": "tier", "operator": operator, "values": list(values)}]}


def fields(schema, path="") -> Iterator[tuple[str, dict]]:
    for name, field in schema.get("items", schema).get("properties", {}).items():
        yield f"{path}.{name}", field
        yield from fields(field, f"{path}.{name}")


@pytest.mark.parametrize("file", CRD_FILES, ids=lambda file: file.stem)
def test_every_field_is_described(file):
    schema = yaml.safe_load(file.read_text())["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    assert schema["description"]
    assert [path for path, field in fields(schema) if not field.get("description")] == []


ACCEPTED = [
    (RELEASE, REF, None),
    (RELEASE, REF, {"commit": "a" * 40}),
    (RELEASE, REF, {"semver": ">=1.2 <2"}),
    (RELEASE, "spec.content", {"type": "manifests"}),
    (RELEASE, "spec.content", {"type": "kustomize"}),
    (RELEASE, "spec.content", {"type": "helm", "helm": {"path": "charts/web"}}),
    (RELEASE, "spec.healthAssessment.deadline", "1h30m"),
    (RELEASE, "spec.syncPolicy.interval", "1.5s"),
    (RELEASE, "spec.syncPolicy.waveStrategy.wave", -(2**31)),
    (RELEASE, SELECTOR, expression("In", "web")),
    (RELEASE, SELECTOR, expression("Exists")),
    (RELEASE, "mutations", sync_wave(wave=1, strategy="waitForHealthyWithTimeout", timeout="5s")),
    (CHART, VALUES, [{"type": "inline", "inline": {"any": {"shape": [1, "two"]}}}]),
    (CHART, VALUES, [{"type": "secret", "secret": {"name": "s", "key": "k", "optional": True}}]),
    (REPOSITORY, "spec.minSyncInterval", "0"),
    (REPOSITORY, "spec.auth", {"type": "none"}),
    (REGISTRY, "spec.minSyncInterval", "30s"),
    (WALKER, "spec.updates.wariness", 0.25),
    (WALKER, "spec.updates.wariness", "0.25"),
    (WALKER, "spec.source.helmRegistry.chart.version", "v1.2.0-rc.1+7"),
    (STREAM, "spec.maxFailures", 0),
    (u.stream(cincinnati=SERVER), "spec.cincinnati.oci", True),
]

REFUSED = [
    (RELEASE, "spec.clusterRef", None, "spec.clusterRef: Required"),
    (RELEASE, "spec.source.gitRepository", None, "gitRepository must be set"),
    (RELEASE, "spec.source.type", "helmRegistry", "helmRegistry must be set"),
    (RELEASE, REF, {"branch": "main", "tag": "v1"}, "only one of branch, tag, commit"),
    (RELEASE, REF, {"commit": "abc123"}, "full commit hash"),
    (RELEASE, "spec.content.type", "kustomize", "manifests may be set only"),
    (RELEASE, "spec.content.type", "cue", "Unsupported value"),
    (RELEASE, "spec.content.manifests.paths", [], "at least 1"),
    (RELEASE, "spec.content.manifests.targetNamespace", "Shop", "targetNamespace"),
    (RELEASE, "spec.healthAssessment.deadline", "2d", "must be a duration"),
    (RELEASE, "spec.syncPolicy.interval", "0s", "above zero"),
    (RELEASE, "spec.syncPolicy.waveStrategy.wave", 2**31, "waveStrategy.wave"),
    (RELEASE, "spec.syncPolicy.waveStrategy.strategy", "soon", "Unsupported value"),
    (RELEASE, "spec.syncPolicy.prune.orphans", True, "unknown field"),
    (RELEASE, SELECTOR, expression("In"), "need values"),
    (RELEASE, SELECTOR, expression("Exists", "web"), "take none"),
    (RELEASE, "mutations", [{"type": "syncWave"}], "waveStrategy: Required"),
    (RELEASE, "mutations", sync_wave(wave="1"), "must be of type"),
    (RELEASE, "mutations", sync_wave(timeout="-5s"), "must be a duration"),
    (CHART, "spec.content", {"type": "manifests"}, "must be helm"),
    (CHART, "spec.content.helm.releaseName", "a" * 54, "53"),
    (CHART, VALUES, [{"type": "secret", "configMap": {"name": "c"}}], "secret must be set"),
    (REPOSITORY, "spec.url", "--upload-pack=x", "dash"),
    (REPOSITORY, "spec.interval", "60", "must be a duration"),
    (REPOSITORY, "spec.auth", {"type": "oauth"}, "Unsupported value"),
    (REGISTRY, "spec.url", "ftp://127.0.0.1/charts", "http, https or oci"),
    (WALKER, "spec.updates.wariness", 50, "less than or equal to 1"),
    (WALKER, "spec.updates.wariness", "50%", "wariness"),
    (WALKER, "spec.updates.maxVersion", "2.x", "maxVersion"),
    (WALKER, "spec.source.helmRegistry.chart.version", "1.x", "not a range"),
    (RELEASE, "spec.updates", u.updates(), "a version to start at"),
    (STREAM, "spec.cincinnati", SERVER, "exactly one of gitRepository and cincinnati"),
    (STREAM, "spec.gitRepository.path", "graph/..", "path"),
    (u.stream(cincinnati=SERVER), "spec.cincinnati.channel", "a", "one of stream and channel"),
    (u.stream(cincinnati=SERVER), "spec.cincinnati.url", "https://a:b@127.0.0.1/", "url"),
    (m.cluster(), "spec.connectionMode", "agent", "Unsupported value"),
    (m.cluster(), "spec.connectionMode", "agentless", "needed for, and only for"),
]


def test_valid_objects_are_accepted_and_keep_their_values(installed):
    for base, path, value in ACCEPTED:
        stored = create(installed, changed(base, path, value))
        if value is not None:
            assert changed(stored, path, value) == stored, path


def test_invalid_objects_are_refused_with_the_cause(installed):
    for base, path, value, cause in REFUSED:
        with pytest.raises(ApiError, match=cause):
            create(installed, changed(base, path, value))


def test_defaults(installed):
    policy = create(installed, RELEASE)["spec"]["syncPolicy"]
    assert policy == {"automatic": True, "createNamespace": True}
    for source in (REPOSITORY, REGISTRY):
        assert create(installed, changed(source, "spec.interval", None))["spec"]["interval"] == "1m"
    rules = m.manifest("extensions.convoy.kumodo.io/v1alpha1", "GlobalHealthRuleSet", "bare")
    assert create(installed, rules)["spec"] == {"builtIn": True}


def test_a_release_cannot_move_to_another_cluster(installed):
    installed.apply(RELEASE)
    with pytest.raises(RuntimeError, match="cannot be changed"):
        installed.apply(changed(RELEASE, "spec.clusterRef.name", "other"))


def test_a_mutation_is_a_new_generation(installed):
    installed.apply(RELEASE)
    patched = installed.patch("release", "web", {"mutations": sync_wave(wave=1)})
    assert patched["metadata"]["generation"] == 2


def test_kubectl_shows_columns_category_and_descriptions(installed):
    installed.apply(RELEASE, REPOSITORY, m.cluster())
    common = {"lastTransitionTime": "2026-01-01T00:00:00Z", "message": "held-up"}
    conditions = [
        {"type": "Applied", "status": "True", "reason": "Applied"} | common,
        {"type": "Healthy", "status": "False", "reason": "Degraded"} | common,
        {"type": "Ready", "status": "False", "reason": "Progressing"} | common,
    ]
    status = {"revision": "main@1", "conditions": conditions}
    installed.patch("release", "web", {"status": status}, "status")

    heading, row = map(str.split, installed.kubectl("get", "releases", "-o", "wide").splitlines())
    assert heading == ["NAME", "APPLIED", "HEALTHY", "REVISION", "REASON", "AGE", "MESSAGE"]
    assert [*row[:5], row[6]] == ["web", "True", "False", "main@1", "Progressing", "held-up"]
    listed = json.loads(installed.kubectl("get", "convoy", "-o", "json"))["items"]
    kinds = {item["kind"] for item in listed}
    assert kinds == {"Release", "GitRepository", "Cluster", "GlobalHealthRuleSet"}
    assert "correct drift" in installed.kubectl("explain", "release.spec.syncPolicy.automatic")


def test_the_example_of_updates_is_valid(installed):
    for file in sorted((ROOT / "examples" / "updates").iterdir()):
        for manifest in yaml.safe_load_all(file.read_text()):
            create(installed, changed(manifest, "metadata.namespace", None))
