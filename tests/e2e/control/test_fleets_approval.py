"""A stage with `approval: true` waits for a person, for each change."""

import json

from support import fleets as f
from support import manifests as m
from support import releases as r

GATED = f.staged(f.stage("canary"), f.stage("prod", approval=True, maxConcurrent=1))


def approve(convoy, *flags, code=0):
    return convoy.run("fleet", "approve", "f", *flags, code=code).output


def test_an_approval_is_for_one_content_and_says_who_gave_it(convoy, controller, shops, kube):
    shops.join("canary", "prod1", "prod2")
    first = shops.push("1")
    shops.open(f.template(), f.fleet(rollout=GATED))
    shops.wait_fleet("WaitingForApproval", first[:7], "stage prod", healthy=1)
    shops.wait_held("prod2", "WaitingForApproval")
    assert not shops["prod1"].exists("deployment", "web")
    assert "and not 0000000" in approve(convoy, "--revision=0000000", code=1)
    assert "no stage canary" in approve(convoy, "--stage=canary", code=2)
    user = approve(convoy, "--revision", first).split()[0]
    status = shops.wait_fleet("RolledOut", healthy=3)
    assert status["stages"][1]["lastApprovedBy"] == user
    history = json.loads(convoy.run("release", "history", "f-app-prod1", "-o", "json").stdout)
    assert history[0]["approvedBy"] == user
    assert "nothing in Fleet f waits" in approve(convoy, code=1)

    # It outlasts a restart and a commit that changes nothing, but not one that does.
    convoy.run("pause", "cluster/prod1")
    convoy.run("pause", "cluster/prod2")
    second = shops.push("2")
    for name in ("prod1", "prod2"):
        shops.wait_held(name, "WaitingForApproval", commit=second)
    approve(convoy)
    controller.kill()
    readme = shops.repo.commit({"README.md": "words"})
    controller.start()
    shops.wait_held("prod2", "Paused", commit=readme)
    convoy.run("resume", "cluster/prod1")
    shops.wait_tag("2", "prod1")
    third = shops.push("3")
    for name in ("prod1", "prod2"):
        shops.wait_held(name, "WaitingForApproval", commit=third)
    convoy.run("resume", "cluster/prod2")
    convoy.run("release", "sync", "f-app-prod2", "--wait=false")
    shops.wait_fleet("WaitingForApproval", third[:7])
    assert shops.tags("canary", "prod1", "prod2") == ["3", "2", "1"]


def test_a_chart_stays_approved_with_other_random_values(convoy, controller, shops, kube):
    shops.join("canary", "prod")
    text = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {a: {{ randAlpha 9 }}}"
    shops.repo.commit(m.chart("app", {"a.yaml": text}))
    helm = {"path": ".", "releaseNamespace": f.PLACE}
    convoy.run("pause", "cluster/canary")
    shops.open(f.template(content={"type": "helm", "helm": helm}), f.fleet(rollout=GATED))
    shops.wait_held("prod", "WaitingForStage")
    assert "give --stage" in approve(convoy, code=1)
    approve(convoy, "--stage=prod")
    controller.kill()
    controller.start()
    convoy.run("resume", "cluster/canary")
    shops.wait_fleet("RolledOut", healthy=2)
    assert r.status(kube, "f-app-prod")["approval"]["by"]
