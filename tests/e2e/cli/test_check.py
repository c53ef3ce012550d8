"""convoy check. Only the test of scopes has a cluster, and convoy is never told of it."""

import json
from pathlib import Path

import pytest

from lab.api import Json
from lab.files import write_files
from support import manifests as m

PRUNE = "convoy.kumodo.io/prune"
WEB = m.annotated(m.deployment("web"), {PRUNE: "never"})
OTHER = m.configmap("other")
WIDGET = m.manifest("example.io/v1", "Widget", "w")


def in_namespace(target: Json, namespace: str) -> Json:
    return target | {"metadata": target["metadata"] | {"namespace": namespace}}


def configmaps(count: int) -> list[Json]:
    return [m.configmap(f"c{number}") for number in range(count)]


@pytest.fixture
def check(offline_convoy):
    def run(*arguments, code):
        report = json.loads(offline_convoy.run("check", *arguments, "-o", "json", code=code).stdout)
        assert report["succeeded"] == (code == 0) == (report["findings"] == [])
        return report["findings"]

    return run


def test_every_finding_has_its_file_line_and_field(offline_convoy, check, tmp_path):
    head = "apiVersion: v1\nkind: ConfigMap\nmetadata:"
    annotations = "{convoy.kumodo.io/sync-wave: soon, convoy.kumodo.io/min-replicas: '2'}"
    documents = [
        f"{head} {{name: a}}\nmetadata: {{}}",
        f"{head} {{name: b, annotations: {annotations}}}",
        f"{head} {{name: c}}",
        "kind: Pod",
    ]
    files = {"a.yaml": "\n---\n".join(documents), "b.yaml": f"{head} {{name: c}}\n"}
    folder = write_files(tmp_path / "app", files)
    findings = check("-f", folder, code=2)
    assert [(Path(f["file"]).name, f["line"], f.get("field")) for f in findings] == [
        ("a.yaml", 4, None),
        ("a.yaml", 6, "metadata.annotations[convoy.kumodo.io/sync-wave]"),
        ("a.yaml", 6, "metadata.annotations[convoy.kumodo.io/min-replicas]"),
        ("a.yaml", 14, None),
        ("b.yaml", 1, "metadata.name"),
    ]
    lines = offline_convoy.run("check", "-f", folder, code=2).stdout.splitlines()
    assert lines[-2:] == [
        f"{folder}/b.yaml:1: ConfigMap default/c: metadata.name: defined twice; "
        f"the first is at {folder}/a.yaml:10",
        "3 objects checked: 5 findings",
    ]


def rule_set(*rules: Json) -> Json:
    api_version = "extensions.convoy.kumodo.io/v1alpha1"
    return m.manifest(api_version, "HealthRuleSet", "rules", spec={"rules": list(rules)})


RELEASE = m.git_release("app", "shop")
RULE = {"apiVersion": "example.io/v1", "resources": ["widgets"]}
CHECK = {"apiVersion": "v1", "kind": "Secret", "current": "a = 1"}
NAMESPACE = m.manifest("v1", "Namespace", "default")
FAULTS = {
    "twice by the default namespace": ([OTHER, in_namespace(OTHER, "default")], ["defined twice"]),
    "before its CRD": ([m.in_wave(m.crd("example.io"), 1), WIDGET], ["before its CRD"]),
    "before its Namespace": ([m.in_wave(NAMESPACE, 1), OTHER], ["before its Namespace"]),
    "a version that is not served": (
        [m.crd("example.io", versions=("v2",)), WIDGET],
        ["does not serve v1"],
    ),
    "under its floor": (
        [m.annotated(m.deployment("web", replicas=1), {"krane.shopify.io/min-replicas": "3"})],
        ["under the floor"],
    ),
    "a hook": ([OTHER, m.annotated(m.job("j"), {"helm.sh/hook": "pre-instal"})], ["helm.sh/hook"]),
    "mutations": (
        [RELEASE | {"mutations": [{"type": "jsonPatch"}, {"type": "patch"}]}],
        ["mutations[0].patches", "mutations[1].type"],
    ),
    "misplaced mutations": ([m.git_release("app", "shop", mutations=[])], ["beside spec"]),
    "a lifecycle": (
        [RELEASE | {"lifecycle": {"preSync": [{"name": "j", "type": "Job"}]}}],
        ["lifecycle.preSync[0]"],
    ),
    "expressions": (
        [
            m.git_release("app", "shop", healthAssessment={"healthCheckExprs": [CHECK]})
            | {"mutations": [{"type": "celTransform", "inline": ["{'a': obj.b}"]}]}
            | {"lifecycle": {"preSync": [{"name": "j", "if": "self.name == 'app'"}]}},
            rule_set(RULE | {"ruleExpression": "object.a &&\nobject.b.lenght() > 0"}),
        ],
        [
            "healthCheckExprs[0].current: line 1, column 3",
            "mutations[0].inline[0]: line 1, column 7: no such variable: obj",
            "lifecycle.preSync[0]: if: line 1, column 1: no such variable: self",
            "ruleExpression: line 2, column 10: no such function: lenght",
        ],
    ),
    "health rules": (
        [rule_set(RULE | {"lua": "\nif then"}, RULE | {"condition": "Ready"}, RULE)],
        ["spec.rules[0].lua: script:2", "spec.rules[2].condition"],
    ),
}


