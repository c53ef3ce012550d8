"""`convoy plan --offline` compares two commits, with no cluster."""

import contextlib
import json
import shutil
from types import SimpleNamespace

import pytest

from lab.files import write_files
from lab.git import GitRepo
from support import charts, flux
from support import fleets as f
from support import manifests as m
from support import plans as p

URL = "https://git.example.com/shop.git"


@pytest.fixture
def repo(tmp_path):
    made = GitRepo(tmp_path / "repo", URL)
    with contextlib.chdir(made.folder):
        yield made


def plan(convoy, *flags, code=1):
    return json.loads(convoy.run("plan", "--offline", "-o", "json", *flags, code=code).stdout)


def flux_cluster(name, *apps):
    return {f"clusters/{name}/apps.yaml": [flux.git_repository("shop", URL), *apps]}


def test_a_flux_repository_with_two_clusters(offline_convoy, repo):
    web, charted = flux.kustomization("shop", "web"), flux.kustomization("shop", "charted")
    registry = flux.helm_repository("shop", "https://charts.example.com")
    files = {"web/a.yaml": m.deployment("web"), "web/s.yaml": m.secret("s", a="first", b="stays")}
    files |= {
        "web/old.yaml": m.configmap("old"),
        "charted/a.yaml": [registry, flux.helm_release("shop", "db")],
    }
    repo.commit(flux_cluster("staging", web, charted) | flux_cluster("prod", web) | files)
    repo.commit({"README.md": "words"})
    report = plan(offline_convoy, "--base=HEAD~1", code=0)
    assert report["missing"] == {"https://charts.example.com/db": 1}

    edited = flux.helm_release("shop", "db", values={"size": 2})
    changes = {
        "web/a.yaml": m.deployment("web", "2"),
        "web/s.yaml": m.secret("s", a="second", b="stays"),
    }
    repo.commit(changes | {"web/old.yaml": None, "charted/a.yaml": [registry, edited]})
    report = plan(offline_convoy, "--base=HEAD~1")
    concerned = {
        (each["cluster"], each["name"]): each
        for each in report["releases"]
        if each["changed"] is not False
    }
    assert set(concerned) == {
        ("prod", "web"),
        ("staging", "web"),
        ("staging", "charted"),
        ("staging", "db.helm"),
    }
    assert concerned["staging", "db.helm"]["checked"] is False
    assert p.actions(concerned["prod", "web"]) == {
        "Deployment/web": "update",
        "Secret/s": "update",
        "ConfigMap/old": "prune",
    }
    text = offline_convoy.run("plan", "--offline", "--base=HEAD~1", code=1).stdout
    assert "the same on 2 clusters: prod, staging" in text
    assert f"{URL} is this repository" in text and "clusters/staging" in text
    assert text.count("(new value)") == 1 and "second" not in text + json.dumps(report)
    only = plan(offline_convoy, "--base=HEAD~1", "-f", "clusters/prod")
    assert p.changes(only) == {"web": "update"}


def test_what_renders_in_neither_commit_is_not_checked(offline_convoy, repo):
    files = {"web/a.yaml": m.configmap("a"), "web/broken.yaml": "a: [\n"}
    repo.commit(flux_cluster("prod", flux.kustomization("shop", "web")) | files)
    repo.commit({"web/a.yaml": m.configmap("a", v="2")})
    (web,) = plan(offline_convoy, "--base=HEAD~1")["releases"]
    assert web["changed"] is None and "in neither commit" in web["message"]


def test_a_missing_program_is_an_error(offline_convoy, repo, tmp_path):
    release = charts.chart_release(SimpleNamespace(namespace="shop"))
    files = {f"chart/{name}": text for name, text in m.chart("app", {"a.yaml": ""}).items()}
    repo.commit(files | {"root.yaml": [m.git_repository(URL), m.cluster(), release]})
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    offline_convoy.env["PATH"] = str(tmp_path / "bin")
    said = offline_convoy.run("plan", "--offline", "--base=HEAD", code=2).stderr
    assert "the helm program is needed" in said


