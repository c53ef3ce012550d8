"""What a first user meets: a login, an old cluster, a time as their tools print it."""

import json
import re
import shutil
from pathlib import Path

from lab.kubeconfig import write_kubeconfig
from lab.tools import ROOT, run
from support import manifests as m
from support.controller import install_crds

PLUGIN_API = "client.authentication.k8s.io/v1"


def test_a_plugins_login_code_shows_while_it_waits(convoy, kube, lab, manifest_file, tmp_path):
    status = {"token": lab.control_plane.tokens["admin"]}
    answer = tmp_path / "answer"
    script = 'echo "enter the code ABCD" >&2; until [ -e "$0" ]; do sleep 0.05; done; cat "$0"'
    command = {"command": "sh", "args": ["-c", script, str(answer)]}
    user = {"exec": {"apiVersion": PLUGIN_API, "interactiveMode": "Never"} | command}
    config = tmp_path / "user.kubeconfig"
    write_kubeconfig(config, lab.control_plane.url, lab.pki.ca, user, kube.namespace)
    content = manifest_file(m.configmap("a"))
    apply = convoy.start("apply", "app", "-f", content, "--kubeconfig", config)
    apply.wait_output("enter the code ABCD")
    draft = tmp_path / "draft"
    draft.write_text(
        json.dumps({"apiVersion": PLUGIN_API, "kind": "ExecCredential", "status": status})
    )
    draft.rename(answer)
    assert apply.wait() == 0
    assert status["token"] not in apply.output


def test_an_old_cluster_is_refused_first(convoy, fault_proxy):
    fault_proxy.substitute("^GET /version", {"gitVersion": "v1.25.3-eks-1"})
    chart = (ROOT / "deploy/chart/Chart.yaml").read_text()
    (minimum,) = re.findall(r'kubeVersion: ">=(1\.\d+)\.0-0"', chart)
    for command in (["install", "--crds-only"], ["controller"]):
        said = convoy.run(*command, "--kubeconfig", fault_proxy.kubeconfig, code=2).stderr
        assert f"needs Kubernetes {minimum} or newer, and this cluster is 1.25" in said
    assert {seen.line for seen in fault_proxy.seen} == {"GET /version"}


def test_a_freeze_may_have_spaces_in_its_times(convoy, kube):
    install_crds(convoy, kube)
    freeze = {"from": "2020-01-01 00:00:00Z", "to": "2099-01-01 01:00:00+01:00"}
    kube.apply(m.cluster(deploymentSchedule={"freezes": [freeze]}))
    said = convoy.run("schedule", "next", "cluster/local", "-n", kube.namespace).stdout
    assert said.startswith("2099-01-01T00:00:00Z")


def test_it_builds_with_ubuntus_compiler_and_fedoras_lua(tmp_path):
    """One file stands for all, as they share their flags."""
    env = {"PATH": "/usr/bin:/bin"}
    packages = tmp_path / "pkgconfig"
    packages.mkdir()
    for folder in run("pkg-config", "--variable=pc_path", "pkg-config", env=env).strip().split(":"):
        for file in Path(folder).glob("*.pc"):
            if not file.name.startswith("lua"):
                shutil.copy(file, packages)
    lua = Path(run("pkg-config", "--variable=pcfiledir", "lua5.4", env=env).strip())
    shutil.copy(lua / "lua5.4.pc", packages / "lua.pc")
    compiler = tmp_path / "cc"
    compiler.write_text('#!/bin/sh\nexec cc -D_FORTIFY_SOURCE=3 "$@"\n')
    compiler.chmod(0o755)
    build = tmp_path / "build"
    env |= {"CC": str(compiler), "PKG_CONFIG_LIBDIR": str(packages)}
    run("cmake", "-S", ROOT, "-B", build, "-G", "Ninja", env=env)
    target = "CMakeFiles/health.dir/src/health/lua/sandbox.c.o"
    said = run("ninja", "-v", "-C", build, target, env=env)
    assert "-Wall" in said and "-Werror" not in said and "warning" not in said
