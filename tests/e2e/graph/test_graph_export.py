"""The static copy for a mirror."""

import gzip
import json

import pytest

from lab.files import write_files
from support.graph_clients import edges
from support.served_graphs import OPEN, coreos_stream, openshift_flags, write_openshift


@pytest.fixture
def data(tmp_path):
    rollout = {"rollout": {"start_epoch": 4102444800, "duration_minutes": 600}}
    files = coreos_stream("stable", "123", {"2": OPEN, "3": rollout})
    return write_files(tmp_path / "streams", files | coreos_stream("next", "45", {"5": OPEN}))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_files_are_the_servers_replies(offline_convoy, graph_server, data, tmp_path):
    flags = ["--data", data, *openshift_flags(write_openshift(tmp_path / "ocp", 4))]
    out = tmp_path / "mirror"
    result = offline_convoy.run("graph", "export", *flags, "--out", out, "-o", "json")
    assert json.loads(result.stdout) == json.loads((out / "index.json").read_text())
    server = graph_server(*flags)
    coreos = "/v1/graph?rollout_wariness=1&stream="
    for file, target in {
        "streams/stable/x86_64/checksum.json": f"{coreos}stable&basearch=x86_64",
        "streams/next/aarch64/oci.json": f"{coreos}next&basearch=aarch64&oci=true",
        "channels/stable-4.1/arm64.json": "/api/upgrades_info/graph?channel=stable-4.1&arch=arm64",
    }.items():
        assert (out / file).read_bytes() == server.get(target).body
        assert gzip.decompress((out / f"{file}.gz").read_bytes()) == server.get(target).body
        assert (out / file).stat().st_mode & 0o777 == 0o644


def test_a_rollout_is_left_out_until_it_is_open_to_all(offline_convoy, data, tmp_path):
    def newest(*flags):
        offline_convoy.run("graph", "export", "--data", data, "--out", tmp_path / "out", *flags)
        graph = json.loads((tmp_path / "out/streams/stable/x86_64/checksum.json").read_text())
        return max(target for _, target in edges(graph))

    assert newest("--at", "2100-01-01T09:00:00Z") == "2"
    assert newest("--at", "2100-01-01T09:00:00Z", "--wariness", "0.8") == "3"
    assert newest("--at", "2100-01-01T10:00:01Z") == "3"


def test_it_removes_only_its_own_files_and_bad_input_changes_nothing(
    offline_convoy, data, tmp_path
):
    def export(out, code=0):
        return offline_convoy.run("graph", "export", "--data", data, "--out", out, code=code).stderr

    other = write_files(tmp_path / "site", {"index.json": "{}"})
    assert "neither empty nor an earlier export" in export(other, code=2)
    assert list(contents(other).values()) == [b"{}"]

    export(out := tmp_path / "mirror")
    write_files(out, {"streams/next/notes.json": "mine"})
    before = contents(out)
    write_files(data, {"next/updates.json": "{\n,"})
    assert "next/updates.json:2" in export(out, code=2)
    assert contents(out) == before

    write_files(data, {"next/updates.json": None, "next/releases.json": None})
    export(out)
    assert [path.name for path in (out / "streams/next").iterdir()] == ["notes.json"]

    index = json.loads((out / "index.json").read_text())
    index["files"].append("streams/../../site/index.json")
    write_files(out, {"index.json": json.dumps(index)})
    assert "not a file of a mirror" in export(out, code=2)
    assert (other / "index.json").exists()
