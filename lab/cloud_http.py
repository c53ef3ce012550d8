"""The lab's cloud in the protocol of convoy's HTTP provider; see docs/nodes/cloud.md."""

import json
from collections.abc import Callable

from lab.api import Json
from lab.cloud_calls import Call
from lab.cloud_machines import Group, Machine, Machines, Refusal
from lab.serving import Exchange

ACTIONS = [
    "describe",
    "existing",
    "detach",
    "shrink",
    "attach",
    "terminate",
    "checkImage",
    "setImage",
    "reimage",
]


class HttpDialect:
    content_type = "application/json"

    def __init__(self, machines: Machines) -> None:
        self._machines = machines
        self.token = ""

    def read(self, exchange: Exchange) -> tuple[Call, Callable[[], str]]:
        action = exchange.path.removeprefix("/v1/")
        if exchange.command != "POST" or action not in ACTIONS:
            raise Refusal("no such call", 404, "NotFound")
        if self.token and exchange.headers["Authorization"] != f"Bearer {self.token}":
            raise Refusal("a wrong token, or none", 401, "Unauthorized")
        asked = json.loads(exchange.body)
        ids = [each.rpartition("/")[2] for each in asked.get("providerIDs", [])]
        call = Call(action, asked.get("group", ""), ids)
        return call, lambda: json.dumps(self._act(call, asked))

    def refuse(self, exchange: Exchange, refusal: Refusal) -> tuple[int, str]:
        return refusal.status, json.dumps({"code": refusal.code, "message": str(refusal)})

    def _act(self, call: Call, asked: Json) -> Json:
        machines = self._machines
        living = machines.living(call.ids)
        match call.action:
            case "describe":
                known = [machines.groups[n] for n in asked["groups"] if n in machines.groups]
                return {"groups": [self._describe(group) for group in known]}
            case "existing":
                return {"providerIDs": [machine.provider_id for machine in living]}
            case "detach" | "shrink":
                group = machines.group(call.group)
                members = [each for each in living if each.group is group]
                machines.detach(group, members, shrink=call.action == "shrink")
            case "attach":
                group = machines.group(call.group)
                machines.attach(group, [each for each in living if each.group is not group])
            case "terminate":
                for machine in living:
                    machines.terminate(machine)
            case "checkImage" | "setImage":
                group, image = machines.group(call.group), asked["image"]
                if image not in machines.images:
                    raise Refusal(f"there is no image {image}")
                if call.action == "setImage" and group.image != image:
                    group.version = str(group.template.add_version(image))
            case "reimage":
                for machine in living:
                    machines.reimage(machine, asked["token"])
        return {}

    def _describe(self, group: Group) -> Json:
        return {
            "name": group.name,
            "desiredSize": group.desired,
            "minSize": group.min_size,
            "maxSize": group.max_size,
            "image": group.image,
            "instances": [_instance(machine) for machine in self._machines.members(group)],
        }


def _instance(machine: Machine) -> Json:
    why = {"outOfDate": f"version {machine.version} of its template"} if machine.stale else {}
    return {
        "providerID": machine.provider_id,
        "state": machine.state,
        "image": machine.image,
        **why,
    }
