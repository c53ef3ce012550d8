"""Shows that campaigns find bugs: each of these is built into a copy of the source in turn."""

import os
import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from chaos.campaign import Settings, Subject, run_campaign, subject
from lab.cluster import Lab
from lab.tools import ROOT, run

BUILT_FROM = ("CMakeLists.txt", "cmake", "dashboard", "deploy", "src")
RUNS_AT_ONCE, MOST_RUNS = 12, 120


@dataclass(frozen=True)
class Bug:
    rule: str  # of the oracle, which has to object
    file: str
    right: str
    wrong: str
    shows_in: Subject = "release"

    def planted_in(self, source: str) -> str:
        if source.count(self.right) != 1:
            raise RuntimeError(f"{self.file} no longer has exactly one {self.right!r}")
        return source.replace(self.right, self.wrong)


BUGS = {
    "prune-ignores-keep": Bug(
        "deletion", "src/sync/plan/decide.c", "live->keep == KEEP_QUIETLY ||", "false ||"
    ),
    "gate-always-opens": Bug(
        "order", "src/sync/waves.c", "index == 0 || wave->rule.strategy == WAIT_FOR_APPLIED", "true"
    ),
    "sync-ignores-window": Bug(
        "window",
        "src/gate/release/gate_rows.h",
        "MOVE_SYNC | MOVE_RESTORE | MOVE_DELETE",
        "MOVE_DELETE",
    ),
    "lookup-finds-nothing": Bug(
        "password",
        "src/sync/store/lookups.c",
        "    if (object)\n        add_object(reader, out, object);\n",
        "",
    ),
    "revision-never-counts": Bug(
        "revision", "src/sync/produce/chart.c", "MAX(ours, helms) + 1;", "MAX(ours, helms) ?: 1;"
    ),
    "cache-is-trusted": Bug(
        "content",
        "src/source/git/objects.c",
        "return str_eq(git_id_of(hash, len).hex, id);",
        "return true;",
    ),
    # The next two show only if a kill or a fault falls on the right request.
    "hook-forgotten-in-a-kill": Bug(
        "hook",
        "src/sync/hook_object.c",
        "if (str_eq(json_annotation(existing, ANNOTATION_HOOK_RUN), record->token))",
        "if (false)",
    ),
    "failed-delete-counts-as-done": Bug(
        "leak",
        "src/sync/delete/remove.c",
        "if (!reply && (err->status != HTTP_NOT_FOUND || status_is_unserved(err)))",
        "if (false)",
    ),
    "drain-before-replacement": Bug(
        "capacity",
        "src/nodes/cycle/decide.c",
        "    AUTO_JSON json_t *arrived = nodes_arrived(status, nodes);\n    size_t i, ready = 0;",
        "    if (wanted)\n        return gate_go();\n"
        "    AUTO_JSON json_t *arrived = nodes_arrived(status, nodes);\n    size_t i, ready = 0;",
        "cycle",
    ),
    "fleet-never-halts": Bug(
        "stage",
        "src/gate/rollout.c",
        "if (rollout_failures(rollout) <= rollout->max_failures)",
        "if (true)",
        "fleet",
    ),
    "slots-never-run-out": Bug(
        "concurrency", "src/gate/rollout.c", "? stage->max_concurrent - MIN(", "? 9 - MIN(", "fleet"
    ),
    "fence-never-closes": Bug(
        "leader", "src/io/fence.c", "clock_steady() < fenced_from", "true", "fleet"
    ),
}


def find_all(lab: Lab, names: list[str], settings: Settings) -> bool:
    found = []
    with tempfile.TemporaryDirectory(prefix="convoy-planted-") as folder:
        tree = Path(folder)
        for part in (ROOT / name for name in BUILT_FROM):
            (shutil.copytree if part.is_dir() else shutil.copy)(part, tree / part.name)
        settings = replace(settings, program=tree / "build" / "convoy", folder=tree / "logs")
        # A bug may leave a variable unused.
        _build("-S", tree, "-B", tree / "build", "-G", "Ninja", "-DCMAKE_C_FLAGS=-w")
        for name in names:
            file = tree / BUGS[name].file
            source = file.read_text()
            file.write_text(BUGS[name].planted_in(source))
            _build("--build", tree / "build", "--target", "convoy")
            found.append(_find(lab, name, settings))
            file.write_text(source)
    return all(found)


def _build(*args: str | Path) -> None:
    run("cmake", *args, env=os.environ, timeout=3600)


def _find(lab: Lab, name: str, settings: Settings) -> bool:
    rule = BUGS[name].rule
    seeds = [seed for seed in range(1, 5 * MOST_RUNS + 1) if subject(seed) == BUGS[name].shows_in]
    settings = replace(settings, jobs=min(settings.jobs, RUNS_AT_ONCE))
    outcomes = run_campaign(lab, seeds[:MOST_RUNS], settings, lambda ended: rule in ended.broken)
    if complaints := outcomes[-1].broken.get(rule):
        where = f"by run {len(outcomes)}, seed {outcomes[-1].seed}"
        print(f"{name}: found {where}\n  {rule}: {complaints[0]}", flush=True)
    else:
        print(f"{name}: NOT FOUND in {len(outcomes)} runs", flush=True)
    return bool(complaints)
