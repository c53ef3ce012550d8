"""`make demo`: a good rollout through four waves, then a bad commit that a gate holds."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from lab.entry import wait_for_interrupt
from lab.playground import NAMESPACE, Playground, playground
from lab.tools import convoy_program

INTRODUCTION = """\
A real etcd, API server, controller manager and scheduler are starting on loopback, with a Git
server, a Helm repository and convoy's controller. The kubelets are simulated: NO CONTAINER RUNS.
A Pod turns ready, or crashes, as its image tag says."""

HINTS = """\
In another terminal:

  . {env}
  kubectl -n shop get releases,deployments,pods
  kubectl -n shop describe release shop

Take the bad commit back, and the gate opens:

  git -C {repo} revert --no-edit HEAD
  convoy release sync shop -n shop

Ctrl-C stops the lab and removes it."""


def demo() -> None:
    _say("Starting the lab", INTRODUCTION)
    with (
        tempfile.TemporaryDirectory(prefix="convoy-demo-") as folder,
        playground(Path(folder)) as ground,
    ):
        _roll_out(ground)
        _push_bad_commit(ground)
        if sys.stdout.isatty() and os.environ.get("DEMO_EXIT") != "1":
            _say("Your turn", HINTS.format(env=ground.env_file, repo=ground.repo.folder))
            wait_for_interrupt()
        else:
            _say("Done", "`make lab` leaves a lab running, and says how to use kubectl on it.")


def _roll_out(ground: Playground) -> None:
    _say(
        "Rolling the shop out from Git",
        "Database, migration, API, web: each wave starts when the one before it is healthy.",
    )
    _show(ground, f"kubectl apply -f {shlex.quote(str(ground.releases))}")
    _show(ground, "convoy release sync shop -n shop --timeout 2m")
    _say("A Helm chart follows", "Its Release is in cluster wave 1, so it waited for the shop.")
    _show(ground, "convoy release sync newsletter -n shop --timeout 2m")
    _show(ground, "convoy status -n shop")


def _push_bad_commit(ground: Playground) -> None:
    _say(
        "Pushing a bad commit",
        "Version 1.1 changes the API and the web front end, and the new API crashes on start.\n"
        "We watch for 15 seconds.",
    )
    good_web = _web_image(ground)
    changes = {}
    for name, tag in (("api", "1.1-crash"), ("web", "1.1")):
        path = f"shop/{name}.yaml"
        text = (ground.repo.folder / path).read_text()
        changes[path] = text.replace(f"/{name}:1.0", f"/{name}:{tag}")
    ground.repo.commit(changes, "Ship version 1.1")
    _show(ground, "convoy release sync shop -n shop --timeout 15s", code=1)

    conditions = ground.lab.kubectl(
        "get", "release/shop", "-n", NAMESPACE, "-o", "jsonpath={.status.conditions[*].reason}"
    )
    if "WaitingForWaveHealth" not in conditions or _web_image(ground) != good_web:
        raise RuntimeError(f"the gate did not hold: {conditions}; web is {_web_image(ground)}")
    _say("The gate holds", "The web front end was not touched, and the old API Pods still serve.")
    _show(ground, "convoy status shop -n shop")
    columns = "POD:.metadata.name,READY:.status.containerStatuses[0].ready,IMAGE:.spec..image"
    _show(ground, f"kubectl get pods -n shop -l 'app in (api,web)' -o 'custom-columns={columns}'")


def _web_image(ground: Playground) -> str:
    web = ground.lab.api.get(f"/apis/apps/v1/namespaces/{NAMESPACE}/deployments/web")
    return str(web["spec"]["template"]["spec"]["containers"][0]["image"])


def _say(title: str, text: str) -> None:
    heading = f"\033[1m== {title}\033[0m" if sys.stdout.isatty() else f"== {title}"
    print(f"\n{heading}\n{text}", flush=True)


def _show(ground: Playground, command: str, code: int = 0) -> None:
    """Run a command on the user's terminal, as if they had typed it."""
    print(f"\n$ {command}", flush=True)
    program, *args = shlex.split(command)
    display = {name: os.environ[name] for name in ("TERM", "NO_COLOR") if name in os.environ}
    argv = [str(convoy_program()) if program == "convoy" else program, *args]
    status = subprocess.call(argv, env={**ground.lab.env, **display})
    ground.controller.require_running()
    if status != code:
        log = ground.controller.output[-4000:]
        raise RuntimeError(f"`{command}` exited {status}. The controller's log ends:\n{log}")
