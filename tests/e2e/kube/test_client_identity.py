"""Who the client is, and whom it trusts, against the real API server."""

import json

import pytest

from lab.kubeconfig import write_kubeconfig
from lab.pki import Pki
from support import manifests as m

pytest_plugins = ["support.app"]

EVERYTHING = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]
CONTENT = m.configmap("a")


@pytest.fixture
def as_user(app, lab, namespace, tmp_path):
    def connect(user):
        path = tmp_path / "user.kubeconfig"
        write_kubeconfig(path, lab.control_plane.url, lab.pki.ca, user, namespace)
        return app.using("--kubeconfig", path)

    return connect


def users(audit, **fields):
    return {write.user for write in audit.writes(**fields)}


def plugin(folder, *answers):
    """A kubeconfig user whose plugin gives these answers in turn, and notes its runs in `runs`."""
    version = "client.authentication.k8s.io/v1"
    replies = [{"apiVersion": version, "kind": "ExecCredential", "status": s} for s in answers]
    (folder / "answers").write_text("".join(json.dumps(reply) + "\n" for reply in replies))
    script = 'cd "$0" && echo >>runs && sed -n "$(wc -l <runs)p" answers'
    command = {"command": "sh", "args": ["-c", script, str(folder)]}
    return {"exec": {"apiVersion": version, "interactiveMode": "Never"} | command}


def test_a_client_certificate(as_user, lab, audit):
    cert, key = lab.pki.client_certificate("carol", ["system:masters"])
    as_user({"client-certificate": str(cert), "client-key": str(key)}).apply(CONTENT)
    assert users(audit) == {"carol"}


def test_a_plugin_that_gives_a_certificate_runs_once(as_user, lab, audit, tmp_path):
    cert, key = lab.pki.client_certificate("dave", ["system:masters"])
    answer = {"clientCertificateData": cert.read_text(), "clientKeyData": key.read_text()}
    as_user(plugin(tmp_path, answer)).apply(CONTENT)
    assert users(audit) == {"dave"}
    assert (tmp_path / "runs").read_text() == "\n"


def test_a_plugin_is_asked_again_when_its_token_is_refused(as_user, lab, kube, tmp_path):
    tokens = [{"token": "revoked"}, {"token": lab.control_plane.tokens["admin"]}]
    as_user(plugin(tmp_path, *tokens)).apply(CONTENT)
    assert kube.exists("configmap", "a")
    assert (tmp_path / "runs").read_text() == "\n\n"


def test_a_refused_token_is_explained(as_user):
    assert "credentials" in as_user({"token": "revoked"}).apply(CONTENT, code=1).stderr


def test_impersonation_limits_what_may_be_done(app, kube):
    assert 'User "erin"' in app.using("--as=erin").apply(CONTENT, code=1).stderr
    app.using("--as=erin", "--as-group=system:masters").apply(CONTENT)
    assert kube.exists("configmap", "a")


def test_the_certificate_is_checked_against_tls_server_name(app, kube):
    assert "other.test" in app.using("--tls-server-name=other.test").apply(CONTENT, code=1).stderr
    app.using("--tls-server-name=localhost").apply(CONTENT)
    assert kube.exists("configmap", "a")


def test_a_server_of_another_authority_gets_no_request(app, audit, tmp_path):
    stranger = Pki(tmp_path / "pki")
    result = app.using("--certificate-authority", stranger.ca).apply(CONTENT, code=1)
    assert "certificate" in result.stderr
    assert audit.requests() == []


def test_an_in_cluster_token_is_read_again_when_replaced(app, convoy, kube, audit, tmp_path):
    def issue(account):
        kube.account_kubeconfig(account, EVERYTHING)
        (tmp_path / "next").write_text(kube.kubectl("create", "token", account))
        (tmp_path / "next").replace(tmp_path / "token")

    issue("before")
    (tmp_path / "ca.crt").write_text(kube.lab.pki.ca.read_text())
    (tmp_path / "namespace").write_text(kube.namespace)
    del convoy.env["KUBECONFIG"]
    convoy.env |= {
        "CONVOY_SERVICE_ACCOUNT_DIR": str(tmp_path),
        "KUBERNETES_SERVICE_HOST": "127.0.0.1",
        "KUBERNETES_SERVICE_PORT": str(kube.lab.control_plane.port),
    }
    apply = app.start(m.deployment("db", "hold"), m.in_wave(CONTENT, 1, "waitForHealthy"))
    apply.wait_output("wave 1 waits")
    issue("after")
    kube.set_outcome("lab/db", "ok")
    assert apply.wait() == 0
    prefix = f"system:serviceaccount:{kube.namespace}"
    assert users(audit, resource="deployments") == {f"{prefix}:before"}
    assert users(audit, resource="configmaps") == {f"{prefix}:after"}
