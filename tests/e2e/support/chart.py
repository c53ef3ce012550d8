"""The Helm chart, rendered."""

import json

import yaml

from lab.api import Json
from lab.tools import ROOT, environment, run

CHART = ROOT / "deploy" / "chart"
IMAGE = "lab/convoy:1"


def render(namespace: str, **values: object) -> list[Json]:
    text = run(
        *("helm", "template", "convoy", CHART, "--namespace", namespace, "--values", "-"),
        env=environment(ROOT / ".cache"),
        stdin=json.dumps({"image": IMAGE} | values),
    )
    return [document for document in yaml.safe_load_all(text) if document]


def container(objects: list[Json], name: str = "convoy") -> Json:
    (found,) = (o for o in objects if (o["kind"], o["metadata"]["name"]) == ("Deployment", name))
    return dict(found["spec"]["template"]["spec"]["containers"][0])
