"""Argo CD's Applications, projects and ApplicationSets under the controller."""

import json

import pytest
import yaml

from lab.wait import wait_for
from support import manifests as m

ARGO = "argoproj.io/v1alpha1"
HERE = "https://kubernetes.default.svc"


def app_spec(url, namespace, path, project="default", policy=None, **source):
    return {
        "project": project,
        "destination": {"server": HERE, "namespace": namespace},
        "source": {"repoURL": url, "path": path} | source,
        "syncPolicy": {"automated": {"prune": True, "selfHeal": True}} | (policy or {}),
    }


def application(name, *args, **source):
    return m.manifest(ARGO, "Application", name, spec=app_spec(*args, **source))


def labelled(target, labels):
    return target | {"metadata": target["metadata"] | {"labels": labels}}


def migrate(convoy, kube, *objects, flags=()):
    printed = convoy.run(
        "import", "-f", "-", "-n", kube.namespace, *flags, stdin=yaml.safe_dump_all(objects)
    )
    kube.kubectl("apply", "--validate=strict", "-f", "-", stdin=printed.stdout)


def fetch_again(kube):
    """The sources poll every three minutes."""
    for name in kube.names("gitrepositories"):
        kube.patch("gitrepository", name, {"spec": {"interval": "1s"}})


def ready_message(kube, release):
    conditions = kube.get("release", release)["status"]["conditions"]
    return {each["type"]: each for each in conditions}["Ready"]["message"]


def test_a_private_repository_with_a_set_and_image_updater(controller, convoy, kube, lab):
    here = kube.namespace
    repo = lab.sources.git_repo(here, login="me:hunter2")
    login = m.secret("login", url=repo.url[:-3], username="me", password="hunter2")
    kube.apply(labelled(login, {"argocd.argoproj.io/secret-type": "repo-creds"}))
    policy = {
        "syncOptions": ["CreateNamespace=true"],
        "managedNamespaceMetadata": {"labels": {"team": "{{path.basename}}"}},
    }
    template = {
        "metadata": {"name": "{{path.basename}}"},
        "spec": app_spec(repo.url, here + "-{{path.basename}}", "{{path}}", policy=policy),
    }
    generators = [{"git": {"repoURL": repo.url, "directories": [{"path": "apps/*"}]}}]
    repo.commit(
        {
            "apps/web/web.yaml": m.deployment("web", "1"),
            "apps/web/kustomization.yaml": {"resources": ["web.yaml"]},
            "apps/web/.argocd-source-web.yaml": {"kustomize": {"images": ["lab/web:2"]}},
        }
    )
    spec = {"generators": generators, "template": template}
    migrate(convoy, kube, m.manifest(ARGO, "ApplicationSet", "apps", spec=spec))

    def image():
        pod = kube.within(f"{here}-web").get("deployment", "web")["spec"]["template"]["spec"]
        return pod["containers"][0]["image"]

    assert wait_for(image) == "lab/web:2"
    assert kube.get("namespace", f"{here}-web")["metadata"]["labels"]["team"] == "web"
    repo.commit(
        {
            "apps/web/.argocd-source-web.yaml": {"kustomize": {"images": ["lab/web:3"]}},
            "apps/new/settings.yaml": m.configmap("settings"),
        }
    )
    fetch_again(kube)
    wait_for(lambda: kube.within(f"{here}-new").exists("configmap", "settings"))
    wait_for(lambda: image() == "lab/web:3")


def test_a_project_limits_its_apps(controller, convoy, kube, git_repo):
    here, url = kube.namespace, git_repo.url
    role = m.manifest("rbac.authorization.k8s.io/v1", "ClusterRole", here)
    limits = {"sourceRepos": [url], "destinations": [{"server": HERE, "namespace": here}]}
    always = {"kind": "deny", "schedule": "* * * * *", "duration": "1h", "applications": ["fro*"]}
    git_repo.commit(
        {
            "projects/team.yaml": m.manifest(
                ARGO, "AppProject", "team", spec=limits | {"syncWindows": [always]}
            ),
            "plain/settings.yaml": m.configmap("plain"),
            "frozen/settings.yaml": m.configmap("frozen"),
            "wide/role.yaml": role,
        }
    )
    apps = [application(name, url, here, name, "team") for name in ("plain", "frozen", "wide")]
    migrate(convoy, kube, application("projects", url, here, "projects"), *apps)
    wait_for(lambda: kube.exists("configmap", "plain"))
    refusal = "AppProject team: spec.clusterResourceWhitelist does not allow ClusterRole"
    wait_for(lambda: refusal in ready_message(kube, "wide"))
    wait_for(lambda: "freeze" in ready_message(kube, "frozen"))
    assert not kube.exists("clusterrole", here)
    assert not kube.exists("configmap", "frozen")


