"""Folders of manifests, written from Python values."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import yaml

from lab.api import Json

type Content = str | Json | Sequence[Json]
type Files = Mapping[str, Content | None]


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def to_yaml(*contents: Content) -> str:
    """One YAML stream. Text stays as it is; objects and lists of objects become documents."""
    return "\n---\n".join(map(_documents, contents))


def _documents(content: Content) -> str:
    if isinstance(content, str):
        return content
    documents = [content] if isinstance(content, dict) else content
    return yaml.dump_all(documents, Dumper=_Dumper, sort_keys=False)


def write_files(folder: Path, files: Files) -> Path:
    """Write each file under folder, and remove those whose content is None."""
    for name, content in files.items():
        path = folder / name
        if content is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(to_yaml(content))
    return folder
