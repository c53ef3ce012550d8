"""Well-known applications, unchanged: in with one apply, quiet on the second, and out again."""

import pytest

from support.app import OWNER_LABEL

KINDS = "all,configmaps,secrets,serviceaccounts,roles,clusterroles,clusterrolebindings,crds"


def deployed(kube, kinds):
    return kube.kubectl("get", kinds, "-A", "-l", OWNER_LABEL, "-o", "name").split()


@pytest.mark.private_lab(controllers=False, nodes=0)
@pytest.mark.early
def test_kube_prometheus(convoy, kube, audit, shared_data):
    content = ["monitoring", "-f", shared_data / "apps/kube-prometheus/manifests"]
    convoy.run("apply", *content, "--wait=false")
    assert kube.within("monitoring").exists("prometheuses", "k8s")
    assert len(deployed(kube, "crds")) == 10
    audit.mark()
    convoy.run("apply", *content, "--wait=false")
    convoy.run("diff", *content)
    assert audit.writes() == []
    convoy.run("delete", "monitoring", "--include-crds")
    assert deployed(kube, f"{KINDS},apiservices") + kube.names("secrets") == []


@pytest.mark.private_lab
def test_ingress_nginx(convoy, kube, audit, shared_data):
    content = ["ingress", "-f", shared_data / "apps/ingress-nginx/deploy.yaml"]
    assert "healthy" in convoy.run("apply", *content).stdout
    kube.within("ingress-nginx").wait_condition("deploy", "ingress-nginx-controller", "Available")
    audit.mark()
    convoy.run("apply", *content)
    convoy.run("diff", *content)
    assert audit.writes() == []
    convoy.run("delete", "ingress", "--include-namespaces")
    assert not kube.exists("namespace", "ingress-nginx")
    cluster_wide = f"{KINDS},ingressclasses,validatingwebhookconfigurations"
    assert deployed(kube, cluster_wide) + kube.names("secrets") == []
