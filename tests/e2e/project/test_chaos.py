"""A short fault campaign, and the faults in convoy that long ones have found."""

import pytest

from chaos import report
from chaos.campaign import Settings, run_campaign, unfired
from chaos.schedule import CACHE_FAULTS, CLOUD_FAULTS
from support import manifests as m
from support.kube import Kube

pytest_plugins = ["support.app"]

# Between them they have each way of deploying, failing and going back, two charts, hand
# edits, damaged caches, two node cycles, and a Fleet with an outage and a frozen leader.
SEEDS = (384, 1, 2, 3, 4, 5, 10)


@pytest.mark.early
def test_a_short_campaign_breaks_no_rule(lab, offline_convoy, tmp_path):
    settings = Settings(offline_convoy.program, tmp_path, short=True)
    outcomes = run_campaign(lab, SEEDS, settings, lambda _: None)
    for name in Kube(lab, "default").names("namespaces"):
        if name.startswith("chaos-"):
            lab.api.request("DELETE", f"/api/v1/namespaces/{name}")
    print(report.summary(outcomes, max(outcome.seconds for outcome in outcomes)))
    assert [report.failure(outcome, settings) for outcome in outcomes if outcome.broken] == []
    assert set(unfired(outcomes)) < {*CLOUD_FAULTS, *CACHE_FAULTS}


def test_delete_hooks_do_not_run_again_when_the_inventory_resists(app, kube, audit, fault_proxy):
    marks = {"helm.sh/hook": "pre-delete", "helm.sh/hook-delete-policy": "hook-succeeded"}
    app.apply(m.configmap("a"), m.annotated(m.pod("drain", restartPolicy="Never"), marks))
    refusal = fault_proxy.answer("DELETE .*/convoy.inventory", 409)
    app.using("--kubeconfig", fault_proxy.kubeconfig).delete()
    assert refusal.hits == 1
    assert len(audit.writes(resource="pods", code=201)) == 1
    assert kube.names("secrets") == []


def test_a_race_for_a_quota_is_not_taken_for_a_name_in_use(app, kube, fault_proxy):
    race = 'Operation cannot be fulfilled on resourcequotas "all": the object has been modified'
    lost = fault_proxy.answer("POST .*/secrets", 409, message=race)
    lost.wants = lambda line: not lost.hits and b'kumodo.io/part"' in fault_proxy.seen[-1].body
    app.using("--kubeconfig", fault_proxy.kubeconfig).apply(m.bulky_configmap("a"))
    assert lost.hits == 1
    types = sorted(secret["type"] for secret in kube.items("secrets"))
    assert types == ["convoy.kumodo.io/inventory", "convoy.kumodo.io/part"]
