"""The commands that edit and sign a stream, judged by the files and by what a server offers."""

import json
import re
import subprocess
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pytest

from lab.tools import ROOT, Arg
from support.convoy import Convoy, Result
from support.graph_clients import edges
from support.pages import commands_of

HEAD = "# Reviewed by the shop team\nformat: 1\nserial: 7  # rises\nrules:\n"
ROLLOUT = "  - {action: rollout, to: 2.0.0, start: 2027-01-01T00:00:00Z, duration: 10h} # slowly\n"


def hour(number: int) -> str:
    return f"2027-01-01T{number:02}:00:00Z"


@dataclass(frozen=True)
class Shop:
    convoy: Convoy
    data: Path

    @property
    def policy(self) -> Path:
        return self.data / "shop/policy.yaml"

    def run(self, line: str, *more: Arg, at: int = 4, code: int = 0) -> Result:
        words = ("graph", *line.split(), *more, "--data", self.data, "--at", hour(at))
        return self.convoy.run(*words, code=code)

    def files(self) -> dict[Path, bytes | None]:
        return {
            path: path.read_bytes() if path.is_file() else None for path in self.data.rglob("*")
        }

    def rules(self) -> str:
        return self.policy.read_text().partition("rules:\n")[2]

    def offers(self, wariness: float, at: int) -> set[tuple[str, str]]:
        return edges(json.loads(self.run(f"show -o json --wariness {wariness}", at=at).stdout))


@pytest.fixture
def shop(offline_convoy: Convoy, tmp_path: Path) -> Shop:
    """2.0.0 is rolling out from hour 0 to hour 10."""
    folder = tmp_path / "streams/shop"
    folder.mkdir(parents=True)
    releases = [{"version": version} for version in ("1.0.0", "1.1.0", "2.0.0")]
    (folder / "releases.json").write_text(json.dumps({"releases": releases}, indent=4))
    (folder / "policy.yaml").write_text(HEAD + ROLLOUT)
    return Shop(offline_convoy, folder.parent)


def make_key(path: Path) -> Path:
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return path


def test_the_runbook_works_as_written(offline_convoy, reader, tmp_path):
    shell = reader()
    said = defaultdict(str)
    for command in commands_of(ROOT / "docs/graphs/graph-runbook.md"):
        said[command.section] += shell.follow(command)
        if list((tmp_path / "streams").glob("*")):
            signers = ("--allowed-signers", tmp_path / "allowed_signers")
            offline_convoy.run("graph", "verify", "--data", tmp_path / "streams", *signers)
    assert "1.1.0 is offered to no client: it has no rollout" in said["Publish"]
    assert "1.1.0 is offered to 5% of the clients of 1 release, rising until" in said["Roll out"]
    assert "1.1.0 is offered to no client: it is paused" in said["Pause"]
    assert re.search(r"1.1.0 is offered to 5(\.\d+)?% ", said["Resume"])
    assert "at serial 9 is signed by release@example.com" in said["Check"]
    shown = offline_convoy.run(
        *("graph", "show", "-o", "json", "--wariness", "0", "--data", tmp_path / "streams"),
        *("--allowed-signers", tmp_path / "allowed_signers"),
    )
    assert edges(json.loads(shown.stdout)) == {("1.0.0", "2.0.0")}
    assert "install afresh" in shown.stdout
    assert "migrates the orders table" in shown.stdout


def test_a_rollout_goes_on_from_where_it_was_paused(shop):
    shop.run("pause 2.0.0", at=4)
    assert "unchanged at serial 8" in shop.run("pause 2.0.0", at=5).stdout
    assert shop.offers(0, at=5) == set()
    assert "offered to 40% " in shop.run("resume 2.0.0", at=9).stdout
    assert shop.offers(0.39, at=9) == {("1.0.0", "2.0.0"), ("1.1.0", "2.0.0")}
    assert shop.offers(0.41, at=9) == set()
    assert "unchanged at serial 9" in shop.run("resume 2.0.0", at=10).stdout


def test_a_new_pace_keeps_the_share_reached_and_a_start_to_come(shop):
    shop.run("pause 2.0.0 --from 1.0.0", at=2)
    assert "with --from 1.0.0" in shop.run("resume 2.0.0", code=2).stderr
    shop.run("rollout 2.0.0 --duration 2h", at=5)
    assert (
        f"start: {hour(5)}, duration: 2h, curve: linear, fraction: 0.5}} # slowly" in shop.rules()
    )
    shop.run(f"rollout 1.1.0 --duration 2h --start {hour(20)}")
    shop.run("rollout 1.1.0 --step 0s=10% --step 90m=1")
    steps = "[{after: 0s, fraction: 0.1}, {after: 1h30m, fraction: 1}]"
    assert shop.rules().endswith(f"to: 1.1.0, start: {hour(20)}, steps: {steps}}}\n")
    assert "offered to 100% " in shop.run("rollout 1.1.0 --at-once").stdout
    assert shop.rules().endswith("{action: throttle, to: 1.1.0, fraction: 1}\n")


