"""Patches, as the controller applies them and as the API server admits them.

The strategic merge is held to kubectl's. MERGE_ROUNDS and MERGE_SEED make that run longer.
"""

import json
import os
import random
from collections.abc import Iterator
from typing import Any

import pytest

from lab.api import ApiError, Json
from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support.controller import install_crds, remove_convoy_objects

ROUNDS = int(os.environ.get("MERGE_ROUNDS", "2"))
SEED = int(os.environ.get("MERGE_SEED", "1"))
IDENTIFYING = ("apiVersion", "kind", "name", "namespace", "protocol")


def json_patch(kind: str, *operations: Json) -> Json:
    return {"type": "jsonPatch", "target": {"kind": kind}, "patches": list(operations)}


def merge(*patches: Json | str, **target: str) -> Json:
    return {"type": "strategicMergePatch", "inline": list(patches)} | (
        {"target": target} if target else {}
    )


def release(kube, *mutations: Json) -> Json:
    return m.git_release("app", kube.namespace) | {"mutations": list(mutations)}


def test_patches_change_the_render_in_order(controller, convoy, kube, git_repo, manifest_file):
    git_repo.commit({"all.yaml": [m.deployment("web"), m.secret("keys", a="1", b="2")]})
    container = {"name": "main", "env": [{"name": "MODE", "value": "prod"}]}
    mutations = [
        merge({"spec": {"template": {"spec": {"containers": [container]}}}}, kind="Deployment"),
        json_patch(
            "Deployment",
            {"op": "add", "path": "/spec/replicas", "value": 2},
            {"op": "replace", "path": "/spec/template/spec/containers/0/env/0/value", "value": "x"},
        ),
        merge("kind: Secret\nmetadata: {name: keys}\nstringData: {a: null}"),
    ]
    kube.apply(release(kube))
    file = manifest_file(json.dumps(mutations))
    convoy.run("release", "mutations", "add", "app", "-f", file)
    assert kube.get("release", "app")["mutations"] == mutations
    listed = convoy.run("release", "mutations", "list", "app").stdout
    assert "add /spec/replicas and 1 more" in listed
    assert "Secret keys" in listed

    kube.apply(r.git_source(git_repo))
    r.wait_ready(kube)
    spec = kube.get("deployment", "web")["spec"]
    (main,) = spec["template"]["spec"]["containers"]
    assert (spec["replicas"], main["image"], main["env"][0]["value"]) == (2, "lab/web:1", "x")
    assert list(kube.get("secret", "keys")["data"]) == ["b"]


def test_a_failed_patch_stops_the_sync_before_any_write(controller, kube, git_repo):
    git_repo.commit({"all.yaml": [m.configmap("first"), m.secret("keys", a="marker-value")]})
    test = {"op": "test", "path": "/stringData/a", "value": "other"}
    kube.apply(release(kube, json_patch("Secret", test)), r.git_source(git_repo))
    r.wait_held(kube, "Invalid", "all.yaml", "mutations[0].patches[0]", "/stringData/a")
    assert not kube.exists("configmap", "first")
    assert "marker-value" not in json.dumps(r.status(kube)) + controller.output


def test_the_api_server_refuses_malformed_mutations_and_keeps_nulls(convoy, kube):
    remove = {"op": "remove", "path": "/a"}
    refusals = [
        ({"type": "strategicMergePatch"}, "oneOf"),
        (merge({}) | {"patches": [remove]}, "oneOf"),
        (merge({}, kind="Pod") | {"type": "jsonPatch"}, "patches goes with"),
        ({"type": "jsonPatch", "patches": [remove]}, "needs a target"),
        (json_patch("Pod", remove | {"op": "set"}), "Unsupported value"),
        (json_patch("Pod", remove | {"path": "a"}), "should match"),
    ]
    install_crds(convoy, kube)
    path = kube.path("Release.core.convoy.kumodo.io") + "?dryRun=All"
    for mutation, complaint in refusals:
        with pytest.raises(ApiError, match=complaint):
            kube.lab.api.request("POST", path, release(kube, mutation))
    nulls = [merge({"spec": None}), json_patch("Pod", {"op": "add", "path": "/a", "value": None})]
    assert kube.lab.api.request("POST", path, release(kube, *nulls))["mutations"] == nulls
    remove_convoy_objects(kube)


