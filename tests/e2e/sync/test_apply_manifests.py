"""What is stored from a manifest, what is refused, and that a second apply writes nothing."""

import base64
import json

import pytest

from lab.files import to_yaml
from lab.wait import wait_for
from support import manifests as m
from support.app import OWNER_LABEL, with_metadata
from support.kube import DISCOVERY

pytest_plugins = ["support.app"]

RBAC = "rbac.authorization.k8s.io/v1"
REPLACE = {"convoy.kumodo.io/replace": "true"}


@pytest.fixture
def widgets(kube):
    """The apiVersion of a kind Widget, which stores any content."""
    group = f"{kube.namespace}.test"
    kube.apply(m.crd(group))
    wait_for(lambda: kube.path(f"widgets.{group}"))
    return f"{group}/v1"


def with_container(workload, **fields):
    workload["spec"]["template"]["spec"]["containers"][0] |= fields
    return workload


def require_settled(app, audit, *contents):
    audit.mark()
    app.apply(*contents)
    app.diff(*contents)
    assert audit.writes() == []


def test_values_that_the_server_rewrites_are_written_once(app, audit):
    resources = {"requests": {"cpu": 0.1, "memory": "1024Ki"}, "limits": {"cpu": "1000m"}}
    content = [
        with_container(m.deployment("a"), resources=resources),
        with_container(m.deployment("b"), resources={"limits": {"cpu": 0.5}}),
        m.secret("login", password="hunter2"),
        m.service("a"),
    ]
    app.apply(content)
    require_settled(app, audit, content)


def test_an_aggregated_role_is_written_once(app, kube, audit):
    name, rule = kube.namespace, {"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}
    selectors = {"clusterRoleSelectors": [{"matchLabels": {name: "part"}}]}
    part = m.manifest(RBAC, "ClusterRole", f"{name}-part", rules=[rule])
    whole = m.manifest(RBAC, "ClusterRole", name, aggregationRule=selectors, rules=[])
    content = [whole, with_metadata(part, labels={name: "part"})]
    app.apply(content)
    wait_for(lambda: kube.get("clusterrole", name)["rules"] == [rule])
    require_settled(app, audit, content)


@pytest.mark.parametrize("stub", [{}, {"caBundle": ""}, {"caBundle": "Cg=="}], ids=str)
def test_an_injected_ca_bundle_is_left_alone(app, kube, audit, stub):
    # With no rules, the webhook is never called.
    hook = {
        "name": "idle.lab.test",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"service": {"namespace": kube.namespace, "name": "none"}} | stub,
    }
    kind = "ValidatingWebhookConfiguration"
    content = m.manifest("admissionregistration.k8s.io/v1", kind, kube.namespace, webhooks=[hook])
    app.apply(content)
    bundle = base64.b64encode(kube.lab.pki.ca.read_bytes()).decode()
    patch = {"webhooks": [{"name": hook["name"], "clientConfig": {"caBundle": bundle}}]}
    kube.kubectl("patch", kind, kube.namespace, "--field-manager=injector", "-p", json.dumps(patch))
    require_settled(app, audit, content)
    app.delete()


def test_a_large_crd_and_its_resources_go_in_one_apply(app, kube, audit):
    group = f"{kube.namespace}.test"
    crd = m.crd(group)
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["description"] = "long " * 60_000
    content = [m.manifest(f"{group}/v1", "Widget", "w", spec={"size": 1}), crd]
    app.diff(content, code=1)
    app.apply(content)
    assert wait_for(lambda: kube.get(f"widgets.{group}", "w"))["spec"] == {"size": 1}
    require_settled(app, audit, content)
    app.using("--include-crds").delete()
    assert not kube.exists("crd", f"widgets.{group}")


def test_a_new_version_of_a_crd_and_its_resources_go_in_one_apply(app, kube):
    group = f"{kube.namespace}.test"
    app.apply(m.crd(group), m.manifest(f"{group}/v1", "Widget", "w", spec={"size": 1}))
    newer = m.crd(group, versions=("v1", "v2"))
    app.apply(newer, m.manifest(f"{group}/v2", "Widget", "w", spec={"size": 2}))
    assert wait_for(lambda: kube.get(f"widgets.{group}", "w"))["spec"] == {"size": 2}


