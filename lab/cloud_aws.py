"""The lab's cloud in the query protocol of AWS: the actions that convoy may use.

It checks a signature's scope but not its value, which the tests leave to moto.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from urllib.parse import parse_qsl
from xml.sax.saxutils import escape

from lab.api import Json
from lab.cloud_calls import Call
from lab.cloud_machines import ZONE, Group, Machine, Machines, Refusal, Template
from lab.serving import Exchange

REGION = "lab-1"
TYPE = "m7i.large"
VERSIONS = {"autoscaling": "2011-01-01", "ec2": "2016-11-15"}
# The call, the service, the parameter that lists instances, and how many it may list.
ACTIONS = {
    "DescribeAutoScalingGroups": ("describe", "autoscaling", "", 0),
    "DetachInstances": ("detach", "autoscaling", "InstanceIds.member", 20),
    "AttachInstances": ("attach", "autoscaling", "InstanceIds.member", 20),
    "DescribeInstances": ("existing", "ec2", "Filter.1.Value", 200),
    "TerminateInstances": ("terminate", "ec2", "InstanceId", 1000),
    "DescribeLaunchTemplateVersions": ("versions", "ec2", "", 0),
    "CreateLaunchTemplateVersion": ("newVersion", "ec2", "", 0),
    "DescribeImages": ("checkImage", "ec2", "", 0),
    "UpdateAutoScalingGroup": ("setImage", "autoscaling", "", 0),
}

type Form = Mapping[str, str]


class AwsDialect:
    content_type = "text/xml"

    def __init__(self, machines: Machines) -> None:
        self._machines = machines
        self.page_size = 50

    def read(self, exchange: Exchange) -> tuple[Call, Callable[[], str]]:
        form = dict(parse_qsl(exchange.body.decode()))
        action = form.get("Action", "")
        if action not in ACTIONS:
            raise Refusal(f"not authorized to perform {action}", 403, "AccessDenied")
        name, service, listing, most = ACTIONS[action]
        if _signature(exchange)[1] != service or form["Version"] != VERSIONS[service]:
            raise Refusal("not signed for this service", 403, "SignatureDoesNotMatch")
        # Cyclops names instances without a filter.
        listing = "InstanceId" if "InstanceId.1" in form else listing
        if name == "detach" and form["ShouldDecrementDesiredCapacity"] == "true":
            name = "shrink"
        call = Call(name, form.get("AutoScalingGroupName", ""), _listed(form, listing))
        call.key_id = _signature(exchange)[0]
        call.session_token = exchange.headers["X-Amz-Security-Token"] or ""
        if len(call.ids) > most:
            raise Refusal(f"more than {most} instances")

        def act() -> str:
            result = self._act(call, form)
            if service == "ec2":
                return _xml(f"{action}Response", result, "item")
            return _xml(f"{action}Response", {f"{action}Result": result}, "member")

        return call, act

    def refuse(self, exchange: Exchange, refusal: Refusal) -> tuple[int, str]:
        full = refusal.code == "GroupFull"
        error = {"Error": {"Code": "ValidationError" if full else refusal.code}}
        error["Error"]["Message"] = str(refusal)
        if _signature(exchange)[1] == "ec2":
            return refusal.status, _xml("Response", {"Errors": error})
        return 400 if full else refusal.status, _xml("ErrorResponse", error)

    def _act(self, call: Call, form: Form) -> Json:
        machines = self._machines
        known = [machines.all[each] for each in call.ids if each in machines.all]
        if call.action == "existing":
            assert form.get("Filter.1.Name", "instance-id") == "instance-id"
            page, token = self._page(known, form)
            reservations = [{"instancesSet": [_ec2_instance(each)]} for each in page]
            return {"reservationSet": reservations, "nextToken": token}
        if len(known) < len(call.ids):
            if call.action == "terminate":
                raise Refusal("An instance ID does not exist", 400, "InvalidInstanceID.NotFound")
            raise Refusal(f"An instance is not part of Auto Scaling group {call.group}.")
        match call.action:
            case "describe":
                names = _listed(form, "AutoScalingGroupNames.member") or list(machines.groups)
                groups, token = self._page([n for n in names if n in machines.groups], form)
                described = [self._describe(machines.groups[name]) for name in groups]
                return {"AutoScalingGroups": described, "NextToken": token}
            case "versions":
                return self._versions(form)
            case "newVersion":
                template = self._template(form["LaunchTemplateId"])
                if "SourceVersion" not in form:
                    raise Refusal("the version would hold nothing but an image", 400, "Lab")
                number = template.add_version(form["LaunchTemplateData.ImageId"])
                return {"launchTemplateVersion": {"versionNumber": number}}
            case "checkImage":
                if not (image := machines.images.get(name := form["ImageId.1"])):
                    raise Refusal(f"{name} does not exist", 400, "InvalidAMIID.NotFound")
                found = {"imageId": name, "imageState": "available"}
                return {"imagesSet": [found | {"architecture": image.architecture}]}
            case "setImage":
                machines.group(call.group).version = form["LaunchTemplate.Version"]
            case "detach" | "shrink":
                machines.detach(machines.group(call.group), known, call.action == "shrink")
            case "attach":
                machines.attach(machines.group(call.group), known)
            case "terminate":
                for machine in known:
                    machines.terminate(machine)
        return {}

    def _versions(self, form: Form) -> Json:
        template = self._template(form["LaunchTemplateId"])
        named = [template.resolve(each) for each in _listed(form, "LaunchTemplateVersion")]
        page, token = self._page(named or range(1, template.latest + 1), form)
        resolve = self._machines.resolve_image if "ResolveAlias" in form else str
        versions = [
            {"versionNumber": n, "launchTemplateData": {"imageId": resolve(template.image(n))}}
            for n in page
        ]
        return {"launchTemplateVersionSet": versions, "nextToken": token}

    def _page[T](self, items: Sequence[T], form: Form) -> tuple[Sequence[T], str | None]:
        start = int(form.get("NextToken", "+/=0").removeprefix("+/="))
        end = start + self.page_size
        return items[start:end], f"+/={end}" if end < len(items) else None

    def _template(self, wanted: str) -> Template:
        for group in self._machines.groups.values():
            for template in (group.template, group.override):
                if template and template.id == wanted:
                    return template
        raise Refusal(f"{wanted} does not exist", 400, "InvalidLaunchTemplateId.NotFound")

    def _describe(self, group: Group) -> Json:
        launch: Json = {"LaunchTemplate": _specification(group.template, group.version)}
        if group.override or group.override_image:
            overrides: list[Json] = [
                {"InstanceType": TYPE, "ImageId": group.override_image or None}
            ]
            if group.override:
                other = _specification(group.override, group.version)
                overrides.append({"LaunchTemplateSpecification": other})
            mixed = {"LaunchTemplateSpecification": launch["LaunchTemplate"]}
            launch = {"MixedInstancesPolicy": {"LaunchTemplate": mixed | {"Overrides": overrides}}}
        return launch | {
            "AutoScalingGroupName": group.name,
            "DesiredCapacity": group.desired,
            "MinSize": group.min_size,
            "MaxSize": group.max_size,
            "SuspendedProcesses": [{"ProcessName": name} for name in group.suspended],
            "Tags": [{"Key": key, "Value": value} for key, value in group.tags.items()],
            "Instances": [_member(machine) for machine in self._machines.members(group)],
        }


def _signature(exchange: Exchange) -> tuple[str, str]:
    """Its key and its service."""
    scope = rf"AWS4-HMAC-SHA256 Credential=(\w+)/\d{{8}}/{REGION}/(\w+)/aws4_request,"
    signed = re.match(scope, exchange.headers["Authorization"] or "")
    return (signed[1], signed[2]) if signed else ("", "")


def _listed(form: Form, name: str) -> list[str]:
    count = sum(key.startswith(f"{name}.") for key in form)
    return [form[f"{name}.{number}"] for number in range(1, count + 1)]


def _specification(template: Template, version: str) -> Json:
    return {"LaunchTemplateId": template.id, "Version": version or None}


def _member(machine: Machine) -> Json:
    return {
        "InstanceId": machine.id,
        "InstanceType": TYPE,
        "AvailabilityZone": ZONE,
        "LifecycleState": machine.state,
        "LaunchTemplate": _specification(machine.template, str(machine.version)),
    }


def _ec2_instance(machine: Machine) -> Json:
    state = "running" if machine.alive else "terminated"
    return {
        "instanceId": machine.id,
        "imageId": machine.image,
        "instanceState": {"name": state},
        "placement": {"availabilityZone": ZONE},
    }


def _xml(tag: str, value: object, item: str = "") -> str:
    """None is left out, and the items of lists get that tag."""
    match value:
        case None:
            return ""
        case dict():
            inner = "".join(_xml(key, each, item) for key, each in value.items())
        case list():
            inner = "".join(_xml(item, each, item) for each in value)
        case _:
            inner = escape(str(value))
    return f"<{tag}>{inner}</{tag}>"
