"""Where an UpdateStream gets its graph, and who may use it."""

import json
from contextlib import closing
from urllib.parse import parse_qs, urlsplit

import pytest

from lab import oci
from lab.files import write_files
from lab.serving import serve_http
from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support import sources as s
from support import updates as u
from support.controller import remove_convoy_objects


def test_a_server_throttles_each_release_by_its_own_wariness(
    controller, kube, git_repo, graph_server, tmp_path
):
    def publish(serial, *rules):
        write_files(tmp_path, u.in_folder(u.stream_files(serial, u.BARRIER, *rules)))

    u.tag_versions(git_repo, "within", "beyond", "hashed")
    publish(1, u.offer("3.0.0", 0.37))
    server = graph_server("--data", tmp_path / "graph")
    kube.apply(
        r.git_source(git_repo),
        u.stream(
            cincinnati={"url": f"{server.url}/v1/graph", "stream": "stable"}, interval="300ms"
        ),
        u.tag_release(kube, "within", u.updates(wariness=0.37)),
        u.tag_release(kube, "beyond", u.updates(wariness=0.38)),
    )
    u.wait_at(kube, "3.0.0", "UpToDate", name="within")
    u.wait_at(kube, "2.0.0", "UpdateThrottled", "0.37", name="beyond")

    # By default a Release is offered what the server offers a client with its Cluster's UID.
    kube.apply(u.tag_release(kube, "hashed"))
    wariness = float(wait_for(lambda: r.status(kube, "hashed")["updates"]["wariness"]))
    for serial, margin, edges in ((2, -1e-5, 1), (3, 1e-5, 2)):
        publish(serial, u.offer("3.0.0", min(1, max(0, wariness + margin))))
        uid = kube.uid("cluster", "local")
        wait_for(lambda n=edges, i=uid: len(server.graph("stable", node_uuid=i)["edges"]) == n)

    kube.patch("updatestream", "stable", {"spec": {"cincinnati": {"stream": "testing"}}})
    u.wait_stream(kube, "FetchFailed", "404: does_not_exist")
    u.wait_at(kube, "3.0.0", "WaitingForStream", name="within")


def test_a_servers_stream_that_is_not_automatic_waits_to_be_asked(
    controller, kube, git_repo, graph_server, tmp_path
):
    u.tag_versions(git_repo, "app")
    write_files(tmp_path, u.in_folder(u.stream_files(1, u.BARRIER, automatic=False)))
    server = graph_server("--data", tmp_path / "graph")
    kube.apply(
        r.git_source(git_repo),
        u.stream(cincinnati={"url": f"{server.url}/v1/graph", "stream": "stable"}),
        u.tag_release(kube),
    )
    u.wait_at(kube, "1.0.0", "UpdateAvailable", "2.0.0")


def test_an_artifact_follows_a_channel_and_bad_replies_change_nothing(
    controller, lab, kube, tmp_path
):
    graph = {
        "version": 1,
        "nodes": [{"version": v, "payload": v, "metadata": {}} for v in reversed(u.VERSIONS)],
        "edges": [[2, 1]],
        "conditionalEdges": [
            {"edges": [{"from": "2.0.0", "to": "3.0.0"}], "risks": [{"name": "SlowDisks"}]}
        ],
    }
    replies, asked = [(200, json.dumps(graph))], []

    def answer(exchange):
        asked.append((parse_qs(urlsplit(exchange.path).query), exchange.headers["Authorization"]))
        exchange.reply(replies[-1][0], replies[-1][1].encode())

    with (
        closing(oci.Registry(tmp_path / "registry", lab.pki, s.MARKER, "basic")) as registry,
        closing(serve_http(answer)) as server,
    ):
        for version in u.VERSIONS:
            layer = oci.flux_layer({"all.yaml": m.configmap("app", version=version)})
            registry.push("app", version, [layer])
        source = {"name": "registry", "artifact": {"name": "app", "version": "1.0.0"}}
        release = s.release(kube, {"ociRegistry": source}, {"manifests": {}})
        release["spec"]["updates"] = u.updates()
        url = f"http://127.0.0.1:{server.port}/graph"
        channel = {"url": url, "channel": "stable-2", "tokenRef": s.CREDENTIAL}
        kube.apply(
            s.credentials(kube),
            m.cluster(),
            s.oci_registry(registry.url, auth=s.basic(), tls=s.CA),
            u.stream(cincinnati=channel, interval="300ms"),
            release,
        )
        u.wait_at(kube, "2.0.0", "KnownRisk", "3.0.0")
        r.wait_data(kube, "app", version="2.0.0")
        assert asked[0] == ({"channel": ["stable-2"], "arch": ["amd64"]}, f"Bearer {s.MARKER}")

        for reply, reason, cause in [
            ((200, "<html>"), "GraphRefused", "not JSON"),
            ((200, json.dumps(graph | {"edges": [[1, 7]]})), "GraphRefused", "edges[0]"),
            ((500, json.dumps({"kind": s.MARKER})), "FetchFailed", "answered 500;"),
            ((200, " " * (33 << 20)), "FetchFailed", "larger"),
        ]:
            replies.append(reply)
            kube.patch(
                "updatestream", "stable", {"metadata": {"labels": {"try": str(len(replies))}}}
            )
            u.wait_stream(kube, reason, cause, "the last good graph stays")
        u.wait_at(kube, "2.0.0", "KnownRisk", "last good graph")
    assert s.MARKER not in controller.output + json.dumps(kube.items("updatestreams"))


@pytest.fixture
def publisher(lab, kube):
    other = kube.within(f"{kube.namespace}-graph")
    lab.create_namespace(other.namespace)
    yield other
    remove_convoy_objects(other)
    lab.api.request("DELETE", f"/api/v1/namespaces/{other.namespace}")


def test_tenants_need_leave_for_a_stream_and_for_its_repository(
    stopped_controller, kube, publisher, git_repo
):
    stopped_controller.start("--multi-tenant")
    account = f"--serviceaccount={kube.namespace}:default"
    kube.kubectl("create", "rolebinding", "deploy", "--clusterrole=cluster-admin", account)
    u.tag_versions(git_repo, "app")
    git_repo.commit(u.in_folder(u.stream_files(1, u.offer("3.0.0"))))
    folder = {"name": "repo", "namespace": kube.namespace, "path": "graph/stable"}
    publisher.apply(u.stream(gitRepository=folder))
    theirs = {"streamRef": {"name": "stable", "namespace": publisher.namespace}}
    kube.apply(r.git_source(git_repo), u.tag_release(kube, walk=theirs))
    u.wait_stream(publisher, "NotAllowed", "spec.allowedNamespaces")
    kube.patch("gitrepository", "repo", {"spec": {"allowedNamespaces": [publisher.namespace]}})
    u.wait_at(kube, "1.0.0", "NotAllowed", "spec.allowedNamespaces")
    u.wait_stream(publisher, "Loaded", releases=0)
    publisher.patch("updatestream", "stable", {"spec": {"allowedNamespaces": [kube.namespace]}})
    u.wait_at(kube, "3.0.0", "UpToDate")
    u.wait_stream(publisher, "Loaded", releases=1)
