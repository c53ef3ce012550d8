// One Release: why it waits, its objects, its waves, its pending diff and its history.

import { windowCard } from "./calendar.js";
import { diffCard } from "./diff.js";
import { h } from "./dom.js";
import { clusterKey } from "./grid.js";
import { historyList, revisionOf } from "./history.js";
import { conditionsCard, objectPage } from "./object.js";
import * as ui from "./parts.js";
import { ask, keyOf, referenceKey, subjectOf } from "./store.js";
import { askTree, treeCard } from "./tree.js";
import { timeline } from "./waves.js";
import { runs } from "./words.js";

function sourceOf({ source, content }) {
  const { name, ref, chart, artifact } = source?.[source.type] ?? {};
  const version = Object.values(ref ?? chart ?? artifact ?? {}).join(" ");
  return [name, version, content?.type].filter(Boolean).join(" · ");
}

function factsOf(release) {
  const { metadata, spec, status = {}, summary, fleet, pin } = release;
  return ui.facts([
    ["Cluster", ui.nameLink(clusterKey(release))],
    ["Fleet", fleet && ui.nameLink(keyOf("Fleet", metadata.namespace, fleet))],
    [spec.updates ? "Source, as declared" : "Source", sourceOf(spec)],
    ["Runs", h("code", { title: summary.running }, runs(summary))],
    ["Offered", revisionOf(summary.offered)],
    ["Last applied", ui.time(status.lastAppliedAt)],
    ["Cluster wave", spec.syncPolicy?.waveStrategy?.wave],
    ["Syncs", spec.syncPolicy?.automatic === false && "when asked"],
    [
      "Pinned to",
      pin && [
        h("code", pin.renderRef),
        pin.pinnedBy && ` by ${pin.pinnedBy}`,
        pin.reason && `: ${pin.reason}`,
      ],
    ],
    [
      "Update stream",
      spec.updates && ui.nameLink(referenceKey("UpdateStream", release, spec.updates.streamRef)),
    ],
    ["Wariness", status.updates?.wariness],
  ]);
}

// Where the controller does not assess its health, that of the live objects stands in.
function healthOf(row) {
  const { health } = row.summary;
  return (health.reason === "NoHealthAssessment" && askTree(row).value?.health) || health;
}

export function releasePage(row) {
  const answer = ask("release", subjectOf(row), row.edition);
  const { release: rest, history, historyMissing } = answer.value ?? {};
  if (!rest) return objectPage(row, null, [ui.answered(answer)], [], healthOf(row));
  const release = { ...rest, key: row.key, edition: row.edition, summary: row.summary };
  const started = release.status?.waves?.[0]?.startedAt;
  const main = [
    treeCard(release),
    ui.card("Waves", started && ["started ", ui.time(started)], timeline(release)),
    diffCard(release),
    ui.card(
      "History",
      null,
      history ? historyList(release, history) : h("p.note.trouble", historyMissing),
    ),
  ];
  const side = [windowCard(release), conditionsCard(release)];
  return objectPage(release, factsOf(release), main, side, healthOf(row));
}
