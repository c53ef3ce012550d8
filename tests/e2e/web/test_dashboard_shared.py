"""The chart's dashboard, behind the real oauth2-proxy and an OpenID provider on loopback."""

import base64
import json
import stat
import tempfile
import time
from contextlib import closing
from pathlib import Path

import pytest

from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support.dashboard import go, press_button, ready_condition, well, write_member
from support.shared_dashboard import SharedDashboard, Visitor

pytestmark = pytest.mark.private_lab


@pytest.fixture
def site(stopped_controller, convoy, kube, browser):
    # The path of a socket is short.
    with tempfile.TemporaryDirectory(prefix="convoy-") as folder:
        shared = SharedDashboard(
            kube.lab, kube.namespace, Path(folder), lambda args: convoy.start(*args)
        )
        with closing(shared):
            yield shared
    browser.devtools("Network.clearBrowserCookies", {})


def bind(kube, role, *, user="", group=""):
    who = f"--user={user}" if user else f"--group={group}"
    kube.kubectl("create", "rolebinding", role, "--clusterrole", role, who)


def sign_in(browser, site, name):
    browser.devtools("Network.clearBrowserCookies", {})
    browser.visit(f"{site.url}/")
    browser.click("form button")
    browser.click(f"#{name}")
    browser.wait_text(".where", f"{name}@shop.example")


@pytest.mark.early
def test_each_person_sees_and_does_what_rbac_allows(site, browser, kube, audit):
    shop, bank = kube, kube.within("bank")
    kube.lab.create_namespace("bank")
    site.provider.add("operator", "shop-team")
    site.provider.add("auditor", "auditors")
    viewer = site.provider.add("viewer")
    bind(shop, "convoy-operator", group="shop-team")
    bind(bank, "convoy-viewer", user=viewer)
    bind(shop, "convoy-viewer", group="auditors")
    awaited = {"kind": "Release", "namespace": "bank", "name": "vault-east"}
    waiting = {
        "conditions": [ready_condition("WaitingForDependency", "waits")],
        "waitingFor": awaited,
    }
    write_member(kube.lab.api, shop.namespace, "cart", "east", waiting)
    write_member(kube.lab.api, shop.namespace, "till", "east", well())
    broken = {"conditions": [ready_condition("RenderFailed", "the vault is open")]}
    write_member(kube.lab.api, "bank", "vault", "east", broken)

    sign_in(browser, site, "operator")
    browser.wait_text(".page-head", "2 Releases")
    assert browser.texts("nav .count") == ["1"] and browser.texts(".tile.failed") == []
    write_member(kube.lab.api, "bank", "safe", "east", well())
    write_member(kube.lab.api, shop.namespace, "shelf", "east", well())
    browser.wait_text(".page-head", "3 Releases")
    browser.press("/vault")
    browser.wait_text("main", "No Release matches")
    go(browser, f"Release/{shop.namespace}/cart-east")
    assert "vault" not in browser.wait_text(".chain", "cart-east")
    press_button(browser, ".actions button", "Pause")
    press_button(browser, "#confirm", "Pause")
    browser.wait_text(".notice.ready", "by operator@shop.example")
    assert [each.acting_as for each in audit.writes(resource="releases")] == [
        "operator@shop.example"
    ]

    operator, looker = Visitor(site, "operator"), Visitor(site, "viewer")
    for question in ("changes", "calendar", "cycles"):
        assert "Release/bank" not in operator.ask(question).text
    for question in ("why", "release", "tree", "inspect", "diff", "offers"):
        reply = operator.ask(question, **awaited)
        assert reply.status >= 400 and "is open" not in reply.text, question

    sign_in(browser, site, "viewer")
    browser.wait_text(".page-head", "2 Releases")
    assert shop.namespace not in browser.texts("main")[0]
    go(browser, "Release/bank/vault-east")
    browser.wait_text(".actions", "Your roles allow no action here")

    # An offer that the page has kept back is refused by the API server itself.
    auditor = Visitor(site, "auditor")
    cart = {"kind": "Release", "namespace": shop.namespace, "name": "cart-east"}
    resume = {"offer": json.loads(operator.ask("offers", **cart).text)["offers"][-1]["id"]}
    audit.mark()
    assert "forbidden" in auditor.ask("act", resume, **cart).text
    assert [(each.code, each.acting_as) for each in audit.requests(verb="patch")] == [
        (403, "auditor@shop.example")
    ]

    # Rights end within a minute: one in the cluster, and one at the provider.
    go(browser, "")
    browser.wait_text("a.cell")
    bank.delete("rolebinding", "convoy-viewer")
    site.provider.add("auditor")
    deadline = time.monotonic() + 60
    assert looker.ask("why", **awaited).status == 502
    wait_for(lambda: not browser.texts("a.cell"), timeout=60)
    wait_for(lambda: "cart" not in auditor.ask("changes").text, timeout=deadline - time.monotonic())


