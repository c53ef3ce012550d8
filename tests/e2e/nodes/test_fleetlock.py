"""The FleetLock protocol and its semaphores, for groups that drain nothing."""

import contextlib
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from lab.api import UNREACHABLE
from lab.wait import wait_for

FULL = "failed_lock_semaphore_full"
LEASE = "convoy-fleetlock-default"
MARK = "convoy.kumodo.io/fleetlock"
CLIENTS = [f"{number:032x}" for number in range(50)]


def stampede(replicas, clients=CLIENTS):
    """Each client's result, or None where no answer came."""

    def ask(number):
        with contextlib.suppress(*UNREACHABLE):
            return replicas[number % len(replicas)].lock(clients[number]).kind
        return None

    with ThreadPoolExecutor(len(clients)) as pool:
        return dict(zip(clients, pool.map(ask, range(len(clients))), strict=True))


def winners(results):
    return {client for client, kind in results.items() if kind == "ok"}


def test_fifty_clients_at_two_replicas_get_no_more_than_the_slots(locks, fault_proxy):
    locks.configure(slots=3, method="None")
    replicas = [locks.serve(), locks.serve()]
    first = stampede(replicas)
    assert sorted(first.values()) == [FULL] * 47 + ["ok"] * 3

    for replica in replicas:
        replica.process.kill()
    replicas = [locks.serve("--kubeconfig", fault_proxy.kubeconfig), locks.serve()]
    assert stampede(replicas[::-1]) == first

    for client in winners(first):
        assert replicas[1].steady(client).kind == "ok"
    # One replica dies while its writes are on their way, and they arrive after the other's.
    held = fault_proxy.hold("PATCH .*/leases/", times=None)
    with ThreadPoolExecutor(1) as pool:
        doomed = pool.submit(stampede, replicas[:1], CLIENTS[:25])
        held.wait_hit(3)
        second = stampede(replicas[1:], CLIENTS[25:])
        replicas[0].process.kill()
        held.release()
        assert not winners(doomed.result())
    assert len(winners(second)) == 3
    assert winners(stampede([locks.serve(), replicas[1]])) == winners(second)
    assert {holder["id"] for holder in locks.holders()} == winners(second)


@pytest.mark.long
def test_slots_are_never_exceeded_while_clients_come_and_go(locks):
    locks.configure(slots=4, method="None")
    replicas = [locks.serve(), locks.serve()]
    rebooting, peaks = set(), []

    def reboot(number):
        client = CLIENTS[number]
        wait_for(lambda: replicas[number % 2].lock(client).kind == "ok", timeout=300)
        rebooting.add(client)
        assert replicas[1 - number % 2].lock(client).kind == "ok"
        peaks.append(len(rebooting))
        rebooting.remove(client)
        assert replicas[1 - number % 2].steady(client).kind == "ok"

    with ThreadPoolExecutor(50) as pool:
        list(pool.map(reboot, range(50)))
    assert 1 < max(peaks) <= 4
    assert locks.holders() == []


def test_only_the_owner_frees_a_slot_and_calls_may_be_repeated(locks, convoy, fault_proxy):
    locks.configure(
        {"name": "Default", "method": "None"}, {"name": "a..b-", "method": "None"}, method="None"
    )
    server = locks.serve("--kubeconfig", fault_proxy.kubeconfig)
    lost = fault_proxy.drop("PATCH .*/leases/", served=True)
    assert [server.lock("secret-a").kind for _ in range(2)] == ["ok", "ok"]
    assert lost.hits == 1
    assert [holder["id"] for holder in locks.holders()] == ["secret-a"]

    assert server.steady("SECRET-A").kind == server.steady("secret-a", "other").kind == "ok"
    refused = server.lock("b")
    assert (refused.status, refused.kind) == (423, FULL)
    assert "secret-a" not in refused.value
    assert server.lock("b", "Default").kind == server.lock("c", "a..b-").kind == "ok"

    lost = fault_proxy.drop("PATCH .*/leases/", served=True)
    assert [server.steady("secret-a").kind for _ in range(2)] == ["ok", "ok"]
    assert lost.hits == 1
    assert server.lock("b").kind == "ok"
    holding = 'convoy_fleetlock_holders{group="a..b-",state="granted"} 1'
    wait_for(lambda: holding in server.send("GET", "/metrics").text)
    refusals = f'convoy_fleetlock_requests_total{{call="pre-reboot",result="{FULL}"}} 1'
    assert refusals in server.send("GET", "/metrics").text

    assert "default: 1 of 1 slots taken" in convoy.run("fleetlock", "status").stdout
    assert "holds no slot" in convoy.run("fleetlock", "unlock", "default", "c", code=1).stderr
    convoy.run("fleetlock", "unlock", "default", "b")
    assert server.lock("c").kind == "ok"


