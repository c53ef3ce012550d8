"""Shows that the simulation finds bugs: each of these is compiled into its program in turn."""

import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from chaos.planted import Bug
from lab.tools import ROOT

BUILD = ROOT / "build/asan"
PROGRAM = "test_sync_simulation"
RELEASE = "src/gate/release"
ROWS = f"{RELEASE}/gate_rows.h"

BUGS = {
    "verdict-not-stored": Bug(
        "restart",
        f"{RELEASE}/state.c",
        'member_state_named(json_str(candidate, "verdict"))',
        "MEMBER_UNKNOWN",
    ),
    "readme-lifts-halt": Bug(
        "stage",
        f"{RELEASE}/member.c",
        "candidate->replaced = !is_same_content(&candidate->content, content);",
        "candidate->replaced = !is_same_content(&candidate->content, content) || true;",
    ),
    "waiting-lifts-halt": Bug(
        "halt",
        f"{RELEASE}/member.c",
        "str_eq(facts->gate->reason, REASON_ROLLOUT_HALTED)",
        "reason_is_about(facts->gate->reason, TOPIC_STAGE)",
    ),
    "request-lost-in-restart": Bug(
        "restart", f"{RELEASE}/state.c", 'json_bool(status, "syncPending", false)', "false"
    ),
    "override-outlives-render": Bug(
        "window", f"{RELEASE}/request.c", "!state->candidate.approved ||", "false ||"
    ),
    "wave-failure-forgotten": Bug(
        "restart", f"{RELEASE}/state.c", 'json_int(candidate, "waitingSince", 0)', "0"
    ),
    "soak-forgotten": Bug(
        "restart", f"{RELEASE}/state.c", 'json_int(rollout, "healthySince", 0)', "0"
    ),
    "paused-time-counts": Bug(
        "limit", "src/sync/plan/pauses.c", "!paused || !has_limits ||", "true || !has_limits ||"
    ),
    "paused-fleet-is-deleted": Bug(
        "pause", "src/gate/fleet.c", "facts->paused ? FLEET_HELD", "false ? FLEET_HELD"
    ),
    "no-pause-row": Bug("pause", ROWS, "MOVES_THAT_WRITE & ~MOVE_WRITE)", "0)"),
    "no-slot-row": Bug("slot", ROWS, "ROW(slot_gate, MOVE_SYNC)", "ROW(slot_gate, 0)"),
    "rollback-ignores-window": Bug("window", ROWS, "MOVE_SYNC | MOVE_RESTORE |", "MOVE_SYNC |"),
    "no-soak": Bug(
        "stage", "src/gate/rollout.c", "stage->healthy_since + stage->soak", "stage->healthy_since"
    ),
    "soak-never-wakes": Bug(
        "convergence",
        "src/gate/rollout.c",
        "gate_wait(REASON_WAITING_FOR_STAGE, passes_at,",
        "gate_wait(REASON_WAITING_FOR_STAGE, NEVER,",
    ),
    "rollback-not-remembered": Bug(
        "request", "src/sync/plan/plan.c", "record->rejected = last->id;", ""
    ),
}


def build_commands() -> list[str]:
    command = ["ninja", "-C", str(BUILD), "-t", "commands", PROGRAM]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()


def build_with(bug: Bug, commands: list[str], folder: Path) -> Path:
    """Compiles one file. It is linked ahead of the libraries, so theirs is never used."""
    planted = folder / bug.file
    planted.parent.mkdir(parents=True)
    planted.write_text(bug.planted_in((ROOT / bug.file).read_text()))
    unit = f"{RELEASE}/decide.c" if bug.file == ROWS else bug.file
    compile_words = shlex.split(next(line for line in commands if line.endswith(unit)))
    flags = [word for word in compile_words if word.startswith(("-I", "-D", "-O", "-f", "-std"))]
    # ninja writes the link command as `: && cc ... && :`.
    compiler, *link_words = shlex.split(commands[-1].split("&&")[1])
    program = folder / PROGRAM
    link_words[link_words.index("-o") + 1] = str(program)
    source = planted if unit == bug.file else ROOT / unit
    command = [compiler, f"-I{folder}/src", *flags, str(source), *link_words]
    subprocess.run(command, check=True, cwd=BUILD)
    return program


def main(names: list[str]) -> int:
    commands = build_commands()
    missed = 0
    for name in names or BUGS:
        bug = BUGS[name]
        with tempfile.TemporaryDirectory() as folder:
            program = build_with(bug, commands, Path(folder))
            output = subprocess.run([program], check=False, capture_output=True, text=True).stdout
        found = next((line for line in output.splitlines() if line.startswith("seed ")), "")
        caught = f" breaks {bug.rule}:" in found
        missed += not caught
        print(
            f"{name}: {found if caught else f'MISSED by the rule {bug.rule}. {found}'}", flush=True
        )
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
