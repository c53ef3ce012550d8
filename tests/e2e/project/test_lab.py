"""The lab and the harness tell the truth. These tests need no convoy binary."""

import contextlib
import http.client
import json
import select
import signal
import socket
import ssl
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from lab.api import Api, ApiError
from lab.kubeconfig import write_kubeconfig
from lab.process import Process
from lab.serving import claim_port, free_port
from lab.tools import ROOT, environment, run
from lab.wait import wait_for
from support import manifests as m
from support.convoy import Convoy


def container(kube, pod):
    return kube.get("pod", pod)["status"]["containerStatuses"][0]


def waiting_reason(kube, pod):
    return container(kube, pod)["state"]["waiting"]["reason"]


def test_a_deployment_rolls_out_and_its_old_pods_go(kube):
    for tag in ("1", "2"):
        kube.apply(m.deployment("web", tag, replicas=3))
        kube.kubectl("rollout", "status", "deployment/web", "--timeout=30s")
    wait_for(lambda: len(kube.items("pods")) == 3)
    assert {pod["spec"]["containers"][0]["image"] for pod in kube.items("pods")} == {"lab/web:2"}


@pytest.mark.parametrize(
    ("tag", "condition"), [("1", "Complete"), ("fail", "Failed"), ("2-crash", "Failed")]
)
def test_a_job_ends_as_its_tag_says(kube, tag, condition):
    kube.apply(m.job("task", tag))
    assert kube.wait_condition("job", "task", condition)["status"] == "True"


def test_a_held_pod_runs_unready_until_its_annotation_changes(kube):
    kube.apply(m.pod("slow", "hold"))
    wait_for(lambda: container(kube, "slow")["state"]["running"])
    assert not container(kube, "slow")["ready"]
    kube.kubectl("annotate", "pod/slow", "convoy.lab/outcome=ok")
    kube.wait_condition("pod", "slow", "Ready")


def test_a_switch_decides_for_future_and_present_pods(kube):
    kube.set_outcome("lab/web", "hold")
    kube.apply(m.pod("web"), m.pod("other"))
    kube.wait_condition("pod", "other", "Ready")
    assert kube.wait_condition("pod", "web", "Ready", "False")["reason"] == "ContainersNotReady"
    kube.set_outcome("lab/web", "ok")
    kube.wait_condition("pod", "web", "Ready")


def test_a_crash_loop_has_an_exit_code_restarts_and_logs(kube):
    settings = {"convoy.lab/exit-code": "3", "convoy.lab/log": "one\ntwo\nthree"}
    kube.apply(m.annotated(m.pod("bad", "crash"), settings))
    wait_for(lambda: container(kube, "bad")["restartCount"] >= 2)
    assert waiting_reason(kube, "bad") == "CrashLoopBackOff"
    assert container(kube, "bad")["lastState"]["terminated"]["exitCode"] == 3
    assert kube.kubectl("logs", "bad", "--previous", "--tail=2") == "two\nthree\n"


def test_only_a_restarted_container_has_previous_logs(kube):
    kube.apply(m.pod("good"))
    kube.wait_condition("pod", "good", "Ready")
    assert kube.kubectl("logs", "good") == "starting lab/good:1\n"
    with pytest.raises(RuntimeError, match="previous terminated container"):
        kube.kubectl("logs", "good", "--previous")


def test_a_failed_pull_leaves_the_pod_pending_with_an_event(kube):
    kube.apply(m.pod("lost", "nopull"))
    assert wait_for(lambda: waiting_reason(kube, "lost")) == "ImagePullBackOff"
    assert kube.get("pod", "lost")["status"]["phase"] == "Pending"
    wait_for(lambda: any("Back-off pulling" in event["message"] for event in kube.items("events")))


def test_a_load_balancer_gets_an_address(kube):
    kube.apply(m.service("edge", type="LoadBalancer"))
    ingress = wait_for(lambda: kube.get("service", "edge")["status"]["loadBalancer"]["ingress"])
    assert ingress[0]["hostname"].endswith(".invalid")


def webhook(client_config):
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["*"], "resources": ["secrets"]}
    hook = {
        "name": "check.example.com",
        "clientConfig": client_config,
        "rules": [rule],
        "sideEffects": "None",
        "timeoutSeconds": 1,
        "admissionReviewVersions": ["v1"],
    }
    api_version = "admissionregistration.k8s.io/v1"
    return m.manifest(api_version, "ValidatingWebhookConfiguration", "check", webhooks=[hook])


