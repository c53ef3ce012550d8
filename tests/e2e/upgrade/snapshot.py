"""What a released convoy left in a lab: its sources, and saving and loading its objects."""

import base64
import gzip
import json
import re
import time
from datetime import datetime
from pathlib import Path

from lab.api import Json
from lab.cloud import Cloud
from lab.cluster import Lab
from lab.files import Files, write_files
from lab.git import GitRepo
from lab.kubeconfig import inline_kubeconfig
from lab.serving import DIRECT
from lab.tools import environment, run
from support import manifests as m
from support import schedules as s
from support.kube import Kube

FIXTURE = Path(__file__).with_name("6d3c67c.jsonl")
HOME, CANARY, SHOP = NAMESPACES = ("stored", "stored-canary", "stored-shop")
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
INVENTORY = "convoy.kumodo.io/inventory"

# Where etcd has each kind. The keys of custom resources also have their group.
BUILT_IN = {
    "configmaps": "configmaps",
    "secrets": "secrets",
    "services": "services/specs",
    "deployments": "deployments",
    "replicasets": "replicasets",
    "jobs": "jobs",
    "pods": "pods",
}
CUSTOM = (
    *("gitrepositories", "helmregistries", "clusters", "releasetemplates", "fleets", "releases"),
    *("cyclenoderequests", "cyclenodestatuses"),
)


def random_chart(name: str) -> Files:
    secret = f"""\
apiVersion: v1
kind: Secret
metadata: {{name: {name}}}
stringData:
  password: "{{{{ randAlphaNum 12 }}}}"
  revision: "{{{{ .Release.Revision }}}}"
  colour: "{{{{ .Values.colour }}}}"
"""
    return m.chart(name, {"secret.yaml": secret}, values={"colour": "grey"})


def versioned(name: str, version: str) -> Files:
    return {f"{name}/a.yaml": m.configmap(name, v=version)}


def crashing(name: str) -> Json:
    return m.deployment(name, "2-crash", progressDeadlineSeconds=1)


def plain(version: str) -> list[Json]:
    hook = {"argocd.argoproj.io/hook": "PreSync"}
    return [
        m.annotated(m.job("migrate", version), hook),
        m.configmap("plain", v=version),
        m.secret("plain", v=version),
        m.service("plain", clusterIP="None"),
        m.in_wave(m.deployment("plain", version), 1, "waitForHealthy"),
    ]


def midway(version: str) -> list[Json]:
    later = m.in_wave(m.configmap("midway", v=version), 1, "waitForHealthy")
    return [m.deployment("midway", version), later]


HELD = ("paused", "manual", "pinned")
REVISIONS: list[Files] = [
    {
        "plain/all.yaml": plain("1"),
        "plain/extra.yaml": m.configmap("extra"),
        "midway/all.yaml": midway("1"),
        "rejected/a.yaml": m.deployment("rejected"),
        "rolling/a.yaml": m.deployment("rolling"),
        "halted/a.yaml": m.deployment("halted"),
        "overlay/kustomization.yaml": {"configMapGenerator": [{"name": "k", "literals": ["a=b"]}]},
        **{f"gitchart/{path}": text for path, text in random_chart("gitchart").items()},
        **{path: text for name in (*HELD, "far") for path, text in versioned(name, "1").items()},
    },
    {
        "plain/all.yaml": plain("2"),
        "midway/all.yaml": midway("2"),
        "rejected/a.yaml": crashing("rejected"),
        "rolling/a.yaml": m.deployment("rolling", "2"),
        "halted/a.yaml": crashing("halted"),
        **{path: text for name in HELD for path, text in versioned(name, "2").items()},
    },
]


def commit(repo: GitRepo, number: int) -> str:
    """Its id is the same on every run."""
    write_files(repo.folder, REVISIONS[number])
    repo.git("add", "--all")
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-01-01T00:00:00Z")
    env = environment(repo.folder.parent) | dates
    run("git", "-C", repo.folder, "commit", "--message", f"Revision {number}", env=env)
    return repo.git("rev-parse", "HEAD")


def own_kubeconfig(lab: Lab) -> str:
    """The lab stands for a remote cluster too."""
    plane = lab.control_plane
    return inline_kubeconfig(plane.url, lab.pki.ca, {"token": plane.tokens["admin"]})


def encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()


def of_this_lab(lab: Lab) -> dict[str, str]:
    return {"@SOURCES@": lab.sources.url, "@KUBECONFIG@": encoded(own_kubeconfig(lab).encode())}


def save(kube: Kube, cloud: Cloud, facts: Json) -> None:
    """The first line has the facts, and each further one an object under its key in etcd."""
    lines = [facts | {"time": int(time.time())}]
    for namespace in NAMESPACES:
        home = kube.lab.api.get(f"/api/v1/namespaces/{namespace}")
        lines.append({"key": f"namespaces/{namespace}", "object": home})
        for kind in (*BUILT_IN, *CUSTOM):
            listing = kube.lab.api.get(kube.within(namespace).path(kind))
            head = {"apiVersion": listing["apiVersion"], "kind": listing["kind"][: -len("List")]}
            folder = BUILT_IN.get(kind) or f"{head['apiVersion'].split('/')[0]}/{kind}"
            for item in listing["items"]:
                name = item["metadata"]["name"]
                if name not in ("kube-root-ca.crt", "cyclops-lock") and "pinned-" not in name:
                    lines.append({"key": f"{folder}/{namespace}/{name}", "object": head | item})
    for item in (line["object"] for line in lines[1:]):
        del item["metadata"]["resourceVersion"]
        item["metadata"].get("annotations", {}).pop(LAST_APPLIED, None)
        if item["kind"] in ("Pod", "ReplicaSet"):
            del item["metadata"]["managedFields"]
        if item.get("type") == INVENTORY:
            text = gzip.decompress(base64.b64decode(item["data"]["inventory"]))
            item["data"]["inventory"] = [json.loads(line) for line in text.splitlines()]
    text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
    machines = {f"@{name}@": machine for machine, name in cloud.node_names().items()}
    for placeholder, value in (of_this_lab(kube.lab) | machines).items():
        text = text.replace(value, placeholder)
    FIXTURE.write_text(text)


def read(replacements: dict[str, str]) -> list[Json]:
    """The fixture's lines, as if they had been saved just now."""
    text = FIXTURE.read_text()
    age = int(time.time()) - json.loads(text.partition("\n")[0])["time"]
    # The times in managedFields stay, as inventories hold digests of them.
    text = re.sub(
        r'(?<!"time":")\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?=[.Z])',
        lambda found: s.stamp(datetime.fromisoformat(found[0] + "Z").timestamp() + age)[:-1],
        text,
    )
    text = re.sub(r'(?<=At":)\d{13}', lambda found: str(int(found[0]) + age * 1000), text)
    for placeholder, value in replacements.items():
        text = text.replace(placeholder, value)
    return [json.loads(line) for line in text.splitlines()]


def restore(lab: Lab, lines: list[Json]) -> None:
    for line in lines:
        item = line["object"]
        if item.get("type") == INVENTORY:
            text = "".join(json.dumps(entry) + "\n" for entry in item["data"]["inventory"])
            item = item | {"data": {"inventory": encoded(gzip.compress(text.encode()))}}
        key, value = f"/registry/{line['key']}", json.dumps(item)
        put = json.dumps({"key": encoded(key.encode()), "value": encoded(value.encode())})
        DIRECT.open(f"{lab.control_plane.etcd_url}/v3/kv/put", put.encode()).close()
