"""A Release for each folder, file or element, and the order among a Fleet's templates."""

import pytest

from lab.wait import wait_for
from support import fleets as f
from support import manifests as m
from support import releases as r

SOURCE = f.template()["spec"]["source"]


def paths(kind, pattern):
    return {kind: {"source": SOURCE, "paths": [{"path": pattern}]}}


def folder(name):
    return {f"apps/{name}/a.yaml": m.configmap(name)}


def wait_releases(kube, *names):
    wait_for(lambda: kube.names("releases") == sorted(names), f"the Releases {names}")


def test_releases_follow_the_folders_of_a_source_up_to_a_guard(shops, kube, git_repo, convoy):
    shops.join("east")
    git_repo.commit(folder("a") | folder("b") | {"extra/a.yaml": m.configmap("extra")})
    template = f.template(path="{{ .Item.path.path }}")
    template["releaseMetadata"] = {
        "name": "{{ .Item.path.basename }}",
        "labels": {"folder": "{{ .Item.path.segments.0 }}"},
    }
    generators = [paths("directories", "apps/*"), paths("directories", "extra")]
    shops.open(template, f.fleet(generators=generators))
    shops.wait_fleet("RolledOut", releases=3)
    assert len(kube.items("releases", "folder=apps")) == 2

    git_repo.commit(folder("c") | {"apps/a/a.yaml": None})
    wait_releases(kube, "b", "c", "extra")
    wait_for(lambda: shops["east"].exists("configmap", "c"))
    assert not shops["east"].exists("configmap", "a")

    git_repo.commit({"extra/a.yaml": None})
    shops.wait_fleet("MassPrune", "generators", "1 of its 3")
    assert shops["east"].exists("configmap", "extra")
    convoy.run("fleet", "prune", "f", "--allow-mass-prune")
    wait_releases(kube, "b", "c")


def test_a_broken_file_or_a_lost_source_deletes_nothing(shops, kube, git_repo):
    shops.join("east")
    files = {f"teams/{name}.yaml": f"name: {name}\nwave: 0\n" for name in "abc"}
    git_repo.commit(files | folder("a") | folder("b") | folder("c"))
    policy = {"waveStrategy": {"wave": "{{ .Item.wave | int }}"}}
    template = f.template(path="apps/{{ .Item.name }}", syncPolicy=policy)
    shops.open(template, f.fleet(generators=[paths("files", "teams/*.yaml")]))
    shops.wait_fleet("RolledOut", releases=3)
    names = kube.names("releases")
    assert names == [f"f-app-teams-{name}-east" for name in "abc"]

    changed = {"apps/b/a.yaml": m.configmap("b", v="2")}
    git_repo.commit(changed | {"teams/a.yaml": "name: [\n", "teams/c.yaml": None})
    shops.wait_fleet("Invalid", "teams/a.yaml:")
    r.wait_data(shops["east"], "b", v="2")
    assert kube.names("releases") == names

    kube.delete("gitrepository", SOURCE["gitRepository"]["name"])
    shops.wait_fleet("SourceFailed", "does not exist")
    assert kube.names("releases") == names
    git_repo.commit({"teams/a.yaml": files["teams/a.yaml"]})
    shops.open()
    wait_releases(kube, *names[:2])


def test_a_template_depends_on_its_sibling_for_the_same_cluster_and_item(shops, kube, git_repo):
    shops.join("east", "west")
    git_repo.commit(folder("app") | {"east/db.yaml": m.deployment("db"), "west/db.yaml": "a: [\n"})
    shops.open(
        f.template("db", "{{ .Cluster.name }}"),
        f.template("app", "apps/app", dependsOn=[{"name": "db"}]),
        f.fleet(generators=[{"list": {"elements": [{"name": "one"}]}}]),
    )
    r.wait_ready(kube, "f-app-one-east")
    r.wait_held(kube, "WaitingForDependency", "f-db-one-west to be Ready", name="f-app-one-west")
    assert not shops["west"].exists("configmap", "app")


@pytest.mark.long
def test_a_new_item_goes_through_the_stages_and_a_fault_holds_them_all(shops, kube, git_repo):
    shops.join("canary", "prod")
    git_repo.commit({"teams/a.yaml": "name: a", "apps/a/a.yaml": m.deployment("a")})
    fleet = f.fleet(generators=[paths("files", "teams/*")], rollout=f.staged(f.stage("canary")))
    shops.open(f.template(path="apps/{{ .Item.name }}"), fleet)
    shops.wait_fleet("RolledOut", releases=2)
    git_repo.commit({"teams/b.yaml": "name: b", "apps/b/b.yaml": m.deployment("b", "hold")})
    r.wait_held(kube, "WaitingForStage", "canary", name="f-app-teams-b-prod")
    git_repo.commit({"teams/b.yaml": "[", "apps/a/a.yaml": m.deployment("a", "2")})
    shops.wait_fleet("Invalid", "teams/b.yaml")
    r.wait_held(kube, "WaitingForStage", "its status says why", name="f-app-teams-a-canary")
    assert not shops["prod"].exists("deployment", "b")


def test_a_renamed_folder_that_does_not_render_keeps_its_objects(shops, kube, git_repo):
    shops.join("east")
    git_repo.commit(folder("a") | folder("b") | folder("c"))
    template = f.template(path="{{ .Item.path.path }}")
    template["releaseMetadata"] = {"name": "{{ .Item.path.basename }}"}
    shops.open(template, f.fleet(generators=[paths("directories", "apps/*")]))
    shops.wait_fleet("RolledOut", releases=3)
    uid = shops["east"].uid("configmap", "a")
    moved = {"apps/a/a.yaml": None, "apps/new/a.yaml": m.configmap("a")}
    git_repo.commit(moved | {"apps/new/b.yaml": "kind: ["})
    r.wait_held(kube, "WaitingForReleases", "/new", "broke its render", name="a")
    git_repo.commit({"apps/new/b.yaml": None})
    wait_releases(kube, "b", "c", "new")
    r.wait_ready(kube, "new")
    assert shops["east"].uid("configmap", "a") == uid
