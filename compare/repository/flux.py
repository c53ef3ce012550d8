"""Compares the objects of a Kustomization with those of `flux build kustomization --dry-run`."""

import base64
import copy
import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from lab.api import Json
from lab.files import Files, write_files
from lab.tools import run

TRANSLATED_FROM = "convoy.kumodo.io/translated-from"
FLUX_LABELS = ("kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace")
CIPHERTEXT = ("ENC[", "**SOPS**", base64.b64encode(b"**SOPS**").decode())


class NotCompared(Exception):
    pass


class Loader(yaml.CSafeLoader):
    """Reads what Go wrote: dates and "=" are text."""


for _tag in ("timestamp", "value"):
    Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


class Oracle:
    def __init__(self, program: Path, env: dict[str, str], report: Json, scratch: Path) -> None:
        self._program, self._env, self._scratch = program, env, scratch
        self._objects: dict[str, Json] = {}
        for app in [{"replaced": report["replaced"]}, *report["apps"]]:
            for each in app.get("objects", []) + app.get("replaced", []):
                self._objects[_title(each, app.get("targetNamespace", "default"))] = each

    def differences(self, app: Json) -> list[str]:
        """app is from `convoy render`. Raises NotCompared if flux has no answer for it."""
        first, *generated = app["from"].split(", ")
        kustomization = self._objects[first]
        if generated:
            kustomization = self._root_of(kustomization["spec"], app)
        theirs = {_key(each): each for each in self._build(app, copy.deepcopy(kustomization))}
        ours = {_key(each): each for each in app["objects"] + app["replaced"] if _is_given(each)}
        if any(each.startswith("the keys") for each in app.get("missing", [])):
            theirs, ours = _without_hashes(theirs), _without_hashes(ours)
        found = [f"{key}: only flux has it" for key in theirs.keys() - ours.keys()]
        found += [f"{key}: only convoy has it" for key in ours.keys() - theirs.keys()]
        for key in theirs.keys() & ours.keys():
            found += [f"{key}: {path}" for path in differing(_bare(theirs[key]), _bare(ours[key]))]
        return sorted(found)

    def _root_of(self, instance: Json, app: Json) -> Json:
        """The Kustomization that the Flux operator makes for a FluxInstance, with its patches."""
        sync, name = instance["sync"], app["name"]
        root = {
            "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
            "kind": "Kustomization",
            "metadata": {"name": name, "namespace": app["namespace"]},
            "spec": {"path": sync["path"], "sourceRef": {"kind": sync["kind"], "name": name}},
        }
        patches = [p for p in instance.get("kustomize", {}).get("patches", []) if "target" in p]
        files: Files = {
            "a.yaml": root,
            "kustomization.yaml": {"resources": ["a.yaml"], "patches": patches},
        }
        folder = write_files(self._scratch / "instance", files)
        patched: Json = yaml.load(run("kustomize", "build", folder, env=self._env), Loader)
        return patched

    def _build(self, app: Json, kustomization: Json) -> list[Json]:
        spec = kustomization["spec"]
        kustomization["metadata"]["namespace"] = app["namespace"]
        self._inline_variables(spec.get("postBuild") or {}, app["namespace"])
        file = self._scratch / "flux-kustomization.json"
        file.write_text(json.dumps(kustomization))
        folder = self._source(app, spec["sourceRef"]) / spec.get("path", ".").lstrip("/")
        command = [self._program, "build", "kustomization", kustomization["metadata"]["name"]]
        flags = ["-n", app["namespace"], "--path", folder, "--kustomization-file", file]
        done = subprocess.run(
            [*command, *flags, "--dry-run"], env=self._env, capture_output=True, text=True
        )
        if done.returncode:
            raise NotCompared(f"flux fails: {done.stderr.strip()[:300]}")
        return [each for each in yaml.load_all(done.stdout, Loader) if each]

    def _inline_variables(self, post_build: Json, namespace: str) -> None:
        """A dry run reads no ConfigMap and no Secret."""
        variables: dict[str, str] = {}
        for ref in post_build.pop("substituteFrom", None) or []:
            holder = self._objects.get(f"{ref['kind']} {namespace}/{ref['name']}", {})
            for name, value in (holder.get("data") or {}).items():
                encoded = ref["kind"] == "Secret"
                variables[name] = base64.b64decode(value).decode() if encoded else value
            variables |= holder.get("stringData") or {}
        post_build["substitute"] = variables | (post_build.get("substitute") or {})

    def _source(self, app: Json, ref: Json) -> Path:
        checkout = Path(app["checkout"])
        if ref["kind"] != "ExternalArtifact":
            return checkout
        artifact = Path(tempfile.mkdtemp(dir=self._scratch))
        for step in self._copy_steps(ref["name"]):
            pattern = step["from"].partition("/")[2]
            folder = checkout / pattern.removesuffix("**")
            if step.keys() != {"from", "to"} or not folder.is_dir():
                raise NotCompared("its artifact is more than copies of whole folders")
            # As cp does, Flux copies a folder into the target under its own name.
            own = "" if pattern.endswith("**") else folder.name
            target = artifact / step["to"].partition("/")[2] / own
            shutil.copytree(folder, target, dirs_exist_ok=True)
        return artifact

    def _copy_steps(self, name: str) -> Iterator[Json]:
        for each in self._objects.values():
            artifacts = each["spec"]["artifacts"] if each["kind"] == "ArtifactGenerator" else []
            yield from (step for one in artifacts if one["name"] == name for step in one["copy"])


