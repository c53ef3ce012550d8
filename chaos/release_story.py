"""Plays a Plot: commits, edits the Release, opens its gates, and waits for each act to settle.

The Release's status only sets the pace. It can fail a story by never coming, but not pass one.
"""

import base64
import gzip
import json
import shutil
import time
from pathlib import Path

from chaos import cache
from chaos import release_content as content
from chaos import release_plot as plots
from chaos.history import STAMP, Act, State
from chaos.release_content import name_of, stamped, web_tag
from chaos.release_plot import GATE, INVENTORY, OLD, RELEASE, WEB, Plot, Scene
from chaos.stage import Stage
from chaos.witness import is_ready
from lab.api import Json
from lab.files import Content
from support import manifests as m
from support import schedules
from support.releases import PRUNE

OWNER = "convoy.kumodo.io/owner"
# For a status that only makes the temptation real. A killed holder's lock takes 15 s.
GLANCE = 40


def named_renders(inventory: Json | None) -> set[str]:
    """Their digests; see docs/operations/storage.md."""
    if not inventory:
        return set()
    text = gzip.decompress(base64.b64decode(inventory["data"]["inventory"]))
    head = json.loads(text.partition(b"\n")[0])
    runs = [head.get("sync", {}), *head.get("history", [])]
    return {run["render"] for run in runs if run.get("renderStored")}


