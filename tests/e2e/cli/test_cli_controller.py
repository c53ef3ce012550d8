"""`convoy release …` on Releases that a real controller looks after."""

import json
import re
from contextlib import closing

from lab import oci
from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support import sources as s


def revision(number, *more):
    return {"all.yaml": [m.configmap("app", v=str(number)), *more]}


def deploy(kube, repo, files, **spec):
    commit = repo.commit(files)
    kube.apply(r.git_source(repo), m.git_release("app", kube.namespace, **spec))
    r.wait_ready(kube, commit=commit)


def test_rollback_follows_the_controller_to_health(convoy, controller, kube, git_repo, audit):
    deploy(kube, git_repo, revision(1, m.deployment("web")))
    assert "no earlier healthy" in convoy.run("release", "rollback", "app", code=2).stderr
    r.wait_ready(kube, commit=git_repo.commit(revision(2, m.deployment("web", "2"))))
    assert "2 to update" in convoy.run("release", "rollback", "app", "--dry-run").stdout
    r.wait_data(kube, "app", v="2")

    kube.set_outcome("lab/web:1", "hold")
    rollback = convoy.start("release", "rollback", "app")
    rollback.wait_output(f"waiting: Deployment {kube.namespace}/web")
    kube.set_outcome("lab/web:1", "ok")
    assert rollback.wait() == 0
    assert re.search(r"app rolled back to render \w{12}; healthy\n$", rollback.output)
    r.wait_data(kube, "app", v="1")
    newest = json.loads(convoy.run("release", "history", "app", "-o", "json").stdout)[0]
    assert (newest["kind"], newest["current"]) == ("Rollback", True)


def test_rollback_ends_though_the_newest_revision_is_broken(convoy, controller, kube, git_repo):
    deploy(kube, git_repo, revision(1))
    r.wait_ready(kube, commit=git_repo.commit(revision(2)))
    git_repo.commit({"all.yaml": "a: ["})
    r.wait_held(kube, "RenderFailed")
    convoy.run("release", "rollback", "app", "--timeout", "20s")
    assert kube.get("configmap", "app")["data"] == {"v": "1"}


def test_a_pin_holds_until_it_is_taken_off(convoy, controller, kube, git_repo):
    deploy(kube, git_repo, revision(1))
    r.wait_ready(kube, commit=git_repo.commit(revision(2)))
    assert "no stored render 9" in convoy.run("release", "pin", "app", "--to=9", code=2).stderr
    convoy.run("release", "pin", "app", "--to", "1", "--reason", "sale")
    kube.wait_condition("release", "app", "Applied", "True", "Pinned")
    r.wait_data(kube, "app", v="1")
    me = json.loads(kube.kubectl("auth", "whoami", "-o", "json"))["status"]["userInfo"]["username"]
    pin = kube.get("release", "app")["pin"]
    assert (pin["pinnedBy"], pin["reason"], pin["pinnedAt"][-1]) == (me, "sale", "Z")
    wait_for(lambda: re.search(f"Pinned +pinned to .* by {me}: sale", convoy.run("status").stdout))
    assert "unpin" in convoy.run("release", "rollback", "app", code=1).stderr
    assert "pinned" in convoy.run("release", "sync", "app").stdout
    convoy.run("release", "diff", "app")

    convoy.run("release", "pin", "app")
    assert "reason" not in kube.get("release", "app")["pin"]
    convoy.run("release", "unpin", "app")
    r.wait_data(kube, "app", v="2")
    assert "not pinned" in convoy.run("release", "unpin", "app").stdout


def test_diff_and_sync_agree_about_a_mass_prune(convoy, controller, kube, git_repo):
    many = [m.configmap(f"c{i}") for i in range(11)]
    deploy(kube, git_repo, revision(1, *many), syncPolicy=r.PRUNE)
    assert convoy.run("release", "diff", "app").stdout == "app: 12 unchanged\n"
    git_repo.commit(revision(2))
    for verb in ("diff", "sync"):
        assert "MassPrune" in convoy.run("release", verb, "app", code=3).stderr
    plan = convoy.run("release", "diff", "app", "--allow-mass-prune", code=1).stdout
    assert 'data.v: "1" -> "2"' in plan
    assert plan.endswith("app: 1 to update, 11 to delete\n")
    convoy.run("release", "sync", "app", "--allow-mass-prune")
    assert not kube.exists("configmap", "c0")


