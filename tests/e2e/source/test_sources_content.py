"""Chart dependencies, values from Git, jsonnet, and content that fails or tries to leave."""

import json
from contextlib import closing

import yaml

from lab import oci
from lab.files import write_files
from lab.serving import serve_http
from support import manifests as m
from support import releases as r
from support import sources as s

JSONNET = """
local lib = import '../lib/objects.libsonnet';
function(greeting='none') {
  single: lib.configMap('single', greeting),
  nested: { array: [lib.configMap('in-array', importstr 'text.txt'), null] },
  list: { apiVersion: 'v1', kind: 'List', items: [lib.configMap('in-list', 'x')] },
}
"""
LIBRARY = """{ configMap(name, value)::
  { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: name }, data: { key: value } } }"""
PROGRAM = {"app/main.jsonnet": JSONNET, "app/text.txt": "text", "lib/objects.libsonnet": LIBRARY}


def chart(name, version="1.0.0", needs=()):
    """Its one object has the chart's name, and shows its version."""
    template = m.configmap("{{ .Chart.Name }}", version="{{ .Chart.Version }}")
    files = m.chart(name, {"it.yaml": template}, version)
    files["Chart.yaml"]["dependencies"] = list(needs)
    return files


def need(name, repository, version="1.x", **more):
    return {"name": name, "repository": repository, "version": version} | more


def under(folder, files):
    return {f"{folder}/{path}": content for path, content in files.items()}


def deploy(kube, repo, *others, **content):
    kube.apply(*others, m.cluster(), s.git_repository(repo.url), s.git_release(kube, **content))


def test_dependencies_are_resolved_as_locked(kube, git_repo, controller, audit, tmp_path):
    charts = kube.lab.sources.helm_repo(kube.namespace, f"Bearer {s.MARKER}", tls=True)
    for version in ("1.0.0", "1.1.0"):
        charts.publish(chart("db", version))
    with closing(oci.Registry(tmp_path / "registry", kube.lab.pki, s.MARKER, "basic")) as registry:
        registry.push_chart("team", chart("cache"))
        needs = [
            need("db", charts.url),
            need("cache", f"{registry.url}/team"),
            need("common", "file://../common"),
        ]
        lock = [entry | {"version": "1.0.0"} for entry in needs]
        git_repo.commit(
            under("app", chart("app", needs=needs) | {"Chart.lock": {"dependencies": lock}})
            | under("common", chart("common", needs=[need("db", "@charts", alias="inner")]))
            | under("app/charts/db", chart("db", "1.0.9"))
        )
        sources = [
            m.helm_registry(charts.url, auth=s.TOKEN, tls=s.CA),
            s.oci_registry(registry.url, auth=s.basic(), tls=s.CA),
        ]
        deploy(kube, git_repo, s.credentials(kube), sources, helm={"path": "app"})
        r.wait_held(kube, "RenderFailed", "missing in charts/")
        kube.patch("release", "app", {"spec": {"content": {"helm": {"dependencyMode": "resolve"}}}})
        r.wait_ready(kube)
        for name in ("app", "db", "cache", "common"):
            r.wait_data(kube, name, version="1.0.0")
        r.wait_data(kube, "inner", version="1.1.0")

        audit.mark()
        commit = git_repo.commit(under("app", chart("app", needs=[need("db", charts.url, "^1.1")])))
        r.wait_held(kube, "RenderFailed", "dependency db", "lock file", commit=commit)
    git_repo.commit({"app/Chart.lock": None} | under("app", chart("app", needs=[needs[1]])))
    r.wait_held(kube, "RenderFailed", "dependency cache", "connect")
    with s.stranger() as (elsewhere, logins):
        for repository, cause in [(elsewhere, "401"), ("file://../../x", "leaves the source")]:
            commit = git_repo.commit(under("app", chart("app", needs=[need("db", repository)])))
            r.wait_held(kube, "RenderFailed", cause, commit=commit)
        assert set(logins) == {""}
    s.assert_nothing_deployed_or_pruned(audit)


def test_another_namespace_lends_no_credentials_to_a_dependency(kube, git_repo, controller):
    charts = kube.lab.sources.helm_repo(kube.namespace, f"lab:{s.MARKER}")
    charts.publish(chart("db"))
    neighbour = kube.within(f"{kube.namespace}-x")
    kube.lab.create_namespace(neighbour.namespace)
    neighbour.apply(s.credentials(kube), m.helm_registry(charts.url, auth=s.basic()))
    try:
        neighbour.wait_condition("helmregistry", "charts", "Ready")
        git_repo.commit(chart("app", needs=[need("db", charts.url)]))
        deploy(kube, git_repo, helm={"dependencyMode": "resolve"})
        r.wait_held(kube, "RenderFailed", "dependency db", "401")
    finally:
        neighbour.delete("helmregistry", "charts")


