"""Ciphertext, Git LFS pointers, krane's files and stray keys in fleet.yaml stop a sync."""

import base64

import pytest

from lab.files import to_yaml, write_files
from support import manifests as m
from support import releases as r
from support import sources as s


def enc(text):
    data = base64.b64encode(text.encode()).decode()
    return f"ENC[AES256_GCM,data:{data},iv:aXY=,tag:dGFn,type:str]"


def sops(document):
    return document | {"sops": {"mac": enc("mac"), "version": "3.9.0"}}


POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{7:064}\nsize 12\n"
VAULT = "$ANSIBLE_VAULT;1.1;AES256\n3132333435\n"
GIT_CRYPT = "\0GITCRYPT\0twelve bytes, and more"
DOTENV = f"password={enc('dotenv')}\nsops_mac={enc('mac')}\n"
INI = f"[db]\npassword = {enc('ini')}\n\n[sops]\nmac = {enc('mac')}\n"
SECRET = sops(m.secret("db", password=enc("manifest")))
FOR_OPERATOR = sops(m.manifest("isindir.github.com/v1alpha3", "SopsSecret", "db", spec=enc("x")))
SOPS, LFS = "is encrypted with SOPS", "is a Git LFS pointer"
KRANE = "`krane render -f FOLDER | convoy apply NAME -f -`"
FREEZE = "freezes:\n- {from: 2020-01-01T00:00:00Z, to: 2099-01-01T00:00:00Z}\n"


def manifests(name, content):
    return ["-f", "."], {"a.yaml": m.configmap("a"), name: content}


def kustomized(name, content, **settings):
    files = {"kustomization.yaml": {"resources": ["base"]}, "base/kustomization.yaml": settings}
    return ["-k", "."], files | {"base/a.yaml": m.secret("db"), f"base/{name}": content}


def generated(name, content, kind="secret", field="files"):
    return kustomized(name, content, **{f"{kind}Generator": [{"name": "g", field: [name]}]})


def charted(name, content, expression='"x"', *flags):
    template = to_yaml(m.configmap("a", key="EXPRESSION"))
    files = m.chart("app", {"a.yaml": template.replace("EXPRESSION", f"{{{{ {expression} }}}}")})
    return ["--chart", ".", *flags], files | {name: content}


def evaluated(name, content, expression):
    program = (
        f"{{apiVersion: 'v1', kind: 'ConfigMap', metadata: {{name: 'a'}}, data: {expression}}}"
    )
    return ["--jsonnet", "main.jsonnet"], {"main.jsonnet": program, name: content}


def in_folder(folder, flags):
    return [flag if flag.startswith("-") else folder / flag for flag in flags]


REFUSED = {
    "db.yaml:1": (SOPS, manifests("db.yaml", SECRET)),
    "values.enc.yaml": (SOPS, manifests("values.enc.yaml", sops({"a": enc("a")}))),
    "large.yaml": (LFS, manifests("large.yaml", POINTER)),
    "locked.yaml": ("git-crypt", manifests("locked.yaml", GIT_CRYPT)),
    "web.yml.erb": (KRANE, manifests("deep/web.yml.erb", "<%= x %>")),
    "secrets.ejson": (KRANE, manifests("secrets.ejson", "{}")),
    "fleet.yaml:4: freezes": (
        "belongs directly under schedule",
        manifests("fleet.yaml", f"schedule:\n  cron: '* * * * *'\n  duration: 1h\n{FREEZE}"),
    ),
    "fleet.yaml:2: schedule": ("empty", manifests("fleet.yaml", "name: a\nschedule:\n")),
    "db.env": (SOPS, generated("db.env", DOTENV, field="envs")),
    "db.ini": (SOPS, generated("db.ini", INI)),
    "key.pem": ("git-crypt", generated("key.pem", GIT_CRYPT)),
    "vault.env": ("ansible-vault", generated("vault.env", VAULT, field="envs")),
    "blob.bin": (LFS, generated("blob.bin", POINTER.replace("\n", "\r\n"), "configMap")),
    "patch.yaml": (
        SOPS,
        kustomized("patch.yaml", SECRET, resources=["a.yaml"], patches=[{"path": "patch.yaml"}]),
    ),
    "crds.yaml": (LFS, kustomized("crds.yaml", POINTER, resources=["crds.yaml"])),
    "prod.yaml": (SOPS, charted("prod.yaml", sops({"a": enc("a")}), "1", "--values", "prod.yaml")),
    "values.yaml": (SOPS, charted("values.yaml", sops({"on": enc("false")}))),
    "files/db.ini": (SOPS, charted("files/db.ini", INI, '.Files.Get "files/db.ini" | b64enc')),
    "charts/db.tgz": (LFS, charted("charts/db.tgz", POINTER)),
    "db.json": (
        SOPS,
        evaluated(
            "db.json",
            f'{{"key": "{enc("json")}", "sops": {{"mac": "{enc("mac")}"}}}}',
            "{url: 'db://u:' + (import 'db.json').key + '@host'}",
        ),
    ),
    "board.json": (LFS, evaluated("board.json", POINTER, "{key: importstr 'board.json'}")),
}
UNUSED = {".sops.yaml": {"creation_rules": []}, "db.env": DOTENV, "logo.png": POINTER}
ACCEPTED = {
    "an operator's kind": manifests("db.yaml", FOR_OPERATOR),
    "a template of something else": manifests("nginx.conf.erb", "<%= x %>"),
    "prose": manifests("b.yaml", m.configmap("b", text=f"Like {enc('a')}, or:\n{POINTER}")),
    "ciphertext for the workload": manifests(
        "b.yaml",
        m.annotated(m.configmap("b", env=DOTENV), {"convoy.kumodo.io/allow-ciphertext": "true"}),
    ),
    "a kustomization": kustomized("db.yaml", FOR_OPERATOR, resources=["db.yaml"]),
    "a chart": charted("secrets.yaml", sops({"a": enc("a")})),
    "a program": evaluated("x", "", "{key: 'x' /* importstr 'logo.png' */}"),
}


