"""Finds where convoy's recording departs from helm's. No I/O."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from compare.snapshot import Fields, Recording, Ref, Snapshot


@dataclass(frozen=True)
class Difference:
    step: str
    ref: Ref
    path: str  # empty if only one twin has the object
    helm: str | None
    convoy: str | None
    fields: Fields  # of the object, from either twin


@dataclass(frozen=True)
class Loss:
    """Of a Secret that helm keeps. No reason excuses one."""

    step: str
    ref: Ref
    what: str


def is_secret_data(ref: Ref, path: str) -> bool:
    return ref.kind == "Secret" and path.startswith("data.")


def differences(helm: Recording, convoy: Recording) -> Iterator[Difference]:
    """At each step that convoy reached. Both recordings are levelled."""
    for step, ours in convoy.items():
        theirs = helm[step]
        for ref in sorted(theirs.keys() | ours.keys()):
            if ref not in ours:
                yield Difference(step, ref, "", "exists", None, theirs[ref])
            elif ref not in theirs:
                yield Difference(step, ref, "", None, "exists", ours[ref])
            elif ours[ref] != theirs[ref]:
                fields = ours[ref] | theirs[ref]
                for path in sorted(fields):
                    pair = theirs[ref].get(path), ours[ref].get(path)
                    if pair[0] != pair[1]:
                        yield Difference(step, ref, path, *pair, fields)


def losses(helm: Recording, convoy: Recording) -> Iterator[Loss]:
    """It asks each twin only what changed in it, so it needs to know nothing of what is random."""
    for before, after in pairwise(convoy):
        for ref, fields in convoy[before].items():
            if ref.kind != "Secret" or ref not in helm[before] or ref not in helm[after]:
                continue
            if ref not in convoy[after]:
                yield Loss(after, ref, "it is deleted")
                continue
            for path in (path for path in fields if is_secret_data(ref, path)):
                helm_keeps = _keeps(helm[before], helm[after], ref, path)
                if helm_keeps and not _keeps(convoy[before], convoy[after], ref, path):
                    fate = "changes" if path in convoy[after][ref] else "is removed"
                    yield Loss(after, ref, f"{path} {fate}")


def _keeps(before: Snapshot, after: Snapshot, ref: Ref, path: str) -> bool:
    return path in before[ref] and before[ref][path] == after[ref].get(path)
