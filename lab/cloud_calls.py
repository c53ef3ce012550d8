"""The calls that the lab's cloud gets, and the faults that a test puts in their way."""

import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, Protocol

from lab.cloud_machines import Refusal
from lab.serving import Exchange
from lab.wait import wait_for


@dataclass
class Call:
    action: str  # a call of the HTTP provider; for AWS also versions and newVersion
    group: str = ""
    ids: list[str] = field(default_factory=list)  # Machine.id
    time: float = field(default_factory=time.time)
    acted: bool = False
    # For AWS.
    key_id: str = ""
    session_token: str = ""


class Dialect(Protocol):
    content_type: str

    def read(self, exchange: Exchange) -> tuple[Call, Callable[[], str]]:
        """What is asked, and a function that does it and gives the reply."""

    def refuse(self, exchange: Exchange, refusal: Refusal) -> tuple[int, str]:
        """The status and the reply."""


@dataclass
class Fault:
    """Strikes calls whose whole action matches a pattern, once it has let `skip` of them by."""

    pattern: str
    effect: Refusal | Literal["hold", "lose"]
    after: bool
    times: int | None
    skip: int
    hits: int = 0
    proceed: bool = True
    released: threading.Event = field(default_factory=threading.Event)

    def strikes(self, call: Call) -> bool:
        spent = self.released.is_set() or (self.times is not None and self.skip <= -self.times)
        if spent or not re.fullmatch(self.pattern, call.action):
            return False
        self.skip -= 1
        return self.skip < 0

    def wait_hit(self, timeout: float = 60) -> None:
        wait_for(lambda: self.hits, f"a call of {self.pattern}", timeout)

    def release(self, proceed: bool = True) -> None:
        """End the fault. Calls that it holds go on, or with proceed=False are hung up on."""
        self.proceed = proceed
        self.released.set()

    def hit(self) -> None:
        self.hits += 1
        if isinstance(self.effect, Refusal):
            raise self.effect
        if self.effect == "hold":
            self.released.wait()
        if self.effect == "lose" or not self.proceed:
            raise ConnectionAbortedError
