"""Flux's, Argo CD's and Cyclops's own controllers, run on loopback against a lab.

$CONVOY_PEERS names a folder with their programs in bin/, and their CRDs in crds/NAME.
"""

import os
from collections.abc import Mapping
from pathlib import Path

from lab.api import Json
from lab.cluster import Lab
from lab.process import Process
from lab.serving import free_port
from lab.tools import Arg, run
from lab.wait import wait_for

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"


def peers_folder(*programs: str) -> Path | None:
    """The folder, if it has all of those programs."""
    folder = Path(os.environ.get("CONVOY_PEERS", "/nonexistent")).absolute()
    return folder if all((folder / "bin" / name).exists() for name in programs) else None


def _address() -> str:
    return f"127.0.0.1:{free_port()}"


def _is_established(crd: Json) -> bool:
    conditions = crd.get("status", {}).get("conditions") or []
    return any((each["type"], each["status"]) == ("Established", "True") for each in conditions)


class Peer:
    """Its CRDs and namespace, and its processes between start() and stop()."""

    NAME: str
    NAMESPACE: str
    PROGRAMS: tuple[str, ...]

    def __init__(self, lab: Lab, peers: Path) -> None:
        self.folder = lab.folder / self.NAME
        self.folder.mkdir()
        self.env = lab.env | {
            "PATH": f"{peers / 'bin'}:{lab.env['PATH']}",
            "TMPDIR": str(self.folder),
            # Google's libraries have no switch for their metadata server, only its address.
            "GCE_METADATA_HOST": _address(),
        }
        self.processes: list[Process] = []
        lab.create_namespace(self.NAMESPACE)
        self._kubectl("apply", "--server-side", "-f", peers / "crds" / self.NAME)
        # `kubectl wait` fails on a CRD that has no conditions yet.
        wait_for(lambda: all(map(_is_established, lab.api.get(CRDS)["items"])), "the CRDs")

    def start(self, *tuning: str) -> None:
        raise NotImplementedError

    def stop(self) -> None:
        """What scaling its controllers to zero does."""
        while self.processes:
            self.processes.pop().kill()

    def _kubectl(self, *words: Arg) -> None:
        run("kubectl", *words, env=self.env)

    def _run(self, log: str, *argv: Arg, env: Mapping[str, str] | None = None) -> None:
        self.processes.append(Process(argv, self.folder / f"{log}.log", self.env | dict(env or {})))


class Flux(Peer):
    NAME = "flux"
    NAMESPACE = "flux-system"
    PROGRAMS = ("source-controller", "kustomize-controller", "helm-controller", "flux")

    def start(self, *tuning: str) -> None:
        """Each controller gets those flags."""
        storage = _address()
        artifacts = self.folder / "artifacts"
        artifacts.mkdir(exist_ok=True)
        flags = {
            "source-controller": [
                f"--storage-path={artifacts}",
                f"--storage-addr={storage}",
                f"--storage-adv-addr={storage}",
            ],
            "kustomize-controller": ["--no-remote-bases", "--requeue-dependency=1s"],
            "helm-controller": ["--requeue-dependency=1s"],
        }
        for name, own in flags.items():
            listen = f"--metrics-addr={_address()}", f"--health-addr={_address()}"
            self._run(name, name, *listen, *own, *tuning, env={"RUNTIME_NAMESPACE": self.NAMESPACE})


class ArgoCd(Peer):
    """Its core: the application controller, the repository server and Redis."""

    NAME = "argocd"
    NAMESPACE = "argocd"
    PROGRAMS = ("argocd", "git-verify-wrapper.sh", "redis-server")

    def __init__(self, lab: Lab, peers: Path) -> None:
        super().__init__(lab, peers)
        create = ("create", "-n", self.NAMESPACE)
        self._kubectl(*create, "configmap", "argocd-cm")
        key = "--from-literal=server.secretkey=lab"
        self._kubectl(*create, "secret", "generic", "argocd-secret", key)
        settings = "configmap/argocd-cm", "secret/argocd-secret"
        self._kubectl("label", "-n", self.NAMESPACE, *settings, "app.kubernetes.io/part-of=argocd")

    def start(self, *tuning: str) -> None:
        """The application controller gets those flags."""
        redis, repos = free_port(), free_port()
        self._run(
            "redis", "redis-server", "--bind", "127.0.0.1", "--port", str(redis), "--save", ""
        )
        self._run_part(
            "repo-server",
            f"--redis=127.0.0.1:{redis}",
            "--address=127.0.0.1",
            f"--port={repos}",
            "--metrics-address=127.0.0.1",
            f"--metrics-port={free_port()}",
            "--disable-tls",
            "--client-ca-path=",
        )
        self._run_part(
            "application-controller",
            f"--redis=127.0.0.1:{redis}",
            f"--namespace={self.NAMESPACE}",
            f"--repo-server=127.0.0.1:{repos}",
            "--repo-server-plaintext",
            f"--commit-server={_address()}",
            *tuning,
            f"--metrics-port={free_port()}",
        )

    def _run_part(self, part: str, *flags: str) -> None:
        env = {
            "ARGOCD_BINARY_NAME": f"argocd-{part}",
            # The kubeconfig then stands for https://kubernetes.default.svc.
            "ARGOCD_FAKE_IN_CLUSTER": "true",
            "ARGOCD_GPG_ENABLED": "false",
            "ARGOCD_ASK_PASS_SOCK": str(self.folder / "ask.sock"),
        }
        self._run(part, "argocd", *flags, env=env)


class Cyclops(Peer):
    """Put a cloud's aws_env into env before it starts."""

    NAME = NAMESPACE = "cyclops"
    PROGRAMS = ("cyclops",)

    def start(self, *tuning: str) -> None:
        flags = f"--namespace={self.NAMESPACE}", f"--address={_address()}"
        self._run(self.NAME, "cyclops", *flags, *tuning)