def token_of(claims):
    payload = base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip("=")
    return f"Bearer e30.{payload}.x"


def test_nobody_claims_an_identity(site, browser, kube, audit):
    write_member(kube.lab.api, kube.namespace, "cart", "east", well())
    boss = site.provider.add("boss", "bosses")
    bind(kube, "convoy-operator", group="bosses")
    site.provider.add("guest", "guests,bosses")
    site.provider.add("root", "system:masters")
    site.provider.add("spaced", " system:masters")
    forged = {
        "X_Convoy_Page": "1",
        "X_Forwarded_Email": boss,
        "X_Forwarded_Groups": "bosses",
        "Impersonate_Group": "bosses",
    }
    # The Release and the bindings reach the dashboard by watches.
    bind(kube, "convoy-viewer", user=site.provider.add("witness"))
    witness = Visitor(site, "witness")
    wait_for(lambda: "cart" in witness.ask("changes").text)
    stranger, guest, chief = Visitor(site), Visitor(site, "guest"), Visitor(site, "boss")
    assert "cart" in chief.ask("changes").text
    for token in (
        token_of({"email": boss, "groups": ["bosses"]}),
        f"Bearer {site.provider.id_token('boss')}",
    ):
        assert stranger.call("/api/changes", Authorization=token, **forged).status == 401
        reply = guest.call("/api/changes", Authorization=token, **forged)
        assert reply.status == 200 and "cart" not in reply.text
    assert stat.S_IMODE(site.socket.stat().st_mode) == 0o600
    assert "http://" not in site.convoy.output
    assert Visitor(site, "spaced").ask("changes").status == 403

    cart = {"kind": "Release", "namespace": kube.namespace, "name": "cart-east"}
    pause = {"offer": json.loads(chief.ask("offers", **cart).text)["offers"][-1]["id"]}
    act = f"/api/act?kind=Release&namespace={kube.namespace}&name=cart-east"
    audit.mark()
    for headers in (
        {},
        {"X_Convoy_Page": "1", "Origin": "http://shop.example"},
        {"X_Convoy_Page": "1", "Sec_Fetch_Site": "same-site"},
    ):
        assert chief.call(act, pause, **headers).status == 403
    assert audit.writes(resource="releases") == []

    browser.visit(f"{site.url}/oauth2/start?rd=/")
    browser.click("#root")
    browser.wait_text("main", "You are refused", "system:masters")
    browser.devtools("Network.clearBrowserCookies", {})
    browser.wait_text("main", "Your session has ended")


def test_a_viewer_without_secrets_gets_the_history_and_masked_logs(
    site, stopped_controller, browser, kube, git_repo
):
    stopped_controller.start()
    objects = [m.secret("login", password="hunter2"), m.deployment("web", "1")]
    git_repo.commit({"app/all.yaml": objects}, "Open the shop")
    kube.apply(r.git_source(git_repo), r.folder_release(kube, "app"))
    r.wait_ready(kube)
    viewer = site.provider.add("viewer")
    bind(kube, "convoy-viewer", user=viewer)
    sign_in(browser, site, "viewer")
    browser.click("a.cell")
    browser.wait_text(".history", "Open the shop")
    assert "web" not in browser.wait_text(
        ".card", "Objects", "may not list them: Secret, Deployment"
    )
    bind(kube, "view", user=viewer)
    pod = wait_for(lambda: kube.names("pods"))[0]
    kube.patch("pod", pod, {"metadata": {"annotations": {"convoy.lab/log": "as hunter2"}}})
    press_button(browser, ".node[data-kind=Pod]", pod)
    browser.wait_text(".log", "as ***")
    assert "login" not in browser.wait_text(".card", "Objects", "may not list them: Secret.")
    press_button(browser, "#diff", "Show the diff")
    browser.wait_text(".card", "Pending diff", "forbidden")
