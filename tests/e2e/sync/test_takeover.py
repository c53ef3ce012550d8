"""Taking over what kubectl, Helm, Argo CD or Flux deployed."""

import json
from base64 import b64decode

import pytest

from lab.files import to_yaml, write_files
from lab.tools import run
from support import manifests as m
from support import releases as r
from support.app import with_metadata

pytest_plugins = ["support.app", "support.deployer"]

KINDS = ("deployment", "service", "configmap")
ARGO_MARKS = {
    "labels": {"app.kubernetes.io/instance": "shop"},
    "annotations": {"argocd.argoproj.io/tracking-id": "shop:apps/Deployment:shop/web"},
}
FLUX_MARKS = {"labels": {"kustomize.toolkit.fluxcd.io/name": "shop"}}
TOOLS = {
    "kubectl": ([], {}),
    "kubectl server side": (["--server-side"], {}),
    "argo": (["--field-manager=argocd-controller"], ARGO_MARKS),
    "argo server side": (["--server-side", "--field-manager=argocd-controller"], ARGO_MARKS),
    "flux": (["--server-side", "--field-manager=kustomize-controller"], FLUX_MARKS),
    "fleet": (["--field-manager=fleetagent"], {"labels": {"objectset.rio.cattle.io/hash": "1"}}),
}


def shop(*, extras=True, **spec):
    """The extras are a field, a list item and a key, which a later revision drops."""
    web = m.deployment("web", **spec)
    if extras:
        web["spec"]["revisionHistoryLimit"] = 3
        web["spec"]["template"]["spec"]["containers"][0]["env"] = [{"name": "OLD", "value": "1"}]
    return [web, m.service("web"), m.configmap("web", key="1", **({"old": "1"} if extras else {}))]


def identities(kube):
    kube.kubectl("rollout", "status", "deployment/web", "--timeout=60s")
    running = [item for kind in ("replicasets", "pods") for item in kube.items(kind, "app=web")]
    return [kube.uid(kind, "web") for kind in KINDS] + [i["metadata"]["uid"] for i in running]


def scale_by_hand(kube):
    kube.kubectl("scale", "deployment/web", "--replicas=2")


def assert_only_our_marks(kube):
    for kind in KINDS:
        metadata = kube.get(kind, "web")["metadata"]
        marks = {*metadata["labels"], *metadata["annotations"]}
        assert marks - {"deployment.kubernetes.io/revision"} == {
            "convoy.kumodo.io/owner",
            "convoy.kumodo.io/release",
        }


def assert_extras_are_gone(kube):
    spec = kube.get("deployment", "web")["spec"]
    assert (spec["replicas"], spec["revisionHistoryLimit"]) == (2, 10)
    assert "env" not in spec["template"]["spec"]["containers"][0]
    assert kube.get("configmap", "web")["data"] == {"key": "1"}


def helm_install(kube, chart, *flags):
    run("helm", "install", "app", chart, "-n", kube.namespace, *flags, env=kube.env)


def shop_chart(**options):
    on_install = m.annotated(m.job("seed"), {"helm.sh/hook": "pre-install"})
    on_upgrade = m.annotated(m.job("migrate"), {"helm.sh/hook": "pre-install,pre-upgrade"})
    objects = to_yaml(shop(**options), on_install, on_upgrade)
    return m.chart("app", {"all.yaml": objects})


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.long
def test_no_pod_restarts_and_no_field_is_left_behind_by(tool, app, kube):
    flags, marks = TOOLS[tool]
    theirs = [with_metadata(target, **marks) for target in shop(replicas=1)]
    kube.kubectl("apply", *flags, "-f", "-", stdin=to_yaml(theirs))
    scale_by_hand(kube)
    before = identities(kube)
    assert "3 adopted" in app.apply(shop()).output
    assert identities(kube) == before
    assert_only_our_marks(kube)
    app.apply(shop(extras=False))
    assert_extras_are_gone(kube)


