"""What a cycle does on and around one node: the drain's stages, checks, and Slack."""

import json
import ssl
from contextlib import closing

import pytest

from lab.wait import wait_for
from support import manifests as m
from support.cycling import STATUSES
from support.endpoints import Agent, Slack
from support.workloads import DO_NOT_DISRUPT, SURGE, Workloads, budget


@pytest.fixture
def one(kube, cloud):
    return Workloads(kube, cloud, cloud.add_group("one", 1))


@pytest.fixture
def slack():
    with closing(Slack()) as slack:
        yield slack


def wait_child(cycling, node, reason):
    return cycling.wait_gate(reason, f"cycle-{node}", STATUSES)["message"]


def test_wait_then_labels_then_evictions_then_volumes(one, cycling, cloud, kube):
    [node] = one.nodes
    balanced = {"example.com/balanced": "yes"}
    kube.apply(
        m.annotated(one.pod("batch", node, "hold", restartPolicy="Never"), DO_NOT_DISRUPT),
        m.annotated(one.pod("ignored", node, labels={"tier": "spare"}), DO_NOT_DISRUPT),
        one.pod("db", node, labels=balanced),
        budget("db"),
    )
    one.wait_budget("db-budget")
    wait_for(lambda: kube.get("pods", "batch")["status"]["phase"] == "Running")
    one.attach(node, "kubernetes.io/csi/disk^a")
    spec = {"attacher": "disk", "nodeName": node, "source": {"persistentVolumeName": "a"}}
    attachment = f"csi-{node}"
    kube.apply(m.manifest("storage.k8s.io/v1", "VolumeAttachment", attachment, spec=spec))
    kube.patch("volumeattachments", attachment, {"status": {"attached": True}}, "status")
    # No timer of this length fires in a test, so it is the budget's watch that lets db go.
    cycling.start("--cns-draining-retry-requeue", "1h")
    settings = {
        "method": "Wait",
        "labelsToRemove": [*balanced],
        "ignorePodsLabels": {"tier": ["spare"]},
    }
    cycling.request(one.group, settings=settings)

    waiting = wait_child(cycling, node, "WaitingForPods")
    assert "1 Pod marked" in waiting
    assert "/batch" in waiting
    assert kube.names("pods", "example.com/balanced") == ["db"]
    kube.set_outcome("lab/batch", "ok")

    assert "db-budget" in wait_child(cycling, node, "BlockedByBudget")
    assert kube.get("pods", "db")["metadata"]["labels"] == {"app": "db"}
    kube.delete("pdb", "db-budget")

    assert "disk^a" in wait_child(cycling, node, "WaitingForVolumes")
    assert cloud.machine(node).alive
    assert kube.names("pods") == ["batch"]
    one.attach(node)
    wait_for(lambda: attachment in wait_child(cycling, node, "WaitingForVolumes"))
    kube.delete("volumeattachments", attachment)
    cycling.wait_phase("Successful")


def test_the_wait_for_volumes_is_bounded_and_drain_ignores_do_not_disrupt(one, cycling, kube):
    [node] = one.nodes
    kube.apply(m.annotated(one.pod("marked", node), DO_NOT_DISRUPT))
    one.wait_ready("marked")
    one.attach(node, "kubernetes.io/csi/disk^stuck")
    cycling.start()
    cycling.request(one.group, settings={"volumeDetachTimeout": "300ms"})
    cycling.wait_phase("Successful")
    assert not kube.exists("pods", "marked")


def test_a_failed_cycle_lifts_its_own_cordon_and_no_other(workloads, cycling, kube):
    ours, theirs = workloads.nodes
    kube.kubectl("cordon", theirs)
    for node in workloads.nodes:
        cycling.pin_pod(workloads.group, node, f"on-{node}")
    cycling.start()
    cycling.request(workloads.group, settings={"concurrency": 2})
    for node in workloads.nodes:
        wait_child(cycling, node, "BlockedByBudget")
    assert workloads.cordoned(ours)
    cycling.kill()
    kube.delete("cyclenoderequests", "cycle")
    cycling.start()
    kube.wait_gone("cyclenoderequests", "cycle")
    cycling.assert_tidy(workloads.group, cordoned_by_others=(theirs,))


def test_a_surge_leaves_a_release_and_its_floor_alone(
    one, controller, cycling, kube, git_repo, audit
):
    [node] = one.nodes
    web = m.annotated(one.deployment("web", node), {"convoy.kumodo.io/min-replicas": "1"})
    git_repo.commit({"web.yaml": web, "budget.yaml": budget("web")})
    kube.apply(m.cluster(), m.git_repository(git_repo.url), m.git_release("app", kube.namespace))
    kube.wait_condition("release", "app", "Healthy")
    one.wait_budget("web-budget")
    [name] = kube.names("pods")
    audit.mark()
    cycling.start()

    # Only Pods yet to come are held.
    kube.patch("pods", name, {"metadata": {"annotations": {"convoy.lab/outcome": "ok"}}})
    kube.set_outcome("lab/web", "hold")
    cycling.request(one.group, settings={"surge": True})
    wait_child(cycling, node, "WaitingForSurge")
    wait_for(lambda: len(one.pods("web")) == 2)
    kube.delete("cyclenoderequests", "cycle")
    kube.wait_gone("cyclenoderequests", "cycle")
    wait_for(lambda: kube.names("pods") == [name])
    assert SURGE not in kube.get("pods", name)["metadata"]["annotations"]

    cycling.request(one.group, settings={"surge": True}, nodeNames=[node])
    wait_child(cycling, node, "WaitingForSurge")
    assert one.ready_on("web") == [node]
    kube.set_outcome("lab/web", "ok")
    cycling.wait_phase("Successful")
    assert len(one.ready_on("web")) == 1
    assert audit.writes(resource="deployments", namespace=kube.namespace) == []


