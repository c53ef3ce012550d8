"""syncPolicy.selfHeal and ignoreDifferences."""

import json

import pytest

from lab.files import write_files
from support import manifests as m
from support import releases as r
from support.app import written

pytest_plugins = ["support.app"]


def push(git_repo, **data):
    return git_repo.commit({"app/app.yaml": m.configmap("app", **data)})


def edit(kube, **data):
    kube.patch("configmap", "app", {"data": data})


def data(kube):
    return kube.get("configmap", "app")["data"]


@pytest.fixture
def ignoring(app, tmp_path):
    def using(*rules):
        write_files(tmp_path, {"rules.yaml": json.dumps(rules)})
        return app.using("--ignore-differences", tmp_path / "rules.yaml")

    return using


def test_without_self_heal_drift_is_reported_until_a_sync(controller, convoy, kube, git_repo):
    push(git_repo, v="1")
    kube.apply(r.git_source(git_repo), r.folder_release(kube, "app", selfHeal=False))
    r.wait_ready(kube)
    edit(kube, v="edited")
    assert f"ConfigMap {kube.namespace}/app was changed" in r.wait_event(kube, "Drifted")["message"]
    r.wait_ready(kube, commit=git_repo.commit({"README": "no object changes"}))
    kube.wait_condition("release", "app", "Applied", "True", "Drifted")
    assert data(kube) == {"v": "edited"}
    push(git_repo, v="2")
    r.wait_data(kube, "app", v="2")
    kube.wait_condition("release", "app", "Applied", "True", "Applied")
    edit(kube, v="edited")
    kube.wait_condition("release", "app", "Applied", "True", "Drifted")
    convoy.run("why", "app")
    convoy.run("release", "sync", "app", "--timeout=30s")
    assert data(kube) == {"v": "2"}


def test_an_ignored_field_is_no_drift_for_as_long_as_its_rule(controller, kube, git_repo, audit):
    push(git_repo, theirs="1", ours="1")
    rules = [{"target": {"kind": "ConfigMap"}, "jsonPointers": ["/data/theirs"]}]
    kube.apply(r.git_source(git_repo), r.folder_release(kube, "app", ignoreDifferences=rules))
    r.wait_ready(kube)
    audit.mark()
    edit(kube, theirs="edited")
    r.wait_ready(kube, commit=git_repo.commit({"README": "no object changes"}))
    assert audit.writes(resource="configmaps") == []

    edit(kube, ours="edited")
    r.wait_data(kube, "app", theirs="edited", ours="1")
    push(git_repo, theirs="2", ours="2")
    r.wait_data(kube, "app", theirs="edited", ours="2")

    def set_rules(value):
        kube.patch("release", "app", {"spec": {"syncPolicy": {"ignoreDifferences": value}}})

    set_rules([{"jqPathExpressions": [".data | keys"]}])
    r.wait_held(kube, "Invalid", "ignoreDifferences[0]: jqPathExpressions[0]")
    set_rules(None)
    r.wait_data(kube, "app", theirs="2", ours="2")


def test_the_commands_ignore_fields_and_overwrite_only_with_a_change(app, ignoring, kube, audit):
    lenient = ignoring({"jqPathExpressions": [".data.theirs"], "onSync": "Overwrite"})
    first = m.configmap("app", theirs="1", ours="1")
    lenient.apply(first)
    edit(kube, theirs="edited")
    audit.mark()
    lenient.diff(first)
    lenient.apply(first)
    assert written(audit) == []
    assert "Drifted" not in app.status()
    assert "edited" in app.diff(first, code=1).stdout

    edit(kube, ours="edited")
    assert "theirs" not in [
        line.strip("-+ ").split(":")[0]
        for line in lenient.diff(first, code=1).stdout.splitlines()
        if line.strip().startswith(("-", "+"))
    ]
    lenient.apply(first)
    assert data(kube) == {"theirs": "edited", "ours": "1"}
    lenient.apply(m.configmap("app", theirs="1", ours="2"))
    assert data(kube) == {"theirs": "1", "ours": "2"}


def test_a_manager_may_add_to_a_selector_whose_other_keys_are_still_watched(ignoring, kube):
    """A selector has one owner as a whole, so that edit takes all of it from convoy."""
    lenient = ignoring({"jsonPointers": ["/spec/selector/hash"]})
    service = m.service("web")
    lenient.apply(service)
    kube.patch("service", "web", {"spec": {"selector": {"hash": "abc"}}})
    lenient.apply(service)
    kube.patch("service", "web", {"spec": {"selector": {"app": "other"}}})
    lenient.apply(service)
    assert kube.get("service", "web")["spec"]["selector"] == {"app": "web", "hash": "abc"}


def test_the_fields_of_an_ignored_manager_survive_a_new_render(ignoring, kube):
    lenient = ignoring({"managedFieldsManagers": ["kubectl-set"]}).using("--wait=false")
    lenient.apply(m.deployment("web", "1"))
    kube.kubectl("set", "image", "deployment/web", "*=lab/web:theirs")
    lenient.apply(m.deployment("web", "2", minReadySeconds=1))
    spec = kube.get("deployment", "web")["spec"]
    assert spec["template"]["spec"]["containers"][0]["image"] == "lab/web:theirs"
    assert spec["minReadySeconds"] == 1


def test_a_write_does_not_undo_an_edit_that_comes_just_before_it(ignoring, kube, fault_proxy):
    lenient = ignoring({"jsonPointers": ["/data/theirs"]})
    lenient.apply(m.configmap("app", theirs="1", ours="1"))
    held = fault_proxy.hold("PATCH .*/configmaps/app(?!.*dryRun)")
    through = lenient.using("--kubeconfig", fault_proxy.kubeconfig)
    apply = through.start(m.configmap("app", theirs="1", ours="2"))
    held.wait_hit()
    edit(kube, theirs="edited")
    held.release()
    assert apply.wait() == 0
    assert data(kube) == {"theirs": "edited", "ours": "2"}
