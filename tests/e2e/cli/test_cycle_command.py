"""`kubectl cycle`, and the other commands on node groups, where no controller is needed."""

import json
import re

import pytest
import yaml

from lab.tools import ROOT, run
from lab.wait import wait_for
from support.controller import install_crds
from support.convoy import Convoy
from support.manifests import manifest

API = "atlassian.com/v1"
NIGHTS = {"cron": "0 22 * * *", "duration": "2h"}


class Groups:
    """Two NodeGroups, `a` and `b`, that select the lab's own nodes."""

    def __init__(self, kube, convoy):
        self.kube = kube
        self.nodes = kube.names("nodes")
        self.label = f"test={kube.namespace}"
        self.plugin = Convoy(convoy.program.with_name("kubectl-cycle"), convoy.folder, convoy.env)
        self.a = self.add("a", nodeGroupsList=["zone-2", "zone-1"], skipInitialHealthChecks=True)
        self.b = self.add("b")

    def add(self, name, **spec):
        name = f"{self.kube.namespace.split('-')[0]}{name}"
        anywhere = {"matchExpressions": [{"key": "absent", "operator": "DoesNotExist"}]}
        usual = {
            "nodeGroupName": name,
            "nodeSelector": anywhere,
            "cycleSettings": {"method": "Drain", "concurrency": 1},
        }
        group = manifest(API, "NodeGroup", name, spec=usual | spec)
        group["metadata"]["labels"] = {"test": self.kube.namespace}
        self.kube.lab.api.request("POST", self.kube.path("nodegroups"), group)
        return name

    def cycle(self, *args, **options):
        return self.plugin.run(*args, "-n", self.kube.namespace, **options)

    def requests(self):
        return self.kube.items("cnr")


@pytest.fixture
def groups(convoy, kube):
    install_crds(convoy, kube)
    groups = Groups(kube, convoy)
    yield groups
    groups.plugin.close()
    kube.lab.api.request("DELETE", f"{kube.path('nodegroups')}?labelSelector={groups.label}")
    for kind in ("cnr", "cns"):
        kube.lab.api.request("DELETE", kube.path(kind))


def test_requests_are_made_from_groups(groups, convoy):
    flags = ["--name", "Kernel", "--concurrency=3", "--cycling-timeout", "90m"]
    flags += ["--nodes", ",".join(groups.nodes), "--skip-pre-termination-checks", "-R"]
    empty = groups.add("empty", nodeSelector={"matchLabels": {"no": "such"}})
    result = groups.cycle(groups.a, empty, groups.a, *flags)
    assert result.stdout == ""
    assert f"[skipping] kernel-{empty} because node group is scaled to 0\n" in result.stderr
    assert f"[applying] kernel-{groups.a} OK\nDONE! Applied 1 CNRs successfully\n" in result.stderr
    (request,) = groups.requests()
    assert request["metadata"]["labels"] == {"name": "kernel"}
    annotations = request["metadata"]["annotations"]
    assert (annotations["reason"], annotations["client.api.version"]) == ("cli", "1.0.0")
    assert request["spec"] == {
        "nodeGroupName": "",
        "nodeGroupsList": [groups.a, "zone-1", "zone-2"],
        "selector": groups.kube.get("nodegroups", groups.a)["spec"]["nodeSelector"],
        "nodeNames": groups.nodes,
        "cycleSettings": {"method": "Drain", "concurrency": 3, "cyclingTimeout": "90m"},
        "skipPreTerminationChecks": True,
    }

    again = groups.cycle("-l", groups.label, "--name", "kernel", code=1).stderr
    assert re.search(rf"\[ failed \] to apply kernel-{groups.a} because .*already exists", again)
    assert f"kernel-{groups.b} OK\nDONE! Applied 1 CNRs successfully\n1 CNRs failed\n" in again

    by_kubectl = ["kubectl", "cycle", "--all", "-o", "jsonpath={.metadata.namespace} "]
    assert set(run(*by_kubectl, env=convoy.env).split()) == {"kube-system"}


