"""A Release with an account has that account's rights, and no more."""

import json

import pytest

from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support.controller import remove_convoy_objects
from support.history import revision

RBAC = "rbac.authorization.k8s.io"
WORKLOADS = ["configmaps", "deployments", "jobs"]


def grant(kube, resources=WORKLOADS, verbs=("*",), account="deployer"):
    rule = {"apiGroups": ["*"], "resources": resources, "verbs": list(verbs)}
    role = {"apiGroup": RBAC, "kind": "Role", "name": account}
    subject = {"kind": "ServiceAccount", "name": account, "namespace": kube.namespace}
    kube.apply(
        m.manifest(f"{RBAC}/v1", "Role", account, rules=[rule]),
        m.manifest(f"{RBAC}/v1", "RoleBinding", account, roleRef=role, subjects=[subject]),
    )
    user = f"system:serviceaccount:{kube.namespace}:{account}"
    wait_for(lambda: may_delete(kube, user) == ("*" in verbs), "the authorizer to learn of it")
    return user


def may_delete(kube, user):
    deed = {"namespace": kube.namespace, "verb": "delete", "resource": "configmaps"}
    question = {"spec": {"user": user, "resourceAttributes": deed}}
    path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
    return kube.lab.api.request("POST", path, question)["status"]["allowed"]


def tenant_release(kube, name="app", **spec):
    return m.git_release(name, kube.namespace, serviceAccountName="deployer", **spec)


def elsewhere(target, other):
    return target | {"metadata": target["metadata"] | {"namespace": other.namespace}}


@pytest.fixture
def other(lab, kube):
    """Another tenant's namespace."""
    name = f"{kube.namespace}-other"
    lab.create_namespace(name)
    yield kube.within(name)
    remove_convoy_objects(kube.within(name))
    lab.api.request("DELETE", f"/api/v1/namespaces/{name}")


def is_bookkeeping(event, resource):
    """What the controller does as itself. Other Secrets and events are the account's to read."""
    target = event["objectRef"]
    ours = target.get("name", "").startswith("convoy.") or any(
        label in event["requestURI"] for label in ("part-of", "in-use")
    )
    return (
        target.get("apiGroup", "").endswith(("convoy.kumodo.io", "atlassian.com"))
        or (resource == "secrets" and ours)
        or (resource == "events" and event["verb"] == "create")
    )


class Acting:
    """As whom the controller has made its requests, by the audit log."""

    def __init__(self, lab, audit):
        self._audit = audit
        self._log = lab.control_plane.audit_log
        self._start = self._log.stat().st_size

    def requests(self):
        """(impersonated user or None, resource) for all but discovery and bookkeeping."""
        self._audit.requests()
        with self._log.open("rb") as log:
            log.seek(self._start)
            events = [json.loads(line) for line in log.read().split(b"\n")[1:-1]]
        # Only an answered request names whom it impersonates.
        begun = {event["auditID"] for event in events if event["stage"] == "RequestReceived"}
        for event in events:
            answered = event["auditID"] in begun and event["stage"] != "RequestReceived"
            if (
                answered
                and "objectRef" in event
                and event.get("userAgent", "").startswith("convoy/")
            ):
                parts = map(event["objectRef"].get, ("resource", "subresource"))
                resource = "/".join(filter(None, parts))
                if not is_bookkeeping(event, resource):
                    yield event.get("impersonatedUser", {}).get("username"), resource

    def require(self, user, *resources):
        """Every request was made as that user, and these were among them."""
        seen = set(self.requests())
        assert {request for request in seen if request[0] != user} == set()
        assert set(resources) <= {resource for _, resource in seen}


@pytest.fixture
def acting(lab, audit, stopped_controller):
    return Acting(lab, audit)


