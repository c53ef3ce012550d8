"""A commit costs what it changed."""

import shutil
import socket

import pytest

from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support import sources as s

SPY = '#!/bin/sh\necho "$@" >> {log}\nexec {program} "$@"\n'


@pytest.fixture
def spied(stopped_controller, convoy, tmp_path):
    """Starts the controller, and gives the number of runs of a program so far."""
    for name in ("kustomize", "helm"):
        program = shutil.which(name, path=convoy.env["PATH"])
        (tmp_path / name).write_text(SPY.format(log=tmp_path / f"{name}.log", program=program))
        (tmp_path / name).chmod(0o755)
        (tmp_path / f"{name}.log").touch()

    class Spied:
        def start(self):
            stopped_controller.start(env={"PATH": f"{tmp_path}:{convoy.env['PATH']}"})

        def runs(self, name="kustomize"):
            return len((tmp_path / f"{name}.log").read_text().splitlines())

    return Spied()


def overlay(name, value="1"):
    kustomization = {"resources": ["a.yaml", "../base"], "namePrefix": f"{name}-"}
    return {
        f"{name}/kustomization.yaml": kustomization,
        f"{name}/a.yaml": m.configmap("a", v=value),
    }


def base(value):
    return {
        "base/kustomization.yaml": {"resources": ["b.yaml"]},
        "base/b.yaml": m.configmap("b", v=value),
    }


def kustomized(kube, name, **spec):
    release = s.git_release(kube, name, kustomize={"path": name, "targetNamespace": kube.namespace})
    release["spec"] |= spec
    return release


def wait_all_at(kube, commit):
    def revisions():
        return {each["status"]["appliedRevision"][-7:] for each in kube.items("releases")}

    wait_for(lambda: revisions() == {commit[:7]})


def test_only_what_read_a_change_is_rendered(spied, stopped_controller, kube, git_repo):
    first = git_repo.commit(base("1") | overlay("one") | overlay("two"))
    kube.apply(r.git_source(git_repo), kustomized(kube, "one"), kustomized(kube, "two"))
    spied.start()
    wait_all_at(kube, first)
    assert spied.runs() == 2
    wait_all_at(kube, git_repo.commit(overlay("one", "2") | {"two/README": "unread"}))
    assert spied.runs() == 3
    wait_all_at(kube, git_repo.commit(base("2")))
    assert spied.runs() == 5

    stopped_controller.stop()
    meanwhile = git_repo.commit(overlay("two", "2"))
    spied.start()
    wait_all_at(kube, meanwhile)
    assert spied.runs() == 6
    assert kube.get("configmap", "two-a")["data"] == {"v": "2"}
    # Both what was rendered and what was recalled still notice a file that appears.
    wait_all_at(kube, git_repo.commit({"README": "unread"}))
    commit = git_repo.commit({"base/kustomization.yml": {}})
    for name in ("one", "two"):
        r.wait_held(kube, "RenderFailed", "keep one", name=name, commit=commit)


def test_what_uses_the_commit_follows_each(controller, kube, git_repo):
    chart = m.chart("app", {"a.yaml": m.configmap("a", v="v{{ .Chart.Version }}")})
    git_repo.commit({f"chart/{path}": text for path, text in chart.items()})
    settings = {"path": "chart", "reconcileStrategy": "Revision"}
    kube.apply(r.git_source(git_repo), s.git_release(kube, helm=settings))
    r.wait_ready(kube)
    commit = git_repo.commit({"README": "unread"})
    r.wait_data(kube, "a", v=f"v1.0.0+{commit[:12]}")


def test_the_writes_of_a_commit(controller, kube, git_repo, audit):
    names = [f"app-{number}" for number in range(16)]

    def app(name, value):
        return {f"{name}/a.yaml": [m.configmap(f"{name}-{n}", v=value) for n in range(4)]}

    releases = [r.folder_release(kube, name) for name in names]
    for release in releases:
        del release["spec"]["healthAssessment"]
        release["spec"]["retentionPolicy"] = {"keepHistory": 1}
    first = git_repo.commit({path: text for name in names for path, text in app(name, "1").items()})
    kube.apply(r.git_source(git_repo), *releases)
    wait_all_at(kube, first)
    wait_for(lambda: len([e for e in kube.items("events") if e["reason"] == "Applied"]) == 16)
    audit.mark()
    for number in range(3):
        git_repo.commit({"README": str(number)})
    last = git_repo.commit(app("app-0", "2"))
    wait_all_at(kube, last)
    writes = [write for write in audit.writes() if write.namespace == kube.namespace]
    changed = [write for write in writes if "app-0" in (write.name or "")]
    assert sorted(w.resource for w in changed if w.resource != "releases") == [
        *["configmaps"] * 4,
        *["secrets"] * 2,
    ]
    others = [write for write in writes if write not in changed]
    assert {write.resource for write in others} == {"releases"}
    # A stalled machine may take seconds between two commits.
    assert 15 <= len(others) < 15 * 3


def test_equal_charts_are_rendered_once_unless_random(spied, kube, git_repo, members):
    plain = m.chart("plain", {"a.yaml": m.configmap("plain")})
    random = m.chart("random", {"a.yaml": m.configmap("random", v="a{{ randAlpha 20 }}")})
    charts = {"plain": plain, "random": random}
    git_repo.commit({f"{n}/{path}": text for n, c in charts.items() for path, text in c.items()})
    spied.start()
    for site, member in zip(("east", "west"), members, strict=True):
        member.register(site)
        kube.wait_condition("cluster", site, "Ready")
    kube.apply(r.git_source(git_repo))
    for chart, runs in (("plain", 1), ("random", 3)):
        settings = {"path": chart, "releaseName": chart, "releaseNamespace": kube.namespace}
        releases = [
            s.git_release(kube, f"{chart}-{site}", helm=settings) for site in ("east", "west")
        ]
        for release, site in zip(releases, ("east", "west"), strict=True):
            release["spec"]["clusterRef"] = {"name": site}
        kube.apply(*releases)
        for release in releases:
            r.wait_ready(kube, release["metadata"]["name"])
        assert spied.runs("helm") == runs
    east, west = (member.kube.get("configmap", "random")["data"] for member in members)
    assert east != west


def test_a_silent_host_holds_no_other_pruning(controller, kube, git_repo):
    git_repo.commit({"app/a.yaml": m.configmap("a"), "app/b.yaml": m.configmap("b")})
    kube.apply(r.git_source(git_repo), r.folder_release(kube, "app", **r.PRUNE))
    r.wait_ready(kube)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/repo"
        kube.apply(m.git_repository(url, "silent"), s.git_release(kube, "other", "silent"))
        r.wait_held(kube, "WaitingForSource", name="other")
        git_repo.commit({"app/b.yaml": None})
        kube.wait_gone("configmap", "b")
        assert r.condition(kube, "other", "Applied")["reason"] == "WaitingForSource"
