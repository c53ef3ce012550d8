"""Following a cycle under the controller: `nodes cycle --watch`, `why` and `pause`."""

import json
import re

from lab.wait import wait_for
from support.cycling import STATUSES


def test_a_cycle_is_followed_through_a_pause_and_a_budget(cycling, cloud, convoy, kube):
    group = cloud.add_group("a", 2)
    free, held = sorted(cycling.nodes(group))
    cycling.pin_pod(group, held)
    name = cycling.node_group(group)
    convoy.run("pause", f"ng/{name}", "--reason", "not yet")
    cycling.start()
    watch = convoy.start("nodes", "cycle", name, "--name=x", "-n", kube.namespace, "--watch")
    watch.wait_output("is paused until `convoy resume`: not yet")
    assert "not yet" in convoy.run("why", f"cnr/x-{name}", "-n", kube.namespace).stdout

    convoy.run("resume", f"ng/{name}")
    cycling.wait_gate("BlockedByBudget", f"x-{name}-{held}", STATUSES)
    why = json.loads(convoy.run("why", f"ng/{name}", "-o", "json").stdout)
    assert [link["kind"] for link in why["chain"]] == ["NodeGroup", "CycleNodeRequest", "Node"]
    assert (why["chain"][2]["name"], why["chain"][2]["reason"]) == (held, "BlockedByBudget")
    assert f"{kube.namespace}/pinned" in why["summary"]
    assert re.search(rf"\n{held} +DrainingPods ", convoy.run("why", f"ng/{name}").stdout)
    watch.wait_output(f"x-{name}: {free} Replaced\n")
    assert f"{held} Replaced" not in watch.output

    kube.delete("pdb", "pinned")
    wait_for(lambda: not watch.running, "the watch to end")
    assert watch.stop() == 0
    assert re.search(rf"{held} DrainingPods: .*pinned(.*\n)+.*{held} Replaced\n", watch.output)
    assert watch.output.endswith(f"x-{name} Successful: 2 of 2 nodes replaced\n")
    assert "\033" not in watch.output


def test_a_failed_cycle_on_a_terminal(cycling, cloud, convoy, kube):
    group = cloud.add_group("a", 1)
    group.boot = "dead"
    name = cycling.node_group(group)
    cycling.start("--cnr-scale-up-limit", "2s")
    flags = ["--name=x", "-n", kube.namespace, "-w"]
    shown = convoy.run_on_terminal("nodes", "cycle", name, *flags, code=1).stdout
    assert f"[0/1] x-{name} ScalingUp" in shown
    assert re.search(r"Failed\S*: 0 of 1 node replaced: ", shown)
    assert f"its last request, x-{name}, failed" in convoy.run("why", f"ng/{name}").stdout
