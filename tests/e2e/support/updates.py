"""A stream named stable in the test's Git repository, and Releases that walk it."""

import hashlib
import json
from pathlib import Path
from typing import Any

from lab.api import Json
from lab.files import Content, to_yaml
from lab.git import GitRepo
from lab.tools import environment, run
from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support.kube import Kube

VERSIONS = ("1.0.0", "2.0.0", "3.0.0")
BARRIER = {"action": "barrier", "version": "2.0.0", "reason": "migrates the database"}


def offer(version: str, fraction: float = 1) -> Json:
    return {"action": "throttle", "to": version, "fraction": fraction, "reason": "released"}


def pause(version: str) -> Json:
    return {"action": "pause", "to": version, "reason": "checkout errors"}


def stream_files(serial: int, *rules: Json, **policy: Any) -> dict[str, str]:
    index = {
        "stream": "stable",
        "metadata": {"last-modified": "2026-01-01T00:00:00Z"},
        "releases": [{"version": version} for version in VERSIONS],
    }
    head = {"format": 1, "stream": "stable", "serial": serial}
    return {
        "policy.yaml": to_yaml(head | {"rules": list(rules)} | policy),
        "releases.json": json.dumps(index),
    }


def in_folder(files: dict[str, str]) -> dict[str, Content]:
    return {f"graph/stable/{name}": text for name, text in files.items()}


def signed(files: dict[str, str], key: Path) -> dict[str, str]:
    """By ssh-keygen alone, so that convoy's signer is not the only witness for its verifier."""
    lines = [f"{name} sha256:{hashlib.sha256(files[name].encode()).hexdigest()}" for name in files]
    listing = key.parent / "listing"
    listing.write_text(
        "\n".join(["convoy-policy 1", "stream stable", *sorted(lines), "updates.json absent\n"])
    )
    signature = listing.with_suffix(".sig")
    signature.unlink(missing_ok=True)
    command = ("ssh-keygen", "-Y", "sign", "-n", "convoy-policy", "-f", key, listing)
    run(*command, env=environment(key.parent))
    return files | {"stream.sig": signature.read_text()}


def stream(**spec: Any) -> Json:
    folder = {"gitRepository": {"name": "repo", "path": "graph/stable"}}
    return m.manifest(
        m.CORE, "UpdateStream", "stable", spec=spec if "cincinnati" in spec else folder | spec
    )


def updates(**fields: Any) -> Json:
    return {"streamRef": {"name": "stable"}} | fields


def tag_versions(repo: GitRepo, *names: str) -> None:
    """Tags v1.0.0 and so on. The folder NAME holds a ConfigMap NAME with the version."""
    for version in VERSIONS:
        repo.commit({f"{name}/all.yaml": m.configmap(name, version=version) for name in names})
        repo.git("tag", f"v{version}")


def tag_release(kube: Kube, name: str = "app", walk: Json | None = None, **spec: Any) -> Json:
    release = m.git_release(name, kube.namespace, (name,), updates=walk or updates(), **spec)
    release["spec"]["source"]["gitRepository"]["ref"] = {"tag": "v1.0.0"}
    return release


def declare(kube: Kube, version: str, name: str = "app") -> None:
    source = {"gitRepository": {"ref": {"tag": f"v{version}"}}}
    kube.patch("release", name, {"spec": {"source": source}})


def wait_at(kube: Kube, version: str, reason: str, *words: str, name: str = "app") -> Json:
    """The status of a Release that is ready at that version, and says so of the next."""
    __tracebackhide__ = True

    def reached() -> Json:
        live = kube.get("release", name)
        status = dict(live["status"])
        found = {condition["type"]: condition for condition in status["conditions"]}
        said = found["UpToDate"]
        assert said["observedGeneration"] == live["metadata"]["generation"], status
        assert (status["updates"]["version"], said["reason"]) == (version, reason), status
        assert found["Ready"]["status"] == "True", status
        assert version in status["appliedRevision"], status
        assert all(word in said["message"] for word in words), status
        return status

    return wait_for(reached, f"Release {name} to be at {version} with {reason} {words}")


def wait_stream(kube: Kube, reason: str, *words: str, **fields: Any) -> Json:
    __tracebackhide__ = True

    def reached() -> Json:
        status = dict(kube.get("updatestream", "stable")["status"])
        (ready,) = status["conditions"]
        assert ready["reason"] == reason, status
        assert all(word in ready["message"] for word in words), status
        assert all(status.get(key) == value for key, value in fields.items()), status
        return status

    return wait_for(reached, f"the UpdateStream to be {reason} {words} {fields}")


def wait_staged(kube: Kube, version: str, reason: str, name: str = "app") -> None:
    """That version is rendered, and a later gate holds it."""
    __tracebackhide__ = True
    wait_for(lambda: version in r.status(kube, name)["revision"], f"{name} to render {version}")
    r.wait_held(kube, reason, name=name)


def count(version: str, releases: int = 0, failed: int = 0, **marks: Any) -> Json:
    return {"version": version, "releases": releases, "failed": failed} | marks