@pytest.mark.parametrize("named", REFUSED)
def test_check_names_the_file(offline_convoy, tmp_path, named):
    words, (flags, files) = REFUSED[named]
    folder = write_files(tmp_path / "app", UNUSED | files)
    said = offline_convoy.run("check", *in_folder(folder, flags), code=2).output
    assert any(named in line and words in line for line in said.splitlines()), said


@pytest.mark.parametrize("case", ACCEPTED)
def test_what_is_unused_or_meant_passes(offline_convoy, tmp_path, case):
    flags, files = ACCEPTED[case]
    offline_convoy.run("check", *in_folder(write_files(tmp_path / "app", UNUSED | files), flags))


def test_apply_writes_nothing(convoy, kube, audit, tmp_path):
    for named in ("db.env", "web.yml.erb", "fleet.yaml:4: freezes"):
        words, (flags, files) = REFUSED[named]
        flags = in_folder(write_files(tmp_path / named.partition(".")[0], files), flags)
        said = convoy.run("apply", "app", "-n", kube.namespace, *flags, code=2).stderr
        assert named in said and words in said
    assert audit.writes() == []


def test_releases_are_held(kube, git_repo, controller, audit):
    encrypted = sops({"password": enc("values")})
    folders = {
        "lfs": REFUSED["blob.bin"][1][1],
        "files": REFUSED["files/db.ini"][1][1],
        "chart": charted("prod.yaml", encrypted)[1],
    }
    git_repo.commit({f"{d}/{name}": text for d in folders for name, text in folders[d].items()})
    in_git = {
        "type": "gitRepository",
        "gitRepository": {"name": "repo", "paths": ["chart/prod.yaml"]},
    }
    in_secret = {"type": "secret", "secret": {"name": "values"}}
    kube.apply(
        *r.git_source(git_repo),
        m.secret("values", **{"values.yaml": to_yaml(encrypted)}),
        s.git_release(kube, "lfs", kustomize={"path": "lfs"}),
        s.git_release(kube, "files", helm={"path": "files"}),
        s.git_release(kube, "git", helm={"path": "chart", "values": [in_git]}),
        s.git_release(kube, "secret", helm={"path": "chart", "values": [in_secret]}),
    )
    r.wait_held(kube, "RenderFailed", "lfs/base/blob.bin", LFS, name="lfs")
    r.wait_held(kube, "RenderFailed", "chart/prod.yaml", SOPS, name="git")
    r.wait_held(kube, "RenderFailed", "files/db.ini", SOPS, name="files")
    r.wait_held(kube, "RenderFailed", "values, values.yaml", SOPS, name="secret")
    assert audit.writes(resource="configmaps") == []


def test_a_long_error_of_helm_keeps_its_start_and_end(offline_convoy, tmp_path):
    failing = 'fail (printf "the cause: %s the end" (repeat 500 "a detail, "))'
    folder = write_files(tmp_path / "app", charted("x", "", failing)[1])
    said = offline_convoy.run("check", "--chart", folder, code=2).output
    assert "templates/a.yaml" in said and "the cause" in said and "the end" in said


def test_another_build_of_a_version_is_no_substitute(kube, helm_repo, git_repo, controller, audit):
    helm_repo.publish(m.chart("app", {"a.yaml": m.configmap("a")}, "1.0.0+aws"))
    parent = m.chart("parent", {})
    needed = {"name": "app", "repository": helm_repo.url, "version": "1.0.0+gcp"}
    parent["Chart.yaml"]["dependencies"] = [needed]
    git_repo.commit(parent)
    git_repo.git("tag", "v1.0.0+aws")
    tagged = {"gitRepository": {"name": "repo", "ref": {"semver": "1.0.0+gcp"}}}
    kube.apply(
        *r.git_source(git_repo),
        m.helm_registry(helm_repo.url),
        m.helm_release("app", kube.namespace, "1.0.0+gcp"),
        s.release(kube, tagged, {"helm": {}}, "tagged"),
        s.git_release(kube, "parent", helm={"dependencyMode": "resolve"}),
    )
    r.wait_held(kube, "SourceFailed", 'no version that matches "1.0.0+gcp"')
    r.wait_held(kube, "SourceFailed", 'no tag that matches "1.0.0+gcp"', name="tagged")
    r.wait_held(kube, "RenderFailed", 'no version that matches "1.0.0+gcp"', name="parent")
    assert audit.writes(resource="configmaps") == []
