"""Where one story plays: a namespace, a proxy, and a controller that is started again."""

import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from chaos import oracle
from chaos.history import Act, Expectation, History, State
from chaos.proxy import Proxy, Scope
from chaos.schedule import Schedule
from chaos.witness import Witness
from lab.api import Json, NotFound
from lab.cluster import Lab
from lab.kubeconfig import write_kubeconfig
from lab.process import Process
from lab.tools import Arg, environment
from support import schedules
from support.convoy import REPORT

TICK = 0.25
# How long a closed gate is left for convoy to break through, once it stands before it.
TEMPTATION = 1.0
# A stalled watch is found after three of these.
REQUEST_TIMEOUT = "5s"


@dataclass(frozen=True)
class Theatre:
    """What the stories of a campaign share."""

    lab: Lab
    witness: Witness
    program: Path
    paths: dict[str, str]  # of each namespaced resource, with {} for the namespace
    patience: float
    short: bool
    stopping: threading.Event = field(default_factory=threading.Event)


class GaveUp(Exception):
    pass


class Stage:
    """All but kill() is for the story's own thread, with which its controllers die."""

    def __init__(self, theatre: Theatre, namespace: str, folder: Path, schedule: Schedule) -> None:
        self.lab, self.namespace = theatre.lab, namespace
        self.history = History()
        self.chores: list[Callable[[], None]] = []  # done at each tick
        self._theatre, self._folder = theatre, folder
        self._lives: list[Process] = []
        self._killed: set[Process] = set()
        self._command: list[Arg] = []
        # Always the same Pod, which has the lock of node cycles back at once.
        self._env = environment(folder) | {"POD_NAME": "convoy", "ASAN_OPTIONS": "exitcode=99"}
        self._flags = ["--request-timeout", REQUEST_TIMEOUT] if schedule.stalls else []
        self.proxy = Proxy(
            self.lab, Scope(namespace, frozenset(theatre.paths)), schedule, self.kill
        )

    @property
    def objects(self) -> dict[str, Json]:
        return self._theatre.witness.objects(self.namespace)

    def request(self, method: str, target: str, body: Json | None = None) -> Json:
        """The story's own, which meets no fault. target may be just a resource."""
        resource, slash, name = target.partition("/")
        path = self._theatre.paths[resource].format(self.namespace)
        return self.lab.api.request(method, path + slash + name, body)

    def discard(self, target: str) -> None:
        with suppress(NotFound):
            self.request("PATCH", target, {"metadata": {"finalizers": None}})
            self.request("DELETE", target)

    def start(self, *args: Arg, env: Mapping[str, str] | None = None) -> None:
        self._env |= env or {}
        path = self._folder / "kubeconfig"
        write_kubeconfig(path, self.proxy.url, self.lab.pki.ca, {}, self.namespace)
        self._command = [self._theatre.program, *args, "--kubeconfig", path, *self._flags]
        self._start_life()

    def kill(self) -> bool:
        life = self._lives[-1]
        if life in self._killed or not life.running:
            return False
        self._killed.add(life)
        life.kill()
        return True

    @contextmanager
    def act(self, title: str, expected: Expectation, read: Callable[[], State]) -> Iterator[Act]:
        number = len(self.history.acts)
        act = Act(f"act {number + 1} ({title})", expected, time.time())
        act.began_after = self._theatre.witness.version()
        self.history.acts.append(act)
        self.proxy.begin_act(number)
        try:
            yield act
        except GaveUp as awaited:
            act.gave_up = str(awaited)
            raise
        finally:
            act.state = read()

    def settle(self, act: Act, read: Callable[[], State]) -> None:
        self.until(lambda: is_settled(replace(act, state=read())), "the expected state")

    def until(self, condition: Callable[[], object], what: str) -> None:
        if not self.linger(condition, self._theatre.patience):
            raise GaveUp(what)

    def linger(self, condition: Callable[[], object], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not condition():
            if time.monotonic() > deadline:
                return False
            if self._theatre.stopping.wait(TICK):
                raise InterruptedError
            self._tend()
        return True

    def tempt(self, kill: bool) -> None:
        if kill and self.kill():
            self.proxy.note("kill-waiting")
        self.linger(lambda: False, TEMPTATION * (1 + kill))

    def note_closed(self, act: Act) -> None:
        """Once convoy knows of it. A write that the proxy delays was sent before that."""
        self.until(lambda: not self.proxy.writes_under_way, "the writes to end")
        act.closed = (time.time(), float("inf"))

    def open_window(self, act: Act, target: str, by_clock: bool) -> None:
        assert act.closed
        end = schedules.soon(3)
        act.closed = (act.closed[0], end if by_clock else time.time())
        schedule = schedules.frozen(end) if by_clock else None
        self.request("PATCH", target, {"spec": {"schedule": schedule}})

    def end(self) -> None:
        """Stop the controller, and complete the history."""
        self.proxy.calm = True
        self.until(self._handles_sigterm, "the controller to start")
        life = self._lives[-1]
        try:
            code = life.stop()
        except TimeoutError:
            code = -signal.SIGKILL
        # One that is stopped while it starts says that it could not.
        if code not in (0, 1) and life not in self._killed:
            self.history.crashes.append(f"SIGTERM ended {life.log.name} with {code}")
        for life in self._lives:
            if REPORT.search(life.output):
                self.history.crashes.append(f"{life.log.name} has a sanitizer's report")
        self.history.sightings, writes = self._theatre.witness.testify(self.namespace)
        self.history.writes += writes

    def close(self) -> None:
        if self._lives:
            self.kill()
        self.proxy.close()
        (self._folder / "faults.log").write_text("\n".join(self.proxy.log) + "\n")

    def _handles_sigterm(self) -> bool:
        return self._lives[-1].running and self._lives[-1].catches(signal.SIGTERM)

    def _start_life(self) -> None:
        log = self._folder / f"life-{len(self._lives) + 1}.log"
        self._lives.append(Process(self._command, log, self._env))

    def _tend(self) -> None:
        for chore in self.chores:
            chore()
        life = self._lives[-1]
        if life.running:
            return
        could_not_start = life.wait() == 1 and " info: " not in life.output
        if life not in self._killed and not could_not_start:
            self.history.crashes.append(f"{life.log.name} ended by itself, with {life.wait()}")
        self.proxy.end_abandoned_watches()
        self._start_life()


def is_settled(act: Act) -> bool:
    return not any(oracle.shortfalls(act)) and not any(oracle.leftovers(act))
