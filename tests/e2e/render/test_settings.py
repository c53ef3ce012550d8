"""The renderers' settings, in Releases and on the command line."""

import pytest

from lab.files import to_yaml, write_files
from support import manifests as m
from support import releases as r
from support.charts import showing


def release(kube, kind, **settings):
    key = "releaseNamespace" if kind == "helm" else "targetNamespace"
    content = {"type": kind, kind: {key: kube.namespace} | settings}
    return m.git_release("app", kube.namespace, content=content)


def patch(name, **data):
    return {"patch": to_yaml(m.configmap(name, **data))}


def test_a_kustomization_with_a_fetched_chart_and_a_shared_file(
    controller, kube, git_repo, helm_repo
):
    facts = showing(note=".Values.note", apis='.Capabilities.APIVersions.Has "v1/Secret"')
    helm_repo.publish(m.chart("web", {"facts.yaml": facts}))
    chart = {"name": "web", "repo": helm_repo.url, "version": "1.0.0", "valuesFile": "../v.yaml"}
    git_repo.commit(
        {
            "shared.yaml": m.configmap("shared", key="one"),
            "v.yaml": {"note": "from a file"},
            "app/kustomization.yaml": {"resources": ["../shared.yaml"], "helmCharts": [chart]},
        }
    )
    settings = {"path": "app", "enableHelm": True, "patches": [patch("shared", more="x")]}
    kube.apply(*r.git_source(git_repo), release(kube, "kustomize", **settings))
    r.wait_data(kube, "facts", note="from a file", apis="true")
    r.wait_data(kube, "shared", key="one", more="x")


def test_remote_bases_are_fetched_only_where_allowed(stopped_controller, kube, lab, git_repo):
    stopped_controller.start(env={"SSL_CERT_FILE": str(lab.pki.ca)})
    base = lab.sources.git_repo(f"{kube.namespace}-base", tls=True)
    kustomization = {"deploy/kustomization.yaml": {"resources": ["../a.yaml"]}}
    base.commit(kustomization | {"a.yaml": m.configmap("based", version="tagged")})
    base.git("tag", "v1")
    base.commit({"a.yaml": m.configmap("based", version="later")})
    file = f"files/{kube.namespace}/a.yaml"
    write_files(lab.sources.folder, {file: m.configmap("downloaded", key="x")})

    def push(*resources):
        files = {"kustomization.yaml": {"resources": list(resources)}, "a.yaml": m.configmap("own")}
        return git_repo.commit(files)

    push("a.yaml", f"{base.url}//deploy?ref=v1", f"{lab.sources.tls_url}/{file}")
    kube.apply(*r.git_source(git_repo), release(kube, "kustomize"))
    r.wait_held(kube, "RenderFailed", "kustomization.yaml", "allowRemoteBases")
    assert not [line for line in lab.sources.requests if file in line or "-base/" in line]
    kube.apply(release(kube, "kustomize", allowRemoteBases=True))
    r.wait_data(kube, "based", version="tagged")
    r.wait_data(kube, "downloaded", key="x")
    push(f"{lab.sources.url}/{file}")
    r.wait_held(kube, "RenderFailed", "only https")
    push(f"{lab.sources.tls_url}/{file}.gone")
    r.wait_held(kube, "RenderFailed", "a.yaml.gone", "404")
    assert {"own", "based", "downloaded"} <= set(kube.names("configmaps"))


def test_a_post_renderer_is_an_input_of_the_stored_render(controller, kube, git_repo):
    files = m.chart("web", {"facts.yaml": showing(random="randAlphaNum 16", pin=".Values.pin")})
    git_repo.commit(
        {f"chart/{path}": content for path, content in files.items()}
        | {"k/kustomization.yaml": {"namePrefix": "k-", "patches": [patch("facts", by="one")]}}
    )
    settings = {
        "path": "chart",
        "postRenderers": [{"kustomize": {"path": "k"}}],
        "values": [
            {"type": "secret", "secret": {"name": "pin", "key": "pin", "targetPath": "pin"}},
            {
                "type": "gitRepository",
                "gitRepository": {"name": "repo", "paths": ["gone.yaml"], "optional": True},
            },
        ],
    }
    pin = m.secret("pin", pin="123456789")
    kube.apply(*r.git_source(git_repo), pin, release(kube, "helm", **settings))
    r.wait_ready(kube)
    before = kube.get("configmap", "k-facts")["data"]
    assert (before["by"], before["pin"]) == ("one", "123456789")
    r.wait_ready(kube, commit=git_repo.commit({"README.md": "unrelated"}))
    assert kube.get("configmap", "k-facts")["data"] == before
    edited = {"namePrefix": "k-", "patches": [patch("facts", by="two")]}
    r.wait_ready(kube, commit=git_repo.commit({"k/kustomization.yaml": edited}))
    assert kube.get("configmap", "k-facts")["data"]["by"] == "two"


def test_crds_can_be_created_and_never_upgraded(convoy, kube, tmp_path):
    group = f"{kube.namespace}.example.com"
    chart = m.chart("web", {"facts.yaml": showing(note=".Values.note")})
    write_files(tmp_path, {"settings.yaml": {"crds": "create"}})
    for versions in (("v1",), ("v1", "v2")):
        write_files(tmp_path / "web", chart | {"crds/a.yaml": m.crd(group, versions=versions)})
        flags = ["--settings", tmp_path / "settings.yaml", "--set", f"note={versions[-1]}"]
        convoy.run("apply", "app", "-n", kube.namespace, "--chart", tmp_path / "web", *flags)
    r.wait_data(kube, "facts", note="v2")
    assert len(kube.get("crd", f"widgets.{group}")["spec"]["versions"]) == 1
    kube.delete("crd", f"widgets.{group}")


def test_check_takes_patterns_and_settings(offline_convoy, tmp_path):
    files = {"a.yaml": m.configmap("a"), "sub/b.yaml": m.configmap("b"), "values.yaml": {"a": 1}}
    write_files(tmp_path, files)
    check = ["check", "-f", tmp_path, "--exclude", "values.*"]
    assert "2 objects" in offline_convoy.run(*check).stdout
    assert "1 object " in offline_convoy.run(*check, "--settings=-", stdin="recurse: false").stdout


@pytest.mark.parametrize(
    ("settings", "error"),
    [
        ("generate: true\nnameprefix: a", "stdin:2: nameprefix: unknown field"),
        ("images:\n- {name: a, newTag: 1.10}", "stdin:2: images[0].newTag: must have the type"),
        ("replicas:\n- {name: a}", "stdin:2: replicas[0].count: missing"),
        ("ignore: {type: git}", "stdin:1: ignore.type: must be one of"),
        ("path: elsewhere", "stdin:1: path: is only for a Release"),
    ],
)
def test_bad_settings_name_their_line(offline_convoy, tmp_path, settings, error):
    result = offline_convoy.run("check", "-k", tmp_path, "--settings=-", stdin=settings, code=2)
    assert error in result.stderr
