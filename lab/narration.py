"""What a demo prints: headings, and commands with their output."""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from lab.dashboard import Dashboard
from lab.entry import wait_for_interrupt
from lab.playground import Playground
from lab.tools import convoy_program


def say(title: str, text: str) -> None:
    heading = f"\033[1m== {title}\033[0m" if sys.stdout.isatty() else f"== {title}"
    print(f"\n{heading}\n{text}", flush=True)


def show(ground: Playground, command: str, folder: Path | None = None, code: int = 0) -> None:
    """Run a command on the user's terminal, as if they had typed it."""
    print(f"\n$ {command}", flush=True)
    program, *args = shlex.split(command)
    display = {name: os.environ[name] for name in ("TERM", "NO_COLOR") if name in os.environ}
    argv = [str(convoy_program()) if program == "convoy" else program, *args]
    status = subprocess.call(argv, env={**ground.lab.env, **display}, cwd=folder)
    ground.controller.require_running()
    if status != code:
        log = ground.controller.output[-4000:]
        raise RuntimeError(f"`{command}` exited {status}. The controller's log ends:\n{log}")


@contextmanager
def invitation(ground: Playground) -> Iterator[None]:
    """Serve the dashboard, and print its address."""
    log = ground.lab.folder / "convoy-ui.log"
    with closing(Dashboard(convoy_program(), log, ground.lab.env)) as dashboard:
        say("Watch it in a browser", f"The dashboard is at\n\n  {dashboard.address}")
        yield


def hand_over(hints: str) -> None:
    """Keep the lab until Ctrl-C, if someone is watching."""
    if sys.stdout.isatty() and os.environ.get("DEMO_EXIT") != "1":
        say("Your turn", hints)
        wait_for_interrupt()
    else:
        say("Done", "`make lab` leaves a lab running, and says how to use kubectl on it.")
