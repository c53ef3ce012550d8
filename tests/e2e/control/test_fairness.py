"""What hangs, or is huge, holds up nothing else."""

import shutil
import threading
from contextlib import closing
from pathlib import Path

import pytest

from lab.git import serve_git
from lab.serving import serve_http
from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support import sources as s

# Releases of the controller's own cluster that are worked on at once.
WIDTH = 16
WINDOW = 64
GIT_WORKERS = 16
RENDERERS = 4


class GitServer:
    """Serves the lab's repositories, but hangs on, or refuses, the requests that hold `marker`."""

    def __init__(self, root, marker, status=None):
        self.hits = 0
        self.resumed = threading.Event()

        def route(exchange):
            if marker in exchange.path.encode() + exchange.body and not self.resumed.is_set():
                self.hits += 1
                if status:
                    exchange.reply(status, b"")
                    return
                self.resumed.wait()
            serve_git(root, exchange)

        self._server = serve_http(route)
        self.url = f"http://127.0.0.1:{self._server.port}"

    def close(self):
        self._server.close()
        self.resumed.set()


def serving_fetches(repo, status=None):
    """Refs are listed, and objects are not to be had."""
    return closing(GitServer(repo.folder.parent, b"command=fetch", status))


def stand_in(folder, convoy, name, script):
    """An environment in which that script is the program."""
    (folder / "bin").mkdir()
    (folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / "bin" / name).chmod(0o755)
    return {"PATH": f"{folder / 'bin'}:{convoy.env['PATH']}"}


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_releases_of_a_hung_source_leave_room_for_others(controller, kube, lab, git_repo):
    slow = lab.sources.git_repo(f"{kube.namespace}-slow")
    names = [f"slow-{number}" for number in range(WIDTH + 4)]
    slow.commit({f"{name}/a.yaml": m.configmap(name) for name in names})
    git_repo.commit({"a.yaml": m.configmap("other", v="1")})
    with serving_fetches(slow) as server:
        source = s.git_repository(f"{server.url}/{slow.folder.name}", "slow", interval="1h")
        stuck = [s.git_release(kube, n, "slow", manifests={"paths": [n]}) for n in names]
        kube.apply(r.git_source(git_repo), source, stuck)
        wait_for(lambda: server.hits)
        kube.apply(s.git_release(kube))
        r.wait_ready(kube)
        kube.patch("configmap", "other", {"data": {"v": "drifted"}})
        r.wait_data(kube, "other", v="1")
        wait_for(lambda: "whose fetch or render is slow" in str(kube.items("release")))
        assert server.hits == 1

        server.resumed.set()
        wait_for(lambda: set(names) <= set(kube.names("configmap")), timeout=120)


@pytest.mark.long
def test_sources_take_turns_at_the_places_of_a_cluster(
    stopped_controller, convoy, kube, lab, git_repo, audit, tmp_path
):
    helm = shutil.which("helm", path=convoy.env["PATH"])
    stopped_controller.start(env=stand_in(tmp_path, convoy, "helm", f'sleep 1; exec "{helm}" "$@"'))
    git_repo.commit({"a.yaml": m.configmap("other", v="1")})
    kube.apply(r.git_source(git_repo, interval="1h"), s.git_release(kube))
    r.wait_ready(kube)
    slow = lab.sources.git_repo(f"{kube.namespace}-slow")
    slow.commit(m.chart("app", {"a.yaml": m.configmap("{{ .Release.Name }}")}))
    names = [f"slow-{number}" for number in range(4 * WIDTH)]
    many = [s.git_release(kube, n, "slow", helm={"releaseName": n}) for n in names]
    kube.apply(many, s.git_repository(slow.url, "slow"))
    wait_for(lambda: len(kube.names("configmap")) > RENDERERS)
    audit.mark()
    kube.patch("configmap", "other", {"data": {"v": "drifted"}})
    r.wait_data(kube, "other", v="1")
    assert [write.name for write in audit.writes(resource="configmaps")].index("other") < WIDTH


