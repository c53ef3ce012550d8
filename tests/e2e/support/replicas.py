"""Several controllers at once, each with its metrics."""

import os
import re
import signal
import urllib.error

from lab.serving import DIRECT
from lab.tools import Arg
from lab.wait import wait_for
from support.convoy import Convoy


class Replica:
    def __init__(self, convoy: Convoy, *flags: Arg) -> None:
        self.process = convoy.start("controller", "--metrics-listen", "127.0.0.1:0", *flags)
        self.url = f"http://{self.address('metrics and probes on')}"

    def address(self, words: str) -> str:
        self.process.wait_output(words)
        return str(re.findall(rf"{words} ([\d.]+:\d+)", self.process.output)[0])

    def get(self, path: str) -> tuple[int, str]:
        try:
            with DIRECT.open(self.url + path, timeout=30) as reply:
                return reply.status, reply.read().decode()
        except urllib.error.HTTPError as refusal:
            return refusal.code, refusal.read().decode()

    def metrics(self) -> dict[str, float]:
        lines = self.get("/metrics")[1].splitlines()
        samples = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return {name: float(value) for name, value in samples}

    def writes(self) -> float:
        """Those that the API server took, but for Leases, which alone are PUT."""
        written = re.compile(r'convoy_kube_requests_total\{method="(PATCH|DELETE)",code="2')
        return sum(value for name, value in self.metrics().items() if written.match(name))

    def wait_shards(self, count: int) -> None:
        __tracebackhide__ = True
        wait_for(lambda: self.metrics()["convoy_shards_held"] == count, f"{count} shards")

    def freeze(self) -> None:
        os.kill(self.process.pid, signal.SIGSTOP)

    def thaw(self) -> None:
        os.kill(self.process.pid, signal.SIGCONT)
