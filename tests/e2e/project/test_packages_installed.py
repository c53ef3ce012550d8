"""Packages built from a clone of HEAD, and run with that clone gone."""

import json
import os
import shutil
import socket
import sys
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from lab import real_nodes
from lab.pki import BRIDGE_ADDRESS
from lab.ssh import Sshd
from lab.tools import ROOT, run
from lab.wait import wait_for
from support import chart
from support import manifests as m
from support import sources as s
from support.controller import Controller, remove_convoy_objects
from support.convoy import Convoy
from support.kube import Kube

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A folder with prefix/, which `make install` filled, and the packages."""
    out = tmp_path_factory.mktemp("packages")
    clone = out / "clone"
    env = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    run("git", "clone", "--quiet", ROOT.as_uri(), clone, env=env)
    targets = ("install", "deb", f"PREFIX={out}/prefix", f"DIST={out}")
    run("make", "-C", clone, *targets, env=env, timeout=1800)
    # As `make image`, which would first give the clone tools of its own.
    image = (sys.executable, "-m", "packages.image", clone / "build", out)
    run(*image, env=env | {"PYTHONPATH": str(ROOT)}, timeout=600)
    shutil.rmtree(clone)
    return out


def install_deb(deb, root):
    """Into a root of its own, where dpkg checks Depends against this machine's packages."""
    records = root / "var/lib/dpkg"
    (records / "info").mkdir(parents=True)
    (records / "info/format").write_text("1\n")
    (records / "updates").mkdir()
    shutil.copy("/var/lib/dpkg/status", records)
    flags = (f"--root={root}", f"--log={root}/log", "--force-not-root")
    run("dpkg", *flags, "--install", deb, env={"PATH": real_nodes.PATH})
    return root / "usr"


@pytest.mark.parametrize("way", ["deb", "make install"])
def test_it_applies_and_controls(built, kube, git_repo, manifest_file, tmp_path, monkeypatch, way):
    monkeypatch.chdir(tmp_path)
    (deb,) = built.glob("*.deb")
    prefix = install_deb(deb, tmp_path / "root") if way == "deb" else built / "prefix"
    with closing(Convoy(prefix / "bin/convoy", tmp_path, kube.env)) as convoy:
        convoy.run("apply", "web", "-f", manifest_file(m.deployment("web")), plugin=True)
        assert kube.get("deployment", "web")["status"]["readyReplicas"] == 1
        convoy.run("install", "--crds-only")
        controller = Controller(convoy)
        controller.start()
        try:
            git_repo.commit({"db.yaml": m.deployment("db")})
            release = m.git_release("db", kube.namespace)
            kube.apply(m.cluster(), m.git_repository(git_repo.url), release)
            kube.wait_condition("release", "db", "Ready")
            assert kube.get("deployment", "db")["status"]["readyReplicas"] == 1
            controller.stop()
        finally:
            remove_convoy_objects(kube)


def web_server(name, before=":"):
    """Ready once `before` has ended."""
    app = m.deployment(name)
    script = f"{before}; echo {name} >/tmp/index.html; exec httpd -f -p 8080 -h /tmp"
    app["spec"]["template"]["spec"]["containers"][0] |= {
        "image": real_nodes.BUSYBOX,
        "command": ["sh", "-c", script],
        "readinessProbe": {"httpGet": {"port": 8080}, "periodSeconds": 1},
    }
    return app


def ask(kube, app, port):
    """What the app's Pod answers, or None while it does not listen."""
    pod = kube.items("pods", f"app={app}")[0]
    try:
        with socket.create_connection((pod["status"]["podIP"], port), timeout=10) as connection:
            connection.sendall(b"GET / HTTP/1.0\r\n\r\n")
            connection.shutdown(socket.SHUT_WR)
            return connection.makefile().read()
    except OSError:
        return None


def from_pods(real, url):
    real.expose(urlsplit(url).port)
    return url.replace("127.0.0.1", BRIDGE_ADDRESS)


def install_chart(real, image):
    """With no kube-proxy, Pods must be told where the API server is."""
    home = Kube(real.lab, "convoy-system")
    real.lab.create_namespace(home.namespace)
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    home.patch("namespace", home.namespace, {"metadata": {"labels": labels}})
    server = {"HOST": BRIDGE_ADDRESS, "PORT": str(real.api_port)}
    env = [{"name": f"KUBERNETES_SERVICE_{key}", "value": value} for key, value in server.items()]
    command = ("helm", "install", "convoy", chart.CHART, "--values", "-")
    run(*command, env=home.env, stdin=json.dumps({"image": image, "env": env}))
    wait_for(lambda: home.get("deployment", "convoy")["status"]["readyReplicas"] == 2, timeout=300)
    return home


