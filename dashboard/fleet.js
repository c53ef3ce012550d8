// The first page: for each namespace, a grid of what is deployed by where it is deployed.

import { h } from "./dom.js";
import * as ui from "./parts.js";
import { changeSetting, setting } from "./route.js";
import { byText, keyOf, referenceKey, store, unsorted } from "./store.js";
import { counted, shortRevision, spaced } from "./words.js";

// With more Clusters than this, a cell has room for its sign alone.
const MOST_WIDE_COLUMNS = 6;
const ROWS_AT_FIRST = 150;

export const clusterKey = (release) => referenceKey("Cluster", release, release.spec.clusterRef);

// The Releases that a Fleet makes from one template share a row.
function rowsOf(releases) {
  const rows = new Map();
  for (const release of releases) {
    const { namespace, name } = release.metadata;
    const { fleet, template } = release;
    const cluster = clusterKey(release);
    const shared = `${namespace}/${fleet}/${template}`;
    const shares = fleet && template && !rows.get(shared)?.cells.has(cluster);
    const key = shares ? shared : `${namespace}/${name}`;
    if (!rows.has(key)) {
      rows.set(key, { key, namespace, name: shares ? template : name, fleet, cells: new Map() });
    }
    rows.get(key).cells.set(cluster, release);
  }
  return [...rows.values()].sort(
    (a, b) => byText(a.namespace, b.namespace) || byText(a.name, b.name),
  );
}

function detailOf({ appliedRevision, revision, waves, waveCount } = {}) {
  const inWaves =
    waveCount > 1 &&
    waves?.length &&
    (waves.length < waveCount || waves.at(-1).state !== "Completed");
  return inWaves
    ? `wave ${waves.length} of ${waveCount}`
    : shortRevision(appliedRevision ?? revision);
}

function cell(release, column, wide, isFirst) {
  const { state, reason, message } = release.summary;
  const label = `${release.metadata.name}: ${spaced(reason)}`;
  const link = {
    href: ui.hrefOf(release.key),
    title: `${label}\n${message}`,
    "aria-label": label,
    "data-column": column,
    tabindex: isFirst ? "0" : "-1",
  };
  // In a dense grid the tick is the cell's background.
  const sign = (wide || state !== "ready") && ui.icon(state);
  const words = wide && [
    h("span.reason", spaced(reason)),
    h("span.detail", detailOf(release.status)),
  ];
  return h("td", { key: release.key }, h(`a.cell.${state}`, link, sign, words));
}

// A run of empty cells is one cell, so that a sparse grid costs no more than its Releases.
function gridRow(row, columns, wide, isFirst) {
  const placed = [...row.cells]
    .map(([key, release]) => [columns.get(key), release])
    .sort((a, b) => a[0] - b[0]);
  const cells = [];
  let next = 0;
  for (const [column, release] of [...placed, [columns.size]]) {
    if (column > next) cells.push(h("td", { colspan: column - next }));
    if (release) cells.push(cell(release, column, wide, isFirst && next === 0));
    next = column + 1;
  }
  const heading = h(
    "th",
    { scope: "row", title: row.name },
    row.name,
    row.fleet && h("span.faint", row.fleet),
  );
  return h("tr", { key: row.key }, heading, cells);
}

function columnHead(key, namespace) {
  const [, home, name] = key.split("/");
  const { state = "ready", reason } = store.objects.get(key)?.summary ?? {};
  const title = home === namespace ? name : `${home}/${name}`;
  const sign = state !== "ready" && [ui.icon(state), h("span.unseen", spaced(reason))];
  return h(
    "th",
    { key, scope: "col", title: [title, spaced(reason)].join("\n") },
    h("div", ui.nameLink(key, title), sign),
  );
}

const MOVES = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

// Tab enters a grid at one cell, and the arrows move on from there.
function moveInGrid(event) {
  const from = event.target.closest("a.cell");
  if (!from || !MOVES[event.key] || event.altKey || event.metaKey) return;
  const [down, right] = MOVES[event.key];
  const rows = [...document.querySelectorAll(".grid tbody tr")];
  const cells = [
    ...(rows[rows.indexOf(from.closest("tr")) + down]?.querySelectorAll("a.cell") ?? []),
  ];
  const distance = (other) => Math.abs(other.dataset.column - from.dataset.column);
  const to = right
    ? cells[cells.indexOf(from) + right]
    : cells.sort((a, b) => distance(a) - distance(b))[0];
  to?.focus();
  event.preventDefault();
}

