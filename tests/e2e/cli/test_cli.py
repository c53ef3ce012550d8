"""The command line itself: usage, exit codes, output, time limits and signals."""

import json
import os
import re
import signal
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest

from lab.files import write_files
from support import manifests as m

ESCAPE = "\x1b"
COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def screen_of(sent):
    """The lines that a terminal is left with, for the few escapes that convoy uses."""
    lines = [""]
    for piece in re.split(r"(\r\x1b\[\d+A\x1b\[J|\r\n)", re.sub(r"\x1b\[(\?7[hl]|\d+m)", "", sent)):
        if erased := re.match(r"\r\x1b\[(\d+)A", piece):
            lines[-int(erased[1]) - 1 :] = [""]
        elif piece == "\r\n":
            lines.append("")
        else:
            assert ESCAPE not in piece
            lines[-1] += piece
    return lines[:-1]


def gated(tag="hold"):
    return m.deployment("db", tag), m.in_wave(m.service("db"), 1, "waitForHealthy")


def test_usage(offline_convoy):
    assert "release sync" in offline_convoy.run("--help").stdout
    assert "mutations add" in offline_convoy.run("release", code=2).stderr
    assert 'did you mean "status"' in offline_convoy.run("stauts", code=2).stderr
    assert "kubectl convoy diff shop" in offline_convoy.run("diff", "-h", plugin=True).stdout
    assert "--image" in offline_convoy.run("install", code=2).stderr
    version = json.loads(offline_convoy.run("version", "-o", "json").stdout)["version"]
    assert offline_convoy.run("version").stdout == f"convoy {version}\n"


BAD_INPUT = {
    "no content": ([], "give one of -f"),
    "two contents": (["-f", "good.yaml", "-k", "."], "only one of"),
    "values without a chart": (["-f", "good.yaml", "--values", "list.yaml"], "needs --chart"),
    "a history of nothing": (["-f", "good.yaml", "--keep-history", "0"], "from 1 to 100"),
    "a missing file": (["-f", "absent.yaml"], "absent.yaml"),
    "a missing chart": (["--chart", "absent"], "absent: No such"),
    "values that are a list": (["--chart", ".", "--values", "list.yaml"], "must be a mapping"),
    "broken YAML": (["-f", "broken.yaml"], "broken.yaml:"),
    "a wave that is no integer": (["-f", "wave.yaml"], "sync-wave"),
    "a floor on a ConfigMap": (["-f", "floor.yaml"], "min-replicas"),
    "one object twice": (["-f", "good.yaml", "again.yaml"], "first is at good.yaml:"),
}


@pytest.mark.parametrize("cluster", ["none", "refusing"])
@pytest.mark.parametrize(("flags", "cause"), BAD_INPUT.values(), ids=BAD_INPUT)
def test_bad_input_needs_no_cluster(request, tmp_path, monkeypatch, flags, cause, cluster):
    convoy = request.getfixturevalue("offline_convoy")
    if cluster == "refusing":
        proxy = request.getfixturevalue("fault_proxy")
        proxy.answer("", 403, times=None)
        flags = [*flags, "--kubeconfig", proxy.kubeconfig]
    files = {
        "good.yaml": m.configmap("a"),
        "again.yaml": m.configmap("a"),
        "list.yaml": "- 1\n",
        "broken.yaml": "a: [\n",
        "floor.yaml": m.annotated(m.configmap("a"), {"convoy.kumodo.io/min-replicas": "2"}),
        "wave.yaml": m.annotated(m.configmap("a"), {"convoy.kumodo.io/sync-wave": "soon"}),
    }
    monkeypatch.chdir(write_files(tmp_path / "work", files))
    assert cause in convoy.run("apply", "app", *flags, code=2).stderr


def test_an_unreachable_cluster_fails_and_diff_says_so_with_2(convoy, fault_proxy, manifest_file):
    fault_proxy.drop("", times=None)
    flags = ["app", "-f", manifest_file(m.configmap("a")), "--kubeconfig", fault_proxy.kubeconfig]
    assert "cannot reach" in convoy.run("apply", *flags, code=1).stderr
    assert "cannot reach" in convoy.run("diff", *flags, code=2).stderr


