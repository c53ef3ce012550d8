"""Sources with credentials, and looking for those credentials where they must not be."""

import base64
import json
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from lab.api import Json
from lab.audit import Audit
from lab.serving import Exchange, serve_http
from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support.controller import Controller
from support.kube import Kube

MARKER = "marker-7f3a9c"
CA = {"caRef": {"name": "ca", "key": "key"}}
CREDENTIAL = {"name": "credential", "key": "key"}
TOKEN = {"type": "token", "token": {"tokenRef": CREDENTIAL}}


def basic(user: str = "lab") -> Json:
    return {"type": "basic", "basic": {"username": user, "passwordRef": CREDENTIAL}}


def credentials(kube: Kube, value: str = MARKER) -> list[Json]:
    """The Secrets that CREDENTIAL and CA refer to."""
    return [m.secret("credential", key=value), m.secret("ca", key=kube.lab.pki.ca.read_text())]


def release(kube: Kube, source: Json, content: Json, name: str = "app") -> Json:
    """It prunes. source and content have one key each, which is their type."""
    (source_type,), (content_type,) = source, content
    place = "releaseNamespace" if content_type == "helm" else "targetNamespace"
    return m.git_release(
        name,
        kube.namespace,
        syncPolicy=r.PRUNE,
        source={"type": source_type} | source,
        content={
            "type": content_type,
            content_type: content[content_type] | {place: kube.namespace},
        },
    )


def git_release(kube: Kube, name: str = "app", repo: str = "repo", **content: Json) -> Json:
    return release(kube, {"gitRepository": {"name": repo}}, content or {"manifests": {}}, name)


def oci_registry(url: str, name: str = "registry", **spec: Any) -> Json:
    return m.manifest(m.SOURCE, "OCIRegistry", name, spec={"url": url, "interval": "300ms"} | spec)


def git_repository(url: str, name: str = "repo", **spec: Any) -> Json:
    return m.git_repository(url, name, **{"interval": "300ms"} | spec)


def wait_failure(kube: Kube, kind: str, name: str, text: str) -> None:
    __tracebackhide__ = True

    def said() -> bool:
        message = kube.wait_condition(kind, name, "Ready", "False")["message"]
        assert text in message, message
        return True

    wait_for(said, f"{kind} {name} to say {text!r}")


def assert_nothing_deployed_or_pruned(audit: Audit) -> None:
    assert [w for w in r.deployed_writes(audit) if w.resource != "ociregistries"] == []


def start_traced(controller: Controller, path: str, folder: Path) -> Path:
    """Start it so that every child's command line, and those of git's children, go to a file."""
    log, shims = folder / "commands.log", folder / "shims"
    shims.mkdir()
    log.touch()
    for name in ("git", "ssh", "helm"):
        real = shutil.which(name, path=path)
        script = f'#!/bin/sh\necho "{name} $*" >>"{log}"\nGIT_TRACE="{log}" exec "{real}" "$@"\n'
        (shims / name).write_text(script)
        (shims / name).chmod(0o755)
    controller.start("--log-level", "debug", env={"PATH": f"{shims}:{path}"})
    return log


def assert_hidden(secret: str, kube: Kube, controller: Controller, commands: Path) -> None:
    kinds = ("events", "releases", "gitrepositories", "helmregistries", "ociregistries")
    seen = controller.output + commands.read_text() + json.dumps([kube.items(k) for k in kinds])
    assert secret not in seen
    for user in ("lab", "x-access-token"):
        assert base64.b64encode(f"{user}:{secret}".encode()).decode() not in seen


@contextmanager
def stranger() -> Iterator[tuple[str, list[str]]]:
    """Another host, which asks for a login. Gives its URL and each request's Authorization."""
    logins: list[str] = []

    def ask(exchange: Exchange) -> None:
        logins.append(exchange.headers["Authorization"] or "")
        exchange.reply(401, b"", {"WWW-Authenticate": 'Basic realm="other"'})

    with closing(serve_http(ask)) as server:
        yield f"http://127.0.0.1:{server.port}", logins