def test_the_edit_of_a_root_is_a_change(offline_convoy, repo):
    web = flux.kustomization("shop", "web")
    repo.commit(flux_cluster("prod", web) | {"web/a.yaml": m.configmap("a")})
    web["spec"]["prune"] = False
    repo.commit(flux_cluster("prod", web))
    (planned,) = plan(offline_convoy, "--base=HEAD~1")["releases"]
    assert p.actions(planned) == {"Release/web": "update"}


def test_a_fleet_is_forecast_and_random_values_are_no_change(offline_convoy, repo):
    template = f.template()
    template["spec"]["content"] = {"type": "helm", "helm": {"path": "chart"}}
    prod = f.cluster("prod")
    prod["spec"]["deploymentSchedule"] = {"cron": "0 22 * * 2", "duration": "2h"}
    fleet = f.fleet(rollout=f.staged(f.stage("pilot", soak="1h")))
    facts = charts.showing(token="randAlpha 9", size=".Values.size")
    chart = {
        f"chart/{name}": text
        for name, text in m.chart("a", {"a.yaml": facts}, values={"size": 1}).items()
    }
    repo.commit(
        chart
        | {"fleet/all.yaml": [m.git_repository(URL), f.cluster("pilot"), prod, template, fleet]}
    )
    repo.commit({"README.md": "words"})
    plan(offline_convoy, "--base=HEAD~1", code=0)

    write_files(repo.folder, {"chart/values.yaml": {"size": 2}})
    report = plan(offline_convoy, "--base=HEAD", "--checkout=.", "--at=2031-01-06T09:00:00Z")
    starts = {each["cluster"]: each["startsAt"] for each in report["releases"]}
    assert starts == {"pilot": "2031-01-06T09:00:00Z", "prod": "2031-01-07T22:00:00Z"}
    (step,) = report["releases"][0]["steps"]
    assert step["after"]["data"] == step["before"]["data"] | {"size": "2"}


def test_a_commit_reads_nothing_outside_the_repository(offline_convoy, repo, tmp_path):
    repo.commit(
        flux_cluster("prod", flux.kustomization("shop", "web")) | {"web/a.yaml": m.configmap("a")}
    )
    outside = write_files(tmp_path, {"private.yaml": m.configmap("private", word="unseen")})
    for folder in ("web", "clusters/prod"):
        (repo.folder / folder / "link.yaml").symlink_to(outside / "private.yaml")
        repo.commit({f"{folder}/kustomization.yaml": {"resources": ["link.yaml"]}})
        result = offline_convoy.run("plan", "--offline", "--base=HEAD~1", code=2)
        assert "link.yaml" in result.output and "unseen" not in result.output


def test_a_huge_plan_fits_a_comment(offline_convoy, repo):
    apps = [flux.kustomization("shop", f"app{n}") for n in range(30)]
    text = "".join(f"line {n} of a long text\n" for n in range(1000))
    repo.commit(
        flux_cluster("prod", *apps) | {f"app{n}/a.yaml": m.configmap(f"c{n}") for n in range(30)}
    )
    repo.commit({f"app{n}/a.yaml": m.configmap(f"c{n}", text=text) for n in range(30)})
    comment = offline_convoy.run(
        "plan", "--offline", "--base=HEAD~1", "-o", "markdown", code=1
    ).stdout
    assert len(comment) < 65536 and "more diffs do not fit" in comment
    assert comment.count("```") % 2 == 0 and "Assumed" in comment


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ((), "needs --base"),
        (("--base=nothing",), "no commit"),
        (("--base=HEAD",), "name the roots with -f"),
        (("--base=HEAD", "-f", "nowhere"), "neither commit"),
    ],
)
def test_bad_input(offline_convoy, repo, flags, words):
    repo.commit({"README.md": "words"})
    assert words in offline_convoy.run("plan", "--offline", *flags, code=2).stderr
