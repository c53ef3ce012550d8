"""How each tool is given the apps, tuned, and told of a push."""

import shutil
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Protocol

from bench import floor
from bench.peers.repository import folder_of
from bench.scale.stage import CORE, NAMESPACE, Controller, Stage, release
from lab.api import Json
from lab.peers import ArgoCd, Flux, Peer, peers_folder
from support import manifests as m

MERGE = "application/merge-patch+json"


class Tool(Protocol):
    def __init__(self, stage: Stage, kind: str, apps: int) -> None:
        """Declares the apps, and starts."""

    def pids(self) -> Sequence[int]: ...

    def report_push(self, changed: Iterable[int]) -> None:
        """What its webhook does for a commit that changes those apps."""

    def stop(self) -> None: ...


def convoy_release(kind: str, number: int, **spec: object) -> Json:
    made = release(f"svc-{number}", **spec)
    folder = folder_of(number)
    block: Json = {"paths": [folder]} if kind == "manifests" else {"path": folder}
    block["releaseNamespace" if kind == "helm" else "targetNamespace"] = NAMESPACE
    made["spec"]["content"] = {"type": kind, kind: block}
    made["spec"].setdefault("syncPolicy", {})["prune"] = {"orphaned": True}
    return made


class Convoy:
    def __init__(self, stage: Stage, kind: str, apps: int) -> None:
        releases = (convoy_release(kind, number) for number in range(apps))
        stage.send(floor.Write("POST", f"{CORE}/releases", each) for each in releases)
        self.controller = Controller(stage.lab, "--leader-elect")

    def pids(self) -> Sequence[int]:
        return [self.controller.pid]

    def report_push(self, changed: Iterable[int]) -> None:
        self.controller.report_push()

    def stop(self) -> None:
        self.controller.stop()


class _Other:
    def __init__(self, stage: Stage, peer: type[Peer]) -> None:
        folder = peers_folder(*peer.PROGRAMS)
        if not folder:
            raise RuntimeError(f"$CONVOY_PEERS has no {peer.NAME}; see docs/development/lab.md")
        self.stage, self.peer = stage, peer(stage.lab, folder)
        # In memory, as Flux advises; convoy's copies for a renderer are there too.
        self._scratch = Path(tempfile.mkdtemp(prefix="convoy-bench-", dir="/dev/shm"))
        self.peer.env["TMPDIR"] = str(self._scratch)

    def path(self, api_version: str, plural: str) -> str:
        return f"/apis/{api_version}/namespaces/{self.peer.NAMESPACE}/{plural}"

    def create(self, api_version: str, kind: str, plural: str, specs: dict[str, Json]) -> None:
        made = (m.manifest(api_version, kind, name, spec=spec) for name, spec in specs.items())
        self.stage.send(floor.Write("POST", self.path(api_version, plural), each) for each in made)

    def pids(self) -> Sequence[int]:
        return [process.pid for process in self.peer.processes]

    def stop(self) -> None:
        self.peer.stop()
        shutil.rmtree(self._scratch, ignore_errors=True)


class FluxTool(_Other):
    SOURCE = "source.toolkit.fluxcd.io/v1"

    def __init__(self, stage: Stage, kind: str, apps: int) -> None:
        super().__init__(stage, Flux)
        git: Json = {"url": stage.repo.url, "interval": "24h", "ref": {"branch": "main"}}
        # As Flux advises for a monorepo. convoy and Argo CD get no such hint.
        git["sparseCheckout"] = ["apps"]
        self.create(self.SOURCE, "GitRepository", "gitrepositories", {"repo": git})
        source = {"kind": "GitRepository", "name": "repo"}
        common = {"interval": "24h", "targetNamespace": NAMESPACE}
        if kind == "helm":
            quick = {action: {"disableWait": True} for action in ("install", "upgrade")}
            charts = {
                f"svc-{n}": common
                | quick
                | {"chart": {"spec": {"chart": folder_of(n), "sourceRef": source}}}
                for n in range(apps)
            }
            self.create("helm.toolkit.fluxcd.io/v2", "HelmRelease", "helmreleases", charts)
        else:
            folders = {
                f"svc-{n}": common | {"sourceRef": source, "path": folder_of(n), "prune": True}
                for n in range(apps)
            }
            self.create(
                "kustomize.toolkit.fluxcd.io/v1", "Kustomization", "kustomizations", folders
            )
        self.peer.start("--concurrent=10", "--log-level=error")

    def report_push(self, changed: Iterable[int]) -> None:
        request = {"reconcile.fluxcd.io/requestedAt": str(time.time_ns())}
        path = f"{self.path(self.SOURCE, 'gitrepositories')}/repo"
        self.stage.lab.api.request("PATCH", path, {"metadata": {"annotations": request}})


class ArgoCdTool(_Other):
    API = "argoproj.io/v1alpha1"

    def __init__(self, stage: Stage, kind: str, apps: int) -> None:
        super().__init__(stage, ArgoCd)
        everything = {"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}]}
        self.create(self.API, "AppProject", "appprojects", {"default": everything})
        made = [m.manifest(self.API, "Application", f"svc-{number}") for number in range(apps)]
        for number, app in enumerate(made):
            app["metadata"]["annotations"] = {"argocd.argoproj.io/manifest-generate-paths": "."}
            source = {
                "repoURL": stage.repo.url,
                "targetRevision": "main",
                "path": folder_of(number),
            }
            app["spec"] = {
                "project": "default",
                "source": source,
                "destination": {"server": "https://kubernetes.default.svc", "namespace": NAMESPACE},
                "syncPolicy": {"automated": {"prune": True}},
            }
        stage.send(floor.Write("POST", self.path(self.API, "applications"), app) for app in made)
        # Its default limit on requests would be all that is measured.
        self.peer.env |= {"ARGOCD_K8S_CLIENT_QPS": "1000", "ARGOCD_K8S_CLIENT_BURST": "2000"}
        workers = "--status-processors=50", "--operation-processors=25"
        self.peer.start(*workers, "--app-resync=86400", "--loglevel=error")

    def report_push(self, changed: Iterable[int]) -> None:
        patch = {"metadata": {"annotations": {"argocd.argoproj.io/refresh": "normal"}}}
        paths = [f"{self.path(self.API, 'applications')}/svc-{number}" for number in changed]
        if len(paths) == 1:
            self.stage.lab.api.request("PATCH", paths[0], patch)
        else:
            self.stage.send(floor.Write("PATCH", path, patch, MERGE) for path in paths)


TOOLS: dict[str, type[Tool]] = {"convoy": Convoy, "flux": FluxTool, "argocd": ArgoCdTool}
