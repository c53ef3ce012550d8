"""Staged rollouts: nothing reaches a stage before the earlier ones have been healthy with it."""

import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from lab.prometheus import Prometheus
from lab.serving import serve_http
from lab.wait import wait_for
from support import fleets as f
from support import manifests as m
from support import releases as r

CANARY_FIRST = f.staged(f.stage("canary"))
CRASHES = m.deployment("web", "3-crash", progressDeadlineSeconds=1)
WAITS_FOR_CANARY = ("WaitingForStage", "stage canary", "to be healthy")


def deployment_writes(audit, site):
    return audit.writes(resource="deployments", namespace=site.namespace)


def test_three_real_clusters(shops, kube, audit, members):
    east, west = members
    sites = [kube, east.kube, west.kube]

    def tags():
        return [f.image_tag(site) for site in sites]

    shops.push("1")
    shops.open(
        f.cluster("canary"),
        *east.objects("east"),
        *west.objects("west"),
        f.template(place=kube.namespace),
        f.fleet(
            rollout=CANARY_FIRST,
            healthAssessment=f.RULES | {"deadline": "10m"},
            failurePolicy={"rollback": "OnReleaseFailure"},
        ),
    )
    shops.wait_fleet("RolledOut", healthy=3)

    kube.set_outcome("lab/web:2", "hold")
    good = shops.push("2")
    wait_for(lambda: f.image_tag(kube) == "2")
    for name in ("east", "west"):
        shops.wait_held(name, *WAITS_FOR_CANARY, commit=good)
    assert tags() == ["2", "1", "1"]
    kube.set_outcome("lab/web:2", "ok")
    wait_for(lambda: tags() == ["2", "2", "2"])
    shops.wait_fleet("RolledOut", healthy=3)

    for member in members:
        member.audit.mark()
    bad_commit = shops.repo.commit({"web.yaml": CRASHES})
    shops.wait_held("canary", "RolledBack", commit=bad_commit)
    for name in ("east", "west"):
        shops.wait_held(name, "RolloutHalted", commit=bad_commit)
    shops.wait_fleet("RolloutHalted", "f-app-canary", failed=1, pending=2)
    assert tags() == ["2", "2", "2"]
    assert [member.audit.writes() for member in members] == [[], []]

    west.down()
    shut = {"cron": f"0 {(datetime.now(UTC).hour + 12) % 24} * * *", "duration": "1h"}
    kube.patch("cluster", "west", {"spec": {"deploymentSchedule": shut}})
    shops.wait_held("west", "WaitingForCluster")
    fix = shops.push("4")
    wait_for(lambda: tags() == ["4", "4", "2"])
    shops.wait_fleet("Incomplete", "f-app-west", healthy=2, skipped=1)

    west.up()
    shops.wait_held("west", "WaitingForWindow", commit=fix)
    assert west.audit.writes() == []
    # A cron line has only minutes, so a freeze sets the second at which the window opens.
    now = datetime.now(UTC).replace(microsecond=0)
    opening = now + timedelta(seconds=3)
    freeze = {"from": (now - timedelta(hours=1)).isoformat(), "to": opening.isoformat()}
    schedule = {"cron": "* * * * *", "freezes": [freeze]}
    kube.patch("cluster", "west", {"spec": {"deploymentSchedule": schedule}})
    shops.wait_fleet("RolledOut", healthy=3)
    assert tags() == ["4", "4", "4"]
    assert west.audit.writes()[0].received >= opening.timestamp()


def test_a_canary_that_goes_down_in_its_soak_holds(shops, kube, members):
    remote = members[0]
    shops.push("1")
    shops.join("canary", "shop")
    remote.lab.create_namespace(f"{kube.namespace}-far")
    shops.open(
        *remote.objects("far", {"stage": "canary"}),
        f.template(),
        f.fleet(rollout=f.staged(f.stage("canary", soak="1h"))),
    )
    shops.wait_fleet("WaitingForStage", "to soak", healthy=2)
    remote.down()
    kube.patch("cluster", "far", {"metadata": {"annotations": {"check": "now"}}})
    shops.wait_held("far", "WaitingForCluster")
    kube.patch("fleet", "f", {"spec": {"rollout": CANARY_FIRST}})
    shops.wait_fleet("RollingOut", "f-app-far", syncing=1)
    assert not shops["shop"].exists("deployment", "web")
    remote.up()
    shops.wait_fleet("RolledOut", healthy=3)


def test_a_template_edit_and_a_joining_cluster_wait(shops, kube, controller):
    shops.repo.commit({f"v{tag}/web.yaml": m.deployment("web", tag) for tag in "12"})
    shops.join("canary", "shop1")
    shops.open(f.template(path="v1"), f.fleet(rollout=CANARY_FIRST))
    status = shops.wait_fleet("RolledOut", healthy=2)
    assert [(s["name"], s["clusters"]) for s in status["stages"]] == [("canary", 1), ("rest", 1)]

    shops["canary"].set_outcome("lab/web:2", "hold")
    kube.apply(f.template(path="v2"))
    shops.wait_tag("2", "canary")
    controller.kill()
    shops.join("shop2")
    controller.start()
    for name in ("shop1", "shop2"):
        shops.wait_held(name, *WAITS_FOR_CANARY)
    assert shops.tags("shop1") == ["1"]
    assert not shops["shop2"].exists("deployment", "web")
    shops["canary"].set_outcome("lab/web:2", "ok")
    shops.wait_tag("2", "shop1", "shop2")


