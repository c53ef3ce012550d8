"""What is shipped beside the binary, as far as it needs no cluster."""

import hashlib
import json
import os
import re
import subprocess
import tarfile

import jsonschema
import pytest
import yaml

from lab.tools import ROOT, run
from packages.generate import generated_files
from packages.oci import write_image
from support import chart
from support import manifests as m

MONITORING = ROOT / "deploy" / "monitoring"


def test_generated_files_are_current(offline_convoy):
    files = generated_files(offline_convoy.program)
    stale = [path for path, text in files.items() if not path.exists() or path.read_text() != text]
    assert stale == [], "run `make generate`"
    assert set((ROOT / "docs" / "reference").iterdir()) <= set(files)
    about = yaml.safe_load((chart.CHART / "Chart.yaml").read_text())
    assert (
        about["version"] == about["appVersion"] == offline_convoy.run("version").stdout.split()[1]
    )


@pytest.mark.parametrize("mode", ["tenants", "cluster-admin"])
def test_install_applies_what_the_chart_renders(offline_convoy, mode):
    flags = ["--image", chart.IMAGE, "-n", "123", f"--cluster-admin={mode != 'tenants'}"]
    printed = list(yaml.safe_load_all(offline_convoy.run("install", "--dry-run", *flags).stdout))
    beside = ("CustomResourceDefinition", "GlobalHealthRuleSet", "Namespace")
    rendered = chart.render("123", rbac={"mode": mode}, defaultRuleSet=False)

    def by_name(objects):
        return {(o["kind"], o["metadata"]["name"]): o for o in objects if o["kind"] not in beside}

    assert by_name(printed) == by_name(rendered)
    assert ("Deployment", "convoy") in by_name(printed)
    assert m.manifest("v1", "Namespace", "123") in printed


def test_bad_settings_are_refused(offline_convoy):
    for flags, cause in (
        (["--image", ""], "--image"),
        (["--image", "https://example.com/convoy"], "HOST/PATH:TAG"),
        (["--image", "convoy:"], "HOST/PATH:TAG"),
        (["--image", chart.IMAGE, "--crds-only"], "installs no controller"),
    ):
        assert cause in offline_convoy.run("install", *flags, code=2).stderr
    for values, cause in (
        ({"image": ""}, "set image"),
        ({"replica": 3}, "replica"),
        ({"rbac": {"rules": [{"verbs": ["get"]}]}}, "needs rbac.mode=rules"),
    ):
        with pytest.raises(RuntimeError, match=cause):
            chart.render("x", **values)


@pytest.fixture
def installed(offline_convoy, tmp_path):
    """The prefix that `make install` would fill."""
    command = ("cmake", "--install", offline_convoy.program.parent, "--prefix", "/opt/a b")
    run(*command, env=offline_convoy.env | {"DESTDIR": str(tmp_path)})
    return tmp_path / "opt" / "a b"


def test_installed_programs_and_man_page(installed, offline_convoy):
    env = offline_convoy.env
    assert "kubectl convoy apply" in run(installed / "bin/kubectl-convoy", "apply", "-h", env=env)
    for name in ("kubectl-cycle", "cyclops", "cyclops-observer"):
        assert (installed / "bin" / name).readlink().name == "convoy"
    assert (installed / "share/convoy/schemas/release.schema.json").is_file()
    page = installed / "share/man/man1/convoy.1"
    shown = subprocess.run(
        ["groff", "-man", "-ww", "-Tascii", "-P-cbou", page], capture_output=True, text=True
    )
    assert (shown.returncode, shown.stderr) == (0, "")
    assert "convoy release mutations add" in shown.stdout
    assert "--timeout DURATION" in shown.stdout


# What is typed before Tab, and the line after it.
COMPLETIONS = {
    "convoy rele": "convoy release",
    "convoy -n release release mutations ad": "convoy -n release release mutations add",
    "convoy install --crd": "convoy install --crds-only",
    "convoy status -o j": "convoy status -o json",
    "convoy status --output=j": "convoy status --output=json",
    "convoy apply web -f only-": "convoy apply web -f only-file.yaml",
}

# Each line is completed, and then written to a file and not run.
TYPIST = r"""
zmodload zsh/zpty
zpty shell $1
zpty -w shell "$2; echo SET''UP"
zpty -r shell seen '*SETUP*'
shift 2
for line; do zpty -w shell "$line"$'\t\C-a'"echo >>lines "; done
zpty -w shell "echo ALL''DONE"
zpty -r shell seen '*ALLDONE*'
zpty -d shell
"""

SHELLS = {
    "bash": ("bash --norc -i", ". share/bash-completion/completions/convoy"),
    "zsh": (
        "zsh -f -i",
        "bindkey -e; fpath+=($PWD/share/zsh/site-functions); autoload compinit; compinit -uD",
    ),
}


