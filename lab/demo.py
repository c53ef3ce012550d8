"""`make demo`: a good rollout through four waves, then a bad commit that a gate holds."""

import shlex
import tempfile
from pathlib import Path

from lab.narration import hand_over, invitation, say, show
from lab.playground import NAMESPACE, Playground, playground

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
    say("Starting the lab", INTRODUCTION)
    with (
        tempfile.TemporaryDirectory(prefix="convoy-demo-") as folder,
        playground(Path(folder)) as ground,
        invitation(ground),
    ):
        _roll_out(ground)
        _push_bad_commit(ground)
        hand_over(HINTS.format(env=ground.env_file, repo=ground.repo.folder))


def _roll_out(ground: Playground) -> None:
    say(
        "Rolling the shop out from Git",
        "Database, migration, API, web: each wave starts when the one before it is healthy.",
    )
    show(ground, f"kubectl apply -f {shlex.quote(str(ground.releases))}")
    show(ground, "convoy release sync shop -n shop --timeout 2m")
    say("A Helm chart follows", "Its Release is in cluster wave 1, so it waited for the shop.")
    show(ground, "convoy release sync newsletter -n shop --timeout 2m")
    show(ground, "convoy status -n shop")


def _push_bad_commit(ground: Playground) -> None:
    say(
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
    show(ground, "convoy release sync shop -n shop --timeout 15s", code=1)

    conditions = ground.lab.kubectl(
        "get", "release/shop", "-n", NAMESPACE, "-o", "jsonpath={.status.conditions[*].reason}"
    )
    if "WaitingForWaveHealth" not in conditions or _web_image(ground) != good_web:
        raise RuntimeError(f"the gate did not hold: {conditions}; web is {_web_image(ground)}")
    say("The gate holds", "The web front end was not touched, and the old API Pods still serve.")
    show(ground, "convoy status shop -n shop")
    columns = "POD:.metadata.name,READY:.status.containerStatuses[0].ready,IMAGE:.spec..image"
    show(ground, f"kubectl get pods -n shop -l 'app in (api,web)' -o 'custom-columns={columns}'")


def _web_image(ground: Playground) -> str:
    web = ground.lab.api.get(f"/apis/apps/v1/namespaces/{NAMESPACE}/deployments/web")
    return str(web["spec"]["template"]["spec"]["containers"][0]["image"])