def test_a_pause_written_by_hand_needs_its_start(shop):
    shop.policy.write_text(HEAD + ROLLOUT + "  - {action: pause, to: 2.0.0}\n")
    assert "policy.yaml:6: without --since" in shop.run("resume 2.0.0", code=3).stderr
    assert "offered to 30% " in shop.run(f"resume 2.0.0 --since {hour(3)}", at=8).stdout


@pytest.mark.parametrize(
    ("line", "rule"),
    [
        ("block 2.0.0", "removeIncoming, version: 2.0.0"),
        ("block 2.0.0 --from 1.0.0", "removeEdge, from: 1.0.0, to: 2.0.0"),
        ("block 1.1.0 --release", "removeRelease, version: 1.1.0"),
        ("allow 1.1.0 --from 1.0.0", "addEdge, from: 1.0.0, to: 1.1.0"),
        ("alias 2.0.0 --payload abc", "alias, version: 2.0.0, payload: abc"),
        ("barrier 2.0.0", "barrier, version: 2.0.0"),
    ],
)
def test_a_rule_is_one_line_and_can_be_undone(shop, line, rule):
    shop.run(line, "--reason", "a: b, #c")
    assert shop.rules() == f'{ROLLOUT}  - {{action: {rule}, reason: "a: b, #c"}}\n'
    shop.run(line, "--undo")
    assert shop.policy.read_text() == HEAD.replace("7", "9") + ROLLOUT


def test_files_stay_as_they_were_saved(shop, tmp_path):
    def from_windows(text: str) -> bytes:
        return text.replace("\n", "\r\n").encode("utf-8-sig")

    elsewhere = tmp_path / "linked.yaml"
    elsewhere.write_bytes(from_windows(HEAD + ROLLOUT))
    elsewhere.chmod(0o640)
    shop.policy.unlink()
    shop.policy.symlink_to(elsewhere)
    assert "a limit holds it at 7%" in shop.run("throttle 2.0.0 --fraction 7%").stdout
    added = "  - {action: throttle, to: 2.0.0, fraction: 0.07}\n"
    assert elsewhere.read_bytes() == from_windows(HEAD.replace("7", "8") + ROLLOUT + added)
    assert elsewhere.stat().st_mode & 0o777 == 0o640
    assert shop.policy.is_symlink()


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("rollout 1.1.0 --start 2026-01-01T00:00:00Z --duration 48h", 3, "ended at 2026-01-03"),
        ("rollout 2.0.0 --duration 9h --fraction 0", 3, "reached 40% of clients"),
        ("barrier 1.1.0", 3, "has no rollout"),
        ("release 3.0.0 --commit x86_64=abc", 3, "no architectures"),
        ("allow 1.0.0 --from 1.1.0", 3, "lowers the version"),
        ("allow 1.0.0 --from 2.0.0", 2, "makes a cycle"),
        ("throttle 2.0.0 --fraction 100", 2, "not a share"),
        ("rollout 1.1.0 --duration 0", 2, "more than 0"),
        ("rollout 1.1.0 --step 1h=50% --step 2h=10%", 2, "lower than the step before"),
        ("pause 9.0.0", 2, "has no release 9.0.0"),
        ("block 2.0.0 --from=", 2, "--from: empty"),
        ("block 2.0.0 --undo", 2, "no removeIncoming rule"),
        ("release 2.0.0 --metadata other", 2, "released already"),
        ("release 1.0.0 --stream shpo", 2, "--create"),
        ("release 1.0.0 --stream ../up --create", 2, "not a name"),
        ("release 1.0.0 --stream new --create --key /dev/null", 2, "cannot sign"),
    ],
)
def test_a_refusal_changes_nothing(shop, line, code, message):
    before = shop.files()
    assert message in shop.run(line, code=code).stderr
    assert shop.files() == before
    if code == 3:
        shop.run(line, "--force")
        assert shop.files() != before


def test_a_dry_run_shows_the_diff_and_who_is_stranded(shop):
    before = shop.files()
    result = shop.run("block 2.0.0 --dry-run")
    assert "- serial: 7  # rises\n+ serial: 8  # rises\n" in result.stdout
    assert "+   - {action: removeIncoming, version: 2.0.0}\n" in result.stdout
    assert "no way forward from 1.0.0, 1.1.0" in result.stderr
    assert shop.files() == before


def test_a_stream_of_images_gets_their_entries(shop):
    payloads = "--commit x86_64=abc --image x86_64=example.com:5000/os@sha256:def"
    shop.run(f"release 41.1 --stream os --create {payloads}")
    assert "unchanged" in shop.run(f"release 41.1 --stream os {payloads}").stdout
    assert "no architecture would get" in shop.run("release 41.2 --stream os", code=3).stderr
    assert "--stream" in shop.run("pause 41.1", code=2).stderr
    shown = shop.run("show -o json --stream os --basearch x86_64 --oci").stdout
    assert json.loads(shown)["nodes"][0]["payload"] == "example.com:5000/os@sha256:def"


