"""An object that passes every dry run, and is refused when it is written."""

from lab.api import Json
from lab.wait import wait_for
from support import manifests as m
from support.app import with_metadata
from support.kube import Kube

ADMISSION = "admissionregistration.k8s.io/v1"
LABELS = {"convoy.lab/refused": "late"}
MESSAGE = "refused at the last moment"


def refused(name: str = "refused") -> Json:
    return with_metadata(m.service(name), labels=LABELS)


def install_policy(kube: Kube) -> None:
    """It stays, as it concerns no other object."""
    if kube.exists("validatingadmissionpolicybinding", "late-refusal"):
        return
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["services"]}
    policy = {
        "matchConstraints": {
            "resourceRules": [rule | {"operations": ["CREATE"]}],
            "objectSelector": {"matchLabels": LABELS},
        },
        "validations": [{"expression": "request.dryRun", "message": MESSAGE}],
    }
    binding = {"policyName": "late-refusal", "validationActions": ["Deny"]}
    kube.apply(
        m.manifest(ADMISSION, "ValidatingAdmissionPolicy", "late-refusal", spec=policy),
        m.manifest(ADMISSION, "ValidatingAdmissionPolicyBinding", "late-refusal", spec=binding),
    )

    def in_force() -> bool:
        try:
            kube.apply(refused("probe"))
        except RuntimeError as error:
            return MESSAGE in str(error)
        kube.delete("service", "probe")
        return False

    wait_for(in_force, "the admission policy")