def test_a_pipe_gets_one_line_for_each_change(convoy, namespace, manifest_file):
    first = manifest_file(m.configmap("a"), m.in_wave(m.configmap("b"), 1))
    assert convoy.run("apply", "app", "-f", first).stdout.splitlines() == [
        "wave 0 started",
        f"created ConfigMap {namespace}/a",
        "wave 1 started",
        f"created ConfigMap {namespace}/b",
        "app applied: 2 created; healthy",
    ]
    assert convoy.run("apply", "app", "-f", first).stdout == "app applied: 2 unchanged; healthy\n"
    last = convoy.run("apply", "app", "-f", "-", "--wait=false", stdin=m.configmap("a")).stdout
    assert last.endswith(f"deleted ConfigMap {namespace}/b\napp applied: 1 deleted, 1 unchanged\n")


def test_the_result_as_json(convoy, namespace, manifest_file):
    files = manifest_file(m.configmap("a")), manifest_file(m.configmap("b"))
    result = json.loads(convoy.run("apply", "app", "-ojson", "-f", *files).stdout)
    assert (result["succeeded"], result["namespace"], result["resources"]) == (True, namespace, 2)
    assert [change["change"] for change in result["changes"]] == ["created", "created"]
    refused = json.loads(convoy.run("apply", "app", "-ojson", "-f", "-", code=3).stdout)
    assert (refused["succeeded"], refused["reason"]) == (False, "EmptyRender")


def test_a_chart_takes_the_later_values(convoy, kube, tmp_path):
    template = m.configmap("{{ .Release.Name }}", key="{{ .Values.a }}{{ .Values.b }}x")
    chart = write_files(tmp_path / "chart", m.chart("c", {"map.yaml": template}))
    write_files(tmp_path, {"1.yaml": {"a": "p", "b": "q"}, "2.yaml": {"b": "r"}, "3.yaml": ""})
    values = [f"--values={tmp_path}/{number}.yaml" for number in (1, 2, 3)]
    convoy.run("apply", "app", "--chart", chart, *values)
    assert kube.get("configmap", "app")["data"] == {"key": "prx"}


def test_a_wait_is_announced_and_ends_with_health(convoy, kube, manifest_file):
    apply = convoy.start("apply", "app", "-f", manifest_file(*gated()))
    apply.wait_output("waiting: ")
    kube.set_outcome("lab/db", "ok")
    assert apply.wait() == 0
    lines = apply.output.splitlines()
    assert lines[-1] == "app applied: 2 created; healthy"
    assert all(line != following for line, following in pairwise(lines))


def test_a_timeout_says_what_was_awaited(convoy, namespace, manifest_file):
    app = manifest_file(m.deployment("db", "hold"))
    error = convoy.run("apply", "app", "-f", app, "--timeout", "3s", code=1).stderr
    assert "timed out after 3s" in error
    assert f"Deployment {namespace}/db" in error


def test_a_timeout_ends_a_request_that_hangs(convoy, fault_proxy, manifest_file):
    fault_proxy.hold("PATCH .*/configmaps/a")
    flags = ["-f", manifest_file(m.configmap("a")), "--kubeconfig", fault_proxy.kubeconfig]
    error = convoy.run("apply", "app", *flags, "--timeout", "3s", code=1).stderr
    assert f"timed out after 3s while waiting for an answer from {fault_proxy.url}" in error


def test_a_timeout_ends_the_wait_for_standard_input(convoy):
    command = [convoy.program, "apply", "app", "-f", "-", "--timeout", "1s"]
    with subprocess.Popen(
        command, env=convoy.env, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as apply:
        assert apply.wait(30) == 1
        assert "timed out" in apply.stderr.read()


@pytest.mark.parametrize("command", ["status", "delete", "diff"])
def test_other_commands_end_at_their_timeout(convoy, fault_proxy, manifest_file, command):
    app = manifest_file(m.configmap("a"))
    convoy.run("apply", "app", "-f", app)
    fault_proxy.hold("/configmaps", times=None)
    content = ["-f", app] if command == "diff" else []
    flags = [*content, "--kubeconfig", fault_proxy.kubeconfig, "--timeout", "2s"]
    result = convoy.run(command, "app", *flags, code=2 if content else 1)
    assert "timed out after 2s" in result.stderr


def test_a_failed_job_fails_at_once(convoy, manifest_file):
    app = manifest_file(m.job("migrate", "fail"))
    assert "Degraded: Job" in convoy.run("apply", "app", "-f", app, "--timeout=0", code=1).stderr


def test_what_is_suspended_is_not_awaited(convoy, manifest_file):
    app = manifest_file(m.job("later", suspend=True))
    assert "; suspended: Job" in convoy.run("apply", "app", "-f", app).stdout


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["INT", "TERM"])
def test_a_signal_unwinds(convoy, manifest_file, number):
    apply = convoy.start("apply", "app", "-f", manifest_file(*gated()))
    apply.wait_output("waiting: ")
    os.kill(apply.pid, number)
    assert apply.wait() == 128 + number
    assert "error: interrupted" in apply.output


