"""A proposed commit gets no more rights than the merged one would, and shows no Secret."""

import base64
from contextlib import closing

import pytest

from lab.serving import serve_http
from lab.wait import wait_for
from support import charts
from support import manifests as m
from support import plans as p
from support import releases as r

PASSWORD = "correct-horse-battery"
LOOKUP = '{{- $p := (lookup "v1" "Secret" .Release.Namespace "db").data.password | b64dec }}\n'
FORMS = (PASSWORD, PASSWORD[::-1], base64.b64encode(PASSWORD.encode()).decode(), "horse")


def chart(template, colour="red"):
    plain = charts.showing("plain", colour=f'"{colour}"')
    files = m.chart("app", {"plain.yaml": plain, "x.yaml": template})
    return {f"chart/{name}": content for name, content in files.items()}


def assert_shows_nothing(convoy, code):
    for form in ("text", "markdown", "json"):
        output = p.run(convoy, "-o", form, code=code).output
        assert not [each for each in FORMS if each.lower() in output.lower()]
    return output


def test_no_form_of_a_secret_that_a_chart_reads_is_shown(convoy, controller, kube, git_repo):
    git_repo.commit(chart(""))
    values = [{"type": "secret", "secret": {"name": "db", "key": "values.yaml"}}]
    release = charts.chart_release(kube)
    release["spec"]["content"]["helm"]["values"] = values
    secret = m.secret("db", password=PASSWORD, **{"values.yaml": f"given: {PASSWORD[::-1]}"})
    kube.apply(secret, *r.git_source(git_repo), release)
    r.wait_ready(kube)

    copies = charts.showing(
        plain="$p", loud="upper $p", part="substr 8 13 $p", given="upper .Values.given"
    )
    p.propose(git_repo, chart(LOOKUP + copies, "blue"))
    assert '"blue"' in assert_shows_nothing(convoy, 1)

    named = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: x{{ substr 8 13 $p }}}\n"
    keyed = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: k}\ndata: { {{ upper $p }}: a}\n"
    refused = "apiVersion: v1\nkind: Service\nmetadata: {name: s}\nspec: {type: {{ upper $p }}}\n"
    for template, code in ((named, 1), (keyed, 1), (refused, 2), ("{{ fail (upper $p) }}", 2)):
        p.propose(git_repo, chart(LOOKUP + template))
        assert_shows_nothing(convoy, code)

    letters = '{{ range $i, $c := splitList "" $p }}\n  k{{ $i }}: {{ quote $c }}{{ end }}'
    p.propose(git_repo, chart(LOOKUP + charts.showing() + letters))
    (app,) = p.plan(convoy)["releases"]
    assert not [step for step in app["steps"] if "after" in step]
    assert "made from Secrets" in app["note"]


def test_no_part_of_a_secret_variable_is_shown(convoy, controller, kube, git_repo):
    git_repo.commit({"app/a.yaml": m.configmap("a", url="https://${P}/", v="1")})
    release = r.folder_release(kube, "app")
    release["spec"]["content"]["postBuild"] = {"substituteFrom": [{"kind": "Secret", "name": "db"}]}
    kube.apply(m.secret("db", P=PASSWORD), *r.git_source(git_repo), release)
    r.wait_ready(kube)
    spelled = m.configmap("a", url="https://${P}/", v="2", part="${P:8:2}${P:10:3}")
    p.propose(git_repo, {"app/a.yaml": spelled, "app/b.yaml": m.configmap("${P}")})
    assert '"v": "2"' in assert_shows_nothing(convoy, 1)


@pytest.mark.parametrize("way", ["lookup", "values"])
def test_a_removed_field_that_was_made_from_a_secret_is_not_shown(
    convoy, controller, kube, git_repo, way
):
    made = LOOKUP + charts.showing(url="upper $p", stays='"a"')
    release = charts.chart_release(kube)
    if way == "values":
        made = charts.showing(url="upper .Values.given", stays='"a"')
        values = [{"type": "secret", "secret": {"name": "db", "key": "values.yaml"}}]
        release["spec"]["content"]["helm"]["values"] = values
    secret = m.secret("db", password=PASSWORD, **{"values.yaml": f"given: {PASSWORD}"})
    git_repo.commit(chart(made) | {"root/app.yaml": release})
    kube.apply(secret, *r.git_source(git_repo), r.folder_release(kube, "root"))
    wait_for(lambda: kube.exists("release", "app"))
    r.wait_ready(kube)

    without = chart(charts.showing(stays='"a"'), "blue")
    for more in ({}, {"root/app.yaml": charts.chart_release(kube)}):
        p.propose(git_repo, without | more)
        shown = assert_shows_nothing(convoy, 1)
        assert '"red"' in shown and '"blue"' in shown


def test_a_tenants_commit_is_planned_with_the_tenants_rights(
    convoy, stopped_controller, kube, git_repo
):
    rules = [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["*"]}]
    kube.account_kubeconfig("deployer", rules)
    stopped_controller.start("--multi-tenant", "--default-service-account=deployer")
    git_repo.commit(chart(""))
    kube.apply(
        m.secret("db", password=PASSWORD), *r.git_source(git_repo), charts.chart_release(kube)
    )
    r.wait_ready(kube)
    for template in (LOOKUP + charts.showing(size="len $p"), m.service("web")):
        p.propose(git_repo, chart(template))
        (app,) = p.plan(convoy, code=2)["releases"]
        assert f"{kube.namespace}:deployer" in app["message"]


@pytest.mark.parametrize("kind", ["source", "cluster"])
def test_no_login_goes_to_a_server_that_the_commit_names(
    convoy, controller, kube, git_repo, members, kind
):
    seen = []

    def listen(exchange):
        seen.append(exchange.path)
        exchange.reply(401, b"", {"WWW-Authenticate": 'Basic realm="x"'})

    git_repo.commit({"root/a.yaml": m.configmap("a"), "child/b.yaml": m.configmap("b")})
    secrets = m.secret("login", token=PASSWORD), members[0].objects("east")[0]
    kube.apply(*secrets, *r.git_source(git_repo), r.folder_release(kube, "root"))
    r.wait_ready(kube, "root")
    with closing(serve_http(listen)) as server:
        url = f"http://127.0.0.1:{server.port}"
        child = r.folder_release(kube, "child")
        if kind == "source":
            auth = {"type": "token", "token": {"tokenRef": {"name": "login", "key": "token"}}}
            way = m.git_repository(f"{url}/a.git", "east", auth=auth)
            child["spec"]["source"]["gitRepository"]["name"] = "east"
        else:
            way = m.remote_cluster("east")
            way["spec"]["agentless"]["server"] = url.replace("http", "https")
            child["spec"]["clusterRef"]["name"] = "east"
        p.propose(git_repo, {"root/child.yaml": [way, child]})
        planned = p.by_name(p.plan(convoy, code=2))["child"]
    assert not planned["checked"] and "the commit has chosen" in planned["message"]
    assert seen == []
