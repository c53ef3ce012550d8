"""Fedora CoreOS's real files, against its server's rules written out a second time."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pytest

from support.convoy import Convoy

KEY = "org.fedoraproject.coreos."


@pytest.fixture
def fcos(shared_data: Path) -> Path:
    return shared_data / "graph" / "fcos"


def make_stream(data: Path, releases: list[Any], updates: Path) -> list[Any]:
    published = json.loads(updates.read_text())
    folder = data / published["stream"]
    folder.mkdir()
    (folder / "releases.json").write_text(json.dumps({"releases": releases}))
    shutil.copyfile(updates, folder / "updates.json")
    entries: list[Any] = published["releases"]
    return entries


def built(version: str, checksum: str) -> dict[str, Any]:
    return {"version": version, "commits": [{"architecture": "x86_64", "checksum": checksum}]}


def show(convoy: Convoy, data: Path, arch: str, *more: str) -> Any:
    return json.loads(convoy.run("graph", "show", "--data", data, "--basearch", arch, *more).stdout)


def metadata_of(age: int, update: Any) -> dict[str, str]:
    metadata = {"scheme": "checksum", "releases.age_index": str(age)}
    for mark in update.keys() & {"barrier", "deadend"}:
        metadata[f"updates.{mark}"] = "true"
        metadata[f"updates.{mark}_reason"] = update[mark]["reason"] or "generic"
    if "rollout" in update:
        metadata["updates.rollout"] = "true"
        for name, value in update["rollout"].items():
            key = name.replace("percentage", "value")
            metadata[f"updates.{key}"] = str(value).removesuffix(".0")
    return {KEY + key: value for key, value in metadata.items()}


def unthrottled(releases: list[Any], entries: list[Any], arch: str) -> dict[str, Any]:
    by_version = {entry["version"]: entry["metadata"] for entry in entries}
    nodes, updates = [], []
    for age, release in enumerate(releases):
        for commit in (c for c in release["commits"] if c["architecture"] == arch):
            updates.append(by_version.get(release["version"], {}))
            node = {"version": release["version"], "payload": commit["checksum"]}
            nodes.append(node | {"metadata": metadata_of(age, updates[-1])})
    barriers = [i for i, update in enumerate(updates) if "barrier" in update]
    rollouts = [i for i, update in enumerate(updates) if "rollout" in update]
    edges = [
        [source, target]
        for target in rollouts[::-1] + [i for i in barriers if i not in rollouts]
        for source in range(max((i for i in barriers if i < target), default=0), target)
        if "deadend" not in updates[source]
    ]
    return {"nodes": nodes, "edges": edges}


def test_stable_of_2021(offline_convoy: Convoy, fcos: Path, tmp_path: Path) -> None:
    index = fcos / "paired/stable-2021-11.releases.json"
    releases = json.loads(index.read_text())["releases"]
    entries = make_stream(tmp_path, releases, fcos / "paired/stable-2021-11.updates.json")
    shutil.copyfile(index, tmp_path / "stable/releases.json")
    for arch, nodes, edges, first in (("x86_64", 51, 59, "0"), ("aarch64", 5, 7, "46")):
        graph = show(offline_convoy, tmp_path, arch)
        assert graph == unthrottled(releases, entries, arch)
        assert (len(graph["nodes"]), len(graph["edges"])) == (nodes, edges)
        assert graph["nodes"][0]["metadata"][KEY + "releases.age_index"] == first
    for second, edges in ((1635955199, 49), (1635955200, 59)):
        at = datetime.fromtimestamp(second, UTC).isoformat()
        graph = show(offline_convoy, tmp_path, "x86_64", "--wariness", "0.5", "--at", at)
        assert len(graph["edges"]) == edges
    offline_convoy.run("graph", "lint", "--data", tmp_path, "--strict")


def test_the_reply_that_zincati_documents(
    offline_convoy: Convoy, fcos: Path, tmp_path: Path
) -> None:
    served = json.loads((fcos / "paired/next-2020-06.graph.json").read_text())
    releases = [built(node["version"], node["payload"]) for node in served["nodes"]]
    make_stream(tmp_path, releases, fcos / "paired/next-2020-06.updates.json")
    assert show(offline_convoy, tmp_path, "x86_64") == served


@pytest.mark.parametrize("stream", ["stable", "testing", "next"])
def test_recent_updates(offline_convoy: Convoy, fcos: Path, tmp_path: Path, stream: str) -> None:
    """Their indexes are not at hand, so each is made of the versions that the file names."""
    updates = fcos / "updates" / f"{stream}.json"
    versions = sorted(entry["version"] for entry in json.loads(updates.read_text())["releases"])
    releases = [built(version, f"sum-{version}") for version in versions]
    entries = make_stream(tmp_path, releases, updates)
    assert show(offline_convoy, tmp_path, "x86_64") == unthrottled(releases, entries, "x86_64")


def test_an_index_with_images(offline_convoy: Convoy, fcos: Path, tmp_path: Path) -> None:
    (tmp_path / "stable").mkdir()
    index = shutil.copyfile(
        fcos / "releases-with-oci-field.json", tmp_path / "stable/releases.json"
    )
    (image,) = json.loads(index.read_text())["releases"][0]["oci-images"]
    (node,) = show(offline_convoy, tmp_path, "x86_64", "--oci")["nodes"]
    assert node["payload"] == image["digest-ref"]
