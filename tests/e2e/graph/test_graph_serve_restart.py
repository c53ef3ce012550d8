"""What the graph server knows after a restart."""

import shutil

import pytest

from lab.files import write_files
from lab.tools import environment, run
from lab.wait import wait_for
from support import manifests as m
from support.graph_clients import edges
from support.graph_server import GraphServer
from support.served_graphs import OPEN, coreos_stream, policy

PAUSE = {"action": "pause", "to": "2"}


class Signed:
    """A stream that a server has seen paused, at serial 6. `older` is its signed serial 5."""

    def __init__(self, convoy, folder, *flags):
        self.convoy, self.key = convoy, folder / "key"
        self.data, self.older = folder / "streams", folder / "older"
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.key, env=environment(folder))
        self.signers = folder / "signers"
        self.signers.write_text(f"release@example.com {self.key.with_suffix('.pub').read_text()}")
        self.flags = ("--data", self.data, "--allowed-signers", self.signers, *flags)
        self.sign(coreos_stream("stable", "12", {"2": OPEN}) | policy("stable", 5))
        shutil.copytree(self.data, self.older)
        server = self.serve()
        self.sign(policy("stable", 6, PAUSE))
        wait_for(lambda: not offered(server))
        looks = scrapes(server)
        wait_for(lambda: scrapes(server) > looks)
        server.process.kill()

    def sign(self, files):
        write_files(self.data, files)
        self.convoy.run("graph", "sign", "--data", self.data, "--key", self.key)

    def serve(self, ready=True):
        return GraphServer(self.convoy, *self.flags, ready=ready)


def offered(server):
    return edges(server.graph("stable", rollout_wariness=0))


def scrapes(server):
    return server.metrics()['fcos_cincinnati_gb_scraper_upstream_scrapes_total{stream="stable"}']


@pytest.fixture(params=["default", "configmap"])
def signed(request, tmp_path):
    if request.param == "default":
        return Signed(request.getfixturevalue("offline_convoy"), tmp_path)
    kube, convoy = request.getfixturevalue("kube"), request.getfixturevalue("convoy")
    kube.apply(m.manifest("v1", "ConfigMap", "state"))
    return Signed(convoy, tmp_path, "--state-configmap", "state")


def test_an_older_signed_policy_lifts_no_pause(signed):
    shutil.copytree(signed.older, signed.data, dirs_exist_ok=True)
    server = signed.serve()
    server.process.wait_output("5 is lower than 6")
    assert not offered(server)
    signed.sign(policy("stable", 7))
    wait_for(lambda: offered(server))


def test_the_last_good_graph_outlives_a_stale_signature_but_not_its_key(signed):
    write_files(signed.data, policy("stable", 7))
    server = signed.serve()
    server.process.wait_output("the signature does not match")
    assert len(server.graph("stable")["nodes"]) == 2 and not offered(server)
    server.process.kill()
    signed.signers.write_text("")
    server = signed.serve(ready=False)
    server.process.wait_output("not loaded")
    assert server.probe("/readyz").status == 503


def test_a_state_that_cannot_be_read_loads_nothing(offline_convoy, tmp_path):
    signed = Signed(offline_convoy, tmp_path, "--state-dir", tmp_path / "state")
    (file,) = (tmp_path / "state").iterdir()
    file.write_text("damaged")
    server = signed.serve(ready=False)
    server.process.wait_output("the state in")
    assert server.probe("/readyz").status == 503
    file.unlink()
    server.wait_ready()
