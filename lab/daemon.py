"""`make lab` and `make lab-stop`: one playground in .lab/, which outlives the command."""

import fcntl
import os
import shutil
import signal
import subprocess
import sys

from lab.entry import wait_for_interrupt
from lab.playground import playground
from lab.tools import ROOT
from lab.wait import wait_for

STATE = ROOT / ".lab"
PID = STATE / "pid"
LOG = STATE / "lab.log"
READY = STATE / "env"

HINTS = """\
The lab is running, with convoy's controller. Its kubelets are simulated: no container runs.

  . .lab/env                        point kubectl, helm and convoy at it
  kubectl apply -f .lab/releases    deploy the example shop
  convoy status -n shop
  cd .lab/sources/git/shop          the shop's repository: a commit there is a push

Logs are in .lab/. `make lab-stop` ends it."""


def start() -> None:
    if _running_pid() is None:
        shutil.rmtree(STATE, ignore_errors=True)
        STATE.mkdir()
        _launch()
    print(HINTS)


def serve() -> None:
    with PID.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        print(os.getpid(), file=file, flush=True)
        with playground(STATE):
            wait_for_interrupt()


def stop() -> None:
    pid = _running_pid()
    if pid is None:
        print("No lab is running.")
        return
    os.kill(pid, signal.SIGTERM)
    wait_for(lambda: _running_pid() is None, f"the lab (pid {pid}) to stop", timeout=60)
    print("The lab has stopped.")


def _launch() -> None:
    with LOG.open("wb") as log:
        server = subprocess.Popen(
            [sys.executable, "-m", "lab", "serve"],
            cwd=ROOT,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        wait_for(lambda: READY.exists() or server.poll() is not None, "the lab", timeout=300)
    except BaseException:
        server.terminate()
        server.wait()
        raise
    if server.poll() is not None:
        raise RuntimeError(f"the lab did not start:\n{LOG.read_text()}")


def _running_pid() -> int | None:
    """Only a live lab holds the lock, so a stale file never gets another process signalled."""
    if not PID.exists():
        return None
    with PID.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return int(file.read())
    return None
