"""Finding stale nodes and asking for their cycle, with no controller."""

import json
import re
import subprocess
import time
import urllib.request
from contextlib import closing
from urllib.parse import parse_qs, urlsplit

import pytest

from lab.cloud_machines import FIRST_IMAGE, SSM, Template
from lab.prometheus import Prometheus
from lab.serving import free_port, serve_http
from lab.wait import wait_for
from support import manifests as m
from support.observer import CONFINED


def names(machines):
    return {machine.name for machine in machines}


def requested(observer):
    return [request["spec"]["nodeGroupsList"] for request in observer.requests()]


def test_status_tells_which_nodes_are_stale_and_why(observer, cloud, audit):
    observer.use_aws()
    web = observer.add_group("web", 1)
    (old,) = cloud.members(web)
    web.template.latest = 2
    cloud.resize(web, 2)
    observer.set_daemon(web, "1")
    observer.set_daemon(web, "2")
    observer.declare("empty", {"no": "nodes"})
    audit.mark()

    report = observer.report()
    assert report["empty"]["message"] == "node group is scaled to 0"
    assert (report["web"]["state"], report["web"]["nodes"]) == ("Due", 2)
    causes = {n["name"]: [c["detector"] for c in n["causes"]] for n in report["web"]["staleNodes"]}
    assert causes.pop(old.name) == ["cloud", "k8s"]
    assert list(causes.values()) == [["k8s"]]
    assert audit.writes() == []

    observer.once()
    text = observer.status("web").stdout
    assert re.search(r"^web +0 +2 +2 +Cycling +request observer-web-\w+ is under way$", text, re.M)
    assert re.search(rf"^{old.name} +web +launch .* version 2, and the instance has 1$", text, re.M)
    assert re.search(r"^observer-web-\w+ +web +Pending +0/1", text, re.M)
    assert "empty" not in text
    assert "no NodeGroup wbe" in observer.status("wbe", code=1).stderr


def test_aliases_and_overrides_make_nothing_stale(observer, cloud):
    observer.use_aws()
    cloud.aws.page_size = 1
    shared, other = Template(latest=7, default=5), Template(latest=3)
    groups = [
        cloud.add_group("latest", 1, template=shared),
        cloud.add_group("default", 1, template=shared, version=""),
        cloud.add_group("mixed", 2, template=shared, override=other),
    ]
    for group in groups:
        observer.declare(group.name, group.labels)
    assert {each["state"] for each in observer.report().values()} == {"UpToDate"}
    assert cloud.actions().count("versions") == 4

    other.latest = 4
    behind = names(each for each in cloud.machines() if each.template is other)
    assert observer.stale("mixed") == behind != set()
    cloud.fail("versions", final=True, times=None)
    groups = json.loads(observer.status("-o", "json", code=1).stdout)["groups"]
    assert {each["state"] for each in groups} == {"Unknown"}


@pytest.mark.parametrize("by", ["override", "ssm"])
def test_an_image_that_changes_beside_the_template_makes_nodes_stale(observer, cloud, by):
    observer.use_aws()
    cloud.parameters["/image"] = FIRST_IMAGE
    settings = {
        "override": {"override_image": FIRST_IMAGE},
        "ssm": {"template": Template(images={1: f"{SSM}/image"})},
    }
    group = cloud.add_group("web", 1, **settings[by])
    old = names(cloud.members(group))
    observer.declare("web", group.labels)
    assert observer.stale("web") == set()
    cloud.parameters["/image"] = "ami-2"
    group.override_image = group.override_image and "ami-2"
    cloud.resize(group, 2)
    assert observer.stale("web") == old
    assert "launches image ami-2, and the instance has ami-1" in observer.status().stdout


def test_status_and_a_dry_run_say_what_a_cycle_would_meet(observer, cycling, convoy, cloud, audit):
    group = observer.add_group("web", 1)
    (node,) = names(cloud.members(group))
    namespace = cycling.kube.namespace
    dry = ("nodes", "cycle", "web", "--dry", "-n", namespace)
    assert "[clear]" in convoy.run(*dry).stderr
    cycling.run_app(group, 1)
    cycling.pin_pod(group, node)
    cycling.create(
        "pods", m.annotated(m.pod("job", nodeName=node), {"karpenter.sh/do-not-disrupt": "true"})
    )
    cycling.kube.wait_condition("pod", "job", "Ready")
    assert observer.report()["web"]["predictions"] == []
    group.template.latest = 2
    audit.mark()
    for said in (convoy.run(*dry).stderr, observer.status().stdout):
        assert (
            f"PodDisruptionBudget {namespace}/pinned does not let Pod {namespace}/pinned go" in said
        )
        assert f"Pod {namespace}/job is marked karpenter.sh/do-not-disrupt" in said
        assert f"Deployment {namespace}/web has only one ready Pod" in said
    assert [write for write in audit.writes() if "dryRun" not in write.uri] == []


