"""A bare API server, a Git repository of small apps, and a controller."""

import re
import tempfile
import time
import urllib.request
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from bench import floor
from bench.workload import COLLECTIONS, REVISION_LABEL, small_app
from lab.api import Json
from lab.cluster import Lab
from lab.files import to_yaml
from lab.process import Process
from lab.tools import convoy_program, run
from lab.wait import wait_for
from support import manifests as m

NAMESPACE = "default"
CORE = f"/apis/{m.CORE}/namespaces/{NAMESPACE}"
PATIENCE = 3600
HOOK_SECRET = "bench"
APPLIED = re.compile(r"^convoy_sync_seconds_count (\d+)", re.M)

_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@cache
def _app_text() -> str:
    return to_yaml(small_app("svc-NUMBER", "rREVISION"))


def app_files(numbers: Iterable[int], revision: int, folder: str = "svc-NUMBER") -> dict[str, str]:
    text = _app_text().replace("REVISION", str(revision))
    return {
        f"{folder}/svc-NUMBER.yaml".replace("NUMBER", str(n)): text.replace("NUMBER", str(n))
        for n in numbers
    }


def release(folder: str, **spec: object) -> Json:
    """No controller manager runs, so health is not assessed."""
    made = m.git_release(folder, NAMESPACE, (folder,), **spec)
    del made["spec"]["healthAssessment"]
    return made


class Controller(Process):
    def __init__(self, lab: Lab, *flags: str) -> None:
        folder = Path(tempfile.mkdtemp(dir=lab.folder))
        listen = ["--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0"]
        argv = [str(convoy_program()), "controller", "--cache-dir", str(folder / "cache")]
        super().__init__([*argv, *listen, *flags], folder / "controller.log", lab.env)
        self._hooks, self._probes = map(self._url, ("listening on", "probes on"))

    def _url(self, words: str) -> str:
        def logged() -> str:
            self.require_running()
            return "http://" + str(re.findall(rf"{words} (\S+)", self.output)[0])

        return wait_for(logged, f"the controller to log {words}", PATIENCE)

    def probe(self, path: str) -> str:
        self.require_running()
        with _direct.open(f"{self._probes}/{path}", timeout=PATIENCE) as reply:
            return str(reply.read().decode())

    def metrics(self) -> str:
        return self.probe("metrics")

    def applied(self) -> int:
        """It counts a sync just before it writes the status."""
        found = APPLIED.search(self.metrics())
        return int(found[1]) if found else 0

    def wait_applied(self, count: int) -> None:
        def reached() -> bool:
            # A scrape visits every Release, so many would take the cores from what is measured.
            left = count - self.applied()
            time.sleep(max(left, 0) / 1000)
            return left <= 0

        wait_for(reached, f"{count} syncs", PATIENCE)

    def report_push(self) -> None:
        headers = {"X-Gitlab-Event": "Push Hook", "X-Gitlab-Token": HOOK_SECRET}
        url = f"{self._hooks}/hooks/git/{NAMESPACE}/repo"
        _direct.open(urllib.request.Request(url, b"{}", headers), timeout=PATIENCE).close()


class Stage:
    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self.repo = lab.sources.git_repo("apps")
        run(convoy_program(), "install", "--crds-only", env=lab.env)
        source = m.git_repository(self.repo.url, interval="24h")
        source["spec"]["webhook"] = {"secretRef": {"name": "hook", "key": "token"}}
        objects = [m.secret("hook", token=HOOK_SECRET), m.cluster(), source]
        lab.kubectl("apply", "-f", "-", stdin=to_yaml(objects))

    def send(self, writes: Iterable[floor.Write]) -> float:
        """The seconds that it took."""
        command = floor.command(self.lab, writes)
        began = time.perf_counter()
        run(*command, env=self.lab.env, timeout=PATIENCE)
        return time.perf_counter() - began

    def add_releases(self, folders: Iterable[str], **spec: object) -> None:
        releases = (release(name, **spec) for name in folders)
        self.send(floor.Write("POST", f"{CORE}/releases", each) for each in releases)

    @contextmanager
    def controller(self, *flags: str) -> Iterator[Controller]:
        process = Controller(self.lab, *flags)
        try:
            yield process
        finally:
            process.stop()

    def listed(self, path: str, query: str = "") -> list[Json]:
        return list(self.lab.api.get(f"{path}?{query}")["items"])

    def require_revision(self, revision: int, apps: int) -> None:
        """By the server's word, not the controller's."""
        for kind, collection in COLLECTIONS.items():
            selector = f"labelSelector={REVISION_LABEL}=r{revision}"
            found = len(self.listed(collection.format(NAMESPACE), selector))
            if found != apps:
                raise RuntimeError(f"{found} of {apps} {kind}s are at revision {revision}")


@contextmanager
def running_stage(audited: bool = False) -> Iterator[Stage]:
    with (
        tempfile.TemporaryDirectory(prefix="convoy-bench-") as folder,
        Lab(Path(folder), controllers=False, nodes=0, audited=audited) as lab,
    ):
        yield Stage(lab)
