"""A gate's answer follows from what is stored: a restart or an unrelated commit changes nothing."""

import json
import time

import pytest

from lab.wait import wait_for
from support import fleets as f
from support import manifests as m
from support import releases as r
from support import schedules as s

pytestmark = pytest.mark.usefixtures("controller")


def restart(controller):
    controller.kill()
    controller.start()


def conditions(kube, kind, name):
    return {c["type"]: c["reason"] for c in kube.get(kind, name)["status"]["conditions"]}


@pytest.mark.parametrize("way_on", ["fix", "pin"])
def test_a_halt_outlasts_an_outage_of_the_failed_canary(
    shops, kube, members, controller, convoy, way_on
):
    remote = members[0]
    far = remote.kube.within(f"{kube.namespace}-far")

    def push(tag):
        web, check = m.deployment("web", tag), m.job(f"check-{tag}", "{{ .Release.Namespace }}")
        # Each render of it differs.
        salt = m.configmap("salt", v="{{ randAlpha 8 }}", at="{{ now | unixEpoch }}s")
        files = m.chart("web", {"web.yaml": [web, check, salt]})
        return shops.repo.commit({f"chart/{path}": text for path, text in files.items()})

    content = {"type": "helm", "helm": {"path": "chart", "releaseNamespace": f.PLACE}}
    push("1")
    shops.join("canary", "shop")
    remote.lab.create_namespace(far.namespace)
    shops.open(
        *remote.objects("far", {"stage": "canary"}),
        f.template(content=content),
        f.fleet(rollout=f.staged(f.stage("canary"))),
    )
    shops.wait_fleet("RolledOut", healthy=3)
    far.set_outcome(f"lab/check-2:{far.namespace}", "fail")
    push("2")
    shops.wait_fleet("RolloutHalted", "f-app-far", healthy=1, failed=1)
    assert conditions(kube, "fleet", "f")["Stalled"] == "RolloutHalted"
    remote.down()
    kube.patch("cluster", "far", {"metadata": {"annotations": {"check": "now"}}})
    shops.wait_held("far", "WaitingForCluster")
    shown = kube.get("release", "f-app-far")["status"]["conditions"]
    assert any("its Fleet counts it as failed" in each["message"] for each in shown)

    for unrelated in (lambda: None, lambda: restart(controller)):
        unrelated()
        shops.wait_held(
            "shop", "RolloutHalted", commit=shops.repo.commit({"chart/README.md": str(unrelated)})
        )
        r.wait_fetches(shops.repo, kube, 3)
        shops.wait_fleet("RolloutHalted", "f-app-far", failed=1)
        assert shops.tags("shop") == ["1"]

    if way_on == "fix":
        push("3")
    else:
        convoy.run("release", "pin", "f-app-far", "--to", "1")
    shops.wait_fleet("Incomplete", healthy=2, skipped=1)
    assert shops.tags("shop") == ["3" if way_on == "fix" else "2"]
    remote.lab.empty_namespace(far.namespace)


@pytest.mark.parametrize("cascade", ["background", "foreground", "orphan"])
def test_a_paused_fleet_keeps_its_workloads_until_it_is_resumed(
    shops, kube, controller, convoy, cascade
):
    shops.push("1")
    shops.join("shop")
    shops.open(f.template(), f.fleet())
    shops.wait_fleet("RolledOut", healthy=1)
    controller.stop()
    convoy.run("pause", "fleet/f", "--reason", "incident")
    kube.kubectl("delete", "fleet", "f", "--wait=false", f"--cascade={cascade}")
    if cascade == "orphan":
        wait_for(lambda: "ownerReferences" not in kube.get("release", "f-app-shop")["metadata"])
    shops.push("2")
    controller.start()
    shops.wait_fleet("Paused", "deletion waits", "incident")
    shops.wait_held("shop", "Paused", "incident", "deleted" if cascade == "foreground" else "")
    assert shops.tags("shop") == ["1"]
    convoy.run("resume", "fleet/f")
    if cascade == "orphan":
        shops.wait_tag("2", "shop")
        return
    wait_for(
        lambda: not kube.exists("fleet", "f") and not shops["shop"].exists("deployment", "web")
    )


