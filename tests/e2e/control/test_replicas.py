"""Leader election and shards: one writer for each Cluster, whatever happens to a replica."""

import http.client
import json
from contextlib import closing

import pytest

from lab.wait import wait_for
from support import fleets as f
from support import manifests as m
from support import releases as r
from support import sources as s
from support.fleets import Shops
from support.remote import release_on
from support.replicas import Replica

SHORT = ("--lease-duration", "4s")
ELECT = ("--leader-elect", *SHORT)
# Long enough that a busy machine loses none.
TWO_SHARDS = ("--shards", "2", "--lease-duration", "8s")


@pytest.fixture
def replica(stopped_controller, convoy):
    started = []

    def start(*flags):
        started.append(Replica(convoy, *flags))
        return started[-1]

    yield start
    for one in started:
        if one.process.running:
            assert one.process.stop() == 0


@pytest.fixture
def pair(replica):
    """The holders of shards 0 and 1."""
    first = replica(*TWO_SHARDS)
    first.wait_shards(2)
    second = replica(*TWO_SHARDS)
    second.wait_shards(1)
    first.wait_shards(1)
    return first, second


@pytest.fixture
def shops(stopped_controller, kube, git_repo):
    with closing(Shops(kube, git_repo)) as shops:
        yield shops


def push(git_repo, value):
    return git_repo.commit({"app/one.yaml": m.configmap("one", v=value)})


def deploy(kube, git_repo):
    commit = push(git_repo, "1")
    kube.apply(*r.git_source(git_repo), r.folder_release(kube, "app"))
    r.wait_ready(kube, commit=commit)


def in_shard(cluster, number):
    return m.annotated(cluster, {"convoy.kumodo.io/shard": str(number)})


def join(shops, **shards):
    for name, number in shards.items():
        shops[name]
        shops.kube.apply(in_shard(f.cluster(name), number))


@pytest.mark.long
def test_a_dependency_in_another_shard_must_be_ready_for_the_same_commit(pair, kube, git_repo):
    def commit(tag):
        return git_repo.commit(
            {"db/db.yaml": m.deployment("db", tag), "app/one.yaml": m.configmap("one", v=tag)}
        )

    db, app = r.folder_release(kube, "db"), r.folder_release(kube, "app")
    app["spec"] |= {"clusterRef": {"name": "far"}, "dependsOn": [{"name": "db"}]}
    first = commit("1")
    clusters = [in_shard(m.cluster(), 0), in_shard(m.cluster("far"), 1)]
    kube.apply(clusters, m.git_repository(git_repo.url, interval="300ms"), app, db)
    r.wait_ready(kube, commit=first)
    r.wait_held(kube, "WaitingForDependency", "Deployment", commit=commit("hold"))
    assert kube.get("configmap", "one")["data"] == {"v": "1"}
    r.wait_ready(kube, commit=commit("2"))


@pytest.mark.long
def test_the_shards_of_a_fleet_agree_on_what_its_generator_gives(pair, shops, kube, git_repo):
    join(shops, east=0, west=1)
    git_repo.commit({f"apps/{name}/a.yaml": m.configmap(name) for name in "ab"})
    template = f.template(path="{{ .Item.path.path }}", deletionPolicy={"keepWorkloads": True})
    folders = {"source": template["spec"]["source"], "paths": [{"path": "apps/*"}]}
    shops.open(template, f.fleet(generators=[{"directories": folders}]))
    shops.wait_fleet("RolledOut", releases=4)
    git_repo.commit({"apps/a/a.yaml": None, "apps/c/a.yaml": m.configmap("c")})
    wanted = [f"f-app-apps-{name}-{site}" for name in "bc" for site in ("east", "west")]
    wait_for(lambda: kube.names("releases") == wanted)
    shops.wait_fleet("RolledOut", releases=4)
    assert shops["west"].exists("configmap", "c")


def test_a_standby_is_ready_writes_nothing_and_takes_over(replica, kube, git_repo, audit):
    leader = replica(*ELECT)
    leader.wait_shards(1)
    standby = replica(*ELECT)
    deploy(kube, git_repo)
    wait_for(lambda: standby.get("/readyz") == (200, "ok\n"))
    assert (leader.metrics()["convoy_leader"], standby.metrics()["convoy_leader"]) == (1, 0)
    assert standby.writes() == 0 < leader.writes()

    audit.mark()
    leader.process.kill()
    standby.wait_shards(1)
    r.wait_ready(kube, commit=git_repo.commit({"README": "no object changes"}))
    assert audit.writes(resource="configmaps") == []
    push(git_repo, "2")
    r.wait_data(kube, "one", v="2")
    assert kube.get("lease", "convoy-0")["spec"]["leaseTransitions"] == 1


