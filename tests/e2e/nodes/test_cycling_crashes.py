"""A kill around each side effect in turn, and a failure of each call to the cloud in turn."""

import itertools
from collections import Counter
from contextlib import closing

import pytest

from lab.cloud import TRIES
from lab.serving import serve_http
from lab.wait import wait_for
from support import manifests as m
from support.cycling import PATIENCE, REQUESTS

# All that a cycle changes in the cluster. Events and the lock are no part of its state.
WRITE = r"^(POST|PUT|PATCH|DELETE) (?!.*(/events|/configmaps|dryRun))"
CHANGE = "detach|shrink|attach|terminate"
SIDES = pytest.mark.parametrize("after", [False, True], ids=["before", "after"])


class Trials:
    """Each trial cycles a new group of one node, which runs a Pod."""

    def __init__(self, cycling, proxy):
        self.cycling, self.proxy = cycling, proxy
        self.triggers = Counter()
        self.outcomes = Counter()
        self._server = serve_http(self._serve)
        self._numbers = itertools.count()

    def begin(self, doomed=False, size=1):
        """A doomed one fails once its node is cordoned, and must heal."""
        cycling = self.cycling
        self.name = f"trial-{next(self._numbers)}"
        self.group = cycling.cloud.add_group(self.name, size)
        self.old = set(cycling.nodes(self.group))
        placement = cycling.cloud.placement(self.group)
        cycling.create("pods", m.pod(self.name, nodeName=min(self.old), **placement))
        url = f"http://127.0.0.1:{self._server.port}/{self.name}"
        check = {"endpoint": url, "waitPeriod": "5m"}
        trigger = {"triggerEndpoint": url, "healthCheck": check}
        checks = [trigger | {"validStatusCodes": [204]}] if doomed else [trigger]
        cycling.request(self.group, self.name, healthChecks=[check], preTerminationChecks=checks)

    def start(self, *flags):
        self.cycling.start("--kubeconfig", self.proxy.kubeconfig, *flags)

    def is_over(self):
        request = self.cycling.kube.get(REQUESTS, self.name)
        phase = request.get("status", {}).get("phase")
        return phase in ("Successful", "Failed") and "finalizers" not in request["metadata"]

    def await_hit(self, hit):
        """False if the cycle ends first."""
        wait_for(lambda: hit() or self.is_over(), f"{self.name} to get on", PATIENCE)
        return bool(hit())

    def judge(self):
        wait_for(self.is_over, f"{self.name} to end", PATIENCE)
        status = self.cycling.status(self.name)
        if status["phase"] == "Successful":
            self.cycling.assert_replaced(self.group, self.old)
            assert self.triggers[self.name] == len(self.old)
        else:
            self.cycling.assert_tidy(self.group)
            assert len(self.cycling.nodes(self.group)) >= len(self.old)
            assert self.triggers[self.name] <= len(self.old)
        self.outcomes[status["phase"]] += 1
        return status

    def close(self):
        print("outcomes:", dict(self.outcomes))
        self._server.close()

    def _serve(self, exchange):
        self.triggers[exchange.path[1:]] += exchange.command == "POST"
        exchange.reply(200, b"ok", {})


@pytest.fixture
def trials(fault_proxy, cycling):
    with closing(Trials(cycling, fault_proxy)) as trials:
        yield trials
        cycling.stop()


def kill_at_write(trials, number, after, pattern=WRITE):
    """False if the cycle has fewer writes."""
    rule = trials.proxy.strand(pattern, number, served=after)
    trials.start()
    hit = trials.await_hit(rule.released.is_set)
    trials.cycling.kill()
    rule.release()
    return hit


@pytest.mark.parametrize("ends", ["Successful", pytest.param("Failed", marks=pytest.mark.long)])
def test_a_cycle_in_which_every_life_makes_one_write(cycling, cloud, fault_proxy, ends):
    trials = Trials(cycling, fault_proxy)
    with closing(trials):
        group = cloud.add_group("a", 1, max_size=2)
        old = set(cycling.nodes(group))
        if ends == "Failed":
            cycling.pin_pod(group, min(old))
        trials.name = "cycle"
        cycling.request(group, settings={"cyclingTimeout": "1s" if ends == "Failed" else "1h"})
        lives = 0
        # Each life would begin with an eviction that is refused.
        effective = WRITE + "(?!.*/eviction)"
        while kill_at_write(trials, 0, True, effective) and not trials.is_over():
            lives += 1
            assert lives < 80
    assert lives > 12
    assert cycling.status()["phase"] == ends
    assert cloud.actions().count("detach") == 1
    cycling.assert_tidy(group)
    assert (old <= set(cycling.nodes(group))) == (ends == "Failed")