def test_a_chart_on_another_host_gets_no_login(kube, controller):
    charts = kube.lab.sources.helm_repo(kube.namespace, f"lab:{s.MARKER}")
    with s.stranger() as (elsewhere, logins):
        entry = {"version": "1.0.0", "urls": [f"{elsewhere}/app.tgz"]}
        write_files(charts.folder, {"index.yaml": {"entries": {"app": [entry]}}})
        source = m.helm_registry(charts.url, auth=s.basic())
        kube.apply(s.credentials(kube), m.cluster(), source, m.helm_release("app", kube.namespace))
        r.wait_held(kube, "SourceFailed", "app.tgz", "401")
        assert set(logins) == {""}


def test_values_follow_their_own_repository(kube, git_repo, helm_repo, controller, audit):
    template = m.configmap("a", first="{{ .Values.first }}", second="{{ .Values.second }}")
    helm_repo.publish(m.chart("app", {"a.yaml": template}))
    git_repo.commit({"base.yaml": {"first": "a", "second": "a"}, "prod.yaml": {"second": "b"}})
    release = m.helm_release("app", kube.namespace, syncPolicy=r.PRUNE | {"interval": "1h"})
    files = {"name": "repo", "ref": {"branch": "main"}, "paths": ["base.yaml", "prod.yaml"]}
    release["spec"]["content"]["helm"]["values"] = [
        {"type": "gitRepository", "gitRepository": files}
    ]
    kube.apply(m.cluster(), m.helm_registry(helm_repo.url), s.git_repository(git_repo.url), release)
    r.wait_data(kube, "a", first="a", second="b")
    git_repo.commit({"prod.yaml": {"second": "c"}})
    r.wait_data(kube, "a", first="a", second="c")
    r.wait_ready(kube)

    audit.mark()
    git_repo.commit({"prod.yaml": None})
    r.wait_held(kube, "RenderFailed", "values[0]", "prod.yaml: No such file")
    (git_repo.folder / "prod.yaml").symlink_to(git_repo.folder / "base.yaml")
    git_repo.commit()
    r.wait_held(kube, "RenderFailed", "leaves the source")
    s.assert_nothing_deployed_or_pruned(audit)


def test_jsonnet_in_a_release(kube, git_repo, controller, audit, tmp_path):
    git_repo.commit(PROGRAM)
    settings = {"path": "app/main.jsonnet", "tla": [{"name": "greeting", "value": "a=b c"}]}
    deploy(kube, git_repo, jsonnet=settings)
    r.wait_ready(kube)
    for name, value in {"single": "a=b c", "in-array": "text", "in-list": "x"}.items():
        r.wait_data(kube, name, key=value)

    audit.mark()
    write_files(tmp_path, {"outside.txt": s.MARKER})
    for program, cause in [
        (f"error importstr '{tmp_path}/outside.txt'", "must be relative"),
        ("error 'half-way'", "half-way"),
    ]:
        commit = git_repo.commit({"lib/objects.libsonnet": program})
        r.wait_held(kube, "RenderFailed", cause, commit=commit)
    commit = git_repo.commit({"app/main.jsonnet": "function(greeting) {}"})
    r.wait_held(kube, "EmptyRender", commit=commit)
    s.assert_nothing_deployed_or_pruned(audit)
    assert s.MARKER not in controller.output


def test_jsonnet_in_apply(convoy, kube, tmp_path):
    main = write_files(tmp_path, PROGRAM) / "app/main.jsonnet"
    convoy.run("apply", "app", "--jsonnet", main, "--tla", "greeting=hello")
    r.wait_data(kube, "single", key="hello")
    result = convoy.run("apply", "app", "--jsonnet", main, "--tla", "HOME", code=2)
    assert "must be NAME=VALUE" in result.output
    assert "--tla needs" in convoy.run("apply", "app", "-f", main, "--tla", "a=b", code=2).output


def test_renderers_fetch_nothing(kube, git_repo, controller):
    with s.stranger() as (url, requests):
        patch = {"apiVersion": "builtin", "kind": "PatchTransformer", "metadata": {"name": "t"}}
        git_repo.commit(
            under("chart", chart("app") | {"values.schema.json": json.dumps({"$ref": url})})
            | {
                "overlay/kustomization.yaml": {"transformers": ["t"]},
                "overlay/t/kustomization.yaml": {"resources": ["t.yaml"]},
                "overlay/t/t.yaml": patch | {"path": f"{url}/patch.yaml"},
            }
        )
        overlay = s.git_release(kube, "overlay", kustomize={"path": "overlay"})
        deploy(kube, git_repo, overlay, helm={"path": "chart"})
        r.wait_held(kube, "RenderFailed", "names something remote", name="overlay")
        r.wait_held(kube, "RenderFailed", "values.schema.json", "skipSchemaValidation")
        kube.patch(
            "release", "app", {"spec": {"content": {"helm": {"skipSchemaValidation": True}}}}
        )
        r.wait_ready(kube)
        assert requests == []


