"""Writing kubeconfig files."""

from pathlib import Path

import yaml

from lab.api import Json


def write_kubeconfig(
    path: Path, server: str, ca: Path, user: Json, namespace: str = "default"
) -> Path:
    context = {"cluster": "lab", "user": "lab", "namespace": namespace}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "lab",
        "contexts": [{"name": "lab", "context": context}],
        "clusters": [
            {"name": "lab", "cluster": {"server": server, "certificate-authority": str(ca)}}
        ],
        "users": [{"name": "lab", "user": user}],
    }
    path.touch(mode=0o600)
    path.write_text(yaml.safe_dump(config))
    return path
