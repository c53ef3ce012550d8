"""Commands do not write under a name that a Release has, and `delete` keeps to a schedule."""

import json

from lab.files import write_files
from support import manifests as m
from support import releases as r
from support import schedules as s

NO_RELEASES = [{"apiGroups": [""], "resources": ["configmaps", "secrets"], "verbs": ["*"]}]
OWNED = "OwnedByRelease"


def folder(path, settings):
    return ["-f", write_files(path, {"fleet.yaml": settings, "a.yaml": m.configmap("a")})]


def test_a_paused_release_is_not_passed(controller, convoy, kube, git_repo, audit, manifest_file):
    limited = ["--kubeconfig", kube.account_kubeconfig("ci", NO_RELEASES)]
    laptop = ["-f", manifest_file(m.configmap("a", v="laptop"))]
    convoy.run("apply", "app", *laptop, *limited)
    commit = git_repo.commit({"app/a.yaml": m.configmap("a", v="git")})
    kube.apply(r.git_source(git_repo), r.folder_release(kube, "app"))
    r.wait_ready(kube, commit=commit)
    convoy.run("pause", "release/app", "--reason", "incident")
    controller.stop()

    audit.mark()
    for command in (["apply", "app", *laptop], ["delete", "app"]):
        assert json.loads(convoy.run(*command, "-o", "json", code=3).stdout)["reason"] == OWNED
        assert "a Release owns the name app" in convoy.run(*command, "--dry-run", code=3).stderr
        assert "may get Releases" in convoy.run(*command, *limited, code=3).stderr
    assert OWNED in convoy.run("release", "rollback", "app", *limited, code=3).stderr
    assert "laptop" in convoy.run("diff", "app", *laptop, code=1).stdout
    assert audit.writes() == []

    controller.start()
    kube.patch(
        "release", "app", {"spec": {"paused": False, "deletionPolicy": {"keepWorkloads": True}}}
    )
    kube.delete("release", "app")
    kube.wait_gone("release", "app")
    convoy.run("apply", "app", *laptop, *limited)
    assert kube.get("configmap", "a")["data"] == {"v": "laptop"}


def test_a_release_owns_its_name_before_its_first_sync(stopped_controller, convoy, kube, tmp_path):
    kube.apply(r.folder_release(kube, "app"))
    assert OWNED in convoy.run("apply", "app", *folder(tmp_path / "app", {}), code=3).stderr
    convoy.run("delete", "app", "--ignore-not-found", code=3)
    assert kube.names("secrets") == []


def test_a_release_that_is_made_while_apply_waits_counts(
    stopped_controller, convoy, kube, tmp_path
):
    convoy.run("apply", "app", "-f", "-", stdin=m.configmap("a", v="before"))
    app = folder(tmp_path / "app", {"schedule": s.frozen()})
    apply = convoy.start("apply", "app", *app, "--wait-for-window")
    apply.wait_output("stocktaking")
    kube.apply(r.folder_release(kube, "app"))
    kube.delete("configmap", "a")  # wakes it, as the opening would
    assert apply.wait() == 3


def test_delete_keeps_to_the_stored_schedule(convoy, kube, audit, tmp_path):
    app = folder(tmp_path / "app", {"schedule": s.closed()})
    convoy.run("apply", "app", *app, *s.flags(s.opened()))
    audit.mark()
    assert "the next window opens" in convoy.run("delete", "app", code=4).stderr
    assert "could not start now" in convoy.run("delete", "app", "--dry-run").stderr
    assert audit.writes() == []
    convoy.run("delete", "app", "--ignore-window", "--reason", "it leaks")
    assert not kube.exists("configmap", "a")
