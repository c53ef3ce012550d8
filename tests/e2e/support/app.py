"""One name under `convoy apply`, so that a test need only say what is deployed.

A test module gets the `app` fixture with `pytest_plugins = ["support.app"]`.
It is imported before it is registered, hence PYTEST_DONT_REWRITE.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from lab.api import Json
from lab.audit import Audit, Request
from lab.files import Content
from lab.tools import Arg
from support.convoy import Background, Convoy, Result

OWNER_LABEL = "convoy.kumodo.io/owner"


@dataclass(frozen=True)
class App:
    convoy: Convoy
    write: Callable[..., Path]
    name: str = "app"
    flags: tuple[Arg, ...] = ()

    def named(self, name: str) -> "App":
        return replace(self, name=name)

    def using(self, *flags: Arg) -> "App":
        """The same, with these flags on every command."""
        return replace(self, flags=(*self.flags, *flags))

    def apply(self, *contents: Content, code: int | None = 0) -> Result:
        __tracebackhide__ = True
        return self.convoy.run(*self._command("apply", contents), code=code)

    def start(self, *contents: Content) -> Background:
        return self.convoy.start(*self._command("apply", contents))

    def diff(self, *contents: Content, code: int = 0) -> Result:
        __tracebackhide__ = True
        return self.convoy.run(*self._command("diff", contents), code=code)

    def delete(self, code: int = 0) -> Result:
        __tracebackhide__ = True
        return self.convoy.run(*self._command("delete"), code=code)

    def start_delete(self) -> Background:
        return self.convoy.start(*self._command("delete"))

    def status(self) -> str:
        return self.convoy.run(*self._command("status")).stdout

    def outcome(self, *contents: Content, code: int) -> Json:
        """What `apply -o json` prints."""
        __tracebackhide__ = True
        return dict(json.loads(self.using("-o", "json").apply(*contents, code=code).stdout))

    def _command(self, verb: str, contents: Sequence[Content] = ()) -> list[Arg]:
        files: list[Arg] = ["-f", self.write(*contents)] if contents else []
        return [verb, self.name, "--timeout=90s", *self.flags, *files]


@pytest.fixture
def app(convoy: Convoy, manifest_file: Callable[..., Path]) -> App:
    return App(convoy, manifest_file)


def object_writes(audit: Audit, **fields: str) -> list[Request]:
    """convoy's writes, without those to its own Secrets."""
    writes = audit.writes(**fields)
    return [w for w in writes if not (w.resource == "secrets" and w.name.startswith("convoy."))]


def written(audit: Audit, **fields: str) -> list[str]:
    """The names in object_writes, in order."""
    return [write.name for write in object_writes(audit, **fields)]


def with_metadata(target: Json, **fields: object) -> Json:
    return target | {"metadata": target["metadata"] | fields}
