"""Machines and their groups, under the rules of AWS Auto Scaling. No I/O."""

import itertools
import secrets
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal

ZONE = "lab-1a"
FIRST_IMAGE = "ami-1"
SSM = "resolve:ssm:"

# What becomes of a new machine: a Ready Node, a Node that is not Ready, in service with no Node,
# or never in service.
type Boot = Literal["ok", "not-ready", "dead", "pending"]


class Refusal(Exception):
    def __init__(self, message: str, status: int = 400, code: str = "ValidationError") -> None:
        super().__init__(message)
        self.status = status
        self.code = code


@dataclass
class Image:
    kubelet: str = "simulated"
    labels: dict[str, str] = field(default_factory=dict)  # that its Nodes have
    crashes: tuple[str, ...] = ()  # containers whose image starts so
    boot: Boot | None = None  # in place of the group's
    architecture: str = "x86_64"


@dataclass
class Template:
    id: str = field(default_factory=lambda: f"lt-{secrets.token_hex(8)}")
    latest: int = 1
    default: int = 1
    images: dict[int, str] = field(default_factory=dict)  # by version; otherwise FIRST_IMAGE

    def image(self, version: int) -> str:
        return self.images.get(version, FIRST_IMAGE)

    def add_version(self, image: str) -> int:
        self.latest += 1
        self.images[self.latest] = image
        return self.latest

    def resolve(self, version: str) -> int:
        aliases = {"$Latest": self.latest, "$Default": self.default, "": self.default}
        return aliases.get(version) or int(version)


@dataclass
class Group:
    """All but the name may be changed; what is about launching holds for later machines."""

    name: str
    desired: int
    max_size: int
    labels: dict[str, str]
    min_size: int = 0
    template: Template = field(default_factory=Template)
    version: str = "$Latest"
    # With a second template the group has a mixed instances policy, and launches from each in turn.
    override: Template | None = None
    # Launch this version whatever the group says, as a faulty cloud might.
    stuck_at: int | None = None
    boot: Boot = "ok"
    boot_delay: float = 0
    address: str = "127.0.0.1"
    launches: bool = True  # by itself, up to its desired size
    # For AWS.
    override_image: str = ""
    suspended: tuple[str, ...] = ()
    tags: dict[str, str] = field(default_factory=dict)

    @property
    def image(self) -> str:
        return self.override_image or self.template.image(self.template.resolve(self.version))


@dataclass
class Machine:
    name: str  # also that of its Node
    origin: Group
    group: Group | None
    template: Template
    version: int
    image: str
    id: str = field(default_factory=lambda: f"i-{secrets.token_hex(8)}")
    state: str = "Pending"
    launched: float = field(default_factory=time.time)
    reimages: list[str] = field(default_factory=list)  # their tokens

    @property
    def provider_id(self) -> str:
        return f"aws:///{ZONE}/{self.id}"

    @property
    def alive(self) -> bool:
        return self.state != "Terminated"

    @property
    def stale(self) -> bool:
        group = self.group or self.origin
        known = self.template is group.template or self.template is group.override
        return not known or self.version != self.template.resolve(group.version)


class Machines:
    """Not safe among threads. Tells of each machine that starts or stops."""

    def __init__(
        self, prefix: str, launched: Callable[[Machine], None], ended: Callable[[Machine], None]
    ) -> None:
        self.groups: dict[str, Group] = {}
        self.all: dict[str, Machine] = {}
        self.images = {FIRST_IMAGE: Image()}
        self.parameters: dict[str, str] = {}  # of Systems Manager
        self._prefix = prefix
        self._launched = launched
        self._ended = ended
        self._serial = itertools.count(1)

    def group(self, name: str) -> Group:
        if name not in self.groups:
            raise Refusal(f"AutoScalingGroup name not found - {name}")
        return self.groups[name]

    def members(self, group: Group) -> list[Machine]:
        return [machine for machine in self.all.values() if machine.group is group]

    def living(self, ids: Iterable[str]) -> list[Machine]:
        return [self.all[each] for each in ids if each in self.all and self.all[each].alive]

    def resolve_image(self, image: str) -> str:
        return self.parameters[image.removeprefix(SSM)] if image.startswith(SSM) else image

    def fill(self, group: Group) -> None:
        """Launch what the group lacks."""
        active = [machine for machine in self.members(group) if machine.state != "Standby"]
        for _ in range(group.desired - len(active) if group.launches else 0):
            self.launch(group)

    def launch(self, group: Group, image: str = "") -> Machine:
        number = next(self._serial)
        template = group.override if group.override and number % 2 else group.template
        version = group.stuck_at or template.resolve(group.version)
        image = self.resolve_image(image or group.override_image or template.image(version))
        machine = Machine(f"{self._prefix}-{number}", group, group, template, version, image)
        self.all[machine.id] = machine
        self._launched(machine)
        return machine

    def reimage(self, machine: Machine, token: str) -> None:
        if token in machine.reimages:
            return
        group = machine.origin
        machine.reimages.append(token)
        machine.version, machine.image = group.template.resolve(group.version), group.image
        self._ended(machine)
        self._launched(machine)

    def detach(self, group: Group, machines: list[Machine], shrink: bool = False) -> None:
        for machine in machines:
            if machine.group is not group:
                named = ", ".join(each.id for each in machines if each.group is not group)
                words = f"instances {named} are" if "," in named else f"instance {named} is"
                raise Refusal(f"The {words} not part of Auto Scaling group {group.name}.")
            if machine.state != "InService":
                raise Refusal(f"The instance {machine.id} is not in InService or Standby.")
        if shrink:
            if group.desired - len(machines) < group.min_size:
                raise Refusal(f"AutoScalingGroup {group.name} has min-size={group.min_size}")
            group.desired -= len(machines)
        for machine in machines:
            machine.group = None
        self.fill(group)

    def attach(self, group: Group, machines: list[Machine]) -> None:
        if group.desired + len(machines) > group.max_size:
            sizes = f"max-size={group.max_size} and desired-size={group.desired}"
            raise Refusal(f"AutoScalingGroup {group.name} has {sizes}", 409, "GroupFull")
        for machine in machines:
            if machine.group:
                where = f"AutoScalingGroup:{machine.group.name}"
                raise Refusal(f"The instance {machine.id} is already part of {where}.")
            if not machine.alive:
                raise Refusal(f"Instance {machine.id} is not in correct state.")
        for machine in machines:
            machine.group = group
        group.desired += len(machines)

    def terminate(self, machine: Machine) -> None:
        if not machine.alive:
            return
        group, machine.group, machine.state = machine.group, None, "Terminated"
        self._ended(machine)
        if group:
            self.fill(group)
