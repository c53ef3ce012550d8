"""A monorepo of small apps among files that no app reads."""

import hashlib
from collections.abc import Iterable, Mapping

from bench.scale.stage import app_files
from lab.files import to_yaml
from lab.git import GitRepo
from lab.tools import environment, run

KINDS = ("manifests", "kustomize", "helm")
FILES_PER_APP = 2
FILES_PER_FOLDER = 10


def folder_of(number: int) -> str:
    return f"apps/svc-{number}"


def files_of(kind: str, numbers: Iterable[int], revision: int) -> dict[str, str]:
    """The same four objects for each kind."""
    files: dict[str, str] = {}
    for number in numbers:
        name, folder = f"svc-{number}", folder_of(number)
        files |= app_files([number], revision, f"{folder}/templates" if kind == "helm" else folder)
        if kind == "kustomize":
            files[f"{folder}/kustomization.yaml"] = f"resources: [{name}.yaml]\n"
        if kind == "helm":
            chart = {"apiVersion": "v2", "name": name, "version": f"1.{revision}.0"}
            files[f"{folder}/Chart.yaml"] = to_yaml(chart)
    return files


def other_files(count: int) -> dict[str, str]:
    """Each has some 500 bytes of its own."""

    def path(number: int) -> str:
        folder = number // FILES_PER_FOLDER
        return f"src/team-{folder // 100}/package-{folder % 100}/file-{number}.go"

    return {path(n): f"// {hashlib.sha256(b'%d' % n).hexdigest()}\n" * 8 for n in range(count)}


def commit(repo: GitRepo, files: Mapping[str, str | None]) -> str:
    """Without a work tree, so that its cost does not grow with the repository. None removes."""
    has_parent = (repo.folder / ".git/refs/heads/main").exists()
    lines = ["commit refs/heads/main", "committer Lab <lab@example.com> now", "data 0"]
    lines += ["from refs/heads/main^0"] if has_parent else []
    for path, text in files.items():
        changed = [f"M 100644 inline {path}", f"data {len((text or '').encode())}", text or ""]
        lines += [f"D {path}"] if text is None else changed
    command = "git", "-C", repo.folder, "fast-import", "--quiet", "--date-format=now"
    run(*command, stdin="\n".join(lines) + "\n", env=environment(repo.folder.parent), timeout=600)
    return repo.git("rev-parse", "main")
