"""Files that the real sops has encrypted, and variables, for the commands and the controller."""

import base64
import json
import re
import socket
import subprocess

import pytest

from lab.files import to_yaml, write_files
from lab.tools import environment
from lab.wait import wait_for
from support import manifests as m
from support import releases as r


class Sops:
    def __init__(self, home):
        self.home = home
        home.mkdir()
        self.key = self.run("age-keygen")
        self.recipient = re.search(r"age1\w+", self.key)[0]
        self.env = {"SOPS_AGE_KEY": self.key}

    def run(self, *argv, text=""):
        env = environment(self.home) | {"SOPS_DISABLE_VERSION_CHECK": "1"}
        done = subprocess.run(argv, input=text, env=env, text=True, capture_output=True, check=True)
        return done.stdout

    def file(self, name, text, *flags):
        keys = () if "--pgp" in flags else ("--age", self.recipient)
        command = ("sops", "--config=/dev/null", "encrypt", "--filename-override", name)
        return self.run(*command, *keys, *flags, text=text)

    def manifest(self, document, *flags):
        return self.file("a.yaml", to_yaml(document), "--encrypted-regex=^(stringD|d)ata$", *flags)


@pytest.fixture
def sops(tmp_path):
    return Sops(tmp_path / "sops")


def plain(kube, name):
    data = kube.get("secret", name)["data"]
    return {key: base64.b64decode(value).decode() for key, value in data.items()}


def decrypting(kube, content_type="manifests", **more):
    release = m.git_release("app", kube.namespace, syncPolicy={"interval": "1s"})
    release["spec"]["content"] = {
        "type": content_type,
        content_type: {"targetNamespace": kube.namespace},
        "decryption": {"secretRef": {"name": "keys"}},
    } | more
    return release


def test_a_release_decrypts_and_fills_in(controller, kube, git_repo, sops):
    kustomization = {
        "namePrefix": "my-",
        "resources": ["db.yaml", "settings.yaml"],
        "patches": [{"path": "patch.yaml"}],
        "secretGenerator": [{"name": "made", "envs": ["a.env"], "files": ["token", "b.yaml"]}],
    }
    git_repo.commit(
        {
            "kustomization.yaml": kustomization,
            "db.yaml": sops.manifest(m.secret("db", password="hunter-manifest")),
            "settings.yaml": m.configmap("settings", url="https://${USER}:${PASSWORD}@db"),
            "patch.yaml": sops.manifest(m.configmap("settings", salt="hunter-patch")),
            "a.env": sops.file("a.env", "PIN=hunter-env\n"),
            "token": sops.file("token", "hunter-binary"),
            "b.yaml": sops.file("b.yaml", "# why\nz: hunter-yaml\na: 1\n"),
        }
    )
    variables = {"substitute": {"USER": "me"}, "substituteFrom": [{"kind": "Secret", "name": "v"}]}
    kube.apply(*r.git_source(git_repo), decrypting(kube, "kustomize", postBuild=variables))
    r.wait_held(kube, "RenderFailed", "spec.content.decryption: Secret keys does not exist")
    kube.apply(m.secret("keys", **{"a.agekey": sops.key}), m.secret("v", PASSWORD="hunter-one"))
    r.wait_data(kube, "my-settings", url="https://me:hunter-one@db", salt="hunter-patch")
    r.wait_ready(kube)
    assert plain(kube, "my-db") == {"password": "hunter-manifest"}
    (made,) = (name for name in kube.names("secrets") if name.startswith("my-made-"))
    assert plain(kube, made) == {
        "PIN": "hunter-env",
        "token": "hunter-binary",
        "b.yaml": "# why\nz: hunter-yaml\na: 1\n",
    }

    kube.apply(m.secret("v", PASSWORD="hunter-two"))
    r.wait_data(kube, "my-settings", url="https://me:hunter-two@db", salt="hunter-patch")
    git_repo.commit({"settings.yaml": m.configmap("settings", **{"${PASSWORD}!": "x"})})
    wait_for(lambda: "***!" in r.condition(kube, "app", "Applied")["message"])
    said = json.dumps([kube.get("release", "app"), r.events(kube)]) + controller.output
    assert "hunter" not in said and "AGE-SECRET" not in said
    cached = [path.read_bytes() for path in controller.cache.rglob("*") if path.is_file()]
    assert any(text.startswith(b"PACK") for text in cached)
    assert not any(b"hunter" in text or b"AGE-SECRET" in text for text in cached)


