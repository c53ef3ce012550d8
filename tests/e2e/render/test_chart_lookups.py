"""A chart's `lookup` reads the cluster, and what it reads is an input of the render."""

import base64
import json
import shutil

from lab.files import to_yaml, write_files
from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support.app import object_writes
from support.charts import PASSWORD, chart_release, secret_value, showing

pytest_plugins = ["support.charts"]

FACTS = showing(note=".Values.note", revision=".Release.Revision")
KEEPER = {"secret.yaml": PASSWORD, "facts.yaml": FACTS}


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def looking_up(kind, name, field, namespace=".Release.Namespace"):
    return f'dig "data" "{field}" "none" (lookup "v1" "{kind}" {namespace} "{name}")'


def test_a_password_stays_until_someone_else_changes_it(charts, kube, audit):
    charts.deploy(KEEPER, note="one")
    password = secret_value(kube)
    audit.mark()
    charts.look_again()
    assert r.deployed_writes(audit) + object_writes(audit, resource="secrets") == []
    charts.deploy(KEEPER, note="two")
    assert secret_value(kube) == password
    r.wait_data(kube, "facts", note="two", revision="2")

    kube.patch("secret", "db", {"data": {"password": encoded("rotated")}})
    charts.look_again()
    r.wait_data(kube, "facts", note="two", revision="3")
    charts.deploy(KEEPER, note="one")
    r.wait_data(kube, "facts", note="one", revision="4")
    kube.delete("secret", "db")
    charts.look_again()
    wait_for(lambda: secret_value(kube) == "rotated")
    r.wait_data(kube, "facts", note="one", revision="4")


def test_the_controller_takes_a_changed_password_at_once_and_never_reverts_it(
    chart_controller, kube, audit
):
    chart_controller.deploy(KEEPER, note="one")
    audit.mark()
    for revision, password in (("2", "rotated"), ("3", "rotated again")):
        kube.patch("secret", "db", {"data": {"password": encoded(password)}})
        r.wait_data(kube, "facts", note="one", revision=revision)
        r.wait_ready(kube)
        assert secret_value(kube) == password
    assert len(audit.writes(resource="secrets", name="db")) == 2


def test_a_rollback_keeps_a_rotated_password(chart_command, convoy, kube):
    chart_command.deploy(KEEPER, note="one")
    kube.patch("secret", "db", {"data": {"password": encoded("rotated")}})
    chart_command.deploy(KEEPER, note="two")
    said = convoy.run("release", "rollback", "app", "--timeout=60s").stderr
    r.wait_data(kube, "facts", note="one", revision="1")
    assert secret_value(kube) == "rotated"
    assert "its key password stays" in said


def test_a_rotation_neither_ends_a_rollback_nor_other_repairs(chart_controller, convoy, kube):
    def rotate(password):
        kube.patch("secret", "db", {"data": {"password": encoded(password)}})
        kube.delete("configmap", "facts")

    chart_controller.deploy(KEEPER, note="good")
    chart_controller.deploy(KEEPER, note="bad")
    convoy.run("release", "rollback", "app", "--timeout=60s")
    rotate("first")
    r.wait_held(kube, "RolledBack", commit=chart_controller.offer())
    r.wait_data(kube, "facts", note="good", revision="1")
    convoy.run("release", "sync", "app", "--timeout=60s")
    r.wait_data(kube, "facts", note="bad", revision="3")
    assert secret_value(kube) == "first"

    chart_controller.write({"broken.yaml": "{{ fail }}"})
    r.wait_held(kube, "RenderFailed", commit=chart_controller.offer())
    rotate("second")
    r.wait_data(kube, "facts", note="bad", revision="3")
    assert secret_value(kube) == "second"


def test_a_kept_secret_that_is_rendered_only_if_absent_is_made_again(chart_command, kube):
    kept = to_yaml(m.annotated(m.secret("once"), {"helm.sh/resource-policy": "keep"}))
    once = '{{ if not (lookup "v1" "Secret" .Release.Namespace "once") }}\n' + kept + "{{ end }}"
    for note in ("one", "two"):
        chart_command.deploy({"facts.yaml": FACTS, "once.yaml": once}, note=note)
    kube.delete("secret", "once")
    chart_command.look_again()
    assert kube.exists("secret", "once")


