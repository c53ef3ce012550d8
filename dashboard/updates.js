// Update graphs, and where each Cluster stands in them.

import { h } from "./dom.js";
import { conditionsCard, objectPage } from "./object.js";
import * as ui from "./parts.js";
import { ask, byText, list, referenceKey, subjectOf } from "./store.js";
import { counted, spaced } from "./words.js";

const STREAMS_AT_FIRST = 4;
const CHIPS_AT_FIRST = 40;
// Rollouts move on with the clock.
const REDRAW_MS = 60000;

const followers = (stream) =>
  list("Release").filter(
    (release) =>
      release.spec.updates &&
      referenceKey("UpdateStream", release, release.spec.updates.streamRef) === stream.key,
  );

// As an image, in which nothing can run.
function picture(stream) {
  const answer = ask(
    "graph",
    subjectOf(stream),
    `${stream.edition} ${Math.floor(Date.now() / REDRAW_MS)}`,
  );
  if (answer.error) return h("p.note.trouble", `The graph cannot be drawn: ${answer.error}`);
  const alt = `The update graph of ${stream.metadata.name}`;
  return ui.answered(answer, ({ svg }) =>
    h(
      "div.scroller.picture",
      { tabindex: "0" },
      h("img", { alt, src: `data:image/svg+xml,${encodeURIComponent(svg)}` }),
    ),
  );
}

function chip({ key, metadata, spec, status, summary }) {
  const { target } = status?.updates ?? {};
  const title = `${metadata.name}: ${spaced(summary.reason)}\n${summary.message ?? ""}`;
  return h(
    `a.badge.${summary.state}`,
    { key, title, href: ui.hrefOf(key), "aria-label": `${title}, on ${spec.clusterRef.name}` },
    ui.icon(summary.state),
    spec.clusterRef.name,
    target && ` → ${target}`,
  );
}

function version(stream, { version: name, failed, halted, barrier, deadEnd, unknown }, releases) {
  const [shown, more] = ui.some(`${stream.key} ${name}`, releases, CHIPS_AT_FIRST);
  const held = ui.tally(
    releases
      .filter(({ summary }) => summary.state !== "ready")
      .map(({ summary }) => spaced(summary.reason)),
  );
  const remarks = [
    ...Object.entries(held).map(([reason, count]) => `${reason}: ${count}`),
    failed > 0 && `${counted(failed, "Cluster")} failed on it`,
    halted && "Halted",
    barrier && `Barrier: ${barrier}`,
    deadEnd && `Dead end: ${deadEnd}`,
    unknown && "Not in the graph",
  ].filter(Boolean);
  return h(
    "li.version",
    { key: name },
    h("code", name),
    h(
      "div",
      h("div.line", shown.map(chip), more),
      remarks.length > 0 && h("p.message", remarks.join(" · ")),
    ),
  );
}

// The versions that matter now, newest first.
function releasesByVersion(stream) {
  const running = new Map();
  for (const release of followers(stream)) {
    const at = release.status?.updates?.version ?? "none yet";
    if (!running.has(at)) running.set(at, []);
    running.get(at).push(release);
  }
  const listed = stream.status?.versions ?? [];
  const unlisted = [...running.keys()].filter(
    (name) => !listed.some((each) => each.version === name),
  );
  const versions = [...listed, ...unlisted.sort(byText).map((name) => ({ version: name }))];
  const shown = versions.filter((each) => running.has(each.version) || each.failed > 0);
  const draw = (each) => version(stream, each, running.get(each.version) ?? []);
  return shown.length ? h("ul.rows", shown.map(draw)) : ui.note("No Release follows this stream.");
}

export function streamPage(stream) {
  const { stream: name, serial, releases } = stream.status ?? {};
  const facts = ui.facts([
    ["Stream", name],
    ["Serial", serial],
    ["Releases", releases],
    ["Updates", stream.spec?.automatic === false && "when asked"],
  ]);
  const main = [
    ui.card("Graph", null, picture(stream)),
    ui.card("Where each Cluster stands", null, releasesByVersion(stream)),
  ];
  return objectPage(stream, facts, main, [conditionsCard(stream)]);
}

function streamCard(stream) {
  const { key, metadata, summary } = stream;
  return h(
    "section.card",
    { key },
    h(
      "header",
      h("div.line", h("h2", ui.nameLink(key)), h("span.faint", metadata.namespace)),
      ui.summaryBadge(stream),
    ),
    summary.state !== "ready" && h("p.note.trouble", summary.message),
    h(
      "div.beside",
      h("div", picture(stream)),
      h("div", h("h3", "Where each Cluster stands"), releasesByVersion(stream)),
    ),
  );
}

export function updatesPage() {
  const [shown, more] = ui.some("streams", list("UpdateStream"), STREAMS_AT_FIRST);
  return [
    ui.pageHead("Updates", "The paths between versions, and how far each Cluster has come"),
    ui.watchNotices(["UpdateStream", "Release"]),
    shown.map(streamCard),
    more,
    !shown.length &&
      ui.none(
        ["UpdateStream"],
        "No UpdateStreams",
        "A Release with ",
        h("code", "spec.updates"),
        " takes its versions from one, an edge at a time.",
      ),
  ];
}
