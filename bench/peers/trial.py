"""One tool with its apps installed, in a lab of its own."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass

from bench.peers import repository
from bench.peers.meters import Usage, Witness
from bench.peers.tools import TOOLS, Tool
from bench.scale.stage import PATIENCE, Stage, running_stage


@dataclass
class Cost:
    seconds: float  # until every object is as the commit has it
    cpu: float  # until the tool is idle again


@dataclass
class Trial:
    stage: Stage
    tool: Tool
    kind: str
    witness: Witness
    usage: Usage
    install: Cost
    revision: int = 0

    def change(self, numbers: Sequence[int]) -> Cost:
        self.revision += 1
        repository.commit(self.stage.repo, repository.files_of(self.kind, numbers, self.revision))
        cpu, began = self.usage.cpu(), time.perf_counter()
        self.tool.report_push(numbers)
        self.witness.wait(self.revision, len(numbers), PATIENCE)
        seconds = time.perf_counter() - began
        self.usage.wait_until_idle(PATIENCE)
        return Cost(seconds, self.usage.cpu() - cpu)


@contextmanager
def installed(name: str, kind: str, apps: int, files: int = 0) -> Iterator[Trial]:
    """Other files bring the repository up to that many."""
    print(
        f"{name}: {apps} apps as {kind}, {files or 'no other'} files", file=sys.stderr, flush=True
    )
    with running_stage() as stage, closing(Witness(stage.lab)) as witness:
        others = repository.other_files(files - apps * repository.FILES_PER_APP)
        repository.commit(stage.repo, {**repository.files_of(kind, range(apps), 0), **others})
        tool = TOOLS[name](stage, kind, apps)
        try:
            with closing(Usage(tool.pids())) as usage:
                began = time.perf_counter()
                witness.wait(0, apps, PATIENCE)
                seconds = time.perf_counter() - began
                usage.wait_until_idle(PATIENCE)
                yield Trial(stage, tool, kind, witness, usage, Cost(seconds, usage.cpu()))
        finally:
            tool.stop()
