"""`make demo DEMO=fleet`: a staged rollout over three clusters, then a commit that stops early."""

import shutil

from lab.cluster import Lab
from lab.narration import hand_over, say, show
from lab.playground import EXAMPLES, NAMESPACE, Playground
from lab.stores import apply_examples, follow, running_stores, set_window

INTRODUCTION = """\
Three real Kubernetes control planes are starting on loopback: pilot, with convoy's controller,
east and west. The kubelets are simulated: NO CONTAINER RUNS. A Pod turns ready, or crashes, as
its image tag says."""

HINTS = """\
In another terminal:

  . {env}
  kubectl -n shop get fleets,clusters,releases

Take the bad commit back, and the Fleet is whole again:

  git -C {repo} revert --no-edit HEAD

Ctrl-C stops the lab and removes it."""


def demo_fleet() -> None:
    say("Starting three clusters", INTRODUCTION)
    with running_stores() as (ground, labs):
        _roll_out(ground)
        _plan_a_change(ground)
        _push_bad_commit(ground, labs)
        hand_over(HINTS.format(env=ground.env_file, repo=ground.repo.folder))


def _roll_out(ground: Playground) -> None:
    shutil.copytree(EXAMPLES / "fleet" / "storefront", ground.repo.folder / "storefront")
    ground.repo.commit(message="Add the storefront")
    say("Rolling out in stages", "First the canary, pilot; after its soak, the others one by one.")
    apply_examples(ground, (EXAMPLES / "fleet").glob("*.yaml"))
    follow(ground, "web", "RolledOut")
    show(ground, "kubectl get fleets,releases -n shop")


def _plan_a_change(ground: Playground) -> None:
    say(
        "Planning a change",
        "A branch has version 2.0. For now, west deploys only on Tuesday nights.",
    )
    path = "storefront/web.yaml"
    text = (ground.repo.folder / path).read_text().replace(":1.0", ":2.0")
    ground.repo.git("checkout", "-b", "version-2")
    ground.repo.commit({path: text}, "Ship version 2.0")
    ground.repo.git("checkout", "main")
    set_window(ground, "west", {"cron": "0 22 * * TUE", "duration": "2h"})
    show(ground, "convoy plan -n shop --source shop --revision version-2", code=1)
    set_window(ground, "west", None)


def _push_bad_commit(ground: Playground, labs: dict[str, Lab]) -> None:
    say("Pushing a bad commit", "Version 1.1 crashes on start. The canary has 20 s to be healthy.")
    path = "storefront/web.yaml"
    text = (ground.repo.folder / path).read_text().replace(":1.0", ":1.1-crash")
    ground.repo.commit({path: text}, "Ship version 1.1")
    follow(ground, "web", "RolloutHalted", pilot="RolledBack")

    say("The rollout has halted", "The canary has gone back, and the others were never touched.")
    show(ground, "convoy why stores-web-west -n shop")
    print()
    for name, lab in labs.items():
        live = lab.api.get(f"/apis/apps/v1/namespaces/{NAMESPACE}/deployments/storefront")
        image = live["spec"]["template"]["spec"]["containers"][0]["image"]
        changes = live["metadata"]["generation"] - 1
        print(f"{name:6} runs {image}, changed {changes} times")
        if not image.endswith(":1.0") or (changes and name != "pilot"):
            raise RuntimeError(f"the bad commit was not kept from {name}")