def test_priorities_take_turns_and_metrics_tell(observer, kube):
    for group in (observer.add_group("late", 1), observer.add_group("early", 1, priority=-1)):
        group.template.latest = 2
    running = observer.start("--check-interval=100ms")
    running.wait_output("late: Waiting: group early comes first (priority -1), and is Cycling")
    assert requested(observer) == [["early"]]

    address = re.search(r"metrics and probes on (\S+)", running.output)[1]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    metrics = direct.open(f"http://{address}/metrics").read().decode()
    for series in (
        'cnrs_created{nodegroup="early"} 1\n',
        'node_group_change_status{nodegroup_name="late"} 1\n',
        'nodegroups_locked{nodegroup="early"} ',
        'node_groups_out_of_date{observer="cloud"} ',
        'run_times{observer="k8s"} ',
    ):
        assert f"\ncyclops_observer_{series}" in metrics

    name = observer.requests()[0]["metadata"]["name"]
    kube.patch("cnr", name, {"status": {"phase": "Failed", "message": "no"}})
    running.wait_output("(priority -1), and is Failed")
    kube.delete("nodegroups", "early")
    wait_for(lambda: requested(observer) == [["early"], ["late"]])
    assert running.stop() == 0


def test_a_change_that_is_taken_back_during_the_wait_cycles_nothing(observer, cloud):
    web = observer.add_group("web", 1)
    web.template.latest = 2
    assert "(dry run)" in observer.once("--dry").stderr
    second_look = cloud.hold("describe", skip=1)
    running = observer.start("--once")
    second_look.wait_hit()
    web.template.latest = 1
    second_look.release()
    assert running.wait() == 0
    assert "no longer due, but UpToDate" in running.output
    assert observer.requests() == []


def test_a_cloud_that_is_down_is_never_taken_for_up_to_date(observer, cloud):
    observer.add_group("web", 1).template.latest = 2
    outage = cloud.fail(times=None)
    assert re.search(r"^web .* Unknown .*HTTP 503", observer.status(code=1).stdout, re.M)
    running = observer.start("--check-interval=100ms")
    running.wait_output("the lab fails this call")
    outage.release()
    wait_for(observer.requests)


def test_it_waits_out_the_autoscalers_last_scale_up(observer, kube):
    observer.add_group("web", 1).template.latest = 2
    asked = []

    def answer(exchange):
        asked.append(parse_qs(urlsplit(exchange.path).query)["query"][0])
        exchange.reply(200, b'{"status":"success","data":{"result":[{"value":[1,"119"]}]}}')

    with closing(serve_http(answer)) as server:
        began = time.monotonic()
        waited = observer.once("--dry", f"--prometheus-address=127.0.0.1:{server.port}")
    assert time.monotonic() - began > 1
    assert "waiting 1s for its nodes to start" in waited.stderr
    assert 'cluster_autoscaler_last_activity{activity="scaleUp"}' in asked[0]

    observer.once(f"--prometheus-address=http://127.0.0.1:{free_port()}")
    assert requested(observer) == [["web"]]


@pytest.mark.long
def test_a_real_prometheus_knows_the_last_scale_up(observer, tmp_path):
    observer.add_group("web", 1).template.latest = 2
    with closing(Prometheus(tmp_path / "prometheus")) as prometheus:
        prometheus.start()
        prometheus.set('cluster_autoscaler_last_activity{activity="scaleUp"}', int(time.time()))
        running = observer.start(f"--prometheus-address={prometheus.url}")
        running.wait_output("for its nodes to start")
    assert re.search(r"scaled up [\d.]+m?s ago; waiting 1m", running.output)
    assert running.stop() == 0
    assert observer.requests() == []


def test_cyclops_observer_takes_the_old_flags_and_needs_only_to_list(observer, convoy, kube):
    web = observer.add_group("web", 1)
    observer.set_daemon(web, "1")
    observer.set_daemon(web, "2")
    rbac = "rbac.authorization.k8s.io"
    rules = [
        {"apiGroups": [""], "resources": ["pods", "nodes"], "verbs": ["list"]},
        {"apiGroups": ["apps"], "resources": ["daemonsets", "controllerrevisions"]},
        {"apiGroups": ["atlassian.com"], "resources": ["*"], "verbs": ["list", "create"]},
    ]
    user = kube.namespace
    kube.apply(
        m.manifest(
            f"{rbac}/v1", "ClusterRole", user, rules=[{"verbs": ["list"]} | r for r in rules]
        ),
        m.manifest(
            f"{rbac}/v1",
            "ClusterRoleBinding",
            user,
            roleRef={"apiGroup": rbac, "kind": "ClusterRole", "name": user},
            subjects=[{"apiGroup": rbac, "kind": "User", "name": user}],
        ),
    )
    old = (
        "--once --now --check-interval=15m --node-startup-time 1m --prometheus-scrape-interval=40s "
        "-v 4 --vmodule=a=1 --logtostderr --alsologtostderr=false --stderrthreshold=INFO "
        "--log_dir= --log_file= --log_file_max_size=1800 --log_backtrace_at=:0 --add_dir_header "
        "--skip_headers --skip_log_headers"
    )
    program = convoy.program.with_name("cyclops-observer")
    command = [program, *old.split(), *CONFINED, *observer.flags, "--as", user]
    done = subprocess.run(command, env=convoy.env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert re.search(rf"^debug: node \S+ DaemonSet {user}/agent is at revision", done.stderr, re.M)
    assert requested(observer) == [["web"]]


@pytest.mark.parametrize(
    ("flag", "complaint"),
    [
        ("--check-interval=0", "must be more than 0"),
        ("--namespaces=a,../b", '"../b" is not a valid namespace'),
        ("--cloud-provider=http", "needs --cloud-url"),
    ],
)
def test_bad_flags_are_refused_at_the_start(convoy, flag, complaint):
    assert complaint in convoy.run("nodes", "observe", *CONFINED, flag, code=2).stderr