def test_a_leader_that_is_stopped_does_not_keep_its_lease(replica):
    leader = replica("--leader-elect", "--lease-duration", "1h")
    leader.wait_shards(1)
    standby = replica("--leader-elect", "--lease-duration", "1h")
    standby.wait_shards(0)
    assert leader.process.stop() == 0
    standby.wait_shards(1)


def test_a_frozen_leader_wakes_up_and_writes_nothing(replica, kube, git_repo):
    old = replica(*ELECT)
    deploy(kube, git_repo)
    new = replica(*ELECT)
    r.wait_fetches(git_repo, kube, 1)
    written = old.writes()
    old.freeze()
    new.wait_shards(1)
    # To the old leader this is drift, and its watch tells it so the moment that it wakes.
    r.wait_ready(kube, commit=push(git_repo, "2"))
    old.thaw()
    old.process.wait_output("lost Lease convoy-0")
    r.wait_ready(kube, commit=push(git_repo, "3"))
    assert old.writes() == written


@pytest.mark.long
def test_a_leader_cut_off_from_its_lease_stops_and_comes_back(replica, kube, git_repo, fault_proxy):
    leader = replica(*ELECT, "--kubeconfig", fault_proxy.kubeconfig)
    deploy(kube, git_repo)
    held = fault_proxy.hold("PATCH .*/configmaps/one")
    git_repo.commit(
        {
            "app/one.yaml": m.configmap("one", v="2"),
            "app/two.yaml": m.in_wave(m.configmap("two", v="2"), 1),
        }
    )
    held.wait_hit()
    refused = fault_proxy.answer("PUT .*/leases/", 500, times=None)
    leader.process.wait_output("could not be renewed in time")
    held.release()
    wait_for(lambda: leader.metrics()['convoy_queue_running{kind="Release"}'] == 0)
    assert not kube.exists("configmap", "two")
    refused.release()
    r.wait_data(kube, "two", v="2")


def test_shards_divide_clusters_and_hand_them_over(pair, kube, members, git_repo):
    first, second = pair
    east, west = members
    for number, (name, member) in enumerate((("east", east), ("west", west))):
        secret, cluster = member.objects(name)
        kube.apply(secret, in_shard(cluster, number))
    files = {f"{name}/one.yaml": m.configmap("one", v="1") for name in ("east", "west")}
    git_repo.commit(files)
    kube.apply(
        m.git_repository(git_repo.url, interval="300ms"),
        *(release_on(name, kube, name) for name in ("east", "west")),
    )
    for name in ("east", "west"):
        r.wait_ready(kube, name)
    assert "Release" in first.process.output
    assert f"Release {kube.namespace}/west" not in first.process.output
    assert f"Release {kube.namespace}/east" not in second.process.output
    assert [one.metrics()['convoy_clusters{reachable="true"}'] for one in pair] == [1, 1]

    west.audit.mark()
    second.process.kill()
    first.wait_shards(2)
    r.wait_ready(kube, "west", git_repo.commit({"README": "no object changes"}))
    assert west.audit.writes() == []
    west.kube.patch("configmap", "one", {"data": {"v": "drift"}})
    r.wait_data(west.kube, "one", v="1")


def test_clusters_of_one_server_come_to_share_a_shard(pair, kube, members):
    for number in range(6):
        members[0].register(f"twin{number}")
    wait_for(lambda: [c["status"]["serverDigest"] for c in kube.items("cluster")])
    reachable = 'convoy_clusters{reachable="true"}'
    wait_for(lambda: sorted(one.metrics()[reachable] for one in pair) == [0, 6])


def test_replicas_that_divide_differently_never_work_together(replica):
    old = replica(*TWO_SHARDS)
    old.wait_shards(2)
    new = replica("--shards", "3")
    new.process.wait_output("waiting for the replicas with --shards 2 to end")
    assert new.metrics()["convoy_shards_held"] == 0
    assert old.process.stop() == 0
    new.wait_shards(3)


def test_a_stage_waits_for_a_canary_in_another_shard(pair, shops, kube, audit):
    join(shops, canary=1, main1=0, main2=1)
    shops.push("1")
    shops.open(f.template(), f.fleet(rollout=f.staged(f.stage("canary"))))
    shops.wait_fleet("RolledOut", healthy=3)

    # The canary's replica is the last to hear of the commit, and still says that it is healthy.
    shops["canary"].set_outcome("lab/web:2", "hold")
    pair[1].freeze()
    commit = shops.push("2")
    shops.wait_held("main1", "WaitingForStage", "stage canary", commit=commit)
    pair[1].thaw()
    shops.wait_tag("2", "canary")
    shops.wait_fleet("RollingOut", "f-app-canary", syncing=1, pending=2)
    assert shops.tags("main1", "main2") == ["1", "1"]
    shops["canary"].set_outcome("lab/web:2", "ok")
    shops.wait_tag("2", "main1", "main2")
    shops.wait_fleet("RolledOut", healthy=3)

    commit = shops.repo.commit(
        {"web.yaml": m.deployment("web", "3-crash", progressDeadlineSeconds=1)}
    )
    shops.wait_held("main1", "RolloutHalted", commit=commit)
    shops.wait_fleet("RolloutHalted", failed=1, pending=2)
    assert shops.tags("main1", "main2") == ["2", "2"]

    r.wait_fetches(shops.repo, kube, 20)
    audit.mark()
    r.wait_fetches(shops.repo, kube, 6)
    assert audit.writes(resource="fleets") == [], "the replicas have no more to tell"