def test_a_failed_write_to_stdout_is_a_failure(convoy, kube, manifest_file):
    def run(command):
        with Path("/dev/full").open("w") as full:
            arguments = [convoy.program, command, "app", "-f", app]
            return subprocess.run(
                arguments, env=convoy.env, stdout=full, stderr=subprocess.PIPE, check=False
            )

    app = manifest_file(m.configmap("a"))
    assert run("diff").returncode == 2
    apply = run("apply")
    assert (apply.returncode, b"cannot write to standard output" in apply.stderr) == (1, True)
    assert kube.exists("configmap", "a")


@pytest.mark.parametrize("command", ["manual", "completion bash", "install --crds-only --dry-run"])
def test_a_document_that_cannot_be_written_is_a_failure(offline_convoy, command):
    arguments = [offline_convoy.program, *command.split()]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(arguments, env=offline_convoy.env, stdout=full, check=False)
    assert done.returncode == 1


def test_a_terminal_is_left_with_changes_warnings_and_waves(convoy, namespace, manifest_file):
    # The server warns of this annotation, and does so while the block is on the screen.
    warned = m.annotated(gated()[1], {"service.kubernetes.io/topology-aware-hints": "auto"})
    app = manifest_file(gated("ok")[0], warned)
    sent = convoy.run_on_terminal("apply", "app", "-f", app).stdout
    assert "Applying app" in sent
    assert COLOUR.search(sent)
    warning, created, service, *waves, summary = screen_of(sent)
    assert created == f"created Deployment {namespace}/db"
    assert warning.startswith("warning: the API server says")
    assert service == f"created Service {namespace}/db"
    assert [bool(re.search(r"wave \d .* 1/1 healthy$", wave)) for wave in waves] == [True, True]
    assert summary.startswith("app applied: 2 created; healthy")


def test_no_color(convoy, manifest_file):
    convoy.env["NO_COLOR"] = "1"
    sent = convoy.run_on_terminal("apply", "app", "-f", manifest_file(m.configmap("a"))).stdout
    assert "1/1 healthy" in sent
    assert not COLOUR.search(sent)


def test_diff(convoy, namespace, audit, manifest_file):
    old = manifest_file(m.deployment("web"), m.configmap("old"), m.secret("s", key="first-value"))
    convoy.run("apply", "app", "-f", old)
    assert convoy.run("diff", "app", "-f", old).stdout == "app: 3 unchanged\n"
    audit.mark()

    new = manifest_file(
        m.deployment("web", "2"), m.in_wave(m.configmap("new"), 1), m.secret("s", key="next-value")
    )
    shown = convoy.run("diff", "app", "-f", new, code=1).stdout
    assert '.containers[name=main].image: "lab/web:1" -> "lab/web:2"\n' in shown
    assert f"wave 1\n  + create ConfigMap {namespace}/new\n" in shown
    assert f"- prune ConfigMap {namespace}/old\n" in shown
    assert '~ data.key: "***"' in shown
    assert shown.endswith("app: 1 to create, 2 to update, 1 to delete\n")
    result = json.loads(convoy.run("diff", "app", "-f", new, "-o", "json", code=1).stdout)
    assert [step["action"] for step in result["plan"]] == ["update", "update", "create", "prune"]
    dry_run = convoy.run("apply", "app", "-f", new, "--dry-run").stdout
    assert dry_run.endswith("1 to delete (dry run)\n")
    assert "image" not in dry_run
    assert audit.writes() == []


