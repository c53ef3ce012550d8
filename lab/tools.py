"""Where the lab's programs are, and running one to its end."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ROOT / ".tools" / "bin"

type Arg = str | Path


def environment(home: Path) -> dict[str, str]:
    """An environment free of the user's kubeconfig, proxies, and Git and Helm settings."""
    return {
        "PATH": f"{TOOLS}:{os.environ['PATH']}",
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
        # On a machine in EC2, nothing under test may come by that machine's role.
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def convoy_program(default: str = "build/convoy") -> Path:
    """The binary that $CONVOY names, or else the one at default in this checkout."""
    return Path(os.environ.get("CONVOY") or ROOT / default).absolute()


def run(*argv: Arg, env: Mapping[str, str], stdin: str = "", timeout: float = 120) -> str:
    """Return what the program printed; raise with its complaint if it fails."""
    done = subprocess.run(
        argv, env=env, input=stdin, capture_output=True, text=True, timeout=timeout, check=False
    )
    if done.returncode:
        command = " ".join(map(str, argv))
        raise RuntimeError(f"{command}: exit {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout
