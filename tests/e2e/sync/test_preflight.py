"""What the API server will refuse is found before the first write."""

import pytest

from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support.app import written

pytest_plugins = ["support.app", "support.deployer"]

RBAC = "rbac.authorization.k8s.io"
BASE = m.configmap("base")


def before(target):
    return m.annotated(target, {"helm.sh/hook": "pre-install,pre-upgrade"})


def test_a_refusal_after_a_hook_or_a_wave_comes_before_either(deployer, audit):
    message = deployer.refused("ApplyFailed", BASE, m.in_wave(m.deployment("web", replicas=-1), 1))
    assert "spec.replicas" in message
    message = deployer.refused("ApplyFailed", before(m.job("migrate")), m.service("web", 99999))
    assert "spec.ports[0].port" in message
    late = m.annotated(m.job("announce", backoffLimit=-1), {"helm.sh/hook": "post-install"})
    assert "spec.backoffLimit" in deployer.refused("ApplyFailed", BASE, late)
    assert r.deployed_writes(audit) == []


def test_a_mistyped_field_is_found_first_in_the_only_wave(app, kube, audit):
    good = [m.deployment(f"web-{i}") for i in range(20)]
    for wrong in ({"replica": 2}, {"replicas": "two"}):
        said = app.apply(BASE, good, m.deployment("web-9x", **wrong), code=1).stderr
        assert "web-9x" in said
        assert ".spec.replica" in said
    elsewhere = app.using("-n", f"{kube.namespace}-new", "--create-namespace")
    assert "replica" in elsewhere.apply(BASE, m.deployment("web", replica=2), code=1).stderr
    assert audit.writes() == []

    audit.mark()
    app.using("--wait=false").apply(BASE, good)
    assert len([request for request in audit.requests() if "dryRun" in request.uri]) == 2


def test_a_resource_is_checked_against_the_crd_that_comes_with_it(app, kube, audit):
    group = f"{kube.namespace}.test"
    crd = m.crd(group)
    spec = {"type": "object", "properties": {"size": {"type": "integer"}}}
    schema = {"type": "object", "properties": {"spec": spec}}
    crd["spec"]["versions"][0]["schema"] = {"openAPIV3Schema": schema}
    said = app.apply(crd, m.manifest(f"{group}/v1", "Widget", "w", spec={"sise": 1}), code=1).stderr
    assert "spec.sise: field not declared" in said
    assert audit.writes() == []


def test_what_an_earlier_wave_cures_is_not_refused(app, kube):
    priority = m.manifest("scheduling.k8s.io/v1", "PriorityClass", kube.namespace, value=5)
    pod = m.pod("web", serviceAccountName="web", priorityClassName=kube.namespace)
    app.apply(m.manifest("v1", "ServiceAccount", "web"), priority, m.in_wave(pod, 1))
    app.delete()


@pytest.mark.parametrize("rights", ["in the render", "elsewhere"])
def test_a_hook_that_may_delete_a_workload_gets_its_chance(app, kube, audit, rights):
    app.apply(m.deployment("web"))
    changed = m.deployment("other") | {"metadata": {"name": "web"}}
    assert "immutable" in app.apply(before(m.job("clear")), changed, code=1).stderr
    assert written(audit) == ["web"]

    rule = {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["delete"]}
    role = m.manifest(f"{RBAC}/v1", "Role", "clear", rules=[rule])
    job = before(m.job("clear", "hold"))
    if rights == "elsewhere":
        kube.apply(m.manifest("v1", "ServiceAccount", "janitor"))
        job["spec"]["template"]["spec"]["serviceAccountName"] = "janitor"
    apply = app.start([] if rights == "elsewhere" else [role], job, changed)
    wait_for(lambda: kube.exists("job", "clear"))
    kube.delete("deployment", "web")
    kube.set_outcome("lab/clear", "ok")
    assert apply.wait() == 0


@pytest.mark.private_lab(controllers=False, nodes=0)
def test_an_admission_policys_denial_counts(app, kube, audit):
    admission = "admissionregistration.k8s.io/v1"
    rule = {
        "apiGroups": [""],
        "apiVersions": ["v1"],
        "operations": ["*"],
        "resources": ["services"],
    }
    policy = {
        "matchConstraints": {"resourceRules": [rule]},
        "validations": [{"expression": "false", "message": "closed for the season"}],
    }
    binding = {"policyName": "closed", "validationActions": ["Deny"]}
    kube.apply(
        m.manifest(admission, "ValidatingAdmissionPolicy", "closed", spec=policy),
        m.manifest(admission, "ValidatingAdmissionPolicyBinding", "closed", spec=binding),
    )
    content = [BASE, m.in_wave(m.service("web"), 1)]
    wait_for(
        lambda: (
            "for the season"
            in app.convoy.run("diff", "app", "-f", app.write(*content), code=None).output
        )
    )
    assert "closed for the season" in app.apply(content, code=1).stderr
    assert audit.writes() == []
