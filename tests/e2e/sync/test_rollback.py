"""Rollback by the controller: when it happens, what it deletes, and when it ends."""

from contextlib import closing

import pytest

from lab.sources import Sources
from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support.history import (
    ASSESSED,
    bad_wave,
    deploy,
    revision,
    source_down,
    wait_rolled_back,
)
from support.late_refusal import install_policy, refused

pytestmark = pytest.mark.usefixtures("controller")

HOOK = {"helm.sh/hook": "post-upgrade"}
RANDOM_CHART = """
apiVersion: v1
kind: ConfigMap
metadata: {name: app}
data: {v: "%s", salt: "{{ randAlphaNum 16 }}"}
"""


@pytest.fixture(autouse=True)
def late_refusals(kube):
    install_policy(kube)


def test_a_bad_revision_rolls_back_with_the_git_server_down(controller, kube, lab, audit, tmp_path):
    with closing(Sources(tmp_path / "sources", lab.pki)) as server:
        repo = server.git_repo("app")
        good = deploy(kube, repo, "OnReleaseFailure")
        bad = repo.commit(revision("2", m.job("check", "hold")))
        wait_for(lambda: kube.items("pods"))
    kube.wait_condition("gitrepository", "repo", "Ready", "False")
    kube.set_outcome("lab/check", "fail")
    wait_rolled_back(kube, good, bad)
    r.wait_data(kube, "app", v="1")
    assert not kube.exists("job", "check")

    audit.mark()
    controller.stop()
    controller.start()
    kube.delete("configmap", "app")
    r.wait_data(kube, "app", v="1")
    wait_rolled_back(kube, good, bad)
    assert [write.name for write in r.deployed_writes(audit)] == ["app"]


def test_a_failed_revision_is_tried_again_only_if_it_changes_or_someone_asks(
    controller, convoy, kube, git_repo, audit
):
    good = deploy(kube, git_repo, "OnWaveFailure")
    bad = git_repo.commit(revision("2", refused()))
    wait_rolled_back(kube, good, bad)
    audit.mark()
    controller.stop()
    same = git_repo.commit({"README.md": "The same objects"})
    controller.start()
    r.wait_held(kube, "RolledBack", commit=same)
    r.wait_fetches(git_repo, kube, 2)
    assert r.deployed_writes(audit) == []

    convoy.run("release", "sync", "app", "--timeout=30s", code=1)
    wait_rolled_back(kube, good, same)
    assert len(audit.writes(name="refused")) == 1
    r.wait_ready(kube, commit=git_repo.commit(revision("3")))


def test_a_random_value_does_not_make_a_failed_chart_new(controller, kube, git_repo, audit):
    def chart(version, *more):
        return m.chart("app", {"app.yaml": RANDOM_CHART % version, "more.yaml": list(more)})

    good = git_repo.commit(chart("1", m.service("fine")))
    content = {"type": "helm", "helm": {"releaseNamespace": kube.namespace}}
    policies = {
        "failurePolicy": {"rollback": "OnWaveFailure"},
        "retentionPolicy": {"keepHistory": 1},
    }
    kube.apply(
        r.git_source(git_repo), m.git_release("app", kube.namespace, content=content, **policies)
    )
    r.wait_ready(kube)
    first = kube.get("configmap", "app")["data"]
    wait_rolled_back(kube, good, git_repo.commit(chart("2", refused())))
    assert kube.get("configmap", "app")["data"] == first
    audit.mark()
    controller.stop()
    same = git_repo.commit()
    controller.start()
    r.wait_held(kube, "RolledBack", commit=same)
    assert r.deployed_writes(audit) == []


FAILURES = {
    "WaveFailed": bad_wave(),
    "ApplyFailed": [refused()],
    "HookFailed": [m.annotated(m.job("hook", "fail"), HOOK)],
    "SyncTimedOut": bad_wave("waitForHealthy", ""),
    "Unhealthy": [m.deployment("slow", "hold")],
}


@pytest.mark.parametrize("reason", FAILURES)
def test_each_failure_under_each_policy(kube, git_repo, reason):
    """One Release per policy, side by side, so that their time limits run together."""
    policies = {"never": "Never", "wave": "OnWaveFailure", "release": "OnReleaseFailure"}

    def commit(version, extra):
        def named(target, name):
            own = target["metadata"] | {"name": f"{name}-{target['metadata']['name']}"}
            return target | {"metadata": own}

        objects = [m.configmap("app", v=version), *extra]
        return git_repo.commit({f"{n}/all.yaml": [named(o, n) for o in objects] for n in policies})

    def release(name):
        return m.git_release(
            name,
            kube.namespace,
            (name,),
            failurePolicy={"rollback": policies[name]},
            syncPolicy={"timeout": "2s"} if reason == "SyncTimedOut" else {},
            healthAssessment=ASSESSED | ({"deadline": "1s"} if reason == "Unhealthy" else {}),
        )

    good = commit("1", [])
    kube.apply(r.git_source(git_repo), [release(name) for name in policies])
    for name in policies:
        r.wait_ready(kube, name)
    bad = commit("2", FAILURES[reason])
    staying = ["never", "wave"] if reason == "Unhealthy" else ["never"]
    for name in policies.keys() - staying:
        wait_rolled_back(kube, good, bad, name)
        r.wait_data(kube, f"{name}-app", v="1")
        r.wait_event(kube, reason, name)
    for name in staying:
        if reason == "Unhealthy":
            kube.wait_condition("release", name, "Healthy", "False", "HealthDeadlineExceeded")
        else:
            r.wait_held(kube, reason, name=name)
        r.wait_data(kube, f"{name}-app", v="2")


