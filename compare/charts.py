"""The charts of a folder, with their values and the value that is changed."""

from dataclasses import dataclass
from pathlib import Path

from lab.api import Json

MARK = {"compare.convoy.lab/changed": "yes"}
# Keys that most charts have, and that take any mapping. The first kind that a chart has is used.
MARKABLE = ("podAnnotations", "commonAnnotations", "podLabels", "annotations")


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


def default_change(defaults: Json) -> Json:
    """Values that change a chart with those defaults, if possible so that its Pods restart."""
    return next(filter(None, (_marked(defaults, key) for key in MARKABLE)), {"global": MARK})


def _marked(values: Json, wanted: str) -> Json:
    found = {}
    for key, value in values.items():
        if isinstance(value, dict) and (inner := MARK if key == wanted else _marked(value, wanted)):
            found[key] = inner
    return found


def _if_there(path: Path) -> Path | None:
    return path if path.is_file() else None
