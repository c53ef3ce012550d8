"""A simulated cloud that gives each LoadBalancer Service an address, so that it can be healthy."""

import contextlib
import threading

from lab.api import UNREACHABLE, Api, ApiError
from lab.pods import setting


def assign_addresses(api: Api, stopped: threading.Event) -> None:
    for event, service in api.follow("/api/v1/services", stopped):
        waiting = (
            service["spec"]["type"] == "LoadBalancer" and not service["status"]["loadBalancer"]
        )
        if event == "DELETED" or not waiting or setting(service, "outcome", "ok") != "ok":
            continue
        namespace, name = service["metadata"]["namespace"], service["metadata"]["name"]
        status = {"loadBalancer": {"ingress": [{"hostname": f"{name}.{namespace}.lab.invalid"}]}}
        path = f"/api/v1/namespaces/{namespace}/services/{name}/status"
        with contextlib.suppress(ApiError, *UNREACHABLE):
            api.request("PATCH", path, {"status": status})
