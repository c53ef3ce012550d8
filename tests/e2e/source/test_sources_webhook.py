"""The push webhook, and the server under it."""

import hmac
import http.client
import re
import socket
from contextlib import ExitStack, closing

import pytest

from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support import sources as s

BODY = b'{"ref": "refs/heads/main"}'


@pytest.fixture
def port(stopped_controller):
    stopped_controller.start("--listen", "127.0.0.1:0", "--log-level", "debug")
    logged = wait_for(lambda: re.search(r"listening on 127.0.0.1:(\d+)", stopped_controller.output))
    return int(logged[1])


@pytest.fixture
def hook(kube, git_repo, port):
    """The path for a deployed repository that is not polled."""
    git_repo.commit({"a.yaml": m.configmap("a")})
    source = s.git_repository(git_repo.url, interval="1h", webhook={"secretRef": s.CREDENTIAL})
    kube.apply(s.credentials(kube), m.cluster(), source, s.git_release(kube))
    r.wait_ready(kube)
    return f"/hooks/git/{kube.namespace}/repo"


def send(port, path, headers, method="POST"):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        connection.request(method, path, BODY, headers)
        reply = connection.getresponse()
        return reply.status, reply.read()


def github(secret=s.MARKER, body=BODY, event="push"):
    signature = hmac.new(secret.encode(), body, "sha256").hexdigest()
    return {"X-GitHub-Event": event, "X-Hub-Signature-256": f"sha256={signature}"}


def gitlab(secret=s.MARKER, event="Push Hook"):
    return {"X-Gitlab-Event": event, "X-Gitlab-Token": secret}


def test_a_push_is_deployed_at_once(kube, git_repo, port, hook, stopped_controller):
    for headers in (github(), gitlab(), gitlab(event="Tag Push Hook")):
        commit = git_repo.commit()
        assert send(port, hook, headers)[0] == 202
        r.wait_ready(kube, commit=commit)
    assert s.MARKER not in stopped_controller.output

    kube.delete("secret", "credential")
    assert send(port, hook, github())[0] == 202
    wait_for(
        lambda: "does not exist" in kube.wait_condition("gitrepository", "repo", "Ready")["message"]
    )
    assert send(port, hook, github())[0] == 401


def test_anything_else_fetches_nothing_and_reveals_nothing(kube, git_repo, port, hook):
    plain = kube.lab.sources.git_repo(f"{kube.namespace}-plain")
    kube.apply(s.git_repository(plain.url, "plain", interval="1h"))
    kube.wait_condition("gitrepository", "plain", "Ready")
    before = r.fetches(git_repo, kube), r.fetches(plain, kube)

    wrong = [github("wrong"), github(body=b"other"), gitlab("wrong"), gitlab(s.MARKER[:-1])]
    wrong += [github(""), gitlab(""), github("none"), gitlab("none"), {"X-GitHub-Event": "push"}]
    others = [hook.replace("/repo", "/plain"), f"{hook}-missing", "/hooks/git/"]
    answers = {send(port, path, headers) for path in (hook, *others) for headers in wrong}
    answers |= {send(port, path, github()) for path in others}
    assert [status for status, _ in answers] == [401]
    assert send(port, hook, github(event="ping"))[0] == 200
    assert send(port, hook, gitlab(event="Issue Hook"))[0] == 200
    assert send(port, hook, github(), "GET")[0] == 405
    assert send(port, "/", github())[0] == 404

    commit = git_repo.commit()
    send(port, hook, github())
    r.wait_ready(kube, commit=commit)
    one_listing_and_one_fetch = 2
    after = r.fetches(git_repo, kube), r.fetches(plain, kube)
    assert after == (before[0] + one_listing_and_one_fetch, before[1])


def test_large_requests_and_idle_connections_do_not_hold_it_up(port):
    assert send(port, "/", {"Content-Length": str(5 << 20)})[0] == 413
    assert send(port, "/", {"X-Padding": "a" * 17000})[0] in (400, 413)
    with ExitStack() as held:
        address = ("127.0.0.1", port)
        idle = [held.enter_context(socket.create_connection(address, 10)) for _ in range(80)]
        assert send(port, "/", {})[0] == 404
        assert idle[0].recv(1) == b""


def test_an_address_that_cannot_be_used_stops_the_controller(convoy, port):
    taken = convoy.run("controller", "--listen", f"127.0.0.1:{port}", code=1)
    assert "Address already in use" in taken.output
    assert "not HOST:PORT" in convoy.run("controller", "--listen", "8080", code=2).output