@pytest.mark.parametrize("prune", [False, True])
def test_a_rollback_deletes_only_what_the_failed_sync_created(kube, git_repo, prune):
    kept = m.annotated(m.configmap("kept"), {"helm.sh/resource-policy": "keep"})
    protected = m.annotated(m.deployment("protected"), {"convoy.kumodo.io/prune": "never"})
    kube.apply(m.configmap("adopted"))
    policy = {"prune": {"orphaned": prune}}
    good = deploy(kube, git_repo, "OnWaveFailure", m.configmap("dropped"), syncPolicy=policy)
    uids = {name: kube.uid("configmap", name) for name in ("app", "adopted", "dropped")}
    added = [m.configmap("created"), m.configmap("adopted"), kept, protected]
    bad = git_repo.commit(revision("2", *added, m.in_wave(refused(), 1)))
    wait_rolled_back(kube, good, bad)
    assert not kube.exists("configmap", "created")
    assert {name: kube.uid("configmap", name) for name in uids} == uids
    assert kube.exists("configmap", "kept")
    assert kube.exists("deployment", "protected")


def test_a_rollback_brings_back_what_the_failed_sync_pruned(kube, git_repo):
    good = deploy(kube, git_repo, "OnReleaseFailure", m.configmap("old"), syncPolicy=r.PRUNE)
    bad = git_repo.commit(revision("2", m.job("check", "hold")))
    kube.wait_gone("configmap", "old")
    kube.set_outcome("lab/check", "fail")
    wait_rolled_back(kube, good, bad)
    assert kube.exists("configmap", "old")


def test_a_failed_first_install_deletes_nothing(kube, git_repo, audit):
    git_repo.commit(revision("1", m.in_wave(refused(), 1)))
    release = m.git_release("app", kube.namespace, failurePolicy={"rollback": "OnReleaseFailure"})
    kube.apply(r.git_source(git_repo), release)
    r.wait_held(kube, "ApplyFailed", "refused")
    wait_for(lambda: r.status(kube)["retries"])
    assert kube.exists("configmap", "app")
    assert audit.writes(verb="delete") == []


def test_bad_revisions_in_a_row_go_back_to_the_last_good_one_and_a_revert_ends_it(
    kube, git_repo, audit
):
    deploy(kube, git_repo, "OnWaveFailure")
    good = git_repo.commit(revision("2"))
    r.wait_ready(kube, commit=good)
    waiting = git_repo.commit(revision("3", *bad_wave("waitForHealthy", "")))
    r.wait_held(kube, "WaitingForWaveHealth", commit=waiting)
    for version in ("4", "5"):
        bad = git_repo.commit(revision(version, m.configmap(f"new-{version}"), refused()))
        wait_rolled_back(kube, good, bad)
        r.wait_data(kube, "app", v="2")
        assert not kube.exists("configmap", f"new-{version}")
        assert not kube.exists("deployment", "slow")
    audit.mark()
    r.wait_ready(kube, commit=git_repo.commit(revision("2")))
    assert r.condition(kube, "app", "Applied")["status"] == "True"
    assert r.deployed_writes(audit) == []


def gated_web(tag):
    return [m.deployment("web", tag), m.in_wave(m.configmap("late", v=tag), 1, "waitForHealthy")]


def test_a_rollback_survives_a_kill_and_needs_no_source(controller, kube, git_repo):
    deploy(kube, git_repo, "OnWaveFailure")
    good = git_repo.commit(revision("2", *gated_web("good")))
    r.wait_ready(kube, commit=good)
    kube.set_outcome("lab/web:good", "hold")
    last = m.in_wave(refused(), 2)
    bad = git_repo.commit(revision("3", *gated_web("next"), m.configmap("new"), last))
    r.wait_held(kube, "RollingBack", "Deployment")
    controller.kill()
    with source_down(git_repo):
        controller.start()
        kube.set_outcome("lab/web:good", "ok")
        wait_rolled_back(kube, good, bad)
    r.wait_data(kube, "app", v="2")
    r.wait_data(kube, "late", v="good")
    assert not kube.exists("configmap", "new")


@pytest.mark.parametrize(
    "request_line", ["PATCH (?!.*dryRun).*/services/refused", "DELETE .*/configmaps/new"]
)
def test_a_kill_between_two_writes_changes_no_outcome(
    controller, kube, git_repo, fault_proxy, request_line
):
    controller.stop()
    controller.start("--kubeconfig", fault_proxy.kubeconfig)
    good = deploy(kube, git_repo, "OnWaveFailure")
    held = fault_proxy.hold(request_line)
    bad = git_repo.commit(revision("2", m.configmap("new"), m.in_wave(refused(), 1)))
    held.wait_hit()
    controller.kill()
    lease_over = {"convoy.kumodo.io/locked-until": "2000-01-01T00:00:00Z"}
    kube.patch("secret", "convoy.inventory.app", {"metadata": {"annotations": lease_over}})
    controller.start()
    wait_rolled_back(kube, good, bad)
    r.wait_data(kube, "app", v="1")
    assert not kube.exists("configmap", "new")


def test_a_rollback_that_fails_says_so_and_goes_no_further(kube, git_repo):
    deploy(kube, git_repo, "OnWaveFailure")
    good = git_repo.commit(revision("2", m.configmap("frozen", v="2")))
    r.wait_ready(kube, commit=good)
    frozen = m.configmap("frozen", v="3") | {"immutable": True}
    bad = git_repo.commit(revision("3", frozen, m.in_wave(refused(), 1)))
    r.wait_held(kube, "ApplyFailed", "rolling back to", good[:7], "immutable")
    wait_for(lambda: r.status(kube)["retries"])
    r.wait_data(kube, "app", v="2")
    kube.delete("configmap", "frozen")
    wait_rolled_back(kube, good, bad)
    r.wait_data(kube, "frozen", v="2")