function grid(namespace, rows) {
  const keys = [...new Set(rows.flatMap((row) => [...row.cells.keys()]))].sort(byText);
  const columns = new Map(keys.map((key, index) => [key, index]));
  const wide = keys.length <= MOST_WIDE_COLUMNS;
  return h(
    "div.scroller",
    h(
      `table.grid.${wide ? "wide" : "dense"}`,
      {
        onkeydown: moveInGrid,
        "aria-label": `Releases in ${namespace}, by Cluster`,
        vars: { columns: keys.length },
      },
      h(
        "thead",
        h(
          "tr",
          h("td"),
          keys.map((key) => columnHead(key, namespace)),
        ),
      ),
      h(
        "tbody",
        rows.map((row, index) => gridRow(row, columns, wide, index === 0)),
      ),
    ),
  );
}

// A line for each template, with its stages in order.
export function stages(all = []) {
  const draw = ({ name, clusters = 0, healthy = 0, syncing, failed }) =>
    h(
      "li",
      h("div", h("span", name), h("span.faint", `${healthy}/${clusters}`)),
      ui.meter({ ready: healthy, moving: syncing, failed }, clusters),
    );
  const line = (template) => [
    h("b", template),
    h(
      "ol",
      { "aria-label": `Stages of ${template}` },
      all.filter((stage) => stage.template === template).map(draw),
    ),
  ];
  return (
    all.length > 0 && h("div.stages", [...new Set(all.map((stage) => stage.template))].map(line))
  );
}

// Only the templates that are on their way are shown here.
function fleetStrip(fleet) {
  const all = fleet.status?.stages ?? [];
  const isBehind = ({ clusters = 0, healthy = 0, skipped = 0 }) => healthy + skipped < clusters;
  const behind = new Set(all.filter(isBehind).map((stage) => stage.template));
  const title = h(
    "div.line",
    h("span.kind", "Fleet"),
    h("b", ui.nameLink(fleet.key)),
    ui.summaryBadge(fleet),
  );
  return h(
    "div.fleet-strip",
    { key: fleet.key },
    title,
    stages(all.filter((stage) => behind.has(stage.template))),
  );
}

export function grids(releases, withFleets) {
  const [rows, more] = ui.some("rows", rowsOf(releases), ROWS_AT_FIRST);
  const byNamespace = new Map();
  for (const row of rows) {
    if (!byNamespace.has(row.namespace)) byNamespace.set(row.namespace, []);
    byNamespace.get(row.namespace).push(row);
  }
  const cards = [...byNamespace].map(([namespace, own]) => {
    const names = new Set(withFleets ? own.map((row) => row.fleet) : []);
    const fleets = [...names]
      .map((name) => store.objects.get(keyOf("Fleet", namespace, name)))
      .filter(Boolean);
    const count = own.reduce((sum, row) => sum + row.cells.size, 0);
    return ui.card(
      namespace,
      counted(count, "Release"),
      fleets.map(fleetStrip),
      grid(namespace, own),
    );
  });
  return [cards, more];
}

function tiles(releases) {
  const counts = ui.tally(releases.map((release) => release.summary.state));
  const tile = (state) => {
    const chosen = setting("state") === state;
    const button = {
      "aria-pressed": String(chosen),
      onclick: () => changeSetting("state", chosen ? "" : state),
    };
    const count = counts[state] ?? 0;
    const look = count ? state : "idle";
    return h(
      `button.tile.${look}`,
      button,
      h("b", count.toLocaleString("en")),
      h("span", ui.icon(state), ui.STATES[state]),
    );
  };
  return h(
    "div.tiles",
    { role: "group", "aria-label": "Filter by state" },
    Object.keys(ui.STATES).reverse().map(tile),
  );
}

export function fleetPage() {
  const all = unsorted("Release");
  const found = ui.filtered(all);
  const state = setting("state");
  const shown = found.filter((release) => !state || release.summary.state === state);
  const clusters = new Set(all.map(clusterKey)).size;
  const nothing = all.length
    ? ui.empty(
        "No Release matches",
        "The filter looks at names, Clusters, Fleets, revisions, reasons and messages.",
      )
    : ui.empty(
        "No Releases yet",
        "They appear here as they are created. What ",
        h("code", "convoy apply"),
        " has deployed is listed by ",
        h("code", "convoy status -A"),
        ".",
      );
  return [
    ui.pageHead(
      "Fleet",
      `${counted(all.length, "Release")} on ${counted(clusters, "Cluster")}`,
      ui.filterBox("Filter Releases"),
    ),
    ui.watchNotices(["Release", "Cluster", "Fleet"]),
    tiles(found),
    shown.length ? grids(shown, true) : nothing,
  ];
}