class ReleaseStory:
    def __init__(self, stage: Stage, plot: Plot, folder: Path) -> None:
        self._stage, self._plot, self._folder = stage, plot, folder
        self._repo = stage.lab.sources.git_repo(stage.namespace)
        self._commit = ""
        self._files: dict[str, Content] = {}

    def play(self) -> None:
        stage, plot = self._stage, self._plot
        stage.history.hooks = set(plot.hooks.values())
        stage.history.foreign = {plots.BYSTANDER, plots.LOOKALIKE}
        if plot.is_chart:
            stage.history.revision_limits = plots.revision_limits(plot)
        for target in plot.preexisting:
            stage.request("POST", "configmaps", stamped(m.configmap(name_of(target)), OLD))
        stage.request("POST", "clusters", m.cluster())
        stage.start("controller", "--cache-dir", self._folder / "cache", "--log-level", "debug")
        for scene in plot.scenes:
            title = f"{scene.deed} {scene.revision.stamp}" if scene.revision else scene.deed
            with stage.act(title, scene.expected, self._state) as act:
                self._play(scene, act)
            if scene is plot.scenes[0]:
                self._make_lookalike()

    def close(self) -> None:
        """Leaves nothing for the controller of a later test."""
        for target in (RELEASE, "clusters/local", "gitrepositories/repo"):
            self._stage.discard(target)
        shutil.rmtree(self._repo.folder)

    def _play(self, scene: Scene, act: Act) -> None:
        stage = self._stage
        if scene.window:
            self._close_window(act)
        self._set_off(scene)
        if scene.window:
            stage.linger(
                lambda: self._reason() == "WaitingForWindow" or self._is_told(scene), GLANCE
            )
            stage.tempt(scene.kill_waiting)
            stage.open_window(act, RELEASE, scene.window == "clock")
        if (revision := scene.revision) and revision.held and scene.deed != "fail-wave":
            stage.until(lambda: self._state().get(WEB) == revision.stamp, "the Deployment")
            stage.tempt(scene.kill_waiting and not scene.window)
            if scene.deed != "stick":
                image = f"lab/web:{web_tag(revision)}"
                stage.lab.kubelets.set_outcome(stage.namespace, image, "ok")
        stage.until(lambda: self._is_told(scene), "the status to report it")
        stage.settle(act, self._state)

    def _close_window(self, act: Act) -> None:
        if self._commit:
            edit = {"spec": {"schedule": schedules.frozen()}}
            generation = self._stage.request("PATCH", RELEASE, edit)["metadata"]["generation"]
            self._stage.until(
                lambda: self._condition("Applied").get("observedGeneration") == generation,
                "the status to show the new schedule",
            )
        self._stage.note_closed(act)

    def _set_off(self, scene: Scene) -> None:
        stage = self._stage
        if scene.revision:
            first = not self._commit
            older, self._files = self._files, content.files(self._plot, scene.revision)
            self._commit = self._repo.commit(dict.fromkeys(older) | self._files)
            if first:
                self._create(scene)
            elif not self._plot.follows_branch:
                stage.request("PATCH", RELEASE, {"spec": {"source": self._source()}})
        elif scene.deed == "roll-back":
            request = {"convoy.kumodo.io/rollback-requested-at": schedules.stamp(time.time())}
            stage.request("PATCH", RELEASE, {"metadata": {"annotations": request}})
        elif scene.deed == "delete":
            stage.request("DELETE", RELEASE)
        elif scene.deed == "damage":
            self._damage_cache(scene)
        elif scene.deed == "hand-edit":
            edit = content.hand_edit(scene.victim, stage.objects[scene.victim])
            self._patch_and_see(scene.victim, edit)
        elif scene.vanishes:
            self._delete_and_see(scene.victim)
        else:
            self._patch_and_see(scene.victim, {"metadata": {"labels": {STAMP: "drifted"}}})

    def _damage_cache(self, scene: Scene) -> None:
        stage = self._stage
        file = f"{scene.victim.replace('/', '-')}.yaml"
        if cache.damage(self._folder / "cache", scene.damage, file):
            stage.proxy.note(scene.damage, file)
        # Another spelling of the path has the same commit read again.
        respelt = content.content_spec(self._plot, stage.namespace, f"./{content.FOLDER}")
        self._patch_and_see(RELEASE, {"spec": {"content": respelt}})

    def _patch_and_see(self, target: str, patch: Json) -> None:
        stage = self._stage
        version = int(stage.request("PATCH", target, patch)["metadata"]["resourceVersion"])

        def seen() -> bool:
            found = stage.objects.get(target)
            return not found or int(found["metadata"]["resourceVersion"]) >= version

        stage.until(seen, "the edit to be seen")

    def _delete_and_see(self, target: str) -> None:
        stage = self._stage
        uid = stage.objects[target]["metadata"]["uid"]
        stage.request("DELETE", target)

        def seen() -> bool:
            found = stage.objects.get(target)
            return not found or found["metadata"]["uid"] != uid

        stage.until(seen, "the deletion to be seen")

    def _source(self) -> Json:
        ref = {"branch": "main"} if self._plot.follows_branch else {"commit": self._commit}
        return {"type": "gitRepository", "gitRepository": {"name": "repo", "ref": ref}}

    def _create(self, scene: Scene) -> None:
        stage, plot = self._stage, self._plot
        source = m.git_repository(self._repo.url, interval="3s" if plot.follows_branch else "1h")
        stage.request("POST", "gitrepositories", source)
        spec: Json = {"source": self._source(), "syncPolicy": PRUNE}
        spec["content"] = content.content_spec(plot, stage.namespace)
        spec["retentionPolicy"] = {"keepHistory": 2}
        if plot.rolls_back:
            spec["failurePolicy"] = {"rollback": "OnWaveFailure"}
        if scene.window:
            spec["schedule"] = schedules.frozen()
        stage.request("POST", "releases", m.git_release("app", stage.namespace, **spec))

    def _make_lookalike(self) -> None:
        """Someone's copy of a deployed object, with convoy's label and annotation."""
        model = self._stage.objects[GATE]["metadata"]
        copy = m.annotated(m.configmap(name_of(plots.LOOKALIKE)), model["annotations"])
        copy["metadata"]["labels"] = {STAMP: OLD, OWNER: model["labels"][OWNER]}
        self._stage.request("POST", "configmaps", copy)

    def _status(self) -> Json:
        return dict(self._stage.objects.get(RELEASE, {}).get("status", {}))

    def _condition(self, kind: str) -> Json:
        return next((c for c in self._status().get("conditions", []) if c["type"] == kind), {})

    def _reason(self) -> str:
        return str(self._condition("Applied").get("reason"))

    def _is_told(self, scene: Scene) -> bool:
        status = self._status()
        offered = self._commit[:7] in status.get("revision", "")
        match scene.deed:
            case "delete":
                return RELEASE not in self._stage.objects
            case "damage":
                generation = self._stage.objects[RELEASE]["metadata"]["generation"]
                applied = self._condition("Applied")
                at_rest = applied.get("status") == "True" or self._reason() == "RolledBack"
                return at_rest and applied.get("observedGeneration") == generation
            case "drift" | "hand-edit":
                mended = self._state().get(scene.victim) == scene.expected.present[scene.victim]
                # Otherwise the end of that rollout would count as a part of the next act.
                return mended and (
                    scene.victim != WEB or is_ready("deployments", self._stage.objects[WEB])
                )
            case "stick":
                return offered and self._reason() == "WaitingForWaveHealth"
            case "deploy":
                deployed = self._commit[:7] in status.get("appliedRevision", "")
                return deployed and self._condition("Ready").get("status") == "True"
        healthy = self._condition("Healthy").get("status") == "True"
        return offered and healthy and self._reason() == "RolledBack"

    def _state(self) -> State:
        """A stored render is in it only if the inventory and the parts disagree about it."""
        objects = self._stage.objects
        state = {
            t: each["metadata"].get("labels", {}).get(STAMP, "") for t, each in objects.items()
        }
        for target, found in objects.items():
            if content.bears_hand_edit(target, found):
                state[target] += ", edited by hand"
        for digest in named_renders(objects.get(INVENTORY)):
            parts = [target for target in state if f".{digest}." in target]
            for part in parts:
                del state[part]
            if not parts and f"render.{digest}" not in objects[INVENTORY]["data"]:
                state[f"the inventory's mention of the missing render {digest}"] = ""
        return state
