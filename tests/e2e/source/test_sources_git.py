"""Private Git repositories, submodules and signatures."""

import base64
from contextlib import closing

import pytest

from lab.serving import serve_http
from lab.ssh import Sshd, SshKey
from support import manifests as m
from support import releases as r
from support import sources as s


@pytest.fixture
def commands(stopped_controller, convoy, tmp_path):
    return s.start_traced(stopped_controller, convoy.env["PATH"], tmp_path)


@pytest.fixture
def sshd(tmp_path):
    with closing(Sshd(tmp_path / "sshd")) as server:
        yield server


def private_repo(kube, suffix="", user="lab"):
    return kube.lab.sources.git_repo(kube.namespace + suffix, f"{user}:{s.MARKER}", tls=True)


def deploy(kube, url, *others, **spec):
    kube.apply(*others, m.cluster(), s.git_repository(url, **spec), s.git_release(kube))


def test_a_password_and_a_private_ca(kube, stopped_controller, commands):
    repo = private_repo(kube)
    commit = repo.commit({"a.yaml": m.configmap("a")})
    deploy(kube, repo.url, auth=s.basic())
    s.wait_failure(kube, "gitrepository", "repo", "Secret credential does not exist")
    kube.apply(s.credentials(kube, f"{s.MARKER}\n"))
    s.wait_failure(kube, "gitrepository", "repo", "certificate")
    kube.patch("gitrepository", "repo", {"spec": {"tls": s.CA}})
    r.wait_ready(kube, commit=commit)

    kube.lab.sources.set_login(f"git/{kube.namespace}", f"lab:{s.MARKER}-rotated")
    s.wait_failure(kube, "gitrepository", "repo", "Authentication failed")
    commit = repo.commit({"b.yaml": m.configmap("b")})
    kube.apply(s.credentials(kube, f"{s.MARKER}-rotated"))
    r.wait_ready(kube, commit=commit)
    assert "git-remote-https" in commands.read_text()
    s.assert_hidden(s.MARKER, kube, stopped_controller, commands)


def test_a_token_and_an_unchecked_certificate(kube, stopped_controller, commands):
    repo = private_repo(kube, user="x-access-token")
    commit = repo.commit({"a.yaml": m.configmap("a")})
    deploy(kube, repo.url, s.credentials(kube), auth=s.TOKEN, tls={"insecureSkipVerify": True})
    r.wait_ready(kube, commit=commit)
    s.assert_hidden(s.MARKER, kube, stopped_controller, commands)


def test_a_server_that_repeats_the_password_is_masked(kube, stopped_controller, commands):
    def repeat(exchange):
        login = exchange.headers["Authorization"]
        if not login:
            return exchange.reply(401, b"", {"WWW-Authenticate": 'Basic realm="x"'})
        said = f"refused {login} ".encode() + base64.b64decode(login.split()[1])
        return exchange.reply(403, said, {"Content-Type": "text/plain"})

    with closing(serve_http(repeat)) as server:
        deploy(kube, f"http://127.0.0.1:{server.port}/a", s.credentials(kube), auth=s.basic())
        r.wait_held(kube, "SourceFailed", "refused Basic *** lab:***")
    s.assert_hidden(s.MARKER, kube, stopped_controller, commands)


def test_a_login_does_not_follow_a_redirect(kube, controller):
    with s.stranger() as (elsewhere, logins):

        def send_on(exchange):
            if exchange.headers["Authorization"]:
                exchange.reply(302, b"", {"Location": elsewhere + exchange.path})
            else:
                exchange.reply(401, b"", {"WWW-Authenticate": 'Basic realm="x"'})

        with closing(serve_http(send_on)) as server:
            deploy(kube, f"http://127.0.0.1:{server.port}/a", s.credentials(kube), auth=s.basic())
            r.wait_held(kube, "SourceFailed", "give the final URL")
        assert logins == []


def test_what_one_login_fetched_is_not_served_without_it(kube, controller):
    repo = private_repo(kube)
    commit = repo.commit({"a.yaml": m.configmap("a")})
    deploy(kube, repo.url, s.credentials(kube), auth=s.basic(), tls=s.CA)
    r.wait_ready(kube, commit=commit)

    def pinned(name, source):
        ref = {"gitRepository": {"name": source, "ref": {"commit": commit}}}
        return s.release(kube, ref, {"manifests": {}}, name)

    kube.apply(s.git_repository(repo.url, "bare", tls=s.CA), pinned("other", "bare"))
    r.wait_held(kube, "SourceFailed", "could not read Username", name="other")
    kube.delete("secret", "credential")
    s.wait_failure(kube, "gitrepository", "repo", "does not exist")
    kube.apply(pinned("late", "repo"))
    r.wait_held(kube, "SourceFailed", "Secret credential does not exist", name="late")
    assert kube.exists("configmap", "a")


