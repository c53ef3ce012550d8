"""`make demo DEMO=nodes`: node images go over three clusters, and a bad one stops at the canary."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from lab.cloud import Cloud
from lab.cloud_machines import Group, Image
from lab.cluster import Lab
from lab.lowest import Lowest, serves
from lab.narration import hand_over, say, show
from lab.playground import EXAMPLES, NAMESPACE, Playground
from lab.process import Process
from lab.stores import apply_examples, follow, running_stores, set_window
from lab.tools import convoy_program, run
from lab.wait import wait_for

SIZE, BATCH = 4, 2
EXAMPLE = EXAMPLES / "node-fleet"
PODS = f"/api/v1/namespaces/{NAMESPACE}/pods"

INTRODUCTION = """\
Three real Kubernetes control planes are starting on loopback: pilot, with convoy's controller,
east and west. Each has a simulated cloud, so no account is used. Its machines boot simulated
kubelets: NO CONTAINER RUNS. Scheduling and evictions are Kubernetes' own."""

HINTS = """\
In another terminal:

  . {env}
  kubectl get nodegroups
  convoy nodes cycle workers --dry
  convoy nodes cycle workers --concurrency 1 --watch

Ctrl-C stops the lab and removes it."""


@dataclass
class Workers:
    cloud: Cloud
    group: Group

    def launches(self) -> list[tuple[str, float]]:
        """The image and the time of each new machine."""
        return [(each.image, each.launched) for each in self.cloud.history()[SIZE:]]

    def images(self) -> list[str]:
        """Of all machines that run, in the group or not."""
        return [machine.image for machine in self.cloud.machines()]


def demo_nodes() -> None:
    say("Starting three clusters and their clouds", INTRODUCTION)
    with running_stores() as (ground, labs), ExitStack() as undo:
        stores = {name: undo.enter_context(_workers(name, lab)) for name, lab in labs.items()}
        _declare(ground)
        _upgrade(ground, stores)
        _release_a_bad_image(ground, stores)
        hand_over(HINTS.format(env=ground.env_file))


@contextmanager
def _workers(name: str, lab: Lab) -> Iterator[Workers]:
    convoy = convoy_program()
    run(convoy, "install", "--crds-only", env=lab.env)
    with closing(Cloud(lab, name)) as cloud:
        cloud.images |= {"ami-2": Image(), "ami-3": Image(), "ami-4": Image(crashes=("",))}
        group = cloud.add_group("workers", SIZE, labels={"pool": "workers"})
        group.boot_delay = 1
        run("kubectl", "apply", "-f", EXAMPLE / "cluster" / "cart.yaml", env=lab.env)
        command = [str(convoy), "nodes", "controller", "--address", "127.0.0.1:0", *cloud.flags]
        cycler = Process(command, lab.folder / "convoy-nodes.log", lab.env)
        try:
            # Otherwise pilot's other controller, which knows no cloud, could take the lock.
            locks = (
                "/api/v1/namespaces/kube-system/configmaps?fieldSelector=metadata.name=cyclops-lock"
            )
            wait_for(lambda: lab.api.get(locks)["items"], "the node controller to start")
            yield Workers(cloud, group)
        finally:
            cycler.stop()


def _tag(ground: Playground, version: str, image: str) -> None:
    text = (EXAMPLE / "cluster" / "workers.yaml").read_text().replace("ami-1", image)
    ground.repo.commit({"nodes/workers.yaml": text}, f"Run the workers on {image}")
    ground.repo.git("tag", f"v{version}")


def _edit_graph(ground: Playground, *edits: str) -> None:
    for edit in edits:
        show(ground, f"convoy graph {edit} --data streams --stream images", ground.repo.folder)
    ground.repo.commit(message="Edit the graph of images")


def _declare(ground: Playground) -> None:
    say("The nodes are in Git", "Tag v1.0.0 has a NodeGroup whose target is what they run: ami-1.")
    _tag(ground, "1.0.0", "ami-1")
    (ground.repo.folder / "streams").mkdir()
    _edit_graph(ground, "release 1.0.0 --create")
    apply_examples(ground, [EXAMPLES / "fleet" / "clusters.yaml", EXAMPLE / "stores.yaml"])
    follow(ground, "nodes", "RolledOut", version="1.0.0")
    show(ground, "kubectl get nodegroups")


def _upgrade(ground: Playground, stores: dict[str, Workers]) -> None:
    say(
        "Releasing a good image",
        "3.0.0 has ami-3, and no cluster may skip 2.0.0, with ami-2. The canary's window opens\n"
        "at the next full minute, and that of the others one minute later.",
    )
    soon = (int(time.time()) + 5) // 60 * 60 + 60
    opens = {name: soon if name == "pilot" else soon + 60 for name in stores}
    for name, at in opens.items():
        set_window(
            ground, name, {"cron": time.strftime("%M %H * * *", time.gmtime(at)), "duration": "4h"}
        )
    _tag(ground, "2.0.0", "ami-2")
    _tag(ground, "3.0.0", "ami-3")
    _edit_graph(
        ground,
        "release 2.0.0",
        "rollout 2.0.0 --at-once",
        "barrier 2.0.0 --reason 'migrates the disks'",
        "release 3.0.0",
        "rollout 3.0.0 --at-once",
    )
    follow(ground, "nodes", "RolledOut", version="3.0.0")

    print()
    canary = dict(stores["pilot"].launches())
    for name, workers in stores.items():
        launches = workers.launches()
        first = launches[0][1] - opens[name]
        print(f"{name:6} began {first:.0f} s after its window opened, and went by ami-2 to ami-3")
        in_order = [image for image, _ in launches] == ["ami-2"] * SIZE + ["ami-3"] * SIZE
        overtook = name != "pilot" and any(at < canary[image] for image, at in launches)
        if first < 0 or overtook or not in_order or workers.images() != ["ami-3"] * SIZE:
            raise RuntimeError(f"{name} passed a gate, with these launches: {launches}")


def _release_a_bad_image(ground: Playground, stores: dict[str, Workers]) -> None:
    say(
        "Releasing a bad image",
        "3.1.0 has ami-4. Its nodes are Ready, but the app crashes on them.",
    )
    with closing(Lowest(ground.lab.api, PODS, serves, SIZE)) as pods:
        _tag(ground, "3.1.0", "ami-4")
        _edit_graph(ground, "release 3.1.0", "rollout 3.1.0 --at-once")
        follow(ground, "nodes", "RolloutHalted", pilot="RolledBack", version="3.0.0")
        wait_for(
            lambda: stores["pilot"].images() == ["ami-3"] * SIZE and pods.now == SIZE,
            "the canary to be whole again",
            timeout=120,
        )

    say("The rollout has halted", "The canary has gone back, and the others were never touched.")
    show(ground, "convoy why stores-nodes-pilot -n shop")
    print(f"\nThe app never had fewer than {pods.lowest} of its {SIZE} Pods ready.")
    for name, workers in stores.items():
        bad = [image for image, _ in workers.launches()].count("ami-4")
        print(f"{name:6} launches {workers.group.image}, and started {bad} machines with ami-4")
        if workers.group.image != "ami-3" or bad != (BATCH if name == "pilot" else 0):
            raise RuntimeError(f"the bad image was not kept from {name}")
    if pods.lowest < SIZE - BATCH:
        raise RuntimeError("the app lost more Pods than one batch took")
