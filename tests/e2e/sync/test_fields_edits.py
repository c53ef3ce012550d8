"""Fields that others have written: getting back to the render, and what cannot be taken back."""

import base64
import copy
import json

import pytest

from lab.files import to_yaml, write_files
from lab.tools import run
from lab.wait import wait_for
from support import manifests as m
from support.app import object_writes

pytest_plugins = ["support.app", "support.deployer"]

POD = "/spec/template/spec"
MAIN = f"{POD}/containers/0"
FROM_POD = {"fieldRef": {"fieldPath": "metadata.name"}}


def workload(name, spec=None, pod=None, **container):
    """It has no Pods, which would only slow the lab down."""
    target = m.deployment(name, replicas=0, **(spec or {}))
    target["spec"]["template"]["spec"] |= pod or {}
    target["spec"]["template"]["spec"]["containers"][0] |= container
    return target


def edit(kube, target, *changes, manager="kubectl-edit"):
    """Each change is an operation, a path and a value."""
    patch = [dict(zip(("op", "path", "value"), change, strict=False)) for change in changes]
    name = f"{target['kind']}/{target['metadata']['name']}"
    kube.kubectl("patch", name, "--field-manager", manager, "--type=json", "-p", json.dumps(patch))


def live(kube, target):
    return kube.get(target["kind"].lower(), target["metadata"]["name"])


def main_container(kube, name):
    return kube.get("deployment", name)["spec"]["template"]["spec"]["containers"][0]


EDITS = [
    (m.service("port", type="NodePort"), ("replace", "/spec/ports/0/port", 81)),
    (m.service("protocol"), ("replace", "/spec/ports/0/protocol", "UDP")),
    (
        m.service("type", type="ClusterIP"),
        ("replace", "/spec/type", "LoadBalancer"),
        ("add", "/spec/loadBalancerSourceRanges", ["127.0.0.0/8"]),
    ),
    (
        workload("probe", readinessProbe={"httpGet": {"port": 80}}),
        ("replace", f"{MAIN}/readinessProbe", {"tcpSocket": {"port": 80}}),
    ),
    (
        workload("env", env=[{"name": "A", "value": "1"}]),
        ("replace", f"{MAIN}/env/0", {"name": "A", "valueFrom": FROM_POD}),
    ),
    (
        workload("twice", env=[{"name": "A", "value": "1"}]),
        ("add", f"{MAIN}/env/-", {"name": "A", "value": "2"}),
    ),
    (
        workload("named-port", ports=[{"name": "http", "containerPort": 80}]),
        ("replace", f"{MAIN}/ports/0/containerPort", 81),
    ),
    (
        workload("volume", pod={"volumes": [{"name": "v", "configMap": {"name": "c"}}]}),
        ("replace", f"{POD}/volumes/0", {"name": "v", "emptyDir": {}}),
    ),
    (
        workload("strategy", {"strategy": {"rollingUpdate": {"maxSurge": 2}}}),
        ("replace", "/spec/strategy", {"type": "Recreate"}),
    ),
    (
        workload("limit", resources={"requests": {"cpu": "2"}}),
        ("replace", f"{MAIN}/resources", {"limits": {"cpu": "1"}}),
    ),
]


def test_edits_that_clash_with_the_render_are_undone_and_others_stay(deployer, kube):
    targets = [row[0] for row in EDITS]
    deployer.ignore_health()
    deployer.deploy(targets)
    wanted = [live(kube, target)["spec"] for target in targets]
    for (target, *changes), spec in zip(EDITS, wanted, strict=True):
        if target["kind"] == "Service":
            harmless = ("add", "/spec/publishNotReadyAddresses", True)
            spec["publishNotReadyAddresses"] = True
        else:
            harmless = ("add", f"{MAIN}/workingDir", "/theirs")
            spec["template"]["spec"]["containers"][0]["workingDir"] = "/theirs"
        edit(kube, target, *changes, harmless)
    deployer.look_again()

    def all_are_back():
        assert [live(kube, target)["spec"] for target in targets] == wanted
        return True

    wait_for(all_are_back)
    deployer.wait_said("spec.ports[port=81], set by kubectl-edit, is removed")
    # The create, the edit and one write that undoes it.
    assert kube.get("deployment", "probe")["metadata"]["generation"] == 3


def test_diff_shows_the_repair_of_an_undo_or_a_replace_and_writes_nothing(app, kube, audit):
    app = app.using("--wait=false")
    old = workload("web", env=[{"name": "A", "value": "1"}])
    new = workload("web", env=[{"name": "A", "valueFrom": FROM_POD}])
    for count, revision in enumerate((old, new), 1):
        app.apply(revision)
        wait_for(lambda count=count: len(kube.items("replicasets")) == count)
    kube.kubectl("rollout", "undo", "deployment/web")
    audit.mark()
    shown = app.convoy.run("diff", "app", "-f", app.write(new), code=1).stdout
    assert "env[name=A].value, set by kubectl" in shown
    assert audit.writes() == []
    app.apply(new)
    assert "value" not in main_container(kube, "web")["env"][0]

    kube.kubectl("replace", "-f", "-", stdin=to_yaml(old))
    app.apply(new)
    assert "value" not in main_container(kube, "web")["env"][0]
    # What the repair wrote is the apply's own, and goes when the render drops it.
    app.apply(workload("web"))
    assert "env" not in main_container(kube, "web")


