"""`convoy plan` with a cluster: what a commit would change, whether, and when."""

import json
import time

from lab.files import write_files
from lab.wait import wait_for
from support import fleets as f
from support import flux, schedules, updates
from support import manifests as m
from support import plans as p
from support import releases as r


def test_a_rollout_over_three_clusters_goes_as_planned(
    convoy, controller, shops, kube, audit, members
):
    east, west = members
    audits = {"canary": audit, "east": east.audit, "west": west.audit}
    sites = {"canary": kube, "east": east.kube, "west": west.kube}
    files = {name + ".yaml": m.configmap(name, v="1") for name in ("edited", "gone", "same")}
    shops.repo.commit(files)
    rollout = f.staged(f.stage("canary", soak="4s"))
    shops.open(
        f.cluster("canary"),
        *east.objects("east"),
        *west.objects("west"),
        f.template(place=kube.namespace),
        f.fleet(rollout=rollout, syncPolicy=r.PRUNE),
    )
    shops.wait_fleet("RolledOut", healthy=3)
    change = {"edited.yaml": m.configmap("edited", v="2"), "new.yaml": m.configmap("new")}
    p.propose(shops.repo, change | {"gone.yaml": None})
    for name, seconds in (("canary", 8), ("west", 17)):
        window = schedules.opened() | schedules.frozen(schedules.soon(seconds))
        kube.patch("cluster", name, {"spec": {"deploymentSchedule": window}})

    controller.stop()
    for each in audits.values():
        each.mark()
    report = p.plan(convoy)
    assert [each.writes() for each in audits.values()] == [[], [], []]
    controller.start()
    p.merge(shops.repo)
    wait_for(lambda: west.kube.exists("configmap", "new"), timeout=60)
    shops.wait_fleet("RolledOut", healthy=3)

    assert [each["after"] for each in report["releases"]] == [
        "WaitingForWindow",
        "WaitingForStage",
        "WaitingForWindow",
    ]
    for release in report["releases"]:
        name = release["cluster"]
        writes = [w for w in audits[name].writes() if w.resource == "configmaps"]
        assert {f"ConfigMap/{w.name}" for w in writes} == set(p.actions(release))
        assert abs(writes[0].received - p.instant(release["startsAt"])) <= 2, name
        for step in release["steps"]:
            if "after" in step:
                assert sites[name].get("configmap", step["name"]).get("data") == step["after"].get(
                    "data"
                )
        assert not sites[name].exists("configmap", "gone")
    assert not p.plan(convoy, code=0)["changed"]


def test_equal_diffs_are_shown_once_and_the_odd_one_stands_out(convoy, shops, kube):
    names = ("canary", "prod1", "prod2", "prod3")
    shops.join(*names)
    own = {f"{name}/own.yaml": m.configmap("own", v="1") for name in names}
    shops.repo.commit(
        own | {"all/web.yaml": m.deployment("web"), "all/s.yaml": m.secret("s", a="old-1")}
    )
    template = f.template()
    template["spec"]["content"]["manifests"]["paths"] = ["all", "{{ .Cluster.name }}"]
    query = {"url": "http://127.0.0.1:9", "query": "up"}
    shops.open(template, f.fleet(syncPolicy=r.PRUNE))
    shops.wait_fleet("RolledOut", healthy=4)
    stages = f.stage("canary", soak="2h"), f.stage("prod", approval=True, maxConcurrent=1)
    kube.patch("fleet", "f", {"spec": {"rollout": f.staged(*stages, prometheus=query)}})
    shops.wait_fleet("RolledOut", healthy=4)
    hostile = "```\n@everyone <img src=x> [a](b)\n/merge\n````"
    hook = m.annotated(m.job("migrate"), {"argocd.argoproj.io/hook": "PreSync"})
    files = {"all/web.yaml": m.deployment("web", "2"), "all/s.yaml": m.secret("s", a="new-2")}
    p.propose(
        shops.repo, files | {"all/job.yaml": hook, "prod2/own.yaml": m.configmap("own", v=hostile)}
    )

    at = ("--at", "2031-01-06T09:00:00Z")
    text = convoy.run(
        "plan", "--source=repo", "--revision=change", *at, code=1, env={"TZ": "UTC"}
    ).stdout
    assert "4 Releases would change on 4 clusters" in text
    assert "the same on 3 clusters: canary, prod1, prod3" in text
    assert "DIFFERS on prod2" in text
    assert text.count('"lab/web:1" -> "lab/web:2"') == 2
    first = text[: text.index("the same on")]
    assert all(word in first for word in ("changes Secret", "restarts the Pods", "runs the hook"))
    assert "canary Mon 06 Jan 09:00; prod1 Mon 06 Jan 11:00;" in text
    assert "if approved, if the query passes" in text
    assert "old-1" not in text and "new-2" not in text

    markdown = p.run(convoy, "-o", "markdown").stdout
    inside = markdown[markdown.index("`````diff") + 1 : markdown.index("`````\n")]
    assert "@everyone" in inside and "/merge" in inside
    assert "@everyone" not in markdown.replace(inside, "")