@pytest.mark.private_lab
def test_the_api_server_dials_nothing_but_127_0_0_1(lab, kube):
    """Each target is a socket of this test's, so even a broken fence sends nothing elsewhere."""
    with contextlib.ExitStack() as stack:
        traps = []

        def trap(address):
            traps.append(stack.enter_context(socket.create_server((address, 0))))
            return traps[-1].getsockname()[1]

        def refused(address, port):
            with contextlib.suppress(RuntimeError):
                kube.kubectl("create", "secret", "generic", "probe", "--dry-run=server")
            return f"{address}:{port}" in lab.egress.refused

        port = trap("127.96.0.200")
        kube.apply(m.service("hook", port, clusterIP="127.96.0.200"), m.deployment("hook"))
        service = {"namespace": kube.namespace, "name": "hook", "port": port}
        kube.apply(webhook({"service": service}))
        wait_for(lambda: refused("127.96.0.200", port))

        url_port = trap("127.0.0.2")
        kube.apply(webhook({"url": f"https://127.0.0.2:{url_port}/"}))
        wait_for(lambda: refused("127.0.0.2", url_port))

        kube.delete("ValidatingWebhookConfiguration", "check")
        api_port = trap("127.96.0.201")
        selector = {"app": "hook"}
        kube.apply(m.service("api", api_port, clusterIP="127.96.0.201", selector=selector))
        spec = {
            "group": "example.com",
            "version": "v1",
            "service": service | {"name": "api", "port": api_port},
            "insecureSkipTLSVerify": True,
            "groupPriorityMinimum": 1,
            "versionPriority": 1,
        }
        kube.apply(
            m.manifest("apiregistration.k8s.io/v1", "APIService", "v1.example.com", spec=spec)
        )
        wait_for(lambda: f"127.96.0.201:{api_port}" in lab.egress.refused)

        assert select.select(traps, [], [], 0)[0] == []


@pytest.mark.parametrize("daemon", [False, True])
def test_git_serves_a_shallow_fetch_of_an_older_commit(lab, git_repo, tmp_path, daemon):
    url = git_repo.url.replace(lab.sources.url, lab.sources.daemon_url) if daemon else git_repo.url
    git_repo.commit({"a.yaml": "first"})
    wanted = git_repo.commit({"a.yaml": "second"})
    git_repo.commit({"a.yaml": None})

    def git(*args):
        return run("git", "-C", tmp_path, *args, env=lab.env)

    git("init")
    git("fetch", "--depth=1", url, wanted)
    assert git("show", "FETCH_HEAD:a.yaml") == "second"
    assert git("rev-list", "--count", "FETCH_HEAD") == "1\n"


def test_a_repository_can_demand_tls_and_a_login(lab, namespace):
    repo = lab.sources.git_repo(namespace, login="ann:sesame", tls=True)
    commit = repo.commit()
    env = lab.env | {"GIT_SSL_CAINFO": str(lab.pki.ca), "GIT_TERMINAL_PROMPT": "0"}
    assert commit in run("git", "ls-remote", repo.url.replace("//", "//ann:sesame@"), env=env)
    with pytest.raises(RuntimeError, match="Authentication failed"):
        run("git", "ls-remote", repo.url.replace("//", "//ann:wrong@"), env=env)


def test_helm_finds_each_published_version(lab, helm_repo):
    template = m.configmap("c", version="v{{ .Chart.Version }}")
    for version in ("1.0.0", "1.1.0"):
        helm_repo.publish(m.chart("app", {"c.yaml": template}, version))
    render = ["helm", "template", "app", "--repo", helm_repo.url]
    assert "v1.1.0" in run(*render, env=lab.env)
    assert "v1.0.0" in run(*render, "--version", "1.0.0", env=lab.env)


def test_the_audit_log_holds_exactly_the_writes_since_the_mark(kube, audit):
    kube.kubectl("create", "configmap", "before")
    audit.mark()
    kube.kubectl("create", "configmap", "after")
    kube.kubectl("create", "configmap", "dry", "--dry-run=server")
    kube.kubectl("delete", "configmap", "before")
    writes = [(write.verb, write.name, write.code) for write in audit.writes("kubectl/")]
    assert writes == [("create", "after", 201), ("delete", "before", 200)]
    assert len(audit.requests("kubectl/", verb="create")) == 2
    assert audit.requests() == []


