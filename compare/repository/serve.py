"""Puts the checkouts on a lab's servers, with their URLs rewritten to lead there."""

from contextlib import ExitStack
from pathlib import Path

import yaml

from compare.repository.copies import Copier, Inputs
from lab.cluster import Lab
from lab.git import GitRepo
from lab.helm import HelmRepo
from lab.oci import FLUX_LAYER, Registry, tar_gzip

CHART_LAYER = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
PASSWORD = "lab"
# A checkout that names no revision stands for these.
USUAL_REVISIONS = ("main", "master", "latest")


def serve(lab: Lab, inputs: Inputs, closed_port: str, undo: ExitStack) -> Inputs:
    """Gives copies of the inputs that name the lab's servers."""
    copier = Copier(closed_port)
    servers: dict[str, GitRepo | HelmRepo | str] = {}
    registry = None
    for given, folder in inputs.checkouts.items():
        url = given.partition("#")[0]
        if url in copier.served:
            continue
        name = f"{len(servers)}/{url.rstrip('/').rpartition('/')[2].removesuffix('.git')}"
        server: GitRepo | HelmRepo
        if url.startswith("oci://"):
            if not registry:
                registry = Registry(lab.folder / "registry", lab.pki, PASSWORD, "token")
                undo.callback(registry.close)
            copier.served[url] = f"{registry.url}/public/{name}"
            servers[copier.served[url]] = f"public/{name}"
        else:
            server = (lab.sources.helm_repo if _has_only_charts(folder) else lab.sources.git_repo)(
                name
            )
            copier.served[url] = server.url
            servers[server.url] = server
    scratch = lab.folder / "copies"
    scratch.mkdir()
    copies = inputs.copied(copier, scratch)
    for given, copy in copies.checkouts.items():
        url, _, revision = given.partition("#")
        match servers[url]:
            case GitRepo() as repo:
                _commit(repo, copy, revision)
            case HelmRepo() as charts:
                for chart in copy.glob("*/Chart.yaml"):
                    charts.publish(chart.parent)
            case path if registry:
                _push(registry, path, copy)
    return copies


def _has_only_charts(folder: Path) -> bool:
    return all((each / "Chart.yaml").exists() for each in folder.iterdir())


def _commit(repo: GitRepo, folder: Path, revision: str) -> None:
    repo.git(f"--work-tree={folder}", "add", "--all", "--force")
    commit = repo.git("commit-tree", "-m", "Copy", repo.git("write-tree"))
    for branch in [revision] if revision else USUAL_REVISIONS:
        repo.git("update-ref", f"refs/heads/{branch}", commit)


def _push(registry: Registry, path: str, folder: Path) -> None:
    chart = folder / "Chart.yaml"
    top = f"{path.rpartition('/')[2]}/" if chart.exists() else ""
    files = {
        f"{top}{file.relative_to(folder)}": file.read_text(errors="replace")
        for file in folder.rglob("*")
        if file.is_file()
    }
    layer = tar_gzip(files), {"mediaType": CHART_LAYER if top else FLUX_LAYER}
    for tag in [yaml.safe_load(chart.read_text())["version"]] if top else USUAL_REVISIONS:
        registry.push(path, tag, [layer])