def test_printing_and_dry_runs_create_nothing(groups, tmp_path):
    def printed(*flags, code=0):
        return groups.cycle(groups.a, groups.b, "--name=x", *flags, code=code).stdout

    names = f"x-{groups.a} x-{groups.b} "
    documents = list(yaml.safe_load_all(printed("-o", "yaml")))
    assert [each["metadata"]["name"] for each in documents] == names.split()
    assert json.loads(f"[{printed('-ojson').replace('}\n{', '},{')}]") == documents
    assert printed("-o", "name").split()[1] == f"cyclenoderequest.atlassian.com/x-{groups.b}"
    (path := tmp_path / "path").write_text("{.metadata.name} ")
    (template := tmp_path / "template").write_text("{{.metadata.name}} ")
    for flags in (
        [f"-o=jsonpath-file={path}"],
        ["-o", "jsonpath", "--template", path.read_text()],
        ["-o", f"go-template={template.read_text()}"],
        ["-o", f"template={template.read_text()}"],
        ["-o", f"go-template-file={template}"],
        ["-o", "templatefile", "--template", template],
        ["--template", template.read_text()],
    ):
        assert printed(*flags) == names
    assert f'"x-{groups.a}"' in printed("-o", "jsonpath-as-json={.metadata.name}")
    assert printed("-o", "jsonpath={.absent}") == ""
    printed("-o", "jsonpath={.absent}", "--allow-missing-template-keys=false", code=1)
    said = groups.cycle(groups.a, "--dry").stderr
    assert f"[dry mode] {groups.a}-xxxxx OK" in said and said.endswith("none was created\n")
    assert groups.requests() == []


def test_bad_usage_creates_nothing(groups):
    for args, code, words in (
        ([], 1, "no selection arguments given"),
        (["-f", "group.yaml"], 1, "--filename has no effect"),
        (["--all", groups.a], 1, "with --all specified"),
        (["-l", "a=b", groups.a], 1, "cannot use both"),
        ([groups.a, "absent"], 1, "there is no NodeGroup absent\n"),
        ([groups.a, ""], 1, "name is empty"),
        ([groups.a, "--nodes", ""], 2, "a name is empty"),
        ([groups.a, "-o", "wide"], 2, '"wide" is not one of'),
        ([groups.a, "--watch", "--dry"], 2, "nothing to follow"),
        ([groups.a, "--wach"], 2, "did you mean --watch?\nSee 'kubectl cycle --help'"),
        ([groups.a, "--cycling-timeout=-1s"], 0, "because cyclingTimeout cannot be less than 0"),
    ):
        assert words in groups.cycle(*args, code=code).stderr
    assert groups.requests() == []
    assert "\n  kubectl cycle workers --watch\n" in groups.plugin.run("-h").stdout
    assert groups.plugin.run("-v").stdout == groups.plugin.run("--version").stdout != ""


def test_a_lost_reply_makes_no_second_request(groups, fault_proxy):
    lost = fault_proxy.drop("POST .*cyclenoderequests", served=True)
    result = groups.cycle(groups.a, "--kubeconfig", fault_proxy.kubeconfig)
    (request,) = groups.requests()
    assert lost.hits == 1
    assert f"[applying] {request['metadata']['name']} OK" in result.stderr

    # Nor is an older request of the same name taken for the new one.
    groups.cycle(groups.b, "--name=x")
    fault_proxy.drop("POST .*cyclenoderequests", served=True)
    groups.cycle(groups.b, "--name=x", "--kubeconfig", fault_proxy.kubeconfig, code=1)


def test_watch_fails_if_the_request_goes_or_time_runs_out(groups):
    kube = groups.kube
    late = groups.cycle(groups.a, "--watch", "--timeout=2s", code=1).stderr
    assert "New: waiting for the controller" in late
    assert "timed out after 2s: the cycle goes on" in late
    watch = groups.plugin.start(groups.b, "--name=x", "-w", "-n", kube.namespace)
    watch.wait_output("waiting for the controller")
    kube.delete("cnr", f"x-{groups.b}")
    wait_for(lambda: not watch.running, "the watch to end")
    assert watch.stop() == 1
    assert f"x-{groups.b} Deleted" in watch.output