def test_an_account_has_only_its_rules(kube):
    rules = [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["list"]}]
    kubeconfig = kube.account_kubeconfig("reader", rules)
    kube.apply(m.configmap("seen"))
    assert "seen" in kube.kubectl("--kubeconfig", kubeconfig, "get", "configmaps")
    with pytest.raises(RuntimeError, match="Forbidden"):
        kube.kubectl("--kubeconfig", kubeconfig, "get", "secrets")


def test_a_client_certificate_names_its_user(lab, tmp_path):
    cert, key = lab.pki.client_certificate("ann", ["team"])
    user = {"client-certificate": str(cert), "client-key": str(key)}
    config = write_kubeconfig(tmp_path / "config", lab.control_plane.url, lab.pki.ca, user)
    review = json.loads(lab.kubectl("--kubeconfig", config, "auth", "whoami", "-o", "json"))
    assert review["status"]["userInfo"]["username"] == "ann"
    assert "team" in review["status"]["userInfo"]["groups"]


def test_a_new_kind_is_found_by_name(kube):
    group = f"{kube.namespace}.example.com"
    kube.apply(m.crd(group))
    kube.wait_condition("crd", f"widgets.{group}", "Established")
    kube.apply(m.manifest(f"{group}/v1", "Widget", "w", spec={"size": 3}))
    assert kube.get(f"Widget.{group}", "w")["spec"] == {"size": 3}


@pytest.mark.private_lab(controllers=False, nodes=0)
@pytest.mark.long
def test_the_api_server_comes_back_with_its_objects(lab, kube):
    kube.apply(m.configmap("kept"))
    lab.control_plane.stop_api_server()
    with pytest.raises(ConnectionRefusedError):
        kube.get("configmap", "kept")
    lab.control_plane.start_api_server()
    assert kube.exists("configmap", "kept")


def test_a_timeout_shows_the_condition_and_the_last_error():
    with pytest.raises(TimeoutError, match=r'(?s)\{\}\["status"\].*KeyError'):
        wait_for(lambda: {}["status"], timeout=0)


def through(proxy, lab):
    return Api(urlsplit(proxy.url).port, lab.pki.ca, lab.control_plane.tokens["admin"])


def open_watch(proxy, kube, timeout=10):
    """A watch whose first event, the namespace's own ConfigMap, has been read."""
    connection = through(proxy, kube.lab).connect(timeout)
    headers = {"Authorization": f"Bearer {kube.lab.control_plane.tokens['admin']}"}
    connection.request("GET", kube.path("configmaps") + "?watch=1", headers=headers)
    response = connection.getresponse()
    assert json.loads(response.readline())["type"] == "ADDED"
    return response


def test_kubectl_waits_out_an_injected_429(kube, fault_proxy):
    fault_proxy.answer("POST .*/configmaps", 429, retry_after=1)
    kube.kubectl("--kubeconfig", fault_proxy.kubeconfig, "create", "configmap", "late")
    first, second = (seen.time for seen in fault_proxy.seen if seen.line.startswith("POST"))
    assert second - first >= 1
    assert kube.exists("configmap", "late")


@pytest.mark.parametrize("served", [False, True])
def test_a_dropped_request_is_served_only_if_asked(lab, kube, fault_proxy, served):
    fault_proxy.drop("POST", served=served)
    with pytest.raises((ConnectionError, ssl.SSLEOFError)):
        through(fault_proxy, lab).request("POST", kube.path("configmaps"), m.configmap("c"))
    assert kube.exists("configmap", "c") == served


def test_a_cut_reply_is_incomplete_once(lab, fault_proxy):
    fault_proxy.cut("/version")
    with pytest.raises(http.client.IncompleteRead):
        through(fault_proxy, lab).get("/version")
    assert through(fault_proxy, lab).get("/version")["major"] == "1"


