"""Revisions, renderers and values; and bad input, which changes nothing."""

import pytest

from lab.files import to_yaml
from lab.wait import wait_for
from support import manifests as m
from support import releases as r

pytestmark = pytest.mark.usefixtures("controller")

SHOWS_VALUES = """
apiVersion: v1
kind: ConfigMap
metadata: {name: app}
data: {{ toJson .Values }}
"""
RANDOM_PASSWORD = """
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {password: "{{ randAlphaNum 16 }}"}
"""


def commit_version(git_repo, version):
    return git_repo.commit({"app/app.yaml": m.configmap("app", v=version)})


def chart_in_git(kube, git_repo, template, defaults=None, values=(), **policy):
    files = m.chart("app", {"app.yaml": template}, values=defaults)
    git_repo.commit({f"chart/{path}": content for path, content in files.items()})
    helm = {"path": "chart", "releaseNamespace": kube.namespace, "values": list(values)}
    content = {"type": "helm", "helm": helm}
    return m.git_release("app", kube.namespace, content=content, syncPolicy=policy)


def test_a_ref_is_a_branch_a_tag_a_commit_or_a_range(kube, git_repo):
    commits = {}
    for version in ("1.0.0", "1.2.0", "2.0.0"):
        commits[version] = commit_version(git_repo, version)
        git_repo.git("tag", "--annotate", "--message", "Release", f"v{version}")
    commit_version(git_repo, "tip")
    kube.apply(r.git_source(git_repo), r.folder_release(kube, "app"))
    r.wait_data(kube, "app", v="tip")
    unset = dict.fromkeys(["branch", "tag", "commit", "semver"])
    for ref, version in [
        ({"tag": "v2.0.0"}, "2.0.0"),
        ({"commit": commits["1.0.0"]}, "1.0.0"),
        ({"semver": "1.x"}, "1.2.0"),
    ]:
        kube.patch("release", "app", {"spec": {"source": {"gitRepository": {"ref": unset | ref}}}})
        r.wait_data(kube, "app", v=version)
    commit_version(git_repo, "1.10.0")
    git_repo.git("tag", "v1.10.0")
    r.wait_data(kube, "app", v="1.10.0")


def test_a_chart_version_is_exact_or_a_range_that_is_followed(kube, helm_repo):
    def publish(version):
        helm_repo.publish(m.chart("app", {"app.yaml": SHOWS_VALUES}, version, {"v": version}))

    def ask_for(version):
        source = {"helmRegistry": {"chart": {"version": version}}}
        kube.patch("release", "app", {"spec": {"source": source}})

    for version in ("1.0.0", "1.1.0", "2.0.0"):
        publish(version)
    kube.apply(m.cluster(), m.helm_registry(helm_repo.url), m.helm_release("app", kube.namespace))
    r.wait_data(kube, "app", v="1.0.0")
    ask_for("^1")
    r.wait_data(kube, "app", v="1.1.0")
    publish("1.2.0")
    r.wait_data(kube, "app", v="1.2.0")
    ask_for("3.0.0")
    r.wait_held(kube, "SourceFailed", "spec.source.helmRegistry.chart", "3.0.0")


def test_a_kustomization_is_built(kube, git_repo):
    overlay = {"resources": ["../base"], "namePrefix": "prod-"}
    git_repo.commit(
        {
            "base/kustomization.yaml": {"resources": ["app.yaml"]},
            "base/app.yaml": m.configmap("app", v="1"),
            "prod/kustomization.yaml": overlay,
        }
    )
    content = {
        "type": "kustomize",
        "kustomize": {"path": "prod", "targetNamespace": kube.namespace},
    }
    kube.apply(r.git_source(git_repo), m.git_release("app", kube.namespace, content=content))
    r.wait_data(kube, "prod-app", v="1")


