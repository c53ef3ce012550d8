"""The client under load, and with a server or a network that misbehaves."""

import re
from contextlib import closing

import pytest

from lab.wait import wait_for
from support import manifests as m
from support.app import OWNER_LABEL, with_metadata, written
from support.old_discovery import OldDiscoveryProxy

pytest_plugins = ["support.app"]

WINDOW = 64
GATED = [m.deployment("db", "hold"), m.in_wave(m.configmap("next"), 1, "waitForHealthy")]


@pytest.fixture
def proxied(app, fault_proxy):
    return app.using("--kubeconfig", fault_proxy.kubeconfig)


def configmaps(count, value="value"):
    return [m.configmap(f"c{i}", key=value) for i in range(count)]


@pytest.mark.long
def test_hundreds_of_requests_share_one_connection_and_lists_are_paged(app, kube, audit, tcp_proxy):
    content = configmaps(520)
    app.using("--kubeconfig", tcp_proxy.kubeconfig).apply(content)
    assert tcp_proxy.connections == 1
    audit.mark()
    assert "520 unchanged" in app.apply(content).stdout
    assert audit.writes() == []
    lists = audit.requests(verb="list", resource="configmaps")
    assert ["continue=" in request.uri for request in lists] == [False, True]


@pytest.mark.long
def test_large_bodies_flow_both_ways_beside_watches(app, kube, audit, tcp_proxy):
    def content(letter):
        large = [m.configmap(f"large{i}", key=letter * 300_000) for i in range(12)]
        return [large, configmaps(40), m.in_wave(m.deployment("web"), -1)]

    direct = app.using("--kubeconfig", tcp_proxy.kubeconfig)
    direct.apply(*content("a"))
    assert len(written(audit)) == 53
    direct.diff(*content("b"), code=1)
    assert tcp_proxy.connections == 2
    # Only a stalled connection is probed.
    assert audit.requests(uri="/version") == []


@pytest.mark.private_lab(controllers=False, nodes=0)
@pytest.mark.long
def test_more_watches_than_one_connection_holds_do_not_starve_writes(app, audit, tcp_proxy):
    # Each kind is watched in each namespace, which is more streams than the server allows.
    spaces = [f"n{i}" for i in range(100)]
    kinds = [m.configmap("a"), m.secret("a"), m.manifest("v1", "ServiceAccount", "a")]
    content = [with_metadata(kind, namespace=space) for space in spaces for kind in kinds]
    content += [m.manifest("v1", "Namespace", space) for space in spaces]
    assert "400 created" in app.using("--kubeconfig", tcp_proxy.kubeconfig).apply(content).stdout
    assert 1 < tcp_proxy.connections < 10
    assert audit.requests(uri="/version") == []


def test_a_list_starts_again_when_its_next_page_has_expired(app, proxied, audit, fault_proxy):
    # Objects with a status come in smaller pages.
    content = [m.service(f"s{i}", clusterIP="None", selector=None) for i in range(101)]
    app.apply(content)
    audit.mark()
    expired = fault_proxy.answer("continue=", 410)
    proxied.apply(content)
    assert expired.hits == 1
    assert audit.writes() == []


def test_a_429_is_waited_out_and_shrinks_the_window(proxied, kube, fault_proxy):
    write = "PATCH (?!.*dryRun).*/configmaps/"
    refused = fault_proxy.answer(write, 429, times=WINDOW, retry_after=1)
    held = fault_proxy.hold(write, times=None)
    apply = proxied.start(configmaps(WINDOW))
    refused.wait_hit(WINDOW)
    held.wait_hit()

    def patches(resource):
        return [s for s in fault_proxy.seen if re.match(f"PATCH (?!.*dryRun).*{resource}", s.line)]

    # The lock is renewed outside the window, which shows that time has passed for convoy too.
    all_due = patches("/configmaps/")[WINDOW - 1].time + 1.5
    wait_for(lambda: patches("/secrets/")[-1].time > all_due)
    assert held.hits <= WINDOW // 2
    held.release()
    assert apply.wait() == 0
    assert len(kube.names("configmaps", OWNER_LABEL)) == WINDOW
    first, second, *_ = patches(r"/configmaps/c0\?")
    assert second.time - first.time >= 0.99