@pytest.mark.parametrize("account", ["deployer", "default"])
def test_every_request_of_a_whole_life_is_made_as_the_account(
    stopped_controller, acting, kube, git_repo, account
):
    user = grant(kube, [*WORKLOADS, "secrets", "pods", "pods/log", "events"], account=account)
    named = {"serviceAccountName": account} if account == "deployer" else {}
    stopped_controller.start(*([] if named else ["--multi-tenant"]))
    kube.apply(m.secret("values", **{"values.yaml": "unused: 1"}), m.configmap("adopted"))
    hook = m.annotated(m.job("migrate"), {"helm.sh/hook": "pre-install,pre-upgrade"})
    crashing = m.deployment("web", "crash")
    crashing["spec"]["template"]["metadata"]["annotations"] = {"convoy.lab/log": "last words"}
    first = [hook, crashing, m.configmap("adopted")]
    git_repo.commit(m.chart("app", {"all.yaml": first}))
    values = [{"type": "secret", "secret": {"name": "values"}}]
    content = {"type": "helm", "helm": {"releaseNamespace": kube.namespace, "values": values}}
    release = m.git_release("app", kube.namespace, content=content, syncPolicy=r.PRUNE, **named)
    kube.apply(r.git_source(git_repo), release)
    wait_for(lambda: "last words" in r.condition(kube, "app", "Healthy")["message"])
    r.wait_ready(kube, commit=git_repo.commit(m.chart("app", {"all.yaml": m.configmap("last")})))
    kube.delete("release", "app")
    kube.wait_gone("release", "app")
    assert not kube.exists("configmap", "last")
    acting.require(user, *WORKLOADS, "secrets", "pods", "pods/log", "namespaces")


def test_a_release_cannot_create_or_adopt_what_its_account_cannot(
    controller, acting, kube, other, git_repo
):
    user = grant(kube)
    other.apply(m.configmap("theirs", v="theirs"))
    kube.apply(r.git_source(git_repo), tenant_release(kube))
    binding = {"roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": "cluster-admin"}}
    forbidden = {
        "services": m.service("web"),
        "configmaps": elsewhere(m.configmap("theirs", v="ours"), other),
        "namespaces": m.manifest("v1", "Namespace", f"{kube.namespace}-new"),
        "clusterrolebindings": m.manifest(f"{RBAC}/v1", "ClusterRoleBinding", "x", **binding),
        "pods": m.annotated(m.pod("hook"), {"helm.sh/hook": "pre-install,pre-upgrade"}),
    }
    for resource, target in forbidden.items():
        commit = git_repo.commit(revision("1", target))
        reason = "ApplyFailed" if resource == "pods" else "ClusterError"
        r.wait_held(kube, reason, resource, "forbidden", commit=commit)
    assert other.get("configmap", "theirs")["data"] == {"v": "theirs"}
    assert kube.names("services") == kube.names("pods") == []
    acting.require(user, *forbidden)


def test_a_release_cannot_read_what_its_account_cannot(controller, acting, kube, git_repo):
    user = grant(kube, [*WORKLOADS, "pods"])
    crashing = m.deployment("web", "crash")
    crashing["spec"]["template"]["metadata"]["annotations"] = {"convoy.lab/log": "last words"}
    git_repo.commit(m.chart("app", {"all.yaml": crashing}))
    values = [{"type": "secret", "secret": {"name": "values"}}]
    content = {"type": "helm", "helm": {"releaseNamespace": kube.namespace, "values": values}}
    kube.apply(m.secret("values", **{"values.yaml": "unused: 1"}))
    kube.apply(r.git_source(git_repo), tenant_release(kube, content=content))
    r.wait_held(kube, "RenderFailed", "forbidden", user)
    kube.patch("release", "app", {"spec": {"content": {"helm": {"values": None}}}})
    wait_for(lambda: "exit code 1" in r.condition(kube, "app", "Healthy")["message"])
    assert "last words" not in r.condition(kube, "app", "Healthy")["message"]
    acting.require(user, "secrets", "pods/log")


