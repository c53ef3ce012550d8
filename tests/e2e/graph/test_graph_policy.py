"""policy.yaml: its schema, and what format 1 means for good."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator

from lab.tools import ROOT
from support.convoy import Convoy

SCHEMA = json.loads((ROOT / "deploy/schemas/policy.schema.json").read_text())
VERSIONS = [f"{major}.0.0" for major in range(1, 10)]

# Files like this are in users' repositories. Add to it, but change neither it nor its results.
FORMAT_1 = """\
format: 1
stream: sample
serial: 7
automatic: false
rules:
  - {action: addEdge, from: 1.0.0, to: 2.0.0, reason: a}
  - {action: barrier, version: 4.0.0, reason: b}
  - {action: removeEdge, from: 1.0.0, to: 4.0.0, reason: c}
  - {action: deadend, version: 3.0.0, reason: d}
  - {action: removeRelease, version: 9.0.0, reason: e}
  - {action: throttle, to: 5.0.0, fraction: 0.25, reason: f}
  - {action: rollout, to: 6.0.0, start: "2027-01-11T00:00:00Z", duration: 4h, curve: linear}
  - {action: pause, to: 6.0.0, since: "2027-01-11T01:00:00Z", until: "2027-01-11T03:00:00Z"}
  - action: rollout
    to: 7.0.0
    start: "2027-01-11T01:00:00+01:00"
    duration: 4h
    curve: exponential
    fraction: 0.0625
  - {action: pause, from: 6.0.0, to: 7.0.0}
  - action: rollout
    to: 8.0.0
    start: "2027-01-11T00:00:00Z"
    steps: [{after: 1h, fraction: 0.1}, {after: 5h, fraction: 1}]
  - {action: removeIncoming, version: 3.0.0}
  - {action: alias, version: 1.0.0, payload: old, basearch: x86_64}
"""
ALWAYS = {"1>2", "2>4", "old>2"}
# For wariness 0.5, by the hour.
OPEN_AT = {
    "02:59:59": ALWAYS,
    "03:00:00": ALWAYS | {"4>7", "5>7"},
    "04:00:00": ALWAYS | {"4>7", "5>7", "4>6", "5>6"},
    "05:00:00": ALWAYS | {"4>7", "5>7", "4>6", "5>6", "4>8", "5>8", "6>8", "7>8"},
}


def write_stream(folder: Path, policy: str) -> None:
    folder.mkdir(parents=True)
    releases = [
        {"version": version, "commits": [{"architecture": "x86_64", "checksum": version[0]}]}
        for version in VERSIONS
    ]
    (folder / "releases.json").write_text(json.dumps({"releases": releases}))
    (folder / "policy.yaml").write_text(policy)


def test_format_1_keeps_its_meaning(offline_convoy: Convoy, tmp_path: Path) -> None:
    write_stream(tmp_path / "sample", FORMAT_1)
    for clock, expected in OPEN_AT.items():
        ask = ("--data", tmp_path, "--wariness", "0.5", "--at", f"2027-01-11T{clock}Z")
        graph = json.loads(offline_convoy.run("graph", "show", *ask).stdout)
        names = [node["payload"] for node in graph["nodes"]]
        assert names == [*"12345678", "old"]
        assert {f"{names[a]}>{names[b]}" for a, b in graph["edges"]} == expected
        assert graph["nodes"][0]["metadata"]["convoy.kumodo.io/automatic"] == "false"


ABSENT = object()
ANY_FIELD = [ABSENT, None, True, "", [], {}]
# No value here is wrong only beside another field or file, which a schema cannot see.
VALUES: dict[str, list[Any]] = {
    "format": [0, 2, "1"],
    "serial": [0, -1, 1.5, "1"],
    "automatic": ["no", 0],
    "rules": [[1], [{}]],
    "action": ["halt", "Pause", "removeEdge", "deadend"],
    "from": [1.5, "a\n"],
    "to": [1],
    "version": [1],
    "reason": [1, "two\nlines", "x" * 4097],
    "fraction": [0, 1, 0.05, 1.01, -0.1, "10%"],
    "start": ["2027-01-11", "2027-02-30T00:00:00Z", "2027-01-11T00:00:00.5-05:00", 1799658000],
    "duration": ["0s", "0", 0, 60, "2d", "5.5h", "6h30m", "-9h"],
    "curve": ["linear", "exponential", "steps", "cubic"],
    "steps": [[{"after": 0, "fraction": 1}], [{"after": "1h"}], [{"after": 1, "fraction": 1}], [1]],
    "since": ["now"],
    "until": ["2030-01-01T00:00:00Z", "1969-01-01T00:00:00Z"],
    "payload": ["a@sha256:b", 1],
    "basearch": [1],
    "surplus": [1],
}


def variations(mapping: dict[str, Any], others: list[str]) -> Iterator[dict[str, Any]]:
    """With each of its fields, and each of others, changed in turn."""
    for key in sorted({*mapping, *others}):
        for value in VALUES[key] + (ANY_FIELD if key in mapping else [None]):
            yield {k: v for k, v in (mapping | {key: value}).items() if v is not ABSENT}


def policies() -> Iterator[dict[str, Any]]:
    sample = yaml.safe_load(FORMAT_1)
    del sample["stream"]
    yield from variations(sample, ["surplus"])
    related = {"rollout": ["curve", "fraction", "steps", "duration"], "pause": ["until"]}
    for rule in sample["rules"]:
        for varied in variations(rule, [*related.get(rule["action"], []), "surplus"]):
            yield {"format": 1, "rules": [varied]}


def test_schema_and_parser_agree(offline_convoy: Convoy, tmp_path: Path) -> None:
    Draft202012Validator.check_schema(SCHEMA)
    schema = Draft202012Validator(SCHEMA, format_checker=Draft202012Validator.FORMAT_CHECKER)
    cases = {f"case-{number}": policy for number, policy in enumerate(policies())}
    for name, policy in cases.items():
        write_stream(tmp_path / name, json.dumps(policy))
    result = offline_convoy.run("graph", "lint", "--data", tmp_path, "-o", "json", code=2)
    findings = json.loads(result.stdout)["findings"]
    refused = {Path(f["file"]).parent.name for f in findings if f["kind"] == "invalid"}
    assert 50 < len(refused) < len(cases) - 50
    assert [p for name, p in cases.items() if schema.is_valid(p) == (name in refused)] == []
