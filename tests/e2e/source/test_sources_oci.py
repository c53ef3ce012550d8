"""Artifacts and charts in OCI registries."""

import json
from contextlib import closing
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from lab import oci
from lab.files import to_yaml
from lab.serving import serve_http
from support import manifests as m
from support import releases as r
from support import sources as s

TITLE = "org.opencontainers.image.title"


@pytest.fixture
def registry(lab, tmp_path):
    with closing(oci.Registry(tmp_path / "registry", lab.pki, s.MARKER, "basic")) as server:
        yield server


@pytest.fixture
def token_registry(lab, tmp_path):
    with closing(oci.Registry(tmp_path / "registry", lab.pki, s.MARKER, "token")) as server:
        yield server


def layer(version, name="a"):
    return oci.flux_layer({"./deploy/a.yaml": m.configmap(name, version=version)})


def artifact_release(kube, name="app", artifact="app", **version):
    source = {"name": "registry", "artifact": {"name": artifact} | version}
    return s.release(kube, {"ociRegistry": source}, {"manifests": {}}, name)


def deploy(kube, url, release, **spec):
    spec = {"auth": s.basic(), "tls": s.CA} | spec
    kube.apply(s.credentials(kube), m.cluster(), s.oci_registry(url, **spec), release)


def chart(version):
    template = m.configmap("a", version="{{ .Chart.Version }}")
    return m.chart("app", {"a.yaml": template}, version)


def test_tags_ranges_and_digests(kube, registry, stopped_controller, convoy, tmp_path):
    commands = s.start_traced(stopped_controller, convoy.env["PATH"], tmp_path)
    first = registry.push("team/app", "latest", [layer("first")])
    deploy(kube, f"{registry.url}/team", artifact_release(kube))
    r.wait_data(kube, "a", version="first")
    moved = registry.push("team/app", "latest", [layer("moved")])
    r.wait_ready(kube, commit=moved.removeprefix("sha256:"))
    r.wait_data(kube, "a", version="moved")

    for tag in ("1.2.0", "v1.10.0", "1.11.0-rc.1", "2.0.0"):
        registry.push("team/app", tag, [layer(tag)])
    kube.apply(artifact_release(kube, version="^1"), artifact_release(kube, "lost", "missing"))
    r.wait_data(kube, "a", version="v1.10.0")
    r.wait_held(kube, "SourceFailed", "missing", "no tag that matches", name="lost")
    kube.apply(artifact_release(kube, version=first))
    r.wait_data(kube, "a", version="first")

    kube.apply(s.credentials(kube, f"{s.MARKER}-wrong"))
    s.wait_failure(kube, "ociregistry", "registry", "401")
    s.assert_hidden(s.MARKER, kube, stopped_controller, commands)


def test_folders_and_files_as_oras_pushes_them(kube, registry, controller):
    folder = oci.tar_gzip({"base/a.yaml": m.configmap("a")})
    file = to_yaml(m.configmap("b")).encode()
    tar = "application/vnd.oci.image.layer.v1.tar"
    layers = [
        (folder, {"mediaType": f"{tar}+gzip", "annotations": {TITLE: "base"}}),
        (file, {"mediaType": tar, "annotations": {TITLE: "more/b.yaml"}}),
    ]
    registry.push("app", "latest", layers)
    release = artifact_release(kube)
    release["spec"]["content"]["manifests"]["paths"] = ["base/a.yaml", "more/b.yaml"]
    deploy(kube, registry.url, release)
    r.wait_ready(kube)
    assert kube.exists("configmap", "a") and kube.exists("configmap", "b")