def test_verdicts_and_exit_codes(convoy, controller, kube, git_repo, members):
    many = {f"many/{n}.yaml": m.configmap(f"c{n}") for n in range(12)}
    files = {f"{name}/a.yaml": m.configmap(name) for name in ("bad", "far", "held", "broken")}
    git_repo.commit(many | files | {"broken/a.yaml": "a: ["})
    far = r.folder_release(kube, "far")
    far["spec"]["clusterRef"]["name"] = "east"
    releases = [r.folder_release(kube, name, **r.PRUNE) for name in ("many", "bad", "broken")]
    held = r.folder_release(kube, "held", automatic=False)
    kube.apply(*r.git_source(git_repo), *members[0].objects("east"), far, held, *releases)
    for name in ("many", "bad", "far"):
        r.wait_ready(kube, name)
    r.wait_held(kube, "RenderFailed", name="broken")
    r.wait_held(kube, "WaitingForSync", name="held")
    members[0].down()

    # What was broken, held or away before is not this commit's doing.
    p.propose(git_repo, {"README.md": "words"})
    report = p.plan(convoy, code=0)
    assert [each["changed"] for each in report["releases"]] == [False] * 5

    p.propose(git_repo, {"far/a.yaml": m.configmap("far", v="2")})
    unreached = p.by_name(p.plan(convoy, code=2))["far"]
    assert (unreached["changed"], unreached["checked"]) == (None, False)
    assert "far is not checked" in p.run(convoy, code=2).stdout

    p.propose(git_repo, {"bad/a.yaml": m.service("bad", port=99999)})
    refused = p.by_name(p.plan(convoy, code=2))["bad"]
    assert "99999" in refused["message"] and "startsAt" not in refused

    p.propose(git_repo, dict.fromkeys(list(many)[1:]))
    assert p.by_name(p.plan(convoy, code=3))["many"]["reason"] == "MassPrune"

    p.propose(git_repo, {"held/a.yaml": m.configmap("held", v="2")})
    waiting = p.by_name(p.plan(convoy))["held"]
    assert "convoy release sync" in waiting["waitsFor"] and "startsAt" not in waiting

    for flags, words in (
        (("--source=nothing", "--revision=main"), "no GitRepository"),
        (("--source=repo", "--revision=nothing"), "no such branch"),
        (("--source=repo", "--revision=main", "--into=nothing"), "no branch"),
        (("--revision=main",), "--source"),
        (("--source=repo", "--revision="), "empty value"),
    ):
        assert words in convoy.run("plan", *flags, code=2).stderr


def test_uncommitted_work_is_planned_and_left_as_it_is(
    convoy, controller, kube, git_repo, tmp_path
):
    git_repo.commit({"app/a.yaml": m.configmap("a", v="1"), ".gitignore": "*.local.yaml"})
    kube.apply(*r.git_source(git_repo), r.folder_release(kube, "app"))
    r.wait_ready(kube)
    work = tmp_path / "work"
    git_repo.git("clone", "--quiet", ".", str(work))
    convoy.run("plan", "--source=repo", "--checkout", work)
    edits = {"a.yaml": m.configmap("a", v="2"), "b.yaml": m.configmap("b"), "c.local.yaml": "["}
    write_files(work / "app", edits)
    before = {file: file.stat().st_size for file in (work / ".git").rglob("*")}
    result = convoy.run("plan", "--source=repo", "--checkout", work, "-o", "json", code=1)
    (app,) = json.loads(result.stdout)["releases"]
    assert p.actions(app) == {"ConfigMap/a": "update", "ConfigMap/b": "create"}
    assert before == {file: file.stat().st_size for file in (work / ".git").rglob("*")}