def wait_ready(kube, name):
    def ready():
        conditions = kube.get("release", name)["status"]["conditions"]
        assert ("Ready", "True") in [(c["type"], c["status"]) for c in conditions], conditions
        return True

    wait_for(ready, f"Release {name} to be ready", timeout=180)


def take_waves(real, kube):
    """Over https. The first wave is healthy only once the test has knocked."""
    repo = real.lab.sources.git_repo("waves", tls=True)
    db = web_server("db", before="echo opened | nc -l -p 9000")
    repo.commit({"app.yaml": [db, m.in_wave(web_server("web"), 1, "waitForHealthy")]})
    source = m.git_repository(from_pods(real, repo.url), tls=s.CA)
    kube.apply(s.credentials(kube), m.cluster(), source, m.git_release("shop", kube.namespace))
    wait_for(lambda: kube.items("pods", "app=db")[0]["status"]["phase"] == "Running", timeout=180)
    kube.wait_condition("release", "shop", "Applied", "False", "WaitingForWaveHealth")
    assert not kube.exists("deployment", "web")
    assert wait_for(lambda: ask(kube, "db", 9000)) == "opened\n"
    wait_ready(kube, "shop")
    assert ask(kube, "web", 8080).endswith("\nweb\n")


def use_every_program(real, kube, sshd):
    """ssh, ssh-keygen, kustomize, helm and jsonnet."""
    repo = real.lab.sources.git_repo("programs")
    repo.sign_with(sshd.key.path)
    files = {f"chart/{k}": v for k, v in m.chart("c", {"a.yaml": m.configmap("helm")}).items()}
    repo.commit(
        files
        | {
            "base/kustomization.yaml": {"resources": ["a.yaml"]},
            "base/a.yaml": m.configmap("kustomize"),
            "main.jsonnet": json.dumps(m.configmap("jsonnet")),
        }
    )
    hosts = sshd.known_hosts.replace("127.0.0.1", BRIDGE_ADDRESS)
    key = {"sshKeyRef": {"name": "ssh", "key": "key"}}
    key["knownHostsRef"] = {"name": "trust", "key": "hosts"}
    source = m.git_repository(
        from_pods(real, sshd.url(repo)),
        "signed",
        interval="1m",
        auth={"type": "sshKey", "sshKey": key},
        verify={"allowedSignersRef": {"name": "trust", "key": "signers"}},
    )
    trust = m.configmap("trust", hosts=hosts, signers=f"lab@example.com {sshd.key.public}\n")
    kube.apply(m.secret("ssh", key=sshd.key.private), trust, source)
    contents = {
        "kustomize": {"path": "base"},
        "helm": {"path": "chart", "releaseName": "c"},
        "jsonnet": {"path": "main.jsonnet"},
    }
    for name, content in contents.items():
        kube.apply(s.git_release(kube, name, "signed", **{name: content}))
        wait_ready(kube, name)
        assert kube.exists("configmap", name)


@pytest.mark.skipif(bool(real_nodes.what_is_missing()), reason=str(real_nodes.what_is_missing()))
def test_the_image_takes_real_containers_through_waves(built, tmp_path):
    (archive,) = built.glob("*.oci.tar")
    version = run(built / "prefix/bin/convoy", "version", env={}).split()[1]
    with (
        real_nodes.lab_with_real_nodes(tmp_path / "lab", 2, [archive]) as real,
        closing(Sshd(tmp_path / "sshd")) as sshd,
    ):
        try:
            audit = real.lab.audit()
            home = install_chart(real, f"localhost/convoy:{version}")
            assert len({pod["spec"]["nodeName"] for pod in home.items("pods")}) == 2
            kube = Kube(real.lab, "shop")
            real.lab.create_namespace("shop")
            grant = ("--clusterrole=admin", "--serviceaccount=shop:convoy-deployer")
            kube.kubectl("create", "rolebinding", "convoy", *grant)
            take_waves(real, kube)
            use_every_program(real, kube, sshd)
        finally:
            print(real.lab.kubectl("get", "pods,events", "-A"), real.logs("convoy"))
        writers = {(w.user, w.acting_as) for w in audit.writes(resource="deployments")}
        account = "system:serviceaccount"
        assert writers == {(f"{account}:convoy-system:convoy", f"{account}:shop:convoy-deployer")}
        for pod in home.items("pods"):
            assert pod["status"]["containerStatuses"][0]["restartCount"] == 0
