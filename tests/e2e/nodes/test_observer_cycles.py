"""The observer and the controller together."""

import pytest

from lab.cloud_machines import Template
from lab.wait import wait_for


@pytest.fixture
def start(observer, cycling):
    """Starts the controller and the observer, with the same provider, and gives the observer."""

    def start():
        cycling.start(aws=not observer.provider)
        return observer.start("--check-interval=200ms")

    return start


def cycled(observer, count):
    """The nodes of each request, once there are that many and all are Successful."""

    def finished():
        requests = observer.requests()
        assert [each["status"]["phase"] for each in requests] == ["Successful"] * count
        return sorted(sorted(each["spec"]["nodeNames"]) for each in requests)

    return wait_for(finished, timeout=90)


def names(machines):
    return sorted(machine.name for machine in machines)


def assert_quiet(running, observer, cloud):
    """Three more passes ask for nothing and launch nothing."""
    before = len(observer.requests()), names(cloud.machines())
    passes = running.output.count("checked")
    wait_for(lambda: running.output.count("checked") > passes + 3)
    assert (len(observer.requests()), names(cloud.machines())) == before
    assert cloud.strays() == []


def test_only_stale_nodes_are_cycled_and_then_it_is_quiet(observer, start, cloud, kube):
    observer.use_aws()
    web = cloud.add_group("web", 2, override=Template(latest=4))
    observer.declare("web", web.labels)
    observer.set_daemon(web, "1")
    running = start()
    assert_quiet(running, observer, cloud)
    assert observer.requests() == []

    (old,) = (each for each in cloud.members(web) if each.template is web.template)
    (kept,) = (each for each in cloud.members(web) if each is not old)
    web.template.latest = 2
    assert cycled(observer, 1) == [[old.name]]
    assert (old.alive, kept.alive) == (False, True)
    assert not any(each.stale for each in cloud.machines())
    assert_quiet(running, observer, cloud)

    # Someone has already renewed the Pod on one Node.
    assert running.stop() == 0
    observer.set_daemon(web, "2")
    (renewed,) = (each for each in cloud.members(web) if each is not kept)
    (pod,) = (p for p in kube.items("pods") if p["spec"]["nodeName"] == renewed.name)
    kube.delete("pods", pod["metadata"]["name"])
    running = observer.start("--check-interval=200ms")
    assert cycled(observer, 2) == sorted([[old.name], [kept.name]])
    assert (kept.alive, renewed.alive) == (False, True)
    assert_quiet(running, observer, cloud)
    assert observer.report()["web"]["state"] == "UpToDate"


def test_it_halts_when_new_nodes_are_as_stale_as_the_old(observer, start, cloud, kube):
    web = observer.add_group("web", 1)
    web.template.latest, web.stuck_at = 2, 1
    running = start()
    running.wait_output("nodegroup web: Halted")
    assert len(cycled(observer, 1)) == 1
    assert_quiet(running, observer, cloud)
    request = observer.requests()[0]["metadata"]["name"]
    assert f"request {request} did not help" in observer.report()["web"]["message"]

    web.stuck_at = None
    kube.delete("cnr", request)
    cycled(observer, 1)
    assert not any(each.stale for each in cloud.machines())
