"""wrk against `convoy graph serve`, and against nginx serving the same bytes as a static file."""

import argparse
import json
import os
import re
import shutil
import socket
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench.report import Row, machine, table, target
from bench.usage import cpu_seconds, memory_kib
from lab.api import Json
from lab.files import write_files
from lab.process import Process
from lab.tools import ROOT, Arg, convoy_program, environment, run
from lab.wait import wait_for
from support.graph_server import LOOPBACK, Reply, ask, logged_port
from support.served_graphs import OPEN, coreos_stream, openshift_flags, write_openshift

REAL = ROOT.parent / "shared" / "data" / "graph"
CONNECTIONS = 64
ROLLOUT_MINUTES = 2880

# Both servers get the same requests. nginx ignores the query.
WRK_SCRIPT = """
local before, after
local count = 0

function init(args)
    before, after = wrk.format():match("^(.*)CLIENT(.*)$")
    math.randomseed(os.time())
    before = before .. string.format("%08x", math.random(0x7fffffff))
end

function request()
    count = count + 1
    return before .. string.format("%024x", count) .. after
end
"""

# What a static file server is tuned to: no log, no reopening of files, no limit on a connection.
NGINX_CONF = """
daemon off;
master_process off;
pid {folder}/nginx.pid;
events {{ worker_connections 1024; }}
http {{
    access_log off;
    sendfile {sendfile};
    tcp_nopush on;
    output_buffers 1 512k;
    open_file_cache max=16;
    keepalive_requests 1000000000;
    default_type application/json;
    gzip_static on;
    client_body_temp_path {folder}/tmp;
    proxy_temp_path {folder}/tmp;
    fastcgi_temp_path {folder}/tmp;
    uwsgi_temp_path {folder}/tmp;
    scgi_temp_path {folder}/tmp;
    server {{
        listen 127.0.0.1:{port};
        root {folder}/www;
    }}
}}
"""


@dataclass(frozen=True)
class Case:
    name: str
    flags: list[Arg]
    query: str  # with CLIENT where the client's id goes
    headers: dict[str, str]


@dataclass(frozen=True)
class Server:
    process: Process
    port: int


@dataclass(frozen=True)
class Round:
    rate: float
    cpu_micros: float  # of the server, for one request


def _cases(folder: Path) -> list[Case]:
    now = int(time.time())
    half_done = {"start_epoch": now - ROLLOUT_MINUTES * 30, "duration_minutes": ROLLOUT_MINUTES}
    streams = folder / "streams"
    if REAL.is_dir():
        updates = json.loads((REAL / "fcos/paired/stable-2021-11.updates.json").read_text())
        updates["releases"][-1]["metadata"]["rollout"] |= half_done
        write_files(streams, {"stable/updates.json": json.dumps(updates)})
        index = REAL / "fcos/paired/stable-2021-11.releases.json"
        shutil.copy(index, streams / "stable/releases.json")
        channel = "stable-4.7"
        openshift: list[Arg] = [
            *("--openshift-graph", REAL / "openshift/raw-graph-2021-11-24.json"),
            *("--openshift-data", REAL / "openshift/graph-data"),
        ]
    else:
        print("../shared/data is absent, so these are generated graphs and not the real ones.\n")
        versions = [f"40.{number}.3.0" for number in range(50)]
        rollouts: dict[str, Json] = {versions[-2]: OPEN, versions[-1]: {"rollout": half_done}}
        write_files(streams, coreos_stream("stable", versions, rollouts))
        channel = "stable-4.1"
        openshift = [*openshift_flags(write_openshift(folder / "openshift", 70))]
    coreos_query = "/v1/graph?basearch=x86_64&stream=stable&node_uuid=CLIENT"
    openshift_query = f"/api/upgrades_info/v1/graph?arch=amd64&channel={channel}&id=CLIENT"
    plain = {"Accept": "application/json"}
    packed = plain | {"Accept-Encoding": "gzip"}
    return [
        Case("Fedora CoreOS", ["--data", streams], coreos_query, plain),
        Case("OpenShift", openshift, openshift_query, plain),
        Case("OpenShift, gzip", openshift, openshift_query, packed),
    ]


@contextmanager
def _on_server_core(argv: list[Arg], log: Path) -> Iterator[Process]:
    core = str(min(os.sched_getaffinity(0)))
    process = Process(["taskset", "-c", core, *argv], log, environment(log.parent))
    try:
        yield process
    finally:
        process.stop()


def _first_reply(server: Server, case: Case) -> Reply:
    def answered() -> Reply | None:
        server.process.require_running()
        try:
            reply = ask(server.port, case.query, case.headers)
        except ConnectionRefusedError:
            return None
        return reply if reply.status == 200 else None

    return wait_for(answered, f"a graph on port {server.port}")