@pytest.mark.parametrize("server", ["as it is", "lagging"])
def test_a_new_field_of_a_crd_and_its_use_go_in_one_apply(app, kube, fault_proxy, server):
    group = f"{kube.namespace}.test"

    def render(**spec):
        crd = m.crd(group)
        fields = {"type": "object", "properties": {name: {"type": "integer"} for name in spec}}
        schema = {"type": "object", "properties": {"spec": fields}}
        crd["spec"]["versions"][0]["schema"] = {"openAPIV3Schema": schema}
        return [crd, m.manifest(f"{group}/v1", "Widget", "w", spec=spec)]

    app.apply(render(size=1))
    app.diff(render(size=1, weight=2), code=1)
    if server == "lagging":
        # The server takes a moment to use a new schema, and until then it answers like this.
        stale = "failed to create typed patch object: .spec.weight: field not declared in schema"
        fault_proxy.answer("PATCH .*/widgets/w", 500, message=stale)
        app = app.using("--kubeconfig", fault_proxy.kubeconfig)
    app.apply(render(size=1, weight=2))
    assert wait_for(lambda: kube.get(f"widgets.{group}", "w"))["spec"] == {"size": 1, "weight": 2}


def test_a_pod_goes_in_with_its_new_namespace(app, kube):
    space = f"{kube.namespace}-b"
    app.apply(m.manifest("v1", "Namespace", space), with_metadata(m.pod("p"), namespace=space))
    assert kube.within(space).exists("pod", "p")


@pytest.mark.private_lab(controllers=False, nodes=0)
def test_an_aggregated_api_that_is_down_stops_nothing_and_loses_nothing(app, kube):
    group = "flaky.test"
    widget = m.manifest(f"{group}/v1", "Widget", "w")
    kube.apply(m.crd(group))
    wait_for(lambda: kube.path("widgets"))
    app.apply(widget, m.configmap("old"))

    # The group is handed to a Service that does not exist, and later back.
    registration = f"v1.{group}"
    managed = "kube-aggregator.kubernetes.io/automanaged"
    service = {"namespace": kube.namespace, "name": "none", "port": 443}
    down = {"metadata": {"labels": {managed: None}}, "spec": {"service": service}}
    kube.patch("apiservice", registration, down)
    kube.wait_condition("apiservice", registration, "Available", "False")
    wait_for(lambda: "Stale" in kube.lab.api.text("GET", "/apis", accept=DISCOVERY))
    assert "does not answer" in app.apply(m.configmap("new")).output
    assert kube.names("configmaps", OWNER_LABEL) == ["new"]

    kube.delete("apiservice", registration)
    wait_for(lambda: group in kube.kubectl("api-versions"))
    wait_for(lambda: "Stale" not in kube.lab.api.text("GET", "/apis", accept=DISCOVERY))
    assert kube.exists("widget", "w")
    app.apply(m.configmap("new"))
    assert not kube.exists("widget", "w")


SCALARS = r"""
  booleans: [yes, No, on, OFF, y, n, "yes"]
  numbers: [0644, 0o17, 0x1F, 1_000, 1e3, 1.10, "1.10", 0.1, -0.5, 1.5e-7, +12, 1:30]
  large: [9223372036854775807, -9223372036854775808, 9007199254740993]
  dates: [2027-03-14, 2027-03-14T02:30:00Z]
  sign: =
  base: &base {a: 1, b: [x]}
  copy: *base
  merged: {<<: *base, c: 3}
  keys: {1: one, yes: two, 1.5: three}
  escapes: ["a\u0085b", "a\u2028b", "a\u2029b", "a\x7fb", "a\x9fb", "\uFEFFa", "\e[0m", "a\tb"]
  emoji: ["🚢", "\U0001F6A2", é]
  markup: "<a href='x'>&</a> \\ / \""
  empty: [{}, [], ""]
"""
PLAIN = "  size: 1\n"


def widget_text(version, name, spec=PLAIN):
    return f"apiVersion: {version}\nkind: Widget\nmetadata:\n  name: {name}\nspec:\n{spec}"


def test_files_are_stored_as_kubectl_stores_them(app, convoy, kube, widgets, tmp_path):
    def widget(name):
        return m.manifest(widgets, "Widget", name, spec={"text": "a\u0085\u2028\x7f🚢", "n": 0.1})

    def listed(*names):
        return {"apiVersion": "v1", "kind": "List", "items": [widget(name) for name in names]}

    block = "  text: |\n    one\n    ---\n    two\n"
    files = {
        "scalars.yaml": widget_text(widgets, "scalars", SCALARS),
        "bom.yaml": "\ufeff" + widget_text(widgets, "bom"),
        "crlf.yaml": widget_text(widgets, "crlf", block).replace("\n", "\r\n"),
        "documents.yaml": "---\n# none\n---\n\n--- # first\n"
        + widget_text(widgets, "first", block)
        + "--- # second\n"
        + widget_text(widgets, "second")
        + "---\n",
        "list.yaml": to_yaml(listed("list-a", "list-b")),
        "object.json": json.dumps(widget("json"), ensure_ascii=False, indent="\t"),
        "list.json": json.dumps(listed("json-list")),
    }
    folder = tmp_path / "files"
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
    reference = kube.within(f"{kube.namespace}-b")
    kube.lab.create_namespace(reference.namespace)
    reference.kubectl("create", "-f", folder)
    convoy.run("apply", "app", "-f", folder)

    def stored(where):
        items = where.items(f"widgets.{widgets.removesuffix('/v1')}")
        return {item["metadata"]["name"]: json.dumps(item["spec"]) for item in items}

    assert len(stored(reference)) == 9
    assert stored(kube) == stored(reference)


