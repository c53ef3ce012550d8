"""GitHub Apps, and Docker's config for registries."""

import base64
import json
from contextlib import closing

from lab import github, oci
from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support import sources as s


def test_a_github_app_keeps_its_token_until_that_nears_its_end(
    kube, lab, stopped_controller, convoy, tmp_path
):
    path = f"git/{kube.namespace}.git"
    repo = lab.sources.git_repo(f"{kube.namespace}.git", login="nobody:yet", tls=True)
    repo.commit({"a.yaml": m.configmap("a", version="1")})

    def accept(token):
        lab.sources.set_login(path, f"x-access-token:{token}")

    def sign_in(**app):
        auth = {"type": "githubApp", "githubApp": app}
        kube.apply(s.git_repository(repo.url, auth=auth, tls=s.CA, interval="100ms"))

    server = github.GitHub(tmp_path / "github", lab.pki, path.removesuffix(".git"), accept)
    with closing(server):
        commands = s.start_traced(stopped_controller, convoy.env["PATH"], tmp_path)
        keys = {"githubAppID": f"{github.APP}\n", "githubAppPrivateKey": server.private_key}
        flux = m.secret("flux", githubAppBaseURL=server.url, **keys)
        argo = m.secret(
            "argo", githubAppEnterpriseBaseUrl=server.url, githubAppInstallationID="9", **keys
        )
        kube.apply(flux, argo, s.credentials(kube, server.private_key), m.cluster())
        sign_in(secretRef={"name": "flux"})
        kube.apply(s.git_release(kube))
        r.wait_data(kube, "a", version="1")
        r.wait_fetches(repo, kube, 4)
        assert len(server.tokens) == 1

        server.lifetime = 300
        accept("revoked")
        wait_for(lambda: len(server.tokens) > 1)
        repo.commit({"a.yaml": m.configmap("a", version="2")})
        wait_for(lambda: len(server.tokens) > 3)
        server.lifetime = 3600
        r.wait_data(kube, "a", version="2")

        sign_in(secretRef={"name": "argo"})
        s.wait_failure(kube, "gitrepository", "repo", "9/access_tokens: the server answered 404")
        fields = {"installationID": github.INSTALLATION, "baseURL": server.url}
        sign_in(appID=1, privateKey=s.CREDENTIAL, **fields)
        s.wait_failure(kube, "gitrepository", "repo", "401: A JSON web token")
        sign_in(appID=github.APP, privateKey={"name": "ca", "key": "key"}, **fields)
        s.wait_failure(kube, "gitrepository", "repo", "not an RSA key")
        sign_in(appID=github.APP, privateKey=s.CREDENTIAL, **fields)
        kube.wait_condition("gitrepository", "repo", "Ready")
        for secret in (server.tokens[0], server.tokens[-1], server.private_key.split("\n")[1]):
            s.assert_hidden(secret, kube, stopped_controller, commands)


def test_a_pull_secret_opens_registries(kube, lab, controller, tmp_path):
    charts = lab.sources.helm_repo(kube.namespace, login=f"lab:{s.MARKER}", tls=True)
    charts.publish(m.chart("app", {"a.yaml": m.configmap("a")}))
    with closing(oci.Registry(tmp_path / "registry", lab.pki, s.MARKER, "basic")) as registry:
        registry.push("team/app", "latest", [oci.flux_layer({"a.yaml": m.configmap("a")})])
        login = {"username": "lab", "password": s.MARKER}
        auths = {
            registry.host: {"auth": base64.b64encode(f"lab:{s.MARKER}".encode()).decode()},
            lab.sources.tls_url: login,
        }
        pull = m.secret("pull", **{".dockerconfigjson": json.dumps({"auths": auths})})

        def config(name, kind="dockerConfig"):
            return {"type": kind, kind: {"secretRef": {"name": name}}}

        refs = {f"{key}Ref": {"name": "plain", "key": key} for key in login}
        source = {"ociRegistry": {"name": "registry", "artifact": {"name": "app"}}}
        kube.apply(
            pull,
            m.secret("plain", caFile=lab.pki.ca.read_text(), **login),
            s.credentials(kube),
            m.cluster(),
            s.oci_registry(f"{registry.url}/team", auth=config("pull"), tls=s.CA),
            m.helm_registry(charts.url, "pull", auth=config("pull"), tls=s.CA),
            m.helm_registry(charts.url, "plain", auth=config("plain", "secret")),
            m.helm_registry(charts.url, "any", auth=config("pull", "secret"), tls=s.CA),
            m.helm_registry(charts.url, "empty", auth=config("ca", "secret")),
            m.helm_registry(charts.url, "refs", auth={"type": "basic", "basic": refs}, tls=s.CA),
            m.helm_registry(charts.url, "wrong", auth=config("ca")),
            s.release(kube, source, {"manifests": {}}),
        )
        r.wait_ready(kube)
        for name in ("pull", "plain", "any", "refs"):
            kube.wait_condition("helmregistry", name, "Ready")
        s.wait_failure(kube, "helmregistry", "wrong", "Secret ca has no text under the key .docker")
        s.wait_failure(kube, "helmregistry", "empty", "password, bearerToken or")