@pytest.mark.parametrize(("objects", "wanted"), FAULTS.values(), ids=FAULTS)
def test_what_a_sync_refuses_is_found(check, manifest_file, objects, wanted):
    findings = check("-f", manifest_file(objects), code=2)
    for finding, words in zip(findings, wanted, strict=True):
        assert words in finding["message"]


def test_the_namespace_of_a_fleet_file_holds_for_all_objects(check, tmp_path):
    objects = [in_namespace(OTHER, "a"), in_namespace(OTHER, "b"), NAMESPACE]
    files = {"fleet.yaml": {"namespace": "shop"}, "app.yaml": objects}
    twice, scoped = check("-f", write_files(tmp_path / "app", files), code=2)
    assert (twice["object"], twice["field"]) == ("ConfigMap shop/other", "metadata.name")
    assert "cluster-scoped" in scoped["message"]


def test_sound_content_passes_whatever_the_kubeconfig(offline_convoy, manifest_file):
    file = manifest_file(NAMESPACE, m.crd("example.io"), WIDGET, RELEASE, WEB)
    env = {"KUBECONFIG": str(manifest_file("{broken"))}
    result = offline_convoy.run("check", "-f", file, env=env)
    assert result.output == "5 objects checked: no findings\n"


def test_an_empty_render_is_a_guard(check, manifest_file):
    (finding,) = check("-f", manifest_file("# nothing\n"), code=3)
    assert finding["reason"] == "EmptyRender"


LOSSES = {
    "dropped": ([], "lacks it. Put it back"),
    "renamed": ([m.deployment("web2")], "rename it to Deployment default/web2"),
    "moved": ([in_namespace(WEB, "shop")], "move it to Deployment shop/web"),
    "skipped": ([m.annotated(WEB, {"argocd.argoproj.io/hook": "Skip"})], "lacks it"),
}


@pytest.mark.parametrize(("rest", "words"), LOSSES.values(), ids=LOSSES)
def test_a_protected_object_may_not_go(check, manifest_file, rest, words):
    old = manifest_file(WEB, OTHER)
    new = manifest_file([OTHER, *rest])
    (finding,) = check("-f", new, "--against", old, "--allow-mass-prune", code=3)
    assert (finding["reason"], finding["file"]) == ("PruneProtected", str(old))
    assert finding["object"] == "Deployment default/web"
    assert words in finding["message"]


def test_identity_is_that_of_a_sync(check, manifest_file):
    kept = m.annotated(OTHER, {"helm.sh/resource-policy": "keep"})
    old = manifest_file(WEB | {"apiVersion": "apps/v1beta2"}, kept, m.service("free"))
    new = manifest_file(in_namespace(m.deployment("web"), "shop"))
    check("-f", new, "--against", old, "-n", "shop", code=0)
    check("-f", new, "--against", old, code=3)


@pytest.mark.parametrize(("old", "new", "code"), [(11, 1, 0), (12, 1, 3), (22, 11, 0), (23, 11, 3)])
def test_the_mass_prune_limit(check, manifest_file, old, new, code):
    arguments = ["-f", manifest_file(configmaps(new)), "--against", manifest_file(configmaps(old))]
    assert all(f"{old - new} of {old}" in f["message"] for f in check(*arguments, code=code))
    check(*arguments, "--allow-mass-prune", code=0)


