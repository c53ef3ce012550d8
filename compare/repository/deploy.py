"""Imports a repository into a lab, and counts what the controller deploys."""

import json
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import yaml

from compare.repository.copies import Inputs
from compare.repository.outcome import DEPLOYED, FAULTS, applied, outcome_of
from compare.repository.render import render
from compare.repository.serve import PASSWORD, serve
from compare.repository.stand_ins import add_missing_crds, add_missing_namespaces
from lab.api import Json
from lab.cluster import Lab
from lab.oci import USER
from lab.process import Process
from lab.tools import convoy_program, run

RELEASES = "/apis/core.convoy.kumodo.io/v1alpha1/releases"
AT_WORK = {None, "Applying", "WaitingForSync", "WaitingForHook", "WaitingForSource"}
QUIET_SECONDS, QUIET_SECONDS_AT_WORK, MOST_SECONDS = 10, 60, 900


def deploy(inputs: Inputs, flags: list[str], scratch: Path, closed_port: str) -> bool:
    """Gives whether no app is held or fails."""
    convoy = convoy_program()
    with ExitStack() as undo:
        lab = undo.enter_context(Lab(scratch / "lab", audited=False, cores=1))
        copies = serve(lab, inputs, closed_port, undo)
        # For an address that has no scheme, and so was not rewritten.
        env = lab.env | dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), f"http://{closed_port}")
        env |= {"NO_PROXY": "127.0.0.1", "SSL_CERT_FILE": str(lab.pki.ca)}
        run(convoy, "install", "--crds-only", env=env)
        command = [str(convoy), "import", *copies.flags(), *flags]
        imported = subprocess.run(command, env=env, capture_output=True, text=True)
        if not imported.stdout:
            sys.exit(imported.stderr.strip())
        _prepare(lab, list(yaml.safe_load_all(imported.stdout)), undo)
        report = render(copies, flags, env)
        crds, namespaces = add_missing_crds(lab, report), add_missing_namespaces(lab, report)
        print(f"stand-ins: {crds} CRDs, {namespaces} namespaces")
        controller = Process([convoy, "controller"], scratch / "controller.log", env)
        undo.callback(controller.stop)
        lab.kubectl("apply", "-f", "-", stdin=imported.stdout)
        return _report(_settle(lab, controller), closed_port)


def _prepare(lab: Lab, imported: list[Json], undo: ExitStack) -> None:
    """What the old tool's installation leaves: the roots' namespaces, accounts, Secrets."""
    for namespace in {each["metadata"]["namespace"] for each in imported} - {"default"}:
        lab.create_namespace(namespace)
    accounts, logins, secrets = set(), set(), set()
    for each in imported:
        namespace, spec = each["metadata"]["namespace"], each.get("spec", {})
        if account := spec.get("serviceAccountName"):
            accounts.add((namespace, account))
        if login := spec.get("auth", {}).get("secret"):
            logins.add((namespace, login["secretRef"]["name"]))
        if remote := spec.get("agentless"):
            ref = remote["auth"]["kubeconfig"]["secretRef"]
            secrets.add((namespace, ref["name"], ref.get("key", "kubeconfig")))
    for namespace, account in accounts:
        binding = ["--clusterrole=cluster-admin", f"--serviceaccount={namespace}:{account}"]
        lab.kubectl("create", "clusterrolebinding", f"root-{namespace}-{account}", *binding)
    for namespace, name in logins:
        _add_secret(lab, namespace, name, {"username": USER, "password": PASSWORD})
    for namespace, name, key in secrets:
        folder = lab.folder / f"member-{namespace}-{name}"
        member = undo.enter_context(Lab(folder, audited=False, cores=1))
        flat = member.kubectl("config", "view", "--raw", "--flatten")
        _add_secret(lab, namespace, name, {key: flat})


def _add_secret(lab: Lab, namespace: str, name: str, data: dict[str, str]) -> None:
    secret = {"metadata": {"name": name}, "stringData": data}
    lab.api.request("POST", f"/api/v1/namespaces/{namespace}/secrets", secret)


def _settle(lab: Lab, controller: Process) -> list[Json]:
    """The Releases, once none of them has changed its reason for a while."""
    began = changed = time.monotonic()
    before = ""
    while True:
        time.sleep(2)
        controller.require_running()
        releases: list[Json] = lab.api.get(RELEASES)["items"]
        reasons = {each["metadata"]["uid"]: applied(each).get("reason") for each in releases}
        # A failure that is tried again passes through the same reasons, which is no change.
        state = json.dumps([(uid, reason == "Applied") for uid, reason in reasons.items()])
        if state != before:
            before, changed = state, time.monotonic()
        quiet = QUIET_SECONDS_AT_WORK if AT_WORK & set(reasons.values()) else QUIET_SECONDS
        if time.monotonic() - changed > quiet:
            return releases
        if time.monotonic() - began > MOST_SECONDS:
            raise TimeoutError(f"the Releases still change after {MOST_SECONDS} s")


def _report(releases: list[Json], closed_port: str) -> bool:
    counts: Counter[str] = Counter()
    for release in releases:
        counts[outcome := outcome_of(release, closed_port)] += 1
        if outcome != DEPLOYED:
            name = "{namespace}/{name}".format_map(release["metadata"])
            print(f"{outcome}: {name}: {applied(release).get('message', '')[:400]}")
    others = "".join(f"; {n} {what}" for what, n in counts.most_common() if what != DEPLOYED)
    print(f"lab: {counts[DEPLOYED]} of {counts.total()} {DEPLOYED}{others}")
    return not counts.keys() & FAULTS