def test_a_bad_artifact_changes_nothing(kube, registry, controller, audit):
    good = registry.push("app", "latest", [layer("good")])
    deploy(kube, registry.url, artifact_release(kube))
    r.wait_ready(kube)
    audit.mark()

    other = m.configmap("other")
    text = to_yaml(other).encode()
    whole, kind = oci.flux_layer({"other.yaml": other, "z.txt": "z"})
    for bad, cause in [
        (oci.flux_layer({"../other.yaml": other}), "a path that leaves it"),
        (oci.flux_layer({"link": Path("..")}), "a link or a special file"),
        (
            (text, {"mediaType": "a/b", "annotations": {TITLE: "../a.yaml"}}),
            "a path that leaves it",
        ),
        ((text, {"mediaType": "a/b"}), "neither tar+gzip nor a file"),
        ((whole[: len(whole) // 2], kind), "not a tar archive"),
    ]:
        digest = registry.push("app", "latest", [layer("good", "new"), bad])
        r.wait_held(kube, "SourceFailed", "layer 2", cause, commit=digest.removeprefix("sha256:"))

    data, _ = tampered = layer("tampered")
    registry.push("app", "tampered", [tampered])
    registry.blob_file(oci.digest_of(data)).write_bytes(data[:4] + b"\1" + data[5:])
    kube.apply(artifact_release(kube, version="tampered"))
    r.wait_held(kube, "SourceFailed", "but the manifest says")
    digest = registry.push("app", "swapped", [layer("swapped")])
    registry.blob_file(digest).write_bytes(registry.blob_file(good).read_bytes())
    kube.apply(artifact_release(kube, version=digest))
    r.wait_held(kube, "SourceFailed", f"the manifest has digest {good}")
    s.assert_nothing_deployed_or_pruned(audit)


def test_a_chart_behind_a_token_service(kube, token_registry, controller):
    registry = token_registry
    for version in ("1.0.0", "1.1.0+build.5"):
        registry.push_chart("charts", chart(version))
    registry.token_requests.clear()
    source = m.helm_registry(f"{registry.url}/charts", auth=s.basic(), tls=s.CA, interval="300ms")
    kube.apply(
        s.credentials(kube), m.cluster(), source, m.helm_release("app", kube.namespace, "1.x")
    )
    r.wait_held(kube, "SourceFailed", "auth.tokenService", registry.token_service)
    assert registry.token_requests == []

    kube.patch(
        "helmregistry", "charts", {"spec": {"auth": {"tokenService": registry.token_service}}}
    )
    r.wait_data(kube, "a", version="1.1.0+build.5")
    registry.push("charts/app", "1.2.0", [layer("no chart")])
    r.wait_held(kube, "SourceFailed", "not a Helm chart")


def test_anonymous_and_ready_made_tokens(kube, token_registry, controller):
    registry = token_registry
    registry.push("public/app", "latest", [layer("public")])
    registry.push("private", "latest", [layer("private", "b")])
    deploy(kube, registry.url, artifact_release(kube, artifact="public/app"), auth={"type": "none"})
    kube.apply(artifact_release(kube, "closed", "private"))
    r.wait_data(kube, "a", version="public")
    r.wait_held(kube, "SourceFailed", "401", name="closed")

    scopes = ["repository:private:pull", "repository:public/app:pull"]
    kube.apply(s.credentials(kube, registry.token(scopes)))
    kube.patch("ociregistry", "registry", {"spec": {"auth": s.TOKEN}})
    r.wait_data(kube, "b", version="private")


def test_pages_of_tags_and_layers_on_another_host(kube, controller):
    """docker-registry does neither, so this registry is made up."""
    data, descriptor = layer("paged")
    descriptor |= {"digest": oci.digest_of(data), "size": len(data)}
    manifest = json.dumps({"layers": [descriptor]}).encode()
    pages = {"": ["1.0.0", "latest"], "1": ["1.3.0"], "2": ["1.1.0", "2.0.0"]}
    store_logins, next_host = [], [""]

    def serve_layer(exchange):
        store_logins.append(exchange.headers["Authorization"])
        exchange.reply(200, data)

    def serve_registry(exchange):
        url = urlsplit(exchange.path)
        page = parse_qs(url.query).get("last", [""])[0]
        if not exchange.headers["Authorization"]:
            exchange.reply(401, b"", {"WWW-Authenticate": 'Basic realm="x"'})
        elif url.path.endswith("/tags/list"):
            link = f'<{next_host[0]}{url.path}?last={int(page or 0) + 1}>; rel="next"'
            body = json.dumps({"tags": pages[page]}).encode()
            exchange.reply(200, body, {} if page == "2" else {"Link": link})
        elif "/blobs/" in url.path:
            exchange.reply(307, b"", {"Location": f"http://127.0.0.1:{store.port}/layer"})
        else:
            known = url.path.endswith(("/1.3.0", oci.digest_of(manifest)))
            exchange.reply(200 if known else 404, manifest)

    with closing(serve_http(serve_layer)) as store, closing(serve_http(serve_registry)) as server:
        url = f"oci://127.0.0.1:{server.port}"
        deploy(kube, url, artifact_release(kube, version="<2"), plainHTTP=True)
        r.wait_ready(kube, commit="app:1.3")
        next_host[0] = f"http://127.0.0.1:{store.port}"
        s.wait_failure(kube, "ociregistry", "registry", "next page of tags is not at the registry")
    assert store_logins == [None]


def test_an_index_may_point_into_a_registry(kube, token_registry, helm_repo, controller):
    token_registry.push_chart("public", chart("1.0.0+a"))
    digest = oci.digest_of(next(token_registry.folder.glob("chart-*/*.tgz")).read_bytes())
    token_registry.token_requests.clear()

    def index(digest):
        url = f"{token_registry.url}/public/app:1.0.0+a"
        entries = {"app": [{"version": "1.0.0+a", "urls": [url], "digest": digest}]}
        (helm_repo.folder / "index.yaml").write_text(to_yaml({"entries": entries}))

    index("0" * 64)
    source = m.helm_registry(helm_repo.url, auth=s.basic(), tls=s.CA, interval="300ms")
    release = m.helm_release("app", kube.namespace, "1.0.0+a")
    kube.apply(s.credentials(kube), m.cluster(), source, release)
    r.wait_held(kube, "SourceFailed", "as the index says")
    index(digest)
    r.wait_data(kube, "a", version="1.0.0+a")
    assert set(token_registry.token_requests) == {""}
