"""The charts of a folder, with their values and the value that is changed."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lab.api import Json

MARK_KEY = "compare.convoy.lab/changed"
MARK = {MARK_KEY: "yes"}
# Keys that most charts have, and that take any mapping.
MARKABLE = (
    "podAnnotations",
    "commonAnnotations",
    "podLabels",
    "additionalAnnotations",
    "annotations",
)


@dataclass(frozen=True)
class Chart:
    name: str
    path: Path
    values: Path | None
    change: Path | None


def find_charts(folder: Path) -> list[Chart]:
    charts = []
    for path in sorted(folder.absolute().iterdir()):
        if (path / "Chart.yaml").is_file() or path.suffix == ".tgz":
            name = path.name.removesuffix(".tgz")
            values, change = (path.with_name(f"{name}.{use}.yaml") for use in ("values", "change"))
            charts.append(Chart(name, path, _if_there(values), _if_there(change)))
    return charts


def possible_changes(defaults: Json) -> Iterator[Json]:
    """Values that may change a chart with those defaults; first those that restart its Pods."""
    for key in MARKABLE:
        if marked := _marked(defaults, key):
            yield marked
        # Many charts name such a key only in a comment.
        if key not in marked:
            yield {key: MARK}


def _marked(values: Json, wanted: str) -> Json:
    found = {}
    for key, value in values.items():
        if isinstance(value, dict) and (inner := MARK if key == wanted else _marked(value, wanted)):
            found[key] = inner
    return found


def _if_there(path: Path) -> Path | None:
    return path if path.is_file() else None