def test_a_trigger_whose_fate_is_unknown_is_not_sent_again(trials, cycling, fault_proxy):
    trials.begin()
    stored = fault_proxy.strand(r"^PUT .*cyclenoderequests")
    stored.wants = lambda line: line.startswith("PUT /apis/atl") and trials.triggers.total() > 0
    trials.start()
    wait_for(stored.released.is_set)
    cycling.kill()
    trials.start()
    assert "is not sent twice" in trials.judge()["message"]
    assert trials.triggers.total() == 1


def test_replies_that_are_lost_repeat_nothing(trials, cloud, fault_proxy):
    for pattern in ("POST .*cyclenodestatuses", "DELETE /api/v1/nodes", "PATCH /api/v1/nodes"):
        fault_proxy.drop(pattern, served=True)
    every_third = itertools.cycle([True, False, False])
    lost = fault_proxy.drop("", times=None, served=True)
    lost.wants = lambda line: line.startswith("PUT /apis/atl") and next(every_third)
    cloud.lose("detach")
    cloud.fail("terminate", times=TRIES + 1)
    trials.begin()
    trials.start()
    assert trials.judge()["phase"] == "Successful"
    assert lost.hits > 3


def test_a_conflict_does_not_pass_for_a_deleted_node(trials, fault_proxy):
    conflict = fault_proxy.answer("DELETE /api/v1/nodes", 409)
    trials.begin()
    trials.start()
    assert trials.judge()["phase"] == "Successful"
    assert conflict.hits == 1


def test_a_passing_fault_after_a_failed_save_is_tried_again(trials, cloud, fault_proxy):
    def is_first_save_after_a_describe(line):
        due = line.startswith("PUT /apis/atl") and cloud.calls and not unsaved.hits
        return bool(due and cloud.fail(times=TRIES))

    unsaved = fault_proxy.answer("", 400)
    unsaved.wants = is_first_save_after_a_describe
    trials.begin()
    # The limit must count from the failed save, and not from the machine's boot.
    trials.start("--cnr-scale-up-limit", "60s")
    assert trials.judge()["phase"] == "Successful"
    assert unsaved.hits == 1


def test_a_kill_after_the_detach_and_a_refused_termination_leak_nothing(trials, cycling, cloud):
    detached = cloud.hold("detach", after=True)
    cloud.fail("terminate", final=True)
    trials.begin()
    trials.start()
    detached.wait_hit()
    cycling.kill()
    trials.start()
    assert "denies" in trials.judge()["message"]
    assert not cloud.machine(min(trials.old)).alive


@pytest.mark.long
@SIDES
@pytest.mark.parametrize("doomed", [False, True], ids=["cycling", "healing"])
def test_a_kill_at_each_write(trials, cycling, after, doomed):
    for number in itertools.count():
        trials.begin(doomed)
        hit = kill_at_write(trials, number, after)
        trials.start()
        status = trials.judge()
        cycling.stop()
        assert (status["phase"] == "Failed") == doomed or "sent twice" in status["message"]
        if not hit:
            break
    assert number > 10


@pytest.mark.long
@SIDES
@pytest.mark.parametrize("doomed", [False, True], ids=["cycling", "healing"])
def test_a_kill_at_each_change_in_the_cloud(trials, cycling, cloud, after, doomed):
    for number in range(2):
        hold = cloud.hold(CHANGE, after=after, skip=number)
        trials.begin(doomed)
        trials.start()
        hold.wait_hit()
        cycling.kill()
        hold.release(proceed=False)
        trials.start()
        assert trials.judge()["phase"] == ("Failed" if doomed else "Successful")
        cycling.stop()


@pytest.mark.long
@pytest.mark.parametrize("doomed", [False, True], ids=["cycling", "healing"])
@pytest.mark.parametrize("how", ["refused", "refused-after", "passing"])
def test_a_failure_of_each_call_to_the_cloud(trials, cloud, how, doomed):
    trials.start()
    for number in itertools.count():
        if how == "passing":
            fault = cloud.fail(times=TRIES, skip=number)
        else:
            fault = cloud.fail(final=True, after=how == "refused-after", skip=number)
        trials.begin(doomed)
        status = trials.judge()
        fault.release()
        assert doomed or how != "passing" or status["phase"] == "Successful"
        if not fault.hits:
            break
    assert number > 5
