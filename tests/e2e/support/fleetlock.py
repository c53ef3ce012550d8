"""FleetLock servers, and clients that call them as Zincati does."""

import hmac
import http.client
import json
import re
import uuid
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from lab.api import Json
from lab.files import to_yaml
from lab.tools import Arg
from lab.wait import wait_for
from support.convoy import Convoy
from support.workloads import Workloads

ZINCATI = bytes.fromhex("de35106b6ec24688b63afddaa156679b")
HEADERS = {"fleet-lock-protocol": "true"}


@dataclass(frozen=True)
class Answer:
    status: int
    text: str

    @property
    def kind(self) -> str:
        return "ok" if self.status == 200 else str(json.loads(self.text)["kind"])

    @property
    def value(self) -> str:
        return str(json.loads(self.text)["value"])


def enrol(site: Workloads, node: str, field: str = "machineID") -> str:
    """Gives the Node a machine id, and returns the id that its Zincati would send."""
    machine = uuid.uuid4()
    site.set_status(node, nodeInfo={field: machine.hex if field == "machineID" else str(machine)})
    return uuid.UUID(bytes=hmac.digest(machine.bytes, ZINCATI, "sha256")[:16], version=4).hex


class Replica:
    def __init__(self, convoy: Convoy, *flags: Arg) -> None:
        self.process = convoy.start("fleetlock", "serve", "--listen", "127.0.0.1:0", *flags)
        self.process.wait_output("serving FleetLock on")
        self.port = int(re.findall(r"FleetLock on 127.0.0.1:(\d+)", self.process.output)[0])

    def send(self, method: str, path: str, body: str = "", headers: Json = HEADERS) -> Answer:
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=90)) as connection:
            connection.request(method, path, body.encode(), headers)
            response = connection.getresponse()
            return Answer(response.status, response.read().decode())

    def lock(self, client: str, group: str = "default") -> Answer:
        return self._call("pre-reboot", client, group)

    def steady(self, client: str, group: str = "default") -> Answer:
        return self._call("steady-state", client, group)

    def wait_lock(self, client: str, kind: str = "ok", saying: str = "") -> Answer:
        def answered() -> Answer:
            answer = self.lock(client)
            assert answer.kind == kind, answer
            assert saying in answer.text
            return answer

        return wait_for(answered, f"the answer {kind} {saying}")

    def _call(self, call: str, client: str, group: str) -> Answer:
        body = json.dumps({"client_params": {"id": client, "group": group}}, indent=2)
        return self.send("POST", f"/v1/{call}", body)


class Locks:
    """The servers of one test, which share a configuration file and the test's namespace."""

    def __init__(self, convoy: Convoy) -> None:
        self._convoy = convoy
        self._started: list[Replica] = []
        self.config = convoy.folder / "groups.yaml"

    def configure(self, *others: Json, **default: Any) -> None:
        self.write(to_yaml({"format": 1, "groups": [{"name": "default"} | default, *others]}))

    def write(self, text: str) -> None:
        fresh = self.config.with_suffix(".new")
        fresh.write_text(text)
        fresh.replace(self.config)

    def serve(self, *flags: Arg, hold: str = "0s") -> Replica:
        replica = Replica(self._convoy, "--config", self.config, "--hold", hold, *flags)
        self._started.append(replica)
        wait_for(lambda: replica.send("GET", "/readyz").status == 200, "the server to be ready")
        return replica

    def holders(self, group: str = "default") -> list[Json]:
        status = self._convoy.run("fleetlock", "status", group, "-o", "json")
        return list(json.loads(status.stdout)["groups"][0]["holders"])

    def close(self) -> None:
        for replica in self._started:
            if replica.process.running:
                assert replica.process.stop() == 0
