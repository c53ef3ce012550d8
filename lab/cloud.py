"""A cloud on loopback, whose machines boot simulated Nodes into a lab."""

import contextlib
import secrets
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from lab import nodes
from lab.api import Json, NotFound
from lab.cloud_aws import REGION, AwsDialect
from lab.cloud_calls import Call, Dialect, Fault
from lab.cloud_http import HttpDialect
from lab.cloud_machines import Boot, Group, Image, Machine, Machines, Refusal
from lab.cluster import Lab
from lab.serving import Exchange, serve_http
from lab.wait import wait_for

GROUP_LABEL = "convoy.lab/group"
TAINT = "convoy.lab/cloud"
# convoy tries a call so often before it reports a passing failure.
TRIES = 4


class Cloud:
    """Speaks both the HTTP provider's protocol and that of AWS. A lab may have several.

    Its Nodes are tainted, so only Pods with placement() land on them, and close() removes them.
    """

    def __init__(self, lab: Lab, name: str = "", tls: ssl.SSLContext | None = None) -> None:
        self.name = name or f"m{secrets.token_hex(3)}"
        self.calls: list[Call] = []
        self._lab = lab
        self._api = lab.control_plane.api("kubelet")
        self._lock = threading.RLock()
        self._machines = Machines(self.name, self._launched, self._ended)
        self.images, self.parameters = self._machines.images, self._machines.parameters
        self._faults: list[Fault] = []
        self._timers: list[threading.Timer] = []
        self._joined: set[str] = set()
        self._running: set[str] = set()
        self._closed = False
        self.http = HttpDialect(self._machines)
        self.aws = AwsDialect(self._machines)
        self._server = serve_http(self._serve, tls)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.port}"
        self.flags = ("--cloud-provider", "http", "--cloud-url", self.url)
        self.aws_env = {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_REGION": REGION,
            "AWS_ACCESS_KEY_ID": "lab",
            "AWS_SECRET_ACCESS_KEY": "lab",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def add_group(self, name: str, size: int, max_size: int = 100, **settings: Any) -> Group:
        """Returns once its Nodes take Pods. settings are fields of Group; its labels select it."""
        labels = {GROUP_LABEL: f"{self.name}-{name}", **settings.pop("labels", {})}
        group = Group(name, size, max_size, labels, **settings)
        with self._lock:
            self._machines.groups[name] = group
        self.resize(group, size)
        return group

    def resize(self, group: Group, size: int) -> None:
        """Raise the desired size, and wait for the Nodes if they will come."""
        with self._lock:
            group.desired = size
            self._machines.fill(group)

        def takes_pods(machine: Machine) -> bool:
            taints = self._api.get(f"/api/v1/nodes/{machine.name}")["spec"]["taints"]
            return all(taint["key"] != "node.kubernetes.io/not-ready" for taint in taints)

        if group.boot == "ok":
            wait_for(lambda: all(map(takes_pods, self.members(group))), "Nodes to boot", 120)

    def placement(self, group: Group) -> Json:
        """The part of a Pod's spec that puts it on the group's Nodes."""
        toleration = {"key": TAINT, "operator": "Exists"}
        return {"nodeSelector": dict(group.labels), "tolerations": [toleration]}

    def members(self, group: Group) -> list[Machine]:
        with self._lock:
            return self._machines.members(group)

    def machines(self) -> list[Machine]:
        """All that are not terminated."""
        with self._lock:
            return self._machines.living(self._machines.all)

    def history(self) -> list[Machine]:
        """All that were ever launched, in that order."""
        with self._lock:
            return list(self._machines.all.values())

    def strays(self) -> list[Machine]:
        """Those that run outside any group: once a cycle is over, they are leaked."""
        return [machine for machine in self.machines() if not machine.group]

    def machine(self, node: str) -> Machine:
        with self._lock:
            return {machine.name: machine for machine in self._machines.all.values()}[node]

    def node_names(self) -> dict[str, str]:
        """By Machine.id, of terminated ones too."""
        with self._lock:
            return {machine.id: machine.name for machine in self._machines.all.values()}

    def actions(self) -> list[str]:
        return [call.action for call in self.calls]

    def launch(self, group: Group, image: str) -> Machine:
        """For a group that does not launch by itself."""
        with self._lock:
            return self._machines.launch(group, image)

    def detach(self, machine: Machine) -> None:
        """As someone other than convoy might."""
        with self._lock:
            self._machines.detach(machine.origin, [machine])

    def terminate(self, machine: Machine) -> None:
        """As someone other than convoy might. Its Node stays, and is no longer Ready."""
        with self._lock:
            self._machines.terminate(machine)

    def boot(self, machine: Machine, how: Boot = "ok") -> None:
        """Also brings on a machine that was launched pending, dead or not ready."""
        with self._lock:
            if self._closed or not machine.alive or how == "pending":
                return
            machine.state = "InService"
            if machine.name in self._running:
                nodes.set_ready(self._api, machine.name, str(how == "ok"))
            elif how != "dead":
                self._lab.kubelets.join(machine.name, self._traits(machine, ready=how == "ok"))
                self._joined.add(machine.name)
                self._running.add(machine.name)

    def _image(self, machine: Machine) -> Image:
        return self.images.get(machine.image, Image())

    def _traits(self, machine: Machine, ready: bool) -> nodes.Traits:
        group, image = machine.origin, self._image(machine)
        taint = {"key": TAINT, "value": self.name, "effect": "NoSchedule"}
        spec = {"providerID": machine.provider_id, "taints": [taint]}
        labels, outcomes = group.labels | image.labels, dict.fromkeys(image.crashes, "crash")
        return nodes.Traits(labels, spec, group.address, ready, image.kubelet, outcomes)

    def fail(
        self,
        pattern: str = ".*",
        *,
        final: bool = False,
        after: bool = False,
        times: int | None = 1,
        skip: int = 0,
        refusal: Refusal | None = None,
    ) -> Fault:
        """Answer with an error, before or after acting. times=None is until release()."""
        denied = Refusal("the lab denies this call", 403, "AccessDenied")
        passing = Refusal("the lab fails this call", 503, "ServiceUnavailable")
        refusal = refusal or (denied if final else passing)
        return self._add(Fault(pattern, refusal, after, times, skip))

    def hold(
        self, pattern: str = ".*", *, after: bool = False, times: int | None = 1, skip: int = 0
    ) -> Fault:
        """Keep a call waiting until release(), before or after acting."""
        return self._add(Fault(pattern, "hold", after, times, skip))

    def lose(
        self, pattern: str = ".*", *, after: bool = True, times: int | None = 1, skip: int = 0
    ) -> Fault:
        """Hang up without a reply."""
        return self._add(Fault(pattern, "lose", after, times, skip))

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for timer in self._timers:
            timer.cancel()
        for fault in self._faults:
            fault.release(proceed=False)
        self._server.close()
        for name in self._joined:
            self._lab.kubelets.leave(name)
        if self._joined:
            with ThreadPoolExecutor(4) as pool:
                list(pool.map(lambda name: nodes.remove(self._api, name), self._joined))
            nodes.remove_pods(self._api, self._joined)

    def _add(self, fault: Fault) -> Fault:
        with self._lock:
            self._faults.append(fault)
        return fault

    def _launched(self, machine: Machine) -> None:
        how = self._image(machine).boot or machine.origin.boot
        timer = threading.Timer(machine.origin.boot_delay, self.boot, (machine, how))
        timer.daemon = True
        self._timers.append(timer)
        timer.start()

    def _ended(self, machine: Machine) -> None:
        self._running.discard(machine.name)
        self._lab.kubelets.leave(machine.name)
        # Kubernetes would come to this by itself, after most of a minute.
        with contextlib.suppress(NotFound):
            nodes.set_ready(self._api, machine.name, "Unknown")

    def _serve(self, exchange: Exchange) -> None:
        dialect: Dialect = self.aws if exchange.path == "/" else self.http
        try:
            status, reply = 200, self._answer(dialect, exchange)
        except Refusal as refusal:
            status, reply = dialect.refuse(exchange, refusal)
        exchange.reply(status, reply.encode(), {"Content-Type": dialect.content_type})

    def _answer(self, dialect: Dialect, exchange: Exchange) -> str:
        call, act = dialect.read(exchange)
        with self._lock:
            self.calls.append(call)
            fault = next((each for each in self._faults if each.strikes(call)), None)
        if fault and not fault.after:
            fault.hit()
        try:
            with self._lock:
                reply = act()
                call.acted = True
        finally:
            if fault and fault.after:
                fault.hit()
        return reply
