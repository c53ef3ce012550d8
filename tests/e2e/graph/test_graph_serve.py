"""The graph server's protocol, as its clients see it."""

import gzip
import http.client
import json
import random
import shutil
import socket
import time
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from lab.files import write_files
from lab.wait import wait_for
from support.graph_clients import Zincati, cluster_updates, edges
from support.graph_server import LOOPBACK
from support.served_graphs import (
    OPEN,
    coreos_stream,
    openshift_flags,
    payload,
    policy,
    write_openshift,
)

COREOS = "/v1/graph?basearch=x86_64&stream=stable"
OPENSHIFT = "/api/upgrades_info/v1/graph?channel=stable-4.1"
VERSIONED = "application/vnd.redhat.cincinnati.v1+json"
BUILT = "convoy_graph_replies_built_total"


@pytest.fixture
def data(tmp_path):
    """In stable, 3 is a barrier and 5 is open to 0.62 of the clients."""
    updates = {
        "3": {"barrier": {"reason": "keys"}},
        "4": OPEN,
        "5": {"rollout": {"start_percentage": 0.62}},
    }
    files = coreos_stream("stable", "12345", updates) | coreos_stream("next", "67", {"7": OPEN})
    return write_files(tmp_path / "streams", files)


@pytest.fixture
def server(graph_server, data, tmp_path):
    return graph_server("--data", data, *openshift_flags(write_openshift(tmp_path / "ocp", 4)))


def test_zincati_walks_through_the_barrier_at_its_own_pace(server):
    for basearch in ("x86_64", "aarch64"):
        for oci in (False, True):
            client = Zincati(server, basearch=basearch)
            hops = [client.next_version(payload(at, basearch, oci)) for at in "1345"]
            assert hops == ["3", "4", None, None]
    assert Zincati(server, node_uuid="cluster-1").next_version(payload("3")) == "5"
    assert Zincati(server, wariness=0.62).next_version(payload("3")) == "5"
    assert Zincati(server, wariness=0.620001).next_version(payload("3")) == "4"
    assert Zincati(server, stream="next").next_version(payload("6")) == "7"


def test_wariness_comes_from_the_query_or_else_from_the_id(server):
    def offered(query):
        return ("4", "5") in edges(server.get(f"{COREOS}&{query}").json)

    late = "node_uuid=e0f3745b108f471cbd4883c6fbed8cdd"
    assert offered("")
    assert offered("node_uuid=cluster%2D1")
    assert not offered(late)
    for text in ("-3", "5e-1", ".5", "%2B0.5", "-inf"):
        assert offered(f"{late}&rollout_wariness={text}"), text
    for text in ("7", "inf", "1."):
        assert not offered(f"rollout_wariness={text}"), text
    for text in ("", "0,5", "0x1p-1", "NaN", "+0.5", "0.5%00"):
        assert not offered(f"{late}&rollout_wariness={text}"), text
        assert offered(f"rollout_wariness={text}"), text


def test_a_rollout_opens_with_the_clock_alone(graph_server, tmp_path):
    start = int(time.time()) + 2
    updates = {"2": {"rollout": {"start_epoch": start, "start_percentage": 1.0}}}
    server = graph_server("--data", write_files(tmp_path, coreos_stream("stable", "12", updates)))
    assert edges(server.graph("stable", rollout_wariness=0)) == {("1", "2")}
    wait_for(lambda: edges(server.graph("stable")))
    assert time.time() >= start


def test_the_operator_gets_recommended_and_conditional_updates(server):
    for arch in ("amd64", "arm64"):
        updates = cluster_updates(server, "stable-4.1", "4.1.0", arch)
        assert updates == ({"4.1.1", "4.1.3"}, {"4.1.2": ["SlowDisks"]})
    whole = server.get(OPENSHIFT).json
    assert whole["nodes"][0]["payload"] in {payload(f"4.1.{n}", "amd64", True) for n in range(4)}
    assert server.get("/api/upgrades_info/graph?channel=x&channel=stable-4.1").json == whole
    empty = {"version": 1, "nodes": [], "edges": [], "conditionalEdges": []}
    assert server.get(f"{OPENSHIFT}&arch=s390x").json == empty
    built = server.metrics()[BUILT]
    for number in range(5):
        assert server.get(f"/api/upgrades_info/graph?channel=c{number}").json == empty
    assert server.metrics()[BUILT] == built


