"""The disk cache is never trusted over the source."""

import shutil

from support import manifests as m
from support import releases as r
from support import sources as s


def sync(convoy, kube, *names):
    for name in names:
        convoy.run("release", "sync", name, "-n", kube.namespace, "--timeout=30s")


def test_damage_changes_no_object(convoy, kube, git_repo, helm_repo, controller, audit):
    helm_repo.publish(m.chart("db", {"lost.yaml": m.configmap("db"), "b.yaml": m.configmap("db2")}))
    chart = m.chart("chart", {"a.yaml": m.configmap("chart", key="{{ .Values.key }}")})
    needed = {"name": "db", "repository": helm_repo.url, "version": "1.0.0"}
    chart["Chart.yaml"]["dependencies"] = [needed]
    git_repo.commit(
        {f"chart/{name}": content for name, content in chart.items()}
        | {"app/lost.yaml": m.configmap("a"), "app/b.yaml": m.configmap("b")}
        | {"emptied.yaml": {"key": "from Git"}}
    )
    files = {"type": "gitRepository", "gitRepository": {"name": "repo", "paths": ["emptied.yaml"]}}
    settings = {"path": "chart", "dependencyMode": "resolve", "values": [files]}
    kube.apply(
        *r.git_source(git_repo),
        s.git_release(kube, manifests={"paths": ["app"]}),
        s.git_release(kube, "chart", helm=settings),
    )
    r.wait_ready(kube)
    r.wait_ready(kube, "chart")
    audit.mark()

    (lost,) = controller.cache.rglob("lost.yaml")
    lost.unlink()
    (pack,) = controller.cache.rglob("*.pack")
    pack.chmod(0o600)
    pack.write_bytes(pack.read_bytes()[:200])
    sync(convoy, kube, "app", "chart")
    assert audit.writes(resource="configmaps") == []


def test_a_removed_cache_is_made_again(convoy, kube, git_repo, controller):
    git_repo.commit({"app/a.yaml": m.configmap("a", key="1")})
    kube.apply(*r.git_source(git_repo), r.folder_release(kube, "app"))
    r.wait_ready(kube)
    moved = controller.cache.rename(controller.cache.with_name("moved"))
    shutil.rmtree(moved, ignore_errors=True)
    git_repo.commit({"app/a.yaml": m.configmap("a", key="2")})
    r.wait_data(kube, "a", key="2")
