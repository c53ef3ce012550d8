"""A chart sees the .Release and .Capabilities of helm, and its hooks live as long as there."""

import base64
import gzip
import hashlib
import json

import pytest

from lab.files import to_yaml
from support import manifests as m
from support import releases as r
from support.app import object_writes, written
from support.charts import PASSWORD, secret_value, showing

pytest_plugins = ["support.charts", "support.app"]

INVENTORY = "convoy.inventory.app"
FACTS = showing(note=".Values.note", upgrade=".Release.IsUpgrade", revision=".Release.Revision")
JOB = to_yaml(m.job("migrate-REVISION")).replace("REVISION", "{{ .Release.Revision }}")
KEY = """
{{- if .Release.IsInstall }}
apiVersion: v1
kind: Secret
metadata: {name: key, annotations: {helm.sh/hook: pre-install}}
stringData: {key: {{ randAlphaNum 16 | quote }}}
{{- end }}
"""


def hook(target, events, policy="", weight=""):
    values = {"hook": events, "hook-delete-policy": policy, "hook-weight": weight}
    return m.annotated(target, {f"helm.sh/{k}": v for k, v in values.items() if v})


def small_renders(kube):
    data = kube.get("secret", INVENTORY)["data"]
    return {key: text for key, text in data.items() if key.startswith("render.")}


def test_the_revision_counts_changes_of_the_inputs(chart_command, kube):
    templates = {"facts.yaml": FACTS, "job.yaml": JOB}
    chart_command.deploy(templates, note="one")
    chart_command.look_again()
    chart_command.write(templates, note="two")
    chart_command.run("diff", code=1)
    chart_command.look_again()
    chart_command.run("apply", "--rerender")
    r.wait_data(kube, "facts", note="two", upgrade="true", revision="2")
    assert kube.names("jobs") == ["migrate-2"]
    chart_command.convoy.run("release", "rollback", "app", "--timeout=60s")
    chart_command.deploy(templates, note="three")
    kube.patch("secret", INVENTORY, {"data": dict.fromkeys(small_renders(kube))})
    chart_command.look_again()
    assert kube.names("jobs") == ["migrate-3"]


def test_a_takeover_is_an_upgrade_and_what_a_hook_made_outlives_the_release(charts, kube):
    templates = {"facts.yaml": FACTS, "key.yaml": KEY, "db.yaml": PASSWORD}
    charts.write(templates, note="one")
    charts.helm("install", "app", charts.folder)
    charts.helm("upgrade", "app", charts.folder)
    before = secret_value(kube), secret_value(kube, "key", "key")
    charts.look_again()
    r.wait_data(kube, "facts", note="one", upgrade="true", revision="3")
    assert (secret_value(kube), secret_value(kube, "key", "key")) == before


def test_helms_objects_show_a_takeover_when_its_records_are_gone(chart_command, kube):
    chart_command.write({"facts.yaml": FACTS}, note="one")
    chart_command.helm("install", "app", chart_command.folder)
    kube.delete("secret", "sh.helm.release.v1.app.v1")
    chart_command.look_again()
    r.wait_data(kube, "facts", note="one", upgrade="true", revision="2")


def test_a_release_that_helm_uninstalled_is_installed(chart_command, kube):
    chart_command.write({"facts.yaml": FACTS}, note="one")
    chart_command.helm("install", "app", chart_command.folder)
    chart_command.helm("uninstall", "app", "--keep-history")
    chart_command.look_again()
    r.wait_data(kube, "facts", note="one", upgrade="false", revision="1")


def rewritten(packed, change):
    head, rest = gzip.decompress(base64.b64decode(packed)).split(b"\n", 1)
    fields = json.loads(head)
    change(fields)
    return gzip.compress(json.dumps(fields).encode() + b"\n" + rest)


def as_first_released(kube):
    """Takes from the inventory and its one render what the first release did not store."""
    ((key, packed),) = small_renders(kube).items()
    render = rewritten(packed, lambda head: head.pop("chart"))
    digest = hashlib.sha256(render).hexdigest()[:32]
    owner = kube.get("secret", INVENTORY)["metadata"]["labels"]["convoy.kumodo.io/inventory"]
    name = f"convoy.{owner[:16]}.{digest}.0"
    kube.apply(m.manifest("v1", "Secret", name, data={"part": base64.b64encode(render).decode()}))

    def change(head):
        del head["chartRevision"]
        head["version"] = 1
        head["sync"] |= {"render": digest, "renderParts": 1}

    stored = kube.get("secret", INVENTORY)["data"]["inventory"]
    inventory = base64.b64encode(rewritten(stored, change)).decode()
    kube.patch("secret", INVENTORY, {"data": {"inventory": inventory, key: None}})


def test_a_render_of_the_first_release_stays_until_an_input_changes(chart_command, kube, audit):
    random = showing("random", it="randAlphaNum 9")
    chart_command.deploy({"a.yaml": FACTS, "b.yaml": random, "c.yaml": PASSWORD}, note="one")
    as_first_released(kube)
    kube.kubectl("label", "secret", "db", "team=a")
    audit.mark()
    chart_command.look_again()
    assert audit.writes() == []
    kube.patch("secret", "db", {"data": {"password": base64.b64encode(b"rotated").decode()}})
    chart_command.look_again()
    assert secret_value(kube) == "rotated"
    r.wait_data(kube, "facts", note="one", upgrade="true", revision="2")


