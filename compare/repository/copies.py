"""Private copies of checkouts. flux edits the folder that it builds, and fetches remote bases."""

import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

SCHEME = re.compile(r"\b((?:https?|oci|ssh|git)://(?:[\w.-]+@)?)(?=[\w$\[{])")
# What kustomize takes for a Git repository, though it has no scheme.
BARE_BASE = re.compile(r"^(\s*-\s*[\"']?)(?:git@)?((?:[\w-]+\.)+(?:com|org|io|dev))[:/]", re.M)
SCP_LIKE = re.compile(r"(?<![/\w])git@((?:[\w-]+\.)+\w+):(?=[\w~])")
TEXT_FILES = {".yaml", ".yml", ".json", ".env", ".jsonnet", ".libsonnet", ".lock", ".tpl", ""}
# Argo CD's name for its own cluster. Nothing connects to it.
IN_CLUSTER = "kubernetes.default.svc"


def to_loopback(text: str, server: str) -> str:
    """The real host becomes the first part of the path, so URLs that differed still do."""
    moved = SCHEME.sub(rf"\g<1>{server}/", SCP_LIKE.sub(r"ssh://git@\1/", text))
    return re.sub(rf"(server[\"']?: *[\"']?https://){server}/(?={IN_CLUSTER})", r"\1", moved)


@dataclass
class Copier:
    """server is a closed port. served maps the URLs that lead to a real server instead."""

    server: str
    served: dict[str, str] = field(default_factory=dict)

    def rewrite(self, text: str) -> str:
        text = to_loopback(text, self.server)
        for url, instead in self.served.items():
            address = re.escape(f"{self.server}/{url.partition('://')[2].removesuffix('.git')}")
            text = re.sub(rf"\w+://(?:[\w.-]+@)?{address}(?:\.git)?/?(?![\w./-])", instead, text)
        return text

    def copy(self, original: Path, copy: Path) -> Path:
        """original is a folder or one file."""
        if original.is_file():
            copy.write_text(self.rewrite(original.read_text()))
            return copy
        ignore = shutil.ignore_patterns(".git")
        shutil.copytree(original, copy, symlinks=True, ignore=ignore, dirs_exist_ok=True)
        for file in copy.rglob("*"):
            if file.is_symlink() and not file.resolve().is_relative_to(copy.resolve()):
                file.unlink()
            if not file.is_symlink() and file.is_file() and file.suffix in TEXT_FILES:
                self._rewrite_file(file)
        return copy

    def _rewrite_file(self, file: Path) -> None:
        text = self.rewrite(file.read_bytes().decode("latin-1"))
        if file.name.lower().startswith("kustomization"):
            text = BARE_BASE.sub(rf"\g<1>http://{self.server}/\g<2>/", text)
        file.chmod(0o644)
        file.write_bytes(text.encode("latin-1"))


@dataclass
class Inputs:
    """What `convoy render` and `convoy import` are given."""

    roots: list[Path]
    checkouts: dict[str, Path]

    def copied(self, copier: Copier, scratch: Path) -> "Inputs":
        folders = dict.fromkeys(self.checkouts.values())
        copies = {each: copier.copy(each, scratch / f"copy-{i}") for i, each in enumerate(folders)}
        roots = []
        for i, root in enumerate(self.roots):
            if folder := next(filter(root.is_relative_to, copies), None):
                roots.append(copies[folder] / root.relative_to(folder))
            else:
                roots.append(copier.copy(root, scratch / f"root-{i}-{root.name}"))
        return Inputs(roots, {copier.rewrite(u): copies[f] for u, f in self.checkouts.items()})

    def flags(self) -> list[str]:
        roots = [word for root in self.roots for word in ("-f", str(root))]
        return roots + [f"--checkout={url}={folder}" for url, folder in self.checkouts.items()]
