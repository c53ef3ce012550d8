"""What a story expects, and what was seen to happen. A target is "RESOURCE/NAME"."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

# The label that says which revision an object is of.
STAMP = "chaos/stamp"
# The stamp in a file of the cache that was changed.
DAMAGED = "damaged"
# The annotation in which a chart shows .Release.Revision.
REVISION = "chaos/revision"

# "idle" is a time in which nothing has changed that is deployed.
type Barrier = Literal["window", "pause", "idle"]
type State = dict[str, str]  # the stamp of each target that exists


class Fact(NamedTuple):
    target: str
    became: Literal["written", "ready", "gone"]
    stamp: str = ""

    def __str__(self) -> str:
        return f"{self.target} {self.became}" + (f" at {self.stamp}" if self.stamp else "")


# Every fact of a stage has to come before any fact of a later stage.
type Chain = list[set[Fact]]


@dataclass
class Expectation:
    """Of one act. tolerated and doomed hold shell patterns."""

    present: State = field(default_factory=dict)
    tolerated: set[str] = field(default_factory=set)  # may be there at the end, or not
    doomed: set[str] = field(default_factory=set)  # convoy may delete them
    chains: list[Chain] = field(default_factory=list)
    required: set[Fact] = field(default_factory=set)


@dataclass(frozen=True)
class Sighting:
    """An event of a watch that does not pass the proxy."""

    version: int  # etcd's revision, which orders the changes of all kinds
    target: str
    uid: str
    stamp: str
    ready: bool = False
    gone: bool = False
    password: str = ""  # its digest
    revision: int = 0  # Helm's


@dataclass(frozen=True)
class Write:
    """Of convoy's, from the audit log or the cloud's list of calls."""

    time: float
    verb: str
    target: str
    done: bool = True


@dataclass
class Act:
    title: str
    expected: Expectation
    began_at: float = 0
    began_after: int = 0  # a version
    closed: tuple[float, float] | None = None  # when no deployed object was to be written
    state: State = field(default_factory=dict)  # at its end
    gave_up: str = ""  # what was awaited in vain
    closed_by: Barrier = "window"


@dataclass
class Rollout:
    stages: list[set[str]] = field(default_factory=list)  # targets, one for each Cluster
    max_concurrent: int = 0  # of the last stage
    skipped: dict[str, str] = field(default_factory=dict)  # by stamp, whose Cluster was cut off


class Grant(NamedTuple):
    """The API server has stored a replica's write to the Lease."""

    version: int
    time: float  # of its answer
    replica: str


class Attempt(NamedTuple):
    """A replica's write to anything else, as it reaches the proxy."""

    time: float
    replica: str
    line: str


@dataclass
class History:
    acts: list[Act] = field(default_factory=list)
    sightings: list[Sighting] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)
    hooks: set[str] = field(default_factory=set)  # targets
    foreign: set[str] = field(default_factory=set)  # targets that convoy has no business with
    # By stamp, the highest number that Helm could give it, as Helm counts rollbacks too.
    revision_limits: dict[str, int] = field(default_factory=dict)
    capacity: int = 0  # the Nodes that must take Pods at all times
    triggers: int = 0  # pre-termination triggers that arrived
    triggers_due: int = 0
    crashes: list[str] = field(default_factory=list)
    rollout: Rollout = field(default_factory=Rollout)
    grants: list[Grant] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)  # only under an election
