"""How long `convoy plan` takes: for one app among many, and for one chart on many Clusters."""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from bench import fleet, report
from bench.peers import repository
from bench.peers.trial import installed
from bench.usage import wait_until_idle
from lab.cluster import Lab
from lab.entry import run_command
from lab.git import GitRepo
from lab.members import running_members
from lab.process import Process
from lab.tools import convoy_program, run
from lab.wait import wait_for
from support import manifests as m

ROUNDS = 5


def time_plan(lab: Lab, repo: GitRepo, files: dict[str, str], changed: int) -> float:
    """The median of whole runs, each of which fetches the repository afresh."""
    deployed = repo.git("rev-parse", "main")
    repo.git("update-ref", "refs/heads/change", repository.commit(repo, files))
    repo.git("update-ref", "refs/heads/main", deployed)
    command = [str(convoy_program()), "plan", "--source=repo", "--revision=change", "-o", "json"]
    samples = []
    for _ in range(ROUNDS):
        began = time.perf_counter()
        done = subprocess.run(command, env=lab.env, capture_output=True, text=True, check=False)
        samples.append(time.perf_counter() - began)
        releases = json.loads(done.stdout or "{}").get("releases", [])
        if done.returncode != 1 or sum(each["changed"] for each in releases) != changed:
            raise RuntimeError(f"the plan does not have {changed} changes: {done.stderr}")
    return median(samples)


def one_app(apps: int, files: int) -> float:
    with installed("convoy", "kustomize", apps, files) as trial:
        change = repository.files_of("kustomize", [apps // 2], 1)
        return time_plan(trial.stage.lab, trial.stage.repo, change, 1)


def deploy_chart(home: Lab, members: list[Lab], clusters: int) -> GitRepo:
    """Its values differ for each Cluster, so no run of helm can be shared."""
    repo = home.sources.git_repo("app")
    repository.commit(repo, repository.files_of("helm", [0], 0))
    home.api.request("POST", fleet.REPOSITORIES, m.git_repository(repo.url, interval="24h"))
    for number in range(clusters):
        fleet.register(home, members[number % len(members)], f"shop-{number}")
    name = "{{ .Cluster.name }}"
    values = [{"type": "inline", "inline": {"shop": name}}]
    helm = {"path": repository.folder_of(0), "releaseNamespace": name, "values": values}
    fleet.create_fleet(home, {"type": "helm", "helm": helm})

    def converged() -> bool:
        return bool(home.api.get(f"{fleet.CORE}/fleets/all")["status"]["healthy"] == clusters)

    wait_for(converged, timeout=fleet.PATIENCE)
    return repo


def one_chart(clusters: int) -> float:
    bare = {"controllers": False, "nodes": 0, "audited": False}
    with (
        tempfile.TemporaryDirectory(prefix="convoy-bench-") as folder,
        running_members(Path(folder), 3, **bare) as (home, *members),
    ):
        run(convoy_program(), "install", "--crds-only", env=home.env)
        controller = Process([convoy_program(), "controller"], Path(folder) / "log", home.env)
        try:
            repo = deploy_chart(home, members, clusters)
            wait_until_idle(controller.pid, fleet.PATIENCE)
            return time_plan(home, repo, repository.files_of("helm", [0], 1), clusters)
        finally:
            controller.stop()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.plan", description=__doc__)
    for name, default in (("apps", 1000), ("files", 20_000), ("clusters", 200)):
        parser.add_argument(f"--{name}", type=int, default=default, help="default: %(default)s")
    options = parser.parse_args()
    print(report.machine())
    app, chart = one_app(options.apps, options.files), one_chart(options.clusters)
    rows = [
        report.target(f"one app of {options.apps}: s", app, "under 2", app < 2),
        report.target(
            f"one chart on {options.clusters} Clusters: s", chart, "under 10", chart < 10
        ),
    ]
    print(report.table(("convoy plan", "Measured", "Target", "Result"), rows))


run_command("bench-plan", main)
