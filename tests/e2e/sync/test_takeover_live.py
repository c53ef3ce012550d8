"""Takeovers from the real Flux and the real Argo CD, by the steps of docs/start/takeover.md."""

import pytest

from lab.peers import ArgoCd, Flux, peers_folder
from lab.tools import run
from lab.wait import wait_for
from support import manifests as m

pytestmark = [pytest.mark.long, pytest.mark.private_lab]

PATIENCE = 120
SOURCE = "source.toolkit.fluxcd.io/v1"


@pytest.fixture
def start_peer(lab):
    started = []

    def start(kind):
        folder = peers_folder(*kind.PROGRAMS)
        if not folder:
            pytest.skip(f"$CONVOY_PEERS has no {kind.NAME}")
        started.append(kind(lab, folder))
        started[-1].start()
        return started[-1]

    yield start
    for peer in started:
        peer.stop()


def within(namespace, api, kind, name, **spec):
    return m.manifest(api, kind, name, spec=spec) | {
        "metadata": {"name": name, "namespace": namespace}
    }


def web_files(tag):
    generator = {"name": "web", "literals": ["token=from-git"]}
    web = m.deployment("web", tag, replicas=2)
    web["spec"]["template"]["spec"]["containers"][0]["envFrom"] = [{"secretRef": {"name": "web"}}]
    return {
        "apps/web/kustomization.yaml": {"resources": ["web.yaml"], "secretGenerator": [generator]},
        "apps/web/web.yaml": [web, m.service("web")],
    }


def db_chart(password):
    db = m.deployment("db", "{{ .Values.tag }}")
    checksum = "{{ include (print $.Template.BasePath `/login.yaml`) . | sha256sum }}"
    db["spec"]["template"]["metadata"]["annotations"] = {"checksum": checksum}
    return m.chart("db", {"login.yaml": m.secret("db", password=password), "db.yaml": db})


def state(shop):
    """Once the apps run: every Pod, and every Secret with its content."""
    for name in ("web", "db"):
        assert shop.get("deployment", name)["status"]["readyReplicas"]
    pods = {each["metadata"]["uid"] for each in shop.items("pods")}
    assert len(pods) == 3
    secrets = [each for each in shop.items("secrets") if "kumodo.io" not in each["type"]]
    return pods, {each["metadata"]["uid"]: each["data"] for each in secrets}


def take_over(convoy, controller, home, repo, root, releases):
    controller.start()
    imported = convoy.run(
        "import", "-f", repo.folder / root, "--checkout", f"{repo.url}={repo.folder}"
    )
    home.kubectl("apply", "-f", "-", stdin=imported.stdout)

    def all_ready():
        found = home.lab.api.get("/apis/core.convoy.kumodo.io/v1alpha1/releases")["items"]
        ready = {
            each["metadata"]["name"]: (condition["status"], condition["message"])
            for each in found
            for condition in each["status"]["conditions"]
            if condition["type"] == "Ready"
        }
        assert [status for status, _ in ready.values()] == ["True"] * releases, ready
        return True

    wait_for(all_ready, timeout=PATIENCE)


def assert_commits_are_deployed(repo, shop):
    repo.commit(web_files("2"))
    # In place of a webhook, as Argo CD's apps are polled every three minutes.
    request = "convoy.kumodo.io/sync-requested-at=now"
    shop.kubectl("annotate", "gitrepositories.source.convoy.kumodo.io", "-A", "--all", request)

    def image():
        return shop.get("deployment", "web")["spec"]["template"]["spec"]["containers"][0]["image"]

    wait_for(lambda: image().endswith(":2"), timeout=PATIENCE)