def test_values_are_staged_whoever_reads_them_first(shops, kube, audit):
    def set_tag(tag):
        kube.apply(m.configmap("values", **{"values.yaml": f"tag: '{tag}'"}))

    def reads_every(name, interval):
        kube.patch("cluster", name, {"spec": {"metadata": {"interval": interval}}})

    shops.repo.commit(m.chart("web", {"web.yaml": m.deployment("web", "{{ .Values.tag }}")}))
    values = [{"type": "configMap", "configMap": {"name": "values"}}]
    helm = {"releaseName": "web", "releaseNamespace": f.PLACE, "values": values}
    policy = {"interval": "{{ .Cluster.metadata.interval }}"}
    set_tag("1")
    shops.join("canary", interval="1h")
    shops.join("shop", interval="500ms")
    template = f.template(content={"type": "helm", "helm": helm}, syncPolicy=policy)
    shops.open(template, f.fleet(rollout=CANARY_FIRST))
    shops.wait_fleet("RolledOut", healthy=2)

    audit.mark()
    set_tag("2-hold")
    shops.wait_tag("2-hold", "canary")
    shops.wait_held("shop", *WAITS_FOR_CANARY)

    # Now only the canary sees them taken back, while the shop holds a render of the bad ones.
    reads_every("shop", "1h")
    reads_every("canary", "500ms")
    wait_for(lambda: kube.get("release", "f-app-shop")["spec"]["syncPolicy"]["interval"] == "1h")
    shops.wait_held("shop", *WAITS_FOR_CANARY)
    set_tag("1")
    shops.wait_fleet("RolledOut", healthy=2)
    assert shops.tags("canary", "shop") == ["1", "1"]
    assert deployment_writes(audit, shops["shop"]) == []


def test_max_concurrent_and_the_failure_budget(shops, kube, controller):
    names = ("shop1", "shop2", "shop3")

    def having(tag):
        return [name for name in names if shops.tags(name) == [tag]]

    shops.push("1")
    shops.join(*names)
    rollout = f.staged(f.stage("shop", maxConcurrent=1), maxFailures=1)
    shops.open(f.template(), f.fleet(rollout=rollout))
    shops.wait_fleet("RolledOut", healthy=3)

    for name in names:
        shops[name].set_outcome("lab/web:2", "hold")
    commit = shops.push("2")
    (first,) = wait_for(lambda: having("2"))
    controller.kill()
    controller.start()
    r.wait_fetches(shops.repo, kube, 3)
    for name in set(names) - {first}:
        shops.wait_held(name, "WaitingForSlot", commit=commit)
    assert having("2") == [first]

    for name in names:
        shops[name].set_outcome("lab/web:2", "ok")
    shops.wait_tag("2", *names)

    shops.repo.commit({"web.yaml": CRASHES})
    shops.wait_fleet("RolloutHalted", "2 clusters failed", failed=2, pending=1)
    (spared,) = having("2")
    shops.wait_held(spared, "RolloutHalted")

    shops.repo.git("revert", "--no-edit", "HEAD")
    shops.wait_fleet("RolledOut", healthy=3)
    assert having("2") == list(names)


def test_a_soak_outlives_a_restart_and_begins_again_after_ill_health(
    shops, kube, controller, audit
):
    def soak(duration):
        rollout = f.staged(f.stage("canary", soak=duration))
        kube.patch("fleet", "f", {"spec": {"rollout": rollout}})

    def soaks_until():
        status = shops.wait_fleet("WaitingForStage", "to soak")
        return datetime.fromisoformat(status["waitingUntil"]).timestamp()

    shops.push("1")
    shops.join("canary", "shop")
    shops.open(f.template(), f.fleet(rollout=f.staged(f.stage("canary", soak="1h"))))
    first_end = soaks_until()

    shops["canary"].set_outcome("lab/web", "hold")
    shops.wait_fleet("RollingOut", healthy=0)
    wait_for(lambda: time.time() > first_end - 3600 + 3)
    recovered = time.time()
    shops["canary"].set_outcome("lab/web", "ok")
    end = soaks_until()
    assert end >= recovered + 3600 - 1

    controller.kill()
    wait_for(lambda: time.time() > end - 3600 + 3)
    soak("2h")
    controller.start()
    assert abs(soaks_until() - (end + 3600)) <= 2

    seconds = int(time.time() - recovered) + 3
    soak(f"{seconds}s")
    shops.wait_fleet("RolledOut", healthy=2)
    assert deployment_writes(audit, shops["shop"])[0].received >= recovered + seconds