def test_both_dialects_can_share_a_path(graph_server, data, tmp_path):
    flags = openshift_flags(write_openshift(tmp_path / "ocp", 3))
    server = graph_server("--data", data, *flags, "--openshift-prefix", "/")
    assert len(server.get("/v1/graph?channel=stable-4.1").json["nodes"]) == 3
    assert len(server.get(COREOS).json["nodes"]) == 5
    assert server.get(OPENSHIFT).status == 404


def test_a_bad_request_gets_the_protocols_error(server):
    channel = "/api/upgrades_info/graph?channel="
    cases = [
        ("/v1/graph", 400, "missing_params"),
        ("/v1/graph?stream=stable", 400, "missing_params"),
        ("/v1/graph?stream=&basearch=x86_64", 400, "missing_params"),
        (f"{COREOS}&oci=1", 400, "invalid_params"),
        (f"{COREOS}&oci=", 400, "invalid_params"),
        (f"{COREOS}%00x", 400, "invalid_params"),
        ("/v1/graph?stream=lts&basearch=x86_64", 404, "does_not_exist"),
        ("/v1/graph?stream=%ff%22%0a&basearch=x86_64", 404, "does_not_exist"),
        (f"/v1/graph?stream=x{'%C3%A9' * 900}&basearch=x86_64", 404, "does_not_exist"),
        ("/v1/graph?stream=stable&basearch=riscv64", 404, "does_not_exist"),
        ("/metrics", 404, "does_not_exist"),
        ("/api/upgrades_info/graph", 400, "missing_params"),
        (channel, 400, "invalid_params"),
        (f"{channel}Stable", 400, "invalid_params"),
        (f"{channel}stable-4.1%0a", 400, "invalid_params"),
        (f"{channel}stable-4.1&arch=x86_64", 400, "invalid_params"),
    ]
    for target, status, kind in cases:
        reply = server.get(target)
        assert (reply.status, reply.json["kind"]) == (status, kind), target
        assert reply.headers["Content-Type"] == "application/json"
        assert set(reply.json) == {"kind", "value"}
        assert reply.json["value"]
    for method in ("POST", "DELETE"):
        reply = server.get(COREOS, method=method)
        assert (reply.status, reply.json["kind"]) == (405, "method_not_allowed")
    assert server.metrics()['convoy_graph_errors_total{kind="missing_params"}'] == 4


def test_accept_and_cors(server):
    assert server.get(OPENSHIFT).headers["Content-Type"] == VERSIONED
    assert server.get(OPENSHIFT, {"Accept": VERSIONED}).headers["Content-Type"] == VERSIONED
    for accept in ("application/json", "application/*", "*/*", "*"):
        reply = server.get(OPENSHIFT, {"Accept": accept})
        assert reply.headers["Content-Type"] == "application/json"
    for accept in ("text/html", "application/json, */*"):
        reply = server.get(OPENSHIFT, {"Accept": accept})
        assert (reply.status, reply.json["kind"]) == (406, "invalid_content_type")
        assert server.get(COREOS, {"Accept": accept}).headers["Content-Type"] == "application/json"

    origin = {"Origin": "https://console.example.com"}
    asking = origin | {"Access-Control-Request-Headers": "if-none-match"}
    for target, allowed in ((COREOS, "*"), (OPENSHIFT, origin["Origin"])):
        for path in (target, target.partition("?")[0]):
            assert server.get(path, origin).headers["Access-Control-Allow-Origin"] == allowed
        preflight = server.get(target, asking, "OPTIONS")
        assert preflight.status == 204
        assert preflight.headers["Access-Control-Allow-Origin"] == allowed
        assert preflight.headers["Access-Control-Allow-Headers"] == "if-none-match"