def _start_convoy(running: ExitStack, case: Case, folder: Path) -> Server:
    argv = [convoy_program(), "graph", "serve", *LOOPBACK, *case.flags]
    process = running.enter_context(_on_server_core(argv, folder / "convoy.log"))
    return Server(process, wait_for(lambda: logged_port(process.output, "listening on")))


def _start_nginx(
    running: ExitStack, case: Case, reply: Reply, folder: Path, sendfile: str
) -> Server:
    suffix = ".gz" if reply.headers["Content-Encoding"] else ""
    file = folder / f"www{case.query.partition('?')[0]}{suffix}"
    file.parent.mkdir(parents=True)
    file.write_bytes(reply.body)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    conf = folder / "nginx.conf"
    conf.write_text(NGINX_CONF.format(folder=folder, port=port, sendfile=sendfile))
    argv: list[Arg] = [shutil.which("nginx") or "/usr/sbin/nginx", "-e", "stderr", "-c", conf]
    server = Server(running.enter_context(_on_server_core(argv, folder / "nginx.log")), port)
    if _first_reply(server, case).body != reply.body:
        raise RuntimeError("nginx does not serve the bytes that convoy does")
    return server


def _round(server: Server, case: Case, script: Path, seconds: int) -> Round:
    headers = [word for name, value in case.headers.items() for word in ("-H", f"{name}: {value}")]
    cpu_before = cpu_seconds(server.process.pid)
    report = run(
        *("taskset", "-c", str(max(os.sched_getaffinity(0)))),
        *("wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "-s", str(script), *headers),
        f"http://127.0.0.1:{server.port}{case.query}",
        env=environment(script.parent),
        timeout=seconds + 60,
    )
    cpu = cpu_seconds(server.process.pid) - cpu_before
    found = re.search(r"(\d+) requests in.*Requests/sec: +([\d.]+)", report, re.DOTALL)
    if not found or "Non-2xx" in report or "Socket errors" in report:
        raise RuntimeError(f"not every request was answered:\n{report}")
    return Round(float(found[2]), cpu / int(found[1]) * 1e6)


def _measure(case: Case, folder: Path, rounds: int, seconds: int) -> tuple[list[Row], list[Row]]:
    """Rows of measurements, and of targets."""
    script = write_files(folder, {"clients.lua": WRK_SCRIPT}) / "clients.lua"
    with ExitStack() as running:
        servers = {"convoy": _start_convoy(running, case, folder)}
        reply = _first_reply(servers["convoy"], case)
        # Which is faster depends on the size of the file, and the faster one is the peer.
        for sendfile in ("on", "off"):
            nginx = _start_nginx(running, case, reply, folder / sendfile, sendfile)
            servers[f"nginx, sendfile {sendfile}"] = nginx
        results: dict[str, list[Round]] = {name: [] for name in servers}
        for _ in range(rounds):
            for name, server in servers.items():
                results[name].append(_round(server, case, script, seconds))
        peaks = {name: memory_kib(s.process.pid, "VmHWM") / 1024 for name, s in servers.items()}

    rates = {name: median(each.rate for each in runs) for name, runs in results.items()}
    peer = max(rate for name, rate in rates.items() if name != "convoy")
    rows: list[Row] = [
        (
            f"{case.name} ({len(reply.body) / 1024:.0f} KiB)",
            name,
            f"{rates[name]:.0f}",
            f"{min(each.rate for each in runs):.0f} to {max(each.rate for each in runs):.0f}",
            f"{rates[name] / peer:.2f}",
            f"{median(each.cpu_micros for each in runs):.1f}",
            f"{peaks[name]:.1f}",
        )
        for name, runs in results.items()
    ]
    ratio, peak = rates["convoy"] / peer, peaks["convoy"]
    return rows, [
        target(f"{case.name}: requests / nginx's", ratio, "at least 0.7", ratio >= 0.7),
        target(f"{case.name}: peak MiB", peak, "under 20", peak < 20),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.graph", description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="for each server (default 5)")
    parser.add_argument("--seconds", type=int, default=3, help="of one round (default 3)")
    args = parser.parse_args()
    print(machine())
    rows: list[Row] = []
    targets: list[Row] = []
    with tempfile.TemporaryDirectory(prefix="convoy-bench-") as temporary:
        folder = Path(temporary)
        for number, case in enumerate(_cases(folder)):
            measured, judged = _measure(case, folder / str(number), args.rounds, args.seconds)
            rows += measured
            targets += judged
    header = ("Graph", "Server", "Requests/s", "Range", "Ratio", "CPU µs/request", "Peak MiB")
    print(table(header, rows))
    print(table(("convoy", "Measured", "Target", "Result"), targets))


if __name__ == "__main__":
    main()
