"""Each step, as helm and as convoy take it."""

import json
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import yaml

from compare.charts import MARK_KEY, Chart, possible_changes
from compare.cluster import NAMESPACE
from lab.api import Json
from lab.cluster import Lab
from lab.files import write_files
from lab.tools import Arg, environment

RELEASE = "app"
TIMEOUT = 120


class StepFailed(Exception):
    pass


class Tools:
    """For one play of one chart. Its home is new, as the kinds that helm caches come and go."""

    def __init__(self, lab: Lab, program: Path, chart: Chart, scratch: Path) -> None:
        self._program, self._chart = program, chart
        self._home = Path(tempfile.mkdtemp(dir=scratch))
        # helm's processor time is most of a run's, and much of it goes to collecting garbage.
        self._env = environment(self._home) | {"KUBECONFIG": str(lab.kubeconfig), "GOGC": "400"}

    def helm(self, step: str) -> None:
        # That check changes no object, and is slow.
        chart: list[Arg] = [self._chart.path, "--disable-openapi-validation"]
        commands: dict[str, list[Arg]] = {
            "install": ["install", RELEASE, *chart],
            "takeover": ["upgrade", RELEASE, *chart],
            "change": ["upgrade", RELEASE, *chart],
            "rollback": ["rollback", RELEASE],
            "delete": ["uninstall", RELEASE],
        }
        self._change("helm", *commands[step], *self._values(step))

    def convoy(self, step: str) -> None:
        """Like helm, it waits for hooks but not for health: no operator runs in the lab."""
        command: list[Arg] = ["apply", RELEASE, "--chart", self._chart.path, "--wait=false"]
        if step == "rollback":
            rows = self._run(
                self._program, "release", "history", RELEASE, "-n", NAMESPACE, "-ojson"
            )
            previous = json.loads(rows)[:2][-1]["number"]
            command = ["release", "rollback", RELEASE, "--to", str(previous), "--wait=false"]
        elif step == "delete":
            command = ["delete", RELEASE]
        self._change(self._program, *command, *self._values(step))

    def find_change(self) -> Path:
        """A file of values that makes a difference to the chart's objects."""
        shown = self._run("helm", "show", "values", self._chart.path)
        render: list[Arg] = ["template", RELEASE, self._chart.path, *self._values("install")]
        self._run("helm", *render)
        defaults: Json = next(yaml.load_all(shown, yaml.CSafeLoader), {}) or {}
        for change in possible_changes(defaults):
            file = write_files(self._home, {"change.yaml": change}) / "change.yaml"
            # The chart's schema may refuse it.
            with suppress(StepFailed):
                if MARK_KEY in self._run("helm", *render, "--values", file):
                    return file
        raise StepFailed(f"none has an effect; give one in {self._chart.name}.change.yaml")

    def _values(self, step: str) -> list[Arg]:
        if step in ("rollback", "delete"):
            return []
        files = [self._chart.values]
        if step == "change":
            files.append(self._chart.change)
        return [word for file in files if file for word in ("--values", file)]

    def _change(self, *argv: Arg) -> None:
        self._run(*argv, "--namespace", NAMESPACE, "--timeout", f"{TIMEOUT}s")

    def _run(self, *argv: Arg) -> str:
        try:
            done = subprocess.run(
                argv, env=self._env, input="", capture_output=True, text=True, timeout=3 * TIMEOUT
            )
        except subprocess.TimeoutExpired:
            raise StepFailed(f"it still ran after {3 * TIMEOUT} s") from None
        if done.returncode:
            raise StepFailed(f"exit {done.returncode}\n{done.stderr.strip() or done.stdout}")
        return done.stdout