def test_a_request_and_its_options_are_stored_until_its_sync_begins(
    kube, git_repo, controller, convoy
):
    def commit(count):
        files = {"salt.yaml": m.configmap("salt", v="{{ randAlpha 8 }}")}
        files["rest.yaml"] = [m.configmap(f"c{i}") for i in range(count)]
        return git_repo.commit(m.chart("app", files))

    def sync_after_a_restart(*flags):
        convoy.run("pause", "cluster/local")
        convoy.run("release", "sync", "app", "--wait=false", *flags)
        wait_for(lambda: r.status(kube)["lastHandledSyncAt"] == requested(kube))
        r.wait_held(kube, "Paused")
        restart(controller)
        convoy.run("resume", "cluster/local")
        r.wait_ready(kube)

    def requested(kube):
        annotations = kube.get("release", "app")["metadata"]["annotations"]
        return annotations["convoy.kumodo.io/sync-requested-at"]

    commit(14)
    release = m.git_release("app", kube.namespace, (".",), syncPolicy=r.PRUNE)
    release["spec"]["content"] = {"type": "helm", "helm": {"releaseNamespace": kube.namespace}}
    kube.apply(r.git_source(git_repo), release)
    r.wait_ready(kube)
    salt = kube.get("configmap", "salt")["data"]["v"]

    sync_after_a_restart("--rerender")
    assert kube.get("configmap", "salt")["data"]["v"] != salt

    kube.patch("release", "app", {"spec": {"schedule": s.closed()}})
    r.wait_held(kube, "WaitingForWindow", commit=commit(1))
    sync_after_a_restart("--allow-mass-prune", "--ignore-window", "--reason", "checkout is down")
    assert not kube.exists("configmap", "c13")
    newest, *_ = json.loads(convoy.run("release", "history", "app", "-o", "json").stdout)
    assert newest["override"] == "checkout is down"


def test_a_request_whose_sync_began_is_not_repeated(kube, git_repo, controller, convoy):
    """The status is put back, as if the controller had been killed before it wrote that."""
    kube.apply(r.git_source(git_repo), r.folder_release(kube, "app"))
    for version in "123":
        r.wait_ready(kube, commit=git_repo.commit({"app/a.yaml": m.configmap("a", v=version)}))
    convoy.run("release", "rollback", "app")
    controller.stop()
    forgotten = json.dumps({"status": {"lastHandledRollbackAt": None}})
    kube.kubectl("patch", "release", "app", "--subresource=status", "--type=merge", "-p", forgotten)
    controller.start()
    wait_for(lambda: "lastHandledRollbackAt" in r.status(kube))
    r.wait_held(kube, "RolledBack")
    assert kube.get("configmap", "a")["data"]["v"] == "2"


def test_a_failed_cluster_wave_stays_failed(kube, git_repo, controller):
    git_repo.commit({"db/db.yaml": m.deployment("db", "hold"), "app/a.yaml": m.configmap("a")})
    wave = {"wave": 1, "strategy": "waitForHealthyWithTimeout", "timeout": "2s"}
    releases = [r.folder_release(kube, "db"), r.folder_release(kube, "app", waveStrategy=wave)]
    kube.apply(r.git_source(git_repo), releases)
    r.wait_held(kube, "ClusterWaveFailed")
    restart(controller)
    commit = git_repo.commit({"README": "words"})
    wait_for(lambda: commit[:7] in r.status(kube)["revision"])
    assert conditions(kube, "release", "app")["Stalled"] == "ClusterWaveFailed"
    assert "WaitingForClusterWave" not in controller.output


@pytest.mark.parametrize("limit", ["timeout", "wave", "deadline"])
def test_paused_time_counts_toward_no_limit(kube, git_repo, controller, convoy, limit):
    seconds = 4
    rule = ("waitForHealthyWithTimeout", f"{seconds}s") if limit == "wave" else ("waitForHealthy",)
    release = r.folder_release(
        kube, "app", **({"timeout": f"{seconds}s"} if limit == "timeout" else {})
    )
    release["spec"]["failurePolicy"] = {"rollback": "OnReleaseFailure"}
    if limit == "deadline":
        release["spec"]["healthAssessment"] |= {"deadline": f"{seconds}s"}
    good = git_repo.commit({"app/a.yaml": m.configmap("a", v="1")})
    kube.apply(r.git_source(git_repo), release)
    r.wait_ready(kube, commit=good)
    second = m.in_wave(m.configmap("a", v="2"), 1, *rule)
    commit = git_repo.commit({"app/a.yaml": [m.pod("gate", "hold"), second]})
    r.wait_held(kube, "WaitingForWaveHealth", commit=commit)
    kube.patch("cluster", "local", {"spec": {"paused": True}})
    assert conditions(kube, "release", "app")["Reconciling"] == "WaitingForWaveHealth"
    time.sleep(seconds)  # the limit itself
    restart(controller)
    r.wait_held(kube, "WaitingForWaveHealth", commit=git_repo.commit({"README": "words"}))
    resumed = time.time()
    convoy.run("resume", "cluster/local")
    r.wait_held(kube, "RolledBack")
    assert time.time() - resumed > 1, "what was left of the limit runs after the pause"


def test_a_label_that_is_put_back_during_a_pause_deletes_nothing(shops, kube, convoy):
    shops.push("1")
    shops.join("a", "b")
    shops.open(f.template(), f.fleet())
    shops.wait_fleet("RolledOut", healthy=2)
    convoy.run("pause", "fleet/f")
    kube.patch("cluster", "b", {"metadata": {"labels": {"left": "yes"}}})
    shops.wait_fleet("RolledOut", releases=1)
    assert "deletionTimestamp" not in kube.get("release", "f-app-b")["metadata"]
    convoy.run("resume", "fleet/f")
    wait_for(lambda: not kube.exists("release", "f-app-b"))


