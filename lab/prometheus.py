"""A real Prometheus on loopback, which scrapes gauges that a test sets."""

import json
from pathlib import Path
from urllib.parse import urlencode

from lab.process import Process
from lab.serving import DIRECT, Exchange, free_port, serve_http
from lab.tools import environment
from lab.wait import wait_for


class Prometheus:
    """Debian's prometheus. Its data outlives stop() and start()."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._folder = folder
        self._gauges: dict[str, float] = {}
        self._target = serve_http(self._serve_gauges)
        self._address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self._address}"
        self._process: Process | None = None
        job = {
            "job_name": "lab",
            "static_configs": [{"targets": [f"127.0.0.1:{self._target.port}"]}],
        }
        config = {"global": {"scrape_interval": "200ms"}, "scrape_configs": [job]}
        (folder / "prometheus.yml").write_text(json.dumps(config))

    def start(self) -> None:
        """Returns at once. The first scrape comes some five seconds later."""
        command = [
            "prometheus",
            f"--config.file={self._folder / 'prometheus.yml'}",
            f"--storage.tsdb.path={self._folder / 'data'}",
            f"--web.listen-address={self._address}",
        ]
        log = self._folder / "prometheus.log"
        self._process = Process(command, log, environment(self._folder))

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process = None

    def close(self) -> None:
        self.stop()
        self._target.close()

    def set(self, name: str, value: float) -> None:
        """Set a gauge, and wait until queries see that value."""
        self._gauges = self._gauges | {name: value}
        wait_for(lambda: self._values(name) == [value], f"Prometheus to scrape {name}", timeout=60)

    def _values(self, query: str) -> list[float]:
        assert self._process, "Prometheus is stopped"
        self._process.require_running()
        try:
            with DIRECT.open(f"{self.url}/api/v1/query?{urlencode({'query': query})}") as reply:
                return [float(found["value"][1]) for found in json.load(reply)["data"]["result"]]
        except OSError:
            return []

    def _serve_gauges(self, exchange: Exchange) -> None:
        lines = "".join(f"{name} {value}\n" for name, value in self._gauges.items())
        exchange.reply(200, lines.encode(), {"Content-Type": "text/plain; version=0.0.4"})
