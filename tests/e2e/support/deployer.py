"""One name, `app`, deployed by `convoy apply` or by the controller, for rules that hold for both.

A test module gets the `deployer` fixture by naming this and support.app in `pytest_plugins`.
It is imported before it is registered, hence PYTEST_DONT_REWRITE.
"""

import itertools
from pathlib import Path

import pytest

from lab.api import Json
from lab.files import Content, to_yaml
from lab.git import GitRepo
from lab.wait import wait_for
from support import releases as r
from support.app import App
from support.controller import Controller
from support.kube import Kube

GUARDS = ("PruneProtected", "MassPrune", "EmptyRender")


class ByCommand:
    def __init__(self, app: App) -> None:
        self._app = app
        self._prune = True
        self._last: tuple[Content, ...] = ()
        self.said = ""

    def connect_through(self, kubeconfig: Path) -> None:
        self._app = self._app.using("--kubeconfig", kubeconfig)

    def include_namespaces_and_crds(self) -> None:
        self._app = self._app.using("--include-namespaces", "--include-crds")

    def ignore_health(self) -> None:
        self._app = self._app.using("--wait=false")

    def set_pruning(self, on: bool) -> None:
        self._prune = on

    def deploy(self, *contents: Content) -> None:
        self._last = contents
        self.said += self._applying().apply(*contents).output

    def refused(self, reason: str, *contents: Content) -> str:
        """Offers these, requires that it stops for that reason, and gives the message."""
        self._last = contents
        outcome = self._applying().outcome(*contents, code=3 if reason in GUARDS else 1)
        assert outcome["reason"] == reason, outcome
        return str(outcome["message"])

    def allow_mass_prune(self) -> None:
        self._applying().using("--allow-mass-prune").apply(*self._last)

    def look_again(self) -> None:
        """Returns once it has seen the cluster as it is, with the same content."""
        self.deploy(*self._last)

    def restart(self) -> None:
        """Each command is a new process already."""

    def roll_back(self) -> None:
        self._app.convoy.run("release", "rollback", "app", "--timeout=60s")

    def remove(self) -> None:
        self.said += self._app.delete().output

    def wait_said(self, text: str) -> None:
        assert text in self.said, self.said

    def _applying(self) -> App:
        return self._app if self._prune else self._app.using("--prune=false")


class ByController:
    def __init__(self, app: App, kube: Kube, controller: Controller, repo: GitRepo) -> None:
        self._convoy, self._kube, self._controller, self._repo = app.convoy, kube, controller, repo
        self._flags: list[str | Path] = []
        self._prune: Json = {"orphaned": True}
        self._assessed = True
        self._declared: Json | None = None
        self._serial = itertools.count()

    def connect_through(self, kubeconfig: Path) -> None:
        self._flags = ["--kubeconfig", kubeconfig]

    def include_namespaces_and_crds(self) -> None:
        self._prune |= {"includeNamespaces": True, "includeCRDs": True}

    def ignore_health(self) -> None:
        self._assessed = False

    def set_pruning(self, on: bool) -> None:
        self._prune |= {"orphaned": on}

    def deploy(self, *contents: Content) -> None:
        r.wait_ready(self._kube, commit=self._offer(contents))

    def refused(self, reason: str, *contents: Content) -> str:
        r.wait_held(self._kube, reason, commit=self._offer(contents))
        return str(
            self._kube.wait_condition("release", "app", "Applied", "False", reason)["message"]
        )

    def allow_mass_prune(self) -> None:
        self._convoy.run("release", "sync", "app", "--allow-mass-prune", "--timeout=60s")

    def look_again(self) -> None:
        self.deploy()

    def restart(self) -> None:
        self._controller.stop()
        self._controller.start(*self._flags)

    def roll_back(self) -> None:
        self._convoy.run("release", "rollback", "app", "--timeout=60s")

    def remove(self) -> None:
        self._kube.delete("release", "app")
        self._kube.wait_gone("release", "app")

    def wait_said(self, text: str) -> None:
        wait_for(lambda: any(text in e["message"] for e in r.events(self._kube)), f"event {text}")

    def _offer(self, contents: tuple[Content, ...]) -> str:
        """A new commit, even of the same content."""
        files: dict[str, Content | None] = {"serial": str(next(self._serial))}
        commit = self._repo.commit(
            files | ({"app/all.yaml": to_yaml(*contents)} if contents else {})
        )
        release = r.folder_release(self._kube, "app", prune=dict(self._prune))
        if not self._assessed:
            del release["spec"]["healthAssessment"]
        if release != self._declared:
            self._kube.apply(r.git_source(self._repo), release)
            self._declared = release
        if not self._controller.process:
            self._controller.start(*self._flags)
        return commit


@pytest.fixture(params=["command", "controller"])
def deployer(request: pytest.FixtureRequest, app: App, kube: Kube) -> ByCommand | ByController:
    if request.param == "command":
        return ByCommand(app)
    fixture = request.getfixturevalue
    return ByController(app, kube, fixture("stopped_controller"), fixture("git_repo"))