def test_a_count_that_the_earlier_tool_set_and_a_restart_by_hand_stay(deployer, kube):
    kube.apply(shop(replicas=2))
    restarted = {"annotations": {"kubectl.kubernetes.io/restartedAt": "2026-01-01T00:00:00Z"}}
    kube.patch("deployment", "web", {"spec": {"template": {"metadata": restarted}}})
    before = kube.get("deployment", "web")["spec"]
    deployer.deploy(shop())
    assert kube.get("deployment", "web")["spec"] == before


@pytest.mark.parametrize("server_side", ["true", "false"])
@pytest.mark.long
def test_a_helm_release_is_taken_over_as_an_upgrade(server_side, convoy, kube, tmp_path):
    chart = write_files(tmp_path / "chart", shop_chart())
    helm_install(kube, chart, f"--server-side={server_side}")
    scale_by_hand(kube)
    before, seed, migrate = identities(kube), kube.uid("job", "seed"), kube.uid("job", "migrate")
    convoy.run("apply", "app", "--chart", chart)
    assert identities(kube) == before
    assert kube.uid("job", "seed") == seed
    assert kube.uid("job", "migrate") != migrate
    assert_only_our_marks(kube)
    convoy.run("apply", "app", "--chart", write_files(chart, shop_chart(extras=False)))
    assert_extras_are_gone(kube)


def test_the_controller_takes_over_a_helm_release(controller, kube, helm_repo, tmp_path):
    helm_install(kube, write_files(tmp_path / "chart", shop_chart()))
    scale_by_hand(kube)
    before, seed = identities(kube), kube.uid("job", "seed")
    helm_repo.publish(shop_chart())
    kube.apply(m.cluster(), m.helm_registry(helm_repo.url), m.helm_release("app", kube.namespace))
    r.wait_ready(kube)
    assert identities(kube) == before
    assert kube.uid("job", "seed") == seed
    assert_only_our_marks(kube)


@pytest.mark.parametrize("change", ["none", "values", "template"])
def test_random_values_outlast_a_takeover_of_the_same_chart(change, convoy, kube, tmp_path):
    def chart(user):
        login = m.secret("login", url=user + ":{{ randAlpha 12 }}@{{ .Values.host }}")
        web = m.deployment("web")
        web["spec"]["template"]["metadata"]["annotations"] = {"roll": "{{ uuidv4 }}"}
        return write_files(tmp_path / "chart", m.chart("app", {"all.yaml": [login, web]}))

    def state():
        url = b64decode(kube.get("secret", "login")["data"]["url"]).decode()
        return url, kube.get("deployment", "web")["spec"]["template"]

    values = write_files(tmp_path / "values", {"a": {"host": "a"}, "b": {"host": "b"}})
    helm_install(kube, chart("me"), "--values", values / "a")
    before = state()
    edited = chart("you" if change == "template" else "me")
    host = "b" if change == "values" else "a"
    convoy.run("apply", "app", "--chart", edited, "--values", values / host)
    url, _ = after = state()
    assert (after == before) == (change == "none")
    assert url.startswith("you" if change == "template" else "me") and url.endswith(host)


def test_an_adoption_that_was_cut_short_is_finished_by_the_next_sync(app, kube, fault_proxy):
    kube.apply(shop(replicas=2))
    handover = fault_proxy.hold(r"PATCH .*/deployments/web\?fieldManager=convoy$")
    first = app.using("--kubeconfig", fault_proxy.kubeconfig).start(shop(extras=False))
    handover.wait_hit()
    first.stop()
    app.apply(shop(extras=False))
    assert_only_our_marks(kube)
    assert_extras_are_gone(kube)


def test_diff_shows_what_an_adoption_removes_and_that_it_is_no_install(app, kube, audit):
    kube.apply(shop(replicas=2))
    seed = m.annotated(m.job("seed"), {"helm.sh/hook": "pre-install"})
    plan = json.loads(app.using("-o", "json").diff(shop(extras=False), seed, code=1).stdout)["plan"]
    assert [step["action"] for step in plan] == ["adopt"] * 3
    assert audit.writes() == []
    app.apply(shop(extras=False), seed)
    for step in plan:
        live = kube.get(step["kind"], "web")
        assert [step["after"].get(key) for key in ("spec", "data")] == [
            live.get(key) for key in ("spec", "data")
        ]
