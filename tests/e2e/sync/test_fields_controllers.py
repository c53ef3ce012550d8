"""Living beside controllers: autoscalers, other writers, StatefulSets and the port allocator."""

import base64
import json

import pytest

from lab.serving import serve_http
from lab.wait import wait_for
from support import manifests as m
from support import releases as r

pytest_plugins = ["support.app", "support.deployer"]


def autoscaler(name):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": name}
    spec = {"scaleTargetRef": target, "minReplicas": 3, "maxReplicas": 5}
    return m.manifest("autoscaling/v2", "HorizontalPodAutoscaler", name, spec=spec)


def web(name="web", tag="1", replicas=1):
    """Paused, it makes no Pods."""
    return m.deployment(name, tag, replicas=replicas, paused=True)


def count(kube, name="web"):
    return kube.get("deployment", name)["spec"]["replicas"]


def image(kube, name):
    return kube.get("deployment", name)["spec"]["template"]["spec"]["containers"][0]["image"]


def test_the_count_is_the_autoscalers(deployer, app, kube, audit):
    names = ("own", "foreign")
    deployer.ignore_health()
    deployer.deploy([web(name) for name in names], autoscaler("own"))
    audit.mark()
    kube.apply(autoscaler("foreign"))
    for name in names:  # as the autoscaler would, 15 s from now
        kube.patch("deployment", name, {"spec": {"replicas": 3}}, "scale")
    objects = json.loads(app.using("-o", "json").status())["objects"]
    assert {found["state"] for found in objects} == {"Synced"}
    deployer.look_again()
    assert audit.writes(resource="deployments") == []

    before = [kube.get("deployment", name)["metadata"]["generation"] for name in names]
    deployer.deploy([web(name, "2", replicas=2) for name in names], autoscaler("own"))
    app.convoy.run("release", "rollback", "app", "--wait=false")
    wait_for(lambda: all(image(kube, name).endswith(":1") for name in names))
    assert [count(kube, name) for name in names] == [3, 3]
    # Only the two changes of the image: nothing was scaled down and up again.
    after = [kube.get("deployment", name)["metadata"]["generation"] for name in names]
    assert after == [generation + 2 for generation in before]

    kube.delete("horizontalpodautoscaler", "foreign")
    deployer.deploy([web(name) for name in names])
    assert [count(kube, name) for name in names] == [1, 1]


def test_a_takeover_leaves_the_count_to_an_autoscaler_but_zero_turns_that_off(app, kube):
    app = app.using("--wait=false")
    kube.apply(web(replicas=4), autoscaler("web"))
    app.apply(web())
    assert count(kube) == 4
    app.apply(web(replicas=0))
    assert count(kube) == 0
    app.apply(web(replicas=4))
    assert count(kube) == 4


def test_a_field_that_keeps_coming_back_is_left_and_other_drift_is_not(controller, kube, git_repo):
    git_repo.commit({"app/all.yaml": m.configmap("app", mode="ours", other="ours")})
    kube.apply(r.git_source(git_repo, interval="1h"), r.folder_release(kube, "app"))
    r.wait_ready(kube)

    def change(key, manager):
        path = f"{kube.path('configmap', 'app')}?fieldManager={manager}"
        kube.lab.api.request("PATCH", path, {"data": {key: "theirs"}})

    for _ in range(8):
        change("other", "kubectl-edit")
        r.wait_data(kube, "app", mode="ours", other="ours")
    for _ in range(5):
        change("mode", "tuner")
        r.wait_data(kube, "app", mode="ours", other="ours")
    change("mode", "tuner")
    r.wait_held(kube, "Drifted", "tuner keeps changing data.mode")
    change("other", "kubectl-edit")
    r.wait_data(kube, "app", mode="theirs", other="ours")
    assert "tuner keeps changing data.mode" in r.wait_event(kube, "Warning")["message"]
    r.wait_data(kube, "app", mode="ours", other="ours")
    r.wait_ready(kube)


def database(tag):
    return m.deployment("db", tag, replicas=2, serviceName="db") | {"kind": "StatefulSet"}


def wait_image(kube, pod, tag):
    def runs():
        found = kube.get("pod", pod)
        return found["status"]["containerStatuses"][0]["image"] == f"lab/db:{tag}"

    wait_for(runs)


def test_a_pod_that_holds_up_a_stateful_set_is_replaced_and_a_ready_one_is_not(app, kube, audit):
    app.using("--wait=false").apply(database("0-crash"))
    wait_image(kube, "db-0", "0-crash")
    assert "Pod db-0 is replaced" in app.apply(database("1")).output
    ready = kube.uid("pod", "db-0")
    app.using("--wait=false").apply(database("2-nopull"))
    wait_image(kube, "db-1", "2-nopull")
    app.convoy.run("release", "rollback", "app", "--timeout=60s")
    wait_image(kube, "db-1", "1")
    assert kube.uid("pod", "db-0") == ready
    assert {write.name for write in audit.writes(resource="pods")} == {"db-0", "db-1"}


