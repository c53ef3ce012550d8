"""Kustomizations and Helm charts, from the folder to the cluster."""

import pytest

from lab.files import write_files
from lab.wait import wait_for
from support import manifests as m
from support.app import OWNER_LABEL

SETTINGS = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
"""


@pytest.fixture
def apply_chart(convoy, tmp_path):
    def apply(files, *flags, code=0):
        folder = write_files(tmp_path / "chart", files)
        return convoy.run("apply", "shop", "--chart", folder, *flags, code=code)

    return apply


def test_a_kustomization_is_built_and_its_old_generated_objects_pruned(convoy, kube, tmp_path):
    def apply(colour):
        overlay = {
            "resources": ["../base"],
            "namePrefix": "prod-",
            "configMapGenerator": [{"name": "look", "literals": [f"colour={colour}"]}],
        }
        files = {
            "base/kustomization.yaml": {"resources": ["web.yaml"]},
            "base/web.yaml": m.service("web"),
            "prod/kustomization.yaml": overlay,
        }
        convoy.run("apply", "shop", "-k", write_files(tmp_path / "tree", files) / "prod")

    apply("red")
    apply("blue")
    assert kube.names("services") == ["prod-web"]
    [generated] = kube.items("configmaps", OWNER_LABEL)
    assert generated["data"] == {"colour": "blue"}


def test_a_chart_sees_the_real_cluster_and_its_values(apply_chart, kube, manifest_file):
    group = f"{kube.namespace}.test"
    kube.apply(m.crd(group))
    wait_for(lambda: kube.path(f"widgets.{group}"))
    facts = {
        "version": ".Capabilities.KubeVersion.Version",
        "group": f'.Capabilities.APIVersions.Has "{group}/v1"',
        "kind": f'.Capabilities.APIVersions.Has "{group}/v1/Widget"',
        "absent": '.Capabilities.APIVersions.Has "absent.test/v1"',
        "removed": '.Capabilities.APIVersions.Has "policy/v1beta1/PodSecurityPolicy"',
        "release": 'printf "%s/%s" .Release.Namespace .Release.Name',
        "values": 'printf "%s %s" .Values.size .Values.colour',
    }
    lines = "".join(f"  {key}: {{{{ {code} | quote }}}}\n" for key, code in facts.items())
    chart = m.chart("shop", {"a.yaml": SETTINGS + lines}, values={"size": "s", "colour": "red"})
    apply_chart(chart, "--values", manifest_file({"colour": "blue"}))
    assert kube.get("configmap", "settings")["data"] == {
        "version": kube.lab.api.get("/version")["gitVersion"],
        "group": "true",
        "kind": "true",
        "absent": "false",
        "removed": "false",
        "release": f"{kube.namespace}/shop",
        "values": "s blue",
    }


def test_a_chart_brings_its_crds_and_not_its_tests(apply_chart, kube):
    group = f"{kube.namespace}.test"
    templates = {
        "widget.yaml": m.in_wave(m.manifest(f"{group}/v1", "Widget", "w"), -1),
        "tests/probe.yaml": m.annotated(m.pod("probe"), {"helm.sh/hook": "test"}),
    }
    apply_chart(m.chart("shop", templates) | {"crds/widget.yaml": m.crd(group)})
    assert wait_for(lambda: kube.names(f"widgets.{group}")) == ["w"]
    assert kube.names("pods") == []


def test_a_random_value_changes_only_with_an_input(apply_chart, kube, audit, manifest_file):
    chart = m.chart("shop", {"a.yaml": SETTINGS + "  password: {{ randAlphaNum 20 | quote }}\n"})

    def password(*flags):
        apply_chart(chart, *flags)
        return kube.get("configmap", "settings")["data"]["password"]

    first = password()
    audit.mark()
    assert password() == first
    assert audit.writes() == []
    kube.delete("configmap", "settings")
    assert password() == first
    second = password("--rerender")
    assert len({first, second, password("--values", manifest_file({"new": 1}))}) == 3


def test_a_chart_that_fails_to_render_changes_nothing(apply_chart, audit):
    apply_chart(m.chart("shop", {"a.yaml": m.configmap("a")}))
    audit.mark()
    broken = m.chart("shop", {"a.yaml": '{{ fail "no licence key" }}'})
    assert "no licence key" in apply_chart(broken, code=2).stderr
    assert audit.writes() == []