def test_ssh_needs_the_key_and_the_known_host(
    kube, git_repo, sshd, tmp_path, stopped_controller, commands
):
    library = kube.lab.sources.git_repo(f"{kube.namespace}-lib")
    commit = git_repo.link(
        "lib", f"../{library.folder.name}", library.commit({"a.yaml": m.configmap("a")})
    )
    deploy(kube, sshd.url(git_repo))
    s.wait_failure(kube, "gitrepository", "repo", "ssh needs a key and known hosts")

    other = SshKey(tmp_path / "other")
    impostor = f"{sshd.known_hosts.split()[0]} {other.public}"
    kube.apply(s.credentials(kube, sshd.key.private), m.configmap("hosts", key=impostor))
    key = {"sshKeyRef": s.CREDENTIAL, "knownHostsRef": {"name": "hosts", "key": "key"}}
    kube.patch("gitrepository", "repo", {"spec": {"auth": {"type": "sshKey", "sshKey": key}}})
    s.wait_failure(kube, "gitrepository", "repo", "Host key verification failed")
    kube.apply(s.credentials(kube, other.private), m.configmap("hosts", key=sshd.known_hosts))
    s.wait_failure(kube, "gitrepository", "repo", "Permission denied")
    kube.apply(s.credentials(kube, sshd.key.private))
    r.wait_ready(kube, commit=commit)
    assert kube.exists("configmap", "a")

    with s.stranger() as (elsewhere, connections):
        git_repo.link("far", elsewhere.replace("http://", "ssh://git@") + "/a", commit)
        r.wait_held(kube, "SourceFailed", "submodule far", "only for its own host")
        assert connections == []
    s.assert_hidden(sshd.key.private.splitlines()[3], kube, stopped_controller, commands)


@pytest.mark.long
def test_nested_submodules_share_the_login_on_its_host_only(kube, controller, audit):
    top, middle, leaf = (private_repo(kube, suffix) for suffix in ("", "-middle", "-leaf"))
    middle.commit({"middle.yaml": m.configmap("middle")})
    nested = middle.link("leaf", leaf.url, leaf.commit({"leaf.yaml": m.configmap("leaf")}))
    leaf.commit({"leaf.yaml": m.configmap("unpinned")})
    top.commit({"top.yaml": m.configmap("top")})
    commit = top.link("vendor/middle", f"../{middle.folder.name}", nested)
    deploy(kube, top.url, s.credentials(kube), auth=s.basic(), tls=s.CA)
    r.wait_ready(kube, commit=commit)
    assert set(kube.names("configmaps")) - {"kube-root-ca.crt"} == {"top", "middle", "leaf"}

    audit.mark()
    with s.stranger() as (elsewhere, logins):
        top.link("vendor/middle", f"{elsewhere}/middle", nested)
        r.wait_held(kube, "SourceFailed", "submodule vendor/middle", "could not read Username")
        assert set(logins) == {""}
    for url, cause in [
        (f"file://{middle.folder}", "a Git URL must be"),
        (str(middle.folder), "a Git URL must be"),
        ("ext::true", "a Git URL must be"),
        ("-x:y", 'begins with "-"'),
        ("../../../../a", "no valid URL"),
    ]:
        r.wait_held(kube, "SourceFailed", cause, commit=top.link("vendor/middle", url, nested))
    s.assert_nothing_deployed_or_pruned(audit)

    kube.patch("gitrepository", "repo", {"spec": {"submodules": False}})
    kube.wait_gone("configmap", "leaf")


def test_only_commits_of_allowed_signers_are_rendered(kube, git_repo, tmp_path, controller, audit):
    trusted, other = SshKey(tmp_path / "trusted"), SshKey(tmp_path / "other")
    git_repo.sign_with(trusted.path)
    commit = git_repo.commit({"a.yaml": m.configmap("a", by="trusted")})
    verify = {"allowedSignersRef": {"name": "signers", "key": "key"}}
    deploy(kube, git_repo.url, m.configmap("signers", key=f"ci {trusted.public}"), verify=verify)
    r.wait_ready(kube, commit=commit)

    audit.mark()
    git_repo.sign_with(None)
    commit = git_repo.commit({"a.yaml": m.configmap("unsigned")})
    r.wait_held(kube, "SourceFailed", "no ssh signature", commit=commit)
    git_repo.sign_with(other.path)
    commit = git_repo.commit({"a.yaml": m.configmap("a", by="other")})
    r.wait_held(kube, "SourceFailed", "not signed by an allowed signer", commit=commit)
    s.assert_nothing_deployed_or_pruned(audit)

    kube.apply(m.secret("signers", key=f"ci {other.public}"))
    in_secret = {"allowedSignersRef": {"kind": "Secret"}}
    kube.patch("gitrepository", "repo", {"spec": {"verify": in_secret}})
    r.wait_data(kube, "a", by="other")
    kube.apply(m.secret("signers", key=f"ci {trusted.public}"))
    r.wait_held(kube, "SourceFailed", "not signed by an allowed signer")


def test_local_repositories_need_the_flag(kube, git_repo, stopped_controller):
    commit = git_repo.commit({"a.yaml": m.configmap("a")})
    stopped_controller.start()
    deploy(kube, f"file://{git_repo.folder}", s.git_repository("ext::true", "program"))
    r.wait_held(kube, "SourceFailed", "--allow-file-sources")
    stopped_controller.stop()
    stopped_controller.start("--allow-file-sources")
    r.wait_ready(kube, commit=commit)
    kube.patch("gitrepository", "program", {"spec": {"interval": "1h"}})
    s.wait_failure(kube, "gitrepository", "program", "a Git URL must be")