def test_hung_repositories_leave_room_for_another_on_their_host(controller, kube, git_repo):
    git_repo.commit({"a.yaml": m.configmap("a")})
    with closing(GitServer(git_repo.folder.parent, b"/hangs-")) as server:
        names = [f"hangs-{number}" for number in range(GIT_WORKERS + 2)]
        kube.apply([s.git_repository(f"{server.url}/{name}", name) for name in names])
        wait_for(lambda: server.hits >= GIT_WORKERS)
        kube.apply(s.git_repository(f"{server.url}/{git_repo.folder.name}"))
        kube.wait_condition("gitrepository", "repo", "Ready")
        assert server.hits <= len(names)


def test_hung_renderers_leave_room_for_others_and_die_with_the_controller(
    stopped_controller, convoy, kube, lab, git_repo, tmp_path
):
    pids = tmp_path / "pids"
    pids.touch()
    helm = shutil.which("helm", path=convoy.env["PATH"])
    hang = f'sleep 300 & echo $! >>"{pids}"; wait'
    script = f'case "$*" in *"-- hung-"*) {hang};; esac; exec "{helm}" "$@"'
    stopped_controller.start(env=stand_in(tmp_path, convoy, "helm", script))
    hung = lab.sources.git_repo(f"{kube.namespace}-hung")
    for repo in (hung, git_repo):
        repo.commit(m.chart("app", {"a.yaml": m.configmap("a")}))
    names = [f"hung-{number}" for number in range(3 * RENDERERS + 2)]
    stuck = [s.git_release(kube, n, "hung", helm={"releaseName": n}) for n in names]
    kube.apply(r.git_source(git_repo), s.git_repository(hung.url, "hung"), stuck)
    wait_for(lambda: len(pids.read_text().split()) >= RENDERERS)
    kube.apply(s.git_release(kube, helm={"releaseName": "app"}))
    r.wait_ready(kube)

    grandchildren = pids.read_text().split()
    assert len(grandchildren) <= RENDERERS + 1
    assert all(map(is_running, grandchildren))
    stopped_controller.kill()
    wait_for(lambda: not any(map(is_running, grandchildren)))


@pytest.mark.long
def test_a_large_release_takes_turns_at_the_clients_window(
    stopped_controller, kube, git_repo, fault_proxy, audit
):
    count = 5 * WINDOW
    large = {f"large/{i}.yaml": m.configmap(f"large-{i}") for i in range(count)}
    git_repo.commit(large | {"small/a.yaml": m.configmap("small", v="1")})
    stopped_controller.start("--kubeconfig", fault_proxy.kubeconfig)
    kube.apply(r.git_source(git_repo, interval="1h"), r.folder_release(kube, "small"))
    r.wait_ready(kube, "small")
    held = fault_proxy.hold("PATCH (?!.*dryRun).*/configmaps/large-", times=None)
    kube.apply(r.folder_release(kube, "large"))
    held.wait_hit(WINDOW)
    audit.mark()
    kube.patch("configmap", "small", {"data": {"v": "drifted"}})
    held.release()
    r.wait_data(kube, "small", v="1")
    wait_for(lambda: len(kube.names("configmap")) > count, timeout=120)
    order = [write.name for write in audit.writes(resource="configmaps")]
    assert order.index("small") < count - WINDOW


def test_an_overloaded_git_server_is_not_asked_for_more_history(
    stopped_controller, convoy, kube, git_repo, tmp_path
):
    commands = s.start_traced(stopped_controller, convoy.env["PATH"], tmp_path)
    git_repo.commit({"a.yaml": m.configmap("a")})
    with serving_fetches(git_repo, 503) as server:
        source = s.git_repository(f"{server.url}/{git_repo.folder.name}")
        kube.apply(m.cluster(), source, s.git_release(kube))
        r.wait_held(kube, "SourceFailed", "503")
    fetches = [line for line in commands.read_text().splitlines() if line.startswith("git fetch")]
    assert fetches
    assert all("--depth=1 " in line for line in fetches)


@pytest.mark.long
def test_a_fetch_that_goes_silent_ends_and_is_tried_again(controller, kube, git_repo):
    git_repo.commit({"a.yaml": m.configmap("a")})
    with serving_fetches(git_repo) as server:
        source = s.git_repository(f"{server.url}/{git_repo.folder.name}")
        kube.apply(m.cluster(), source, s.git_release(kube))
        wait_for(lambda: "too slow" in r.condition(kube, "app", "Applied")["message"], timeout=110)
        server.resumed.set()
        r.wait_ready(kube)