class Schemas:
    """The API server's OpenAPI."""

    def __init__(self, definitions: Json) -> None:
        self.definitions = definitions

    def fields(self, schema: Json) -> Json:
        """Of a mapping, or of each item of a list."""
        name = schema.get("items", schema).get("$ref", "").rpartition("/")[2]
        found = self.definitions.get(name, schema).get("properties", {})
        return {key: field for key, field in found.items() if key != "status"}

    def has_strategy(self, schema: Json) -> bool:
        if "x-kubernetes-patch-strategy" in schema:
            return True
        reachable = schema.get("type") != "array" and "JSONSchemaProps" not in schema.get(
            "$ref", ""
        )
        return reachable and any(map(self.has_strategy, self.fields(schema).values()))

    def kinds(self) -> Iterator[tuple[Json, Json]]:
        """Those with a strategy beyond the metadata that all have, and one without."""
        for schema in self.definitions.values():
            for kind in schema.get("x-kubernetes-group-version-kind", [])[:1]:
                own = [field for key, field in self.fields(schema).items() if key != "metadata"]
                if kind["kind"] == "ConfigMap" or (
                    kind["kind"] != "ComponentStatus" and any(map(self.has_strategy, own))
                ):
                    api_version = f"{kind['group']}/{kind['version']}".lstrip("/")
                    yield {"apiVersion": api_version, "kind": kind["kind"]}, schema


class Generator:
    """Random objects and patches that reach every patch strategy of a schema."""

    def __init__(self, schemas: Schemas, seed: int) -> None:
        self.schemas = schemas
        self.random = random.Random(seed)

    def keys(self, schema: Json) -> list[Any]:
        key = schema.get("x-kubernetes-patch-merge-key", "")
        numeric = self.schemas.fields(schema).get(key, {}).get("type") == "integer"
        pool: list[Any] = [1, 2, 3, 4] if numeric else list("abcd")
        return self.random.sample(pool, self.random.randint(1, 3))

    def members(self, schema: Json) -> Json:
        """All fields that lead to a strategy, and the first few plain ones of each type."""
        fields = self.schemas.fields(schema)
        chosen = {key: field for key, field in fields.items() if self.schemas.has_strategy(field)}
        for kind in ("string", "array"):
            plain = [k for k, f in fields.items() if f.get("type") == kind and k not in chosen]
            usable = [k for k in plain if k not in IDENTIFYING]
            chosen |= {key: fields[key] for key in usable[:2]}
        return chosen

    def value(self, schema: Json) -> Any:
        if key := schema.get("x-kubernetes-patch-merge-key"):
            return [self.mapping(schema) | {key: name} for name in self.keys(schema)]
        if schema.get("type") == "array":
            items = self.keys(schema)
            return [{"name": item} for item in items] if "$ref" in schema["items"] else items
        if schema.get("type") == "string":
            return self.random.choice("uvwxz")
        return self.mapping(schema)

    def mapping(self, schema: Json) -> Json:
        return {key: self.value(field) for key, field in self.members(schema).items()}

    def patch_items(self, schema: Json, items: list[Json]) -> list[Json]:
        key = schema["x-kubernetes-patch-merge-key"]
        if self.random.random() < 0.1:
            return [*self.value(schema), {"$patch": "replace"}]
        old = {item[key]: item for item in items}
        patches = []
        for name in self.keys(schema):
            if self.random.random() < 0.2:
                patch = {"$patch": "delete"}
            else:
                patch = self.patch(schema, old[name], key) if name in old else self.mapping(schema)
            patches.append(patch | {key: name})
        return patches

    def order(self, schema: Json, old: list[Json], patched: list[Json]) -> list[Json]:
        key = schema["x-kubernetes-patch-merge-key"]
        names = [item[key] for item in patched]
        for item in old:
            if item[key] not in names and self.random.random() < 0.7:
                names.insert(self.random.randint(0, len(names)), item[key])
        return [{key: name} for name in names]

    def patch(self, schema: Json, old: Json, merge_key: str = "") -> Json:
        patch: Json = {}
        for key, field in self.members(schema).items():
            strategy, roll = field.get("x-kubernetes-patch-strategy", ""), self.random.random()
            if key == merge_key or roll < 0.1:
                continue
            if roll < 0.15 and key != "metadata":
                patch[key] = None
            elif "x-kubernetes-patch-merge-key" in field:
                patch[key] = self.patch_items(field, old[key])
                if roll < 0.4 and not any("$patch" in item for item in patch[key]):
                    patch[f"$setElementOrder/{key}"] = self.order(field, old[key], patch[key])
            elif strategy == "merge" and roll < 0.5:
                patch[f"$deleteFromPrimitiveList/{key}"] = self.keys(field)
            elif "$ref" not in field or strategy == "replace":
                patch[key] = self.value(field)
            elif roll < 0.2 and key != "metadata":
                patch[key] = self.value(field) | {"$patch": "replace"}
            else:
                patch[key] = self.patch(field, old[key])
        if "retainKeys" in schema.get("x-kubernetes-patch-strategy", ""):
            kept = [key for key, value in patch.items() if value is not None]
            patch["$retainKeys"] = [*kept, merge_key] if merge_key else kept
        return patch