def test_a_held_request_arrives_on_release(lab, kube, fault_proxy):
    rule = fault_proxy.hold("POST")
    with ThreadPoolExecutor() as pool:
        request = ("POST", kube.path("configmaps"), m.configmap("c"))
        reply = pool.submit(through(fault_proxy, lab).request, *request)
        rule.wait_hit()
        arrived_early = kube.exists("configmap", "c")
        rule.release()
        assert reply.result()["metadata"]["name"] == "c"
    assert not arrived_early


def test_a_watch_can_expire(kube, fault_proxy):
    watch = open_watch(fault_proxy, kube)
    fault_proxy.expire_watches("configmaps")
    assert json.loads(watch.read())["object"]["code"] == 410


def test_a_watch_can_be_dropped(kube, fault_proxy):
    watch = open_watch(fault_proxy, kube)
    fault_proxy.drop_watches("configmaps")
    with pytest.raises(http.client.IncompleteRead):
        watch.read()


def test_a_stalled_watch_stays_open_and_misses_events(kube, fault_proxy):
    watch = open_watch(fault_proxy, kube, timeout=1)
    fault_proxy.stall_watches()
    kube.apply(m.configmap("missed"))
    with pytest.raises(TimeoutError):
        watch.readline()


def test_a_silent_connection_stays_open_while_new_ones_work(lab, kube, tcp_proxy):
    watch = open_watch(tcp_proxy, kube, timeout=1)
    tcp_proxy.go_silent()
    kube.apply(m.configmap("missed"))
    with pytest.raises(TimeoutError):
        watch.readline()
    curl = ["curl", "-s", "--cacert", lab.pki.ca, "-o", "/dev/null", "-w", "%{http_version}"]
    assert run(*curl, f"{tcp_proxy.url}/version", env=lab.env) == "2"
    assert tcp_proxy.connections == 2


def test_an_injected_failure_can_last(lab, fault_proxy):
    rule = fault_proxy.answer("/version", 500, times=None)
    for _ in range(3):
        with pytest.raises(ApiError, match="InternalError"):
            through(fault_proxy, lab).get("/version")
    rule.release()
    assert through(fault_proxy, lab).get("/version")["major"] == "1"


FAULTY_PROGRAMS = {
    "LeakSanitizer": "for (int i = 0; i < 9; i++) { char *volatile p = malloc(8); (void)p; }",
    "AddressSanitizer": "char *volatile p = malloc(8); free(p); *p = 1;",
    "runtime error": "volatile int n = 2147483647; n += 1;",
}


@pytest.mark.parametrize("report", FAULTY_PROGRAMS)
@pytest.mark.parametrize("background", [False, True])
def test_a_sanitizer_report_fails_a_test(tmp_path, report, background):
    source = f"#include <stdlib.h>\nint main(void) {{ {FAULTY_PROGRAMS[report]} return 0; }}"
    program, env = tmp_path / "faulty", environment(tmp_path)
    run("cc", "-fsanitize=address,undefined", "-xc", "-", "-o", program, env=env, stdin=source)
    convoy = Convoy(program, tmp_path, env)
    with pytest.raises(RuntimeError, match=report), contextlib.closing(convoy):
        if background:
            convoy.start().wait()
        else:
            convoy.run(code=None)


def test_a_terminal_run_is_on_a_terminal(tmp_path):
    shell = Convoy(Path("/bin/sh"), tmp_path, environment(tmp_path))
    assert shell.run_on_terminal("-c", "stty size <&1", columns=77).stdout == "40 77\r\n"


OWNER = """
import pathlib, signal, sys
from lab.cluster import Lab
with Lab(pathlib.Path(sys.argv[1]), controllers=False, nodes=0) as lab:
    print("pids", *(process.pid for process in lab.control_plane.processes.values()), flush=True)
    signal.pause()
"""


def alive(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    return False


def test_a_lab_dies_with_its_owner(tmp_path):
    env = environment(tmp_path) | {"PYTHONPATH": str(ROOT)}
    owner = Process([sys.executable, "-c", OWNER, tmp_path / "lab"], tmp_path / "log", env)
    pids = wait_for(lambda: owner.output.split("pids")[1].split(), timeout=120)
    assert [alive(pid) for pid in pids] == [True, True]
    owner.stop(signal.SIGKILL)
    wait_for(lambda: not any(map(alive, pids)))


def test_a_port_is_given_out_once_even_before_it_is_bound():
    assert not claim_port(free_port())
