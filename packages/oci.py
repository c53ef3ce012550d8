"""A folder as a container image in one file. Equal folders give equal bytes."""

import gzip
import hashlib
import io
import json
import platform
import tarfile
from pathlib import Path
from typing import Any

MEDIA = "application/vnd.oci.image"
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


def write_image(root: Path, name: str, settings: dict[str, Any], archive: Path) -> None:
    """The archive is an OCI layout, with the index that `docker load` reads beside it."""
    files: dict[str, bytes] = {}

    def blob(kind: str, content: bytes) -> dict[str, Any]:
        digest = hashlib.sha256(content).hexdigest()
        files[f"blobs/sha256/{digest}"] = content
        return {"mediaType": f"{MEDIA}.{kind}", "digest": f"sha256:{digest}", "size": len(content)}

    plain = _layer(root)
    machine = platform.machine()
    target = {"os": "linux", "architecture": ARCHITECTURES.get(machine, machine)}
    rootfs = {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(plain).hexdigest()}"]}
    layer = blob("layer.v1.tar+gzip", gzip.compress(plain, compresslevel=6, mtime=0))
    config = blob("config.v1+json", _json(target | {"config": settings, "rootfs": rootfs}))
    layer_path, config_path = files
    manifest = _document("manifest", config=config, layers=[layer])
    names = {
        "io.containerd.image.name": name,
        "org.opencontainers.image.ref.name": name.rpartition(":")[2],
    }
    entry = blob("manifest.v1+json", manifest) | {"platform": target, "annotations": names}
    files["index.json"] = _document("index", manifests=[entry])
    files["oci-layout"] = _json({"imageLayoutVersion": "1.0.0"})
    files["manifest.json"] = _json(
        [{"Config": config_path, "RepoTags": [name], "Layers": [layer_path]}]
    )
    with tarfile.open(archive, "w") as tar:
        for path, content in files.items():
            member = tarfile.TarInfo(path)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))


def _json(value: object) -> bytes:
    return json.dumps(value, sort_keys=True).encode()


def _document(kind: str, **fields: object) -> bytes:
    return _json({"schemaVersion": 2, "mediaType": f"{MEDIA}.{kind}.v1+json", **fields})


def _layer(root: Path) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for child in sorted(root.iterdir()):
            tar.add(child, child.name, filter=_without_traces)
    return buffer.getvalue()


def _without_traces(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """Nothing of the builder's account, clock or umask stays, nor a set-id bit."""
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    member.mode = 0o1777 if member.name == "tmp" else 0o755 if member.mode & 0o100 else 0o644
    return member
