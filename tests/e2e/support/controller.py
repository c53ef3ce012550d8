"""`convoy controller` for the length of one test."""

import contextlib
import json
import re
import signal
from collections.abc import Mapping
from pathlib import Path

from lab.api import NotFound
from lab.tools import Arg
from lab.wait import wait_for
from support.convoy import Background, Convoy
from support.kube import Kube

IN_USE = "convoy.kumodo.io/in-use"
CONVOY_KINDS = (
    "fleets.core.convoy.kumodo.io",
    "releasetemplates.core.convoy.kumodo.io",
    "releases.core.convoy.kumodo.io",
    "updatestreams.core.convoy.kumodo.io",
    "clusters.core.convoy.kumodo.io",
    "gitrepositories.source.convoy.kumodo.io",
    "helmregistries.source.convoy.kumodo.io",
    "ociregistries.source.convoy.kumodo.io",
)
INSTALLED = (
    "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
    "/apis/extensions.convoy.kumodo.io/v1alpha1/globalhealthrulesets",
)
METADATA = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"


class Controller:
    def __init__(self, convoy: Convoy) -> None:
        self._convoy = convoy
        self.cache = convoy.folder / "cache"
        self.process: Background | None = None

    @property
    def output(self) -> str:
        assert self.process, "the controller is stopped"
        return self.process.output

    def start(self, *flags: Arg, env: Mapping[str, str] | None = None) -> None:
        assert not self.process, "the controller is already running"
        self.process = self._convoy.start("controller", "--cache-dir", self.cache, *flags, env=env)
        wait_for(self._handles_sigterm, "the controller to handle SIGTERM")

    def stop(self) -> None:
        """SIGTERM, which must end it with exit code 0."""
        if process := self.process:
            self.process = None
            process.require_running()
            code = process.stop()
            assert code == 0, f"the controller exited {code}:\n{process.output[-4000:]}"

    def kill(self) -> None:
        assert self.process, "the controller is stopped"
        self.process.require_running()
        self.process.kill()
        self.process = None

    def _handles_sigterm(self) -> bool:
        """Until it does, a quick test would end it by the signal's default action."""
        assert self.process
        self.process.require_running()
        return self.process.catches(signal.SIGTERM)


_installed: dict[Path, list[tuple[str, str]]] = {}


def install_crds(convoy: Convoy, kube: Kube) -> None:
    """It costs a second of CPU, so it is skipped while what it last made is untouched."""

    def versions(query: str = "") -> list[tuple[str, str]]:
        found = []
        for path in INSTALLED:
            with contextlib.suppress(NotFound):
                listing = json.loads(kube.lab.api.text("GET", path + query, accept=METADATA))
                for item in listing["items"] or []:
                    name, version = item["metadata"]["name"], item["metadata"]["resourceVersion"]
                    found += [(name, version)] if re.search(r"convoy|atlassian", name) else []
        return found

    # From the API server's cache, which spares it the decoding of every CRD.
    if _installed.get(kube.lab.folder) != versions("?resourceVersion=0"):
        convoy.run("install", "--crds-only")
        _installed[kube.lab.folder] = versions()


def remove_convoy_objects(kube: Kube) -> None:
    """With no controller left to release them, they would be the next test's controller's work."""
    kube.purge(*CONVOY_KINDS)
    free = {"metadata": {"finalizers": None, "labels": {IN_USE: None}}}
    for name in kube.names("secrets", IN_USE):
        kube.patch("secret", name, free)