def test_it_follows_edits_of_fleets_generators_and_templates(convoy, shops, kube):
    shops.join("a1", "a2")
    source = {"type": "gitRepository", "gitRepository": {"name": "repo"}}
    generators = [{"directories": {"source": source, "paths": [{"path": "apps/*"}]}}]
    apps = {f"apps/{name}/a.yaml": m.configmap(name) for name in ("one", "two")}
    template = f.template(path="{{ .Item.path.path }}")
    fleet = f.fleet(generators=generators, syncPolicy=r.PRUNE)
    shops.repo.commit(apps | {"root/all.yaml": [template, fleet]})
    shops.open(m.cluster() | {"metadata": {"name": "local", "labels": {"left": "out"}}})
    kube.apply(r.folder_release(kube, "root", **r.PRUNE))
    r.wait_ready(kube, "root")
    shops.wait_fleet("RolledOut", healthy=4)

    p.propose(shops.repo, {"apps/two/a.yaml": None, "apps/six/a.yaml": m.configmap("six")})
    report = p.plan(convoy)
    assert p.changes(report) == {
        f"f-app-apps-{item}-{cluster}": change
        for item, change in (("two", "delete"), ("six", "create"))
        for cluster in ("a1", "a2")
    }
    assert p.actions(p.by_name(report)["f-app-apps-two-a1"]) == {"ConfigMap/two": "prune"}

    patch = [{"op": "add", "path": "/data", "value": {"on": "{{ .Cluster.name }}"}}]
    template["mutations"] = [
        {"type": "jsonPatch", "target": {"kind": "ConfigMap"}, "patches": patch}
    ]
    p.propose(shops.repo, {"root/all.yaml": [template, fleet]})
    report = p.plan(convoy)
    assert set(p.changes(report).values()) == {"update"} and len(p.changes(report)) == 5
    assert p.by_name(report)["f-app-apps-one-a2"]["steps"][0]["after"]["data"] == {"on": "a2"}

    fleet["spec"]["clusterSelector"] = {"matchLabels": {"no": "such"}}
    p.propose(shops.repo, {"root/all.yaml": [template, fleet]})
    assert [each["reason"] for each in p.plan(convoy, code=3)["problems"]] == ["MassPrune"]


