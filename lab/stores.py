"""The three clusters of examples/fleet, for the demos."""

import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from lab.api import Json, NotFound
from lab.cluster import Lab
from lab.kubeconfig import inline_kubeconfig
from lab.members import running_members
from lab.narration import invitation, show
from lab.playground import NAMESPACE, POD_DELAY, Playground, playground
from lab.wait import wait_for

OBJECTS = f"/apis/core.convoy.kumodo.io/v1alpha1/namespaces/{NAMESPACE}"
CLUSTERS = ("pilot", "east", "west")


@contextmanager
def running_stores() -> Iterator[tuple[Playground, dict[str, Lab]]]:
    """The first has the controller, and the credentials of the others."""
    with (
        TemporaryDirectory(prefix="convoy-demo-") as folder,
        running_members(Path(folder), 2, nodes=1, pod_delay=POD_DELAY) as members,
        playground(Path(folder) / "pilot") as ground,
        invitation(ground),
    ):
        labs = dict(zip(CLUSTERS, (ground.lab, *members), strict=True))
        for name in CLUSTERS[1:]:
            _register(ground, name, labs[name])
        yield ground, labs


def _register(ground: Playground, name: str, member: Lab) -> None:
    member.create_namespace(NAMESPACE)
    plane = member.control_plane
    kubeconfig = inline_kubeconfig(plane.url, member.pki.ca, {"token": plane.tokens["admin"]})
    secret = {"metadata": {"name": f"{name}-kubeconfig"}, "stringData": {"kubeconfig": kubeconfig}}
    ground.lab.api.request("POST", f"/api/v1/namespaces/{NAMESPACE}/secrets", secret)


def apply_examples(ground: Playground, files: Iterable[Path]) -> None:
    objects = ground.lab.folder / "fleet"
    objects.mkdir()
    for file in files:
        text = file.read_text().replace("https://git.example.com/shop.git", ground.repo.url)
        (objects / file.name).write_text(text)
    show(ground, f"kubectl apply -f {shlex.quote(str(objects))}")


def set_window(ground: Playground, cluster: str, window: Json | None) -> None:
    patch = {"spec": {"deploymentSchedule": window}}
    ground.lab.api.request("PATCH", f"{OBJECTS}/clusters/{cluster}", patch)


def follow(
    ground: Playground, template: str, fleet: str, pilot: str = "Healthy", version: str = ""
) -> None:
    """Print a line whenever a Release's reason or version changes, until the Fleet and pilot have
    those reasons, and all have that version."""
    print()
    shown: list[str] = []

    def has_ended() -> bool:
        ground.controller.require_running()
        ended = _reason(_status(ground, "fleets/stores")) == fleet
        statuses = [_status(ground, f"releases/stores-{template}-{name}") for name in CLUSTERS]
        versions = [each.get("updates", {}).get("version", "") for each in statuses]
        cells = [
            " ".join(filter(None, (f"{name}:", at, _reason(status))))
            for name, at, status in zip(CLUSTERS, versions, statuses, strict=True)
        ]
        if cells != shown:
            shown[:] = cells
            print("".join(f"{cell:32}" for cell in cells).rstrip(), flush=True)
        return ended and _reason(statuses[0]) == pilot and set(versions) == {version}

    wait_for(has_ended, f"the Fleet to be {fleet}", timeout=300)


def _status(ground: Playground, path: str) -> Json:
    try:
        return dict(ground.lab.api.get(f"{OBJECTS}/{path}").get("status", {}))
    except NotFound:
        return {}


def _reason(status: Json) -> str:
    reasons = {found["type"]: found["reason"] for found in status.get("conditions", [])}
    return str(reasons.get("Ready", "Pending"))
