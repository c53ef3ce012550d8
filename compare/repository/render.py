"""The report of `convoy render`."""

import json
import subprocess
import sys

from compare.repository.copies import Inputs
from lab.api import Json
from lab.tools import convoy_program


def render(inputs: Inputs, flags: list[str], env: dict[str, str]) -> Json:
    command = [str(convoy_program()), "render", "-o", "json", "--show-secrets", *inputs.flags()]
    done = subprocess.run(command + flags, env=env, capture_output=True, text=True)
    if not done.stdout:
        sys.exit(done.stderr.strip())
    report: Json = json.loads(done.stdout)
    return report
