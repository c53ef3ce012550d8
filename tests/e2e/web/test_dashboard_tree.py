"""A Release in depth: its objects down to their Pods, and its commits."""

import json
from urllib.parse import urlencode

from support import manifests as m
from support import releases as r
from support.dashboard import assert_fits_a_phone, go, press_button

SECRETS = ("hunter2", "aHVudGVy", "outsider-key")


def print_in(kube, pod, text):
    kube.patch("pod", pod, {"metadata": {"annotations": {"convoy.lab/log": text}}})


def test_the_tree_has_logs_events_and_manifests_without_secrets(
    controller, dashboard, browser, convoy, kube, git_repo
):
    web = m.deployment("web", "1")
    (container,) = web["spec"]["template"]["spec"]["containers"]
    container["env"] = [{"name": "URL", "value": "db://app:hunter2-long@db"}]
    container["envFrom"] = [{"secretRef": {"name": "other"}}]
    objects = [m.secret("login", password="hunter2-long"), web]
    commit = git_repo.commit({"app/all.yaml": objects}, "Open <b>the</b> shop\n\nWith a body.")
    kube.apply(
        m.secret("other", key="outsider-key"), r.git_source(git_repo), r.folder_release(kube, "app")
    )
    r.wait_ready(kube)
    site = dashboard("-n", kube.namespace)
    browser.visit(site.address)
    browser.click("a.cell")
    browser.wait_text(".history .commit", "Open <b>the</b> shop", " by ")
    link = browser.run("return document.querySelector('.commit a').href")
    assert link == f"{git_repo.url.removesuffix('.git')}/commit/{commit}"

    browser.wait_text(".tree > li", "Deployment", "Synced", "ReplicaSet", "Pod", "Running on")
    (pod,) = kube.names("pods")
    print_in(kube, pod, "using hunter2-long and outsider-key\n<img src=x>")
    press_button(browser, ".node[data-kind=Pod]", pod)
    seen = [browser.wait_text(".log", "using *** and ***", "<img src=x>")]
    print_in(kube, pod, "a later line")
    browser.wait_text(".log", "a later line")
    assert_fits_a_phone(browser)
    press_button(browser, ".tabs button", "Events")
    browser.wait_text(".events li", "Scheduled", pod)
    press_button(browser, ".tabs button", "Manifest")
    seen.append(browser.wait_text(".output", "kind: Pod", "db://app:***@db"))
    press_button(browser, ".node[data-kind=Secret]", "login")
    seen.append(browser.wait_text(".output", "kind: Secret", "password", "***"))
    print_in(kube, pod, "dying with hunter2-long")
    kube.patch("pod", pod, {"metadata": {"annotations": {"convoy.lab/outcome": "crash"}}})
    seen.append(browser.wait_text(".tree", "last log lines", "dying with"))
    seen.append(convoy.run("status", "app", code=None).stdout)
    failed = {"phase": "Failed", "message": "fatal hunter2-long"}
    kube.patch("pod", pod, {"status": failed}, "status")
    seen.append(browser.wait_text(".tree", "failed: fatal"))
    assert not [each for each in SECRETS if each in "".join(seen)]

    subject = {"kind": "Release", "namespace": kube.namespace, "name": "app"}
    foreign = subject | {"object": f"/Secret/{kube.namespace}/other"}
    refused = site.call(f"/api/inspect?{urlencode(foreign)}", site.sign_in())
    assert refused.status == 400 and "not" in json.loads(refused.text)["error"]


def test_the_tree_of_a_remote_cluster(controller, dashboard, browser, kube, members, git_repo):
    members[0].register("east")
    git_repo.commit({"app.yaml": m.deployment("web", "1")})
    release = m.git_release("app", kube.namespace, clusterRef={"name": "east"})
    kube.apply(m.git_repository(git_repo.url), release)
    r.wait_ready(kube)
    browser.visit(dashboard("-n", kube.namespace).address)
    browser.wait_text("a.cell")
    go(browser, f"Release/{kube.namespace}/app")
    press_button(browser, ".node[data-kind=Deployment]", "Synced")
    browser.wait_text(".output", "kind: Deployment")


def test_an_object_that_a_finalizer_holds_is_terminating(
    controller, dashboard, browser, kube, git_repo
):
    held = m.configmap("held")
    held["metadata"]["finalizers"] = ["lab.test/hold"]
    git_repo.commit({"app/all.yaml": held})
    kube.apply(r.git_source(git_repo), r.folder_release(kube, "app"))
    r.wait_ready(kube)
    browser.visit(dashboard("-n", kube.namespace).address)
    browser.click("a.cell")
    browser.wait_text(".tree > li", "held", "Synced")
    kube.delete("release", "app")
    browser.wait_text(".tree > li", "held", "Terminating")
    kube.patch("configmap", "held", {"metadata": {"finalizers": None}})