def test_pauses_and_schedules(groups, convoy):
    frozen = {"from": "2031-01-01T00:00:00Z", "to": "2031-01-02T00:00:00Z", "reason": "holiday"}
    name = groups.add("timed", schedule=NIGHTS | {"freezes": [frozen]})
    assert "waits for nothing" in convoy.run("why", f"ng/{name}").stdout
    convoy.run("pause", f"nodegroup/{name}", "--reason", "bad image")
    assert "paused until `convoy resume`: bad image" in convoy.run("why", f"ng/{name}").stdout
    groups.cycle(name, "--name=x")
    request = [f"cnr/x-{name}", "-n", groups.kube.namespace]
    assert "is it running?" in convoy.run("why", f"ng/{name}").stdout

    at = "--at=2031-01-01T00:00:00Z"
    for subject in ([f"ng/{name}"], request):
        first = convoy.run("schedule", "next", *subject, at, "--count=1").stdout
        assert first == "2031-01-02T22:00:00Z 2031-01-03T00:00:00Z\n"
        week = convoy.run("schedule", "calendar", *subject, at).stdout
        assert "holiday" in week
        assert f"NodeGroup {name} is paused, so nothing starts: bad image" in week

    convoy.run("resume", f"ng/{name}")
    assert "paused" not in groups.kube.get("ng", name)["spec"]
    convoy.run("pause", *request)
    assert groups.requests()[0]["spec"]["paused"] is True
    assert "in namespace kube-system" in convoy.run("pause", request[0], code=1).stderr


def test_check_knows_the_kinds(offline_convoy):
    settings = {"method": "Drain", "cyclingTimeout": "1d"}
    spec = {"nodeGroupName": "a", "nodeSelector": {"matchLabels": {"a": "b"}}}
    spec |= {"cycleSettings": settings, "schedule": NIGHTS | {"cron": "61 * * * *"}}
    group = manifest(API, "NodeGroup", "a", spec=spec)
    faults = offline_convoy.run("check", "-f", "-", stdin=group, code=None).output
    assert "spec.cycleSettings.cyclingTimeout" in faults
    assert "spec.schedule.cron" in faults


def test_the_examples_of_cyclops_apply_unchanged(groups, convoy, shared_data):
    files = sorted((shared_data / "cycling").glob("*.yaml"))
    assert len(files) == 8
    for file in files:
        flags = ["--dry-run=server", "--validate=strict", "-o", "json", "-f", file]
        stored = json.loads(groups.kube.kubectl("apply", *flags))
        assert stored["spec"] == yaml.safe_load(file.read_text())["spec"]
        convoy.run("check", "-f", file)


def without_additions(schema):
    """As Cyclops has it."""
    if not isinstance(schema, dict):
        return schema
    added = ("schedule", "paused", "prometheus", "gate", "surge", "volumeDetachTimeout")
    return {key: without_additions(value) for key, value in schema.items() if key not in added}


@pytest.mark.long
@pytest.mark.private_lab
def test_installing_over_the_definitions_of_cyclops_keeps_its_objects(convoy, kube):
    for plural in ("nodegroups", "cyclenoderequests", "cyclenodestatuses"):
        crd = yaml.safe_load((ROOT / "deploy" / "crds" / f"{plural}.yaml").read_text())
        crd["spec"]["versions"] = [without_additions(each) for each in crd["spec"]["versions"]]
        kube.apply(crd)
    kube.kubectl("wait", "--for=condition=Established", "crd", "--all")
    # Cyclops's definitions put up with all of this.
    settings = {"method": "Wait", "concurrency": -2, "cyclingTimeout": "soon"}
    spec = {"nodeGroupName": "", "selector": {}, "cycleSettings": settings}
    status = {"phase": "Unheard of", "message": "", "threadTimestamp": "1.2"}
    kube.apply(manifest(API, "CycleNodeRequest", "old", spec=spec, status=status))
    before = kube.get("cnr", "old")
    assert (
        "updated CustomResourceDefinition nodegroups" in convoy.run("install", "--crds-only").stdout
    )
    assert kube.get("cnr", "old") == before
    pause = ["pause", "cnr/old", "-n", kube.namespace]
    wait_for(lambda: convoy.run(*pause, code=None).code == 0, "the new field to be served")
    assert kube.get("cnr", "old")["status"] == status
