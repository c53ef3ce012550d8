"""One node cycle, from a seed: it succeeds, or is doomed or deleted half-way and has to heal."""

import random
from dataclasses import dataclass
from typing import Literal

from chaos.history import STAMP, Act, Expectation, Fact, State, Write
from chaos.schedule import CLOUD_FAULTS
from chaos.stage import Stage
from lab.api import Json
from lab.cloud import TRIES, Cloud
from lab.cloud_calls import Fault
from lab.serving import Exchange, serve_http
from lab.wait import wait_for
from support import cycling, schedules
from support import manifests as m

type Ending = Literal["succeeds", "doomed", "deleted"]

REQUEST = f"{cycling.REQUESTS}/cycle"
BUDGETS = "poddisruptionbudgets"
CHANGES = ("detach", "shrink", "attach", "terminate")
WRITES_FOR_A_NODE = 16


@dataclass(frozen=True)
class CyclePlot:
    ending: Ending
    size: int
    chosen: int  # how many of the nodes are cycled
    concurrency: int
    triggers: bool
    aws: bool
    window: str  # "", or what opens it
    cloud_faults: tuple[tuple[str, int], ...]  # the kind, and how many calls it lets by


def make_cycle_plot(seed: int, short: bool = False) -> CyclePlot:
    dice = random.Random(f"cycle {seed}")
    endings: list[Ending] = ["succeeds", "succeeds", "succeeds", "doomed", "deleted"]
    size = dice.randint(1, 2 if short else 3)
    kinds = [kind for kind in CLOUD_FAULTS if kind != "cloud-refuse" and dice.random() < 0.6]
    kinds += ["cloud-refuse"] if dice.random() < 0.2 else []
    return CyclePlot(
        ending=dice.choice(endings),
        size=size,
        chosen=dice.randint(1, size),
        concurrency=dice.randint(1, 2),
        triggers=dice.random() < 0.5,
        aws=dice.random() < 0.5,
        window=dice.choice(("", "", "edit", "clock")),
        cloud_faults=tuple((kind, dice.randrange(2 if "kill" in kind else 6)) for kind in kinds),
    )