def test_a_changed_lookup_does_not_sync_a_manual_release(chart_controller, convoy, kube):
    chart_controller.release = chart_release(kube, syncPolicy={"automatic": False})
    chart_controller.write(KEEPER, note="one")
    chart_controller.offer()
    convoy.run("release", "sync", "app", "--timeout=60s")
    kube.patch("secret", "db", {"data": {"password": encoded("rotated")}})
    r.wait_held(kube, "WaitingForSync")
    assert kube.get("configmap", "facts")["data"]["revision"] == "1"
    convoy.run("release", "sync", "app", "--timeout=60s")
    assert (secret_value(kube), kube.get("configmap", "facts")["data"]["revision"]) == (
        "rotated",
        "2",
    )


def test_anothers_object_is_read_again_at_each_interval(chart_controller, kube):
    chart_controller.release = chart_release(kube, syncPolicy={"interval": "1s"})
    chart_controller.deploy({"facts.yaml": showing(host=looking_up("ConfigMap", "site", "host"))})
    r.wait_data(kube, "facts", host="none")
    kube.apply(m.configmap("site", host="a.example.com"))
    r.wait_data(kube, "facts", host="a.example.com")


def test_own_writes_and_changes_that_alter_nothing_are_no_input(chart_command, kube, audit):
    kube.apply(m.configmap("site", host="a"))
    templates = {
        "count.yaml": showing("count", n=f"add1 (atoi ({looking_up('ConfigMap', 'count', 'n')}))"),
        "facts.yaml": showing(
            host=looking_up("ConfigMap", "site", "host"),
            token="randAlphaNum 16",
            time="now | unixEpoch",
            listed='gt (len (lookup "v1" "Secret" .Release.Namespace "").items) 9',
        ),
    }
    chart_command.deploy(templates)
    audit.mark()
    chart_command.look_again()
    assert audit.writes() == []

    templates["count.yaml"] = PASSWORD
    chart_command.deploy(templates)
    audit.mark()
    kube.kubectl("label", "configmap", "site", "team=a")
    kube.apply(m.secret("unrelated"))
    kube.patch("secret", "db", {"data": {"more": encoded("more")}})
    chart_command.look_again()
    assert audit.writes() == []


def test_the_status_of_its_own_workload_is_no_input(chart_command, kube, audit):
    first = 'not (lookup "apps/v1" "Deployment" .Release.Namespace "web")'
    chart_command.deploy({"facts.yaml": showing(first=first), "web.yaml": m.deployment("web")})
    audit.mark()
    chart_command.look_again()
    assert audit.writes() == []


def test_diff_looks_up_and_masks_what_came_from_secrets(chart_command, convoy, kube):
    kube.apply(m.secret("vault", token="first-token"), m.secret("other", token="never-used"))
    token = f'printf "key=%s" (b64dec ({looking_up("Secret", "vault", "token")}))'
    listing = 'len (lookup "v1" "Secret" .Release.Namespace "").items'
    chart_command.write({"facts.yaml": showing(token=token, secrets=listing)})
    said = chart_command.run("diff", code=1).output + chart_command.run("apply").output
    assert kube.get("configmap", "facts")["data"] == {"token": "key=first-token", "secrets": "2"}
    chart_command.run("diff")

    kube.apply(m.secret("vault", token="second-token"))
    said += chart_command.run("diff", code=1).output
    chart_command.run("apply")
    said += convoy.run("release", "rollback", "app", "--timeout=60s").output
    chart_command.write({"facts.yaml": showing(token=f"fail ({token})")})
    said += chart_command.run("apply", code=2).output
    assert "key=*** (new value)" in said
    assert "-token" not in said


