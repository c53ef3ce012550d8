"""Remote Clusters: their status, their credentials, and what a Release does on one."""

import base64
import json

import pytest

from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support.remote import deploy, release_on, wait_cluster

pytestmark = pytest.mark.usefixtures("controller")

RANDOM = (
    "{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, "
    'data: {v: "{{ .Values.v }}", random: "{{ randAlpha 20 }}"}}'
)
CONFIGMAPS = [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["*"]}]


def store(kube, kubeconfig, key="kubeconfig"):
    encoded = base64.b64encode(kubeconfig.encode()).decode()
    kube.patch("secret", "east-kubeconfig", {"data": {key: encoded}})


def everything_said(kube, controller):
    return controller.output + json.dumps([kube.items(k) for k in ("cluster", "release", "event")])


def test_a_release_is_deployed_repaired_and_pruned_over_one_connection(
    convoy, kube, members, git_repo
):
    east = members[0]
    east.register("east")
    # Its watch events are far larger than a stream's buffer.
    web = m.annotated(m.deployment("web"), {"example.com/padding": "x" * 100_000})
    files = {"app/web.yaml": web, "app/one.yaml": m.configmap("one", v="1")}
    deploy(kube, git_repo, files, release_on("east", kube, syncPolicy=r.PRUNE))
    assert len(east.audit.requests(uri="/version")) == 1, "its own finalizer starts no new probe"
    status = kube.get("cluster", "east")["status"]
    assert status["kubernetesVersion"] == east.lab.api.get("/version")["gitVersion"]
    assert east.kube.get("deployment", "web")["status"]["availableReplicas"] == 1
    assert not kube.exists("deployment", "web")
    assert kube.names("secret") != ["east-kubeconfig"], "the inventory is at home"
    assert east.kube.names("secret") == []

    east.kube.patch("configmap", "one", {"data": {"v": "drift"}})
    r.wait_data(east.kube, "one", v="1")

    kube.patch("release", "app", {"spec": {"syncPolicy": {"automatic": False}}})
    r.wait_ready(kube)
    assert convoy.run("release", "diff", "app").stdout.count("ConfigMap") == 0
    commit = git_repo.commit({"app/one.yaml": None, "app/two.yaml": m.configmap("two")})
    r.wait_held(kube, "WaitingForSync", commit=commit)
    connections = east.proxy.connections
    diff = convoy.run("release", "diff", "app", code=1).stdout
    assert f"{kube.namespace}/one" in diff
    assert f"{kube.namespace}/two" in diff
    assert f"{kube.namespace}/web" not in diff
    convoy.run("release", "sync", "app")
    assert east.kube.exists("configmap", "two")
    assert not east.kube.exists("configmap", "one")
    assert commit[:7] in convoy.run("release", "history", "app").stdout
    assert (connections, east.proxy.connections) == (2, 3), "the controller's, and each diff's"


def test_hooks_and_rollback_happen_on_the_remote_cluster(kube, members, git_repo):
    east = members[0]
    east.register("east")
    release = release_on("east", kube, failurePolicy={"rollback": "OnReleaseFailure"})

    def revision(version, outcome):
        hook = m.annotated(m.job("check", outcome), {"argocd.argoproj.io/hook": "PostSync"})
        return {"app/all.yaml": [m.configmap("app", v=version), hook]}

    deploy(kube, git_repo, revision("good", "ok"), release)
    assert east.audit.writes(resource="jobs")
    git_repo.commit(revision("bad", "fail"))
    r.wait_held(kube, "RolledBack")
    r.wait_data(east.kube, "app", v="good")
    assert len(east.audit.writes(resource="configmaps", name="app")) == 3
    assert kube.items("jobs") == []


def test_the_same_object_on_three_clusters_is_three_objects(kube, members, git_repo):
    places = {"east": members[0].kube, "west": members[1].kube, "local": kube}
    members[0].register("east")
    members[1].register("west")
    kube.apply(m.cluster())
    files = {f"{name}/app.yaml": m.configmap("app", at=name) for name in places}
    deploy(kube, git_repo, files, *(release_on(name, kube, name) for name in places))
    kube.delete("release", "east")
    kube.wait_gone("release", "east")
    assert not places.pop("east").exists("configmap", "app")
    for name, place in places.items():
        assert place.get("configmap", "app")["data"] == {"at": name}


def test_an_account_is_the_remote_clusters(kube, members, git_repo):
    east = members[0]
    east.register("east")
    east.kube.account_kubeconfig("deployer", CONFIGMAPS)
    release = release_on("east", kube, serviceAccountName="deployer")
    deploy(kube, git_repo, {"app/one.yaml": m.configmap("one")}, release)
    users = {write.acting_as for write in east.audit.writes()}
    assert users == {f"system:serviceaccount:{kube.namespace}:deployer"}
    git_repo.commit({"app/web.yaml": m.service("web")})
    wait_for(lambda: "forbidden" in r.condition(kube, "app", "Applied")["message"])
    assert not east.kube.exists("service", "web")


