"""Private copies of checkouts. flux edits the folder that it builds, and fetches remote bases."""

import re
import shutil
from pathlib import Path

SCHEME = re.compile(r"\b((?:https?|oci|ssh|git)://(?:[\w.-]+@)?)(?=[\w$\[{])")
# What kustomize takes for a Git repository, though it has no scheme.
BARE_BASE = re.compile(r"^(\s*-\s*[\"']?)(?:git@)?((?:[\w-]+\.)+(?:com|org|io|dev))[:/]", re.M)
TEXT_FILES = {".yaml", ".yml", ".json", ".env", ".jsonnet", ".libsonnet", ".lock", ".tpl", ""}


def to_loopback(text: str, server: str) -> str:
    """The real host becomes the first part of the path, so URLs that differed still do."""
    return SCHEME.sub(rf"\g<1>{server}/", text)


def copy_checkout(checkout: Path, copy: Path, server: str) -> None:
    shutil.copytree(checkout, copy, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    for file in copy.rglob("*"):
        if file.is_symlink() and not file.resolve().is_relative_to(copy.resolve()):
            file.unlink()
        if file.is_symlink() or not file.is_file() or file.suffix not in TEXT_FILES:
            continue
        text = to_loopback(file.read_bytes().decode("latin-1"), server)
        if file.name.lower().startswith("kustomization"):
            text = BARE_BASE.sub(rf"\g<1>http://{server}/\g<2>/", text)
        file.chmod(0o644)
        file.write_bytes(text.encode("latin-1"))