def test_a_release_cannot_delete_once_that_right_is_taken_away(controller, kube, git_repo):
    user = grant(kube)
    git_repo.commit(revision("1", m.configmap("old")))
    kube.apply(r.git_source(git_repo), tenant_release(kube, syncPolicy=r.PRUNE))
    r.wait_ready(kube)
    grant(kube, verbs=("get", "list", "watch", "create", "patch"))
    r.wait_held(kube, "PruneFailed", "forbidden", user, commit=git_repo.commit(revision("2")))
    kube.delete("release", "app")
    kube.wait_condition("release", "app", "Healthy", "Unknown", "Deleting")
    r.wait_held(kube, "PruneFailed", "forbidden", user)
    assert {"app", "old"} <= set(kube.names("configmaps"))
    grant(kube)
    kube.wait_gone("release", "app")
    assert not kube.exists("configmap", "old")


def test_an_inventory_lends_no_rights_to_the_release_that_takes_it_over(
    controller, convoy, kube, other, git_repo, manifest_file
):
    """The same holds for an inventory that a tenant has edited."""
    grant(kube)
    convoy.run("apply", "app", "-f", manifest_file(elsewhere(m.configmap("theirs"), other)))
    git_repo.commit(revision("1"))
    kube.apply(r.git_source(git_repo), tenant_release(kube, syncPolicy=r.PRUNE))
    r.wait_held(kube, "PruneFailed", "forbidden")
    kube.patch("release", "app", {"pin": {"renderRef": "1"}})
    r.wait_held(kube, "ClusterError", "forbidden")
    assert other.exists("configmap", "theirs")


def test_a_tenants_namespace_can_be_deleted_though_its_rights_go_first(
    controller, lab, kube, git_repo
):
    doomed = kube.within(f"{kube.namespace}-doomed")
    lab.create_namespace(doomed.namespace)
    grant(doomed)
    git_repo.commit(revision("1"))
    doomed.apply(r.git_source(git_repo), tenant_release(doomed))
    r.wait_ready(doomed)
    doomed.delete("rolebinding", "deployer")
    kube.delete("namespace", doomed.namespace)
    doomed.wait_gone("release", "app")


def test_a_reference_to_another_namespace_needs_its_leave(
    stopped_controller, kube, other, git_repo
):
    stopped_controller.start("--multi-tenant")
    grant(kube)
    git_repo.commit(revision("1"))
    other.apply(r.git_source(git_repo, interval="1h"))
    release = tenant_release(kube)
    release["spec"]["clusterRef"]["namespace"] = other.namespace
    release["spec"]["source"]["gitRepository"]["namespace"] = other.namespace
    kube.apply(release)

    def allow(kind, name, *namespaces):
        other.patch(kind, name, {"spec": {"allowedNamespaces": list(namespaces)}})

    r.wait_held(kube, "NotAllowed", "spec.clusterRef")
    allow("cluster", "local", "*")
    r.wait_held(kube, "NotAllowed", "spec.source")
    assert "revision" not in r.status(kube)
    allow("gitrepository", "repo", kube.namespace)
    r.wait_ready(kube)
    allow("gitrepository", "repo", kube.namespace[:2])
    r.wait_held(kube, "NotAllowed", "spec.source")
    assert kube.exists("configmap", "app")


def test_one_tenant_has_no_say_in_what_another_prunes(stopped_controller, kube, other, git_repo):
    """They share a name, and the second renders an object of the first that it cannot write."""
    stopped_controller.start("--multi-tenant")
    grant(kube)
    grant(other)
    git_repo.commit({"ours/all.yaml": [m.configmap("app"), m.configmap("old")]})
    git_repo.commit({"theirs/all.yaml": elsewhere(m.configmap("old"), kube)})
    kube.apply(r.git_source(git_repo), tenant_release(kube, paths=("ours",), syncPolicy=r.PRUNE))
    r.wait_ready(kube)
    other.apply(r.git_source(git_repo), tenant_release(other, paths=("theirs",)))
    r.wait_held(other, "ClusterError", "forbidden")
    r.wait_ready(kube, commit=git_repo.commit({"ours/all.yaml": m.configmap("app")}))
    assert not kube.exists("configmap", "old")
