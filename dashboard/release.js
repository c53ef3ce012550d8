// One Release: why it waits, its waves, its pending diff, its history, and what can be done.

import { windowCard } from "./calendar.js";
import { diffCard } from "./diff.js";
import { h } from "./dom.js";
import { clusterKey } from "./fleet.js";
import { commandsCard, conditionsCard, objectPage } from "./object.js";
import * as ui from "./parts.js";
import { ask, keyOf, referenceKey, subjectOf } from "./store.js";
import { awaitsRequest } from "./updates.js";
import { timeline } from "./waves.js";
import { shortRevision } from "./words.js";

const OUTCOME_STATES = {
  Healthy: "ready",
  Applied: "ready",
  Failed: "failed",
  InProgress: "moving",
};

const revisionOf = (revision) =>
  revision && h("code", { title: revision }, shortRevision(revision));

function sourceOf({ source, content }) {
  const { name, ref, chart, artifact } = source?.[source.type] ?? {};
  const version = Object.values(ref ?? chart ?? artifact ?? {}).join(" ");
  return [name, version, content?.type].filter(Boolean).join(" · ");
}

function factsOf(release) {
  const { metadata, spec, status = {}, fleet, pin } = release;
  return ui.facts([
    ["Cluster", ui.nameLink(clusterKey(release))],
    ["Fleet", fleet && ui.nameLink(keyOf("Fleet", metadata.namespace, fleet))],
    ["Source", sourceOf(spec)],
    ["Applied", revisionOf(status.appliedRevision)],
    ["Newest", status.revision !== status.appliedRevision && revisionOf(status.revision)],
    ["Last applied", ui.time(status.lastAppliedAt)],
    ["Cluster wave", spec.syncPolicy?.waveStrategy?.wave],
    ["Syncs", spec.syncPolicy?.automatic === false && "when asked"],
    ["Pinned to", pin && [h("code", pin.renderRef), pin.pinnedBy && ` by ${pin.pinnedBy}`]],
    [
      "Update stream",
      spec.updates && ui.nameLink(referenceKey("UpdateStream", release, spec.updates.streamRef)),
    ],
    ["Wariness", status.updates?.wariness],
  ]);
}

function historyTable({ history }) {
  const draw = ({ number, revision, kind, outcome, current, startedAt, message, override }) => [
    h("span.faint", number),
    [
      h(
        "div.line",
        revisionOf(revision),
        kind !== "Sync" && h("span.kind", kind),
        current && h("span.kind", "current"),
      ),
      message && h("p.message", message),
      override && h("p.message", `The window was ignored: ${override}`),
    ],
    ui.badge(OUTCOME_STATES[outcome] ?? "idle", outcome),
    ui.time(startedAt),
  ];
  return history.length
    ? ui.table(["#", "Revision", "Outcome", "Started"], history.map(draw))
    : ui.note("It has never been synced.");
}

function commandsOf(release, history = []) {
  const { name, namespace } = release.metadata;
  const { reason } = release.summary;
  const act = (label, verb, ...flags) =>
    ui.command(label, ["release", verb, name, ...flags], namespace);
  return [
    reason === "MassPrune" && act("Allow the prune", "sync", "--allow-mass-prune"),
    reason === "WaitingForWindow" &&
      act("Sync outside the window", "sync", "--ignore-window", "--reason", "WHY"),
    awaitsRequest(release) && act("Take the update", "update"),
    act("Sync", "sync"),
    act("See what would change", "diff"),
    history.length > 1 && act("Roll back", "rollback"),
    release.pin ? act("Unpin", "unpin") : act("Pin", "pin"),
    ui.pauseCommand(release, "release"),
  ];
}

export function releasePage(release) {
  const record = ask("record", subjectOf(release), release.edition);
  const { waves } = release.status ?? {};
  const started = waves?.[0]?.startedAt;
  return objectPage(
    release,
    factsOf(release),
    [
      ui.card("Waves", started && ["started ", ui.time(started)], timeline(release, record.value)),
      diffCard(release),
      windowCard(release),
      ui.card("History", null, ui.answered(record, historyTable)),
    ],
    [commandsCard(commandsOf(release, record.value?.history)), conditionsCard(release)],
  );
}
