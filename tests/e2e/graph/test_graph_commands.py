"""graph show, lint, diff, path and simulate."""

import json
import shutil
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pytest

from lab.tools import ROOT
from support.convoy import Convoy

EXAMPLES = ROOT / "examples" / "graph"
SHOP = ("--data", EXAMPLES, "--stream", "shop")
START = "2027-01-11T09:00:00Z"
KEY = "org.fedoraproject.coreos."


def result_of(convoy: Convoy, *args: Any, code: int = 0) -> Any:
    return json.loads(convoy.run("graph", *args, "-o", "json", code=code).stdout)


def texts_of(svg: str) -> list[str | None]:
    return [node.text for node in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def edited(tmp_path: Path, rule: str) -> Path:
    data = shutil.copytree(EXAMPLES, tmp_path / "edited")
    policy = data / "shop" / "policy.yaml"
    policy.write_text(f"{policy.read_text().replace('serial: 12', 'serial: 13')}  - {rule}\n")
    return data


def test_show_gives_each_client_its_graph(offline_convoy: Convoy) -> None:
    stable = ("show", "--data", EXAMPLES, "--stream", "stable", "--at", "2027-01-12T09:00:00Z")
    early = result_of(offline_convoy, *stable, "--basearch", "x86_64", "--wariness", "0.5")
    assert early["edges"] == [[1, 4], [2, 4], [3, 4], [1, 3], [2, 3], [0, 1]]
    late = result_of(offline_convoy, *stable, "--basearch", "x86_64", "--node-uuid", "cluster-1")
    assert late == early | {"edges": early["edges"][3:]}
    images = result_of(offline_convoy, *stable, "--basearch", "aarch64", "--oci")
    assert images["edges"] == [[0, 1]]
    assert images["nodes"][0]["metadata"][KEY + "scheme"] == "oci"
    assert "@sha256:" in images["nodes"][0]["payload"]


def test_pictures_keep_the_users_text_as_text(offline_convoy: Convoy, tmp_path: Path) -> None:
    version, reason = '2<&"\\', "</text><script>\uffff\x1b"
    rules = [
        {"action": "barrier", "version": version, "reason": reason},
        {"action": "throttle", "to": version, "fraction": 0.25},
    ]
    (tmp_path / "s").mkdir()
    index = {"releases": [{"version": "1"}, {"version": version}]}
    (tmp_path / "s/releases.json").write_text(json.dumps(index))
    (tmp_path / "s/policy.yaml").write_text(json.dumps({"format": 1, "rules": rules}))

    def drawn(command: str, form: str, *more: str) -> str:
        return offline_convoy.run("graph", command, "--data", tmp_path, "-o", form, *more).stdout

    shown = texts_of(drawn("show", "svg", "--wariness", "1"))
    assert {version, "</text><script>??", "throttled to 25%", "limited, not offered"} <= {*shown}
    assert texts_of(drawn("simulate", "svg")).count(version) == 2
    dot = drawn("show", "dot")
    assert r'label="2<&amp;\"\\\nbarrier"' in dot
    assert 'n0 -> n1 [label="25%"' in dot


def test_path_lists_hops_with_their_times(offline_convoy: Convoy) -> None:
    ask = ("path", *SHOP, "--at", START, "--hop-time", "1h", "--wariness", "0.5", "--from")
    path = result_of(offline_convoy, *ask, "1.0.0")
    assert [(hop["to"], hop["at"]) for hop in path["hops"]] == [
        ("1.2.0", START),
        ("2.0.0", "2027-01-11T10:00:00Z"),
        ("2.1.0", "2027-01-11T11:00:00Z"),
        ("2.2.0", "2027-01-12T21:00:00Z"),  # half of 48 hours, and a pause of 12
    ]
    assert path["end"]["reason"] == "UpToDate"
    capped = offline_convoy.run("graph", *ask, "1.3.0", "--max-version", "2.1.0").stdout
    assert "barrier: Migrates the orders table" in capped
    assert "ends at 2.1.0: 2.2.0 is above --max-version" in capped
    assert "dead end: Corrupts the cart cache" in offline_convoy.run("graph", *ask, "2.0.1").stdout


def test_simulate_follows_the_curve_up_to_an_open_pause(
    offline_convoy: Convoy, tmp_path: Path
) -> None:
    data = edited(tmp_path, "{action: pause, to: 2.2.0, since: 2027-01-13T09:00:00Z}")
    ask = ("simulate", "--data", data, "--stream", "shop")
    forecast = result_of(offline_convoy, *ask)
    assert (forecast["times"][0], forecast["times"][-1]) == (START, "2027-01-14T09:00:00Z")
    running = {series["version"]: series["values"][::32] for series in forecast["running"]}
    assert running == {
        "2.1.0": [1, 0.75, 0.75, 0.5, 0.25, 0.25, 0.25],
        "2.2.0": [0, 0.25, 0.25, 0.5, 0.75, 0.75, 0.75],
    }
    assert forecast["offered"][0]["values"][::32] == [0, None, 0.25, 0.5, None, None, None]
    table = offline_convoy.run("graph", *ask, "--from", "2.0.1", "--from", "2.1.0").stdout
    assert table.endswith("2.2.0 paused   2.2.0 37.5%, 2.1.0 12.5%, 2.0.1 50%\n")


def test_lint_tells_warnings_errors_and_bad_files_apart(
    offline_convoy: Convoy, tmp_path: Path
) -> None:
    offline_convoy.run("graph", "lint", "--data", EXAMPLES, "--strict")
    data = edited(tmp_path / "a", "{action: pause, to: 1.3.0}")
    assert "policy.yaml:18: warning: " in offline_convoy.run("graph", "lint", "--data", data).stdout
    offline_convoy.run("graph", "lint", "--data", data, "--strict", code=1)
    data = edited(tmp_path / "b", "{action: removeRelease, version: 1.2.0}")
    (finding,) = result_of(offline_convoy, "lint", "--data", data, code=1)["findings"]
    assert (finding["kind"], finding["versions"]) == ("no-way-forward", ["1.0.0"])
    data = edited(tmp_path / "c", "{action: pause, to: 9.9.9}")
    (finding,) = result_of(offline_convoy, "lint", "--data", data, code=2)["findings"]
    assert (finding["file"], finding["line"]) == (str(data / "shop/policy.yaml"), 18)


def test_diff_says_who_loses_a_path(offline_convoy: Convoy, tmp_path: Path) -> None:
    assert result_of(offline_convoy, "diff", EXAMPLES, EXAMPLES) == {
        "changed": False,
        "changes": [],
    }
    data = edited(tmp_path / "a", "{action: pause, from: 2.1.0, to: 2.2.0}")
    text = offline_convoy.run("graph", "diff", EXAMPLES, data, code=1).stdout
    assert text.startswith("shop\n  clients of 2.1.0 lose their path to 2.2.0, and cannot update\n")
    rule = "{action: rollout, to: 1.3.0, start: 2026-01-11T09:00:00Z, duration: 48h}"
    ask = ("graph", "diff", EXAMPLES, edited(tmp_path / "b", rule), "--at", START)
    assert "would all update at once" in offline_convoy.run(*ask, code=3).stdout
    offline_convoy.run(*ask, "--force", code=1)


def test_commands_read_openshifts_files(offline_convoy: Convoy, tmp_path: Path) -> None:
    versions = ["4.10.0", "4.9.0", "4.9.1"]
    metadata = {"io.openshift.upgrades.graph.release.arch": "amd64"}
    nodes = [{"version": f"{v}+amd64", "payload": v, "metadata": metadata} for v in versions]
    raw = tmp_path / "raw.json"
    raw.write_text(json.dumps({"nodes": nodes, "edges": [[1, 2], [2, 0]]}))
    old = tmp_path / "old"
    for folder in ("channels", "blocked-edges"):
        (old / folder).mkdir(parents=True)
    (old / "version").write_text("1.1.0\n")
    (old / "channels/fast.yaml").write_text(json.dumps({"name": "fast", "versions": versions}))
    new = shutil.copytree(old, tmp_path / "new")
    (new / "blocked-edges/a.yaml").write_text("to: 4.10.0\nfrom: 4[.]9[.].*\n")
    (new / "blocked-edges/b.yaml").write_text("to: 4.9.1\nfrom: 4[.]9[.]0$\n")
    given = ("--openshift-graph", raw, "--openshift-data")
    path = result_of(offline_convoy, "path", *given, old, "--from", "4.9.0")
    assert [hop["to"] for hop in path["hops"]] == ["4.9.1", "4.10.0"]
    assert len(result_of(offline_convoy, "show", *given, new)["edges"]) == 1
    findings = result_of(offline_convoy, "lint", *given, new)["findings"]
    assert [finding["kind"] for finding in findings] == ["pattern-matches-nothing", "stranded"]
    changes = result_of(offline_convoy, "diff", *given[:2], old, new, code=1)["changes"]
    assert [change["kind"] for change in changes] == ["path-lost", "path-lost", "edge-removed"]


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (("show",), "give either --data"),
        (("show", "--data", EXAMPLES), "--stream is missing; the data has: shop, stable"),
        (("show", "--data", EXAMPLES / "shop"), "the data folder is the one above"),
        (("show", "--data", EXAMPLES, "--stream", "stable", "--basearch", "z"), "aarch64, x86_64"),
        (("show", *SHOP, "--wariness", "50"), "not a number from 0 to 1"),
        (("path", *SHOP, "--from", "0.9.0"), "no version or payload of shop"),
        (("simulate", *SHOP, "--clients", "0"), "--clients"),
        (("diff", EXAMPLES), "give two folders"),
    ],
)
def test_bad_usage_is_explained(offline_convoy: Convoy, args: tuple[Any, ...], words: str) -> None:
    result = offline_convoy.run("graph", *args, code=2)
    assert words in result.stderr
    assert not result.stdout
