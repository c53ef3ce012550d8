"""Failures, rollbacks and guards reach Slack and webhooks."""

import json
from contextlib import closing

import pytest

from lab.serving import serve_http
from lab.wait import wait_for
from support import chart
from support import fleets as f
from support import manifests as m
from support import releases as r

PASSWORD = "T000/B000/hunter2"


class Receiver:
    """Gives the statuses in `refusals` first, and 200 after that."""

    def __init__(self, file):
        self.messages, self.refusals = [], []
        self._server = serve_http(self._take)
        self.file = file
        file.write_text(f"\ufeffhttp://127.0.0.1:{self._server.port}/{PASSWORD}\r\n")

    def _take(self, exchange):
        status = self.refusals.pop(0) if self.refusals else 200
        if status == 200 and exchange.path == f"/{PASSWORD}":
            self.messages.append(json.loads(exchange.body))
        exchange.reply(status, b"")

    def events(self):
        return [event for message in self.messages for event in message["events"]]

    def close(self):
        self._server.close()


@pytest.fixture
def webhook(tmp_path):
    with closing(Receiver(tmp_path / "webhook")) as receiver:
        yield receiver


@pytest.fixture
def slack(tmp_path):
    with closing(Receiver(tmp_path / "slack")) as receiver:
        yield receiver


def test_a_failure_a_rollback_and_a_guard_are_told_and_success_is_not(
    stopped_controller, kube, git_repo, webhook, slack
):
    webhook.refusals = [503]
    flags = ("--notify-webhook", webhook.file, "--notify-slack", slack.file, "--notify-as", "prod")
    stopped_controller.start(*flags)
    commit = git_repo.commit({"app/web.yaml": m.deployment("web")})
    release = r.folder_release(kube, "app", **r.PRUNE)
    release["spec"]["failurePolicy"] = {"rollback": "OnReleaseFailure"}
    kube.apply(*r.git_source(git_repo), release)
    r.wait_ready(kube, commit=commit)

    git_repo.commit({"app/web.yaml": m.deployment("web", "2-crash", progressDeadlineSeconds=1)})
    r.wait_held(kube, "RolledBack")
    git_repo.commit({"app/web.yaml": "# nothing\n"})
    r.wait_held(kube, "EmptyRender")
    git_repo.commit({"app/<!channel>.yaml": "a: [\n"})

    def told():
        return {(event["category"], event["reason"]) for event in webhook.events()}

    wait_for(lambda: ("failure", "RenderFailed") in told())
    assert {("rollback", "RolledBack"), ("guard", "EmptyRender")} <= told()
    assert not {reason for _, reason in told()} & {"Applied", "Healthy"}
    last = webhook.events()[-1]
    assert (last["kind"], last["namespace"], last["name"]) == ("Release", kube.namespace, "app")
    assert (webhook.messages[0]["version"], webhook.messages[0]["sender"]) == (1, "prod")

    (message,) = wait_for(lambda: [x for x in slack.messages if "<!channel>" in json.dumps(x)])[:1]
    assert "<" not in message["text"]
    assert {block["text"]["type"] for block in message["blocks"]} == {"plain_text"}
    assert message["blocks"][-1]["text"]["text"].startswith(f"prod: Release {kube.namespace}/app")


def test_a_storm_is_few_messages_and_a_refusal_does_not_show_the_url(
    stopped_controller, kube, webhook, slack
):
    slack.refusals = [404]
    stopped_controller.start("--notify-webhook", webhook.file, "--notify-slack", slack.file)
    names = {f"app{number}" for number in range(30)}
    kube.apply(m.cluster(), *(r.folder_release(kube, name) for name in names))
    wait_for(lambda: {event["name"] for event in webhook.events()} == names)
    assert len(webhook.messages) < 15
    wait_for(lambda: "slack receiver is lost: it answered 404" in stopped_controller.output)
    assert "hunter2" not in stopped_controller.output