def test_rotated_credentials_take_effect_and_rewrite_nothing(kube, members, helm_repo):
    east = members[0]
    east.register("east")
    helm_repo.publish(m.chart("app", {"app.yaml": RANDOM}))
    release = m.helm_release("app", kube.namespace, clusterRef={"name": "east"})
    release["spec"]["content"]["helm"]["values"] = [{"type": "secret", "secret": {"name": "v"}}]
    values = m.secret("v", **{"values.yaml": "v: from-home"})
    kube.apply(values, m.helm_registry(helm_repo.url), release)
    r.wait_ready(kube)
    data = east.kube.get("configmap", "app")["data"]
    assert data["v"] == "from-home"

    files = east.lab.pki.client_certificate("rotated", ["system:masters"])
    certificate, key = (base64.b64encode(file.read_bytes()).decode() for file in files)
    east.audit.mark()
    store(kube, east.kubeconfig({"client-certificate-data": certificate, "client-key-data": key}))
    wait_for(lambda: east.audit.requests(user="rotated", verb="watch"))
    r.wait_ready(kube)
    assert east.audit.writes() == []
    east.kube.delete("configmap", "app")
    r.wait_data(east.kube, "app", **data)
    assert [write.user for write in east.audit.writes()] == ["rotated"]


def test_bad_credentials_are_named_and_never_shown(controller, kube, members, git_repo):
    east = members[0]
    git_repo.commit({"app/one.yaml": m.configmap("one")})
    kube.apply(m.remote_cluster("east"), m.git_repository(git_repo.url), release_on("east", kube))
    wait_cluster(kube, "east", "InvalidCredentials", "east-kubeconfig does not exist")
    r.wait_held(kube, "WaitingForCluster", "east-kubeconfig does not exist")
    kube.apply(m.secret("east-kubeconfig", other="x"))
    wait_cluster(kube, "east", "InvalidCredentials", "has no key kubeconfig")
    store(kube, east.kubeconfig({"token": "hush-refused"}))
    wait_cluster(kube, "east", "InvalidCredentials", "Unauthorized")
    store(kube, 'users: [{user: {token: "hush-unclosed')
    wait_cluster(kube, "east", "InvalidCredentials", f"Secret {kube.namespace}/east-kubeconfig")
    store(kube, east.kubeconfig({"client-certificate-data": "hush-not-base64!"}))
    wait_cluster(kube, "east", "InvalidCredentials", "client-certificate-data")
    store(kube, east.kubeconfig(server=east.proxy.url.replace("//", "//me:hush-in-url@")))
    wait_cluster(kube, "east", "InvalidCredentials", "must not hold a user")
    assert not east.kube.exists("configmap", "one")

    store(kube, east.kubeconfig())
    r.wait_ready(kube)
    kube.delete("secret", "east-kubeconfig")
    wait_cluster(kube, "east", "InvalidCredentials", "does not exist")
    said = everything_said(kube, controller)
    assert "hush" not in said
    assert east.lab.control_plane.tokens["admin"] not in said


def test_a_stored_kubeconfig_runs_and_reads_nothing_unless_allowed(
    controller, kube, members, tmp_path
):
    east = members[0]
    token = east.lab.control_plane.tokens["admin"]
    (tmp_path / "token").write_text(token)
    version = "client.authentication.k8s.io/v1"
    answer = {"apiVersion": version, "kind": "ExecCredential", "status": {"token": token}}
    script = f"touch {tmp_path}/ran; echo '{json.dumps(answer)}'"
    plugin = {"apiVersion": version, "command": "sh", "args": ["-c", script]}
    kubeconfigs = {
        "exec": east.kubeconfig({"exec": plugin | {"interactiveMode": "Never"}}),
        "tokenFile": east.kubeconfig({"tokenFile": str(tmp_path / "token")}),
        "certificate-authority": east.proxy.kubeconfig.read_text(),
    }
    kube.apply(*(east.objects(f.lower(), kubeconfig=text) for f, text in kubeconfigs.items()))
    for field in kubeconfigs:
        wait_cluster(kube, field.lower(), "InvalidCredentials", f"{field} is not allowed")
    assert not (tmp_path / "ran").exists()
    assert east.proxy.connections == 0

    controller.stop()
    controller.start("--allow-kubeconfig-exec")
    for field in kubeconfigs:
        wait_cluster(kube, field.lower(), "Connected")
    assert (tmp_path / "ran").exists()
