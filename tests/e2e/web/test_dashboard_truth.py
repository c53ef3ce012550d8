"""The dashboard never shows as true what is not, and agrees with the commands."""

import json
import os
import signal
import time
from contextlib import contextmanager
from datetime import UTC, datetime

import pytest

from lab.wait import wait_for
from support import fleets as f
from support import manifests as m
from support import releases as r
from support import schedules as s
from support.dashboard import assert_fits_a_phone, go, ready_condition, well, write_member

DAY = 24 * s.HOUR


def labels(browser):
    return sorted(browser.run("return [...document.querySelectorAll('a.cell')].map(a => a.title)"))


def test_clusters_behind_a_halted_canary_have_nothing_deployed(
    controller, shops, dashboard, browser, kube
):
    shops.join("canary", "prod")
    bad = shops.push("1-crash")[:7]
    health = f.RULES | {"deadline": "1s"}
    shops.open(f.template(), f.fleet(rollout=f.staged(f.stage("canary")), healthAssessment=health))
    shops.wait_fleet("RolloutHalted")
    browser.visit(dashboard("-n", kube.namespace).address)
    assert bad not in browser.wait_text(".cell", "Rollout halted", "nothing deployed")
    browser.wait_text(".cell[data-health=failed]", bad)
    go(browser, f"?q={bad}")
    wait_for(lambda: len(labels(browser)) == 1)
    assert "canary" in labels(browser)[0]
    go(browser, f"Release/{kube.namespace}/f-app-prod")
    browser.wait_text(".facts div", "Runs", "nothing deployed")
    browser.wait_text(".facts div", "Offered", bad)
    browser.wait_text(".actions", "Pause")
    assert "Sync" not in browser.texts(".actions")[0]


@pytest.mark.parametrize("clusters", [8, 50])
def test_who_runs_what_is_shown_at_any_size(stopped_controller, dashboard, browser, kube, clusters):
    behind = well("main@aaaaaaa") | {"revision": "main@bbbbbbb"}
    behind["conditions"][0] = ready_condition("WaitingForStage", "main@bbbbbbb waits")
    long = "a-store-with-a-name-of-over-twenty-letters"
    for number in range(clusters):
        status = well("main@bbbbbbb") if number < 2 else behind
        write_member(kube.lab.api, kube.namespace, long, f"{long[:24]}-{number:02}", status)
    browser.visit(dashboard("-n", kube.namespace).address)
    browser.wait_text(".runs", "main@aaaaaaa", f"\N{MULTIPLICATION SIGN}{clusters - 2}")
    browser.wait_text(".runs", "main@bbbbbbb", "\N{MULTIPLICATION SIGN}2")
    cut = """return [...document.querySelectorAll("main th, main th *, main b, .cell")].filter(
        (each) => each.clientWidth && getComputedStyle(each).overflow !== "visible").length"""
    assert browser.run(cut) == 0 and long in browser.texts("main")[0]
    assert_fits_a_phone(browser)
    browser.press("/bbbbbbb")
    wait_for(
        lambda: (
            [label[-2:] for label, *_ in (x.split(":") for x in labels(browser))] == ["00", "01"]
        )
    )


def test_a_window_hides_no_outage(controller, dashboard, browser, convoy, kube, git_repo):
    git_repo.commit({"app/a.yaml": m.deployment("web", "outage")})
    release = r.folder_release(kube, "app")
    release["spec"]["healthAssessment"] = f.RULES
    kube.apply(r.git_source(git_repo), release)
    r.wait_ready(kube)
    kube.patch("release", "app", {"spec": {"schedule": s.closed()}})
    r.wait_held(kube, "WaitingForWindow", commit=git_repo.commit({"app/b.yaml": m.configmap("b")}))
    (pod,) = kube.names("pods")
    kube.patch("pod", pod, {"metadata": {"annotations": {"convoy.lab/outcome": "crash"}}})
    browser.visit(dashboard("-n", kube.namespace).address)
    browser.wait_text(".cell.waiting[data-health=failed]", "Waiting for window")
    browser.wait_text(".tiles.sync .tile", "1", "Waiting")
    browser.wait_text(".tiles.health .tile.failed", "1", "Degraded")
    browser.press("2")
    browser.wait_text(".card", "Failed", "Waiting for window", "crash loop")
    wait_for(lambda: "crash loop" in convoy.run("status", code=None).stdout)