def test_what_cannot_be_read_is_not_taken_for_missing(check, manifest_file, tmp_path):
    sound, broken = manifest_file(WEB), manifest_file("a: [")
    for new, old in [(broken, sound), (sound, broken), (sound, tmp_path / "absent")]:
        assert [f["reason"] for f in check("-f", new, "--against", old, code=2)] == ["Invalid"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_required_objects(check, manifest_file, tmp_path, encoding):
    lines = [
        "# what production needs",
        "deployment/web",
        "",
        "  DEPLOYMENT.apps / web  # the shop",
        "Deployment/shop/web",
        "Deployment.apps/shop/web",
        "Deployment/default/web",
        "Deployment.example.io/web",
        "Deployment/Web",
        "Service/web",
    ]
    required = tmp_path / "required.txt"
    required.write_bytes("\r\n".join(lines).encode(encoding))
    findings = check("-f", manifest_file(WEB), "-n", "shop", "--require", required, code=3)
    assert [(f["reason"], f["line"]) for f in findings] == [
        ("RequiredMissing", line) for line in (7, 8, 9, 10)
    ]


def test_bad_input_outranks_a_guard(check, manifest_file):
    bad = ["web", "Pod/", "/web", "Pod//web", "Pod/a/b/c", "- Pod/web", "Pod/a, Pod/b"]
    required = manifest_file("\n".join(["Pod/web", *bad]))
    findings = check("-f", manifest_file(WEB), "--require", required, code=2)
    assert [f["reason"] for f in findings] == ["Invalid"] * len(bad) + ["RequiredMissing"]


def test_a_chart_is_rendered_with_its_values(check, manifest_file, tmp_path):
    protected = m.annotated(m.configmap("{{ .Release.Name }}-db"), {PRUNE: "never"})
    optional = f"{{{{ if .Values.db }}}}\n{json.dumps(protected)}\n{{{{ end }}}}"
    old = write_files(tmp_path / "old", m.chart("shop", {"db.yaml": protected}))
    new = write_files(tmp_path / "new", m.chart("shop", {"db.yaml": optional, "o.yaml": OTHER}))
    arguments = ["--chart", new, "--against", old, "--release-name", "shop"]
    assert check(*arguments, code=3)[0]["object"] == "ConfigMap default/shop-db"
    check(*arguments, "--values", manifest_file({"db": True}), code=0)


def test_a_kustomization_is_built(check, tmp_path):
    def overlay(prefix):
        settings = {"resources": ["web.yaml"], "namePrefix": prefix}
        return write_files(tmp_path / prefix, {"kustomization.yaml": settings, "web.yaml": WEB})

    (finding,) = check("-k", overlay("new-"), "--against", overlay("old-"), code=3)
    assert finding["object"] == "Deployment default/old-web"


def test_a_jsonnet_program_is_run_with_its_arguments(check, tmp_path):
    def program(prefix):
        path = tmp_path / f"{prefix}.jsonnet"
        renamed = f"{{metadata+: {{name: '{prefix}-' + name}}}}"
        path.write_text(f"function(name) {json.dumps(WEB)} + {renamed}")
        return path

    arguments = ["--jsonnet", program("new"), "--tla", "name=web"]
    check(*arguments, code=0)
    (finding,) = check(*arguments, "--against", program("old"), code=3)
    assert finding["object"] == "Deployment default/old-web"


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["-f", "-", "-k", "."],
        ["-f", "-", "--values", "values.yaml"],
        ["-f", "-", "--tla", "name=web"],
        ["-f", "-", "--release-name", "shop"],
        ["-k", ""],
        ["-f", "-", "--against", "-"],
        ["-f", "-", "--against", ""],
        ["-f", "-", "--require", ""],
        ["-f", "-", "--require", "absent.txt"],
        ["-f", "-", "--require", "/dev/null"],
    ],
    ids=" ".join,
)
def test_bad_usage(offline_convoy, arguments):
    offline_convoy.run("check", *arguments, stdin=WEB, code=2)


def test_scopes_are_those_of_the_api_server(lab, check, manifest_file):
    objects, cluster_scoped = [], set()
    for row in lab.kubectl("api-resources", "--no-headers", "--verbs=list").splitlines():
        *_, api_version, namespaced, kind = row.split()
        group = api_version.rpartition("/")[0]
        if "." in group and not group.endswith(".k8s.io"):
            continue
        objects += [in_namespace(m.manifest(api_version, kind, "x"), name) for name in "ab"]
        if namespaced == "false":
            cluster_scoped.add(f"{kind} x")
    findings = check("-f", manifest_file(objects), code=2)
    assert {finding["object"] for finding in findings} == cluster_scoped
