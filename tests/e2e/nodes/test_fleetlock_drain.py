"""Drains against the real eviction API, budgets and scheduler, as FleetLock runs them."""

from concurrent.futures import ThreadPoolExecutor

from lab import nodes
from lab.wait import wait_for
from support import manifests as m
from support.fleetlock import enrol
from support.workloads import SURGE, budget


def test_a_node_is_drained_before_its_slot_and_uncordoned_after(workloads, locks, kube, lab, audit):
    node, other = workloads.nodes
    client, next_client = enrol(workloads, node), enrol(workloads, other, "systemUUID")
    mirror = m.annotated(workloads.pod("static", node), {"kubernetes.io/config.mirror": "x"})
    kube.apply(
        workloads.deployment("web", node),
        workloads.daemon_set("agent"),
        workloads.pod("bare", node),
        workloads.pod("pending", node, "nopull"),
        workloads.pod("done", node, restartPolicy="Never"),
        mirror,
    )
    workloads.wait_ready("web", "bare")
    wait_for(lambda: len(workloads.ready_on("agent")) == 2)
    wait_for(lambda: kube.get("pods", "done")["status"]["phase"] == "Succeeded")
    [web] = kube.names("pods", "app=web")
    locks.configure()
    server = locks.serve(hold="60s")

    assert server.lock(client).kind == "ok"
    assert workloads.cordoned(node)
    left = {
        pod["metadata"]["labels"]["app"]
        for pod in kube.items("pods")
        if pod["spec"].get("nodeName") == node
    }
    assert left == {"agent", "done", "static"}
    evictions = wait_for(lambda: audit.writes(subresource="eviction", namespace=kube.namespace))
    assert sorted(each.name for each in evictions) == ["bare", "pending", web]
    assert f"{node} is rebooting" in server.lock(next_client).value

    # It reports back before its kubelet does.
    nodes.set_ready(lab.api, node, "False")
    wait_for(lambda: "not-ready" in str(kube.get("nodes", node)["spec"]["taints"]))
    assert server.steady(client).kind == "ok"
    assert f"{node} is returning" in server.lock(next_client).value
    # To ask for another reboot, and be refused, does not pass its slot on.
    locks.configure(paused=True)
    assert server.lock(client).kind == "paused"
    locks.configure()
    assert f"{node} is returning" in server.lock(next_client).value
    nodes.set_ready(lab.api, node, "True")
    wait_for(lambda: not workloads.cordoned(node))
    assert workloads.cordon_owners(node) == ""

    kube.kubectl("cordon", other)
    assert server.lock(next_client).kind == server.steady(next_client).kind == "ok"
    assert workloads.cordoned(other)


def test_budgets_are_named_and_the_drain_outlives_its_server(workloads, locks, kube, audit):
    node = workloads.nodes[0]
    client = enrol(workloads, node)
    kube.apply(workloads.pod("db", node), budget("db"))
    # Of two budgets over one Pod, Kubernetes tells only one that it has become ready.
    workloads.wait_budget("db-budget")
    kube.apply(budget("db", "second"))
    workloads.attach(node, "kubernetes.io/csi/disk^a")
    locks.configure()
    first = locks.serve()
    first.wait_lock(client, "draining", "more than one PodDisruptionBudget")
    first.process.kill()

    kube.delete("pdb", "second")
    second, third = locks.serve(), locks.serve(hold="60s")
    second.wait_lock(client, "draining", "db-budget needs 1 healthy")
    wait_for(lambda: "db-budget" in locks.holders()[0]["waitingFor"])
    with ThreadPoolExecutor(1) as pool:
        held = pool.submit(third.lock, client)
        kube.patch("pdb", "db-budget", {"spec": {"minAvailable": 0}})
        second.wait_lock(client, "draining", "1 volume to detach")
        assert not held.done()
        workloads.attach(node)
        assert held.result().kind == "ok"
    assert audit.writes(verb="delete", resource="pods", namespace=kube.namespace) == []

    # By hand, someone makes the cordon theirs.
    kube.kubectl("uncordon", node)
    kube.kubectl("cordon", node)
    assert second.steady(client).kind == "ok"
    assert workloads.cordoned(node)
    assert workloads.cordon_owners(node) == ""