def test_bad_requests_get_the_protocols_error(locks):
    locks.configure()
    server = locks.serve()
    good = json.dumps({"client_params": {"id": "a"}})
    assert server.send("POST", "/v1/pre-reboot", good, {}).kind == "missing_header"
    assert server.send("GET", "/v1/pre-reboot").kind == "method_not_allowed"
    assert server.send("POST", "/v2/pre-reboot", good).kind == "does_not_exist"
    for body in ("", "{", "[]", '{"client_params": {"id": 7}}'):
        assert server.send("POST", "/v1/steady-state", body).kind == "invalid_params"
    for client, group in (("", "a"), ("a\0b", "a"), ("a" * 257, "a"), ("a", ""), ("a", "../x")):
        assert server.lock(client, group).kind == "invalid_params"
    assert server.lock("a", "nobody").kind == "unknown_group"
    assert server.send("POST", "/v1/pre-reboot", good).kind == "unknown_node"
    assert server.lock("a" * 20000).status == 413
    assert locks.holders() == []


def test_windows_freezes_and_pauses_hold_reboots_but_not_returns(locks, convoy):
    now = datetime.now(UTC)
    locks.configure(method="None", slots=9)
    server = locks.serve()
    assert server.lock("early").kind == "ok"

    def periodic(start):
        window = {"days": [f"{start:%A}"], "start_time": f"{start:%H:%M}", "length_minutes": 60}
        return {"window": [window]}

    opening = now + timedelta(days=2)
    locks.configure(method="None", slots=9, periodic=periodic(opening))
    closed = server.lock("a")
    assert closed.kind == "outside_window"
    assert f"{opening:%Y-%m-%d}" in closed.value
    assert server.lock("early").kind == server.steady("early").kind == "ok"

    freeze = {"from": "2020-01-01T00:00:00Z", "to": f"{opening:%FT%TZ}", "reason": "stocktaking"}
    locks.configure(method="None", slots=9, periodic=periodic(now), schedule={"freezes": [freeze]})
    assert "stocktaking" in server.lock("a").value
    locks.configure(method="None", slots=9, periodic=periodic(now))
    assert server.lock("a").kind == "ok"

    convoy.run("fleetlock", "pause", "default", "--reason", "bad kernel")
    assert "bad kernel" in server.wait_lock("b", "paused").value
    assert "no FleetLock group" in convoy.run("fleetlock", "pause", "defualt", code=1).stderr
    convoy.run("fleetlock", "resume", "default")
    assert server.lock("b").kind == "ok"

    locks.write("format: 1\ngroups:\n- name: default\n  schedule: {freezs: []}\n")
    broken = server.lock("c")
    assert broken.kind == "invalid_config"
    assert "groups.yaml:4: schedule: freezs" in broken.value
    assert server.steady("a").kind == "ok"
    refused = convoy.run(
        "fleetlock", "serve", "--listen", "127.0.0.1:0", "--config", locks.config, code=2
    )
    assert "groups.yaml:4" in refused.stderr


def test_a_record_that_it_cannot_read_grants_nothing_and_is_left_alone(locks, kube):
    locks.configure(method="None")
    server = locks.serve()
    newer = '{"format": 2}'
    kube.patch("leases", LEASE, {"metadata": {"annotations": {MARK: newer}}})
    answer = server.lock("a")
    assert (answer.status, answer.kind) == (503, "cluster_error")
    assert "format is 2" in answer.value
    assert kube.get("leases", LEASE)["metadata"]["annotations"][MARK] == newer
