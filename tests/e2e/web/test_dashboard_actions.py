"""Acting from the dashboard, in Chromium."""

import json
import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab.wait import wait_for
from support import fleets as f
from support import manifests as m
from support import releases as r
from support import schedules as s
from support.dashboard import assert_fits_a_phone, go, press_button

SYNC_REQUESTED = "convoy.kumodo.io/sync-requested-at"


def choose(browser, label, *shown, reason=""):
    """Opens the question, waits until it shows those words, and confirms by a double click."""
    press_button(browser, ".actions button, .history button", label)
    browser.wait_text("dialog", *shown)
    if reason:
        browser.press(reason)
    browser.run("const go = document.getElementById('confirm'); go.click(); go.click()")
    wait_for(lambda: not browser.texts("dialog"))
    return browser.wait_text(".notice.ready")


def offered(browser):
    return browser.texts(".actions button")


def history(convoy):
    return json.loads(convoy.run("release", "history", "app", "-o", "json").stdout)


def records(kube):
    return [each["message"] for each in kube.items("events") if each["reason"] == "ActionTaken"]


def open_app(browser, site, kube):
    browser.visit(site.address)
    browser.wait_text("a.cell")
    go(browser, f"Release/{kube.namespace}/app")


def test_sync_roll_back_pin_and_pause(controller, dashboard, browser, convoy, kube, git_repo):
    first = git_repo.commit({"app/a.yaml": m.configmap("a", v="one")})
    kube.apply(r.git_source(git_repo), r.folder_release(kube, "app", automatic=False))
    r.wait_held(kube, "WaitingForSync")
    open_app(browser, dashboard("-n", kube.namespace), kube)

    press_button(browser, ".actions button", "Sync")
    browser.wait_text("dialog", "create", "v: one", "convoy release sync app")
    assert_fits_a_phone(browser)
    press_button(browser, "dialog button", "Cancel")
    wait_for(lambda: not browser.texts("dialog"))
    assert SYNC_REQUESTED not in kube.get("release", "app")["metadata"].get("annotations", {})
    choose(browser, "Sync", "v: one")
    r.wait_ready(kube, commit=first)

    second = git_repo.commit({"app/a.yaml": m.configmap("a", v="two")})
    convoy.run("release", "sync", "app")
    browser.wait_text(".history li", second[:7], "current")
    choose(browser, "Roll back to this", first[:7], "v: two", "v: one")
    r.wait_data(kube, "a", v="one")
    browser.wait_text(".history li", "Rollback", "Requested by admin")
    assert [each["requestedBy"] for each in history(convoy)] == ["admin"] * 3

    choose(browser, "Pin", first[:7], "pin app --to", reason="wait for 1 fix")
    assert kube.get("release", "app")["pin"].items() >= {
        ("pinnedBy", "admin"),
        ("reason", "wait for 1 fix"),
    }
    wait_for(lambda: "Unpin" in offered(browser) and "Roll back" not in offered(browser))
    choose(browser, "Unpin")
    assert "pin" not in kube.get("release", "app")

    assert "errors (by admin)" in choose(browser, "Pause", reason="errors")
    wait_for(lambda: offered(browser) == ["Pin", "Resume"])
    press_button(browser, ".actions button", "Resume")
    browser.wait_text("dialog", "errors")
    convoy.run("pause", "release/app", "--reason", "an incident")
    press_button(browser, "#confirm", "Resume")
    browser.wait_text("dialog [role=alert]", "Nothing was done")
    press_button(browser, "dialog button", "Close")
    browser.wait_text(".card", "Windows", "an incident")
    choose(browser, "Resume", "an incident")
    assert "paused" not in kube.get("release", "app")["spec"]
    assert len(records(kube)) == 6 and all(each.startswith("admin chose") for each in records(kube))


def test_a_window_can_be_overridden_and_a_freeze_cannot(
    controller, dashboard, browser, convoy, kube, git_repo
):
    commit = git_repo.commit({"app/a.yaml": m.configmap("a")})
    release = r.folder_release(kube, "app")
    release["spec"]["schedule"] = s.closed()
    kube.apply(m.git_repository(git_repo.url), m.cluster(deploymentSchedule=s.frozen()), release)
    r.wait_held(kube, "WaitingForWindow", "stocktaking")
    open_app(browser, dashboard("-n", kube.namespace), kube)
    wait_for(lambda: offered(browser) == ["Pause"])
    refused = convoy.run("release", "sync", "app", "--ignore-window", "--reason", "x", code=4)
    assert "stocktaking" in refused.stderr
    assert SYNC_REQUESTED not in kube.get("release", "app")["metadata"].get("annotations", {})

    kube.patch("cluster", "local", {"spec": {"deploymentSchedule": None}})
    press_button(browser, ".actions button", "Sync outside the window")
    press_button(browser, "#confirm", "Sync")
    assert browser.run("return document.getElementById('reason').validity.valueMissing")
    press_button(browser, "dialog button", "Cancel")
    choose(browser, "Sync outside the window", "window is closed", reason="<b>hotfix</b>")
    r.wait_ready(kube, commit=commit)
    browser.wait_text(".history li", "Requested by admin", "ignored: <b>hotfix</b>")


