"""`convoy apply --rollback`, and `convoy release rollback` with no controller."""

import pytest

from support import manifests as m
from support.history import bad_wave
from support.late_refusal import install_policy, refused

pytest_plugins = ["support.app"]

ROLLBACK = "--rollback=on-release-failure"
FAILURES = {
    "wave limit": bad_wave(),
    "refused write": [m.in_wave(refused(), 1)],
    "hook": [m.annotated(m.job("hook", "fail"), {"helm.sh/hook": "post-upgrade"})],
    "health": [m.job("check", "fail")],
}


@pytest.fixture(autouse=True)
def late_refusals(kube):
    install_policy(kube)


def version(kube):
    return kube.get("configmap", "app")["data"]["v"]


@pytest.mark.parametrize("failure", FAILURES)
def test_a_failed_apply_is_undone_and_still_fails(app, kube, failure):
    app.apply(m.configmap("app", v="1"))
    kube.apply(m.configmap("adopted"))
    protected = m.annotated(m.configmap("protected"), {"convoy.kumodo.io/prune": "never"})
    added = [m.configmap("created"), m.configmap("adopted"), protected]
    app.using(ROLLBACK).apply(m.configmap("app", v="2"), *added, *FAILURES[failure], code=1)
    assert version(kube) == "1"
    assert {"adopted", "protected", "created"} & set(kube.names("configmaps")) == {
        "adopted",
        "protected",
    }


def test_an_apply_that_runs_out_of_time_is_undone(app, kube):
    app.apply(m.configmap("app", v="1"))
    hurried = app.using(ROLLBACK, "--timeout=3s")
    hurried.apply(m.configmap("app", v="2"), m.deployment("slow", "hold"), code=1)
    assert version(kube) == "1"
    assert not kube.exists("deployment", "slow")


def test_on_wave_failure_leaves_what_is_only_unhealthy(app, kube):
    app.apply(m.configmap("app", v="1"))
    lenient = app.using("--rollback=on-wave-failure")
    lenient.apply(m.configmap("app", v="2"), *FAILURES["health"], code=1)
    assert version(kube) == "2"


def test_a_failed_first_apply_deletes_nothing(app, kube, audit):
    app.using(ROLLBACK).apply(m.configmap("app", v="1"), *FAILURES["refused write"], code=1)
    assert version(kube) == "1"
    assert audit.writes(verb="delete") == []


def test_a_failed_apply_stays_until_it_is_rolled_back(app, convoy, kube):
    app.apply(m.configmap("app", v="1"))
    for attempt in "23":
        added = m.configmap(f"new-{attempt}")
        app.apply(m.configmap("app", v=attempt), added, *FAILURES["refused write"], code=1)
    assert version(kube) == "3"
    convoy.run("release", "rollback", "app", "--timeout=30s")
    assert version(kube) == "1"
    assert not {"new-2", "new-3"} & set(kube.names("configmaps"))
