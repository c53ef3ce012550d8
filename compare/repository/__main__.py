"""Count the apps of a repository that translate and render, and compare them with flux build."""

import argparse
import shutil
import socket
import sys
import tempfile
from collections import Counter
from pathlib import Path

from compare.repository.copies import Copier, Inputs
from compare.repository.deploy import deploy
from compare.repository.flux import NotCompared, Oracle
from compare.repository.render import render
from lab.api import Json
from lab.entry import run_command
from lab.tools import environment


def parse_arguments() -> tuple[Inputs, list[str], bool]:
    parser = argparse.ArgumentParser(prog="python -m compare.repository", description=__doc__)
    parser.add_argument("roots", type=Path, nargs="+", help="files or folders")
    parser.add_argument("--checkout", action="append", required=True, metavar="URL=DIR")
    parser.add_argument("--deploy", action="store_true", help="count what a lab deploys instead")
    parser.add_argument("--leave-out", action="append", default=[], metavar="KIND:FIELD")
    options = parser.parse_args()
    pairs = (each.partition("=") for each in options.checkout)
    checkouts = {url: Path(folder).resolve() for url, _, folder in pairs}
    roots = [root.resolve() for root in options.roots]
    for path in [*roots, *checkouts.values()]:
        if not path.exists():
            parser.error(f"{path} does not exist")
    flags = [f"--leave-out={each}" for each in options.leave_out]
    return Inputs(roots, checkouts), flags, options.deploy


def kind_of(app: Json) -> str:
    return str(app.get("from", app["kind"])).split(", ")[-1].split()[0]


def count_apps(apps: list[Json]) -> bool:
    """Gives whether none is held or fails."""
    for app in apps:
        if app["state"] in ("held", "failed"):
            print(f"{app['state']} {app['namespace']}/{app['name']}: {app['message']}")
    for kind in sorted(set(map(kind_of, apps))):
        own = [app for app in apps if kind_of(app) == kind]
        states = Counter(app["state"] for app in own)
        print(
            f"{kind}: {len(own) - states['held']} of {len(own)} translate;"
            f" {states['rendered'] + states['incomplete']} render"
            f" ({states['incomplete']} with stand-ins), {states['failed']} fail,"
            f" {states['unavailable']} need a chart or source that cannot be had here"
        )
    return all(app["state"] not in ("held", "failed") for app in apps)


def compare_with_flux(apps: list[Json], oracle: Oracle) -> bool:
    """Gives whether none differs."""
    outcomes: Counter[str] = Counter()
    for app in apps:
        try:
            differences = oracle.differences(app)
        except NotCompared as cause:
            print(f"not compared {app['namespace']}/{app['name']}: {cause}")
            outcomes["not compared"] += 1
            continue
        for line in differences:
            print(f"differs {app['namespace']}/{app['name']}: {line}")
        outcomes["differ" if differences else "same"] += 1
    print(
        f"flux build: {outcomes['same']} the same, {outcomes['differ']} differ,"
        f" {outcomes['not compared']} not compared"
    )
    return not outcomes["differ"]


def main() -> None:
    inputs, flags, deploys = parse_arguments()
    # The port is ours and does not listen, so whatever is sent there is refused.
    with tempfile.TemporaryDirectory(prefix="convoy-compare-") as folder, socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        scratch, server = Path(folder), f"127.0.0.1:{port.getsockname()[1]}"
        if deploys:
            sys.exit(not deploy(inputs, flags, scratch, server))
        env = environment(scratch) | {"AWS_EC2_METADATA_DISABLED": "true"}
        env |= {"HTTP_PROXY": f"http://{server}", "HTTPS_PROXY": f"http://{server}"}
        report = render(inputs.copied(Copier(server), scratch), flags, env)
        passed = count_apps(report["apps"])
        built = [a for a in report["apps"] if kind_of(a) == "Kustomization" and "objects" in a]
        if built:
            flux = shutil.which("flux", path=env["PATH"]) or sys.exit("flux is not installed")
            passed &= compare_with_flux(built, Oracle(Path(flux), env, report, scratch))
    sys.exit(not passed)


run_command("compare.repository", main)
