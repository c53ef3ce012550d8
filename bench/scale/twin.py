"""The floor for a commit: curl makes as many writes of each kind as convoy did, and as large.

They go to a second API server, which nobody watches.
"""

from collections import Counter
from collections.abc import Iterator

from bench import floor
from bench.scale.stage import CORE, NAMESPACE, Stage
from bench.usage import writes_by_resource
from bench.workload import small_app
from lab.api import Json

V1 = f"/api/v1/namespaces/{NAMESPACE}"


def _renamed(original: Json, name: str, mark: str = "") -> Json:
    """A write that changes nothing would be skipped by the server, hence the mark."""
    metadata = original["metadata"]
    annotations = metadata.get("annotations", {}) | {"bench/mark": mark}
    own = {"name": name, "labels": metadata.get("labels", {}), "annotations": annotations}
    return original | {"metadata": own}


class Twin:
    def __init__(self, original: Stage, other: Stage, size: int) -> None:
        self._original = original
        self._other = other
        self._names = [f"svc-{number}" for number in range(size)]
        other.add_releases(self._names)
        other.send(self._objects(0))
        empty: Json = {"type": "convoy.kumodo.io/inventory", "metadata": {}}
        other.send(floor.Write("POST", f"{V1}/secrets", _renamed(empty, n)) for n in self._names)

    def repeat(self, counts: Counter[str], revision: int) -> float:
        """The seconds that it took."""
        writes = [
            *self._secrets(counts["secrets"], revision),
            *self._objects(revision),
            *self._statuses(counts["releases"], revision),
            *self._events(counts["events"], revision),
        ]
        before = writes_by_resource(self._other.lab)
        seconds = self._other.send(writes)
        made = (writes_by_resource(self._other.lab) - before).total()
        if abs(made - counts.total()) > counts.total() / 100:
            raise RuntimeError(f"the floor made {made} writes, and convoy {dict(counts)}")
        return seconds

    def _in_turn(self, count: int, revision: int) -> Iterator[tuple[str, str]]:
        for number in range(count):
            yield self._names[number % len(self._names)], f"{revision}-{number}"

    def _sample(self, plural: str, selector: str = "") -> Json:
        return self._original.listed(f"{V1}/{plural}", f"limit=1&labelSelector={selector}")[0]

    def _objects(self, revision: int) -> Iterator[floor.Write]:
        for name in self._names:
            for each in small_app(name, f"r{revision}"):
                yield floor.apply(each, NAMESPACE)

    def _secrets(self, count: int, revision: int) -> Iterator[floor.Write]:
        inventory = self._sample("secrets", "convoy.kumodo.io/inventory")
        for name, mark in self._in_turn(count, revision):
            yield floor.Write("PUT", f"{V1}/secrets/{name}", _renamed(inventory, name, mark))

    def _statuses(self, count: int, revision: int) -> Iterator[floor.Write]:
        sample = self._original.lab.api.get(f"{CORE}/releases/{self._names[0]}")["status"]
        for name, mark in self._in_turn(count, revision):
            status = sample | {"revision": mark}
            patch = [{"op": "add", "path": "/status", "value": status}]
            path = f"{CORE}/releases/{name}/status"
            yield floor.Write("PATCH", path, patch, "application/json-patch+json")

    def _events(self, count: int, revision: int) -> Iterator[floor.Write]:
        sample = self._sample("events")
        for name, mark in self._in_turn(count, revision):
            yield floor.Write("POST", f"{V1}/events", _renamed(sample, f"{name}.{mark}"))
