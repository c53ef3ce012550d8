"""The Releases that a Fleet makes from its templates and Clusters."""

from lab.wait import wait_for
from support import fleets as f
from support import manifests as m
from support import releases as r


def put(key, value):
    patch = {"op": "add", "path": f"/data/{key}", "value": value}
    target = {"group": "", "version": "v1", "kind": "ConfigMap"}
    return {"type": "jsonPatch", "target": target, "patches": [patch]}


def open_with_configmap(shops, *names, **fleet):
    shops.repo.commit({"app.yaml": m.configmap("app", base="1")})
    shops.join(*names)
    shops.open(f.template(), f.fleet(**fleet))
    shops.wait_fleet("RolledOut", healthy=len(names))


def test_placeholders_defaults_and_faults(shops, kube, controller, audit):
    hostile = '"}, x: [\n{{ .Cluster.name }} $(id) %s \\ é'
    shops.repo.commit({"app.yaml": m.configmap("app", base="1")})
    shops.join("shop1", note=hostile)
    text = "{{ .Cluster.labels.stage }}:{{.Cluster.metadata.note}}"
    template = f.template(retentionPolicy={"keepHistory": 3})
    template["mutations"] = [put("note", text), put("by", "template")]
    fleet = f.fleet(
        rollout=f.staged(f.stage("shop")),
        syncPolicy=r.PRUNE,
        retentionPolicy={"keepHistory": 7},
        commonMutations=[put("by", "fleet")],
    )
    shops.open(template, fleet)
    r.wait_data(shops["shop1"], "app", base="1", note=f"shop:{hostile}", by="fleet")
    spec = kube.get("release", "f-app-shop1")["spec"]
    assert spec["syncPolicy"]["prune"]["orphaned"]
    assert spec["retentionPolicy"]["keepHistory"] == 3

    shops.join("shop2")
    shops.wait_fleet("Invalid", "Cluster shop2", "note")
    shops.repo.commit({"app.yaml": m.configmap("app", base="2")})
    r.wait_data(shops["shop1"], "app", base="2", note=f"shop:{hostile}", by="fleet")
    shops.join("shop2", note="plain")
    shops.wait_fleet("RolledOut", healthy=2)

    audit.mark()
    kube.apply(template | {"mutations": [put("note", "{{ .Cluster.labels.none }}")]})
    shops.wait_fleet("Invalid", "ReleaseTemplate app", "none")
    kube.apply(template | {"spec": template["spec"] | {"failurePolicy": {"rollback": "Maybe"}}})
    shops.wait_fleet("Invalid", "f-app-shop1", "failurePolicy.rollback")
    kube.apply(template)
    shops.wait_fleet("RolledOut", healthy=2)
    assert audit.writes(resource="configmaps") == []

    r.wait_fetches(shops.repo, kube, 3)
    controller.stop()
    audit.mark()
    controller.start()
    r.wait_fetches(shops.repo, kube, 8)
    assert audit.writes() == []


def test_all_at_once_waits_for_no_cluster(shops):
    shops.push("hold")
    shops.join("shop1", "shop2")
    shops.open(f.template(), f.fleet())
    shops.wait_fleet("RollingOut", syncing=2)
    assert shops.tags("shop1", "shop2") == ["hold", "hold"]


def test_renames_keep_objects_and_leaving_deletes_them(shops, kube):
    open_with_configmap(shops, "canary", "shop", rollout=f.staged(f.stage("canary")))

    def uids():
        return [shops[name].uid("configmap", "app") for name in ("canary", "shop")]

    def wait_releases(*names):
        wait_for(lambda: kube.names("releases") == list(names))
        shops.wait_fleet("RolledOut", healthy=len(names))

    before = uids()
    kube.delete("releasetemplate", "app")
    shops.wait_fleet("MassPrune")
    kube.apply(f.template("new", place="{{ .Cluster.namespace }}-{{ .Cluster.labels.stage }}"))
    wait_releases("f-new-canary", "f-new-shop")
    assert uids() == before

    kube.apply(f.cluster("shop2"))
    kube.patch("cluster", "shop", {"metadata": {"labels": {"left": "yes"}}})
    wait_releases("f-new-canary", "f-new-shop2")
    assert uids() == before

    kube.patch("cluster", "shop2", {"metadata": {"labels": {"left": "yes"}}})
    wait_releases("f-new-canary")
    assert not shops["shop"].exists("configmap", "app")