def test_check_says_that_it_cannot_look_up(offline_convoy, tmp_path):
    for templates, warned in ((KEEPER, True), ({"facts.yaml": FACTS}, False)):
        chart = write_files(tmp_path / str(warned), m.chart("app", templates))
        said = offline_convoy.run("check", "--chart", chart).stderr
        assert ("lookup, which cannot be checked without a cluster" in said) == warned


def test_a_remote_release_looks_up_its_own_cluster(chart_controller, kube, members):
    members[0].register("east")
    for where, host in ((kube, "home"), (members[0].kube, "east")):
        where.apply(m.configmap("site", host=host))
    chart_controller.release = chart_release(kube, clusterRef={"name": "east"})
    chart_controller.deploy({"facts.yaml": showing(host=looking_up("ConfigMap", "site", "host"))})
    r.wait_data(members[0].kube, "facts", host="east")


def test_a_tenants_chart_looks_up_only_what_its_account_may_read(chart_controller, kube, audit):
    rule = {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["*"]}
    kube.account_kubeconfig("tenant", [rule])
    kube.apply(m.secret("vault", token="not-for-tenants"), m.configmap("site", host="a"))
    chart_controller.release = chart_release(kube, serviceAccountName="tenant")
    chart_controller.deploy({"facts.yaml": showing(host=looking_up("ConfigMap", "site", "host"))})
    forbidden = {
        f"Secret {kube.namespace}/vault": looking_up("Secret", "vault", "token"),
        "Secret kube-system/none": looking_up("Secret", "none", "token", '"kube-system"'),
        "every ConfigMap": 'lookup "v1" "ConfigMap" "" ""',
    }
    for named, expression in forbidden.items():
        chart_controller.write({"facts.yaml": showing(host=expression)})
        commit = chart_controller.offer()
        r.wait_held(kube, "RenderFailed", f"looks up {named}", "forbidden", commit=commit)
    assert kube.get("configmap", "facts")["data"] == {"host": "a"}
    reads = audit.requests(name="vault") + audit.requests(name="site")
    assert {read.acting_as for read in reads} == {f"system:serviceaccount:{kube.namespace}:tenant"}


# Runs in helm's place, with all that helm is given, and then lets helm render.
WAYWARD_HELM = """#!/bin/sh
try() { curl --silent --noproxy '*' --output /dev/null --write-out '%{http_code} ' "$@"; }
space=$HELM_KUBEAPISERVER/api/v1/namespaces/NAMESPACE
{
    try "$space/configmaps/site"
    try -X POST --json '{"metadata":{"name":"x"}}' "$space/configmaps"
    try -X PUT -d '{}' "$space/configmaps/site"
    try -X PATCH -d '{}' "$space/configmaps/site"
    try -X DELETE "$space/configmaps/site"
    try "$space/services/web/proxy"
    try "$space/pods/web/log"
    try "${HELM_KUBEAPISERVER%/*}/api/v1/namespaces/NAMESPACE/configmaps/site"
    echo "$@"
    env
} > REPORT
exec HELM "$@"
"""


def test_helm_has_no_credentials_and_cannot_write(chart_command, convoy, kube, audit, tmp_path):
    kube.apply(m.configmap("site"))
    report, helm = tmp_path / "report", shutil.which("helm", path=convoy.env["PATH"])
    script = WAYWARD_HELM.replace("NAMESPACE", kube.namespace).replace("REPORT", str(report))
    folder = write_files(tmp_path / "bin", {"helm": script.replace("exec HELM", f"exec {helm}")})
    (folder / "helm").chmod(0o700)
    convoy.env["PATH"] = f"{folder}:{convoy.env['PATH']}"
    chart_command.write(KEEPER)
    audit.mark()
    steps = json.loads(chart_command.run("diff", "-o", "json", code=1).stdout)
    assert "Secret" in str(steps)
    seen = report.read_text()
    assert seen.split()[:8] == ["200", "405", "501", "501", "501", "404", "404", "404"]
    assert kube.lab.control_plane.tokens["admin"] not in seen
    assert "KUBECONFIG=/dev/null" in seen
    assert audit.writes() == []
