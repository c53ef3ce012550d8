"""The comparison with helm passes a faithful deployment, and objects to one that is not."""

import base64
import json
import shlex
import subprocess
import sys

import pytest

from compare import report
from compare.charts import MARK, possible_changes
from compare.deliberate import DELIBERATE, excuse
from compare.judge import differences, losses
from compare.snapshot import Randomness, take_snapshot
from compare.trial import Result
from lab.files import write_files
from lab.tools import ROOT
from support import manifests as m

LOGIN = """
{{- $old := lookup "v1" "Secret" .Release.Namespace "login" }}
apiVersion: v1
kind: Secret
metadata: {name: login}
data:
  password: {{ dig "data" "password" (randAlphaNum 16 | b64enc) $old }}
  token: {{ .Values.token | b64enc }}
"""
SETTINGS = """
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, annotations: {{ toJson .Values.podAnnotations }}}
data: {url: "db?token={{ .Values.token }}", nonce: {{ randAlphaNum 16 | quote }}}
"""
# convoy, but for giving the chart named spoilt another token once a value changes.
SABOTEUR = """#!/bin/sh
case "$*" in *spoilt*change.yaml*) set -- "$@" --values {values} ;; esac
exec {convoy} "$@"
"""


@pytest.mark.early
def test_the_command_tells_same_from_different_from_not_compared(offline_convoy, tmp_path):
    templates = {"login.yaml": LOGIN, "settings.yaml": SETTINGS}
    values = {"token": "default", "podAnnotations": {}}
    for name in ("sound", "spoilt", "left-out"):
        write_files(tmp_path / name, m.chart(name, templates, values=values))
    write_files(tmp_path / "broken", m.chart("broken", {"no.yaml": '{{ fail "no licence" }}'}))
    convoy, other = (shlex.quote(str(p)) for p in (offline_convoy.program, tmp_path / "other.yaml"))
    files = {
        "spoilt.values.yaml": {"token": "first-token"},
        "other.yaml": {"token": "other-token"},
        "saboteur": SABOTEUR.format(convoy=convoy, values=other),
    }
    write_files(tmp_path, files)
    (tmp_path / "saboteur").chmod(0o755)

    only = ["--only", "sound", "spoilt", "broken", "--jobs", "1"]
    done = subprocess.run(
        [sys.executable, "-m", "compare", tmp_path, *only],
        env=offline_convoy.env | {"CONVOY": str(tmp_path / "saboteur")},
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    print(done.stdout, done.stderr)
    assert done.returncode == 1
    for line in (
        "sound: same",
        "spoilt: DIFFERENT",
        "change: SECRET LOST: Secret compared/login: data.token changes",
        "change: ConfigMap compared/settings: data.url",
        'convoy: "db?token=<hidden>"',
        "broken: not compared",
        "no licence",
        ": 1 same",
    ):
        assert line in done.stdout
    for absent in ("left-out", "first-token", "other-token", encoded("other-token")):
        assert absent not in done.stdout + done.stderr


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def secret(**data):
    return m.manifest("v1", "Secret", "login", data={k: encoded(v) for k, v in data.items()})


def record(*steps):
    names = ("install", "change", "delete")
    return {name: take_snapshot(objects) for name, objects in zip(names, steps, strict=False)}


def verdict(helm, helm_again, convoy):
    """What is lost, and what differs for no good reason."""
    helm, convoy, random = record(*helm), record(*convoy), Randomness()
    random.learn(helm, record(*helm_again))
    found = differences(random.level(helm), random.level(convoy))
    unexcused = [f"{d.step} {d.ref.name} {d.path}".strip() for d in found if not excuse(d)]
    return [loss.what for loss in losses(helm, convoy)], unexcused


def hook(target, uid):
    marked = m.annotated(target, {"helm.sh/hook": "pre-upgrade"})
    return [marked | {"metadata": marked["metadata"] | {"uid": uid}}]


A, B, C, D = ([secret(key=value)] for value in "abcd")
PLAIN = m.configmap("settings")
MARKED = m.annotated(PLAIN, {"convoy.kumodo.io/owned-by": "app"})
INVENTORY = m.secret("inventory") | {"type": "convoy.kumodo.io/inventory"}
CRD = [m.crd("a.lab")]
MAPS, RUNS = ([hook(target, uid) for uid in "abc"] for target in (PLAIN, m.job("run")))
JOBS = [[m.job("run") | {"metadata": {"name": f"run-{end}"}}] for end in ("xa", "xb", "k")]
CASES = {
    "a random value that both keep": ([A, A], [B], [C, C], [], []),
    "a random value that both renew": ([A, D], [B], [C, A], [], []),
    "only convoy renews it": ([A, A], [B], [C, D], ["data.key changes"], ["change login data.key"]),
    "only helm renews it": ([A, D], [B], [C, C], [], ["change login data.key"]),
    "a value that is not random": ([A], [A], [C], [], ["install login data.key"]),
    "a Secret that only helm keeps": ([A, A], [B], [C, []], ["it is deleted"], ["change login"]),
    "a Secret that both delete": ([A, []], [B], [C, []], [], []),
    "a key that only helm keeps": (
        [A, A],
        [B],
        [C, [secret()]],
        ["data.key is removed"],
        ["change login data", "change login data.key"],
    ),
    "a random name": (JOBS[:1], JOBS[1:2], JOBS[2:], [], []),
    "a random name that is missing": (JOBS[:1], JOBS[1:2], [[]], [], ["install run-<random 1>"]),
    "a CRD that outlives the deletion": ([CRD, CRD, []], [], [CRD, CRD, CRD], [], []),
    "a CRD that only helm keeps": ([CRD] * 3, [], [CRD, CRD, []], [], ["delete widgets.a.lab"]),
    "a hook that is updated in place": (MAPS[:2], MAPS[2:], [MAPS[2]] * 2, [], []),
    "a hook that only convoy makes again": (
        [MAPS[0]] * 2,
        MAPS[2:],
        MAPS[1:],
        [],
        ["change settings metadata.uid"],
    ),
    "a hook Job that did not run again": (
        RUNS[:2],
        RUNS[2:],
        [RUNS[2]] * 2,
        [],
        ["change run metadata.uid"],
    ),
    "convoy's marks and records": ([[PLAIN]], [], [[MARKED, INVENTORY]], [], []),
    "a record after the deletion": (
        [[], [], []],
        [],
        [[], [], [INVENTORY]],
        [],
        ["delete inventory"],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_what_counts_as_a_difference(case):
    *recordings, lost, different = CASES[case]
    assert verdict(*recordings) == (lost, different)


def test_a_value_is_hidden_before_a_long_line_is_cut():
    password = 'pass"word-' * 20
    helm, convoy = (
        record([secret(key=password), m.configmap("settings", url=f"{password}@{host}")])
        for host in ("here", "there")
    )
    found = list(differences(helm, convoy))
    result = Result("db", failures=[f"bad {password}"], differences=found, recordings=[helm])
    text = report.chart_report(result)
    assert json.dumps("<hidden>@there") in text
    assert "word" not in text


def test_the_keys_that_a_chart_has_are_tried_first():
    defaults = {"web": {"podAnnotations": {}, "annotations": {}}, "db": {"podAnnotations": None}}
    changes = list(possible_changes(defaults))
    assert changes[:2] == [{"web": {"podAnnotations": MARK}}, {"podAnnotations": MARK}]
    assert {"web": {"annotations": MARK}} in changes


def test_the_manual_lists_each_deliberate_difference():
    page = (ROOT / "docs/development/helm-comparison.md").read_text()
    table = page.partition("## Deliberate differences")[2].partition("\n## ")[0]
    rows = [line for line in table.splitlines() if line.startswith("| `")]
    assert rows == [f"| `{row.name}` | {row.reason} |" for row in DELIBERATE]
