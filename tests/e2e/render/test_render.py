"""`convoy render`, and the comparison with flux that is built on it. Neither needs a cluster."""

import base64
import json
import os
import shlex
import shutil
import socket
import subprocess
import sys

import pytest
import yaml

from compare.repository.copies import to_loopback
from lab.files import write_files
from lab.tools import ROOT, TOOLS, convoy_program
from support import fleets, flux
from support import manifests as m

URL = "https://git.example.com/shop.git"
SEALED = "ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]"
CHART = m.chart("web", {"a.yaml": m.configmap("web", host="{{ .Values.host }}")})


def repository(tmp_path, files):
    root = [flux.git_repository("ns", URL), flux.kustomization("ns", "root")]
    return write_files(tmp_path / "repo", {"root/sync.yaml": root} | files)


def render(convoy, repo, *flags, code=0):
    """The apps by name. The checkout's URL is spelled another way than the source's."""
    where = ["-f", repo / "root", "--checkout", f"git@git.example.com:shop={repo}"]
    report = json.loads(convoy.run("render", *where, "-o", "json", *flags, code=code).stdout)
    return {app["name"]: app for app in report["apps"]}


def states(apps):
    return {name: app["state"] for name, app in apps.items()}


def from_secret(name):
    return {"substituteFrom": [{"kind": "Secret", "name": name}]}


def test_apps_get_what_later_ones_render_and_secrets_are_masked(offline_convoy, tmp_path):
    repo = repository(
        tmp_path,
        {
            "root/apps.yaml": [
                flux.kustomization("ns", "app", postBuild=from_secret("vars")),
                flux.kustomization("ns", "base"),
            ],
            "app/web.yaml": flux.helm_release(
                "ns", "web", values={"host": "www.${DOMAIN}", "${DOMAIN}": 1}
            ),
            "base/vars.yaml": m.secret("vars", DOMAIN="hunter2.test"),
            "base/charts.yaml": flux.helm_repository("ns", "https://charts.example.com"),
        },
    )
    lacking = render(offline_convoy, repo)["web.helm"]
    assert (lacking["state"], lacking["missing"]) == (
        "unavailable",
        ["https://charts.example.com/web"],
    )
    write_files(tmp_path / "charts" / "web", CHART)
    charts = f"--checkout=https://charts.example.com={tmp_path / 'charts'}"
    shown = render(offline_convoy, repo, charts, "--show-secrets")
    assert states(shown) == dict.fromkeys(["root", "app", "base", "web.helm"], "rendered")
    assert shown["web.helm"]["objects"][0]["data"] == {"host": "www.hunter2.test"}

    plain = offline_convoy.run("render", "-f", repo / "root", f"--checkout={URL}={repo}", charts)
    assert {"host": "www.***"} in [each.get("data") for each in yaml.safe_load_all(plain.stdout)]
    for output in (plain.output, json.dumps(render(offline_convoy, repo, charts))):
        assert "hunter2" not in output
        assert base64.b64encode(b"hunter2.test").decode() not in output


def test_each_app_has_a_state_of_its_own(offline_convoy, tmp_path):
    keys = {"provider": "sops", "secretRef": {"name": "keys"}}
    sealed = m.manifest("v1", "Secret", "vars", stringData={"A": SEALED}, sops={"mac": SEALED})
    tagged = {"kind": "GitRepository", "name": "tagged"}
    with socket.create_server(("127.0.0.1", 0)) as server:
        base = f"https://127.0.0.1:{server.getsockname()[1]}/base.yaml"
        files = {
            "root/tagged.yaml": flux.git_repository("ns", URL, "tagged", ref={"tag": "v1"}),
            "root/odd.yaml": flux.kustomization("ns", "odd", novel=1),
            "root/apps.yaml": [
                flux.kustomization("ns", "gone"),
                flux.kustomization("ns", "sealed", decryption=keys),
                flux.kustomization("ns", "user", postBuild=from_secret("vars")),
                flux.kustomization("ns", "old", sourceRef=tagged, path="user"),
                flux.kustomization("ns", "remote"),
            ],
            "sealed/vars.yaml": sealed,
            "user/a.yaml": m.configmap("a", a="${A}"),
            "remote/kustomization.yaml": {"resources": [base]},
        }
        repo = repository(tmp_path, files)
        apps = render(offline_convoy, repo, code=1)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert states(apps) == {
        "root": "rendered",
        "odd": "held",
        "gone": "failed",
        "sealed": "incomplete",
        "user": "incomplete",
        "old": "unavailable",
        "remote": "unavailable",
    }
    assert apps["odd"]["message"].startswith("root/odd.yaml:1: Kustomization ns/odd: spec.novel")
    assert apps["old"]["missing"] == [f"{URL}#v1"]
    assert render(offline_convoy, repo, f"--checkout={URL}#v1={repo}", code=1)["old"]["objects"]


def test_a_field_that_is_left_out_holds_no_nested_app(offline_convoy, tmp_path):
    files = {
        "root/outer.yaml": flux.kustomization("ns", "outer"),
        "outer/inner.yaml": flux.kustomization("ns", "inner", novel="a"),
        "inner/a.yaml": m.configmap("a"),
    }
    repo = repository(tmp_path, files)
    other = render(offline_convoy, repo, "--leave-out=Kustomization:spec.novel=b", code=1)
    named = render(offline_convoy, repo, "--leave-out=Kustomization:spec.novel=a")
    assert (other["inner"]["state"], named["inner"]["state"]) == ("held", "rendered")
    for command in ("render", "import"):
        bad = offline_convoy.run(command, "-f", repo / "root", "--leave-out=novel", code=2)
        assert "KIND:spec.FIELD" in bad.stderr


