"""The kubelet's containerLogs route, to which the API server forwards `kubectl logs`."""

from urllib.parse import parse_qsl, urlsplit

from lab.api import Api, Json, NotFound
from lab.pods import setting
from lab.serving import Exchange


def serve_log(api: Api, exchange: Exchange) -> None:
    url = urlsplit(exchange.path)
    query = dict(parse_qsl(url.query))
    try:
        _, route, namespace, name, container = url.path.split("/")
        if route != "containerLogs":
            raise ValueError("a simulated kubelet serves only logs")
        pod = api.get(f"/api/v1/namespaces/{namespace}/pods/{name}")
        lines = _lines(pod, container, previous=query.get("previous") == "true")
    except (ValueError, NotFound) as error:
        exchange.reply(400, str(error).encode())
        return
    tail = int(query.get("tailLines", len(lines)))
    text = "".join(f"{line}\n" for line in lines[max(len(lines) - tail, 0) :]).encode()
    exchange.reply(200, text[: int(query.get("limitBytes", len(text)))])


def _lines(pod: Json, container: str, previous: bool) -> list[str]:
    status = pod["status"]
    statuses = status.get("containerStatuses", []) + status.get("initContainerStatuses", [])
    found: Json = next((each for each in statuses if each["name"] == container), {})
    state, last = found.get("state", {"waiting": {}}), found.get("lastState")
    where = f'container "{container}" in pod "{pod["metadata"]["name"]}"'
    if previous and not last:
        raise ValueError(f"previous terminated {where} not found")
    if "waiting" in state and not last:
        raise ValueError(f"{where} is waiting to start")
    shown = found["lastState"] if previous or "waiting" in state else state
    code = shown.get("terminated", {}).get("exitCode")
    default = f"starting {found['image']}" + (f"\nfatal: exit status {code}" if code else "")
    return setting(pod, "log", default).splitlines()