def test_sops_gets_no_key_but_the_releases(stopped_controller, kube, git_repo, sops, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as vault:
        address = f"http://127.0.0.1:{vault.getsockname()[1]}"
        entry = {"vault_address": address, "engine_path": "e", "key_name": "k", "enc": "x"}
        entry["created_at"] = "2020-01-01T00:00:00Z"
        text = sops.manifest(m.secret("db", password="hunter2"))
        git_repo.commit(
            {"db.yaml": text.replace("sops:\n", f"sops:\n    hc_vault: [{json.dumps(entry)}]\n")}
        )
        stopped_controller.start(env=sops.env | {"VAULT_TOKEN": "the controller's"})
        other = m.secret("keys", **{"a.agekey": Sops(tmp_path / "other").key})
        kube.apply(*r.git_source(git_repo), other, decrypting(kube))
        r.wait_held(kube, "RenderFailed", "db.yaml:1: Secret db: none of the age and PGP keys")
        assert not kube.exists("secret", "db")
        vault.setblocking(False)
        with pytest.raises(BlockingIOError):
            vault.accept()
    kube.apply(m.secret("keys", **{"b.agekey": sops.key}))
    wait_for(lambda: plain(kube, "db") == {"password": "hunter2"})


@pytest.mark.long
def test_a_pgp_key(controller, kube, git_repo, sops):
    try:
        sops.run("gpg", "--batch", "--passphrase=", "--quick-generate-key", "ci@example.com")
        listed = sops.run("gpg", "--list-keys", "--with-colons")
        fingerprint = re.search(r"^fpr:+(\w+)", listed, re.MULTILINE)[1]
        key = sops.run("gpg", "--export-secret-keys", "--armor")
        text = sops.manifest(m.secret("db", password="hunter2"), "--pgp", fingerprint)
    finally:
        sops.run("gpgconf", "--kill", "gpg-agent")
    git_repo.commit({"db.yaml": text})
    kube.apply(*r.git_source(git_repo), m.secret("keys", **{"a.asc": key}), decrypting(kube))
    wait_for(lambda: plain(kube, "db") == {"password": "hunter2"})


def test_a_diff_shows_neither_old_nor_new_values(convoy, kube, sops, tmp_path):
    def run(verb, word, number):
        workload = m.deployment("web")
        workload["spec"]["revisionHistoryLimit"] = "${PIN}"
        workload["metadata"]["labels"] = {"${HOST}/a": "${HOST^^}"}
        files = {
            "app/web.yaml": workload,
            "app/settings.yaml": sops.manifest(m.configmap("settings", salt=f"hunter-salt-{word}")),
            "vars.yaml": sops.manifest(m.secret("v", HOST=f"hunter.{word}", PIN=number)),
        }
        write_files(tmp_path, files)
        flags = ("-f", tmp_path / "app", "--decrypt", "--substitute-from", tmp_path / "vars.yaml")
        return convoy.run(verb, "app", "-n", kube.namespace, *flags, env=sops.env, code=None)

    assert run("apply", "old", "1234567").code == 0
    assert kube.get("configmap", "settings")["data"] == {"salt": "hunter-salt-old"}
    assert kube.get("deployment", "web")["metadata"]["labels"]["hunter.old/a"] == "HUNTER.OLD"
    shown = run("diff", "new", "7654321").output
    assert 'salt: "***" -> "*** (new value)"' in shown
    assert 'revisionHistoryLimit: "***" -> "*** (new value)"' in shown
    assert "hunter" not in shown.lower() and "7654321" not in shown and "1234567" not in shown


def test_a_diff_hides_what_a_secret_value_becomes_and_replaces(convoy, kube, sops, tmp_path):
    kube.apply(m.configmap("db", url="db://hunter-old@host"))
    data = {"url": "db://{{ .Values.word }}@host", "b": "{{ b64enc .Values.word }}"}
    data["pin"] = "a{{ .Values.pin }}"
    write_files(tmp_path / "chart", m.chart("app", {"db.yaml": m.configmap("db", **data)}))
    values = sops.file("values.yaml", "word: hunter2\npin: 48213990\n")
    write_files(tmp_path, {"values.yaml": values})
    flags = ("--chart", tmp_path / "chart", "--values", tmp_path / "values.yaml", "--decrypt")
    shown = convoy.run("diff", "app", "-n", kube.namespace, *flags, env=sops.env, code=None).output
    assert '"db://***@host" -> "db://***@host (new value)"' in shown
    assert not [part for part in ("hunter", "aHVudGVy", "821399") if part in shown]


def test_encrypted_values_of_a_chart(convoy, kube, sops, tmp_path):
    template = to_yaml(m.secret("db", password="VALUE")).replace("VALUE", "{{ .Values.word }}")
    files = m.chart("app", {"db.yaml": template})
    write_files(tmp_path / "chart", files)
    write_files(tmp_path, {"values.yaml": sops.file("values.yaml", "word: hunter2\n")})
    flags = ("--chart", tmp_path / "chart", "--values", tmp_path / "values.yaml", "--decrypt")
    convoy.run("apply", "app", "-n", kube.namespace, *flags, env=sops.env)
    assert plain(kube, "db") == {"password": "hunter2"}


def test_check_decrypts_only_when_asked(offline_convoy, sops, tmp_path):
    whole = sops.file("a.yaml", to_yaml(m.secret("db", password="hunter2")))
    moved = sops.manifest(m.secret("db", password="hunter2")).replace("password:", "other:")
    added = sops.manifest(m.secret("db")).replace("stringData:\n", "stringData:\n    a: hunter2\n")
    write_files(tmp_path, {"whole.yaml": whole, "moved.yaml": moved, "added.yaml": added})

    def check(name, *flags, code):
        found = offline_convoy.run("check", "-f", tmp_path / name, *flags, env=sops.env, code=code)
        assert "hunter2" not in found.output
        return found.output

    assert "whole.yaml:1: is encrypted with SOPS" in check("whole.yaml", code=2)
    assert "1 object checked" in check("whole.yaml", "--decrypt", code=0)
    for name in ("moved.yaml", "added.yaml"):
        assert f"{name}:1: Secret db: sops cannot" in check(name, "--decrypt", code=2)