def differing(theirs: Any, ours: Any, path: str = "") -> Iterator[str]:
    """The paths, without values. What is encrypted for flux may be anything for convoy."""
    if isinstance(theirs, dict) and isinstance(ours, dict):
        for key in theirs.keys() | ours.keys():
            if key in theirs and key in ours:
                yield from differing(theirs[key], ours[key], f"{path}.{key}")
            else:
                yield f"{path}.{key}"
    elif isinstance(theirs, list) and isinstance(ours, list) and len(theirs) == len(ours):
        for index, pair in enumerate(zip(theirs, ours, strict=True)):
            yield from differing(*pair, f"{path}[{index}]")
    elif not _is_encrypted(theirs) and (
        theirs != ours or isinstance(theirs, bool) != isinstance(ours, bool)
    ):
        yield path


def _is_encrypted(value: Any) -> bool:
    """Also a whole encrypted file, as a generator has put it into a Secret."""
    if not isinstance(value, str):
        return False
    with suppress(ValueError):
        if b"ENC[AES256_GCM," in base64.b64decode(value):
            return True
    return value.startswith(CIPHERTEXT)


def _without_hashes(objects: dict[str, Json]) -> dict[str, Json]:
    """The name of a generated Secret ends in a hash of the plain text, which neither side has."""
    text = json.dumps(objects)
    for each in objects.values():
        name = each["metadata"]["name"]
        if each["kind"] == "Secret" and re.search(r"-[2456789bcdfghkmt]{10}$", name):
            text = text.replace(name, name[:-11])
    bare: dict[str, Json] = json.loads(text)
    return bare


def _title(each: Json, namespace: str) -> str:
    metadata = each["metadata"]
    return f"{each['kind']} {metadata.get('namespace') or namespace}/{metadata.get('name')}"


def _key(each: Json) -> str:
    return f"{each['apiVersion']} {_title(each, '')}"


def _is_given(each: Json) -> bool:
    return TRANSLATED_FROM not in (each["metadata"].get("annotations") or {})


def _bare(each: Json) -> Json:
    """Without the labels by which Flux finds its objects, and the keys that SOPS keeps."""
    bare = copy.deepcopy(each)
    bare.pop("sops", None)
    for label in FLUX_LABELS:
        (bare["metadata"].get("labels") or {}).pop(label, None)
    for field in ("labels", "annotations"):
        if not bare["metadata"].get(field):
            bare["metadata"].pop(field, None)
    return bare