def test_what_hangs_on_a_field_that_the_render_drops_goes_with_it(app, kube):
    app = app.using("--wait=false")
    volumes = [{"name": name, "emptyDir": {}} for name in "ab"]
    crd = m.crd(f"{kube.namespace}.test")
    converted = copy.deepcopy(crd)
    service = {"name": "none", "namespace": kube.namespace}
    webhook = {"conversionReviewVersions": ["v1"], "clientConfig": {"service": service}}
    converted["spec"]["conversion"] = {"strategy": "Webhook", "webhook": webhook}
    app.apply(workload("web", pod={"volumes": volumes}), converted)
    mounts = [{"name": name, "mountPath": f"/{name}"} for name in "ab"]
    edit(kube, workload("web"), ("add", f"{MAIN}/volumeMounts", mounts))
    bundle = base64.b64encode(kube.lab.pki.ca.read_bytes()).decode()
    path = "/spec/conversion/webhook/clientConfig/caBundle"
    edit(kube, crd, ("add", path, bundle), manager="injector")

    said = app.apply(workload("web", pod={"volumes": volumes[:1]}), crd).output
    assert main_container(kube, "web")["volumeMounts"] == mounts[:1]
    assert "clientConfig.caBundle, set by injector, is removed" in said
    kube.delete("crd", crd["metadata"]["name"])


def test_what_cannot_be_repaired_names_the_manager_and_changes_nothing(app, kube):
    app = app.using("--wait=false")
    app.apply(m.configmap("frozen", v="1"), workload("web"))
    edit(kube, m.configmap("frozen"), ("add", "/immutable", True), manager="alice")
    content = m.configmap("frozen", v="2"), workload("web")
    error = app.apply(*content, code=1).stderr
    assert "immutable was set by alice: undo that" in error

    edit(kube, workload("web"), ("add", f"{MAIN}/workingDir", "/theirs"))
    before = kube.get("deployment", "web")["spec"]
    error = app.apply(
        m.configmap("frozen", v="1"), workload("web", imagePullPolicy="Often"), code=1
    ).stderr
    assert "containers[0].imagePullPolicy" in error
    assert kube.get("deployment", "web")["spec"] == before


@pytest.mark.long
def test_no_field_is_removed_to_get_past_a_policy(app, kube):
    app = app.using("--wait=false")
    app.apply(workload("web"))
    edit(kube, workload("web"), ("add", "/spec/paused", True), manager="alice")
    api, name = "admissionregistration.k8s.io/v1", kube.namespace
    rule = {"apiGroups": ["apps"], "apiVersions": ["*"], "resources": ["deployments"]}
    policy = {
        "matchConstraints": {
            "resourceRules": [rule | {"operations": ["UPDATE"]}],
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": name}},
        },
        "validations": [{"expression": "!has(object.spec.paused)"}],
    }
    binding = {"policyName": name, "validationActions": ["Deny"]}
    kube.apply(
        m.manifest(api, "ValidatingAdmissionPolicy", name, spec=policy),
        m.manifest(api, "ValidatingAdmissionPolicyBinding", name, spec=binding),
    )
    changed = workload("web", workingDir="/new")
    wait_for(lambda: app.convoy.run("diff", "app", "-f", app.write(changed), code=None).code == 2)
    assert "spec.paused (set by alice)" in app.apply(changed, code=1).stderr
    assert kube.get("deployment", "web")["spec"]["paused"]


def test_a_custom_resource_moves_to_a_version_with_a_new_field_and_back(app, kube):
    app = app.using("--wait=false")
    group = f"{kube.namespace}.test"
    crd = m.crd(group, versions=("v2", "v1"), status=True)
    for version, names in zip(crd["spec"]["versions"], (["size", "colour"], ["size"]), strict=True):
        spec = {"type": "object", "properties": {name: {"type": "string"} for name in names}}
        status = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        root = {"type": "object", "properties": {"spec": spec, "status": status}}
        version["schema"] = {"openAPIV3Schema": root}
    old = m.manifest(f"{group}/v1", "Widget", "w", spec={"size": "1"})
    new = m.manifest(f"{group}/v2", "Widget", "w", spec={"size": "1", "colour": "red"})
    first = copy.deepcopy(crd)
    first["spec"]["versions"] = [crd["spec"]["versions"][1] | {"storage": True}]
    app.apply(first, old)
    seen = ["--subresource=status", "--type=merge", "-p", '{"status":{"seen":true}}']
    kube.kubectl("patch", f"widgets.v1.{group}", "w", *seen)

    def spec():
        return json.loads(kube.kubectl("get", f"widgets.v2.{group}", "w", "-o", "json"))["spec"]

    app.apply(crd, new)
    assert spec() == new["spec"]
    app.convoy.run("release", "rollback", "app", "--wait=false")
    assert spec() == old["spec"]
    kube.delete("crd", crd["metadata"]["name"])