class CycleStory:
    def __init__(self, stage: Stage, plot: CyclePlot) -> None:
        self._stage, self._plot = stage, plot
        self._cloud = Cloud(stage.lab, stage.namespace)
        self._endpoint = serve_http(self._answer_check)
        self._faults: list[tuple[str, Fault]] = []

    def play(self) -> None:
        stage, plot, cloud = self._stage, self._plot, self._cloud
        self._group = cloud.add_group("pool", plot.size)
        # So that going on without the replacement would show.
        self._group.boot_delay = 0.5
        old = [machine.name for machine in cloud.members(self._group)]
        self._chosen = old[: plot.chosen]
        self._place_pods(old)
        stage.history.capacity = plot.size
        stage.history.triggers_due = plot.chosen
        stage.history.foreign = {f"pods/on-{node}" for node in old[plot.chosen :]}
        self._faults = [(kind, self._arm(kind, skip)) for kind, skip in plot.cloud_faults]
        stage.chores.append(self._kill_at_held_call)
        with stage.act(f"cycle that {plot.ending}", self._expectation(), self._state) as act:
            flags = ("--namespace", stage.namespace, "--address", "0", "--debug")
            provider = () if plot.aws else cloud.flags
            stage.start("nodes", "controller", *flags, *provider, env=cloud.aws_env)
            self._cycle(act)

    def close(self) -> None:
        """Adds the cloud's part to the history, and takes the Nodes away."""
        nodes = self._cloud.node_names()
        for call in self._cloud.calls:
            verb = "delete" if call.action == "terminate" else call.action
            self._stage.history.writes += [
                Write(call.time, verb, f"machines/{nodes[each]}", call.acted)
                for each in call.ids
                if call.action in CHANGES
            ]
        for kind, fault in self._faults:
            for _ in range(fault.hits if kind != "kill-cloud" else 0):
                self._stage.proxy.note(kind)
        self._stage.discard(REQUEST)
        self._endpoint.close()
        self._cloud.close()

    def _cycle(self, act: Act) -> None:
        stage, plot = self._stage, self._plot
        if plot.window:
            stage.note_closed(act)
        stage.request("POST", cycling.REQUESTS, self._request())
        if plot.window:
            stage.linger(lambda: self._gate() == "WaitingForWindow" or self._is_over(), 40)
            stage.tempt(kill=plot.size == 1)
            stage.open_window(act, REQUEST, plot.window == "clock")
        if plot.ending == "deleted":
            stage.until(lambda: self._cloud.strays() or self._is_over(), "a machine to be detached")
            stage.linger(lambda: False, 0.4 * plot.size * plot.concurrency)
            stage.request("DELETE", REQUEST)
            stage.until(lambda: REQUEST not in stage.objects, "the request to go")
        else:
            stage.until(self._is_over, "the request to end")
        if self._phase() == "Failed" and self._has_excuse():
            act.expected.present = {REQUEST: "Failed"}
            act.expected.tolerated |= {"nodes/*", "pods/*", "machines"}
        stage.settle(act, self._state)

    def _has_excuse(self) -> bool:
        """The docs let a request fail on a refusal, and on a trigger whose fate is unknown."""
        refused = any(kind == "cloud-refuse" and fault.hits for kind, fault in self._faults)
        return refused or "is not sent twice" in self._status().get("message", "")

    def _expectation(self) -> Expectation:
        plot = self._plot
        # The Pod of a doomed cycle's first node has a budget that never lets it go.
        going = self._chosen[plot.ending == "doomed" :]
        expected = Expectation(
            doomed={
                f"{kind}{node}" for node in going for kind in ("nodes/", "machines/", "pods/on-")
            },
            chains=[[{Fact(f"pods/on-{n}", "gone")}, {Fact(f"nodes/{n}", "gone")}] for n in going],
        )
        if plot.ending == "succeeds":
            expected.present = {REQUEST: "Successful", "machines": str(plot.size)}
            expected.tolerated = self._stage.history.foreign.copy()
        else:
            expected.present = {REQUEST: "Failed"} if plot.ending == "doomed" else {}
            expected.tolerated = {"nodes/*", "pods/*", "machines"}
        return expected

    def _place_pods(self, nodes: list[str]) -> None:
        for node in nodes:
            pod = m.pod(f"on-{node}", nodeName=node, **self._cloud.placement(self._group))
            pod["metadata"]["labels"] = {"app": node, STAMP: "old"}
            self._stage.request("POST", "pods", pod)
        if self._plot.ending == "doomed":
            self._stage.request("POST", BUDGETS, cycling.budget(nodes[0], minAvailable=1))
            # A budget does not hold a Pod that is yet to run.
            budget = f"{BUDGETS}/{nodes[0]}"
            wait_for(
                lambda: self._stage.request("GET", budget)["status"]["currentHealthy"], "", 120
            )

    def _request(self) -> Json:
        plot = self._plot
        settings: Json = {"method": "Drain", "concurrency": plot.concurrency}
        spec: Json = {
            "nodeGroupName": self._group.name,
            "selector": {"matchLabels": self._group.labels},
            "cycleSettings": settings
            | ({"cyclingTimeout": "3s"} if plot.ending == "doomed" else {}),
        }
        if plot.chosen < plot.size:
            spec["nodeNames"] = self._chosen
        if plot.triggers:
            url = f"http://127.0.0.1:{self._endpoint.port}/"
            check = {"endpoint": url, "waitPeriod": "5m"}
            spec["preTerminationChecks"] = [{"triggerEndpoint": url, "healthCheck": check}]
        if plot.window:
            spec["schedule"] = schedules.frozen()
        return m.manifest(cycling.API, "CycleNodeRequest", "cycle", spec=spec)

    def _answer_check(self, exchange: Exchange) -> None:
        self._stage.history.triggers += exchange.command == "POST"
        exchange.reply(200, b"ok")

    def _arm(self, kind: str, skip: int) -> Fault:
        cloud, changes = self._cloud, "|".join(CHANGES)
        match kind:
            case "cloud-fail":
                return cloud.fail(times=TRIES + 1, skip=skip)
            case "cloud-fail-after":
                return cloud.fail(changes, after=True, skip=skip % 2)
            case "cloud-lose-reply":
                return cloud.lose(changes, skip=skip % 2)
            case "cloud-refuse":
                return cloud.fail(final=True, skip=skip)
        return cloud.hold(changes, after=self._plot.concurrency == 1, skip=skip)

    def _kill_at_held_call(self) -> None:
        for kind, fault in self._faults:
            if kind == "kill-cloud" and fault.hits and not fault.released.is_set():
                if self._stage.kill():
                    self._stage.proxy.note(kind)
                fault.release(proceed=False)

    def _status(self) -> Json:
        return dict(self._stage.objects.get(REQUEST, {}).get("status", {}))

    def _phase(self) -> str:
        return str(self._status().get("phase", ""))

    def _gate(self) -> str:
        return str(self._status().get("gate", {}).get("reason"))

    def _is_over(self) -> bool:
        return self._phase() in ("Successful", "Failed")

    def _state(self) -> State:
        """Of Nodes it holds those that were to be replaced, and whatever is amiss with any."""
        members = {f"nodes/{machine.name}" for machine in self._cloud.members(self._group)}
        state = {f"machine {each.name}, outside its group,": "" for each in self._cloud.strays()}
        state["machines"] = str(len(members))
        for target, found in self._stage.objects.items():
            metadata = found["metadata"]
            keys = (k for part in ("labels", "annotations") for k in metadata.get(part, ()))
            marks = list(filter(cycling.MARKS.match, keys)) if target.startswith("nodes/") else []
            marks += metadata.get("finalizers", [])
            marks += ["the cordon"] if found.get("spec", {}).get("unschedulable") else []
            state |= {f"{mark} on {target}": "" for mark in marks}
            if not target.startswith("nodes/") or metadata["name"] in self._chosen:
                state[target] = self._phase() if target == REQUEST else ""
            if target.startswith("nodes/") and target not in members:
                state[f"the stray {target}"] = ""
        return state