def test_a_file_without_a_url_is_refused(convoy, tmp_path):
    (tmp_path / "url").write_text("hunter2")
    said = convoy.run("controller", "--notify-slack", tmp_path / "url", code=2).stderr
    assert "url: must hold one http or https URL" in said
    assert "hunter2" not in said


def test_finished_rollouts_and_approvals_are_routed(
    convoy, stopped_controller, kube, git_repo, webhook, slack, tmp_path
):
    routes = [
        {
            "webhook": str(webhook.file),
            "categories": ["finished", "approval"],
            "namespaces": [kube.namespace],
        },
        {
            "slack": str(slack.file),
            "categories": ["finished"],
            "selector": {"matchLabels": {"team": "a"}},
        },
        {"slack": str(slack.file), "categories": ["approval"], "namespaces": ["another"]},
    ]
    (tmp_path / "routes").write_text(json.dumps({"version": 1, "routes": routes}))
    stopped_controller.start("--notify-routes", tmp_path / "routes")

    def told():
        return [(event["name"], event["category"]) for event in webhook.events()]

    with closing(f.Shops(kube, git_repo)) as shops:
        shops.join("prod")
        git_repo.commit({"fleet/a.yaml": m.deployment("web"), "solo/a.yaml": m.configmap("a")})
        rollout = f.staged(f.stage("prod", approval=True))
        shops.open(f.template(path="fleet"), f.fleet(rollout=rollout))
        wait_for(lambda: told() == [("f", "approval")])
        convoy.run("fleet", "approve", "f")
        wait_for(lambda: told()[1:] == [("f", "finished")])

        # Neither a restart nor a spell of ill health is a rollout.
        stopped_controller.stop()
        stopped_controller.start("--notify-routes", tmp_path / "routes")
        shops["prod"].delete("deployment", "web")
        shops.wait_tag("1", "prod")
        shops.wait_fleet("RolledOut")
        solo = r.folder_release(kube, "solo") | {
            "metadata": {"name": "solo", "labels": {"team": "a"}}
        }
        solo["spec"]["clusterRef"]["name"] = "prod"
        kube.apply(solo)
        wait_for(lambda: told()[2:] == [("solo", "finished")])
        (message,) = wait_for(lambda: slack.messages)
        assert message["text"] == "convoy: finished rollout of a Release"


def test_the_charts_routes_are_read_by_the_controller(stopped_controller, kube, webhook, tmp_path):
    route = {"webhookSecret": "team", "categories": ["failure"], "namespaces": [kube.namespace]}
    objects = chart.render(kube.namespace, notifications={"routes": [route]})
    assert "--notify-routes=/etc/convoy/routes.yaml" in chart.container(objects)["args"]
    assert '{"key": "url", "path": "route-0"}' in json.dumps(objects)
    (text,) = (each["data"]["routes.yaml"] for each in objects if each["kind"] == "ConfigMap")
    (tmp_path / "routes").write_text(text.replace("/etc/convoy/route-0", str(webhook.file)))
    stopped_controller.start("--notify-routes", tmp_path / "routes")
    kube.apply(m.cluster(), r.folder_release(kube, "app"))
    wait_for(lambda: [event for event in webhook.events() if event["name"] == "app"])


@pytest.mark.parametrize(
    ("route", "words"),
    [
        ("slack: https://hooks.example.com/secret", "routes:3: routes[0].slack: must name a file"),
        ("{slack: a, namespace: [b]}", "routes[0].namespace: unknown field"),
        ("{slack: a, categories: [done]}", "routes[0].categories: must be a list of"),
        ("{slack: a, selector: {team: a}}", "routes[0].selector"),
        ("{namespaces: [a]}", "needs either slack or webhook"),
    ],
)
def test_a_bad_route_is_refused(convoy, tmp_path, route, words):
    (tmp_path / "routes").write_text(f"version: 1\nroutes:\n- {route}\n")
    said = convoy.run("controller", "--notify-routes", tmp_path / "routes", code=2).stderr
    assert words in said and "secret" not in said