def test_what_is_done_is_what_was_shown_and_once(controller, dashboard, kube, git_repo):
    kube.apply(r.git_source(git_repo), r.folder_release(kube, "app", automatic=False))
    r.wait_held(kube, "WaitingForSync", commit=git_repo.commit({"app/a.yaml": m.configmap("a")}))
    site = dashboard("-n", kube.namespace)
    key, subject = site.sign_in(), f"kind=Release&namespace={kube.namespace}&name=app"

    def offer():
        offers = json.loads(site.call(f"/api/offers?{subject}", key).text)["offers"]
        return json.dumps({"offer": offers[0]["id"]})

    def act(body):
        return site.call(f"/api/act?{subject}", key, "POST", body).status

    seen = offer()
    r.wait_held(kube, "WaitingForSync", commit=git_repo.commit({"app/b.yaml": m.configmap("b")}))
    assert act(seen) == 409
    seen = offer()
    r.wait_held(kube, "WaitingForSync", commit=git_repo.commit({"README": "unrelated"}))
    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(act, [seen] * 4)) == [200, 409, 409, 409]
    r.wait_ready(kube)
    assert act(seen) == 409 and len(records(kube)) == 1


@pytest.mark.parametrize("chart", [False, True], ids=["manifests", "chart"])
def test_a_sync_is_for_the_diff_that_was_shown(
    controller, dashboard, browser, kube, git_repo, chart
):
    def push(value):
        objects = {"a.yaml": m.configmap("a", v=value, salt="{{ randAlpha 8 }}")}
        files = m.chart("app", objects) if chart else objects
        return git_repo.commit({f"app/{path}": text for path, text in files.items()})

    push("shown")
    release = r.folder_release(kube, "app", automatic=False)
    if chart:
        helm = {"path": "app", "releaseNamespace": kube.namespace}
        release["spec"]["content"] = {"type": "helm", "helm": helm}
    kube.apply(r.git_source(git_repo, interval="1h"), release)
    r.wait_held(kube, "WaitingForSync")
    open_app(browser, dashboard("-n", kube.namespace), kube)
    press_button(browser, ".actions button", "Sync")
    browser.wait_text("dialog", "v: shown")
    unseen = push("unseen")
    press_button(browser, "#confirm", "Sync")
    assert "other content" in r.wait_event(kube, "Warning")["message"]
    r.wait_held(kube, "WaitingForSync", commit=unseen)
    assert not kube.exists("configmap", "a")

    git_repo.commit({"README": "unrelated"})
    browser.wait_text(".facts div", "Offered", unseen[:7])
    choose(browser, "Sync", "v: unseen")
    wait_for(lambda: kube.get("configmap", "a")["data"]["v"] == "unseen")


def test_a_stage_is_approved_beside_its_forecast(controller, shops, dashboard, browser, kube):
    shops.join("canary", "prod1", "prod2")
    opens = s.soon(12 * s.HOUR)
    freeze = {"from": s.stamp(s.soon(s.HOUR)), "to": s.stamp(s.soon(2 * s.HOUR)), "reason": "sale"}
    night = s.daily(opens) | {"freezes": [freeze]}
    kube.patch("cluster", "prod2", {"spec": {"deploymentSchedule": night}})
    commit = shops.push("1")
    rollout = f.staged(f.stage("canary"), f.stage("prod", approval=True))
    shops.open(f.template(), f.fleet(rollout=rollout))
    shops.wait_held("prod2", "WaitingForApproval")
    browser.devtools("Emulation.setTimezoneOverride", {"timezoneId": "UTC"})
    browser.visit(dashboard("-n", kube.namespace).address)
    browser.click(".fleet-strip a")
    start = s.stamp(opens)[11:16]
    browser.wait_text(".forecast .week-row", "prod2", "Starts", start, "approved in time", "sale")
    assert len(browser.texts(".forecast .week .run")) == 2
    assert len(browser.texts(".forecast .week .freeze")) == 1
    assert_fits_a_phone(browser)

    assert "2 Releases" in choose(browser, "Approve prod", commit[:7], "prod1, prod2", "create")
    shops.wait_tag("1", "prod1")
    wait_for(lambda: kube.get("fleet", "f")["status"]["stages"][1]["lastApprovedBy"] == "admin")


def test_a_cycle_is_started_and_paused(cycling, cloud, dashboard, browser, kube):
    group = cloud.add_group("workers", 1)
    (node,) = cycling.nodes(group)
    cycling.pin_pod(group, node)
    name = cycling.node_group(group)
    cycling.start()
    browser.visit(dashboard("--cycle-namespace", kube.namespace).address)
    browser.wait_text("nav")
    go(browser, f"NodeGroup//{name}")
    choose(browser, "Replace its nodes", node, "Blocked", "pinned")
    (request,) = kube.items("cyclenoderequests")
    assert request["metadata"]["annotations"]["convoy.kumodo.io/requested-by"] == "admin"
    wait_for(lambda: offered(browser) == ["Pause"])
    # The link moves for as long as the chain above it grows.
    browser.wait_text(".chain", "Blocked by budget", node)
    browser.click(".list a")
    browser.wait_text(".nodes li", node)
    choose(browser, "Pause", "this cycle")
    assert kube.items("cyclenoderequests")[0]["spec"]["paused"]


def test_read_only_shows_the_command_and_takes_nothing(
    stopped_controller, dashboard, browser, convoy, kube
):
    kube.apply(m.git_release("app", kube.namespace))
    site = dashboard("-n", kube.namespace, "--read-only")
    open_app(browser, site, kube)
    press_button(browser, ".actions button", "Pause")
    command = browser.wait_text("dialog .command code", "convoy pause")
    assert browser.texts("#confirm") == []
    act = f"/api/act?kind=Release&namespace={kube.namespace}&name=app"
    assert site.call(act, site.sign_in(), "POST", '{"offer": "a"}').status == 403
    convoy.run(*shlex.split(command)[1:])
    assert kube.get("release", "app")["spec"]["paused"]