def test_edits_at_the_same_time_all_count(shop):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda n: shop.run(f"alias 2.0.0 --payload p{n}"), range(5)))
    assert "serial: 12 " in shop.policy.read_text()
    assert shop.rules().count("alias") == 5


def test_a_signature_goes_stale_and_says_so(shop, tmp_path):
    key = make_key(tmp_path / "key")
    signers = tmp_path / "signers"
    signers.write_text(f"release@example.com {key.with_suffix('.pub').read_text()}")

    def verify(code: int) -> Result:
        words = ("graph", "verify", "--data", shop.data, "--allowed-signers", signers)
        return shop.convoy.run(*words, code=code)

    def pause(*more: Arg) -> str:
        return str(json.loads(shop.run("pause 2.0.0 -o json", *more).stdout)["signature"])

    assert "not signed" in verify(1).stderr
    shop.convoy.run("graph", "sign", "--data", shop.data, "--key", key)
    assert "serial 7 is signed by release@example.com" in verify(0).stdout
    assert "is stale" in shop.run("pause 2.0.0").stderr
    assert pause() == "stale"
    assert "does not match" in verify(1).stderr
    assert pause("--key", make_key(tmp_path / "other")) == "new"
    assert "not an allowed signer" in verify(1).stderr
    pause("--key", key)
    assert pause() == "current"
    assert "serial 8" in verify(0).stdout


def test_no_client_walks_into_a_dead_end(shop):
    shop.run("release 2.0.1")
    shop.run("rollout 2.0.1 --duration 48h")
    assert ("1.0.0", "2.0.0") in shop.offers(0.9, at=11)
    shop.run("deadend 2.0.0 --reason bad")
    assert all(target != "2.0.0" for _, target in shop.offers(0, at=11))


def test_lint_finds_a_dead_end_that_a_rollout_has_yet_to_outrank(shop):
    def lint(start: float) -> str:
        slow = {"start_epoch": int(start), "start_percentage": 0.0, "duration_minutes": 48 * 60}
        marks = {
            "1.1.0": {"rollout": {"start_percentage": 1.0}, "deadend": {"reason": "bad"}},
            "2.0.0": {"rollout": slow},
        }
        releases = [{"version": version, "metadata": mark} for version, mark in marks.items()]
        (shop.data / "shop/updates.json").write_text(json.dumps({"releases": releases}))
        code = int(start + 48 * 3600 > time.time())
        return shop.convoy.run("graph", "lint", "--strict", "--data", shop.data, code=code).stdout

    shop.policy.unlink()
    assert "into-dead-end" in lint(time.time() - 3600)
    assert ("1.0.0", "1.1.0") in shop.offers(1, at=4)
    assert "into-dead-end" not in lint(time.time() - 49 * 3600)


@pytest.mark.parametrize("indent", [None, 4])
def test_a_fix_for_an_older_line_is_put_in_order(shop, indent):
    index = shop.data / "shop/releases.json"
    index.write_text(json.dumps(json.loads(index.read_text()), indent=indent))
    for line in ("1.0.1 --force", "0.9.0", "0.1 --last"):
        shop.run(f"release {line}")
    versions = ["0.9.0", "1.0.0", "1.0.1", "1.1.0", "2.0.0", "0.1"]
    wanted = {"releases": [{"version": version} for version in versions]}
    assert index.read_text() == json.dumps(wanted, indent=indent)
    shop.run("rollout 1.0.1 --at-once")
    assert {source for source, to in shop.offers(0, at=11) if to == "1.0.1"} == {"0.9.0", "1.0.0"}


def test_all_is_paused_and_resumed_but_for_a_pause_of_its_own(shop):
    shop.run("release 2.1.0")
    for version in ("1.1.0", "2.1.0"):
        shop.run(f"rollout {version} --at-once")
    shop.run("pause 2.1.0 --reason own")
    before = shop.offers(0, at=5)
    assert {target for _, target in before} == {"1.1.0", "2.0.0"}
    shop.run("pause --all --reason incident", at=5)
    assert shop.offers(0, at=6) == set()
    assert "is unchanged" in shop.run("pause --all", at=6).stdout
    shop.run("resume --all", at=7)
    assert shop.offers(0, at=8) == before
    assert "takes no VERSION" in shop.run("pause 2.0.0 --all", code=2).stderr


def test_a_range_of_sources(shop):
    shop.run("release 0.9.0")
    shop.run("block 2.0.0 --from 1.0.0")
    shop.run("block 2.0.0 --from >=1")
    assert shop.offers(0, at=11) == {("0.9.0", "2.0.0")}
    shop.run("block 2.0.0 --undo --from <3")
    assert shop.rules() == ROLLOUT
    assert "has no removeEdge rule" in shop.run("block 2.0.0 --undo --from 1.x", code=2).stderr
    assert "no release before 2.0.0 is in 7.x" in shop.run("pause 2.0.0 --from 7.x", code=2).stderr
    shop.run("pause 2.0.0 --from 1.x")
    assert shop.offers(0, at=5) == {("0.9.0", "2.0.0")}
    shop.run("resume 2.0.0 --from 1.x", at=6)
    assert len(shop.offers(0, at=7)) == 3
