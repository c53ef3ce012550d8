"""Today's convoy goes on from what a released one stored. record.py has the scenario."""

import base64
from contextlib import closing
from datetime import datetime

import pytest

from lab import nodes
from lab.cloud import Cloud
from lab.files import write_files
from lab.tools import run
from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support.cycling import STATUSES, Cycling
from upgrade import snapshot
from upgrade.snapshot import CANARY, HOME, SHOP

CYCLE_KINDS = ("CycleNodeRequest", "CycleNodeStatus")
OWN = (*snapshot.CUSTOM, "events", "globalhealthrulesets")


@pytest.fixture
def namespace():
    """It comes with the snapshot."""
    return HOME


def restore_apps(lab, git_repo, helm_repo):
    """Returns the objects. Kubernetes' controllers start last, so that they find all at once."""
    facts, *lines = snapshot.read(snapshot.of_this_lab(lab))
    assert [snapshot.commit(git_repo, number) for number in (0, 1)] == facts["commits"]
    (helm_repo.folder / "chart-1.0.0.tgz").write_bytes(base64.b64decode(facts["archive"]))
    run("helm", "repo", "index", helm_repo.folder, env=lab.env)
    lab.kubelets.set_outcome(HOME, "lab/midway:2", "hold")
    snapshot.restore(lab, [line for line in lines if line["object"]["kind"] not in CYCLE_KINDS])
    lab.control_plane.start_controllers()
    wait_for(lambda: nodes.schedulable(lab.api), "the Nodes to be schedulable")
    return {(o["kind"], o["metadata"]["name"]): o for o in (line["object"] for line in lines)}


def deployed_writes(audit):
    """As "resource/name", in any namespace. Inventories and stored renders are convoy's own."""
    writes = (write for write in audit.writes() if write.resource not in OWN)
    names = {f"{w.resource}/{w.name}" for w in writes if not w.name.startswith("convoy.")}
    return names - {"secrets/far-kubeconfig"}  # a Cluster's Secret gets the in-use finalizer


def outline(release):
    status = release["status"]
    conditions = {c["type"]: (c["status"], c["reason"]) for c in status["conditions"]}
    return status.get("renderRef"), conditions["Applied"]


def soak_end(fleet):
    return datetime.fromisoformat(fleet["status"]["waitingUntil"]).timestamp()


def tag(kube, namespace, name):
    template = kube.within(namespace).get("deployment", name)["spec"]["template"]
    return template["spec"]["containers"][0]["image"].split(":")[1]


def check_nothing_moves(kube, git_repo, stored):
    """A commit that changes no render shows that each Release has been decided anew."""
    commit = git_repo.commit({"README.md": "Hello"})
    for (kind, name), before in stored.items():
        if kind != "Release":
            continue
        if name not in ("chart", "pinned"):
            wait_for(
                lambda n=name: commit[:7] in r.status(kube, n)["revision"], f"{name} to see it"
            )

        def unchanged(name=name, before=before):
            assert outline(kube.get("release", name)) == outline(before), name
            return True

        wait_for(unchanged)
    kube.wait_condition("fleet", "halted", "Ready", "False", "RolloutHalted")
    wait_for(lambda: soak_end(kube.get("fleet", "rolling")))
    assert abs(soak_end(kube.get("fleet", "rolling")) - soak_end(stored["Fleet", "rolling"])) <= 2
    assert "uid" in kube.get("cluster", "far")["status"]["identity"]


def check_releases_go_on(convoy, kube, git_repo, audit, stored):
    kube.set_outcome("lab/midway:2", "ok")
    r.wait_data(kube, "midway", v="2")
    convoy.run("resume", "release/paused")
    r.wait_data(kube, "paused", v="2")
    # Only the stored render knows these passwords.
    for name in ("chart", "gitchart"):
        kube.delete("secret", name)
        assert (
            wait_for(lambda n=name: kube.get("secret", n))["data"] == stored["Secret", name]["data"]
        )
    # Only the stored inventory knows that this is to be pruned.
    r.wait_ready(kube, "plain", git_repo.commit({"plain/extra.yaml": None}))
    kube.wait_gone("configmap", "extra")
    assert deployed_writes(audit) - {"jobs/migrate"} == {
        *("configmaps/midway", "configmaps/paused", "configmaps/extra"),
        *("secrets/chart", "secrets/gitchart"),
    }
    convoy.run("release", "rollback", "plain", "--to", "1")
    assert tag(kube, HOME, "plain") == "1"


def check_fleets_go_on(kube, git_repo):
    assert [tag(kube, SHOP, name) for name in ("rolling", "halted")] == ["1", "1"]
    stage = kube.get("fleet", "rolling")["spec"]["rollout"]["stages"][0] | {"soak": "1s"}
    kube.patch("fleet", "rolling", {"spec": {"rollout": {"stages": [stage]}}})
    git_repo.commit({"halted/a.yaml": m.deployment("halted", "3")})
    for name, wanted in (("rolling", "2"), ("halted", "3")):
        kube.wait_condition("fleet", name, "Ready", "True", "RolledOut")
        assert [tag(kube, site, name) for site in (CANARY, SHOP)] == [wanted, wanted]


def check_the_cycle_goes_on(cycling, cloud, kube):
    group = cloud.add_group("workers", 2)
    old = set(cycling.nodes(group))
    facts = snapshot.read({})[0]
    cycling.pin_pod(group, facts["detached"])
    cloud.detach(cloud.machine(facts["detached"]))
    cloud.resize(group, 2)
    for name, marks in facts["nodes"].items():
        kube.patch("node", name, marks)
    lines = snapshot.read({f"@{name}@": machine for machine, name in cloud.node_names().items()})
    snapshot.restore(
        kube.lab, [line for line in lines[1:] if line["object"]["kind"] in CYCLE_KINDS]
    )

    cycling.start()
    wait_for(lambda: "budget pinned " in kube.items(STATUSES)[0]["status"]["gate"]["message"])
    assert "terminate" not in cloud.actions()
    kube.delete("pdb", "pinned")
    assert cycling.wait_phase("Successful")["numNodesCycled"] == 2
    cycling.assert_replaced(group, old)
    assert (cloud.actions().count("detach"), cloud.actions().count("terminate")) == (1, 2)


@pytest.mark.private_lab(controllers=False)
def test_everything_goes_on_with_no_write_to_a_deployed_object(
    stopped_controller, convoy, kube, lab, git_repo, helm_repo, audit, tmp_path
):
    stored = restore_apps(lab, git_repo, helm_repo)
    audit.mark()
    chart = write_files(tmp_path / "applied", snapshot.random_chart("applied"))
    assert "1 unchanged" in convoy.run("apply", "applied", "--chart", chart).stdout
    stopped_controller.start()
    check_nothing_moves(kube, git_repo, stored)
    assert deployed_writes(audit) == set()

    check_releases_go_on(convoy, kube, git_repo, audit, stored)
    check_fleets_go_on(kube, git_repo)
    stopped_controller.stop()
    with closing(Cloud(lab, HOME)) as cloud, closing(Cycling(convoy, kube, cloud)) as cycling:
        check_the_cycle_goes_on(cycling, cloud, kube)