def test_gzip_etags_and_head(server, graph_server, data):
    for target in (COREOS, OPENSHIFT):
        plain = server.get(target)
        for coding in ("gzip", "br, GZIP;q=0.5", "*"):
            packed = server.get(target, {"Accept-Encoding": coding})
            assert gzip.decompress(packed.body) == plain.body
            assert packed.headers["ETag"] != plain.headers["ETag"]
            assert "Accept-Encoding" in packed.headers["Vary"]
        for coding in ("", "identity", "gzip;q=0", "*, gzip ; q=0.000", "gzipped"):
            assert server.get(target, {"Accept-Encoding": coding}).body == plain.body
        etag = plain.headers["ETag"]
        for known in (etag, f'"other", W/{etag}', "*"):
            reply = server.get(target, {"If-None-Match": known})
            assert (reply.status, reply.headers["ETag"]) == (304, etag)
        head = server.get(target, method="HEAD")
        assert (head.status, head.headers["Content-Length"]) == (200, str(len(plain.body)))
    known = {"If-None-Match": server.get(COREOS).headers["ETag"]}
    assert server.get(f"{COREOS}&rollout_wariness=1", known).status == 200
    assert graph_server("--data", data).get(COREOS, known).status == 304


def test_metrics_count_clients_and_each_reply_is_built_once(server):
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)) as kept:
        kept.connect()
        kept.auto_open = False
        bodies = []
        for number in range(600):
            kept.request("GET", f"{COREOS}&node_uuid={number % 300:032x}")
            bodies.append(kept.getresponse().read())
    assert len(set(bodies)) == 2
    early = sum(("4", "5") in edges(json.loads(body)) for body in bodies)
    assert 0.55 < early / 600 < 0.69

    for _ in range(2):
        with pytest.raises(LookupError):
            Zincati(server).next_version("0badc0de")
    Zincati(server).next_version(payload("1"))
    server.get("/v1/graph?stream=stranger&basearch=stranger")
    assert server.process.output.count('runs "0badc0de"') == 1

    metrics = server.metrics()
    labels = '{basearch="x86_64",stream="stable",type="checksum"}'
    expected = {
        "pe_v1_graph_incoming_requests_total": 604,
        "pe_v1_graph_unique_uuids_total": 301,
        "pe_v1_graph_rollout_wariness_count": 603,
        'pe_v1_graph_rollout_wariness_bucket{le="0"}': 0,
        'pe_v1_graph_rollout_wariness_bucket{le="1"}': 603,
        f"gb_cache_graph_requests_total{labels}": 603,
        f"gb_scraper_graph_final_edges{labels}": 5,
        f"gb_scraper_graph_final_releases{labels}": 5,
    }
    assert {name: metrics[f"fcos_cincinnati_{name}"] for name in expected} == expected
    assert metrics['fcos_cincinnati_gb_scraper_upstream_scrapes_total{stream="stable"}'] >= 1
    refreshed = metrics[f"fcos_cincinnati_gb_scraper_graph_last_refresh_timestamp{labels}"]
    assert time.time() - 60 < refreshed <= time.time()
    assert metrics[f"convoy_graph_unknown_client_requests_total{labels}"] == 2
    assert metrics[BUILT] == 2
    assert not any("stranger" in name for name in metrics)


def test_an_alias_lets_a_stray_image_update(graph_server, data):
    write_files(data, policy("stable", 1, {"action": "alias", "version": "1", "payload": "abc"}))
    server = graph_server("--data", data)
    assert Zincati(server).next_version("abc") == "3"
    assert "not in the graph" not in server.process.output


def test_slow_and_oversized_requests_hold_up_nobody(graph_server, data):
    server = graph_server("--data", data, "--max-connections", "8")
    with ExitStack() as sockets:

        def send(text):
            connection = socket.create_connection(("127.0.0.1", server.port), timeout=30)
            sockets.enter_context(connection).sendall(text.encode())
            return connection

        slow = [send("GET /v1/gra") for _ in range(30)]
        assert server.get(COREOS).status == 200
        assert slow[0].recv(1) == b""
        assert send(f"GET /?{'x' * 17000}").recv(12) == b"HTTP/1.1 414"
        assert send("POST / HTTP/1.1\r\nContent-Length: 99999\r\n\r\n").recv(12) == b"HTTP/1.1 413"
        assert server.get(COREOS).status == 200
        assert server.process.stop() == 0


