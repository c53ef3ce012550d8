"""Fixtures for end-to-end tests. docs/development/lab.md describes them."""

import itertools
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import pytest

from lab.audit import Audit
from lab.cluster import Lab
from lab.files import Content, to_yaml, write_files
from lab.git import GitRepo
from lab.helm import HelmRepo
from lab.members import running_members
from lab.tools import ROOT, convoy_program, environment
from support.controller import Controller, install_crds, remove_convoy_objects
from support.convoy import Convoy
from support.fault_proxy import FaultProxy
from support.fleets import Shops
from support.kube import Kube
from support.member import Member
from support.tcp_proxy import TcpProxy

pytest_plugins = [
    f"fixtures.{file.stem}" for file in sorted(Path(__file__).parent.glob("fixtures/[a-z]*.py"))
]


class _MemberLabs:
    """An idle lab costs CPU, so these last only while one test after another needs them."""

    def __init__(self) -> None:
        self._labs: list[Lab] = []
        self._undo = ExitStack()

    def start(self, folders: pytest.TempPathFactory) -> list[Lab]:
        if not self._labs:
            running = running_members(folders.mktemp("members"), 2, nodes=1, cores=1)
            self._labs = self._undo.enter_context(running)
        return self._labs

    def stop(self) -> None:
        self._undo.close()
        while self._labs:
            shutil.rmtree(self._labs.pop().folder / "etcd", ignore_errors=True)


_member_labs = _MemberLabs()
_serial = itertools.count(1)


def _needs_members(item: pytest.Item | None) -> bool:
    return "members" in getattr(item, "fixturenames", ())


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Workers are dealt consecutive tests, so only the first has to start member clusters."""
    items.sort(key=lambda item: (not item.get_closest_marker("early"), not _needs_members(item)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(nextitem: pytest.Item | None) -> Iterator[None]:
    try:
        yield
    finally:
        if not _needs_members(nextitem):
            _member_labs.stop()


def pytest_sessionfinish() -> None:
    _member_labs.stop()


@contextmanager
def _running_lab(folder: Path, **options: Any) -> Iterator[Lab]:
    try:
        with Lab(folder, cores=1, **options) as lab:
            yield lab
    finally:
        # Logs are worth keeping after a failure; etcd's preallocated files are not.
        shutil.rmtree(folder / "etcd", ignore_errors=True)


@pytest.fixture(scope="session")
def shared_lab(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Lab]:
    with _running_lab(tmp_path_factory.mktemp("lab")) as lab:
        yield lab


@pytest.fixture
def lab(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Lab]:
    """The shared lab, or under @pytest.mark.private_lab a new one. Other fixtures follow it."""
    if marker := request.node.get_closest_marker("private_lab"):
        with _running_lab(tmp_path_factory.mktemp("private-lab"), **marker.kwargs) as lab:
            yield lab
    else:
        yield request.getfixturevalue("shared_lab")


@pytest.fixture
def namespace(lab: Lab, request: pytest.FixtureRequest) -> Iterator[str]:
    words = re.sub(r"[^a-z0-9]+", "-", request.node.name.lower().removeprefix("test_"))
    name = f"t{next(_serial)}-{words[:24]}".rstrip("-")
    lab.create_namespace(name)
    yield name
    if not request.node.get_closest_marker("private_lab"):
        lab.empty_namespace(name)


@pytest.fixture
def kube(lab: Lab, namespace: str) -> Kube:
    return Kube(lab, namespace)


@pytest.fixture
def audit(lab: Lab) -> Audit:
    return lab.audit()


@pytest.fixture
def members(kube: Kube, tmp_path_factory: pytest.TempPathFactory) -> Iterator[list[Member]]:
    """Two further clusters, each with a namespace of the same name as the test's."""
    with ExitStack() as undo:
        labs = _member_labs.start(tmp_path_factory)
        yield [undo.enter_context(closing(Member(lab, kube))) for lab in labs]


@pytest.fixture
def offline_convoy(tmp_path: Path) -> Iterator[Convoy]:
    """convoy with no kubeconfig, for tests that need no lab."""
    program = convoy_program("build/asan/convoy")
    if not program.is_file():
        pytest.fail(f"{program} is missing: run `make test`, or set CONVOY", pytrace=False)
    home = tmp_path / "convoy-home"
    home.mkdir()
    with closing(Convoy(program, home, environment(home))) as convoy:
        yield convoy


@pytest.fixture
def convoy(kube: Kube, offline_convoy: Convoy) -> Convoy:
    offline_convoy.env["KUBECONFIG"] = kube.env["KUBECONFIG"]
    return offline_convoy


@pytest.fixture
def stopped_controller(convoy: Convoy, kube: Kube) -> Iterator[Controller]:
    """The CRDs are installed; the test calls start(), with any flags."""
    install_crds(convoy, kube)
    controller = Controller(convoy)
    yield controller
    try:
        controller.stop()
    finally:
        remove_convoy_objects(kube)


@pytest.fixture
def controller(stopped_controller: Controller) -> Controller:
    stopped_controller.start()
    return stopped_controller


@pytest.fixture
def git_repo(lab: Lab, namespace: str) -> GitRepo:
    return lab.sources.git_repo(namespace)


@pytest.fixture
def shops(controller: Controller, kube: Kube, git_repo: GitRepo) -> Iterator[Shops]:
    with closing(Shops(kube, git_repo)) as shops:
        yield shops


@pytest.fixture
def helm_repo(lab: Lab, namespace: str) -> HelmRepo:
    return lab.sources.helm_repo(namespace)


@pytest.fixture
def manifest_file(tmp_path: Path) -> Callable[..., Path]:
    """manifest_file(object, ...) writes a new YAML file and returns its path."""

    def write(*contents: Content) -> Path:
        name = f"manifests-{next(_serial)}.yaml"
        return write_files(tmp_path, {name: to_yaml(*contents)}) / name

    return write


@pytest.fixture
def fault_proxy(lab: Lab, namespace: str, tmp_path: Path) -> Iterator[FaultProxy]:
    with closing(FaultProxy(lab, tmp_path, namespace)) as proxy:
        yield proxy


@pytest.fixture
def tcp_proxy(lab: Lab, namespace: str, tmp_path: Path) -> Iterator[TcpProxy]:
    with closing(TcpProxy(lab, tmp_path, namespace)) as proxy:
        yield proxy


@pytest.fixture(scope="session")
def shared_data() -> Path:
    """Third-party manifests, which are kept beside the repository and not in it."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is absent")
    return folder
