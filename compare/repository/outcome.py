"""Why a Release in the lab is not deployed."""

import re

from lab.api import Json

DEPLOYED, HELD, FAILED = "deployed", "held", "failed"
REFUSED = "refused by the API server"
FAULTS = {HELD, FAILED, REFUSED}
BY_REASON = {
    "Applied": DEPLOYED,
    "NotTranslated": HELD,
    "WaitingForCRD": "lack a CRD",
    "WaitingForDependency": "wait for a dependency",
    "WaitingForWaveHealth": "wait for a wave's health",
    "OwnedByRelease": "want another app's object",
    "OwnedElsewhere": "want another app's object",
}
BY_MESSAGE = {
    r"not translated: ": HELD,
    r"(Secret|ConfigMap) \S+ does not exist": "lack a Secret or ConfigMap",
    r"unknown kind": "lack a CRD",
    r"namespaces? \S+ (not found|does not exist)": "lack a namespace",
    r": (Invalid|Required|Unsupported) value": REFUSED,
    r"failed calling webhook": "need a webhook",
}


def applied(release: Json) -> Json:
    conditions = release.get("status", {}).get("conditions", [])
    return next((each for each in conditions if each["type"] == "Applied"), {})


def outcome_of(release: Json, closed_port: str) -> str:
    condition = applied(release)
    reason, message = condition.get("reason", "no status"), condition.get("message", "")
    if reason in BY_REASON:
        return BY_REASON[reason]
    if re.search(rf"127\.0\.0\.1(:| port ){closed_port.partition(':')[2]}\b", message):
        return "lack their chart or source"
    for pattern, outcome in BY_MESSAGE.items():
        if re.search(pattern, message):
            return outcome
    return FAILED if reason.endswith("Failed") or reason == "Invalid" else str(reason)
