"""A lab for people: convoy's controller runs, and the examples are ready to deploy."""

import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from lab.cluster import Lab
from lab.git import GitRepo
from lab.process import Process
from lab.tools import ROOT, TOOLS, convoy_program, run

EXAMPLES = ROOT / "examples"
NAMESPACE = "shop"
# Slow enough to watch a wave go by.
POD_DELAY = 1.5


@dataclass(frozen=True)
class Playground:
    lab: Lab
    controller: Process
    repo: GitRepo
    releases: Path  # examples/releases, pointed at this lab's repositories
    env_file: Path  # for a shell to source


@contextmanager
def playground(folder: Path) -> Iterator[Playground]:
    convoy = convoy_program()
    with Lab(folder, pod_delay=POD_DELAY) as lab:
        lab.create_namespace(NAMESPACE)
        repo, releases = _publish_examples(lab)
        run(convoy, "install", "--crds-only", env=lab.env)
        command = [str(convoy), "controller", "--cache-dir", str(folder / "cache")]
        command.append("--allow-file-sources")  # for trying a repository on this machine
        controller = Process(command, folder / "convoy-controller.log", lab.env)
        try:
            yield Playground(lab, controller, repo, releases, _write_env_file(lab, convoy))
        finally:
            controller.stop()


def _publish_examples(lab: Lab) -> tuple[GitRepo, Path]:
    repo = lab.sources.git_repo("shop")
    shutil.copytree(EXAMPLES / "shop", repo.folder / "shop")
    repo.commit(message="Open the shop")
    charts = lab.sources.helm_repo("examples")
    charts.publish(EXAMPLES / "charts" / "newsletter")

    releases = lab.folder / "releases"
    releases.mkdir()
    for file in (EXAMPLES / "releases").iterdir():
        text = file.read_text().replace("https://git.example.com/shop.git", repo.url)
        (releases / file.name).write_text(text.replace("https://charts.example.com", charts.url))
    return repo, releases


def _write_env_file(lab: Lab, convoy: Path) -> Path:
    # Links, since all of .tools/bin would also replace the user's python and openssl.
    links = lab.folder / "bin"
    links.mkdir()
    for name in ("kubectl", "helm", "kustomize", "sops"):
        (links / name).symlink_to(TOOLS / name)
    for name in ("convoy", "kubectl-convoy"):
        (links / name).symlink_to(convoy)
    file = lab.folder / "env"
    file.write_text(
        f"export KUBECONFIG={shlex.quote(str(lab.kubeconfig))}\n"
        f'export PATH={shlex.quote(str(links))}:"$PATH"\n'
    )
    return file
