"""Input beyond docs/operations/limits.md is refused, in capped memory and CPU time."""

import gzip
import hashlib
import os
import subprocess
import tarfile
from pathlib import Path

import pytest

from lab.files import write_files
from support import manifests as m
from support import releases as r

MIB = 1 << 20
# Generous, as they must hold under the sanitizers too.
MOST_MEMORY = 400 * MIB
MOST_CPU_SECONDS = 20

HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60))
DEEP = "[" * 1_000_000
OBJECT = '{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"}}\n'
HUGE = None

MANIFESTS = {
    "size": (HUGE, "65536 KiB"),
    "yaml nesting": (f"{HEAD}data: {DEEP}", "200 levels"),
    "json nesting": ('{"data":' + DEEP, "200 levels"),
    "aliases": (HEAD + ALIASES, "aliases expand to more than 32 MiB"),
}


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content or "")
    if content is HUGE:
        os.truncate(path, 8192 * MIB)
    return path


def assert_refused(convoy, words, *args):
    """Runs it under a CPU limit, and measures its peak memory."""
    log = convoy.folder / "refusal.log"
    env = convoy.env | {"ASAN_OPTIONS": f"{convoy.env['ASAN_OPTIONS']}:quarantine_size_mb=8"}
    with log.open("w") as output:
        command = ["prlimit", f"--cpu={MOST_CPU_SECONDS}", convoy.program, *args]
        process = subprocess.Popen(command, env=env, stdout=output, stderr=output)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert words in log.read_text()
    assert process.returncode in (1, 2)
    assert usage.ru_maxrss * 1024 < MOST_MEMORY


@pytest.mark.parametrize("command", [("check", "-f"), ("import", "-f")], ids=" ".join)
@pytest.mark.parametrize("case", MANIFESTS)
def test_a_manifest_beyond_a_limit(offline_convoy, tmp_path, command, case):
    content, words = MANIFESTS[case]
    assert_refused(offline_convoy, words, *command, put(tmp_path / "a.yaml", content))


def test_too_many_objects(offline_convoy, tmp_path):
    file = put(tmp_path / "a.json", OBJECT * 100_001)
    assert_refused(offline_convoy, "more than 100000 objects", "import", "-f", file)


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("releases.json", HUGE, "16384 KiB"),
        ("releases.json", '{"releases":' + DEEP, "nested"),
        ("policy.yaml", ALIASES, "aliases"),
    ],
    ids=["size", "nesting", "aliases"],
)
def test_a_stream_beyond_a_limit(offline_convoy, tmp_path, file, content, words):
    put(tmp_path / "graph/shop/releases.json", '{"releases": []}')
    put(tmp_path / "graph/shop" / file, content)
    assert_refused(offline_convoy, words, "graph", "lint", "--data", tmp_path / "graph")


def test_an_archive_that_expands_too_far(controller, kube, helm_repo):
    entry = tarfile.TarInfo("app/values.yaml")
    entry.size = 4096 * MIB
    bomb = gzip.compress(entry.tobuf()) + gzip.compress(bytes(MIB)) * 4096
    (helm_repo.folder / "app.tgz").write_bytes(bomb)
    version = {"version": "1.0.0", "urls": ["app.tgz"], "digest": hashlib.sha256(bomb).hexdigest()}
    write_files(helm_repo.folder, {"index.yaml": {"entries": {"app": [version]}}})
    kube.apply(m.cluster(), m.helm_registry(helm_repo.url), m.helm_release("app", kube.namespace))
    r.wait_held(kube, "SourceFailed", "100 MiB")
    status = Path(f"/proc/{controller.process.pid}/status").read_text()
    assert int(status.partition("VmHWM:")[2].split()[0]) * 1024 < MOST_MEMORY


def test_a_chart_that_needs_too_much_memory(convoy, kube, tmp_path):
    template = '{{ repeat 1000000000 "abcd" | len }}'
    chart = write_files(tmp_path / "chart", m.chart("app", {"a.yaml": template}))
    result = convoy.run("apply", "app", "-n", kube.namespace, "--chart", chart, code=None)
    assert result.code != 0
    assert "needs more memory than the limit of 2048 MiB" in result.output
