"""One chart, `app`, deployed by `convoy apply` or by the controller.

A test module gets the `charts` fixture by naming this in `pytest_plugins`.
It is imported before it is registered, hence PYTEST_DONT_REWRITE.
"""

import base64
import shutil
from pathlib import Path

import pytest

from lab.api import Json
from lab.files import Content, write_files
from lab.git import GitRepo
from lab.tools import Arg, run
from support import manifests as m
from support import releases as r
from support.controller import Controller
from support.convoy import Convoy, Result
from support.kube import Kube

# Keeps its password as public charts do.
PASSWORD = """
{{- $old := lookup "v1" "Secret" .Release.Namespace "db" }}
apiVersion: v1
kind: Secret
metadata: {name: db}
data:
  password: {{ if $old }}{{ $old.data.password }}{{ else }}{{ randAlphaNum 16 | b64enc }}{{ end }}
"""


def showing(name: str = "facts", **expressions: str) -> str:
    """A template of a ConfigMap with the value of each expression."""
    data = "".join(f"  {key}: {{{{ {text} | quote }}}}\n" for key, text in expressions.items())
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata:\n{data}"


def secret_value(kube: Kube, name: str = "db", key: str = "password") -> str:
    return base64.b64decode(kube.get("secret", name)["data"][key]).decode()


def chart_release(kube: Kube, namespace: str = "", **spec: object) -> Json:
    """A Release of the chart in the folder `chart` of m.git_repository()."""
    helm = {"path": "chart", "releaseNamespace": namespace or kube.namespace}
    release = m.git_release("app", kube.namespace, syncPolicy=r.PRUNE)
    release["spec"] |= {"content": {"type": "helm", "helm": helm}} | spec
    return release


class ChartByCommand:
    def __init__(self, convoy: Convoy, kube: Kube, folder: Path) -> None:
        self.convoy, self.kube, self.folder = convoy, kube, folder

    def write(
        self, templates: dict[str, Content], files: Json | None = None, **values: str
    ) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        write_files(self.folder, m.chart("app", templates, values=values) | (files or {}))

    def deploy(
        self, templates: dict[str, Content], files: Json | None = None, **values: str
    ) -> None:
        self.write(templates, files, **values)
        self.look_again()

    def look_again(self) -> None:
        self.run("apply")

    def run(self, verb: str, *flags: Arg, code: int = 0) -> Result:
        __tracebackhide__ = True
        command = (verb, "app", "--chart", self.folder, "--timeout=60s")
        return self.convoy.run(*command, *flags, code=code)

    def helm(self, *args: Arg) -> str:
        return run("helm", *args, env=self.kube.env)

    def remove(self) -> None:
        self.convoy.run("delete", "app", "--timeout=60s")


class ChartByController(ChartByCommand):
    def __init__(self, convoy: Convoy, kube: Kube, controller: Controller, repo: GitRepo) -> None:
        super().__init__(convoy, kube, repo.folder / "chart")
        self.controller, self.repo = controller, repo
        self.release = chart_release(kube)
        self._commits = 0

    def offer(self) -> str:
        """Commits what was written, and declares the Release the first time."""
        self._commits += 1
        commit = self.repo.commit({"serial": str(self._commits)})
        if self._commits == 1:
            self.kube.apply(r.git_source(self.repo), self.release)
        if not self.controller.process:
            self.controller.start()
        return commit

    def look_again(self) -> None:
        r.wait_ready(self.kube, commit=self.offer())

    def remove(self) -> None:
        self.kube.delete("release", "app")
        self.kube.wait_gone("release", "app")


@pytest.fixture
def chart_command(convoy: Convoy, kube: Kube, tmp_path: Path) -> ChartByCommand:
    return ChartByCommand(convoy, kube, tmp_path / "chart")


@pytest.fixture
def chart_controller(
    convoy: Convoy, kube: Kube, stopped_controller: Controller, git_repo: GitRepo
) -> ChartByController:
    return ChartByController(convoy, kube, stopped_controller, git_repo)


@pytest.fixture(params=["command", "controller"])
def charts(request: pytest.FixtureRequest) -> ChartByCommand:
    chart: ChartByCommand = request.getfixturevalue(f"chart_{request.param}")
    return chart