def test_later_values_win_and_referenced_ones_are_followed(kube, git_repo):
    def values_file(keys, value):
        return {"values.yaml": to_yaml(dict.fromkeys(keys, value))}

    values = [
        {"type": "inline", "inline": dict.fromkeys("bcd", "inline")},
        {"type": "configMap", "configMap": {"name": "values"}},
        {"type": "secret", "secret": {"name": "values"}},
        {"type": "secret", "secret": {"name": "absent", "optional": True}},
    ]
    defaults = dict.fromkeys("abcd", "chart")
    release = chart_in_git(kube, git_repo, SHOWS_VALUES, defaults, values, interval="1s")
    kube.apply(r.git_source(git_repo), m.configmap("values", **values_file("cd", "map")), release)
    r.wait_held(kube, "RenderFailed", "values[2]", "Secret values does not exist")
    kube.apply(m.secret("values", **values_file("d", "secret")))
    r.wait_data(kube, "app", a="chart", b="inline", c="map", d="secret")
    kube.patch("configmap", "values", {"data": values_file("cd", "changed")})
    r.wait_data(kube, "app", a="chart", b="inline", c="changed", d="secret")


def password(kube):
    return kube.get("secret", "login")["data"]["password"]


def test_a_random_password_changes_only_with_rerender(controller, convoy, kube, git_repo):
    kube.apply(r.git_source(git_repo), chart_in_git(kube, git_repo, RANDOM_PASSWORD))
    r.wait_ready(kube)
    first = password(kube)
    controller.kill()
    controller.start()
    r.wait_ready(kube, commit=git_repo.commit({"README.md": "Unrelated"}))
    convoy.run("release", "sync", "app", "--timeout", "30s")
    assert password(kube) == first
    convoy.run("release", "sync", "app", "--rerender", "--timeout", "30s")
    assert password(kube) != first


def test_a_rerender_outlasts_the_wait_for_a_cluster_wave(convoy, kube, git_repo):
    git_repo.commit({"db/db.yaml": m.pod("db", "hold")})
    wave = {"wave": 1, "strategy": "waitForHealthy"}
    release = chart_in_git(kube, git_repo, RANDOM_PASSWORD, waveStrategy=wave)
    kube.apply(r.git_source(git_repo), release)
    r.wait_ready(kube)
    first = password(kube)
    kube.apply(r.folder_release(kube, "db"))
    convoy.run("release", "sync", "app", "--rerender", "--wait=false")
    r.wait_held(kube, "WaitingForClusterWave")
    kube.set_outcome("lab/db", "ok")
    r.wait_ready(kube)
    assert password(kube) != first


def test_min_sync_interval_holds_back_fetches_whatever_asks(convoy, kube, git_repo):
    commit_version(git_repo, "1")
    kube.apply(r.git_source(git_repo, minSyncInterval="1h"), r.folder_release(kube, "app"))
    r.wait_ready(kube)
    fetches = r.fetches(git_repo, kube)
    commit_version(git_repo, "2")
    kube.patch("release", "app", {"spec": {"syncPolicy": r.PRUNE}})
    r.wait_ready(kube)
    convoy.run("release", "sync", "app", "--wait=false")
    r.wait_held(kube, "WaitingForSource", "minSyncInterval")
    assert r.fetches(git_repo, kube) == fetches
    kube.patch("gitrepository", "repo", {"spec": {"minSyncInterval": None}})
    r.wait_data(kube, "app", v="2")


BAD_FILES = {
    "broken YAML": ("a: [\n", "RenderFailed", "app/bad.yaml:"),
    "duplicate key": ("kind: A\nkind: B\n", "RenderFailed", "app/bad.yaml:2", "kind"),
    "duplicate object": (m.configmap("app"), "Invalid", "app/bad.yaml", "app/app.yaml"),
    "unknown kind": (m.manifest("v1", "Gadget", "x"), "Invalid", "app/bad.yaml", "Gadget"),
    "wave is no integer": (m.in_wave(m.configmap("x"), "soon"), "Invalid", "app/bad.yaml", "soon"),
}