@pytest.mark.parametrize("rendered", [False, True])
def test_diff_counts_a_new_namespace_as_apply_does(convoy, namespace, manifest_file, rendered):
    new = f"{namespace}-new"
    objects = [m.configmap("a"), m.manifest("v1", "Namespace", new)][: 1 + rendered]
    arguments = ["app", "-n", new, "--create-namespace", "-f", manifest_file(*objects)]
    assert "app: 2 to create" in convoy.run("diff", *arguments, code=1).stdout
    assert "app applied: 2 created" in convoy.run("apply", *arguments).stdout


def test_a_guard_exits_3(convoy, manifest_file):
    kept = m.annotated(m.configmap("kept"), {"convoy.kumodo.io/prune": "never"})
    convoy.run("apply", "app", "-f", manifest_file(kept, m.configmap("a")))
    for command in (["diff"], ["apply", "--dry-run"], ["apply"]):
        result = convoy.run(*command, "app", "-f", manifest_file(m.configmap("a")), code=3)
        assert "PruneProtected" in result.stderr


def test_delete(convoy, kube, namespace, manifest_file):
    kept = m.annotated(m.configmap("kept"), {"convoy.kumodo.io/prune": "never"})
    convoy.run("apply", "app", "-f", manifest_file(kept, m.configmap("a")))
    assert "1 to delete, 1 to keep (dry run)" in convoy.run("delete", "app", "--dry-run").stdout
    assert kube.exists("configmap", "a")

    shown = convoy.run("delete", "app").stdout
    assert f"kept ConfigMap {namespace}/kept: it is annotated prune: never" in shown
    assert shown.endswith("app removed: 1 deleted, 1 kept\n")
    assert "nothing is deployed as app" in convoy.run("delete", "app", code=1).stderr
    assert convoy.run("delete", "app", "--ignore-not-found").stdout == "app is not deployed\n"


def test_status_of_what_apply_deployed(convoy, kube, namespace, manifest_file):
    assert "Nothing is deployed" in convoy.run("status").stdout
    assert "nothing is deployed as done" in convoy.run("status", "done", code=1).stderr
    convoy.run("apply", "done", "-f", manifest_file(m.configmap("a")))
    convoy.start("apply", "held", "-f", manifest_file(*gated())).wait_output("waiting: ")

    _, done, held = convoy.run("status").stdout.splitlines()
    assert re.fullmatch(r"done +apply +\w+ +1/1 +1 +Ready", done)
    assert re.match(rf"held .* 1/2 .* WaitingForWaveHealth .*Deployment {namespace}/db", held)
    everywhere = json.loads(convoy.run("status", "-A", "-o", "json").stdout)
    assert [e["state"] for e in everywhere if e["namespace"] == namespace] == ["Ready", "Waiting"]

    kube.delete("configmap", "a")
    detail = convoy.run("status", "done").stdout
    assert re.search(rf"ConfigMap {namespace}/a +Missing", detail)
    assert re.search(r"Status: +Drifted", detail)


@pytest.mark.private_lab(controllers=False, nodes=0)
@pytest.mark.long
def test_install_on_a_new_cluster(convoy, kube):
    assert "install --crds-only" in convoy.run("release", "sync", "web", code=1).stderr
    assert "Nothing is deployed" in convoy.run("status").stdout
    crds = list((Path(__file__).parents[3] / "deploy/crds").glob("*.yaml"))
    for verb in ("created", "unchanged"):
        lines = convoy.run("install", "--crds-only").stdout.splitlines()
        assert [line.split()[0] for line in lines] == [verb] * (len(crds) + 1)
    rules = kube.get("globalhealthruleset", "convoy-defaults")
    assert rules["metadata"]["labels"]["convoy.kumodo.io/default"] == "true"
    assert [entry["manager"] for entry in rules["metadata"]["managedFields"]] == ["convoy-install"]


def test_the_diff_of_a_new_service_has_only_an_address_that_was_asked_for(convoy, manifest_file):
    app = manifest_file(m.service("any"), m.service("headless", clusterIP="None"))
    plan = json.loads(convoy.run("diff", "app", "-f", app, "-o", "json", code=1).stdout)["plan"]
    assert [step["after"]["spec"].get("clusterIP") for step in plan] == [None, "None"]
