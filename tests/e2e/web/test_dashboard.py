"""`convoy ui`, in Chromium against the lab."""

import json
from urllib.parse import unquote

import pytest

from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support import schedules
from support import updates as u
from support.browser import DOWN, ENTER, ESCAPE, RIGHT
from support.dashboard import (
    assert_fits_a_phone,
    go,
    press_button,
    ready_condition,
    well,
    write_member,
)

HTML = '<img src=x onerror="window.injected=1"><script>window.injected=1</script><b id=bold>&amp;'
HEALTHY = well()


def focused(browser):
    return browser.run("return document.activeElement.getAttribute('aria-label')")


def cells(browser):
    return browser.run("return [...document.querySelectorAll('a.cell')].map(a => a.ariaLabel)")


def test_a_token_admits_once_and_only_local_pages_are_served(dashboard, convoy, kube):
    site = dashboard("-n", kube.namespace)
    token = site.token
    for secret in ("", token, "0" * 64):
        assert site.call("/api/changes", secret).status == 401
    assert site.call("/api/session", "0" * 64, "POST").status == 401
    assert site.call("/api/session", token).status == 405
    assert site.call("/api/session", token, "POST", Host="shop.example").status == 403

    key = site.sign_in()
    assert site.call("/api/session", token, "POST").status == 401
    assert site.token != token and key not in site.process.output
    assert site.call("/api/changes", key).status == 200
    assert site.call("/api/about", key, Host="localhost:8765").status == 200
    for path in ("/", "/api/about"):
        assert site.call(path, key, Host="localhost.shop.example").status == 403
        assert site.call(path, key, Origin="http://127.0.0.1:1").status == 403
        for method in ("POST", "PUT", "PATCH", "DELETE", "OPTIONS"):
            assert site.call(path, key, method).status == 405

    act = "/api/act?kind=Release&namespace=a&name=b"
    assert site.call(act, key).status == 405
    assert site.call(act, "", "POST", "{}").status == 401
    assert site.call(act, key, "POST", "{}", Origin="http://shop.example").status == 403
    for body in ("", "[]", '{"offer": 1}', json.dumps({"offer": "a", "reason": "x" * 501})):
        assert site.call(act, key, "POST", body).status == 400

    page = site.call("/")
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert "unsafe" not in page.headers["Content-Security-Policy"]
    assert site.call("/nothing.js").status == 404
    for question in (
        "nothing",
        "why",
        "changes?since=x",
        "calendar?week=53",
        "why?kind=Secret&namespace=a&name=b",
        "diff?kind=Cluster&namespace=a&name=b",
        "why?kind=Release&namespace=a&name=..%2Fb",
        "why?kind=%FF",
    ):
        reply = site.call(f"/api/{question}", key)
        assert reply.status == 400 and json.loads(reply.text)["error"], question

    taken = convoy.run("ui", "--port", site.host.split(":")[1], code=None)
    assert taken.code != 0 and "in use" in taken.stderr
    assert "--port must be" in convoy.run("ui", "--port", "65536", code=2).stderr
    assert site.process.stop() == 0