def test_a_bad_revision_prunes_nothing(kube, git_repo, controller, audit, tmp_path):
    files = {"one/a.yaml": m.configmap("a"), "two/b.yaml": m.configmap("b")}
    git_repo.commit(files)
    deploy(kube, git_repo, manifests={"paths": ["one", "two"]})
    r.wait_ready(kube)
    audit.mark()

    commit = git_repo.commit({"two/b.yaml": yaml.dump(m.configmap("c")) + "---\n{half"})
    r.wait_held(kube, "RenderFailed", "two/b.yaml", commit=commit)
    commit = git_repo.commit({"two/b.yaml": None})
    r.wait_held(kube, "RenderFailed", "two: No such file", commit=commit)
    (git_repo.folder / "two").rmdir()
    (git_repo.folder / "two").symlink_to(write_files(tmp_path / "x", {"c.yaml": m.configmap("c")}))
    r.wait_held(kube, "RenderFailed", "leaves the source", commit=git_repo.commit())
    kube.apply(s.git_release(kube, manifests={"paths": ["one", "../two"]}))
    r.wait_held(kube, "RenderFailed", "../two: leaves the source")
    for field in ("branch", "tag"):
        source = {"gitRepository": {"name": "repo", "ref": {field: "--all"}}}
        kube.apply(s.release(kube, source, {"manifests": {"paths": ["one"]}}))
        r.wait_held(kube, "SourceFailed", f"not a valid name for a {field}")
    s.assert_nothing_deployed_or_pruned(audit)


def test_a_download_that_breaks_off_prunes_nothing(kube, controller, audit):
    def archive(*names):
        templates = {f"{name}.yaml": m.configmap(name) for name in names}
        return oci.tar_gzip(under("app", m.chart("app", templates)))

    archives = {"1.0.0": archive("a", "b")}
    cut = set()

    def serve(exchange):
        version = exchange.path.removeprefix("/")
        index = {"entries": {"app": [{"version": v, "urls": [v]} for v in list(archives)]}}
        body = archives.get(version, json.dumps(index).encode())
        exchange.start_reply(200, {"Content-Length": str(len(body))})
        exchange.wfile.write(body[: len(body) // 2] if version in cut else body)
        exchange.close_connection = version in cut

    with closing(serve_http(serve)) as server:
        source = m.helm_registry(f"http://127.0.0.1:{server.port}", interval="300ms")
        release = m.helm_release("app", kube.namespace, "1.x", syncPolicy=r.PRUNE)
        kube.apply(m.cluster(), source, release)
        r.wait_ready(kube)
        audit.mark()
        archives["1.1.0"] = oci.tar_gzip({"app/../../a.yaml": m.configmap("a")})
        r.wait_held(kube, "SourceFailed", "a path that leaves it")
        cut.add("1.2.0")
        archives["1.2.0"] = archive("a")
        r.wait_held(kube, "SourceFailed", "app-1.2.0", "bytes remaining")
        s.assert_nothing_deployed_or_pruned(audit)
        cut.clear()
        kube.wait_gone("configmap", "b")


def test_a_tenant_takes_values_from_another_namespace_only_by_its_leave(
    kube, git_repo, stopped_controller
):
    stopped_controller.start("--multi-tenant")
    kube.kubectl(
        "create",
        "rolebinding",
        "a",
        "--clusterrole=edit",
        f"--serviceaccount={kube.namespace}:default",
    )
    owner = kube.within(f"{kube.namespace}-x")
    kube.lab.create_namespace(owner.namespace)
    template = m.configmap("a", word="{{ .Values.word }}")
    git_repo.commit(m.chart("app", {"a.yaml": template}) | {"shared.yaml": {"word": "shared"}})
    files = {"name": "repo", "namespace": owner.namespace, "paths": ["shared.yaml"]}
    owner.apply(s.git_repository(git_repo.url, allowedNamespaces=["somebody-else"]))
    try:
        deploy(kube, git_repo, helm={"values": [{"type": "gitRepository", "gitRepository": files}]})
        r.wait_held(kube, "SourceFailed", "allowedNamespaces")
        for allowed in (kube.namespace, "*"):
            owner.patch("gitrepository", "repo", {"spec": {"allowedNamespaces": [allowed]}})
            r.wait_ready(kube)
            r.wait_data(kube, "a", word="shared")
            owner.patch("gitrepository", "repo", {"spec": {"allowedNamespaces": None}})
            r.wait_held(kube, "SourceFailed", "allowedNamespaces")
    finally:
        owner.delete("gitrepository", "repo")