def test_a_drain_that_cannot_finish_gives_everything_back(workloads, locks, kube, convoy):
    node, other = workloads.nodes
    client, next_client = enrol(workloads, node), enrol(workloads, other)
    kube.apply(workloads.pod("db", node), budget("db"))
    workloads.wait_budget("db-budget")
    locks.configure()
    server = locks.serve()

    server.wait_lock(client, "draining", "db-budget")
    convoy.run("fleetlock", "pause", "default")
    wait_for(lambda: not workloads.cordoned(node))
    convoy.run("fleetlock", "resume", "default")

    # A cordon whose slot went while no server ran is found by its ticket.
    server.wait_lock(client, "draining", "db-budget")
    server.process.kill()
    kube.delete("leases", "convoy-fleetlock-default")
    assert workloads.cordoned(node)
    server = locks.serve()
    wait_for(lambda: not workloads.cordoned(node))

    server.wait_lock(client, "draining", "db-budget")
    locks.configure(drainTimeout="1ms")
    resting = server.wait_lock(client, "drain_failed", "it may try again at")
    assert "db-budget" in resting.value
    wait_for(lambda: not workloads.cordoned(node))
    assert workloads.ready_on("db") == [node]

    locks.configure()
    server.wait_lock(next_client)
    convoy.run("fleetlock", "unlock", "default", other)
    assert not workloads.cordoned(other)


def test_pods_that_would_hold_a_drain_for_ever_do_not(workloads, locks, kube, lab):
    node, dead = workloads.nodes
    client, dead_client = enrol(workloads, node), enrol(workloads, dead)
    clinging = workloads.deployment("clinging", node)
    clinging["spec"]["template"]["spec"] |= {
        "tolerations": [{"operator": "Exists"}],
        "nodeSelector": {"kubernetes.io/hostname": node},
    }
    stuck = workloads.pod("stuck", dead, terminationGracePeriodSeconds=1)
    kube.apply(clinging, stuck, workloads.pod("sick", node, "hold"), budget("sick"))
    workloads.wait_ready("clinging", "stuck")
    workloads.wait_budget("sick-budget", healthy=0)
    lab.kubelets.leave(dead)
    nodes.set_ready(lab.api, dead, "Unknown")
    locks.configure(slots=2)
    server = locks.serve()

    server.wait_lock(client, "draining", "sick-budget")
    locks.configure(slots=2, unhealthyPodTimeout="1s")
    server.wait_lock(dead_client)
    assert "deletionTimestamp" in kube.get("pods", "stuck")["metadata"]
    server.wait_lock(client)
    assert not kube.exists("pods", "sick")
    wait_for(lambda: workloads.ready_on("clinging") == [node])


def test_a_surge_is_undone_after_a_kill_and_never_writes_the_deployment(
    workloads, locks, kube, convoy
):
    node, other = workloads.nodes
    client = enrol(workloads, node)
    kube.apply(workloads.deployment("web", node, replicas=1), budget("web", maxUnavailable=1))
    workloads.wait_budget("web-budget")
    [original] = workloads.pods("web")
    name = original["metadata"]["name"]
    kube.kubectl("cordon", other)
    locks.configure(surge=True)
    server = locks.serve()

    server.wait_lock(client, "draining", "until Deployment web has another Pod")
    wait_for(lambda: len(workloads.pods("web")) == 2)
    assert SURGE in kube.get("pods", name)["metadata"]["annotations"]
    server.process.kill()
    convoy.run("fleetlock", "pause", "default")
    server = locks.serve()
    wait_for(lambda: kube.names("pods", "app=web") == [name])
    restored = kube.get("pods", name)["metadata"]
    for field in ("labels", "annotations", "ownerReferences"):
        assert restored.get(field) == original["metadata"].get(field)

    convoy.run("fleetlock", "resume", "default")
    server.wait_lock(client, "draining", "until Deployment web has another Pod")
    assert workloads.ready_on("web") == [node]
    kube.kubectl("uncordon", other)

    def moved_without_a_gap():
        ready = workloads.ready_on("web")
        if not ready:
            raise RuntimeError("no Pod of web is ready")
        return ready == [other]

    wait_for(moved_without_a_gap)
    server.wait_lock(client)
    assert kube.get("deployments", "web")["metadata"]["generation"] == 1


def test_the_server_keeps_to_the_rights_that_its_manual_lists(workloads, locks, kube):
    node = workloads.nodes[0]
    client = enrol(workloads, node)
    kube.apply(workloads.pod("db", node), budget("db"))
    workloads.wait_budget("db-budget")
    leases = ["get", "list", "watch", "create", "patch"]
    config = kube.account_kubeconfig(
        "fleetlock",
        [{"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": leases}],
    )
    workloads.grant(
        "fleetlock",
        {"nodes": "get list watch patch", "pods": "list watch", "pods/eviction": "create"},
    )
    locks.configure()
    server = locks.serve("--kubeconfig", config)
    # Without the right to read budgets, the refusal names it and a timer tries again.
    server.wait_lock(client, "draining", "db-budget")
    kube.delete("pdb", "db-budget")
    server.wait_lock(client)
    assert not kube.exists("pods", "db")
    assert server.steady(client).kind == "ok"
    assert not workloads.cordoned(node)
