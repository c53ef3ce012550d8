"""`make demo DEMO=nodes`: four nodes are replaced, then a disruption budget holds a cycle up."""

import shlex
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from lab.cloud import Cloud
from lab.cloud_machines import Group
from lab.narration import hand_over, invitation, say, show
from lab.playground import EXAMPLES, NAMESPACE, Playground, playground
from lab.process import Process
from lab.tools import convoy_program
from lab.wait import wait_for

SIZE = 4
BUDGET = f"/apis/policy/v1/namespaces/{NAMESPACE}/poddisruptionbudgets/checkout"
CYCLES = "/apis/atlassian.com/v1/namespaces/kube-system"

INTRODUCTION = """\
A real Kubernetes control plane is starting on loopback, and a simulated cloud beside it: no
account is used. Its machines boot simulated kubelets, so NO CONTAINER RUNS. Scheduling, evictions
and disruption budgets are Kubernetes' own."""

HINTS = """\
In another terminal:

  . {env}
  convoy nodes cycle workers --concurrency 1 --watch

And while that runs:

  convoy pause nodegroup/workers --reason 'a look first'
  convoy why nodegroup/workers
  convoy resume nodegroup/workers

Ctrl-C stops the lab and removes it."""


def demo_nodes() -> None:
    say("Starting a cluster and a cloud", INTRODUCTION)
    with ExitStack() as undo:
        folder = Path(undo.enter_context(tempfile.TemporaryDirectory(prefix="convoy-demo-")))
        ground = undo.enter_context(playground(folder))
        cloud = undo.enter_context(closing(Cloud(ground.lab, "demo")))
        group = cloud.add_group("workers", SIZE, labels={"pool": "workers"})
        group.boot_delay = 2
        command = [str(convoy_program()), "nodes", "controller", "--address", "127.0.0.1:0"]
        cycler = Process([*command, *cloud.flags], folder / "convoy-nodes.log", ground.lab.env)
        undo.callback(cycler.stop)

        undo.enter_context(invitation(ground))
        _cycle_all(ground, cloud, group)
        _meet_a_budget(ground)
        hand_over(HINTS.format(env=ground.env_file))


def _cycle_all(ground: Playground, cloud: Cloud, group: Group) -> None:
    say("Four nodes and an app", "Its disruption budget lets one Pod go at a time.")
    show(ground, f"kubectl apply -f {shlex.quote(str(EXAMPLES / 'nodes'))}")
    _wait_for_allowance(ground, 1)
    show(ground, "kubectl get nodes -l pool=workers")
    old = {machine.name for machine in cloud.members(group)}

    say("Replacing them", "Two at a time: new machines first, then the drain, then the end.")
    show(ground, "convoy nodes cycle workers --name upgrade --watch --timeout 3m")
    show(ground, "kubectl get nodes -l pool=workers")
    left = {machine.name for machine in cloud.machines()}
    if left & old or len(left) != SIZE:
        raise RuntimeError(f"the cycle left these machines: {sorted(left)}")


def _meet_a_budget(ground: Playground) -> None:
    say("A budget that allows nothing", "The next cycle waits, and says for what.")
    api = ground.lab.api
    _set_budget(ground, 0)
    _wait_for_allowance(ground, 0)
    node = api.get(f"/api/v1/namespaces/{NAMESPACE}/pods")["items"][0]["spec"]["nodeName"]
    show(ground, f"convoy nodes cycle workers --name repair --nodes {node}")

    def is_blocked() -> bool:
        found = api.get(f"{CYCLES}/cyclenodestatuses")["items"]
        return any(each["status"]["gate"]["reason"] == "BlockedByBudget" for each in found)

    wait_for(is_blocked, "the drain to meet the budget")
    show(ground, "convoy why nodegroup/workers")

    say("The budget gives way", "Nothing has to be started again.")
    _set_budget(ground, 1)
    done = "--for=jsonpath={.status.phase}=Successful --timeout=2m"
    show(ground, f"kubectl wait -n kube-system cnr/repair-workers {done}")


def _set_budget(ground: Playground, away: int) -> None:
    patch = f'{{"spec":{{"maxUnavailable":{away}}}}}'
    show(ground, f"kubectl patch pdb checkout -n {NAMESPACE} -p '{patch}'")


def _wait_for_allowance(ground: Playground, disruptions: int) -> None:
    def is_settled() -> bool:
        status = ground.lab.api.get(BUDGET)["status"]
        return (status["currentHealthy"], status["disruptionsAllowed"]) == (SIZE, disruptions)

    wait_for(is_settled, "the app to be ready")