def test_a_bad_commit_names_cause_and_place_and_changes_nothing(kube, git_repo, audit):
    commit_version(git_repo, "1")
    kube.apply(r.git_source(git_repo), r.folder_release(kube, "app", **r.PRUNE))
    r.wait_ready(kube)
    audit.mark()
    for content, reason, *words in BAD_FILES.values():
        files = {"app/app.yaml": m.configmap("app", v="2"), "app/bad.yaml": content}
        r.wait_held(kube, reason, *words, commit=git_repo.commit(files))
    git_repo.git("rm", "-r", "app")
    r.wait_held(kube, "RenderFailed", "app", commit=git_repo.commit({"README.md": "Gone"}))
    r.wait_held(kube, "EmptyRender", commit=git_repo.commit({"app/app.yaml": "# Nothing\n"}))
    assert r.deployed_writes(audit) + audit.writes(resource="secrets") == []
    r.wait_ready(kube, commit=commit_version(git_repo, "3"))
    r.wait_data(kube, "app", v="3")


def test_a_message_that_quotes_bytes_which_are_not_text_is_still_shown(kube, git_repo):
    template = '{{ fail (printf "bad %s byte" (b64dec "/w==")) }}'
    kube.apply(r.git_source(git_repo), chart_in_git(kube, git_repo, template))
    r.wait_held(kube, "RenderFailed", "bad", "byte")
    r.wait_event(kube, "RenderFailed")


def test_each_missing_reference_is_named_until_it_is_there(kube, git_repo, audit):
    cluster, repository = r.git_source(git_repo)
    commit_version(git_repo, "1")
    git_repo.git("branch", "--move", "other")
    kube.apply(cluster, r.folder_release(kube, "app"))
    r.wait_held(kube, "SourceFailed", "spec.source", f"GitRepository {kube.namespace}/repo")
    kube.apply(m.git_repository(f"{git_repo.url}-absent"))
    r.wait_held(kube, "SourceFailed", f"{git_repo.url}-absent")
    kube.wait_condition("gitrepository", "repo", "Ready", "False", "FetchFailed")
    kube.apply(repository)
    r.wait_held(kube, "SourceFailed", "spec.source.gitRepository.ref", "main")
    assert r.deployed_writes(audit) == []
    git_repo.git("branch", "main")
    r.wait_ready(kube)


def test_a_release_starts_when_its_cluster_comes_last(kube, git_repo):
    cluster, repository = r.git_source(git_repo, interval="1h")
    commit_version(git_repo, "1")
    kube.apply(repository)
    kube.wait_condition("gitrepository", "repo", "Ready")
    kube.apply(r.folder_release(kube, "app"))
    r.wait_held(kube, "WaitingForCluster", "spec.clusterRef", f"{kube.namespace}/local")
    kube.apply(cluster)
    # After ten seconds a timer would hide a lost wake.
    wait_for(lambda: kube.exists("configmap", "app"), timeout=8)


def test_a_source_that_goes_down_leaves_the_release_ready_and_says_so(kube, git_repo):
    def message():
        return r.condition(kube, "app", "Applied")["message"]

    commit_version(git_repo, "1")
    kube.apply(r.git_source(git_repo), r.folder_release(kube, "app"))
    r.wait_ready(kube)
    away = git_repo.folder.rename(git_repo.folder.with_suffix(".away"))
    wait_for(lambda: "does not answer" in message())
    assert r.condition(kube, "app", "Ready")["status"] == "True"
    away.rename(git_repo.folder)
    wait_for(lambda: "does not answer" not in message())


@pytest.mark.long
def test_a_crowd_of_unchanged_releases_still_reports_the_new_revision(kube, git_repo, audit):
    names = [f"app-{number}" for number in range(16)]
    git_repo.commit({f"{name}/a.yaml": m.configmap(name, v="1") for name in names})
    kube.apply(r.git_source(git_repo), [r.folder_release(kube, name) for name in names])

    def wait_all(commit):
        for name in names:
            r.wait_ready(kube, name, commit)

    wait_all("")
    audit.mark()
    wait_all(git_repo.commit({"app-3/a.yaml": m.configmap("app-3", v="2")}))
    assert [write.name for write in r.deployed_writes(audit)] == ["app-3"]