@pytest.mark.parametrize("shell", [*SHELLS, "fish"])
def test_completion(installed, offline_convoy, monkeypatch, shell):
    monkeypatch.chdir(installed)
    (installed / "only-file.yaml").touch()
    env = offline_convoy.env | {"TERM": "xterm"}
    if shell == "fish":
        script = "source share/fish/*/convoy.fish; for line in $argv; complete -C $line; end"
        offers = run("fish", "--no-config", "-c", script, *COMPLETIONS, env=env).splitlines()
        words = [line.split()[-1] for line in COMPLETIONS.values()]
        assert [offer.split("\t")[0] for offer in offers] == words
    else:
        run("zsh", "-f", "-c", TYPIST, "typist", *SHELLS[shell], *COMPLETIONS, env=env)
        assert (installed / "lines").read_text().splitlines() == list(COMPLETIONS.values())


def test_krew_manifest_describes_its_archive(offline_convoy, tmp_path):
    command = (ROOT / "scripts/krew", offline_convoy.program.parent, tmp_path)
    with pytest.raises(RuntimeError, match="set KREW_URL"):
        run(*command, "", env=offline_convoy.env)
    run(*command, "https://example.com/v1/", env=offline_convoy.env)
    (platform,) = yaml.safe_load((tmp_path / "convoy.yaml").read_text())["spec"]["platforms"]
    archive = tmp_path / platform["uri"].removeprefix("https://example.com/v1/")
    assert hashlib.sha256(archive.read_bytes()).hexdigest() == platform["sha256"]
    with tarfile.open(archive) as tar:
        tar.extractall(tmp_path, filter="data")
    assert "kubectl convoy" in run(tmp_path / platform["bin"], "-h", env=offline_convoy.env)


def test_an_image_depends_on_its_content_alone(tmp_path):
    for name, mode in (("a", 0o4700), ("b", 0o755)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "program").write_text("same")
        (tmp_path / name / "program").chmod(mode)
        os.utime(tmp_path / name / "program", (mode, mode))
        write_image(tmp_path / name, "localhost/x:1", {}, tmp_path / f"{name}.tar")
    assert (tmp_path / "a.tar").read_bytes() == (tmp_path / "b.tar").read_bytes()


def test_schemas_take_the_examples_and_mark_mistakes():
    def faults(manifest):
        path = ROOT / "deploy" / "schemas" / f"{manifest['kind'].lower()}.schema.json"
        schema = json.loads(path.read_text())
        return [error.message for error in jsonschema.Draft7Validator(schema).iter_errors(manifest)]

    texts = [file.read_text() for file in (ROOT / "examples").rglob("*.yaml")]
    own = r"^apiVersion: \w+\.convoy\.kumodo\.io/"
    documents = [d for text in texts for d in text.split("\n---\n") if re.search(own, d, re.M)]
    assert len(documents) > 3
    assert [fault for text in documents for fault in faults(yaml.safe_load(text))] == []
    assert "syncPolcy" in faults(m.git_release("web", "shop", syncPolcy={}))[0]
    assert "boolean" in faults(m.git_release("web", "shop", paused="yes"))[0]


def test_alerts_and_dashboard(offline_convoy, tmp_path):
    def promtool(*args):
        run("promtool", *args, env=offline_convoy.env)

    cases = ROOT / "tests" / "monitoring" / "alerts_test.yaml"
    promtool("test", "rules", cases)
    (group,) = yaml.safe_load((MONITORING / "alerts.yaml").read_text())["groups"]
    assert [rule for rule in group["rules"] if rule["alert"] not in cases.read_text()] == []

    panels = json.loads((MONITORING / "dashboard.json").read_text())["panels"]
    queries = [t["expr"].replace("$__rate_interval", "5m") for p in panels for t in p["targets"]]
    rules = [{"record": f"panel:{i}", "expr": query} for i, query in enumerate(queries)]
    (tmp_path / "panels.json").write_text(json.dumps({"groups": [{"name": "p", "rules": rules}]}))
    promtool("check", "rules", MONITORING / "alerts.yaml", tmp_path / "panels.json")

    text = " ".join([*queries, *(rule["expr"] for rule in group["rules"])])
    metrics = re.findall(r"\b((?:convoy|cyclops|process)_\w+?)(?:_bucket)?\b", text)
    reasons = "|".join(re.findall(r'reason[=!~]+"([^"]+)"', text)).split("|")
    source = "".join(file.read_text() for file in (ROOT / "src").rglob("*.[ch]"))
    assert len(set(metrics)) > 10
    assert [name for name in (*metrics, *reasons) if f'"{name}"' not in source] == []