def test_it_follows_nested_apps_and_the_values_that_a_parent_makes(
    convoy, controller, kube, git_repo
):
    here = kube.namespace
    from_parent = {"substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]}

    def root(colour, *names):
        apps = [flux.kustomization(here, name, postBuild=from_parent) for name in names]
        source = flux.git_repository(here, git_repo.url, "nested")
        for app in apps:
            app["spec"]["sourceRef"]["name"] = "nested"
        return {"root/all.yaml": [source, m.configmap("vars", COLOUR=colour), *apps]}

    kept, moved = m.configmap("kept", colour="${COLOUR}"), m.configmap("moved")
    old = {"old/a.yaml": m.configmap("old"), "old/b.yaml": moved}
    git_repo.commit(root("red", "kept", "old") | old | {"kept/a.yaml": kept})
    parent = r.folder_release(kube, "root", **r.PRUNE)
    parent["spec"]["nestedApps"] = {"follow": True}
    kube.apply(*r.git_source(git_repo), parent)
    for name in ("root", "kept", "old"):
        r.wait_ready(kube, name)

    p.propose(git_repo, root("blue", "kept", "new") | dict.fromkeys(old) | {"new/b.yaml": moved})
    report = p.plan(convoy)
    releases = p.by_name(report)
    assert p.changes(report) == {
        "root": "update",
        "kept": "update",
        "new": "create",
        "old": "delete",
    }
    assert releases["kept"]["steps"][0]["after"]["data"] == {"colour": "blue"}
    assert p.actions(releases["new"]) == {"ConfigMap/moved": "adopt"}
    assert p.actions(releases["old"]) == {"ConfigMap/old": "prune", "ConfigMap/moved": "keep"}


def test_an_edit_of_the_update_graph_is_followed(convoy, controller, kube, git_repo):
    updates.tag_versions(git_repo, "app")
    git_repo.commit(updates.in_folder(updates.stream_files(1)))
    kube.apply(*r.git_source(git_repo), updates.stream(), updates.tag_release(kube))
    updates.wait_at(kube, "1.0.0", "UpToDate")
    p.propose(git_repo, {"README.md": "words"})
    p.plan(convoy, code=0)

    start = schedules.soon(7200)
    rollout = {
        "action": "rollout",
        "to": "3.0.0",
        "start": schedules.stamp(start),
        "duration": "1m",
    }
    rules = updates.BARRIER, rollout | {"reason": "released"}
    p.propose(git_repo, updates.in_folder(updates.stream_files(2, *rules)))
    (app,) = p.plan(convoy)["releases"]
    assert [step["version"] for step in app["updates"]] == ["2.0.0", "3.0.0"]
    assert abs(p.instant(app["updates"][1]["offeredAt"]) - start) <= 60
    assert app["steps"][0]["after"]["data"] == {"version": "2.0.0"}


def test_what_is_under_way_is_forecast(convoy, shops, kube):
    shops.join("canary", "prod")
    shops.push("1")
    shops.open(f.template(), f.fleet(rollout=f.staged(f.stage("canary", soak="1h"))))
    shops.wait_held("prod", "WaitingForStage", "to soak")
    (prod,) = json.loads(convoy.run("plan", "-o", "json", code=1).stdout)["releases"]
    assert abs(p.instant(prod["startsAt"]) - time.time() - 3600) < 60
    for command in ("why", "status"):
        assert json.loads(convoy.run(command, "fleet/f", "-o", "json").stdout)["expectedEnd"]
        assert "all done by" in convoy.run(command, "fleet/f").stdout
    convoy.run("pause", "cluster/prod", "--reason", "moving house")
    text = convoy.run("status", "fleet/f").stdout
    assert "moving house" in text and "the end is not known" in text


def test_what_would_hold_a_release_for_good_is_a_stop(convoy, controller, kube, git_repo):
    def nested(name, /, *after, **source):
        release = r.folder_release(kube, name)
        release["spec"]["dependsOn"] = [{"name": each} for each in after]
        release["spec"]["source"]["gitRepository"] |= source
        return {f"root/{name}.yaml": release}

    def stops(files, code):
        p.propose(git_repo, files | {"one/b.yaml": m.configmap("b")})
        report = p.plan(convoy, code=code)
        assert "endsAt" not in report
        return {each["name"]: each["message"] for each in report["releases"] if "reason" in each}

    files = {f"{name}/a.yaml": m.configmap(name) for name in ("one", "two")}
    git_repo.commit(files | nested("one") | nested("two"))
    kube.apply(*r.git_source(git_repo), r.folder_release(kube, "root"))
    for name in ("root", "one", "two"):
        r.wait_ready(kube, name)

    assert "would create ConfigMap" in stops({"two/b.yaml": m.configmap("b")}, 2)["two"]
    assert "/tow, which does not exist" in stops(nested("one", "tow"), 2)["one"]
    cycle = stops(nested("one", "two") | nested("two", "one"), 2)["one"]
    assert cycle.replace(f"{kube.namespace}/", "").endswith("one -> two -> one")
    assert "does not exist" in stops(nested("one", name="gone"), 2)["one"]


def test_a_commit_is_not_blamed_for_a_change_that_waits(convoy, controller, kube, git_repo):
    git_repo.commit({"app/a.yaml": m.configmap("a", v="1"), "docs/README.md": "words"})
    kube.apply(*r.git_source(git_repo), r.folder_release(kube, "app"))
    r.wait_ready(kube)
    window = schedules.opened() | schedules.frozen(schedules.soon(3600))
    kube.patch("release", "app", {"spec": {"schedule": window}})
    git_repo.commit({"app/a.yaml": m.configmap("a", v="2")})
    r.wait_held(kube, "WaitingForWindow")
    p.propose(git_repo, {"app/notes.txt": "words"})
    assert p.changes(p.plan(convoy, code=0)) == {}
    for form in ("refs/heads/change", "origin/change"):
        convoy.run("plan", "--source=repo", f"--revision={form}")
    convoy.run("plan", "--source=repo", "--checkout", git_repo.folder / "docs")

    assert "app" in convoy.run("plan", "--source=repo", code=1).stdout
    assert "nothing is under way" in convoy.run("plan", "--source=another").stdout
