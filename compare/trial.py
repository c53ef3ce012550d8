"""Takes one chart through every step, with helm and then with convoy, in the same lab."""

import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from compare.charts import Chart
from compare.cluster import Cluster
from compare.deliberate import excuse
from compare.judge import Difference, Loss, differences, losses
from compare.snapshot import Randomness, Recording
from compare.tools import StepFailed, Tools

STEPS = ("install", "takeover", "change", "rollback", "delete")


@dataclass
class Result:
    chart: str
    helm_failure: str = ""  # if so, nothing is compared
    failures: list[str] = field(default_factory=list)  # of convoy's commands
    losses: list[Loss] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)  # that are not deliberate
    deliberate: set[str] = field(default_factory=set)
    recordings: list[Recording] = field(default_factory=list)  # for the values to hide

    @property
    def failed(self) -> bool:
        return bool(self.failures or self.losses or self.differences)


class Trial:
    def __init__(
        self, cluster: Cluster, program: Path, chart: Chart, stopping: threading.Event
    ) -> None:
        self._stopping = stopping
        self._cluster, self._program, self._chart = cluster, program, chart
        self._result = Result(chart.name)

    def run(self) -> Result:
        with tempfile.TemporaryDirectory(dir=self._cluster.lab.folder) as scratch:
            tools = Tools(self._cluster.lab, self._program, self._chart, Path(scratch))
            try:
                self._chart = replace(self._chart, change=self._chart.change or tools.find_change())
            except StepFailed as error:
                return replace(self._result, helm_failure=f"finding a value to change: {error}")
            return self._compare()

    def _compare(self) -> Result:
        result = self._result
        helm, result.helm_failure = self._play(STEPS, by_helm=STEPS)
        if result.helm_failure:
            return result
        own, own_failure = self._play(("install", "change"), by_helm=())
        taken, taken_failure = self._play(STEPS, by_helm=("install",))
        result.failures = [f"without a takeover, {own_failure}"] if own_failure else []
        result.failures += [taken_failure] if taken_failure else []
        result.losses = list(dict.fromkeys([*losses(helm, taken), *losses(helm, own)]))

        # The takeover began with a second install by helm.
        random = Randomness()
        random.learn(helm, _only(taken, "install"))
        # After convoy's own install the revisions are one behind, so only Secrets are judged.
        twins = [_only(own, "install"), taken]
        self._judge(random, helm, twins)
        if result.differences:
            # Some values are random only in an upgrade.
            random.learn(helm, self._play(STEPS, by_helm=STEPS)[0])
            self._judge(random, helm, twins)
        return result

    def _judge(self, random: Randomness, helm: Recording, twins: list[Recording]) -> None:
        expected = random.level(helm)
        found = [each for twin in twins for each in differences(expected, random.level(twin))]
        self._result.differences = [each for each in found if not excuse(each)]
        self._result.deliberate = {row.name for row in map(excuse, found) if row}

    def _play(self, steps: Sequence[str], by_helm: Sequence[str]) -> tuple[Recording, str]:
        """Returns the steps that succeeded, and why the next did not. It leaves the lab empty."""
        recording: Recording = {}
        self._result.recordings.append(recording)
        failure = ""
        with tempfile.TemporaryDirectory(dir=self._cluster.lab.folder) as scratch:
            tools = Tools(self._cluster.lab, self._program, self._chart, Path(scratch))
            for step in steps:
                if self._stopping.is_set():
                    raise InterruptedError
                try:
                    (tools.helm if step in by_helm else tools.convoy)(step)
                except StepFailed as error:
                    failure = f"{step}: {'helm' if step in by_helm else 'convoy'} failed: {error}"
                    self._result.recordings.append({step: self._cluster.snapshot()})
                    break
                recording[step] = self._cluster.snapshot()
        self._cluster.clear()
        return recording, failure


def _only(recording: Recording, step: str) -> Recording:
    return {step: recording[step]} if step in recording else {}