def test_a_fractional_cpu_is_stored_as_kubectl_stores_it(app, kube):
    def workload(name):
        return with_container(m.deployment(name, replicas=0), resources={"limits": {"cpu": 0.1}})

    def resources(name):
        return kube.get("deployment", name)["spec"]["template"]["spec"]["containers"][0][
            "resources"
        ]

    app.apply(workload("ours"))
    kube.apply(workload("theirs"))
    assert resources("ours") == resources("theirs") == {"limits": {"cpu": "100m"}}


HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: bad\n"
WAVE = "convoy.kumodo.io/sync-wave"
BAD = m.configmap("bad")
BAD_INPUTS = {
    "broken YAML": (HEAD + "data: [unclosed\n", ["bad.yaml:"]),
    "duplicate key": (HEAD + "data:\n  twice: a\n  twice: b\n", ["twice", "bad.yaml:7", "6"]),
    "duplicate object": (m.configmap("good"), ["twice", "bad.yaml:1", "good.yaml:1"]),
    "unknown kind": (m.manifest("v1", "ConfigMop", "bad"), ["ConfigMop", "bad.yaml:1"]),
    "wave is no integer": (m.annotated(BAD, {WAVE: "1.5"}), [WAVE, "1.5", "bad.yaml:1"]),
    "unknown strategy": (m.in_wave(BAD, 1, "soon"), ["soon", "bad.yaml:1"]),
    "bad timeout": (m.in_wave(BAD, 1, "waitForHealthyWithTimeout", "5"), ["sync-timeout"]),
    "annotation is a number": (m.annotated(BAD, {"port": 8080}), ["port", "bad.yaml:1"]),
    "only generateName": (m.job("j") | {"metadata": {"generateName": "j-"}}, ["generateName"]),
    "missing namespace": (with_metadata(BAD, namespace="nowhere"), ["nowhere", "bad.yaml:1"]),
    "missing path": (None, ["bad.yaml"]),
}


def test_bad_input_is_named_and_changes_nothing(app, convoy, audit, tmp_path):
    app.apply(m.configmap("old"))
    audit.mark()
    good, bad = tmp_path / "good.yaml", tmp_path / "bad.yaml"
    good.write_text(to_yaml(m.in_wave(m.configmap("good"), -1)))
    for case, (content, words) in BAD_INPUTS.items():
        bad.unlink(missing_ok=True)
        if content:
            bad.write_text(to_yaml(content))
        message = convoy.run("apply", "app", "-f", good, "-f", bad, code=2).stderr
        assert [word for word in words if word not in message] == [], case
    assert audit.writes() == []


def test_a_service_gains_the_same_port_over_udp(app, kube):
    service = m.service("dns")
    app.apply(service)
    service["spec"]["ports"].append({"name": "udp", "port": 80, "protocol": "UDP"})
    app.apply(service)
    ports = kube.get("service", "dns")["spec"]["ports"]
    assert [(port["port"], port["protocol"]) for port in ports] == [(80, "TCP"), (80, "UDP")]


def test_of_an_env_name_listed_twice_the_last_is_kept(app, kube):
    env = [{"name": "MODE", "value": "first"}, {"name": "MODE", "value": "last"}]
    app.apply(with_container(m.deployment("web", replicas=0), env=env))
    [container] = kube.get("deployment", "web")["spec"]["template"]["spec"]["containers"]
    assert container["env"] == env[1:]


@pytest.mark.parametrize("when", ["at adoption", "later"])
def test_a_field_from_client_side_apply_can_be_dropped(app, kube, audit, when):
    before, after = m.configmap("a", kept="1", dropped="2"), m.configmap("a", kept="1")
    kube.apply(before)
    uid = kube.uid("configmap", "a")
    if when == "later":
        app.apply(before)
    app.apply(after)
    assert (kube.uid("configmap", "a"), kube.get("configmap", "a")["data"]) == (uid, after["data"])
    require_settled(app, audit, after)