def test_the_approval_of_a_random_chart_outlasts_a_readme_and_a_resume(kube, git_repo, convoy):
    files = m.chart("app", {"salt.yaml": m.configmap("salt", v="{{ randAlpha 8 }}")})
    commit = git_repo.commit({f"chart/{path}": text for path, text in files.items()})
    release = m.git_release("app", kube.namespace, syncPolicy={"automatic": False}, paused=True)
    helm = {"path": "chart", "releaseNamespace": kube.namespace}
    release["spec"]["content"] = {"type": "helm", "helm": helm}
    kube.apply(r.git_source(git_repo), release)
    convoy.run("release", "sync", "app", "--wait=false")
    r.wait_held(kube, "Paused", commit=commit)
    r.wait_held(kube, "Paused", commit=git_repo.commit({"README": "words"}))
    convoy.run("resume", "release/app")
    r.wait_ready(kube)


def test_a_broken_commit_does_not_end_a_freeze_that_waits_to_be_deployed(kube, git_repo):
    first = git_repo.commit({"app/a.yaml": m.configmap("a", v="1")})
    kube.apply(r.git_source(git_repo), r.folder_release(kube, "app"))
    r.wait_ready(kube, commit=first)
    frozen = {"app/a.yaml": m.configmap("a", v="2"), "app/fleet.yaml": {"schedule": s.frozen()}}
    r.wait_held(kube, "WaitingForWindow", commit=git_repo.commit(frozen))
    r.wait_held(kube, "RenderFailed", commit=git_repo.commit({"app/a.yaml": "a: [\n"}))
    kube.kubectl("delete", "release", "app", "--wait=false")
    r.wait_held(kube, "WaitingForWindow", "stocktaking", "being deleted")
    assert kube.exists("configmap", "a")


def test_requests_made_in_an_outage_mean_what_they_meant_then(kube, git_repo, members, convoy):
    east = members[0]
    east.register("east")

    def push(version):
        return git_repo.commit({"app/a.yaml": m.configmap("a", v=version)})

    def ask_in_outage(*verbs):
        east.down()
        kube.patch("cluster", "east", {"metadata": {"annotations": {"check": str(verbs)}}})
        r.wait_held(kube, "WaitingForCluster")
        for verb in verbs:
            convoy.run("release", verb, "app", "--wait=false")
        wait_for(lambda: r.status(kube)["syncPending"])

    def come_back():
        east.up()
        kube.patch("cluster", "east", {"metadata": {"annotations": {"check": None}}})

    release = r.folder_release(kube, "app", automatic=False)
    release["spec"]["clusterRef"] = {"name": "east"}
    kube.apply(m.git_repository(git_repo.url, interval="300ms"), release)
    for version in "12":
        r.wait_held(kube, "WaitingForSync", commit=push(version))
        convoy.run("release", "sync", "app")

    push("3")
    ask_in_outage("rollback", "sync")
    come_back()
    assert "a sync was asked for" in r.wait_event(kube, "RollbackRefused")["message"]
    r.wait_data(east.kube, "a", v="3")
    r.wait_ready(kube)

    push("4")
    ask_in_outage("sync")
    unapproved = push("5")
    r.wait_fetches(git_repo, kube, 2)
    come_back()
    r.wait_held(kube, "WaitingForSync", commit=unapproved)
    assert east.kube.get("configmap", "a")["data"]["v"] == "3"


def test_the_last_edit_of_a_deleted_fleet_reaches_its_releases(shops, kube, controller):
    shops.push("1")
    shops.join("shop")
    shops.open(f.template(), f.fleet())
    shops.wait_fleet("RolledOut", healthy=1)
    controller.stop()
    kube.patch("fleet", "f", {"spec": {"deletionPolicy": {"keepWorkloads": True}}})
    kube.kubectl("delete", "fleet", "f", "--wait=false")
    controller.start()
    wait_for(lambda: not kube.exists("fleet", "f") and not kube.exists("release", "f-app-shop"))
    assert shops.tags("shop") == ["1"]


def test_a_fleet_that_is_made_again_waits_for_its_old_releases(shops, kube, convoy):
    shops.push("1")
    shops.join("shop")
    shops.open(f.template(), f.fleet())
    shops.wait_fleet("RolledOut", healthy=1)
    convoy.run("pause", "release/f-app-shop")
    kube.delete("fleet", "f")
    shops.wait_held("shop", "Paused", "being deleted")
    shops.open(f.template(), f.fleet())
    shops.wait_fleet("RollingOut", "f-app-shop", "being deleted")


def test_a_paused_fleet_holds_no_orphan_of_a_fleet_with_a_longer_name(shops, kube):
    shops.push("1")
    shops.join("shop")
    longer, other = f.fleet(), f.fleet(paused=True, templateSelector={"matchLabels": {"no": "ne"}})
    longer["metadata"]["name"] = "f-g"
    shops.open(f.template(), longer, other)
    shops.wait_tag("1", "shop")
    kube.kubectl("delete", "fleet", "f-g", "--cascade=orphan")
    shops.push("2")
    shops.wait_tag("2", "shop")