def test_diff_renders_values_mutations_and_hooks_and_writes_nothing(
    convoy, stopped_controller, kube, helm_repo, git_repo, audit
):
    template = m.configmap("app", v="{{ .Values.v }}", password="{{ .Values.password }}")
    helm_repo.publish(m.chart("app", {"app.yaml": json.dumps(template)}))
    git_repo.commit({"prod.yaml": {"v": "from-git"}})
    release = m.helm_release("app", kube.namespace)
    in_git = {"name": "repo", "ref": {"branch": "main"}, "paths": ["prod.yaml"]}
    release["spec"]["content"]["helm"]["values"] = [
        {"type": "secret", "secret": {"name": "values", "key": "v"}},
        {"type": "gitRepository", "gitRepository": in_git},
    ]
    release["mutations"] = [
        {"type": "syncWave", "target": {"kind": kind}, "waveStrategy": {"wave": 3}}
        for kind in ("ConfigMap", "Service")
    ]
    job = {"spec": m.job("migrate")["spec"]}
    release["lifecycle"] = {"preSync": [{"name": "migrate", "type": "Job", "jobTemplate": job}]}
    values = m.secret("values", v="password: open-sesame")
    kube.apply(r.git_source(git_repo), m.helm_registry(helm_repo.url), values, release)

    result = convoy.run("release", "diff", "app", "-o", "json", code=1)
    hook, created = json.loads(result.stdout)["plan"]
    assert (hook["action"], created["action"], created["wave"]) == ("hook", "create", 3)
    assert created["after"]["data"]["v"] == "from-git"
    assert "open-sesame" not in result.output
    assert "mutations[1] matches nothing" in result.stderr
    assert audit.writes() == []


def test_diff_logs_in_to_a_private_registry(convoy, stopped_controller, kube, git_repo, tmp_path):
    with closing(oci.Registry(tmp_path / "registry", kube.lab.pki, s.MARKER, "basic")) as registry:
        registry.push_chart("team", m.chart("db", {"db.yaml": m.configmap("db")}))
        registry.push("team/app", "1.0.0", [oci.flux_layer({"./a.yaml": m.configmap("packed")})])
        parent = m.chart("app", {})
        needs = [{"name": "db", "version": "1.0.0", "repository": f"{registry.url}/team"}]
        git_repo.commit(parent | {"Chart.yaml": parent["Chart.yaml"] | {"dependencies": needs}})
        artifact = {"name": "registry", "artifact": {"name": "app", "version": "^1"}}
        kube.apply(
            s.credentials(kube),
            r.git_source(git_repo),
            s.oci_registry(f"{registry.url}/team", auth=s.basic(), tls=s.CA),
            s.release(kube, {"ociRegistry": artifact}, {"manifests": {}}, "packed"),
            s.git_release(kube, "db", helm={"dependencyMode": "resolve"}),
        )
        for name in ("packed", "db"):
            plan = convoy.run("release", "diff", name, code=1).stdout
            assert f"create ConfigMap {kube.namespace}/{name}\n" in plan


def test_diff_has_the_rights_of_the_releases_account(convoy, stopped_controller, kube, git_repo):
    git_repo.commit(revision(1))
    release = m.git_release("app", kube.namespace, serviceAccountName="deployer")
    kube.apply(r.git_source(git_repo), release)
    error = convoy.run("release", "diff", "app", code=2).stderr
    assert f"system:serviceaccount:{kube.namespace}:deployer" in error
    kube.account_kubeconfig("deployer", [{"apiGroups": [""], "resources": ["*"], "verbs": ["*"]}])
    assert "1 to create" in convoy.run("release", "diff", "app", code=1).stdout


def test_diff_says_what_is_missing(convoy, stopped_controller, kube, git_repo):
    def error():
        return convoy.run("release", "diff", "app", code=2).stderr

    assert "there is no Release app" in error()
    kube.apply(m.git_release("app", kube.namespace, ("absent",)))
    assert f"GitRepository {kube.namespace}/repo does not exist" in error()
    git_repo.commit(revision(1))
    kube.apply(r.git_source(git_repo))
    assert re.search("RenderFailed: .*absent", error())


def test_status_says_what_was_let_go(convoy, controller, kube, git_repo):
    deploy(kube, git_repo, revision(1), deletionPolicy={"keepWorkloads": True})
    kube.delete("release", "app")
    kube.wait_gone("release", "app")
    assert re.search(r"\napp +nobody .* orphaned", convoy.run("status").stdout)