@pytest.mark.parametrize("maker", ["convoy", "kubectl"])
def test_the_default_strategy_changes_to_recreate(app, kube, audit, maker):
    (app if maker == "convoy" else kube).apply(m.deployment("web"))
    uid = kube.uid("deployment", "web")
    changed = m.deployment("web", strategy={"type": "Recreate"})
    app.diff(changed, code=1)
    app.apply(changed)
    live = kube.get("deployment", "web")
    assert (live["metadata"]["uid"], live["spec"]["strategy"]) == (uid, {"type": "Recreate"})
    require_settled(app, audit, changed)


@pytest.mark.parametrize("length", [64, 253])
def test_a_long_name_works(app, kube, length):
    long = app.named("n" * length)
    long.apply(m.configmap("a"), m.configmap("b"))
    long.apply(m.configmap("a"))
    assert kube.names("configmaps", OWNER_LABEL) == ["a"]
    assert "Ready" in long.status()
    long.delete()
    assert kube.names("configmaps", OWNER_LABEL) + kube.names("secrets") == []


def test_null_annotations_and_labels_count_as_absent(app, kube):
    app.apply(with_metadata(m.configmap("a"), annotations=None, labels=None))
    assert kube.names("configmaps", OWNER_LABEL) == ["a"]


def test_an_exported_object_applies(app, kube, audit):
    kube.apply(m.deployment("web"))
    kube.wait_condition("deployment", "web", "Available")
    exported = kube.get("deployment", "web")
    exported["metadata"]["annotations"]["deployment.kubernetes.io/revision"] = "7"
    kube.delete("deployment", "web")
    app.apply(exported)
    assert kube.uid("deployment", "web") != exported["metadata"]["uid"]
    require_settled(app, audit, exported)


def test_a_key_dropped_from_string_data_leaves_the_secret(app, kube):
    app.apply(m.secret("login", user="me", password="hunter2"))
    app.apply(m.secret("login", user="me"))
    assert list(kube.get("secret", "login")["data"]) == ["user"]


@pytest.mark.parametrize("schema", ["open", "typed"])
@pytest.mark.parametrize("history", ["new", "emptied"])
def test_an_empty_map_in_a_custom_resource_stays(app, kube, history, schema):
    group = f"{kube.namespace}.test"
    crd = m.crd(group)
    if schema == "typed":
        selector = {"type": "object", "properties": {"app": {"type": "string"}}}
        spec = {"type": "object", "properties": {"selector": selector}}
        crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"] = {"spec": spec}
    if history == "emptied":
        app.apply(crd, m.manifest(f"{group}/v1", "Widget", "w", spec={"selector": {"app": "a"}}))
    app.apply(crd, m.manifest(f"{group}/v1", "Widget", "w", spec={"selector": {}}))
    assert wait_for(lambda: kube.get(f"widgets.{group}", "w"))["spec"] == {"selector": {}}


def frozen(value):
    return m.configmap("x", key=value) | {"immutable": True}


@pytest.mark.parametrize(
    ("before", "after", "field"),
    [
        pytest.param(m.job("x", "1"), m.job("x", "2"), "spec.template", id="Job"),
        pytest.param(frozen("1"), frozen("2"), "data", id="ConfigMap"),
        pytest.param(m.service("x"), m.service("x", clusterIP="None"), "clusterIP", id="Service"),
    ],
)
def test_an_immutable_field_is_named_and_replaced_only_on_request(app, kube, before, after, field):
    app.apply(before)
    uid = kube.uid(before["kind"], "x")
    assert field in app.apply(after, code=1).stderr
    assert "replace" in app.diff(m.annotated(after, REPLACE), code=1).stdout
    assert kube.uid(before["kind"], "x") == uid
    app.apply(m.annotated(after, REPLACE))
    assert kube.uid(before["kind"], "x") != uid


def test_nothing_is_deleted_for_a_replacement_that_would_be_refused(app, kube):
    app.apply(m.job("x"))
    uid = kube.uid("job", "x")
    app.apply(m.annotated(m.job("x", "2", parallelism=-1), REPLACE), code=1)
    assert kube.uid("job", "x") == uid


def test_a_protected_object_is_not_replaced(app, kube):
    marks = REPLACE | {"convoy.kumodo.io/prune": "never"}
    app.apply(m.annotated(frozen("1"), marks))
    assert "prune: never" in app.apply(m.annotated(frozen("2"), marks), code=None).stderr
    assert kube.get("configmap", "x")["data"] == {"key": "1"}