def test_capabilities_are_the_clusters_and_those_of_the_charts_crds(chart_command, kube):
    group = f"{kube.namespace}.test"
    apis = {"old": "policy/v1beta1", "own": f"{group}/v1/Widget", "unused": f"off.{group}/v1"}
    has = {key: f'.Capabilities.APIVersions.Has "{api}"' for key, api in apis.items()}
    widgets = f'len (lookup "{group}/v1" "Widget" "" "").items'
    off = {"name": "off", "version": "1.0.0"}
    files = {
        "Chart.yaml": m.chart("app", {})["Chart.yaml"]
        | {"dependencies": [off | {"condition": "on"}]},
        "values.yaml": "'on': false",
        "crds/widget.yaml": m.crd(group),
        "charts/off/Chart.yaml": off | {"apiVersion": "v2"},
        "charts/off/crds/gadget.yaml": m.crd(f"off.{group}"),
    }
    chart_command.deploy({"facts.yaml": showing(widgets=widgets, **has)}, files)
    r.wait_data(kube, "facts", old="false", own="true", unused="false", widgets="0")


def test_a_template_sees_the_ignore_file_as_it_is(chart_command, kube):
    rules = "# mine\n*.md\ndocs/\n"
    shown = showing(rules='.Files.Get ".helmignore"', ignored='.Files.Get "a.md"')
    chart_command.deploy({"a.yaml": shown}, {".helmignore": rules, "a.md": "words"})
    assert kube.get("configmap", "facts")["data"] == {"rules": rules, "ignored": ""}


def test_hook_objects_go_only_by_their_delete_policy(charts, kube):
    base = {"facts.yaml": FACTS, "key.yaml": KEY}
    config = m.configmap("config")
    charts.deploy(
        base | {"a.yaml": hook(m.job("seed"), "post-install"), "b.yaml": config}, note="1"
    )
    key = secret_value(kube, "key", "key")
    charts.deploy(base | {"b.yaml": hook(config, "pre-install")}, note="2")
    assert kube.exists("configmap", "config")
    charts.remove()
    assert secret_value(kube, "key", "key") == key
    assert (kube.names("jobs"), kube.exists("configmap", "facts")) == (["seed"], False)


def test_an_object_that_was_a_hook_for_a_while_is_pruned_again(app, kube):
    base, config = m.configmap("base"), m.configmap("config")
    for second in (config, hook(config, "pre-install"), config):
        app.apply(base, second)
    app.apply(base)
    assert not kube.exists("configmap", "config")


def test_a_hook_leaves_a_hotfix_alone(app, kube):
    config = hook(m.configmap("config"), "pre-install,pre-upgrade")
    app.apply(config, m.configmap("base"))
    marks = {"annotations": {"kustomize.toolkit.fluxcd.io/reconcile": "disabled"}}
    kube.patch("configmap", "config", {"metadata": marks, "data": {"key": "hotfix"}})
    app.apply(config, m.configmap("base", key="changed"))
    assert kube.get("configmap", "config")["data"] == {"key": "hotfix"}


def test_a_delete_policy_holds_for_every_kind(app, kube):
    def hooks(value):
        claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
        events = "pre-install,pre-upgrade"
        return [
            hook(m.configmap("frozen", it=value) | {"immutable": True}, events),
            hook(m.configmap("in-place", it=value), events, "hook-failed,now-and-then", "soon"),
            hook(m.secret("passing"), events, "hook-succeeded"),
            hook(m.manifest("v1", "PersistentVolumeClaim", "data", spec=claim), events),
            hook(m.manifest("v1", "ServiceAccount", "used"), events),
            m.configmap("base", it=value),
            m.pod("user", serviceAccountName="used"),
        ]

    kube.apply(hooks("helm's")[2])
    said = app.apply(hooks("1")).stderr
    assert '"now-and-then" is unknown' in said
    assert '"soon" is not an integer' in said
    assert not kube.exists("secret", "passing")
    lasting = kube.uid("configmap", "in-place"), kube.uid("pvc", "data"), kube.uid("sa", "used")
    app.apply(hooks("2"))
    for name in ("frozen", "in-place"):
        assert kube.get("configmap", name)["data"] == {"it": "2"}
    assert (
        kube.uid("configmap", "in-place"),
        kube.uid("pvc", "data"),
        kube.uid("sa", "used"),
    ) == lasting


@pytest.mark.parametrize(
    ("crd_is", "widget_is"),
    [("crds/", "hook"), ("template", "hook"), ("hook", "hook"), ("hook", "template")],
)
def test_a_crd_is_established_before_any_use(chart_command, kube, audit, crd_is, widget_is):
    group = f"{kube.namespace}.test"
    crd, widget = m.crd(group), m.manifest(f"{group}/v1", "Widget", "first", spec={"size": 1})
    if crd_is == "hook":
        crd = hook(crd, "pre-install", "hook-succeeded")
    files = {"crds/crd.yaml" if crd_is == "crds/" else "templates/crd.yaml": crd}
    templates = {
        "base.yaml": m.configmap("base"),
        "widget.yaml": hook(widget, "pre-install") if widget_is == "hook" else widget,
    }
    chart_command.deploy(templates, files)
    assert kube.exists(f"widgets.{group}", "first")
    assert written(audit)[0] == f"widgets.{group}"
    assert {write.code for write in object_writes(audit)} == {201}
    audit.mark()
    chart_command.look_again()
    assert audit.writes() == []
