"""Writing kubeconfig files."""

import base64
from pathlib import Path

import yaml

from lab.api import Json


def write_kubeconfig(
    path: Path, server: str, ca: Path, user: Json, namespace: str = "default"
) -> Path:
    path.touch(mode=0o600)
    path.write_text(_text({"server": server, "certificate-authority": str(ca)}, user, namespace))
    return path


def inline_kubeconfig(server: str, ca: Path, user: Json) -> str:
    """One that names no file, as the Secret of a Cluster must."""
    authority = base64.b64encode(ca.read_bytes()).decode()
    return _text({"server": server, "certificate-authority-data": authority}, user, "default")


def _text(cluster: Json, user: Json, namespace: str) -> str:
    context = {"cluster": "lab", "user": "lab", "namespace": namespace}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "lab",
        "contexts": [{"name": "lab", "context": context}],
        "clusters": [{"name": "lab", "cluster": cluster}],
        "users": [{"name": "lab", "user": user}],
    }
    return yaml.safe_dump(config)
