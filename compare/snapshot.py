"""Live objects as flat fields, and telling the random fields from the rest. No I/O."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from os.path import commonprefix
from typing import NamedTuple

from lab.api import Json


class Ref(NamedTuple):
    kind: str  # with its API group, as in Deployment.apps
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {'/'.join(filter(None, (self.namespace, self.name)))}"


type Fields = dict[str, str]  # JSON text by path, such as spec.ports[0].port
type Snapshot = dict[Ref, Fields]
type Recording = dict[str, Snapshot]  # after each step, in order

EMPTY = json.dumps("")
# Kubernetes writes these when it gets to it, whichever tool deploys.
UNCOMPARED = {
    "status",
    "metadata.name",
    "metadata.creationTimestamp",
    "metadata.generation",
    "metadata.managedFields",
    "metadata.resourceVersion",
    "metadata.annotations.deployment.kubernetes.io/revision",
    "metadata.annotations.deprecated.daemonset.template.generation",
}


def take_snapshot(objects: list[Json]) -> Snapshot:
    snapshot = {}
    for found in objects:
        metadata, group = found["metadata"], found["apiVersion"].rpartition("/")[0]
        kind = ".".join(filter(None, (found["kind"], group)))
        if "aggregationRule" in found:
            found = {key: value for key, value in found.items() if key != "rules"}
        ref = Ref(kind, metadata.get("namespace", ""), metadata["name"])
        snapshot[ref] = dict(_flatten(found, ""))
    return snapshot


def _flatten(value: object, path: str) -> Iterator[tuple[str, str]]:
    if path in UNCOMPARED:
        return
    if path.endswith(".openAPIV3Schema"):
        # A large chart's schemas have more fields than all other objects together.
        digest = hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
        yield path, f"a schema with the digest {digest[:16]}"
    elif isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from _flatten(inner, f"{path}.{key}" if path else key)
    elif isinstance(value, list) and value:
        for index, inner in enumerate(value):
            yield from _flatten(inner, f"{path}[{index}]")
    else:
        yield path, json.dumps(value)


def random_from(step: str) -> str:
    return f"<random, made at {step}>"


@dataclass
class Randomness:
    """What differs when helm does the same thing twice."""

    fields: set[tuple[Ref, str]] = field(default_factory=set)
    stems: set[Ref] = field(default_factory=set)  # how random names begin
    stable: set[Ref] = field(default_factory=set)  # names that are not random

    def learn(self, one: Recording, other: Recording) -> None:
        """From the steps that both have."""
        for step in one.keys() & other.keys():
            first, second = one[step].keys(), other[step].keys()
            self.stable |= first & second
            for a, b in zip(sorted(first - second), sorted(second - first), strict=False):
                if a[:2] == b[:2]:
                    # Two random endings may begin alike, so the stem ends at a separator.
                    stem = commonprefix([a.name, b.name]).rpartition("-")[0]
                    self.stems.add(a._replace(name=f"{stem}-" if stem else ""))
        one, other = self._renamed(one), self._renamed(other)
        for step in one.keys() & other.keys():
            for ref in one[step].keys() & other[step].keys():
                ours, theirs = one[step][ref], other[step][ref]
                self.fields |= {(ref, p) for p in ours.keys() & theirs if ours[p] != theirs[p]}

    def level(self, recording: Recording) -> Recording:
        """Puts in place of each random value the step that made it, which twins can agree on."""
        made_at: dict[tuple[Ref, str, str], str] = {}
        levelled: Recording = {}
        for step, snapshot in self._renamed(recording).items():
            levelled[step] = {ref: dict(fields) for ref, fields in snapshot.items()}
            for ref, path in self.fields:
                # An empty password is not one more random one.
                if (value := snapshot.get(ref, {}).get(path, EMPTY)) != EMPTY:
                    origin = made_at.setdefault((ref, path, value), step)
                    levelled[step][ref][path] = random_from(origin)
        return levelled

    def _renamed(self, recording: Recording) -> Recording:
        """Numbers the objects with random names, in the order in which they appear."""
        aliases: dict[Ref, Ref] = {}
        for snapshot in recording.values():
            for ref in sorted(snapshot.keys() - self.stable - aliases.keys()):
                stems = [s for s in self.stems if s[:2] == ref[:2] and ref.name.startswith(s.name)]
                if stems:
                    stem = f"{max(stems).name}<random "
                    taken = [a for a in aliases.values() if a[:2] == ref[:2] and stem in a.name]
                    aliases[ref] = ref._replace(name=f"{stem}{len(taken) + 1}>")
        return {
            step: {aliases.get(ref, ref): fields for ref, fields in snapshot.items()}
            for step, snapshot in recording.items()
        }