def claim(size, **spec):
    spec |= {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}
    return m.manifest("v1", "PersistentVolumeClaim", "data", spec=spec)


@pytest.fixture
def volume(kube):
    """The name of a volume, and of its class, which lets claims grow."""
    name = kube.namespace
    storage_class = m.manifest("storage.k8s.io/v1", "StorageClass", name, provisioner="lab/none")
    spec = {
        "storageClassName": name,
        "capacity": {"storage": "1Gi"},
        "accessModes": ["ReadWriteOnce"],
        "csi": {"driver": "lab", "volumeHandle": name},
    }
    kube.apply(
        storage_class | {"allowVolumeExpansion": True},
        m.manifest("v1", "PersistentVolume", name, spec=spec),
    )
    wait_for(lambda: kube.get("persistentvolume", name)["status"]["phase"] == "Available")
    yield name
    kube.delete("storageclass", name)
    kube.delete("persistentvolume", name)


def claim_spec(kube):
    def bound():
        found = kube.get("persistentvolumeclaim", "data")
        return found["status"]["phase"] == "Bound" and found["spec"]

    return wait_for(bound)


def test_a_grown_claim_keeps_its_size_in_a_rollback_and_a_sync(deployer, kube, volume, audit):
    deployer.deploy(claim("1Gi", storageClassName=volume), m.configmap("app", v="1"))
    deployer.deploy(claim("2Gi", storageClassName=volume), m.configmap("app", v="2"))
    deployer.roll_back()
    assert kube.get("configmap", "app")["data"] == {"v": "1"}
    deployer.deploy(claim("1Gi", storageClassName=volume), m.configmap("app", v="3"))
    assert claim_spec(kube)["resources"]["requests"] == {"storage": "2Gi"}
    edit(kube, claim(""), ("replace", "/spec/resources/requests/storage", "3Gi"))
    audit.mark()
    deployer.look_again()
    assert object_writes(audit, resource="persistentvolumeclaims") == []
    deployer.deploy(claim("4Gi", storageClassName=volume), m.configmap("app", v="3"))
    assert claim_spec(kube)["resources"]["requests"] == {"storage": "4Gi"}


@pytest.mark.parametrize(
    ("server_side", "grown"), [("true", True), pytest.param("false", False, marks=pytest.mark.long)]
)
def test_a_takeover_clears_no_immutable_field(server_side, grown, app, kube, volume, tmp_path):
    def stateful_set(**spec):
        return workload("db", {"serviceName": "db", **spec}) | {"kind": "StatefulSet"}

    theirs = [
        claim("1Gi", storageClassName=volume, volumeName=volume),
        m.service("db", clusterIP="None"),
        m.secret("db") | {"type": "lab/login"},
        stateful_set(podManagementPolicy="Parallel", minReadySeconds=5),
    ]
    chart = write_files(tmp_path / "chart", m.chart("app", {"all.yaml": to_yaml(theirs)}))
    flags = ["-n", kube.namespace, f"--server-side={server_side}"]
    run("helm", "install", "app", chart, *flags, env=kube.env)
    claim_spec(kube)
    if grown:
        edit(kube, claim(""), ("replace", "/spec/resources/requests/storage", "2Gi"))
    before = claim_spec(kube)

    ours = [claim("1Gi"), m.service("db"), m.secret("db"), stateful_set()]
    plan = json.loads(app.using("-o", "json").diff(ours, code=1).stdout)["plan"]
    assert [s["after"]["spec"] for s in plan if s["name"] == "data"] == [before]
    assert "spec.volumeName stays" in app.apply(ours).output
    app.apply([m.annotated(target, {"next": "revision"}) for target in ours])
    assert claim_spec(kube) == before
    assert kube.get("service", "db")["spec"]["clusterIP"] == "None"
    assert kube.get("secret", "db")["type"] == "lab/login"
    spec = kube.get("statefulset", "db")["spec"]
    assert (spec["podManagementPolicy"], spec.get("minReadySeconds")) == ("Parallel", None)


def test_added_fields_are_named_and_stay(app, kube, audit):
    web = m.deployment("web")
    app.apply(web, m.service("web"))
    kube.kubectl("rollout", "restart", "deployment/web")
    assert "added by" not in app.diff(web, m.service("web")).stdout
    kube.kubectl("set", "env", "deployment/web", "DEBUG=hunter2")
    field = "spec.template.spec.containers[name=main].env[name=DEBUG]"
    audit.mark()
    shown = app.diff(web, m.service("web"), code=0).stdout
    assert f"{field}: added by kubectl-set" in shown
    assert "hunter2" not in shown
    assert audit.requests(resource="services", verb="get") == []
    assert field in app.status()
    content = m.deployment("web", "2"), m.service("web")
    assert field in app.diff(*content, code=1).stdout
    app.apply(*content)
    assert main_container(kube, "web")["env"] == [{"name": "DEBUG", "value": "hunter2"}]
