"""Proposing a commit, and reading its plan."""

import json
from datetime import datetime

from lab.api import Json
from lab.files import Files, write_files
from lab.git import GitRepo
from lab.tools import Arg
from support.convoy import Convoy, Result


def propose(repo: GitRepo, files: Files, branch: str = "change") -> str:
    """A commit on a new branch. HEAD never has it, as a controller may follow that."""
    write_files(repo.folder, files)
    repo.git("add", "--all")
    commit = repo.git("commit-tree", "-p", "main", "-m", "Propose", repo.git("write-tree"))
    repo.git("update-ref", f"refs/heads/{branch}", commit)
    repo.git("reset", "--hard")
    return commit


def merge(repo: GitRepo, branch: str = "change") -> None:
    repo.git("merge", "--ff-only", branch)


def run(convoy: Convoy, *flags: Arg, code: int = 1) -> Result:
    return convoy.run("plan", "--source=repo", "--revision=change", *flags, code=code)


def plan(convoy: Convoy, *flags: Arg, code: int = 1) -> Json:
    return dict(json.loads(run(convoy, "-o", "json", *flags, code=code).stdout))


def by_name(report: Json) -> dict[str, Json]:
    return {each["name"]: each for each in report["releases"]}


def changes(report: Json) -> dict[str, str]:
    return {each["name"]: each["change"] for each in report["releases"] if each["changed"]}


def actions(release: Json) -> dict[str, str]:
    """By kind and name, without what stays as it is."""
    steps = (step for step in release["steps"] if step["action"] != "unchanged")
    return {f"{step['kind']}/{step['name']}": step["action"] for step in steps}


def instant(stamp: str) -> float:
    return datetime.fromisoformat(stamp).timestamp()
