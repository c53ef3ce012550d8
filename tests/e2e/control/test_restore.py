"""A running controller, under which etcd is put back to an earlier state."""

import shutil

import pytest

from lab.wait import wait_for
from support import manifests as m
from support import releases as r


def with_etcd_stopped(lab, action):
    lab.control_plane.stop_api_server()
    lab.control_plane.processes.pop("etcd").stop()
    action()
    lab.control_plane.start_etcd()
    lab.control_plane.start_api_server()


@pytest.mark.private_lab(controllers=False, nodes=0)
@pytest.mark.long
def test_the_controller_follows_a_restore_of_etcd(controller, kube, lab, git_repo, tmp_path):
    data, backup = lab.folder / "etcd", tmp_path / "backup"
    git_repo.commit({"app/all.yaml": m.configmap("app", v="1")})
    kube.apply(r.git_source(git_repo, interval="300ms"), r.folder_release(kube, "app"))
    r.wait_ready(kube)
    controller.stop()
    with_etcd_stopped(lab, lambda: shutil.copytree(data, backup))
    controller.start()

    # So that what follows has versions which the restored cluster does not reach in this test.
    path = f"/api/v1/namespaces/{kube.namespace}/configmaps"
    for index in range(300):
        lab.api.request("POST", path, m.configmap(f"filler-{index}"))
    commit = git_repo.commit({"app/all.yaml": m.configmap("app", v="2")})
    r.wait_ready(kube, commit=commit)

    def restore():
        shutil.rmtree(data)
        shutil.copytree(backup, data)

    with_etcd_stopped(lab, restore)
    assert not kube.exists("configmap", "filler-0")
    wait_for(lambda: kube.get("configmap", "app")["data"] == {"v": "2"}, timeout=60)
    r.wait_ready(kube, commit=commit)
    kube.patch("configmap", "app", {"data": {"v": "tampered"}})
    r.wait_data(kube, "app", v="2")