def test_the_grid_is_live_works_by_keyboard_and_shows_html_as_text(
    stopped_controller, dashboard, browser, kube
):
    for template in ("api", "web"):
        for cluster in ("east", "west"):
            write_member(kube.lab.api, kube.namespace, template, cluster, HEALTHY)
    site = dashboard("-n", kube.namespace)
    browser.visit(f"http://{site.host}/")
    browser.wait_text("main", "not signed in")
    browser.visit(site.address)
    browser.wait_text("main", "4 Releases on 2 Clusters")
    assert "token" not in browser.run("return location.href")
    assert browser.texts(".grid thead th") == ["east", "west"]
    assert [text.split()[0] for text in browser.texts(".grid tbody th")] == ["api", "web"]
    assert_fits_a_phone(browser)

    browser.press("/west")
    wait_for(lambda: cells(browser) == [f"{app}-west: Applied, Healthy" for app in ("api", "web")])
    browser.press(ESCAPE + "/" + ENTER + DOWN + RIGHT)
    assert focused(browser) == "web-west: Applied, Healthy"

    broken = {"conditions": [ready_condition("RenderFailed", HTML)], "appliedRevision": HTML}
    kube.patch("release", "web-west", {"status": broken}, "status")
    kube.delete("release", "api-east")
    wait_for(lambda: len(cells(browser)) == 3)
    assert focused(browser) == "web-west: Render failed, No health yet"
    browser.wait_text(".cell.failed", HTML)

    browser.press(ENTER)
    browser.wait_text(".chain .message", HTML)
    assert_fits_a_phone(browser)
    browser.press("2")
    browser.wait_text(".rows > li", "web-west", HTML)
    assert browser.run("return [window.injected, document.querySelector('#bold')]") == [None, None]

    browser.run("location.reload()")
    browser.wait_text(".rows > li", "web-west")
    assert browser.texts("nav .count") == ["1"]
    for number in range(5):
        write_member(kube.lab.api, kube.namespace, "web", f"store-{number}", HEALTHY)
    browser.press("1")
    wait_for(lambda: len(browser.texts(".dense .cell.ready")) == 7)
    assert len(browser.texts(".dense .cell.failed .icon")) == 1
    site.process.stop()
    browser.wait_text(".notice", "does not answer")


def test_a_release_shows_waves_cause_chain_history_and_a_masked_diff(
    controller, dashboard, browser, convoy, kube, git_repo
):
    def push(tag, password):
        objects = [
            m.secret("login", password=password),
            m.in_wave(m.deployment("api", tag), 1),
            m.in_wave(m.configmap("front", tag=tag), 2, "waitForHealthy"),
        ]
        return git_repo.commit({"app/all.yaml": objects})

    push("1-crash", "first-hunter2")
    git_repo.commit({"mail/all.yaml": m.configmap("mail")})
    after_app = {"wave": 1, "strategy": "waitForHealthy"}
    kube.apply(
        r.git_source(git_repo),
        r.folder_release(kube, "app"),
        r.folder_release(kube, "mail", waveStrategy=after_app),
    )
    r.wait_held(kube, "WaitingForClusterWave", name="mail")
    site = dashboard("-n", kube.namespace)
    browser.visit(site.address)
    browser.click("nav a[href='#/waiting']")
    browser.click("button[aria-label='Why mail?']")
    browser.wait_text(".chain > li:nth-child(2)", "waits for", "app", "Waiting for wave health")
    browser.click(".chain > li:nth-child(2) a")
    browser.wait_text(".waves > li", "Wave 0", "Applied", "1 of 1 healthy")
    browser.wait_text(".waves > li", "Wave 1", "0 of 1 healthy", "crash loop")
    browser.wait_text(".note", "1 more wave to come")
    assert_fits_a_phone(browser)

    convoy.run("pause", "release/app")
    commit = push("2", "second-hunter2")
    press_button(browser, "#diff", "Show the diff")
    browser.wait_text(".difference > .failed", "image", ":1-crash")
    browser.wait_text(".difference > .ready", "image", ":2")
    browser.wait_text(".difference", "password", "***", "new value")
    assert_fits_a_phone(browser)
    sent = site.call(
        f"/api/diff?kind=Release&namespace={kube.namespace}&name=app", site.sign_in()
    ).text
    for text in (sent, *browser.texts("body")):
        assert "password" in text
        assert not any(part in text for part in ("hunter2", "Zmlyc3Qt", "c2Vjb25kL"))

    convoy.run("resume", "release/app")
    browser.wait_text(".waves > li", "Wave 2", "1 of 1 healthy")
    browser.wait_text(".history li", commit[:7], "current")
    browser.wait_text(".history li", "Superseded")