def exposed(name, held):
    service = m.service(name, type="NodePort", clusterIP=held["clusterIP"])
    service["spec"]["ports"][0]["nodePort"] = held["ports"][0]["nodePort"]
    return service


def test_a_renamed_service_gets_its_port_and_address(deployer, kube):
    deployer.deploy(m.configmap("base"), m.service("old", type="NodePort"))
    held = kube.get("service", "old")["spec"]
    deployer.deploy(m.configmap("base"), m.in_wave(exposed("new", held), 1))
    assert kube.names("services") == ["new"]
    assert kube.get("service", "new")["spec"]["ports"] == held["ports"]


def test_a_swap_of_node_ports_names_the_holder(app, kube):
    app.apply(m.service("a", type="NodePort"), m.service("b", type="NodePort"))
    ports = {name: kube.get("service", name)["spec"]["ports"] for name in "ab"}
    swapped = [m.service(x, type="NodePort", ports=ports[y]) for x, y in ("ab", "ba")]
    assert f"held by Service {kube.namespace}/b" in app.apply(swapped, code=1).stderr


def test_a_replaced_service_keeps_its_node_port(app, kube):
    old = m.annotated(m.service("web", type="LoadBalancer"), {"convoy.kumodo.io/replace": "true"})
    app.apply(old)
    ports = kube.get("service", "web")["spec"]["ports"]
    changed = {"ports": ports, "loadBalancerClass": "example.com/other"}
    app.using("--wait=false").apply(old | {"spec": old["spec"] | changed})
    assert kube.get("service", "web")["spec"].items() >= changed.items()


def test_an_edited_port_beside_a_fixed_node_port_is_undone(app, kube):
    app.apply(m.service("web", type="NodePort"))
    held = kube.get("service", "web")["spec"]
    app.apply(exposed("web", held))
    kube.patch("service", "web", {"spec": {"ports": [held["ports"][0] | {"port": 81}]}})
    app.apply(exposed("web", held))
    assert kube.get("service", "web")["spec"] == held


def test_a_holder_that_may_not_go_is_named(app, kube):
    base = m.configmap("base")
    app.apply(base, m.service("old", type="NodePort"))
    new = exposed("new", kube.get("service", "old")["spec"])
    holder = f"held by Service {kube.namespace}/old"
    app.diff(base, new, code=1)
    assert holder in app.using("--prune=false").apply(base, new, code=1).stderr
    assert holder in app.named("other").apply(new, code=1).stderr
    invalid = new | {"spec": new["spec"] | {"sessionAffinity": "Often"}}
    assert "sessionAffinity" in app.apply(base, invalid, code=1).stderr
    kube.kubectl("annotate", "service/old", "helm.sh/resource-policy=keep")
    assert f"{holder}, which stays" in app.apply(base, new, code=1).stderr
    assert kube.names("services") == ["old"]


@pytest.mark.long
@pytest.mark.private_lab(controllers=False, nodes=0)
def test_a_holder_that_a_webhook_names_goes_first(app, kube, lab):
    def ingress(name):
        backend = {"service": {"name": "web", "port": {"number": 80}}}
        return m.manifest("networking.k8s.io/v1", "Ingress", name, spec={"defaultBackend": backend})

    def admit(exchange):
        review = json.loads(exchange.body)
        others = set(kube.names("ingresses")) - {review["request"]["name"]}
        message = f"it is already defined in ingress {kube.namespace}/{min(others, default='')}"
        answer = {"uid": review.pop("request")["uid"], "allowed": not others}
        review["response"] = answer | {"status": {"message": message}}
        exchange.reply(200, json.dumps(review).encode(), {"Content-Type": "application/json"})

    app = app.using("--wait=false")
    app.apply(m.configmap("base"), ingress("old"))
    server = serve_http(admit, lab.pki.server_context())
    rule = {"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["ingresses"]}
    webhook = {
        "name": "unique.lab.test",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "rules": [rule | {"operations": ["CREATE"]}],
        "clientConfig": {
            "url": f"https://127.0.0.1:{server.port}",
            "caBundle": base64.b64encode(lab.pki.ca.read_bytes()).decode(),
        },
    }
    api = "admissionregistration.k8s.io/v1"
    kube.apply(m.manifest(api, "ValidatingWebhookConfiguration", "unique", webhooks=[webhook]))
    content = m.configmap("base"), ingress("new")
    unpruned = app.using("--prune=false", "--dry-run")
    wait_for(lambda: "held by Ingress" in unpruned.apply(*content, code=None).output)
    app.apply(*content)
    assert kube.names("ingresses") == ["new"]
    server.close()