FAULTS = {
    "500": lambda proxy, pattern: proxy.answer(pattern, 500),
    "request lost": lambda proxy, pattern: proxy.drop(pattern),
    "reply lost": lambda proxy, pattern: proxy.drop(pattern, served=True),
    "reply cut": lambda proxy, pattern: proxy.cut(pattern),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_every_kind_of_request_survives_a_fault(proxied, kube, fault_proxy, fault):
    def inject(*patterns):
        return [FAULTS[fault](fault_proxy, pattern) for pattern in patterns]

    reads = ["GET /apis$", "GET .*/configmaps.*limit=", "GET .*/secrets/convoy.inventory"]
    rules = inject(*reads, "POST .*/secrets", "PATCH .*/configmaps/a")
    proxied.apply(m.configmap("a"), m.configmap("b"))
    rules += inject(
        "PUT .*/secrets", "POST .*/secrets", "DELETE .*/configmaps", "DELETE .*/secrets"
    )
    assert "another sync" not in proxied.apply(bulky := m.bulky_configmap("a")).output
    assert [item["data"] for item in kube.items("configmaps", OWNER_LABEL)] == [bulky["data"]]
    rules += inject("PUT .*/secrets", "DELETE .*/configmaps", "DELETE .*/convoy.inventory")
    proxied.delete()
    assert kube.names("configmaps", OWNER_LABEL) + kube.names("secrets") == []
    assert [rule.pattern for rule in rules if not rule.hits] == []


def test_a_lost_reply_to_the_last_write_leaves_no_lock(app, proxied, fault_proxy):
    lost = fault_proxy.drop("PUT .*/secrets/convoy.inventory", served=True)
    proxied.apply(m.configmap("a"))
    assert lost.hits == 1
    assert "another sync" not in app.apply(m.configmap("b")).output


def test_a_list_that_keeps_failing_changes_nothing(app, proxied, audit, fault_proxy):
    app.apply(m.configmap("a"))
    audit.mark()
    fault_proxy.answer("GET .*/configmaps", 500, times=None, message="etcd is on fire")
    assert "etcd is on fire" in proxied.apply(m.configmap("b"), code=1).stderr
    assert audit.writes() == []


def test_a_refusal_is_not_sent_again(proxied, fault_proxy):
    refused = fault_proxy.answer("PATCH .*/configmaps/", 403, times=None, message="not today")
    assert "not today" in proxied.apply(m.configmap("a"), code=1).stderr
    assert refused.hits == 1


@pytest.mark.parametrize("fault", ["drop_watches", "expire_watches", "stall_watches"])
def test_a_gate_opens_though_its_watch_broke(proxied, kube, fault_proxy, fault):
    apply = proxied.using("--request-timeout=1s").start(GATED)
    apply.wait_output("wave 1 waits")
    getattr(fault_proxy, fault)("/deployments")
    kube.set_outcome("lab/db", "ok")
    assert apply.wait() == 0
    assert kube.exists("configmap", "next")


def test_a_deletion_missed_by_an_expired_watch_is_seen(proxied, kube, fault_proxy):
    apply = proxied.start(m.configmap("early"), GATED)
    apply.wait_output("wave 1 waits")
    relist = fault_proxy.hold("GET .*/configmaps.*limit=")
    fault_proxy.expire_watches("/configmaps")
    relist.wait_hit()
    kube.delete("configmap", "early")
    relist.release()
    wait_for(lambda: kube.exists("configmap", "early"))


def test_a_gate_opens_though_watching_is_forbidden(proxied, kube, fault_proxy):
    fault_proxy.answer("watch=", 403, times=None)
    apply = proxied.start(GATED)
    apply.wait_output("wave 1 waits")
    kube.set_outcome("lab/db", "ok")
    assert apply.wait() == 0
    assert kube.exists("configmap", "next")


def test_a_silent_connection_is_replaced(app, kube, tcp_proxy):
    apply = app.using("--kubeconfig", tcp_proxy.kubeconfig, "--request-timeout=1s").start(GATED)
    apply.wait_output("wave 1 waits")
    tcp_proxy.go_silent()
    kube.set_outcome("lab/db", "ok")
    assert apply.wait() == 0
    assert tcp_proxy.connections > 1


def test_a_network_that_stays_silent_is_reported_and_outlasted(app, kube, tcp_proxy):
    apply = app.using("--kubeconfig", tcp_proxy.kubeconfig, "--request-timeout=1s").start(GATED)
    apply.wait_output("not ready")
    tcp_proxy.go_silent(new_too=True)
    wait_for(lambda: "cannot reach" in apply.output, timeout=60)
    tcp_proxy.resume()
    kube.set_outcome("lab/db", "ok")
    assert apply.wait() == 0


def test_a_connection_cut_among_many_writes_is_replaced_by_one(app, kube, tcp_proxy):
    apply = app.using("--kubeconfig", tcp_proxy.kubeconfig).start(configmaps(150), GATED)
    apply.wait_output("created ConfigMap")
    tcp_proxy.disconnect()
    kube.set_outcome("lab/db", "ok")
    assert apply.wait() == 0
    assert len(kube.names("configmaps", OWNER_LABEL)) == 151
    assert tcp_proxy.connections == 2


@pytest.mark.private_lab(controllers=False, nodes=0)
@pytest.mark.long
def test_waits_outlast_a_restart_of_the_api_server(app, kube, lab):
    content = [m.deployment("db"), m.in_wave(m.configmap("next"), 1, "waitForHealthy")]
    at_gate = app.start(content)
    at_end = app.named("other").start(m.deployment("web"))
    at_gate.wait_output("wave 1 waits")
    at_end.wait_output("Progressing")
    lab.control_plane.stop_api_server()
    at_gate.wait_output("cannot reach")
    lab.control_plane.start_api_server()
    counts = dict.fromkeys(["replicas", "updatedReplicas", "readyReplicas", "availableReplicas"], 1)
    for name in ("db", "web"):
        generation = kube.get("deployment", name)["metadata"]["generation"]
        status = counts | {"observedGeneration": generation}
        kube.patch("deployment", name, {"status": status}, "status")
    assert (at_gate.wait(), at_end.wait()) == (0, 0)
    assert kube.exists("configmap", "next")


def test_the_old_discovery_format_with_a_group_that_fails(app, kube, lab, tmp_path):
    with closing(OldDiscoveryProxy(lab, tmp_path, kube.namespace)) as proxy:
        broken = proxy.answer("GET /apis/batch/v1$", 503, times=None)
        old = app.using("--kubeconfig", proxy.kubeconfig)
        old.apply(m.deployment("web"), m.configmap("a"))
        assert broken.hits > 0
        assert kube.names("deployments") + kube.names("configmaps", OWNER_LABEL) == ["web", "a"]
        assert "does not answer" in old.apply(m.job("j"), code=1).stderr


def test_a_watch_that_is_ahead_of_its_server_lists_again(proxied, kube, fault_proxy):
    apply = proxied.start(GATED)
    apply.wait_output("wave 1 waits")
    wait_for(lambda: any("/deployments" in s.line and "watch=" in s.line for s in fault_proxy.seen))
    fault_proxy.answer("/deployments.*watch=", 504, message="Too large resource version")
    relist = fault_proxy.hold("GET .*/deployments.*limit=")
    fault_proxy.drop_watches("/deployments")
    relist.wait_hit()
    relist.release()
    kube.set_outcome("lab/db", "ok")
    assert apply.wait() == 0


def test_a_create_that_libcurl_sent_again_is_still_a_create(proxied, fault_proxy):
    dropped = fault_proxy.drop("PATCH .*/configmaps/c0(?!.*dryRun)", served=True)
    assert "1 created" in proxied.apply(configmaps(1)).stdout
    assert dropped.hits == 1