def test_checks_over_tls_and_a_trigger_gate_each_step(one, cycling, cloud, lab):
    [node] = one.nodes
    certificate, key = lab.pki.client_certificate("cycler")
    context = lab.pki.server_context()
    context.load_verify_locations(lab.pki.ca)
    context.verify_mode = ssl.CERT_REQUIRED
    pems = {"CA": lab.pki.ca, "CRT": certificate, "KEY": key, "OTHER": lab.pki.token_cert}
    tls = {"rootCA": "CA", "crt": "CRT", "key": "KEY"}
    process = cycling.start(env={name: path.read_text() for name, path in pems.items()})

    with closing(Agent(context)) as agent:
        agent.replies = {
            "/ready?key=hush": (200, "Ready: none, hush"),
            "/stop": (202, ""),
            "/idle": (503, ""),
        }

        def health(tls):
            return [agent.check("/ready?key=hush", regexMatch=r"(?i)ready: \d+", tls=tls)]

        for name, settings, why in (
            ("wrong-root", tls | {"rootCA": "OTHER"}, "certificate"),
            ("no-identity", {"rootCA": "CA"}, "initial health check"),
            ("wrong-key", tls | {"crt": "OTHER"}, "healthChecks[0].tls.key"),
        ):
            cycling.request(one.group, name, healthChecks=health(settings))
            assert why in cycling.wait_phase("Failed", name=name)["message"]
        assert agent.calls == []

        trigger = {
            "triggerEndpoint": agent.template + "/stop",
            "validStatusCodes": [202],
            "tls": tls,
        }
        trigger["healthCheck"] = agent.check("/idle", validStatusCodes=[200, 204], tls=tls)
        spec = {"healthChecks": health(tls), "preTerminationChecks": [trigger]}
        cycling.request(one.group, skipInitialHealthChecks=True, **spec)
        wait_for(lambda: "does not match" in cycling.status()["gate"]["message"])
        assert "hush" not in json.dumps(cycling.status()) + process.output
        assert not one.cordoned(node)

        agent.replies["/ready?key=hush"] = (200, "READY: 3")
        wait_for(lambda: "status 503" in cycling.status()["gate"]["message"])
        assert one.cordoned(node)
        assert cloud.machine(node).alive
        agent.replies["/idle"] = (204, "")
        cycling.wait_phase("Successful")
        assert [call for call in agent.calls if call[0] != "GET"] == [("POST", "/stop", b"")]


def test_a_trigger_that_is_refused_heals(one, cycling):
    cycling.start()
    with closing(Agent()) as agent:
        trigger = {"triggerEndpoint": agent.template + "/stop", "healthCheck": agent.check("/idle")}
        cycling.request(one.group, preTerminationChecks=[trigger])
        assert "status 404" in cycling.wait_phase("Failed")["message"]
        assert agent.calls == [("POST", "/stop", b"")]
    cycling.assert_tidy(one.group)


def test_one_slack_thread_tells_a_cycle_across_a_restart(one, slack, cycling, kube):
    [node] = one.nodes
    cycling.pin_pod(one.group, node)
    slack.awake.clear()
    cycling.start("--messaging-provider", "slack", env=slack.env)
    cycling.request(one.group)
    cycling.wait_gate("BlockedByBudget")
    slack.awake.set()
    wait_for(lambda: "WaitingTermination" in str(slack.bodies("postMessage")))
    assert wait_for(lambda: cycling.status()["threadTimestamp"]) == "1.0"
    cycling.kill()
    cycling.start("--messaging-provider", "slack", env=slack.env)
    kube.delete("pdb", "pinned")
    wait_for(lambda: slack.bodies("update")[-1]["attachments"][0]["color"] == "#1dd32c")

    head, *replies = slack.bodies("postMessage")
    assert head["channel"] == "C1"
    assert "&lt;!channel&gt; &amp; co" in str(head)
    assert {reply["thread_ts"] for reply in replies} == {"1.0"}
    assert sum(node in str(reply) for reply in replies) == 1
    assert "Entered the *Successful* phase" in str(replies[-1])
    assert slack.bodies("update")[-1]["ts"] == "1.0"
    assert "1/1 (100%)" in str(slack.bodies("update")[-1])


def test_a_broken_slack_holds_up_nothing_and_its_token_is_not_logged(one, slack, cycling, tmp_path):
    token = tmp_path / "token"
    token.write_text("revoked-token\r\n")
    slack.awake.clear()
    env = slack.env | {"SLACK_BOT_USER_OAUTH_ACCESS_TOKEN_FILE": str(token)}
    process = cycling.start("--messaging-provider", "slack", env=env)
    cycling.request(one.group)
    cycling.wait_phase("Successful")
    slack.awake.set()
    process.wait_output("Slack did not take a message about cycle")
    assert "revoked-token" not in process.output
    assert slack.calls == []
