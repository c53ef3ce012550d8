"""A Secret's value shows in no log, event, status, history, diff or process list."""

import base64
import contextlib
import json
import threading
from pathlib import Path

import pytest

from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support.history import revision

MARKER = "marker-7f3a9c51"
ADMISSION = "admissionregistration.k8s.io/v1"
IN_A_CONFIGMAP = """
apiVersion: v1
kind: ConfigMap
metadata: {name: app}
data: {password: "{{ .Values.password }}"}
"""


class CommandLines(threading.Thread):
    """Collects those of all that the controller starts."""

    def __init__(self, pid):
        super().__init__(daemon=True)
        self.pid = pid
        self.seen = set()
        self.done = threading.Event()

    def run(self):
        while not self.done.wait(0.005):
            self._collect(self.pid)

    def _collect(self, pid):
        with contextlib.suppress(OSError):
            self.seen.add(Path(f"/proc/{pid}/cmdline").read_text(errors="replace"))
            for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
                self._collect(child)


def require_hidden(*texts, value=MARKER):
    for text in texts:
        assert value not in text
        assert base64.b64encode(value.encode()).decode() not in text


@pytest.fixture
def talkative(stopped_controller):
    stopped_controller.start("--log-level=debug")
    return stopped_controller


@pytest.fixture
def require_secrecy(talkative, convoy, kube):
    def require(value=MARKER):
        commands = [("release", "history", "app"), ("release", "diff", "app"), ("status", "app")]
        shown = [convoy.run(*command, code=None).output for command in commands]
        assert not any("--help" in output for output in shown)
        objects = json.dumps([r.status(kube), r.events(kube)])
        require_hidden(talkative.output, objects, *shown, value=value)

    return require


@pytest.fixture
def policy(kube):
    """policy(action, resource) quotes the data of each such object in this namespace."""
    kinds = ("ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding")

    def install(action, resource, probe):
        rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE", "UPDATE"]}
        validation = {
            "expression": "!has(object.data) || !('password' in object.data)",
            "messageExpression": "'too weak: ' + string(object.data.password)",
        }
        constraints = {"resourceRules": [rule | {"resources": [resource]}]}
        here = {"matchLabels": {"kubernetes.io/metadata.name": kube.namespace}}
        specs = (
            {"matchConstraints": constraints, "validations": [validation]},
            {
                "policyName": kube.namespace,
                "validationActions": [action],
                "matchResources": {"namespaceSelector": here},
            },
        )
        pairs = zip(kinds, specs, strict=True)
        kube.apply([m.manifest(ADMISSION, kind, kube.namespace, spec=s) for kind, s in pairs])

        def in_force():
            flags = ["--dry-run=server", "--warnings-as-errors"]
            try:
                kube.kubectl("create", *flags, "-f", "-", stdin=json.dumps(probe))
            except RuntimeError as refusal:
                return "too weak" in str(refusal)
            return False

        wait_for(in_force)

    yield install
    for kind in kinds:
        kube.delete(kind, kube.namespace)


def chart_with_values(kube, git_repo, template, text=f"password: {MARKER}"):
    git_repo.commit(m.chart("app", {"app.yaml": template}))
    values = [{"type": "secret", "secret": {"name": "values"}}]
    content = {"type": "helm", "helm": {"releaseNamespace": kube.namespace, "values": values}}
    kube.apply(m.secret("values", **{"values.yaml": text}), r.git_source(git_repo))
    kube.apply(m.git_release("app", kube.namespace, content=content))


@pytest.mark.parametrize("action", ["Deny", "Warn"])
def test_a_rendered_secret_that_an_admission_policy_quotes_is_masked(
    talkative, kube, git_repo, policy, require_secrecy, action
):
    policy(action, "secrets", m.secret("probe", password="probe"))
    git_repo.commit(revision("1", m.secret("db", password=MARKER)))
    kube.apply(r.git_source(git_repo), m.git_release("app", kube.namespace))
    talkative.process.wait_output("too weak: ***")
    if action == "Deny":
        r.wait_held(kube, "ApplyFailed", "too weak: ***")
    require_secrecy()


