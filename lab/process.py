"""Background programs that cannot outlive their parent."""

import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from lab.tools import Arg


class Process:
    """A running program whose stdout and stderr go to one file.

    The kernel kills it when the *thread* that started it ends, however that happens.
    """

    def __init__(self, argv: Sequence[Arg], log: Path, env: Mapping[str, str]) -> None:
        self.name = Path(argv[0]).name
        self.log = log
        with log.open("wb") as output:
            self._child = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", "--", *argv],
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                # Ctrl-C reaches only the parent, which stops its children in order.
                start_new_session=True,
            )
        self.pid = self._child.pid

    @property
    def output(self) -> str:
        return self.log.read_text(errors="replace")

    @property
    def running(self) -> bool:
        return self._child.poll() is None

    def catches(self, number: signal.Signals) -> bool:
        """Whether it has installed a handler for that signal yet."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        mask = int(status.split("SigCgt:")[1].split()[0], 16)
        return bool(mask >> (number - 1) & 1)

    def require_running(self) -> None:
        if not self.running:
            code = self._child.returncode
            raise RuntimeError(f"{self.name} ended with {code}:\n{self.output[-4000:]}")

    def wait(self, timeout: float = 60) -> int:
        """Return the exit code. A program that overstays is killed, and that is an error."""
        try:
            return self._child.wait(timeout)
        except subprocess.TimeoutExpired:
            self.kill()
            tail = self.output[-4000:]
            raise TimeoutError(f"{self.name} still ran after {timeout:g}s:\n{tail}") from None

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        self._child.send_signal(how)
        return self.wait(20)

    def kill(self) -> None:
        self._child.kill()
        self._child.wait()
