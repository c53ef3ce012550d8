"""Running the program under test, and noticing when a sanitizer objects."""

import contextlib
import os
import re
import shlex
import subprocess
import termios
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from lab.files import Content, to_yaml
from lab.process import Process
from lab.tools import Arg
from lab.wait import wait_for

# ASan and LSan write to log_path. GCC's UBSan ignores it, so output is searched too.
REPORT = re.compile(r"runtime error: |ERROR: \w+Sanitizer")
SANITIZER_EXIT = 99
TIMEOUT = 120


@dataclass(frozen=True)
class Result:
    code: int
    stdout: str
    stderr: str

    @property
    def output(self) -> str:
        return self.stdout + self.stderr


class Background(Process):
    def wait_output(self, text: str) -> None:
        __tracebackhide__ = True

        def printed() -> bool:
            ended = not self.running
            if text in self.output:
                return True
            if ended:
                self.require_running()
            raise LookupError(self.output[-4000:])

        wait_for(printed, f"convoy to print {text!r}")


class Convoy:
    """Runs convoy with env, whose kubeconfig has the test's namespace as its default.

    Everything that it runs and prints is echoed, so pytest shows it beside a failure.
    """

    def __init__(self, program: Path, folder: Path, env: Mapping[str, str]) -> None:
        self.program = program
        self.folder = folder
        options = f"exitcode={SANITIZER_EXIT}:log_path={folder}/sanitizer"
        self.env = {
            **env,
            "PATH": f"{program.parent}:{env['PATH']}",
            "HOME": str(folder),
            "ASAN_OPTIONS": f"{options}:detect_leaks=1:handle_abort=1",
            "UBSAN_OPTIONS": f"{options}:halt_on_error=1:print_stacktrace=1",
        }
        self._started: list[Background] = []

    def run(
        self,
        *args: Arg,
        code: int | None = 0,
        stdin: Content = "",
        env: Mapping[str, str] | None = None,
        plugin: bool = False,
    ) -> Result:
        """Run to the end and require that exit code (None: any). plugin: as `kubectl convoy`."""
        __tracebackhide__ = True
        program: list[Arg] = ["kubectl", "convoy"] if plugin else [self.program]
        _echo(args)
        done = subprocess.run(
            [*program, *args],
            env={**self.env, **(env or {})},
            input=to_yaml(stdin).encode(),
            capture_output=True,
            timeout=TIMEOUT,
            check=False,
        )
        stdout, stderr = (text.decode(errors="replace") for text in (done.stdout, done.stderr))
        return self._judge(Result(done.returncode, stdout, stderr), code)

    def run_on_terminal(self, *args: Arg, code: int | None = 0, columns: int = 120) -> Result:
        """As run, on a pseudo-terminal. All that it was sent, escapes included, is in stdout."""
        __tracebackhide__ = True
        _echo(args)
        screen, terminal = os.openpty()
        termios.tcsetwinsize(terminal, (40, columns))
        shown = bytearray()

        def read() -> None:
            # Linux ends a pseudo-terminal's output with EIO.
            with contextlib.suppress(OSError), os.fdopen(screen, "rb", buffering=0) as file:
                while data := file.read(65536):
                    shown.extend(data)

        reader = threading.Thread(target=read, daemon=True)
        reader.start()
        with os.fdopen(terminal, "wb") as file:
            status = subprocess.call(
                [self.program, *args],
                env=self.env | {"TERM": "xterm"},
                stdin=file,
                stdout=file,
                stderr=file,
                timeout=TIMEOUT,
            )
        reader.join(TIMEOUT)
        return self._judge(Result(status, shown.decode(errors="replace"), ""), code)

    def start(self, *args: Arg, env: Mapping[str, str] | None = None) -> Background:
        """Run in the background, at most until the test ends."""
        _echo(args)
        log = self.folder / f"background-{len(self._started)}.log"
        process = Background([self.program, *args], log, {**self.env, **(env or {})})
        self._started.append(process)
        return process

    def close(self) -> None:
        """Stop what still runs, and fail on a sanitizer report from any process."""
        __tracebackhide__ = True
        with contextlib.ExitStack() as stopping:
            for process in self._started:
                stopping.callback(process.stop)
        for process in self._started:
            print(f"--- output of convoy, pid {process.pid}\n{process.output[-20000:]}")
        self._require_clean("".join(process.output for process in self._started))

    def _judge(self, result: Result, code: int | None) -> Result:
        __tracebackhide__ = True
        print(result.output[-20000:], end="")
        self._require_clean(result.output)
        expected = result.code == code if code is not None else 0 <= result.code < SANITIZER_EXIT
        if not expected:
            raise AssertionError(f"convoy exited {result.code}, not {code}:\n{result.output}")
        return result

    def _require_clean(self, output: str) -> None:
        __tracebackhide__ = True
        reports = [path.read_text(errors="replace") for path in self.folder.glob("sanitizer.*")]
        # A process killed during its leak check leaves a note that is not a finding.
        for text in (*reports, output):
            if found := REPORT.search(text):
                line_start = text.rfind("\n", 0, found.start()) + 1
                # Not an AssertionError, which wait_for would take as "not yet".
                raise RuntimeError(f"sanitizer report:\n{text[line_start:]}")


def _echo(args: tuple[Arg, ...]) -> None:
    print("$ convoy", shlex.join(map(str, args)))
