"""A hook runs once per sync, wherever convoy is stopped."""

import pytest

from support import manifests as m
from support import releases as r

pytest_plugins = ["support.app"]

STEPS = ["before-create", "after-create", "before-cleanup", "after-cleanup", "after-account"]


def content(name):
    marks = {"helm.sh/hook": "pre-install", "helm.sh/hook-delete-policy": "hook-succeeded"}
    hooks = [m.manifest("v1", "ServiceAccount", name), m.job(name)]
    return [m.configmap(name), *(m.annotated(hook, marks) for hook in hooks)]


def stall(fault_proxy, name):
    """Holds convoy at the step that the name ends in."""
    method = "DELETE" if name.endswith("cleanup") else "PATCH"
    kind = "serviceaccounts" if name.endswith("account") else "jobs"
    request = f"{method} .*/{kind}/{name}"
    if "after" in name:
        fault_proxy.drop(request, served=True)
    return fault_proxy.hold(request)


def assert_ran_once(kube, audit, names):
    made = [write.name for write in audit.writes(resource="jobs") if write.code == 201]
    assert sorted(made) == sorted(names)
    assert kube.names("configmaps", "convoy.kumodo.io/owner") == sorted(names)
    assert kube.names("jobs") + kube.names("serviceaccounts", "convoy.kumodo.io/owner") == []


@pytest.mark.early
def test_a_hook_runs_once_across_a_kill_at_each_step(
    app, stopped_controller, kube, git_repo, audit, fault_proxy
):
    """All side by side, as each killed process leaves a lock that has to run out."""
    commands, releases = ([f"{way}-{step}" for step in STEPS] for way in ("apply", "release"))
    stalls = [stall(fault_proxy, name) for name in commands + releases]
    git_repo.commit({f"{name}/all.yaml": content(name) for name in releases})
    kube.apply(r.git_source(git_repo), [r.folder_release(kube, name) for name in releases])
    proxied = app.using("--kubeconfig", fault_proxy.kubeconfig)
    doomed = [proxied.named(name).start(content(name)) for name in commands]
    stopped_controller.start("--kubeconfig", fault_proxy.kubeconfig)
    for rule in stalls:
        rule.wait_hit()
    for process in (*doomed, stopped_controller):
        process.kill()

    stopped_controller.start()
    again = [app.named(name).start(content(name)) for name in commands]
    assert [process.wait() for process in again] == [0] * len(STEPS)
    for name in releases:
        r.wait_ready(kube, name)
    assert_ran_once(kube, audit, commands + releases)


def test_a_signal_during_the_create_is_no_failure_of_the_hook(app, kube, audit, fault_proxy):
    name = "after-create"
    rule = stall(fault_proxy, name)
    first = app.named(name).using("--kubeconfig", fault_proxy.kubeconfig).start(content(name))
    rule.wait_hit()
    first.stop()
    app.named(name).apply(content(name))
    assert_ran_once(kube, audit, [name])
