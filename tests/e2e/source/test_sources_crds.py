"""What the API server refuses in sources, and in the parts of a Release that name them."""

import pytest

from lab.api import ApiError
from support import manifests as m
from support import sources as s

HTTPS, SSH, OCI = "https://127.0.0.1/a", "git@127.0.0.1:a", "oci://127.0.0.1/a"
KEY = {"type": "sshKey", "sshKey": {"sshKeyRef": s.CREDENTIAL, "knownHostsRef": s.CREDENTIAL}}
SERVICE = {"tokenService": "https://127.0.0.1:1"}


def test_sources_are_validated(kube, stopped_controller):
    def artifact(**fields):
        return s.release(
            kube, {"ociRegistry": {"name": "a", "artifact": fields}}, {"manifests": {}}
        )

    no_paths = {"type": "gitRepository", "gitRepository": {"name": "a"}}
    refused = [
        (s.git_repository(HTTPS, auth={"type": "basic"}), "basic must be set"),
        (s.git_repository(HTTPS, auth=s.TOKEN | {"type": "none"}), "token must be set"),
        (s.git_repository(HTTPS, auth=s.basic("a:b")), "username"),
        (s.git_repository(HTTPS, auth=KEY), "needs an ssh url"),
        (s.git_repository(SSH, auth=s.TOKEN), "needs an http or https url"),
        (s.git_repository(HTTPS, tls=s.CA | {"insecureSkipVerify": True}), "no effect"),
        (s.git_repository(HTTPS, verify={}), "allowedSignersRef: Required"),
        (s.git_repository(HTTPS, webhook={"secretRef": {"name": "a"}}), "key: Required"),
        (s.git_repository(HTTPS, allowedNamespaces=["team-*"]), "allowedNamespaces"),
        (m.helm_registry(HTTPS, plainHTTP=True), "need an oci url"),
        (m.helm_registry(HTTPS, auth=s.TOKEN | SERVICE), "need an oci url"),
        (m.helm_registry(OCI, auth={"type": "sshKey"}), "Unsupported value"),
        (s.oci_registry(HTTPS), "must be oci://"),
        (s.oci_registry("oci://me:secret@127.0.0.1"), "must be oci://"),
        (artifact(name="../a"), "artifact.name"),
        (s.git_release(kube, jsonnet={}), "path: Required"),
        (s.git_release(kube, jsonnet={"path": "a", "tla": [{"name": "-", "value": ""}]}), "name"),
        (s.git_release(kube, helm={"dependencyMode": "fetch"}), "Unsupported value"),
        (s.git_release(kube, helm={"values": [no_paths]}), "paths: Required"),
    ]
    for manifest, cause in refused:
        with pytest.raises(ApiError, match=cause):
            kube.lab.api.request("POST", kube.path(manifest["kind"]) + "?dryRun=All", manifest)
    shared = {"allowedNamespaces": ["*", "team"]}
    kube.apply(
        s.git_repository(SSH, auth=KEY, **shared),
        m.helm_registry(OCI, auth=s.TOKEN | SERVICE, plainHTTP=True, **shared),
        s.oci_registry(OCI, **shared),
    )