def test_a_set_follows_cluster_secrets(controller, convoy, kube, git_repo):
    here = kube.namespace
    template = {
        "metadata": {"name": "{{.name}}-{{.metadata.labels.tier}}"},
        "spec": app_spec(git_repo.url, here, "{{.metadata.labels.tier}}"),
    }
    generators = [{"clusters": {"selector": {"matchLabels": {"tier": "gold"}}}}]
    spec = {"goTemplate": True, "generators": generators, "template": template}
    secret = m.manifest("v1", "Secret", "cluster", stringData={"name": "main", "server": HERE})
    labels = {"argocd.argoproj.io/secret-type": "cluster", "tier": "gold"}
    git_repo.commit(
        {
            "root/set.yaml": m.manifest(ARGO, "ApplicationSet", "tiers", spec=spec),
            "root/cluster.yaml": labelled(secret, labels),
            "gold/settings.yaml": m.configmap("gold"),
        }
    )
    migrate(convoy, kube, application("root", git_repo.url, here, "root"))
    kube.patch("release", "root", {"spec": {"syncPolicy": {"interval": "1s"}}})
    wait_for(lambda: kube.exists("configmap", "gold"))
    assert kube.exists("release", "main-gold")


@pytest.mark.parametrize("listed", [False, True], ids=["source", "sources"])
def test_a_root_set_for_clusters_may_deploy_a_chart(controller, convoy, kube, helm_repo, listed):
    helm_repo.publish(m.chart("web", {"a.yaml": m.configmap("web")}))
    app = app_spec(helm_repo.url, kube.namespace, "", chart="web", targetRevision="*")
    if listed:
        app["sources"] = [app.pop("source")]
    template = {"metadata": {"name": "web-{{name}}"}, "spec": app}
    spec = {"generators": [{"clusters": {}}], "template": template}
    migrate(convoy, kube, m.manifest(ARGO, "ApplicationSet", "web", spec=spec))
    kube.wait_condition("release", "web-in-cluster", "Applied", "True")
    assert kube.exists("configmap", "web")


def test_an_app_may_wait_for_a_kind(controller, convoy, kube, git_repo):
    here = kube.namespace
    group = f"{here}.example.com"
    early = m.in_wave(m.configmap("early"), -1)
    git_repo.commit({"a.yaml": early, "b.yaml": m.manifest(f"{group}/v1", "Widget", "one")})
    policy = {"syncOptions": ["SkipDryRunOnMissingResource=true"]}
    migrate(convoy, kube, application("app", git_repo.url, here, ".", policy=policy))
    wait_for(lambda: kube.exists("configmap", "early"))
    wait_for(lambda: "waits for the cluster to serve Widget" in ready_message(kube, "app"))


def test_each_app_deploys_what_argo_cd_did(controller, convoy, kube, git_repo):
    here, url = kube.namespace, git_repo.url
    chart = m.chart("c", {"a.yaml": m.configmap("chart-{{ .Values.tag }}")}, values={"tag": "old"})
    skipped = "# +argocd:skip-file-rendering\n" + yaml.safe_dump(m.configmap("skipped"))
    git_repo.commit({"range/a.yaml": m.configmap("tagged")})
    git_repo.git("tag", "v1.2.3")
    git_repo.commit(
        {
            "range/a.yaml": m.configmap("untagged"),
            **{
                f"{app}/{file}": text for app in ("updated", "both") for file, text in chart.items()
            },
            "updated/.argocd-source.yaml": {
                "helm": {"parameters": [{"name": "tag", "value": "new", "forcestring": True}]}
            },
            "both/kustomization.yaml": {"resources": ["a.yaml"]},
            "both/a.yaml": m.configmap("kustomized"),
            "marked/a.yaml": m.configmap("unmarked"),
            "marked/b.yaml": skipped,
            "flat/a.yaml": m.configmap("top"),
            "flat/more/b.yaml": m.configmap("below"),
            "jsonnet/a.jsonnet": json.dumps(m.configmap("evaluated")),
        }
    )
    names = ("updated", "both", "marked", "flat", "jsonnet")
    apps = [application(name, url, here, name) for name in names]
    apps.append(application("range", url, here, "range", targetRevision="1.2.x"))
    migrate(convoy, kube, *apps, flags=["--checkout", f"{url}={git_repo.folder}"])

    def deployed():
        found = set(kube.names("configmaps")) - {"kube-root-ca.crt"}
        assert found == {"chart-new", "kustomized", "unmarked", "top", "evaluated", "tagged"}
        return True

    wait_for(deployed)


@pytest.mark.long
def test_waves_of_apps_wait_only_with_a_health_check(controller, convoy, kube, git_repo):
    here, url = kube.namespace, git_repo.url

    def in_wave(name, wave):
        app = application(name, url, here, name)
        return m.annotated(app, {"argocd.argoproj.io/sync-wave": str(wave)})

    git_repo.commit(
        {
            "root/first.yaml": in_wave("first", 0),
            "root/second.yaml": in_wave("second", 1),
            "first/web.yaml": m.deployment("web", "hold"),
            "second/a.yaml": m.configmap("second"),
            "third/a.yaml": m.configmap("third"),
        }
    )
    migrate(convoy, kube, application("root", url, here, "root"))
    wait_for(lambda: kube.exists("configmap", "second"))
    check = {"resource.customizations.health.argoproj.io_Application": "return {}"}
    kube.apply(m.configmap("argocd-cm", **check))
    git_repo.commit({"root/third.yaml": in_wave("third", 2)})
    fetch_again(kube)
    kube.wait_condition("release", "root", "Ready", "False", "WaitingForWaveHealth")
    assert not kube.exists("release", "third")
    kube.set_outcome("lab/web", "ok")
    wait_for(lambda: kube.exists("configmap", "third"))