def test_a_fleet_is_followed_to_its_objects(offline_convoy, tmp_path):
    source = {"type": "gitRepository", "gitRepository": {"name": "repo"}}
    folders = {"directories": {"source": source, "paths": [{"path": "apps/*"}]}}
    patch = {"op": "add", "path": "/data", "value": {"at": "{{ .Cluster.name }}"}}
    mutation = {"type": "jsonPatch", "target": {"kind": "ConfigMap"}, "patches": [patch]}
    template = fleets.template(path="{{ .Item.path.path }}", place="shop")
    roots = [m.git_repository(URL), m.cluster("east"), m.cluster("west")]
    files = {
        "root/fleet.yaml": [
            fleets.fleet(generators=[folders]),
            template | {"mutations": [mutation]},
        ],
        "root/rest.yaml": roots,
        "apps/db/a.yaml": m.configmap("db"),
    }
    apps = render(offline_convoy, write_files(tmp_path / "repo", files))
    found = [each["data"] for name in apps if name != "f" for each in apps[name]["objects"]]
    assert found == [{"at": "east"}, {"at": "west"}]


def test_roots_that_hold_each_other_settle(offline_convoy, tmp_path):
    ring = {name: flux.kustomization("ns", name) for name in "abcd"}
    files = {f"{name}/next.yaml": ring[after] for name, after in zip("abcd", "bcda", strict=True)}
    files["root/roots.yaml"] = [flux.git_repository("ns", URL), ring["a"], ring["c"]]
    apps = render(offline_convoy, write_files(tmp_path / "repo", files))
    assert states(apps) == dict.fromkeys("abcd", "rendered")


def test_import_reads_a_bootstrap_folder_and_makes_the_missing_source(offline_convoy, tmp_path):
    files = {
        "root/flux-system/kustomization.yaml": {"resources": ["sync.yaml"], "namePrefix": "x-"},
        "root/flux-system/sync.yaml": flux.kustomization("ns", "app"),
        "root/more.yaml": flux.kustomization("ns", "more"),
    }
    repo = write_files(tmp_path / "repo", files)
    result = offline_convoy.run("import", "-f", repo / "root", f"--checkout={URL}={repo}")
    made = {each["metadata"]["name"]: each["spec"] for each in yaml.safe_load_all(result.stdout)}
    assert list(made) == ["repo", "local", "more", "x-app"]
    assert made["repo"]["url"] == URL
    assert made["more"]["nestedApps"] == {"follow": True}


def test_the_comparison_with_flux_finds_a_difference(tmp_path):
    if not shutil.which("flux", path=f"{TOOLS}:{os.environ['PATH']}"):
        pytest.skip("flux is not installed")
    repo = repository(tmp_path, {"root/a.yaml": m.configmap("a", size="small")})
    real = convoy_program("build/asan/convoy")
    saboteur = tmp_path / "saboteur"
    saboteur.write_text(f'#!/bin/sh\n{shlex.quote(str(real))} "$@" | sed s/small/large/\n')
    saboteur.chmod(0o755)

    def compare(program):
        command = [sys.executable, "-m", "compare.repository", repo / "root"]
        env = os.environ | {"CONVOY": str(program)}
        flag = f"--checkout={URL}={repo}"
        return subprocess.run([*command, flag], cwd=ROOT, env=env, capture_output=True, text=True)

    same, spoilt = compare(real), compare(saboteur)
    assert (same.returncode, "1 the same" in same.stdout) == (0, True), same
    assert (spoilt.returncode, "ConfigMap ns/a: .data.size" in spoilt.stdout) == (1, True), spoilt


@pytest.mark.long
def test_the_comparison_counts_what_a_lab_deploys(tmp_path):
    gone = {"kind": "GitRepository", "name": "gone"}
    files = {
        "root/apps.yaml": [
            flux.git_repository("ns", "https://git.example.com/gone.git", "gone"),
            flux.kustomization("ns", "lost", sourceRef=gone),
            flux.kustomization("ns", "odd", novel=1),
            flux.kustomization("ns", "app", targetNamespace="ns"),
        ],
        "app/a.yaml": {"apiVersion": "a.example.com/v1", "kind": "A", "metadata": {"name": "a"}},
    }
    repo = repository(tmp_path, files)
    write_files(repo, {"root/sync.yaml": None, "top.yaml": (repo / "root/sync.yaml").read_text()})
    command = [sys.executable, "-m", "compare.repository", "--deploy", repo / "top.yaml"]
    env = os.environ | {"CONVOY": str(convoy_program("build/asan/convoy"))}
    flag = f"--checkout={URL}={repo}"
    done = subprocess.run([*command, flag], cwd=ROOT, env=env, capture_output=True, text=True)
    assert "lab: 2 of 4 deployed; 1 lack their chart or source; 1 held" in done.stdout, done
    assert done.returncode == 1


def test_the_comparison_leaves_no_url_that_leads_elsewhere():
    text = "a: https://a.test/x\nb: ssh://git@b.test/y\nc: oci://${HOST}/z\nd: git@d.test:w"
    assert to_loopback(text, "L") == (
        "a: https://L/a.test/x\nb: ssh://git@L/b.test/y\nc: oci://L/${HOST}/z\n"
        "d: ssh://git@L/d.test/w"
    )