def test_a_pinned_or_missing_canary_and_a_pause_hold(shops, kube, convoy):
    shops.push("1")
    shops.join("canary", "shop")
    shops.open(f.template(), f.fleet(rollout=CANARY_FIRST))
    shops.wait_fleet("RolledOut", healthy=2)

    convoy.run("release", "pin", "f-app-canary", "--reason", "audit")
    commit = shops.push("2")
    shops.wait_held("shop", *WAITS_FOR_CANARY, commit=commit)
    shops.wait_fleet("RollingOut", skipped=1, pending=1)

    kube.patch("cluster", "canary", {"metadata": {"labels": {"stage": "typo"}}})
    shops.wait_held("shop", "WaitingForStage", "selects no Cluster")
    kube.patch("cluster", "canary", {"metadata": {"labels": {"stage": "canary"}}})

    convoy.run("pause", "fleet/f", "--reason", "sale")
    shops.wait_fleet("Paused", "sale")
    kube.patch("release", "f-app-canary", {"pin": None})
    shops.wait_held("canary", "Paused", "Fleet", commit=commit)
    assert shops.tags("canary", "shop") == ["1", "1"]
    convoy.run("resume", "fleet/f")
    shops.wait_tag("2", "canary", "shop")


@pytest.mark.long
def test_a_prometheus_query_holds_between_stages(shops, kube, tmp_path):
    def ask(query):
        kube.patch("fleet", "f", {"spec": {"rollout": {"prometheus": {"query": query}}}})

    with closing(Prometheus(tmp_path / "prometheus")) as prometheus:
        shops.push("1")
        shops.join("canary", "shop")
        check = {"url": prometheus.url, "query": "absent_metric < 1", "interval": "200ms"}
        shops.open(f.template(), f.fleet(rollout=CANARY_FIRST | {"prometheus": check}))
        shops.wait_held("shop", "WaitingForStage", "Prometheus does not answer")
        prometheus.start()
        shops.wait_held("shop", "WaitingForStage", "no data")
        prometheus.set("errors", 0.5)
        for query, trouble in {
            "errors <": "parse error",
            "errors < bool 0.1": "gives 0",
            "errors[1m]": "matrix",
            "errors * NaN": "gives NaN",
            "scalar(errors) - 0.5": "0 or NaN",
            "errors < 0.1": "no data",
        }.items():
            ask(query)
            shops.wait_held("shop", "WaitingForStage", trouble)
        assert not shops["shop"].exists("deployment", "web")
        prometheus.set("errors", 0)
        shops.wait_fleet("RolledOut", healthy=2)

        prometheus.stop()
        commit = shops.push("2")
        shops.wait_held("shop", "WaitingForStage", "does not answer", commit=commit)
        assert shops.tags("canary", "shop") == ["2", "1"]


def test_a_query_carries_its_token_and_never_shows_it(shops, kube, controller):
    def guarded(exchange):
        holds = b'{"status":"success","data":{"resultType":"scalar","result":[0,"1"]}}'
        if exchange.headers["Authorization"] == "Bearer marker-right":
            exchange.reply(200, holds)
        else:
            exchange.reply(401, b"Unauthorized")

    with closing(serve_http(guarded)) as server:
        shops.push("1")
        shops.join("canary", "shop")
        kube.apply(m.secret("prometheus", other="marker-other"))
        check = {
            "url": f"http://127.0.0.1:{server.port}",
            "query": "1",
            "interval": "200ms",
            "tokenRef": {"name": "prometheus", "key": "token"},
        }
        shops.open(f.template(), f.fleet(rollout=CANARY_FIRST | {"prometheus": check}))
        shops.wait_held("shop", "WaitingForStage", "has no key token")
        kube.apply(m.secret("prometheus", token="marker-wrong"))
        shops.wait_held("shop", "WaitingForStage", "HTTP 401")
        assert "marker" not in str([kube.items(kind) for kind in ("fleets", "releases", "events")])
        kube.apply(m.secret("prometheus", token="marker-right\n"))
        shops.wait_fleet("RolledOut", healthy=2)
    assert "marker" not in controller.output


def test_a_sync_that_has_begun_finishes_while_a_newer_one_waits_for_its_stage(shops):
    def push(tag):
        later = m.in_wave(m.configmap("later", v=tag), 1, "waitForHealthy")
        return shops.repo.commit({"app.yaml": [m.deployment("web", tag), later]})

    push("1")
    shops.join("canary")
    shops.open(f.template(), f.fleet(rollout=CANARY_FIRST))
    shops.wait_fleet("RolledOut", healthy=1)
    shops["shop"].set_outcome("lab/web:1", "hold")
    shops.join("shop")
    shops.wait_held("shop", "WaitingForWaveHealth")

    shops["canary"].set_outcome("lab/web:2", "hold")
    shops.wait_held("shop", *WAITS_FOR_CANARY, commit=push("2"))
    shops["shop"].set_outcome("lab/web:1", "ok")
    wait_for(lambda: shops["shop"].get("configmap", "later")["data"] == {"v": "1"})
    shops.wait_held("shop", *WAITS_FOR_CANARY)
    assert shops.tags("shop") == ["1"]
