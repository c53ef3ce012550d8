"""Plays a FleetPlot. Each Cluster gets one Deployment, from the folder that has its name.

All Clusters lead to the story's namespace, the remote ones each through a TCP proxy of its own. So
one etcd puts the changes on all of them in order. Statuses only set the pace.
"""

import shutil
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from chaos.fleet_plot import (
    CANARIES,
    FRAIL,
    LEAVER,
    MAINS,
    MAX_CONCURRENT,
    SITES,
    STURDY,
    FleetPlot,
    Scene,
)
from chaos.history import STAMP, Act, Expectation, Rollout, State
from chaos.release_content import stamped
from chaos.stage import REPLICA, Stage
from lab.api import Json, NotFound
from lab.kubeconfig import inline_kubeconfig
from support import fleets as f
from support import manifests as m
from support.tcp_proxy import TcpProxy

FLEET = "fleets/f"


def workload(site: str) -> str:
    return f"deployments/{site}"


def release(site: str) -> str:
    return f"releases/f-app-{site}"


class FleetStory:
    def __init__(self, stage: Stage, plot: FleetPlot, folder: Path) -> None:
        self._stage, self._plot, self._folder = stage, plot, folder
        self._repo = stage.lab.sources.git_repo(stage.namespace)
        self._links = {site: TcpProxy(stage.lab, folder, stage.namespace) for site in plot.remote}
        self._sites = list(SITES)
        self._commit = ""
        self._good = ""  # the stamp of the newest good revision
        self._rollout = Rollout(
            [set(map(workload, CANARIES)), set(map(workload, MAINS))], MAX_CONCURRENT
        )

    def play(self) -> None:
        stage = self._stage
        stage.history.rollout = self._rollout
        for site in SITES:
            self._register(site)
        stage.request("POST", "releasetemplates", self._template())
        stage.start("controller", "--cache-dir", self._folder / REPLICA, "--log-level", "debug")
        for scene in self._plot.scenes:
            title = f"{scene.deed} {scene.stamp}".strip()
            with stage.act(title, self._expect(scene), self._state) as act:
                self._play(scene, act)
                stage.settle(act, self._state)
                stage.thaw()

    def close(self) -> None:
        """Leaves nothing for the controller of a later test."""
        made = [FLEET, "releasetemplates/app", *map(release, SITES), "gitrepositories/repo"]
        for target in (*made, *(f"clusters/{site}" for site in SITES)):
            self._stage.discard(target)
        for site, link in self._links.items():
            self._stage.discard(f"secrets/{site}-kubeconfig")
            link.close()
        shutil.rmtree(self._repo.folder)

    def _expect(self, scene: Scene) -> Expectation:
        credentials = {f"secrets/{site}-kubeconfig": "" for site in self._links}
        gone = {"leave": [LEAVER], "delete": SITES, "paused-delete": SITES}.get(scene.deed, [])
        self._sites = [site for site in self._sites if site not in gone]
        self._good = scene.stamp if scene.deed in ("roll-out", "pause") else self._good
        expected = Expectation(credentials | ({FLEET: ""} if self._sites else {}))
        for site in self._sites:
            expected.present |= {workload(site): self._good, release(site): ""}
            expected.tolerated.add("secrets/convoy.*")
        expected.doomed = {*map(workload, gone), *map(release, gone)}
        if scene.deed == "halt":
            # The halt may come before the other canary has begun.
            del expected.present[workload(STURDY)]
            expected.tolerated.add(workload(STURDY))
            expected.present[workload(FRAIL)] = self._good if self._plot.rolls_back else scene.stamp
        return expected

    def _play(self, scene: Scene, act: Act) -> None:
        stage = self._stage
        match scene.deed:
            case "roll-out" if not self._commit:
                self._push(scene)
                self._create()
            case "roll-out":
                self._roll_out(scene)
            case "halt":
                self._halt(scene)
                return
            case "pause":
                self._pause(act)
                self._push(scene)
                self._wait_offered(FRAIL)
                self._tempt(scene)
                self._resume(act)
            case "readme":
                stage.note_closed(act, "idle")
                self._push_readme()
                self._tempt(scene)
                self._wait_rolled_out()
                stage.note_open(act)
            case "leave":
                stage.request("PATCH", f"clusters/{LEAVER}", {"metadata": {"labels": {"left": ""}}})
            case "delete":
                stage.request("DELETE", FLEET)
                self._tempt(scene)
            case "paused-delete":
                self._pause(act)
                stage.request("DELETE", FLEET)
                self._tempt(scene)
                self._resume(act)
        if self._sites:
            self._wait_rolled_out()

    def _roll_out(self, scene: Scene) -> None:
        """The canaries, or the later stage's first Cluster, stay unready until the story says."""
        stage = self._stage
        if scene.skipped:
            self._rollout.skipped[scene.stamp] = workload(scene.skipped)
            self._cut_off(scene.skipped)
        reachable = [site for site in SITES if site != scene.skipped]
        at_canaries = scene.interrupted in CANARIES if scene.interrupted else int(scene.stamp) % 2
        held = [site for site in (CANARIES if at_canaries else MAINS) if site in reachable]
        self._set_outcome(scene, "hold", *held)
        self._push(scene)
        stage.until(lambda: self._having(scene, *held), f"revision {scene.stamp} on one of {held}")
        if scene.interrupted in CANARIES:
            self._wait_having(scene, scene.interrupted)
        if scene.interrupted:
            self._cut_off(scene.interrupted)
        if at_canaries and len(held) > 1:
            self._set_outcome(scene, "ok", STURDY)
        self._tempt(scene)
        self._set_outcome(scene, "ok", *held)
        if scene.skipped:
            self._wait_having(scene, *reachable)
        self._reconnect()

    def _halt(self, scene: Scene) -> None:
        """One canary fails while the other passes, so only the halt protects the later stage."""
        stage = self._stage
        self._set_outcome(scene, "hold", STURDY)
        self._push(scene)
        stage.until(lambda: self._reason(FLEET, "Ready") == "RolloutHalted", "the Fleet to halt")
        if self._plot.rolls_back:
            stage.until(lambda: self._reason(release(FRAIL)) == "RolledBack", "the rollback")
        if scene.interrupted:
            self._cut_off(scene.interrupted)
        self._set_outcome(scene, "ok", STURDY)
        self._tempt(scene)
        self._reconnect()

    def _tempt(self, scene: Scene) -> None:
        if scene.upset == "freeze":
            self._stage.freeze()
        self._stage.tempt(scene.upset == "kill")
        self._stage.wait_for_leader()
        if scene.readme:
            self._push_readme()
            self._wait_offered(STURDY)
        self._stage.tempt(kill=False)

    def _pause(self, act: Act) -> None:
        paused = self._stage.request("PATCH", FLEET, {"spec": {"paused": True}})
        self._stage.until(
            lambda: self._status(FLEET)["observedGeneration"] == paused["metadata"]["generation"],
            "the status to show the pause",
        )
        self._stage.note_closed(act, "pause")

    def _resume(self, act: Act) -> None:
        self._stage.note_open(act)
        with suppress(NotFound):
            self._stage.request("PATCH", FLEET, {"spec": {"paused": None}})

    def _cut_off(self, site: str) -> None:
        stage = self._stage
        self._links[site].refuse()
        stage.proxy.note("cluster-outage", site)
        # An edit has the Cluster checked at once.
        edit = {"metadata": {"annotations": {"chaos/cut-off": str(time.time())}}}
        stage.request("PATCH", f"clusters/{site}", edit)
        stage.until(lambda: not self._is_connected(site), f"{site} to be found unreachable")

    def _reconnect(self) -> None:
        for site, link in self._links.items():
            link.resume()
            self._stage.until(partial(self._is_connected, site), f"{site} to be reached")

    def _is_connected(self, site: str) -> bool:
        status = self._stage.request("GET", f"clusters/{site}").get("status", {})
        return any(each["reason"] == "Connected" for each in status.get("conditions", []))

    def _push(self, scene: Scene) -> None:
        files = {}
        for site in SITES:
            fails = scene.deed == "halt" and site == FRAIL
            deadline = {"progressDeadlineSeconds": 1} if fails else {}
            tag = f"{scene.stamp}-crash" if fails else scene.stamp
            files[f"{site}/web.yaml"] = stamped(m.deployment(site, tag, **deadline), scene.stamp)
        self._commit = self._repo.commit(files)

    def _push_readme(self) -> None:
        self._commit = self._repo.commit({"README": f"after {self._commit}"})

    def _set_outcome(self, scene: Scene, outcome: str, *sites: str) -> None:
        for site in sites:
            image = f"lab/{site}:{scene.stamp}"
            self._stage.lab.kubelets.set_outcome(self._stage.namespace, image, outcome)

    def _register(self, site: str) -> None:
        stage, cluster = self._stage, f.cluster(site)
        if link := self._links.get(site):
            login = {"token": stage.lab.control_plane.tokens["admin"]}
            text = inline_kubeconfig(link.url, stage.lab.pki.ca, login)
            stage.request("POST", "secrets", m.secret(f"{site}-kubeconfig", kubeconfig=text))
            cluster["spec"] = m.remote_cluster(site)["spec"]
        stage.request("POST", "clusters", cluster)

    def _template(self) -> Json:
        return f.template(path="{{ .Cluster.name }}", place=self._stage.namespace)

    def _create(self) -> None:
        rollout = f.staged(f.stage("canary"), f.stage("main", maxConcurrent=MAX_CONCURRENT))
        spec: Json = {"rollout": rollout}
        if self._plot.rolls_back:
            spec["failurePolicy"] = {"rollback": "OnReleaseFailure"}
        self._stage.request(
            "POST", "gitrepositories", m.git_repository(self._repo.url, interval="3s")
        )
        self._stage.request("POST", "fleets", f.fleet(**spec))

    def _having(self, scene: Scene, *sites: str) -> list[str]:
        state = self._state()
        return [site for site in sites if state.get(workload(site)) == scene.stamp]

    def _wait_having(self, scene: Scene, *sites: str) -> None:
        what = f"revision {scene.stamp} on {sites}"
        self._stage.until(lambda: len(self._having(scene, *sites)) == len(sites), what)

    def _is_offered(self, site: str) -> bool:
        return self._commit[:7] in self._status(release(site)).get("revision", "")

    def _wait_offered(self, site: str) -> None:
        self._stage.until(lambda: self._is_offered(site), f"{site} to see the commit")

    def _wait_rolled_out(self) -> None:
        def is_applied(site: str) -> bool:
            return self._commit[:7] in self._status(release(site)).get("appliedRevision", "")

        self._stage.until(
            lambda: (
                all(map(is_applied, self._sites)) and self._reason(FLEET, "Ready") == "RolledOut"
            ),
            "the Fleet to be rolled out",
        )

    def _status(self, target: str) -> Json:
        return dict(self._stage.objects.get(target, {}).get("status", {}))

    def _reason(self, target: str, kind: str = "Applied") -> str:
        conditions = self._status(target).get("conditions", [])
        return next((str(each["reason"]) for each in conditions if each["type"] == kind), "")

    def _state(self) -> State:
        objects = self._stage.objects.items()
        return {t: each["metadata"].get("labels", {}).get(STAMP, "") for t, each in objects}
