"""Nothing counts as done before it is, and a Release does not wait for itself."""

import pytest

from lab.files import to_yaml
from lab.wait import wait_for
from support import manifests as m
from support import releases as r

pytest_plugins = ["support.app"]


def gated_widget(kube, strategy):
    group = f"{kube.namespace}.test"
    widget = m.manifest(f"{group}/v1", "Widget", "w")
    return [m.crd(group, status=True), widget, m.in_wave(m.configmap("after"), 1, strategy)]


def test_a_gate_waits_for_a_new_resources_first_status(app, kube):
    apply = app.start(*gated_widget(kube, "waitForHealthy"))
    apply.wait_output("its controller has 30s to write a status")
    assert not kube.exists("configmap", "after")
    kube.patch(f"widgets.{kube.namespace}.test", "w", {"status": {"size": 1}}, "status")
    wait_for(lambda: kube.exists("configmap", "after"), timeout=15)
    assert apply.wait() == 0


@pytest.mark.long
def test_a_resource_that_never_gets_a_status_passes_the_default_limit(app, kube):
    output = app.apply(*gated_widget(kube, "waitForHealthyWithTimeout")).output
    assert "its controller has 30s to write a status" in output


def test_a_workflow_hook_is_waited_for(app, kube):
    kube.apply(m.crd("argoproj.io", "Workflow", ("v1alpha1",)))
    kube.wait_condition("crd", "workflows.argoproj.io", "Established", "True")
    workflow = m.manifest("argoproj.io/v1alpha1", "Workflow", "migrate")
    hook = m.annotated(workflow, {"argocd.argoproj.io/hook": "PreSync"})
    for phase, code in [("Failed", 1), ("Succeeded", 0)]:
        apply = app.start(hook, m.configmap("app"))
        apply.wait_output("has not started yet")
        assert not kube.exists("configmap", "app")
        kube.patch("workflows.argoproj.io", "migrate", {"status": {"phase": phase}})
        assert apply.wait() == code
    assert kube.exists("configmap", "app")


def test_a_release_that_deploys_itself_is_ready_and_can_be_deleted(controller, kube, git_repo):
    release = r.folder_release(kube, "app", prune={"orphaned": True})
    child = r.folder_release(kube, "child")
    child["spec"]["syncPolicy"] = {"waveStrategy": {"wave": 1, "strategy": "waitForHealthy"}}
    base = r.folder_release(kube, "base", waveStrategy={"wave": -1})
    itself = [m.cluster(), m.git_repository(git_repo.url), release]
    files = {"app/config.yaml": m.configmap("config"), "child/c.yaml": m.configmap("of-child")}
    files |= {"app/base.yaml": base, "base/b.yaml": m.configmap("of-base")}
    commit = git_repo.commit(files | {"app/self.yaml": to_yaml(*itself, child)})
    kube.apply(*itself)
    wait_for(lambda: kube.exists("configmap", "of-child"))
    r.wait_ready(kube, commit=commit)

    r.wait_ready(kube, commit=git_repo.commit({"app/self.yaml": None}))
    for kept in itself:
        live = kube.get(kept["kind"].lower(), kept["metadata"]["name"])
        assert "deletionTimestamp" not in live["metadata"]
    r.wait_ready(kube, commit=git_repo.commit({"app/self.yaml": to_yaml(*itself)}))
    kube.delete("release", "app")
    kube.wait_gone("release", "app")
    assert not kube.exists("configmap", "config")
