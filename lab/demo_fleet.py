"""`make demo DEMO=fleet`: a staged rollout over three clusters, then a commit that stops early."""

import shlex
import shutil
import tempfile
from pathlib import Path

from lab.api import Json
from lab.cluster import Lab
from lab.kubeconfig import inline_kubeconfig
from lab.members import running_members
from lab.narration import hand_over, invitation, say, show
from lab.playground import EXAMPLES, NAMESPACE, POD_DELAY, Playground, playground
from lab.wait import wait_for

OBJECTS = f"/apis/core.convoy.kumodo.io/v1alpha1/namespaces/{NAMESPACE}"
CLUSTERS = ("pilot", "east", "west")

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
    with (
        tempfile.TemporaryDirectory(prefix="convoy-demo-") as folder,
        running_members(Path(folder), 2, nodes=1, pod_delay=POD_DELAY) as members,
        playground(Path(folder) / "pilot") as ground,
        invitation(ground),
    ):
        labs = dict(zip(CLUSTERS, (ground.lab, *members), strict=True))
        for name in CLUSTERS[1:]:
            _register(ground, name, labs[name])
        _roll_out(ground)
        _plan_a_change(ground)
        _push_bad_commit(ground, labs)
        hand_over(HINTS.format(env=ground.env_file, repo=ground.repo.folder))


def _register(ground: Playground, name: str, member: Lab) -> None:
    member.create_namespace(NAMESPACE)
    plane = member.control_plane
    kubeconfig = inline_kubeconfig(plane.url, member.pki.ca, {"token": plane.tokens["admin"]})
    secret = {"metadata": {"name": f"{name}-kubeconfig"}, "stringData": {"kubeconfig": kubeconfig}}
    ground.lab.api.request("POST", f"/api/v1/namespaces/{NAMESPACE}/secrets", secret)


def _roll_out(ground: Playground) -> None:
    shutil.copytree(EXAMPLES / "fleet" / "storefront", ground.repo.folder / "storefront")
    ground.repo.commit(message="Add the storefront")
    objects = ground.lab.folder / "fleet"
    objects.mkdir()
    for file in (EXAMPLES / "fleet").glob("*.yaml"):
        text = file.read_text().replace("https://git.example.com/shop.git", ground.repo.url)
        (objects / file.name).write_text(text)

    say("Rolling out in stages", "First the canary, pilot; after its soak, the others one by one.")
    show(ground, f"kubectl apply -f {shlex.quote(str(objects))}")
    _follow(ground, "RolledOut")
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
    window = {"cron": "0 22 * * TUE", "duration": "2h"}
    for schedule in (window, None):
        patch = {"spec": {"deploymentSchedule": schedule}}
        ground.lab.api.request("PATCH", f"{OBJECTS}/clusters/west", patch)
        if schedule:
            show(ground, "convoy plan -n shop --source shop --revision version-2", code=1)


def _push_bad_commit(ground: Playground, labs: dict[str, Lab]) -> None:
    say("Pushing a bad commit", "Version 1.1 crashes on start. The canary has 20 s to be healthy.")
    path = "storefront/web.yaml"
    text = (ground.repo.folder / path).read_text().replace(":1.0", ":1.1-crash")
    ground.repo.commit({path: text}, "Ship version 1.1")
    _follow(ground, "RolloutHalted", pilot="RolledBack")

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


def _follow(ground: Playground, fleet_reason: str, pilot: str = "Healthy") -> None:
    """Print a line whenever a Release's reason changes, until the Fleet and pilot have those."""
    print()
    shown: list[str] = []

    def has_ended() -> bool:
        ground.controller.require_running()
        get = ground.lab.api.get
        ended = _reason(get(f"{OBJECTS}/fleets/stores")) == fleet_reason
        reasons = [_reason(get(f"{OBJECTS}/releases/stores-web-{name}")) for name in CLUSTERS]
        if reasons != shown:
            shown[:] = reasons
            cells = (f"{name}: {why:18}" for name, why in zip(CLUSTERS, reasons, strict=True))
            print("".join(cells).rstrip(), flush=True)
        return ended and reasons[0] == pilot

    wait_for(has_ended, f"the Fleet to be {fleet_reason}", timeout=180)


def _reason(live: Json) -> str:
    conditions = {found["type"]: found for found in live["status"]["conditions"]}
    return str(conditions["Ready"]["reason"])
