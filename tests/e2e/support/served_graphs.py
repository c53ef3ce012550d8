"""Generated data for the graph server, in both dialects."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from lab.api import Json
from lab.files import Files, to_yaml, write_files

ARCHITECTURES = ("x86_64", "aarch64")
MODIFIED = {"last-modified": "2026-01-05T12:00:00Z"}
OPEN = {"rollout": {"start_percentage": 1.0}}


def payload(version: str, basearch: str = "x86_64", oci: bool = False) -> str:
    digest = hashlib.sha256(f"{version} {basearch}".encode()).hexdigest()
    return f"registry.example.com/os@sha256:{digest}" if oci else digest


def coreos_stream(name: str, versions: Sequence[str], updates: dict[str, Json]) -> Files:
    """updates holds the metadata of some versions."""
    releases = [_release(version) for version in versions]
    changes = [{"version": version, "metadata": what} for version, what in updates.items()]
    return {
        f"{name}/{file}": json.dumps({"stream": name, "metadata": MODIFIED, "releases": entries})
        for file, entries in (("releases.json", releases), ("updates.json", changes))
    }


def _release(version: str) -> Json:
    return {
        "version": version,
        "metadata": f"https://builds.example.com/{version}.json",
        "commits": [{"architecture": a, "checksum": payload(version, a)} for a in ARCHITECTURES],
        "oci-images": [
            {"architecture": a, "image": "os", "digest-ref": payload(version, a, oci=True)}
            for a in ARCHITECTURES
        ],
    }


def policy(name: str, serial: int, *rules: Json) -> Files:
    document = {"format": 1, "stream": name, "serial": serial, "rules": list(rules)}
    return {f"{name}/policy.yaml": to_yaml(document)}


def openshift_flags(folder: Path) -> list[str | Path]:
    return ["--openshift-graph", folder / "raw.json", "--openshift-data", folder / "data"]


def write_openshift(folder: Path, count: int) -> Path:
    """4.1.0 and its patches in stable-4.1, for amd64 and arm64; each leads to all later ones."""
    versions = [f"4.1.{patch}" for patch in range(count)]
    nodes = [
        {
            "version": f"{version}+{arch}",
            "payload": payload(version, arch, oci=True),
            "metadata": {
                "io.openshift.upgrades.graph.release.arch": arch,
                "url": f"https://errata.example.com/{version}",
            },
        }
        for arch in ("amd64", "arm64")
        for version in versions
    ]
    edges = [[base + a, base + b] for base in (0, count) for b in range(count) for a in range(b)]
    files: Files = {
        "raw.json": json.dumps({"nodes": nodes, "edges": edges}),
        "data/version": "1.1.0\n",
        "data/raw/metadata.json": "{}",
        "data/channels/stable-4.1.yaml": {"name": "stable-4.1", "versions": versions},
        "data/blocked-edges/risk.yaml": {
            "to": "4.1.2",
            "from": r"^4\.1\.0\+",
            "url": "https://bugs.example.com/1",
            "name": "SlowDisks",
            "message": "Clusters with slow disks may stall.",
            "matchingRules": [{"type": "Always"}],
        },
    }
    return write_files(folder, files)
