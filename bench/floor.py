"""Ready-made writes sent by curl over HTTP/2, with no parsing, discovery or bookkeeping."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from bench.workload import COLLECTIONS
from lab.api import Json
from lab.cluster import Lab
from lab.tools import Arg


@dataclass(frozen=True)
class Write:
    method: str
    path: str
    body: object
    media: str = "application/json"


def apply(manifest: Json, namespace: str) -> Write:
    path = f"{COLLECTIONS[manifest['kind']].format(namespace)}/{manifest['metadata']['name']}"
    return Write("PATCH", f"{path}?fieldManager=floor", manifest, "application/apply-patch+yaml")


def command(lab: Lab, writes: Iterable[Write]) -> list[Arg]:
    plane = lab.control_plane
    transfers = []
    for write in writes:
        settings = [
            ("url", plane.url + write.path),
            ("data-raw", json.dumps(write.body)),
            ("request", write.method),
            ("cacert", str(lab.pki.ca)),
            ("header", f"Authorization: Bearer {plane.tokens['admin']}"),
            ("header", f"Content-Type: {write.media}"),
            ("output", "/dev/null"),
        ]
        lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in settings]
        transfers.append("\n".join([*lines, "fail", ""]))
    config = lab.folder / "floor.curlrc"
    config.write_text("next\n".join(transfers))
    parallel = ["--parallel", "--parallel-max", "64"]
    return ["curl", "--no-progress-meter", "--fail-early", *parallel, "--config", config]