def test_a_renamed_remote_cluster_keeps_its_objects(shops, kube, members):
    remote = members[0]
    shops.repo.commit({"app.yaml": m.configmap("app")})
    shops.open(*remote.objects("old"), f.template(place=kube.namespace), f.fleet())
    shops.wait_fleet("RolledOut", healthy=1)
    before = remote.kube.uid("configmap", "app")
    remote.register("new")
    kube.wait_condition("cluster", "new", "Ready")
    kube.patch("cluster", "old", {"metadata": {"labels": {"left": "yes"}}})
    wait_for(lambda: kube.names("releases") == ["f-app-new"])
    r.wait_ready(kube, "f-app-new")
    assert remote.kube.uid("configmap", "app") == before


def test_a_release_that_is_edited_deleted_or_taken(shops, kube, audit):
    shops.repo.commit({"other/app.yaml": m.configmap("stray")})
    shops.repo.commit({"app/app.yaml": m.configmap("app")})
    shops.join("canary", "shop1", "shop2")
    taken = m.git_release("f-app-shop1", kube.namespace, ("nowhere",))
    shops.open(taken, f.template(path="app"), f.fleet(rollout=f.staged(f.stage("canary"))))
    shops.wait_fleet("Invalid", "f-app-shop1", "not this Fleet's", healthy=2)
    assert kube.get("release", "f-app-shop1")["spec"]["clusterRef"]["name"] == "local"

    audit.mark()
    edit = {"content": {"manifests": {"paths": ["other"]}}, "paused": False}
    kube.patch("release", "f-app-shop2", {"spec": edit})

    def restored():
        spec = kube.get("release", "f-app-shop2")["spec"]
        return spec["content"]["manifests"]["paths"] == ["app"] and spec

    assert wait_for(restored)["paused"] is False
    r.wait_ready(kube, "f-app-shop2")
    assert audit.writes(resource="configmaps") == []

    before = kube.uid("release", "f-app-shop2")
    kube.delete("release", "f-app-shop1")
    kube.delete("release", "f-app-shop2")
    wait_for(lambda: kube.uid("release", "f-app-shop2") != before)
    shops.wait_fleet("RolledOut", healthy=3)
    assert shops["shop2"].exists("configmap", "app")


def test_the_mass_prune_guard_and_deleting_the_fleet(shops, kube, convoy):
    def select(labels):
        kube.patch("fleet", "f", {"spec": {"clusterSelector": {"matchLabels": labels}}})

    open_with_configmap(shops, "shop1", "shop2")
    select({"stage": "typo"})
    shops.wait_fleet("MassPrune", "2 of its 2")
    assert kube.names("releases") == ["f-app-shop1", "f-app-shop2"]
    convoy.run("fleet", "prune", "f", "--allow-mass-prune")
    shops.wait_fleet("NoReleases")
    shops["shop1"].wait_gone("configmap", "app")

    select({"stage": "shop"})
    shops.wait_fleet("RolledOut", healthy=2)
    select({"stage": "typo"})
    shops.wait_fleet("MassPrune")

    kube.delete("fleet", "f")
    # Kubernetes' garbage collector looks for new kinds only every 30 seconds.
    wait_for(lambda: not kube.names("releases"), timeout=60)
    assert not shops["shop2"].exists("configmap", "app")


def test_losing_most_of_a_large_fleet_is_held_too(shops, kube):
    def select(key, operator, *values):
        expression = {"key": key, "operator": operator, "values": list(values)}
        kube.patch("fleet", "f", {"spec": {"clusterSelector": {"matchExpressions": [expression]}}})

    open_with_configmap(shops, "canary", "depot", *(f"shop{n}" for n in range(10)))
    select("stage", "In", "canary")
    shops.wait_fleet("MassPrune", "11 of its 12")
    assert len(kube.names("releases")) == 12

    select("stage", "NotIn", "shop")
    shops.wait_fleet("RolledOut", healthy=2)
    wait_for(lambda: kube.names("releases") == ["f-app-canary", "f-app-depot"])