def test_broken_clients_leave_nothing_behind(graph_server, data):
    server = graph_server("--data", data, "--max-connections", "16")
    descriptors = Path(f"/proc/{server.process.pid}/fd")
    at_rest = len(list(descriptors.iterdir()))
    pieces = [
        f"GET {COREOS} HTTP/1.1\r\n",
        f"GET http://updates.example.com{COREOS} HTTP/1.0\r\n\r\n",
        f"HEAD /v1/graph?{'a&' * 900} HTTP/1.1\r\n\r\n",
        "POST /v1/graph HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n",
        f"5000\r\n{'x' * 0x5000}\r\n0\r\n\r\n",
        "Content-Length: 7\r\n",
        "Expect: 100-continue\r\n",
        "GET  HTTP/1.1\r\n",
        "\r\n",
        "\0\xff",
    ]
    chance = random.Random(1)
    for _ in range(300):
        with socket.create_connection(("127.0.0.1", server.port)) as client:
            client.sendall("".join(chance.choices(pieces, k=chance.randint(1, 5))).encode())
    assert server.get(f"http://updates.example.com{COREOS}").status == 200
    wait_for(lambda: len(list(descriptors.iterdir())) <= at_rest + 16)
    assert server.process.stop() == 0


def test_bad_flags_end_it_at_once(offline_convoy, server, data, tmp_path):
    signed_openshift = [*openshift_flags(tmp_path / "ocp"), "--allowed-signers", data]
    cases = [
        ([], 2, "give --data"),
        (["--data", tmp_path / "typo"], 2, "typo does not exist"),
        (["--data", data, "--allowed-signers", ""], 2, "empty"),
        (["--openshift-data", data], 2, "go together"),
        (signed_openshift, 2, "no signature"),
        (["--data", data, "--git-branch", "main"], 2, "--git"),
        (["--data", data, "--interval", "0"], 2, "--interval"),
        (["--data", data, "--listen", "nowhere"], 2, "HOST:PORT"),
        (["--data", data, "--metrics-listen", f"127.0.0.1:{server.port}"], 1, "in use"),
        (["--git", f"http://me:hunter2@127.0.0.1:{server.port}/x"], 2, "holds a login"),
    ]
    for flags, code, words in cases:
        result = offline_convoy.run("graph", "serve", *LOOPBACK, *flags, code=code)
        assert words in result.stderr
        assert "hunter2" not in result.output


def test_the_real_graphs(graph_server, shared_data, tmp_path):
    real = shared_data / "graph"
    (stable := tmp_path / "real/stable").mkdir(parents=True)
    for name in ("releases.json", "updates.json"):
        shutil.copy(real / f"fcos/paired/stable-2021-11.{name}", stable / name)
    server = graph_server(
        *("--data", stable.parent),
        *("--openshift-graph", real / "openshift/raw-graph-2021-11-24.json"),
        *("--openshift-data", real / "openshift/graph-data"),
    )
    for basearch, counts in (("x86_64", (51, 59)), ("aarch64", (5, 7))):
        graph = server.graph("stable", basearch)
        assert (len(graph["nodes"]), len(graph["edges"])) == counts
    payloads = {node["version"]: node["payload"] for node in server.graph("stable")["nodes"]}
    path = [next(iter(payloads))]
    while version := Zincati(server).next_version(payloads[path[-1]]):
        path.append(version)
    assert (len(path), path[1], path[-1]) == (7, "31.20200517.3.0", "34.20211016.3.0")

    served = server.get("/api/upgrades_info/graph?channel=stable-4.7").json
    versions = {node["version"] for node in served["nodes"]}
    upstream = json.loads((real / "openshift/served-stable-4.7-amd64.json").read_text())
    assert len(versions) == 70
    assert edges(served) == {edge for edge in edges(upstream) if set(edge) <= versions}
    assert len(cluster_updates(server, "stable-4.7", "4.6.15")[1]["4.7.4"]) == 3
