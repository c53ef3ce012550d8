"""Typing the shell blocks of a Markdown page into one shell, as its reader would.

A `sh` block holds commands. In a `console` block they follow "$ ", and the lines below each are
excerpts of its output, in order, where … stands for anything. A command that is meant to fail ends
in "# exits N".
"""

import contextlib
import os
import re
import select
import signal
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from lab.wait import wait_for
from support.convoy import TIMEOUT

SHELL = ("sh", "console")
NOT_SHELL = ("yaml", "json", "text")
# A reader types these later than the test does, and would ask again.
LOOKS = re.compile(r"convoy (why|status|release history) |kubectl get ")


@dataclass
class Command:
    text: str
    section: str
    shown: list[str] = field(default_factory=list)

    @property
    def code(self) -> int:
        stated = re.search(r"# exits (\d+)$", self.text)
        return int(stated[1]) if stated else 0

    def check(self, code: int, output: str) -> None:
        __tracebackhide__ = True
        assert code == self.code, f"`{self.text}` exited {code}:\n{output}"
        rest = " ".join(output.split())
        for excerpt in re.split("[\n…]", "\n".join(self.shown)):
            words = " ".join(excerpt.split())
            assert words in rest, f"`{self.text}` did not go on to print {words!r}:\n{output}"
            rest = rest[rest.index(words) + len(words) :]


def commands_of(page: Path) -> list[Command]:
    """Refuses a block of unknown language, which might hold commands."""
    commands: list[Command] = []
    section, language, continued = "", None, False
    for number, line in enumerate(page.read_text().splitlines(), 1):
        if fence := re.match(r"\s*(?:```|~~~)(.*)", line):
            language = fence[1] if language is None else None
            assert language in (None, *SHELL, *NOT_SHELL), f"{page}:{number}: name its language"
        elif language is None:
            assert not line.startswith(("    ", "\t")), f"{page}:{number}: use a fenced block"
            section = line.removeprefix("## ") if line.startswith("## ") else section
        elif language in SHELL:
            if continued:
                commands[-1].text += f"\n{line}"
            elif language == "sh" or line.startswith("$ "):
                commands.append(Command(line.removeprefix("$ "), section))
            else:
                commands[-1].shown.append(line)
            continued = line.endswith("\\")
    return commands


class Shell:
    """One bash, so that folders, variables and background jobs last from command to command."""

    def __init__(self, folder: Path, env: Mapping[str, str]) -> None:
        self._logs = folder / ".output"
        self._logs.mkdir()
        self._count = 0
        self._bash = subprocess.Popen(
            ["bash", "-u", "-o", "pipefail"],
            cwd=folder,
            env={**env, "TMPDIR": str(folder)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def follow(self, command: Command) -> str:
        """Run it, require the exit code and output that the page shows, and return the output."""
        __tracebackhide__ = True

        def as_shown() -> tuple[str]:
            code, output = self._run(command.text)
            command.check(code, output)
            return (output,)

        print(f"$ {command.text}")
        looks = LOOKS.match(command.text)
        (output,) = wait_for(as_shown, command.text, TIMEOUT / 2) if looks else as_shown()
        print(output)
        return output

    def close(self) -> None:
        """Ends background jobs too, and waits for them, so that their sanitizer reports count."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._bash.pid, signal.SIGTERM)
        try:
            self._bash.communicate("wait\n", TIMEOUT)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._bash.pid, signal.SIGKILL)

    def _run(self, text: str) -> tuple[int, str]:
        assert self._bash.stdin
        assert self._bash.stdout
        self._count += 1
        log = self._logs / str(self._count)
        script = f"trap : TERM; {{ {text}\n}} < /dev/null > '{log}' 2>&1; echo $?"
        print(script, file=self._bash.stdin, flush=True)
        answered = select.select([self._bash.stdout], [], [], TIMEOUT)[0]
        code = self._bash.stdout.readline() if answered else ""
        if not code:
            raise RuntimeError(f"`{text}` hung, or ended the shell:\n{log.read_text()}")
        return int(code), log.read_text()
