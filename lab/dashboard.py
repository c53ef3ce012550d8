"""`convoy ui` in the background."""

import re
from collections.abc import Mapping
from pathlib import Path

from lab.process import Process
from lab.wait import wait_for

ADDRESS = re.compile(r"http://127\.0\.0\.1:\d+/#token=\w+(?=\n)")


def newest_address(process: Process) -> str:
    """The one that has not been used yet, once there is one."""

    def printed() -> str:
        process.require_running()
        return str(ADDRESS.findall(process.output)[-1])

    return wait_for(printed, "convoy ui to print its address")


class Dashboard:
    def __init__(self, convoy: Path, log: Path, env: Mapping[str, str]) -> None:
        self.process = Process([convoy, "ui"], log, env)

    @property
    def address(self) -> str:
        return newest_address(self.process)

    def close(self) -> None:
        self.process.stop()