@contextmanager
def frozen(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


@pytest.mark.early
@pytest.mark.parametrize("hangs", ["dashboard", "API server", "controller"])
def test_a_hang_is_said_within_30_seconds(
    stopped_controller, dashboard, browser, kube, tcp_proxy, hangs
):
    stopped_controller.start("--leader-elect", "--lease-namespace", kube.namespace)
    wait_for(lambda: kube.names("leases"))
    flags = ("--kubeconfig", tcp_proxy.kubeconfig, "--controller-namespace", kube.namespace)
    site = dashboard("-n", kube.namespace, *flags)
    browser.visit(site.address)
    browser.wait_text(".link", "Live")
    wait_for(lambda: "no Lease" not in browser.texts("footer")[0])

    def wait_said():
        wait_for(lambda: any(hangs in text for text in browser.texts("[role=alert]")), timeout=30)
        assert browser.texts(".link") != ["Live"]
        assert "Failed to fetch" not in browser.texts("body")[0]

    if hangs == "API server":
        tcp_proxy.go_silent(new_too=True)
        wait_said()
        tcp_proxy.resume()
        tcp_proxy.disconnect()
    else:
        with frozen((site if hangs == "dashboard" else stopped_controller).process.pid):
            wait_said()
    browser.wait_text(".link", "Live")


def day_of(instant):
    moment = datetime.fromtimestamp(instant, UTC)
    return f"{moment:%b} {moment.day}"


def test_the_calendar_says_what_the_gate_will_do(
    stopped_controller, dashboard, browser, convoy, kube
):
    now = int(time.time())
    freeze = {"from": s.stamp(now - 3 * DAY), "to": s.stamp(now + 20 * DAY), "reason": "year end"}
    short, long = now + 12 * s.HOUR, now + 60 * s.HOUR
    weekly = s.daily(long, "3h")
    weekly["cron"] = weekly["cron"][:-1] + f"{datetime.fromtimestamp(long, UTC):%w}"
    schedule = {"windows": [s.daily(short), weekly]}
    kube.apply(
        m.cluster(),
        m.cluster("frozen", deploymentSchedule={"freezes": [freeze]}),
        m.cluster("resting", paused=True),
        m.git_release("slow", kube.namespace, schedule=schedule, syncPolicy={"timeout": "2h"}),
        m.git_release("held", kube.namespace, clusterRef={"name": "resting"}),
    )
    browser.devtools("Emulation.setTimezoneOverride", {"timezoneId": "UTC"})
    browser.visit(dashboard("-n", kube.namespace).address)
    go(browser, "calendar")
    browser.wait_text(".week-row p", "year end", day_of(now - 3 * DAY), day_of(now + 20 * DAY))
    assert "always" not in browser.wait_text(".week-row", "resting", "Paused")
    browser.wait_text(".who", "slow", "opens in 2 d", day_of(long))
    go(browser, f"Release/{kube.namespace}/held")
    browser.wait_text(".card", "Windows", "Cluster resting is paused")

    assert convoy.run("schedule", "next", "slow").stdout.startswith(s.stamp(long // 60 * 60))
    assert "Cluster resting is paused" in convoy.run("schedule", "next", "held").stderr
    week = json.loads(convoy.run("schedule", "calendar", "cluster/frozen", "-o", "json").stdout)
    assert [(each["start"], each["end"]) for each in week["freezes"]] == [
        (freeze["from"], freeze["to"])
    ]


def test_a_crash_shows_without_a_health_assessment(controller, dashboard, browser, kube, git_repo):
    git_repo.commit({"app/a.yaml": m.deployment("web", "1")})
    release = r.folder_release(kube, "app")
    release["spec"].pop("healthAssessment", None)
    kube.apply(r.git_source(git_repo), release)
    browser.visit(dashboard("-n", kube.namespace).address)
    browser.wait_text(".cell", "Applied", "Not assessed")
    browser.click("a.cell")
    browser.wait_text(".named.health .ready", "Healthy")
    (pod,) = kube.names("pods")
    kube.patch("pod", pod, {"metadata": {"annotations": {"convoy.lab/outcome": "crash"}}})
    browser.wait_text(".named.health .failed")
    browser.wait_text(".node[data-kind=Pod]", "Degraded")


def test_a_stuck_pull_and_an_empty_fleet_are_shown(controller, dashboard, browser, kube, git_repo):
    git_repo.commit({"app/a.yaml": m.deployment("web", "nopull")})
    release = r.folder_release(kube, "app")
    release["spec"]["healthAssessment"] = f.RULES
    kube.apply(r.git_source(git_repo), release, f.fleet())
    browser.visit(dashboard("-n", kube.namespace).address)
    browser.wait_text(".cell[data-health=failed]", "Stuck")
    assert browser.texts(".tile.moving") == []
    browser.wait_text(".fleet-strip", "f", "No releases")
    browser.click("a.cell")
    browser.wait_text(".facts div", "Last applied", day_of(time.time()), ":")


def test_what_cannot_be_read_is_not_called_empty_or_idle(
    stopped_controller, dashboard, browser, kube, fault_proxy
):
    group = {"nodeGroupName": "a", "nodeSelector": {}, "cycleSettings": {"method": "Drain"}}
    kube.apply(m.manifest("atlassian.com/v1", "NodeGroup", kube.namespace, spec=group))
    fault_proxy.answer("GET .*/releases", 422, times=None)
    held = fault_proxy.hold("GET .*/cyclenoderequests")
    browser.visit(dashboard("--kubeconfig", fault_proxy.kubeconfig).address)
    browser.wait_text(".notice.failed", "Releases cannot be read")
    assert "No Releases" not in browser.texts("main")[0]
    browser.press("5")
    assert "Idle" not in browser.wait_text(".list tr", kube.namespace)
    assert "No cycle" not in browser.texts("main")[0]
    held.release()
    browser.wait_text(".list tr", kube.namespace, "Idle")
    kube.delete("nodegroups", kube.namespace)