def test_from_flux(start_peer, lab, kube, convoy, stopped_controller, git_repo, helm_repo):
    flux = start_peer(Flux)
    home, shop = kube.within(flux.NAMESPACE), kube.within("shop")

    def kustomization(name, path, **spec):
        source = {"kind": "GitRepository", "name": "flux-system"}
        api = "kustomize.toolkit.fluxcd.io/v1"
        usual = {"interval": "10m", "prune": True, "path": path, "sourceRef": source}
        return within(flux.NAMESPACE, api, "Kustomization", name, **usual, **spec)

    git = {"url": git_repo.url, "interval": "1s", "ref": {"branch": "main"}}
    root = [
        within(flux.NAMESPACE, SOURCE, "GitRepository", "flux-system", **git),
        kustomization("flux-system", "./clusters/lab"),
    ]
    chart = {"chart": "db", "sourceRef": {"kind": "HelmRepository", "name": "charts"}}
    settings = {"interval": "10m", "chart": {"spec": chart}, "values": {"tag": "v${version}"}}
    helm_repo.publish(db_chart("{{ randAlpha 16 }}"))
    git_repo.commit(
        web_files("1")
        | {
            "clusters/lab/flux-system/gotk-sync.yaml": root,
            "clusters/lab/apps.yaml": [
                kustomization("db", "./apps/db", postBuild={"substitute": {"version": "1"}}),
                kustomization(
                    "web", "./apps/web", targetNamespace="shop", dependsOn=[{"name": "db"}]
                ),
            ],
            "apps/db/all.yaml": [
                m.manifest("v1", "Namespace", "shop"),
                within("shop", SOURCE, "HelmRepository", "charts", url=helm_repo.url),
                within("shop", "helm.toolkit.fluxcd.io/v2", "HelmRelease", "db", **settings),
            ],
        }
    )
    home.apply(root)
    shop_release = "helmreleases/db", "--for=condition=Ready", f"--timeout={PATIENCE}s"
    wait_for(lambda: state(shop), timeout=PATIENCE)
    shop.kubectl("wait", *shop_release)
    before = state(shop)

    flux.stop()
    take_over(convoy, stopped_controller, home, git_repo, "clusters/lab", releases=4)
    assert state(shop) == before
    # The installation has these labels, by which flux finds its CRDs.
    marks = "app.kubernetes.io/part-of=flux", "app.kubernetes.io/instance=flux-system"
    crds = [name for name in kube.names("customresourcedefinitions") if "fluxcd" in name]
    kube.kubectl("label", "crd", *crds, *marks)
    run("flux", "uninstall", "--keep-namespace", "--silent", env=flux.env)
    wait_for(lambda: not set(crds) & set(kube.names("customresourcedefinitions")), timeout=PATIENCE)
    assert state(shop) == before
    assert_commits_are_deployed(git_repo, shop)


def test_from_argo_cd(start_peer, lab, kube, convoy, stopped_controller, git_repo, helm_repo):
    argo = start_peer(ArgoCd)
    home, shop = kube.within(argo.NAMESPACE), kube.within("shop")
    api = "argoproj.io/v1alpha1"

    def application(name, namespace, source):
        app = within(
            argo.NAMESPACE,
            api,
            "Application",
            name,
            project="default",
            source=source,
            destination={"server": "https://kubernetes.default.svc", "namespace": namespace},
            syncPolicy={"automated": {"prune": True}, "syncOptions": ["CreateNamespace=true"]},
        )
        app["metadata"]["finalizers"] = ["resources-finalizer.argocd.argoproj.io"]
        return app

    def folder(path):
        return {"repoURL": git_repo.url, "targetRevision": "HEAD", "path": path}

    chart = {"repoURL": helm_repo.url, "chart": "db", "targetRevision": "1.x"}
    root = application("root", argo.NAMESPACE, folder("argocd"))
    helm_repo.publish(db_chart("{{ .Values.password }}"))
    values = {"helm": {"valuesObject": {"tag": "v1", "password": "from-git"}}}
    children = [
        application("web", "shop", folder("apps/web")),
        application("db", "shop", chart | values),
    ]
    git_repo.commit(web_files("1") | {"root.yaml": root, "argocd/apps.yaml": children})
    everything = {
        "sourceRepos": ["*"],
        "destinations": [{"server": "*", "namespace": "*"}],
        "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
    }
    home.apply(within(argo.NAMESPACE, api, "AppProject", "default", **everything), root)
    before = wait_for(lambda: state(shop), timeout=PATIENCE)

    argo.stop()
    take_over(convoy, stopped_controller, home, git_repo, "root.yaml", releases=3)
    assert state(shop) == before
    for name in ("root", "web", "db"):
        home.kubectl(
            "patch", "applications", name, "--type=merge", "-p", '{"metadata":{"finalizers":null}}'
        )
    kube.kubectl("delete", "crd", "applications.argoproj.io", "appprojects.argoproj.io")
    assert state(shop) == before
    assert_commits_are_deployed(git_repo, shop)
