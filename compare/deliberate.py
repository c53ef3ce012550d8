"""Deliberate differences from helm. docs/development/helm-comparison.md lists the same."""

from collections.abc import Callable
from dataclasses import dataclass

from compare.judge import Difference
from compare.snapshot import random_from

HELM_MARKS = (
    "metadata.annotations.meta.helm.sh/release-name",
    "metadata.annotations.meta.helm.sh/release-namespace",
    "metadata.labels.app.kubernetes.io/managed-by",
)
CONVOY_MARKS = ("metadata.annotations.convoy.kumodo.io/", "metadata.labels.convoy.kumodo.io/")


@dataclass(frozen=True)
class Deliberate:
    name: str
    reason: str
    covers: Callable[[Difference], bool]


def _is_record(found: Difference) -> bool:
    kind = found.fields.get("type", "") if found.ref.kind == "Secret" else ""
    ours = kind.startswith('"convoy.kumodo.io/') and found.step != "delete"
    return ours or kind == '"helm.sh/release.v1"'


def _is_mark(found: Difference) -> bool:
    if found.path.startswith(CONVOY_MARKS):
        return found.helm is None
    # helm also writes its label over the one that a chart gives.
    return found.path in HELM_MARKS and (found.convoy is None or found.helm == '"Helm"')


def _is_kept_container(found: Difference) -> bool:
    kinds = ("CustomResourceDefinition.apiextensions.k8s.io", "Namespace")
    only_ours = not found.path and found.helm is None
    return found.step == "delete" and found.ref.kind in kinds and only_ours


def _is_hook_in_place(found: Difference) -> bool:
    is_hook = "metadata.annotations.helm.sh/hook" in found.fields
    runs = found.ref.kind in ("Job.batch", "Pod")
    kept = found.path == "metadata.uid" and found.convoy != random_from(found.step)
    return is_hook and not runs and kept


def _is_kept_random(found: Difference) -> bool:
    kept = (found.helm, found.convoy) == (random_from("takeover"), random_from("install"))
    return kept and found.path != "metadata.uid"


DELIBERATE = (
    Deliberate(
        "records",
        "Each tool keeps its history in Secrets of its own, and convoy leaves helm's alone.",
        _is_record,
    ),
    Deliberate(
        "owner-marks",
        "Each tool marks its objects with its own labels and annotations.",
        _is_mark,
    ),
    Deliberate(
        "kept-crds",
        "A deletion leaves CRDs and Namespaces unless it is told to include them, "
        "as all that they hold would go too.",
        _is_kept_container,
    ),
    Deliberate(
        "hooks-in-place",
        "A hook's object that is in use or looked up is updated, where helm deletes it first.",
        _is_hook_in_place,
    ),
    Deliberate(
        "kept-random",
        "A takeover keeps the random values of the install, where helm makes new ones.",
        _is_kept_random,
    ),
)


def excuse(found: Difference) -> Deliberate | None:
    return next((row for row in DELIBERATE if row.covers(found)), None)
