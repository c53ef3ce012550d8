"""One Release of very many objects; and a small one among very many that are not convoy's."""

import time
from collections.abc import Sequence

from bench import floor, report
from bench.scale.stage import NAMESPACE, PATIENCE, Stage, app_files, running_stage
from bench.usage import memory_kib, wait_until_idle
from bench.workload import COLLECTIONS, small_app

# What two runs of the same controller differ by.
NOISE_KIB = 512


def measure(sizes: Sequence[int], strangers: int) -> list[report.Row]:
    figures = [_deploy(size) for size in sizes]
    rows = [(str(n), *(f"{x:.1f}" for x in each)) for n, each in zip(sizes, figures, strict=True)]
    print(report.table(("Objects", "Create (s)", "Update (s)", "Peak MiB"), rows))
    most = 1.2 * sizes[-1] / sizes[0]
    targets = []
    for column, step in enumerate(("create", "update")):
        ratio = figures[-1][column] / figures[0][column]
        what = f"{step}: time of {sizes[-1]} / that of {sizes[0]}"
        targets.append(report.target(what, ratio, f"at most {most:g}", ratio <= most))
    added = _kib_added_by(strangers)
    what = f"KiB that {strangers} other objects add"
    return [*targets, report.target(what, added, f"under {NOISE_KIB}", added < NOISE_KIB)]


def _deploy(size: int) -> tuple[float, float, float]:
    apps, seconds = size // len(COLLECTIONS), []
    with running_stage() as stage, stage.controller() as controller:
        for revision in (0, 1):
            stage.repo.commit(app_files(range(apps), revision, "all"))
            wait_until_idle(controller.pid, PATIENCE)
            began = time.perf_counter()
            if revision == 0:
                stage.add_releases(["all"])
            else:
                controller.report_push()
            controller.wait_applied(revision + 1)
            seconds.append(time.perf_counter() - began)
            stage.require_revision(revision, apps)
        return seconds[0], seconds[1], memory_kib(controller.pid, "VmHWM") / 1024


def _peak_of_a_commit(stage: Stage, revision: int) -> int:
    stage.repo.commit(app_files([0], revision))
    with stage.controller() as controller:
        controller.wait_applied(1)
        wait_until_idle(controller.pid, PATIENCE)
        return memory_kib(controller.pid, "VmHWM")


def _kib_added_by(strangers: int) -> int:
    """They are of the Release's own kinds, and in its namespace."""
    with running_stage() as stage:
        stage.add_releases(["svc-0"])
        alone = _peak_of_a_commit(stage, 0)
        apps = (small_app(f"other-{n}", "other") for n in range(strangers // len(COLLECTIONS)))
        stage.send(floor.apply(each, NAMESPACE) for app in apps for each in app)
        return _peak_of_a_commit(stage, 1) - alone
