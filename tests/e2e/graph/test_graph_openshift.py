"""OpenShift's dialect from folders: real data, and the files that a load takes or refuses."""

import json
import shutil
from pathlib import Path

import pytest

from lab.api import Json
from support.convoy import Convoy
from support.graph_clients import edges

KEY = "io.openshift.upgrades.graph."


def show(convoy: Convoy, raw: Path, data: Path, channel: str, arch: str, code: int = 0) -> str:
    flags = ("--openshift-graph", raw, "--openshift-data", data, "--stream", channel)
    result = convoy.run("graph", "show", "-o", "json", *flags, "--basearch", arch, code=code)
    return result.stderr if code else result.stdout


def write_inputs(folder: Path, nodes: list[Json], pairs: list[list[int]], arch: str) -> None:
    """Undoes what serving does to nodes: the channels go into files, and +arch comes back."""
    for name in ("channels", "blocked-edges"):
        (folder / name).mkdir(parents=True)
    (folder / "version").write_text("1.1.0\n")
    channels: dict[str, list[str]] = {}
    raw = []
    for node in nodes:
        metadata = node["metadata"] | {KEY + "release.arch": arch}
        for name in metadata.pop(KEY + "release.channels").split(","):
            channels.setdefault(name, []).append(node["version"])
        raw.append(node | {"version": f"{node['version']}+{arch}", "metadata": metadata})
    (folder / "raw.json").write_text(json.dumps({"nodes": raw, "edges": pairs}))
    for name, versions in channels.items():
        (folder / f"channels/{name}.yaml").write_text(f"name: {name}\nversions: {versions}\n")


def write_chain(folder: Path, versions: list[str], arch: str) -> None:
    metadata = {KEY + "release.channels": "fast"}
    nodes = [{"version": version, "payload": "image", "metadata": metadata} for version in versions]
    write_inputs(folder, nodes, [[i, i + 1] for i in range(len(nodes) - 1)], arch)


def risks(graph: Json) -> dict[tuple[str, str], list[Json]]:
    found = [
        ((edge["from"], edge["to"]), sorted(group["risks"], key=lambda risk: risk["name"]))
        for group in graph["conditionalEdges"]
        for edge in group["edges"]
    ]
    assert len(dict(found)) == len(found), "an edge is in two groups"
    return dict(found)


@pytest.fixture
def real(shared_data: Path) -> Path:
    return shared_data / "graph/openshift"


def test_the_real_stable_channel_is_reproduced(offline_convoy, real):
    raw = real / "raw-graph-2021-11-24.json"
    ours = json.loads(show(offline_convoy, raw, real / "graph-data", "stable-4.7", "amd64"))
    theirs = json.loads((real / "served-stable-4.7-amd64.json").read_text())
    known = {node["version"]: node for node in ours["nodes"]}
    assert (len(ours["nodes"]), len(ours["edges"]), len(risks(ours))) == (70, 1315, 13)
    assert edges(ours) == {edge for edge in edges(theirs) if set(edge) <= set(known)}
    assert risks(ours) == {edge: r for edge, r in risks(theirs).items() if set(edge) <= set(known)}
    assert [len(risks(ours)[source, "4.7.4"]) for source in ("4.7.3", "4.6.15")] == [1, 3]

    # The data folder has this channel only, and upstream leaves its patterns in the metadata.
    varying = {
        KEY + key for key in ("release.channels", "previous.remove", "previous.remove_regex")
    }

    def lasting(node: Json) -> Json:
        return node | {"metadata": {k: v for k, v in node["metadata"].items() if k not in varying}}

    served = {node["version"]: lasting(node) for node in theirs["nodes"]}
    assert [lasting(node) for node in known.values()] == [served[version] for version in known]


def test_the_real_multi_architecture_channel_is_reproduced(offline_convoy, real, tmp_path):
    theirs = json.loads((real / "served-candidate-4.12-multi.json").read_text())
    write_inputs(tmp_path, theirs["nodes"], theirs["edges"], "multi")
    raw = tmp_path / "raw.json"
    ours = json.loads(show(offline_convoy, raw, tmp_path, "candidate-4.12", "multi"))
    assert ours | {"edges": sorted(ours["edges"])} == theirs


@pytest.mark.parametrize(("arch", "plain"), [("amd64", True), ("s390x", False)])
def test_recent_real_blocks_apply(offline_convoy, real, tmp_path, arch, plain):
    write_chain(tmp_path, ["4.3.28", "4.3.29", "4.19.1", "4.20.0", "4.20.0-rc.3"], arch)
    for file in (real / "recent-blocked-edges").iterdir():
        shutil.copyfile(file, tmp_path / "blocked-edges" / file.name)
    graph = json.loads(show(offline_convoy, tmp_path / "raw.json", tmp_path, "fast", arch))
    assert (("4.3.28", "4.3.29") in edges(graph)) == plain
    [query], [always] = risks(graph)["4.19.1", "4.20.0"], risks(graph)["4.20.0", "4.20.0-rc.3"]
    assert query["matchingRules"][0]["promql"]["promql"].startswith("topk(1,\n  group by")
    assert always["matchingRules"] == [{"type": "Always"}]
    assert set(always) == {"url", "name", "message", "matchingRules"}


def test_no_block_is_passed_over(offline_convoy, tmp_path):
    write_chain(tmp_path, ["1.0.0", "1.1.0", "1.2.0"], "amd64")
    inputs = (offline_convoy, tmp_path / "raw.json", tmp_path, "fast", "amd64")
    blocks = tmp_path / "blocked-edges"
    (blocks / "README.md").write_text("# Blocks: [")
    (blocks / "1.1.0.YML").write_text("to: 1.1.0\r\nfrom: .*\r\n", encoding="utf-16")
    assert edges(json.loads(show(*inputs))) == {("1.1.0", "1.2.0")}
    (blocks / "1.2.0").write_text("to: 1.2.0\nfrom: *\n")
    assert "blocked-edges/1.2.0: not a .yaml file" in show(*inputs, code=2)
    (blocks / "1.2.0").rename(blocks / "1.2.0.yaml")
    assert "blocked-edges/1.2.0.yaml:2: " in show(*inputs, code=2)