def test_max_concurrent_holds_across_shards(pair, shops, kube):
    names = {"main1": 0, "main2": 1, "main3": 0, "main4": 1}
    join(shops, **names)
    shops.push("1")
    shops.open(f.template(), f.fleet(rollout=f.staged(f.stage("main", maxConcurrent=1))))
    shops.wait_fleet("RolledOut", healthy=4)

    shops.push("2-hold")
    done = set()
    while len(done) < len(names):
        shops.wait_fleet("RollingOut", syncing=1, healthy=len(done))

        def moving():
            return [name for name in names if shops.tags(name) == ["2-hold"] and name not in done]

        (one,) = wait_for(moving)
        for other in set(names) - done - {one}:
            shops.wait_held(other, "WaitingForSlot")
        assert moving() == [one]

        def let_go(site=shops[one]):
            pods = [p for p in site.items("pods") if "hold" in json.dumps(p["spec"]["containers"])]
            for pod in pods:
                outcome = {"metadata": {"annotations": {"convoy.lab/outcome": "ok"}}}
                site.patch("pod", pod["metadata"]["name"], outcome)
            return pods

        wait_for(let_go)
        done.add(one)
    shops.wait_fleet("RolledOut", healthy=4)


@pytest.mark.parametrize(
    "flags", [("--shards", "65"), ("--lease-duration", "10ms"), ("--lease-name", "Not/One")]
)
def test_bad_election_flags_are_refused(offline_convoy, flags):
    assert flags[0] in offline_convoy.run("controller", *flags, code=2).stderr


def test_a_shard_that_is_taken_over_never_goes_back_a_commit(pair, kube, git_repo, audit):
    first, second = pair
    push(git_repo, "1")
    source = m.git_repository(git_repo.url, interval="1h")
    kube.apply(in_shard(m.cluster(), 1), source, r.folder_release(kube, "app"))
    r.wait_ready(kube)
    # An edit has only the Release's own replica list the source again.
    commit = push(git_repo, "2")
    kube.patch("release", "app", {"spec": {"syncPolicy": r.PRUNE}})
    r.wait_ready(kube, commit=commit)

    audit.mark()
    assert second.process.stop() == 0
    wait_for(lambda: first.metrics()['convoy_releases{reason="Applied"}'] == 1)
    assert audit.writes(resource="configmaps") == []


def test_a_push_that_reaches_the_standby_is_relayed(replica, kube, git_repo):
    replica("--leader-elect").wait_shards(1)
    standby = replica("--leader-elect", "--listen", "127.0.0.1:0")
    push(git_repo, "1")
    source = s.git_repository(git_repo.url, interval="1h", webhook={"secretRef": s.CREDENTIAL})
    kube.apply(s.credentials(kube), m.cluster(), source, r.folder_release(kube, "app"))
    r.wait_ready(kube)
    push(git_repo, "2")
    with closing(http.client.HTTPConnection(standby.address("listening on"), timeout=30)) as hook:
        headers = {"X-Gitlab-Event": "Push Hook", "X-Gitlab-Token": s.MARKER}
        hook.request("POST", f"/hooks/git/{kube.namespace}/repo", "{}", headers)
        assert hook.getresponse().status == 202
    r.wait_data(kube, "one", v="2")


def test_a_cluster_moves_only_when_its_holder_has_let_go(pair, kube, git_repo):
    first, second = pair
    commit = push(git_repo, "1")
    source = m.git_repository(git_repo.url, interval="300ms")
    kube.apply(in_shard(m.cluster(), 1), source, r.folder_release(kube, "app"))
    r.wait_ready(kube, commit=commit)

    second.freeze()
    kube.apply(in_shard(m.cluster(), 0))
    push(git_repo, "2")
    r.wait_fetches(git_repo, kube, 3)
    assert kube.get("configmap", "one")["data"] == {"v": "1"}
    second.thaw()
    r.wait_data(kube, "one", v="2")
    wait_for(lambda: first.metrics()['convoy_releases{reason="Applied"}'] == 1)
    assert kube.get("cluster", "local")["status"]["shard"] == {"number": 0, "of": 2}
