"""What the graph server does when its data changes, breaks or is forged."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest

from lab.files import write_files
from lab.pki import Pki
from lab.sources import Sources
from lab.tools import environment, run
from lab.wait import wait_for
from support.graph_clients import cluster_updates, edges
from support.served_graphs import OPEN, coreos_stream, openshift_flags, policy, write_openshift

STABLE = "/v1/graph?basearch=x86_64&stream=stable"
PAUSE = {"action": "pause", "to": "2", "reason": "disks fill up"}
OFFERED = {("1", "2")}


def stream(name):
    return coreos_stream(name, "12", {"2": OPEN}) | policy(name, 5)


def offered(server, name="stable"):
    return edges(server.graph(name, rollout_wariness=0))


def looks(server, name="stable"):
    return server.metrics()[f'fcos_cincinnati_gb_scraper_upstream_scrapes_total{{stream="{name}"}}']


def failing(server, source):
    return server.metrics()[f'convoy_graph_load_failing{{source="{source}"}}']


@pytest.fixture
def data(tmp_path):
    return write_files(tmp_path / "streams", stream("stable") | stream("next"))


@pytest.fixture
def sources(tmp_path):
    with closing(Sources(tmp_path / "sources", Pki(tmp_path / "pki"))) as sources:
        yield sources


def test_a_broken_stream_keeps_its_graph_and_holds_up_no_other(graph_server, data):
    server = graph_server("--data", data)
    known = {"If-None-Match": server.get(STABLE).headers["ETag"]}
    write_files(data, policy("stable", 6, {"action": "halt", "to": "2"}))
    server.process.wait_output("stable/policy.yaml:5: ")
    write_files(data, policy("next", 6, PAUSE))
    wait_for(lambda: not offered(server, "next"))
    assert offered(server) == OFFERED
    assert server.get(STABLE, known).status == 304
    assert server.probe("/readyz").status == 200

    seen = looks(server)
    wait_for(lambda: looks(server) > seen + 2)
    assert server.process.output.count("halt") == 1
    metrics = server.metrics()
    assert metrics['convoy_graph_stream_refused{stream="stable"}'] == 1
    assert metrics['convoy_graph_stream_refused{stream="next"}'] == 0
    assert metrics['convoy_graph_stream_serial{stream="stable"}'] == 5
    assert metrics['convoy_graph_load_failures_total{source="data"}'] >= 1

    write_files(data, policy("stable", 6, PAUSE))
    wait_for(lambda: not offered(server))
    assert server.get(STABLE, known).status == 200
    wait_for(lambda: not failing(server, "data"))


def test_an_older_policy_or_a_lost_folder_lifts_no_pause(graph_server, data):
    write_files(data, policy("stable", 6, PAUSE))
    server = graph_server("--data", data)
    write_files(data, policy("stable", 5))
    server.process.wait_output("5 is lower than 6")
    assert not offered(server)
    write_files(data, {"stable/policy.yaml": None})
    server.process.wait_output("0 is lower than 6")
    assert not offered(server)
    shutil.rmtree(data)
    seen = looks(server)
    wait_for(lambda: looks(server) > seen + 1)
    assert not offered(server)


def test_it_is_unavailable_until_the_first_good_load(graph_server, tmp_path):
    (data := tmp_path / "streams").mkdir()
    openshift = write_files(write_openshift(tmp_path / "ocp", 3), {"data/version": "2.0.0"})
    server = graph_server("--data", data, *openshift_flags(openshift), ready=False)
    for target in (STABLE, "/api/upgrades_info/graph?channel=stable-4.1"):
        reply = server.get(target)
        assert (reply.status, reply.json["kind"]) == (503, "service_unavailable")
    assert server.probe("/healthz").status == 200
    assert (server.probe("/readyz").status, server.probe("/readyz").body[:9]) == (503, b"no stream")

    staged = write_files(tmp_path / "new", stream("next") | {"stable/releases.json": "{"})
    staged.rename(data)
    wait_for(lambda: offered(server, "next"))
    assert server.get(STABLE).status == 503
    assert server.get("/v1/graph?basearch=x86_64&stream=lts").status == 404
    assert b"OpenShift" in server.probe("/readyz").body
    write_files(openshift, {"data/version": "1.2.0"})
    server.wait_ready()
    shutil.rmtree(data / "stable")
    wait_for(lambda: server.get(STABLE).status == 404)


def test_a_config_map_is_followed_through_its_links(graph_server, tmp_path):
    mount = tmp_path / "mount"

    def project(name, files):
        write_files(mount / name, files)
        (mount / "..tmp").symlink_to(name)
        (mount / "..tmp").rename(mount / "..data")

    project("..first", stream("stable"))
    (mount / "stable").symlink_to("..data/stable")
    server = graph_server("--data", mount)
    assert offered(server) == OFFERED
    project("..second", stream("stable") | policy("stable", 6, PAUSE))
    shutil.rmtree(mount / "..first")
    wait_for(lambda: not offered(server))


def test_openshift_data_is_reloaded(graph_server, tmp_path):
    server = graph_server(*openshift_flags(write_openshift(tmp_path, 4)))
    assert server.get(STABLE).status == 404

    def recommended():
        return cluster_updates(server, "stable-4.1", "4.1.0")[0]

    assert recommended() == {"4.1.1", "4.1.3"}
    write_files(tmp_path, {"data/blocked-edges/new.yaml": {"to": "4.1.3", "from": ".*"}})
    wait_for(lambda: recommended() == {"4.1.1"})
    write_files(tmp_path, {"data/blocked-edges/new.yaml": "to: 4.1.3\nfrom: '('\n"})
    server.process.wait_output("new.yaml:2")
    assert recommended() == {"4.1.1"}
    assert failing(server, "openshift")


def test_a_signed_pause_in_git_stops_clients(graph_server, offline_convoy, sources, tmp_path):
    key = tmp_path / "key"
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key, env=environment(tmp_path))
    signers = tmp_path / "signers"
    signers.write_text(f"release@example.com {key.with_suffix('.pub').read_text()}")
    repo = sources.git_repo("streams", login="deploy:first-secret")
    login = write_files(tmp_path / "login", {"username": "deploy", "password": "first-secret\r\n"})

    def push_signed(files):
        write_files(repo.folder, files)
        offline_convoy.run("graph", "sign", "--data", repo.folder, "--key", key)
        return repo.commit()

    first = push_signed(stream("stable"))
    server = graph_server(
        *("--git", repo.url, "--git-credentials", login, "--allowed-signers", signers),
        *("--cache-dir", cache := tmp_path / "cache"),
    )
    assert offered(server) == OFFERED

    sources.set_login("git/streams", "deploy:second-secret")
    wait_for(lambda: failing(server, "git"))
    assert offered(server) == OFFERED
    write_files(login, {"password": "second-secret"})
    paused = push_signed(policy("stable", 6, PAUSE))
    wait_for(lambda: not offered(server))

    repo.commit(policy("stable", 7))
    wait_for(lambda: failing(server, "data"))
    assert "signature" in server.process.output
    repo.git("reset", "--hard", first)
    server.process.wait_output("5 is lower than 6")
    assert not offered(server)
    repo.git("reset", "--hard", paused)
    wait_for(lambda: not failing(server, "data"))

    assert b"secret" not in Path(f"/proc/{server.process.pid}/cmdline").read_bytes()
    assert server.process.stop() == 0
    assert "-secret" not in server.process.output
    assert not list(cache.iterdir())


def test_a_branch_serves_both_dialects_and_no_link_leaves_it(graph_server, sources, tmp_path):
    repo = sources.git_repo("all")
    repo.commit({"README": "nothing on main"})
    repo.git("switch", "--create", "live")
    write_openshift(repo.folder, 4)
    write_files(repo.folder / "streams", stream("stable"))
    repo.commit()
    repo.git("switch", "main")
    server = graph_server(
        *("--git", repo.url, "--git-branch", "live", "--cache-dir", tmp_path / "cache"),
        *("--data", "streams", *openshift_flags(Path())),
    )
    assert offered(server) == OFFERED

    outside = write_files(tmp_path, {"outside.yaml": {"to": "4.1.3", "from": ".*"}})
    repo.git("switch", "live")
    (repo.folder / "data/blocked-edges/link.yaml").symlink_to(outside / "outside.yaml")
    repo.commit()
    server.process.wait_output("link.yaml")
    assert cluster_updates(server, "stable-4.1", "4.1.0")[0] == {"4.1.1", "4.1.3"}
