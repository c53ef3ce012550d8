"""syncPolicy.retryBackoff."""

import itertools
import os
from pathlib import Path

import pytest

from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support.history import bad_wave, revision
from support.late_refusal import install_policy, refused

pytestmark = pytest.mark.usefixtures("controller")

QUICK = {"initial": "200ms", "max": "200ms"}


def declare(kube, git_repo, *objects, lifecycle=None, **policy):
    git_repo.commit(revision("1", *objects))
    release = m.git_release("app", kube.namespace, syncPolicy=policy)
    kube.apply(r.git_source(git_repo), release | {"lifecycle": lifecycle or {}})


def hook(name, tag="1"):
    return {"name": name, "jobTemplate": {"spec": m.job(name, tag)["spec"]}}


def test_the_wait_grows_by_the_factor_up_to_the_cap(kube, git_repo, audit):
    backoff = {"initial": "100ms", "factor": 3, "max": "1s"}
    install_policy(kube)
    declare(kube, git_repo, refused(), retryBackoff=backoff)
    wait_for(lambda: r.status(kube)["retries"] >= 5)
    times = [write.received for write in audit.writes(name="refused")]
    gaps = [later - earlier for earlier, later in itertools.pairwise(times)]
    assert all(gap >= least for gap, least in zip(gaps, [0.1, 0.3, 0.9, 1, 1], strict=False))
    assert gaps[4] < 6, "without the cap it would be 8.1 s"


def test_a_retry_runs_only_the_hook_that_failed(kube, git_repo, audit):
    lifecycle = {
        "preSync": [hook("before")],
        "postSync": [hook("first"), hook("flaky", "fail")],
        "syncFailed": [hook("alarm")],
    }
    declare(kube, git_repo, lifecycle=lifecycle, retryBackoff=QUICK)
    wait_for(lambda: r.status(kube)["retries"] >= 2)
    kube.set_outcome("lab/flaky", "ok")
    r.wait_ready(kube)
    made = [write.name for write in audit.writes(resource="jobs", code=201)]
    assert [name for name in made if name != "app-flaky"] == [
        "app-before",
        "app-first",
        "app-alarm",
    ]
    assert made.count("app-flaky") >= 2


def test_a_wave_that_passed_its_limit_is_retried_only_if_asked_for(kube, git_repo):
    declare(kube, git_repo, *bad_wave())
    r.wait_held(kube, "WaveFailed")
    kube.set_outcome("lab/slow", "ok")
    kube.wait_condition("deployment", "slow", "Available")
    r.wait_fetches(git_repo, kube, 2)
    assert not kube.exists("configmap", "after")
    kube.patch("release", "app", {"spec": {"syncPolicy": {"retryBackoff": QUICK}}})
    r.wait_ready(kube)
    assert kube.exists("configmap", "after")


def processor_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def test_a_retry_that_a_newer_revision_holds_back_costs_nothing(controller, kube, git_repo, audit):
    order = {"waveStrategy": {"wave": 1}}
    install_policy(kube)
    declare(kube, git_repo, refused(), retryBackoff=QUICK, **order)
    wait_for(lambda: r.status(kube)["retries"])
    kube.apply(r.folder_release(kube, "absent"))
    r.wait_held(kube, "WaitingForClusterWave", commit=git_repo.commit(revision("2")))
    audit.mark()
    before = processor_seconds(controller.process)
    r.wait_fetches(git_repo, kube, 6)
    assert processor_seconds(controller.process) - before < 0.5
    assert r.deployed_writes(audit) == []