def test_apply_masks_what_an_admission_policy_quotes(convoy, manifest_file, policy):
    policy("Deny", "secrets", m.secret("probe", password="probe"))
    flags = ["app", "-f", manifest_file(m.secret("db", password=MARKER))]
    for command in ("diff", "apply"):
        output = convoy.run(command, *flags, code=None).output
        assert "too weak: ***" in output
        require_hidden(output)


def test_a_changed_secret_is_masked_in_a_diff(convoy, kube, git_repo, require_secrecy):
    git_repo.commit(revision("1", m.secret("db", password=f"{MARKER}-old")))
    kube.apply(r.git_source(git_repo), m.git_release("app", kube.namespace))
    r.wait_ready(kube)
    kube.patch("release", "app", {"spec": {"syncPolicy": {"automatic": False}}})
    commit = git_repo.commit(revision("1", m.secret("db", password=MARKER)))
    r.wait_held(kube, "WaitingForSync", commit=commit)
    assert "password" in convoy.run("release", "diff", "app", code=1).stdout
    require_secrecy()


def test_helm_values_are_masked_in_a_diff(convoy, kube, git_repo, require_secrecy):
    chart_with_values(kube, git_repo, IN_A_CONFIGMAP, f"password: {MARKER}-old")
    r.wait_ready(kube)
    kube.patch("release", "app", {"spec": {"syncPolicy": {"automatic": False}}})
    kube.apply(m.secret("values", **{"values.yaml": "password: another-4d1e"}))
    assert "password" in convoy.run("release", "diff", "app", code=1).stdout
    require_secrecy("another-4d1e")
    require_secrecy()


@pytest.mark.parametrize("value", [MARKER, "80417736"], ids=["text", "number"])
def test_helm_values_are_masked_and_reach_no_command_line(
    talkative, kube, git_repo, require_secrecy, value
):
    watcher = CommandLines(talkative.process.pid)
    watcher.start()
    try:
        failing = '{{ fail (print "bad password " (toJson .Values.password)) }}'
        chart_with_values(kube, git_repo, failing, f"password: {value}")
        r.wait_held(kube, "RenderFailed", "bad password", "***")
        wait_for(lambda: any("template" in line for line in set(watcher.seen)))
    finally:
        watcher.done.set()
        watcher.join()
    require_hidden(*watcher.seen, value=value)
    require_secrecy(value)


def test_helm_values_that_do_not_parse_are_not_quoted(kube, git_repo, require_secrecy):
    chart_with_values(kube, git_repo, IN_A_CONFIGMAP, f"password: *{MARKER}")
    r.wait_held(kube, "RenderFailed", "values.yaml:1")
    require_secrecy()


def test_helm_values_stay_masked_in_a_stored_render(kube, git_repo, policy, require_secrecy):
    chart_with_values(kube, git_repo, IN_A_CONFIGMAP)
    r.wait_ready(kube)
    kube.patch("release", "app", {"pin": {"renderRef": r.status(kube)["renderRef"]}})
    kube.wait_condition("release", "app", "Applied", "True", "Pinned")
    policy("Deny", "configmaps", m.configmap("probe", password="probe"))
    kube.delete("configmap", "app")
    r.wait_held(kube, "ApplyFailed", "too weak: ***")
    require_secrecy()


def test_a_secret_that_a_crashing_pod_prints_is_masked(kube, git_repo, require_secrecy):
    kube.apply(m.secret("db", password=MARKER))
    web = m.deployment("web", "hold")
    web["spec"]["template"]["spec"]["containers"][0]["envFrom"] = [{"secretRef": {"name": "db"}}]
    git_repo.commit(revision("1", web))
    kube.apply(r.git_source(git_repo), m.git_release("app", kube.namespace))
    (pod,) = wait_for(lambda: kube.names("pods"))
    crash = {"convoy.lab/outcome": "crash", "convoy.lab/log": f"cannot log in with {MARKER}"}
    kube.patch("pod", pod, {"metadata": {"annotations": crash}})
    wait_for(lambda: "cannot log in with ***" in r.condition(kube, "app", "Healthy")["message"])
    require_secrecy()
