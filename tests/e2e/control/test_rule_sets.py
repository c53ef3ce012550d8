"""HealthRuleSet and GlobalHealthRuleSet, seen through a gate between waves."""

import pytest

from support import manifests as m
from support import releases as r
from support.history import ASSESSED

pytestmark = pytest.mark.usefixtures("controller")

EXTENSIONS = "extensions.convoy.kumodo.io/v1alpha1"
BY_DATA = 'return {status = obj.data.state, message = "state is " .. obj.data.state}'


@pytest.fixture(autouse=True)
def _remove_rule_sets(controller, kube):
    yield
    for kind in ("healthruleset", "globalhealthruleset"):
        if kube.exists(kind, kube.namespace):
            kube.delete(kind, kube.namespace)


def rule_set(kube, kind, api_version="v1", resource="configmaps", **how):
    rule = {"apiVersion": api_version, "resources": [resource], **how}
    metadata = {"name": kube.namespace, "labels": {"test": kube.namespace}}
    return {"apiVersion": EXTENSIONS, "kind": kind, "metadata": metadata, "spec": {"rules": [rule]}}


def saying(status, message):
    return f'return {{status = "{status}", message = "{message}"}}'


def declare(kube, git_repo, gatekeeper, *sets):
    """Service after waits for gatekeeper to be healthy."""
    git_repo.commit(
        {"app/all.yaml": [gatekeeper, m.in_wave(m.service("after"), 1, "waitForHealthy")]}
    )
    ours = {"matchLabels": {"test": kube.namespace}}
    selectors = {"globalRuleSetSelector": ours, "localRuleSetSelector": ours}
    release = m.git_release("app", kube.namespace, ("app",), healthAssessment=selectors)
    kube.apply(*sets, r.git_source(git_repo), release)


def test_a_condition_rule_holds_a_gate_until_the_condition_is_true(kube, git_repo):
    group = f"{kube.namespace}.example.com"
    kube.apply(m.crd(group, status=True))
    kube.wait_condition("customresourcedefinition", f"widgets.{group}", "Established")
    rules = rule_set(kube, "HealthRuleSet", f"{group}/v1", "widgets", condition="Tuned")
    declare(kube, git_repo, m.manifest(f"{group}/v1", "Widget", "one"), rules)
    r.wait_held(kube, "WaitingForWaveHealth", "no condition Tuned")

    def report(status):
        tuned = {"type": "Tuned", "status": status, "message": "a string is loose"}
        kube.patch(f"widgets.{group}", "one", {"status": {"conditions": [tuned]}}, "status")

    report("False")
    r.wait_held(kube, "WaitingForWaveHealth", "a string is loose")
    assert not kube.exists("service", "after")
    report("True")
    r.wait_ready(kube)
    assert kube.exists("service", "after")


def test_a_lua_rule_holds_a_gate_until_it_says_healthy(kube, git_repo):
    rules = rule_set(kube, "GlobalHealthRuleSet", lua=BY_DATA)
    declare(kube, git_repo, m.configmap("db"), rules)
    kube.wait_condition("globalhealthruleset", kube.namespace, "Ready")
    r.wait_held(kube, "WaitingForWaveHealth", "Unknown", "its health rule failed")
    kube.patch("configmap", "db", {"data": {"state": "Degraded"}})
    r.wait_held(kube, "WaitingForWaveHealth", "state is Degraded")
    assert not kube.exists("service", "after")
    kube.patch("configmap", "db", {"data": {"state": "Healthy"}})
    r.wait_ready(kube)


def test_expressions_see_the_whole_object_and_must_all_hold(kube, git_repo):
    local = rule_set(
        kube,
        "HealthRuleSet",
        ruleExpression="object.kind == 'ConfigMap' && object.data.state != 'cold'",
        messageExpression="object.metadata.name + ' is ' + object.data.state",
    )
    wide = rule_set(kube, "GlobalHealthRuleSet", ruleExpression="object.data.state == 'hot'")
    declare(kube, git_repo, m.configmap("db", key="1"), local, wide)
    r.wait_held(kube, "WaitingForWaveHealth", "Unknown", "no such key: state")
    for state, message in (("cold", "db is cold"), ("warm", "is not true yet")):
        kube.patch("configmap", "db", {"data": {"state": state}})
        r.wait_held(kube, "WaitingForWaveHealth", message)
    assert not kube.exists("service", "after")
    kube.patch("configmap", "db", {"data": {"state": "hot"}})
    r.wait_ready(kube)


def test_a_release_carries_health_checks_of_its_own(kube, git_repo):
    def release(current):
        check = {"apiVersion": "v1", "kind": "ConfigMap", "failed": "data.state == 'bad'"}
        checks = {"healthCheckExprs": [check | {"current": current}]}
        return m.git_release("app", kube.namespace, ("app",), healthAssessment=checks)

    after = m.in_wave(m.service("after"), 1, "waitForHealthy")
    git_repo.commit({"app/all.yaml": [m.configmap("db"), after]})
    kube.apply(r.git_source(git_repo), release("data.state = 'good'"))
    r.wait_held(kube, "Invalid", "healthCheckExprs[0].current: line 1, column 12")
    assert not kube.exists("configmap", "db")
    kube.apply(release("data.state == 'good'"))
    r.wait_held(kube, "WaitingForWaveHealth", "has no result")
    kube.patch("configmap", "db", {"data": {"state": "bad"}})
    r.wait_held(kube, "WaitingForWaveHealth", "Degraded", '"failed" is true')
    kube.patch("configmap", "db", {"data": {"state": "good"}})
    r.wait_ready(kube)
    assert kube.exists("service", "after")


def test_local_beats_global_beats_built_in_and_each_edit_counts_at_once(kube, git_repo):
    def rules(kind, status, message):
        return rule_set(kube, kind, "apps/v1", "deployments", lua=saying(status, message))

    unrelated = rule_set(kube, "GlobalHealthRuleSet", resource="secrets", condition="Ready")
    declare(kube, git_repo, m.deployment("db", "nopull"), unrelated)
    r.wait_held(kube, "WaitingForWaveHealth", "lab/db:nopull")
    kube.apply(rules("GlobalHealthRuleSet", "Progressing", "says the global rule"))
    r.wait_held(kube, "WaitingForWaveHealth", "says the global rule")
    kube.apply(rules("HealthRuleSet", "Progressing", "says the local rule"))
    r.wait_held(kube, "WaitingForWaveHealth", "says the local rule")
    kube.apply(rules("HealthRuleSet", "Healthy", ""))
    r.wait_ready(kube)
    kube.delete("healthruleset", kube.namespace)
    assert "says the global" in kube.wait_condition("release", "app", "Ready", "False")["message"]


@pytest.mark.parametrize(
    ("script", "complaint"),
    [("return {status = ", "script:1"), ("while true do end", "the script")],
    ids=["broken", "endless"],
)
def test_a_bad_script_gives_unknown_and_stalls_nothing_else(kube, git_repo, script, complaint):
    declare(kube, git_repo, m.configmap("db"), rule_set(kube, "HealthRuleSet", lua=script))
    r.wait_held(kube, "WaitingForWaveHealth", "Unknown", complaint)
    ready = kube.wait_condition("healthruleset", kube.namespace, "Ready", "False", "Invalid")
    assert "spec.rules[0]" in ready["message"]
    git_repo.commit({"other/all.yaml": m.configmap("other")})
    kube.apply(m.git_release("other", kube.namespace, ("other",), healthAssessment=ASSESSED))
    r.wait_ready(kube, "other")
    assert not kube.exists("service", "after")
