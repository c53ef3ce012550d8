"""The commands of the README, the tutorial and the guides, run as they are written."""

import sys
from collections.abc import Iterator

import pytest

from lab.tools import ROOT, run
from support.controller import remove_convoy_objects
from support.kube import Kube
from support.pages import Command, Shell, commands_of

GUIDES = ("capacity", "from-argo-cd", "from-flux", "guards", "order", "path", "time")
PAGES = ("README.md", "docs/start/tutorial.md", *(f"docs/guides/{name}.md" for name in GUIDES))

# Commands that are not typed, and why.
LEFT_OUT = {
    "make": "the suite is given a binary",
    "make test": "it is this suite",
    "make demo": "it builds in the checkout; test_a_demo_runs_to_its_end runs what it starts",
    "make demo DEMO=nodes": "likewise; the guide's test sets the same cloud up",
    "make lab": "it owns .lab/ in the checkout; the tests have a lab of their own",
    ". .lab/env": "it comes with `make lab`",
    "convoy ui -n try-convoy --allow-file-sources": "it never ends; test_dashboard.py runs it",
}


def bare(command: Command) -> str:
    return command.text.partition(" #")[0].strip()


def follow(shell: Shell, page: str) -> None:
    commands = [each for each in commands_of(ROOT / page) if bare(each) not in LEFT_OUT]
    assert any(command.shown for command in commands)
    for command in commands:
        shell.follow(command)


@pytest.fixture
def no_leftovers(kube: Kube) -> Iterator[None]:
    """A page that fails half-way leaves Releases, which the next test's controller would take."""
    yield
    if kube.exists("customresourcedefinitions", "releases.core.convoy.kumodo.io"):
        for name in kube.names("namespaces"):
            if name.startswith("try-"):
                remove_convoy_objects(kube.within(name))


def test_no_guide_is_forgotten_and_no_excuse_is_stale():
    assert tuple(sorted(page.stem for page in ROOT.glob("docs/guides/*.md"))) == GUIDES
    written = {bare(command) for page in PAGES for command in commands_of(ROOT / page)}
    assert written >= set(LEFT_OUT)


@pytest.mark.parametrize(
    ("text", "shown"),
    [("false", []), ("true # exits 3", []), ("false | cat", []), ("echo a b", ["b … a"])],
)
def test_a_page_that_is_wrong_fails(reader, text, shown):
    with pytest.raises(AssertionError, match=r"exited|did not go on to print 'a'"):
        reader().follow(Command(text, "", shown))


@pytest.mark.parametrize("page", ["README.md", "docs/start/tutorial.md", "docs/guides/guards.md"])
def test_a_page_that_needs_only_a_cluster(no_leftovers, convoy, reader, page):
    follow(reader(), page)


@pytest.mark.parametrize("guide", ["from-argo-cd", "from-flux", "order", "path", "time"])
def test_a_guide_that_needs_the_controller(no_leftovers, stopped_controller, reader, guide):
    stopped_controller.start("--allow-file-sources")
    follow(reader(), f"docs/guides/{guide}.md")


@pytest.mark.private_lab(nodes=1)
@pytest.mark.long
def test_the_guide_to_capacity(lab, cloud, convoy, reader):
    lab.create_namespace("shop")
    convoy.run("install", "--crds-only")
    group = cloud.add_group("workers", 4, labels={"pool": "workers"})
    old = {machine.name for machine in cloud.machines()}
    convoy.start("nodes", "controller", "--address", "127.0.0.1:0", *cloud.flags)
    follow(reader(), "docs/guides/capacity.md")
    now = {machine.name for machine in cloud.machines()}
    assert len(now - old) == len(now) == len(cloud.members(group)) == 4


@pytest.mark.long
@pytest.mark.parametrize("demo", ["shop", "fleet", "nodes"])
def test_a_demo_runs_to_its_end(offline_convoy, demo):
    env = offline_convoy.env | {"CONVOY": str(offline_convoy.program), "PYTHONPATH": str(ROOT)}
    run(sys.executable, "-m", "lab", f"demo-{demo}", env=env, timeout=600)
