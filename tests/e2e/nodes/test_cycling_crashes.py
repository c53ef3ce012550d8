"""A kill around each side effect in turn, and a failure of each call to the cloud in turn."""

import itertools
import re
from collections import Counter
from contextlib import closing

import pytest

from lab.cloud import TRIES
from lab.cloud_machines import FIRST_IMAGE
from lab.serving import serve_http
from lab.wait import wait_for
from support import manifests as m
from support.cycling import GROUPS, PATIENCE, REQUESTS

# All that a cycle changes in the cluster. Events and the lock are no part of its state.
WRITE = r"^(POST|PUT|PATCH|DELETE) (?!.*(/events|/configmaps|dryRun))"
CHANGE = "detach|shrink|attach|terminate|newVersion|setImage|reimage"
# With Cluster API, these are the calls to the provider.
CLUSTER_API = r"/apis/[a-z.]*cluster\.x-k8s\.io/"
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
        if cycling.cluster_api:
            cycling.cluster_api.only = self.name
        self.group = cycling.add_group(self.name, size)
        self.old = set(cycling.nodes(self.group))
        placement = cycling.cloud.placement(self.group)
        cycling.create("pods", m.pod(self.name, nodeName=min(self.old), **placement))
        self._ask(doomed)

    def _ask(self, doomed):
        cycling = self.cycling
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
            assert len(self.cycling.nodes(self.group)) == len(self.old)
            assert self.triggers[self.name] <= len(self.old)
        self.outcomes[status["phase"]] += 1
        return status

    def close(self):
        print("outcomes:", dict(self.outcomes))
        self._server.close()

    def _serve(self, exchange):
        self.triggers[exchange.path[1:]] += exchange.command == "POST"
        exchange.reply(200, b"ok", {})


class TargetTrials(Trials):
    """The cycle is that of a new target. A doomed one has a kubelet that is too new."""

    def _ask(self, doomed):
        traits = {"kubelet": "v1.99.0"} if doomed else {}
        target = self.cycling.add_image("ami-bad" if doomed else "ami-2", **traits)
        self.image = FIRST_IMAGE if doomed else "ami-2"
        self.node_group = self.cycling.node_group(self.group, target=target)

    def is_over(self):
        """A request that failed by the test's fault is deleted, as its message advises."""
        kube = self.cycling.kube
        status = kube.get(GROUPS, self.node_group)["status"]
        requests = kube.items(REQUESTS)
        if any("finalizers" in each["metadata"] for each in requests):
            return False
        for each in requests:
            if (
                each["status"]["phase"] == "Failed"
                and "newer than" not in each["status"]["message"]
            ):
                assert len(self.cycling.cloud.members(self.group)) == len(self.old)
                kube.delete(REQUESTS, each["metadata"]["name"])
                return False
        ended = "TargetReached" if self.image != FIRST_IMAGE else "CycleFailed"
        failed = any(each["status"]["phase"] == "Failed" for each in requests)
        return (
            status["conditions"][0]["reason"] == ended
            and "upgrade" not in status
            and failed == (ended == "CycleFailed")
        )

    def judge(self):
        cycling = self.cycling
        wait_for(self.is_over, f"{self.name} to end", PATIENCE)
        cycling.assert_tidy(self.group)
        assert cycling.images(self.group) == [cycling.launched_image(self.group)] == [self.image]
        cycling.kube.delete(GROUPS, self.node_group)
        cycling.kube.purge(REQUESTS)
        phase = "Failed" if self.image == FIRST_IMAGE else "Successful"
        self.outcomes[phase] += 1
        return {"phase": phase}


def sweep(test):
    """For a request and a target, each good and doomed, at each provider."""
    kinds = pytest.mark.parametrize(
        "trials", [Trials, TargetTrials], ids=["request", "target"], indirect=True
    )
    fates = pytest.mark.parametrize("doomed", [False, True], ids=["cycling", "healing"])
    return pytest.mark.long(kinds(fates(test)))


@pytest.fixture
def trials(request, fault_proxy, cycling):
    with closing(getattr(request, "param", Trials)(cycling, fault_proxy)) as trials:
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


@pytest.mark.parametrize("way", ["cluster-api"], indirect=True)
def test_a_removal_that_is_refused_its_last_write_leaves_nothing_paused(way, trials, fault_proxy):
    refusal = fault_proxy.answer("PATCH .*/machinedeployments/", 403)
    wants = refusal.wants
    refusal.wants = lambda line: (
        wants(line)
        and any(re.match("PATCH .*/machinesets/", each.line) for each in fault_proxy.seen)
    )
    trials.begin()
    trials.start()
    trials.judge()
    assert refusal.hits == 1


@sweep
@SIDES
def test_a_kill_at_each_write(way, trials, cycling, after, doomed):
    for number in itertools.count():
        trials.begin(doomed)
        hit = kill_at_write(trials, number, after)
        trials.start()
        status = trials.judge()
        cycling.stop()
        assert (status["phase"] == "Failed") == doomed or "sent twice" in status["message"]
        if not hit:
            break
    assert number > 7


@sweep
@SIDES
@pytest.mark.parametrize("way", ["http", "aws", "in-place"], indirect=True)
def test_a_kill_at_each_change_in_the_cloud(way, trials, cycling, cloud, after, doomed):
    for number in itertools.count():
        hold = cloud.hold(CHANGE, after=after, skip=number)
        trials.begin(doomed)
        trials.start()
        hit = trials.await_hit(lambda hold=hold: hold.hits)
        cycling.kill()
        hold.release(proceed=False)
        trials.start()
        assert trials.judge()["phase"] == ("Failed" if doomed else "Successful")
        cycling.stop()
        if not hit:
            break
    assert number == 0 if (way, doomed, type(trials)) == ("in-place", True, Trials) else number > 0


def fail_a_call(trials, how, skip):
    cloud, proxy = trials.cycling.cloud, trials.proxy
    if not trials.cycling.cluster_api:
        if how == "lost":
            return cloud.lose(times=TRIES, skip=skip)
        return cloud.fail(final=how == "refused", times=1 if how == "refused" else TRIES, skip=skip)
    if how == "lost":
        rule = proxy.drop(f"^(PATCH|DELETE) {CLUSTER_API}", served=True)
    else:
        # A group is read by a get and two lists, of which any one fails the call.
        calls = f"{CLUSTER_API}(?!.*labelSelector)"
        rule = proxy.answer(calls, *((403, 1) if how == "refused" else (503, TRIES)))
    wants, numbers = rule.wants, itertools.count()
    rule.wants = lambda line: wants(line) and next(numbers) >= skip
    return rule


@sweep
@pytest.mark.parametrize("how", ["refused", "lost", "passing"])
def test_a_failure_of_each_call_to_the_provider(way, trials, how, doomed):
    trials.start()
    for number in itertools.count():
        fault = fail_a_call(trials, how, number)
        trials.begin(doomed)
        status = trials.judge()
        fault.release()
        assert doomed or how == "refused" or status["phase"] == "Successful"
        if not fault.hits:
            break
    assert number > 1
