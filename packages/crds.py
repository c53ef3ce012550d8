"""The CRDs as JSON Schemas for editors, and as a reference for people."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

type Schema = dict[str, Any]

PRESERVES = "x-kubernetes-preserve-unknown-fields"
LIMITS = {
    "minimum": "At least {}",
    "maximum": "At most {}",
    "maxItems": "At most {} items",
    "maxLength": "At most {} characters",
}


@dataclass(frozen=True)
class Kind:
    name: str
    api_version: str
    scope: str
    schema: Schema


def read_kinds(folder: Path) -> list[Kind]:
    specs = [yaml.safe_load(file.read_text())["spec"] for file in sorted(folder.glob("*.yaml"))]
    return [
        Kind(
            spec["names"]["kind"],
            f"{spec['group']}/{version['name']}",
            spec["scope"],
            version["schema"]["openAPIV3Schema"],
        )
        for spec in specs
        for version in spec["versions"]
        if version["storage"]
    ]


def json_schema(kind: Kind) -> str:
    schema = _strict(kind.schema)
    schema["properties"] |= {
        "apiVersion": {"const": kind.api_version},
        "kind": {"const": kind.name},
        "metadata": {"type": "object"},
    }
    schema["required"] = sorted({"apiVersion", "kind", "metadata", *schema.get("required", [])})
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": kind.name}
    return json.dumps(head | schema, indent=1) + "\n"


def _strict(node: Schema) -> Schema:
    """A field that the API server would drop is a mistake, so the editor should mark it."""
    out = {k: v for k, v in node.items() if k != "nullable" and not k.startswith("x-kubernetes")}
    if node.get("nullable") and "type" in node:
        out["type"] = [node["type"], "null"]
    for key in ("items", "additionalProperties"):
        if isinstance(node.get(key), dict):
            out[key] = _strict(node[key])
    if "properties" in node:
        out["properties"] = {name: _strict(field) for name, field in node["properties"].items()}
        out.setdefault("additionalProperties", bool(node.get(PRESERVES)))
        # The server fills in defaults before it checks.
        out["required"] = [
            name for name in node.get("required", []) if "default" not in node["properties"][name]
        ]
    return out


def markdown(kind: Kind) -> str:
    place = "in a namespace" if kind.scope == "Namespaced" else "cluster-wide"
    lines = [
        "<!-- Written by `make generate`. -->",
        f"# {kind.name}",
        "",
        f"`{kind.api_version}`, {place}. {_prose(kind.schema.get('description', ''))}".rstrip(),
        "",
        "| Field | Type | Meaning |",
        "|---|---|---|",
        *_rows(kind.schema, ""),
    ]
    return "\n".join(lines) + "\n"


def _rows(node: Schema, prefix: str) -> Iterator[str]:
    for name, field in node.get("properties", {}).items():
        if not prefix and name in ("apiVersion", "kind", "metadata"):
            continue
        need = ", required" if name in node.get("required", []) and "default" not in field else ""
        yield f"| `{prefix}{name}` | {_type(field)}{need} | {_meaning(field)} |"
        path = prefix + name
        while inner := _element(field):
            path, field = path + ("[]" if "items" in field else ".*"), inner
        yield from _rows(field, f"{path}.")


def _element(field: Schema) -> Schema | None:
    inner = field.get("items") or field.get("additionalProperties")
    return inner if isinstance(inner, dict) else None


def _type(field: Schema) -> str:
    if inner := _element(field):
        return f"{'list' if 'items' in field else 'map'} of {_type(inner)}"
    formats = [form.get("format") for form in (field, *field.get("anyOf", []))]
    return "time" if "date-time" in formats else str(field.get("type", "any"))


def _meaning(field: Schema) -> str:
    notes = [text.format(field[key]) for key, text in LIMITS.items() if key in field]
    inner = _element(field) or {}
    if choices := field.get("enum") or inner.get("enum"):
        notes.append("One of " + ", ".join(f"`{json.dumps(choice)}`" for choice in choices))
    if field.get("default", {}) != {}:
        notes.append(f"Default `{json.dumps(field['default'])}`")
    for node in (field, inner):
        rules = node.get("x-kubernetes-validations", [])
        notes += [f"Rule: {_prose(rule['message'])}" for rule in rules if "message" in rule]
    return " ".join([_prose(field.get("description", "")), *(f"{note}." for note in notes)]).strip()


def _prose(text: str) -> str:
    return re.sub(r"([|*<])", r"\\\1", " ".join(text.split()))
