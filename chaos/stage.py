"""Where one story plays: a namespace, a proxy, and controllers that are started again."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from chaos import oracle
from chaos.history import Act, Barrier, Expectation, History, State
from chaos.proxy import Proxy, Scope
from chaos.schedule import LONGEST_DELAY, Schedule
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
# In a controller's arguments, this stands for the name of its replica.
REPLICA = "{replica}"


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

    def __init__(
        self,
        theatre: Theatre,
        namespace: str,
        folder: Path,
        schedule: Schedule,
        *,
        has_fleet: bool = False,
        replicas: int = 1,
    ) -> None:
        self.lab, self.namespace = theatre.lab, namespace
        self.history = History()
        self.chores: list[Callable[[], None]] = []  # done at each tick
        self._theatre, self._folder = theatre, folder
        self._lives: list[Process] = []
        self._killed: set[Process] = set()
        self._replicas = [f"convoy-{letter}" for letter in "ab"[:replicas]]
        self._newest: dict[str, Process] = {}  # the last life of each replica
        self._frozen: Process | None = None
        self._upset_at = 0.0
        self._command: list[Arg] = []
        self._env = environment(folder) | {"ASAN_OPTIONS": "exitcode=99"}
        self._flags = ["--request-timeout", REQUEST_TIMEOUT] if schedule.stalls else []
        self._flags += ["--leader-elect"] if replicas > 1 else []
        scope = Scope(namespace, frozenset(theatre.paths), has_fleet)
        self.proxy = Proxy(self.lab, scope, schedule, self.kill)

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
        login = ("--kubeconfig", self._folder / f"{REPLICA}.kubeconfig")
        self._command = [self._theatre.program, *args, *login, *self._flags]
        for replica in self._replicas:
            path, url = self._folder / f"{replica}.kubeconfig", self.proxy.listen(replica)
            write_kubeconfig(path, url, self.lab.pki.ca, {}, self.namespace)
            self._start_life(replica)

    def kill(self, replica: str = "") -> bool:
        """By default the leader."""
        life = self._newest[replica or self._leader()]
        if life in self._killed or not life.running:
            return False
        self._killed.add(life)
        life.kill()
        self._upset_at = time.time()
        return True

    def freeze(self) -> None:
        """Stops the leader in its tracks, until thaw()."""
        self._frozen = self._newest[self._leader()]
        self._signal_frozen(signal.SIGSTOP)
        self._upset_at = time.time()
        self.proxy.note("freeze", self._frozen.log.name)

    def thaw(self) -> None:
        """It wakes to find that all it knew has changed, and gets time to do harm."""
        if self._frozen:
            self._signal_frozen(signal.SIGCONT)
            self._frozen = None
            self.tempt(kill=False)

    def wait_for_leader(self) -> None:
        """Until a replica has had the Lease since the last kill or freeze."""

        def leads() -> bool:
            last = max(self.proxy.grants, default=None)
            return bool(last and last.time > self._upset_at + LONGEST_DELAY)

        if len(self._replicas) > 1:
            self.until(leads, "a replica to take the Lease")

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

    def note_closed(self, act: Act, by: Barrier = "window") -> None:
        """Once convoy knows of it. A write that the proxy delays was sent before that."""
        self.until(lambda: not self.proxy.writes_under_way, "the writes to end")
        act.closed, act.closed_by = (time.time(), float("inf")), by

    def note_open(self, act: Act, at: float | None = None) -> None:
        assert act.closed
        act.closed = (act.closed[0], at or time.time())

    def open_window(self, act: Act, target: str, by_clock: bool) -> None:
        end = schedules.soon(3)
        self.note_open(act, end if by_clock else None)
        schedule = schedules.frozen(end) if by_clock else None
        self.request("PATCH", target, {"spec": {"schedule": schedule}})

    def end(self) -> None:
        """Stop the controllers, and complete the history."""
        self.proxy.calm = True
        self.thaw()
        self.until(self._handle_sigterm, "the controllers to start")
        for life in self._newest.values():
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
        if len(self._replicas) > 1:
            self.history.grants, self.history.attempts = self.proxy.grants, self.proxy.attempts

    def close(self) -> None:
        for replica in self._newest:
            self.kill(replica)
        self.proxy.close()
        (self._folder / "faults.log").write_text("\n".join(self.proxy.log) + "\n")

    def _leader(self) -> str:
        return max(self.proxy.grants).replica if self.proxy.grants else self._replicas[0]

    def _signal_frozen(self, number: signal.Signals) -> None:
        if self._frozen and self._frozen.running:
            with suppress(ProcessLookupError):
                os.kill(self._frozen.pid, number)

    def _handle_sigterm(self) -> bool:
        return all(life.running and life.catches(signal.SIGTERM) for life in self._newest.values())

    def _start_life(self, replica: str) -> None:
        log = self._folder / f"life-{len(self._lives) + 1}-{replica}.log"
        command = [str(arg).replace(REPLICA, replica) for arg in self._command]
        # Always the same Pod, which has the lock of node cycles back at once.
        self._newest[replica] = Process(command, log, self._env | {"POD_NAME": replica})
        self._lives.append(self._newest[replica])

    def _tend(self) -> None:
        for chore in self.chores:
            chore()
        for replica, life in self._newest.items():
            if life.running:
                continue
            could_not_start = life.wait() == 1 and " info: " not in life.output
            if life not in self._killed and not could_not_start:
                self.history.crashes.append(f"{life.log.name} ended by itself, with {life.wait()}")
            self.proxy.end_abandoned_watches()
            self._start_life(replica)


def is_settled(act: Act) -> bool:
    return not any(oracle.shortfalls(act)) and not any(oracle.leftovers(act))