def test_the_calendar_and_the_graph(controller, dashboard, browser, kube, git_repo):
    u.tag_versions(git_repo, "app")
    git_repo.commit(u.in_folder(u.stream_files(1, u.BARRIER, u.offer("3.0.0"), u.pause("3.0.0"))))
    night = schedules.closed() | schedules.frozen(reason=HTML)
    kube.apply(
        r.git_source(git_repo),
        m.cluster("east", deploymentSchedule=night),
        m.cluster("west", deploymentSchedule=night),
        u.stream(),
        u.tag_release(kube),
    )
    browser.visit(dashboard("-n", kube.namespace).address)
    browser.click("nav a[href='#/calendar']")
    browser.wait_text(".week-row", "east", "west", "Closed", "opens in 1", HTML)
    browser.wait_text(".week-row", "local", "Open", "always")
    assert len(browser.texts(".week .freeze")) == 1
    assert len(browser.texts(".week .window")) in (1 + 7, 1 + 8)  # one may straddle midnight
    assert_fits_a_phone(browser)
    go(browser, "calendar?week=1")
    wait_for(lambda: browser.texts(".week .window") and not browser.texts(".week .freeze"))

    browser.press("4")
    browser.wait_text(".version", "2.0.0", "local", "Update paused", "migrates the database")

    def picture():
        script = "const img = document.querySelector('.picture img'); "
        return unquote(browser.run(script + "return img?.naturalWidth ? img.src : ''"))

    def row_of_2():
        return picture().partition(">2.0.0</text>")[2].partition(">1.0.0</text>")[0]

    wait_for(lambda: "1 here" in row_of_2(), "the mark at 2.0.0")
    assert "checkout errors" in picture()
    assert_fits_a_phone(browser)


def test_a_cycle_is_followed_node_by_node(cycling, cloud, dashboard, browser, kube):
    group = cloud.add_group("workers", 1)
    (node,) = cycling.nodes(group)
    cycling.pin_pod(group, node)
    name = cycling.node_group(group)
    cycling.start()
    browser.visit(dashboard("-n", kube.namespace).address)
    browser.click("nav a[href='#/nodes']")
    browser.wait_text(".list tr", name, "Idle")

    cycling.request(group)
    browser.wait_text(".nodes li.waiting", node, "Draining pods", "pinned")
    browser.wait_text(".chain", "Blocked by budget")
    assert_fits_a_phone(browser)
    go(browser, f"NodeGroup//{name}")
    browser.wait_text(".chain", name, "Blocked by budget")

    go(browser, f"CycleNodeRequest/{kube.namespace}/cycle")
    kube.delete("pdb", "pinned")
    browser.wait_text(".nodes li.ready", node, "Replaced")
    browser.wait_text(".object-head", "Successful", "1 of 1 node")


def test_it_says_what_rights_leave_out_and_sends_no_values(
    stopped_controller, dashboard, browser, kube
):
    release = m.helm_release("app", kube.namespace)
    release["spec"]["content"]["helm"]["values"] = [{"type": "inline", "inline": {"a": "hunter2"}}]
    kube.apply(release)
    rule = {"apiGroups": ["*"], "resources": ["releases"], "verbs": ["get", "list", "watch"]}
    site = dashboard("--kubeconfig", kube.account_kubeconfig("reader", [rule]))
    browser.visit(site.address)
    browser.wait_text(".notice", f"Releases only in namespace {kube.namespace}")
    browser.wait_text(".notice", "may not list Clusters, Fleets")
    browser.click("a.cell")
    browser.wait_text(".chain", "Waiting for controller")
    browser.wait_text(".card", "History", "forbidden")
    browser.wait_text(".actions", "Your roles allow no action here")
    sent = site.call("/api/changes", site.sign_in()).text
    assert f"Release/{kube.namespace}/app" in sent and "hunter2" not in sent


@pytest.mark.long
@pytest.mark.private_lab
def test_it_waits_for_missing_crds(dashboard, browser, convoy, kube):
    browser.visit(dashboard().address)
    browser.wait_text(".notice", "no CRD for Releases, Clusters, Fleets")
    convoy.run("install", "--crds-only")
    write_member(kube.lab.api, kube.namespace, "web", "east", HEALTHY)
    browser.wait_text(".cell.ready")
    wait_for(lambda: not browser.texts(".notice"))