def verdict(kube) -> str:
    """True, or the reason why the Release as it now stands is not ready."""
    ready = r.condition(kube, "app", "Ready")
    assert ready["observedGeneration"] == kube.get("release", "app")["metadata"]["generation"]
    return "True" if ready["status"] == "True" else str(ready["reason"])


@pytest.mark.long
def test_the_strategic_merge_equals_kubectl(controller, kube, git_repo, tmp_path):
    """Each object is patched, tested against kubectl's result, and then marked as never applied."""
    schemas = Schemas(kube.lab.api.get("/openapi/v2")["definitions"])
    kinds = [kind for kind in schemas.kinds() if "convoy" not in kind[0]["apiVersion"]]
    assert len(kinds) >= 19
    generator = Generator(schemas, SEED)
    kube.apply(r.git_source(git_repo))
    for round_number in range(ROUNDS):
        objects, mutations = [m.configmap("applied")], []
        for identity, schema in kinds:
            original = generator.mapping(schema) | identity
            patch = generator.patch(schema, original)
            original["metadata"]["name"] = "subject"
            original["metadata"].pop("namespace", None)
            file = tmp_path / "original.json"
            file.write_text(json.dumps(original))
            command = ["patch", "--local", "-f", file, "-o", "json", "-p", json.dumps(patch)]
            wanted = json.loads(kube.lab.kubectl(*command, "--show-managed-fields"))
            skipped = {"name": "subject", "annotations": {"argocd.argoproj.io/hook": "Skip"}}
            target = {"kind": identity["kind"], "name": "subject"}
            steps = json_patch(
                "",
                {"op": "test", "path": "", "value": wanted},
                {"op": "replace", "path": "", "value": identity | {"metadata": skipped}},
            )
            objects.append(original)
            mutations += [merge(json.dumps(patch), **target), steps | {"target": target}]
        git_repo.git("tag", f"round-{round_number}", git_repo.commit({"all.yaml": objects}))
        pinned = release(kube, *mutations)
        pinned["spec"]["source"]["gitRepository"]["ref"] = {"tag": f"round-{round_number}"}
        kube.apply(pinned)
        wait_for(lambda: verdict(kube) in ("True", "Invalid"))
        assert verdict(kube) == "True", r.condition(kube, "app", "Ready")["message"]
