// What is deployed by where it is deployed, and which revision runs there. It takes three forms, by
// the number of Clusters: cells with words, cells with a letter, and lists by revision.

import { h } from "./dom.js";
import * as ui from "./parts.js";
import { changeSetting } from "./route.js";
import { fleetStrip } from "./stages.js";
import { byText, referenceKey, store } from "./store.js";
import { counted, runs, spaced } from "./words.js";

const MOST_WIDE_COLUMNS = 6;
const MOST_COLUMNS = 40;
const NAMES_AT_FIRST = 12;
const ROWS_AT_FIRST = 150;
const CELLS_AT_FIRST = 800;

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

// [{label, letter, releases}], in an order that does not change as a rollout goes on.
function revisionsOf(row) {
  const found = new Map();
  for (const release of row.cells.values()) {
    const label = runs(release.summary);
    if (!found.has(label)) found.set(label, []);
    found.get(label).push(release);
  }
  return [...found.keys()].sort(byText).map((label, i) => ({
    label,
    letter: found.size > 1 && (i < 26 ? String.fromCharCode(65 + i) : "+"),
    releases: found.get(label),
  }));
}

function revisionChip({ label, letter, releases }) {
  return h(
    "button.runs",
    { key: label, title: "Show only these", onclick: () => changeSetting("q", label) },
    letter && h("b", letter),
    h("code", label),
    h("span.faint", `×${releases.length}`),
  );
}

function cellLink(release, more, ...content) {
  const { sync, health, message = "" } = release.summary;
  const label = `${release.metadata.name}: ${spaced(sync.reason)}, ${spaced(health.reason)}`;
  const link = {
    href: ui.hrefOf(release.key),
    title: `${label}\n${runs(release.summary)}\n${message}`,
    "aria-label": label,
    "data-health": health.state,
    ...more,
  };
  return h(`a.cell.${sync.state}`, link, content);
}

function words({ summary, progress }) {
  const { sync, health } = summary;
  return [
    ui.icon(sync.state),
    h("span.reason", spaced(sync.reason)),
    h(`span.health.${health.state}`, ui.icon(health.state), spaced(health.reason)),
    h("span.detail", runs(summary), progress && ` · ${progress}`),
  ];
}

const sign = ({ summary }) => summary.state !== "ready" && ui.icon(summary.state);

const rowHead = (row) =>
  h("th", { scope: "row" }, row.name, row.fleet && h("span.faint", row.fleet));

// A run of empty cells is one cell, so that a sparse grid costs no more than its Releases.
function gridRow(row, columns, wide, isFirst) {
  const revisions = wide ? [] : revisionsOf(row);
  const letters = new Map(revisions.map(({ label, letter }) => [label, letter]));
  const placed = [...row.cells]
    .map(([key, release]) => [columns.get(key), release])
    .sort((a, b) => a[0] - b[0]);
  const cells = [];
  let next = 0;
  for (const [column, release] of [...placed, [columns.size]]) {
    if (column > next) cells.push(h("td", { colspan: column - next }));
    if (release) {
      const place = { "data-column": column, tabindex: isFirst && next === 0 ? "0" : "-1" };
      const content = wide ? words(release) : [letters.get(runs(release.summary)), sign(release)];
      cells.push(h("td", { key: release.key }, cellLink(release, place, content)));
    }
    next = column + 1;
  }
  const legend = !wide && h("td.revisions", h("div", revisions.map(revisionChip)));
  return h("tr", { key: row.key }, rowHead(row), legend, cells);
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

function matrix(namespace, rows, keys) {
  const columns = new Map(keys.sort(byText).map((key, index) => [key, index]));
  const wide = keys.length <= MOST_WIDE_COLUMNS;
  const table = {
    onkeydown: moveInGrid,
    "aria-label": `Releases in ${namespace}, by Cluster`,
    vars: { columns: keys.length },
  };
  const heads = keys.map((key) => columnHead(key, namespace));
  const body = rows.map((row, index) => gridRow(row, columns, wide, index === 0));
  return h(
    "div.scroller",
    h(
      `table.grid.${wide ? "wide" : "dense"}`,
      table,
      h("thead", h("tr", h("td"), !wide && h("td.faint", "Runs"), heads)),
      h("tbody", body),
    ),
  );
}

const WORST_FIRST = Object.keys(ui.STATES);

function listed(row) {
  const place = ({ summary }) => WORST_FIRST.indexOf(summary.state);
  const name = (release) =>
    cellLink(release, { key: release.key }, sign(release), release.spec.clusterRef.name);
  const draw = (revision) => {
    const ordered = revision.releases.sort((a, b) => place(a) - place(b) || byText(a.key, b.key));
    const [shown, more] = ui.some(`${row.key} ${revision.label}`, ordered, NAMES_AT_FIRST);
    return h(
      "div.revision",
      { key: revision.label },
      h("div", revisionChip({ ...revision, letter: null })),
      h("div.line", shown.map(name), more),
    );
  };
  return h("li", { key: row.key }, h("b", row.name), revisionsOf(row).map(draw));
}

function grid(namespace, rows) {
  const keys = [...new Set(rows.flatMap((row) => [...row.cells.keys()]))];
  if (!keys.length) return null;
  if (keys.length > MOST_COLUMNS) return h("ul.rows.listed", rows.map(listed));
  return matrix(namespace, rows, keys);
}

function rowsAtFirst(rows) {
  let cells = 0;
  const over = rows.findIndex(
    (row) => (cells += Math.min(row.cells.size, MOST_COLUMNS)) > CELLS_AT_FIRST,
  );
  return over < 0 ? ROWS_AT_FIRST : Math.min(over, ROWS_AT_FIRST);
}

// Of the Fleets, each is shown above its Releases, or by itself if it has none at all.
export function grids(releases, fleets = []) {
  const all = rowsOf(releases);
  const [rows, more] = ui.some("rows", all, rowsAtFirst(all));
  const isShown = ({ metadata, status }) =>
    !status?.releases ||
    rows.some((row) => row.fleet === metadata.name && row.namespace === metadata.namespace);
  const shown = fleets.filter(isShown);
  const namespaces = new Set(
    [...rows, ...shown.map(({ metadata }) => metadata)].map(({ namespace }) => namespace),
  );
  const card = (namespace) => {
    const isHere = (row) => row.namespace === namespace;
    const count = all.filter(isHere).reduce((sum, row) => sum + row.cells.size, 0);
    const strips = shown.filter(({ metadata }) => isHere(metadata)).map(fleetStrip);
    return ui.card(
      namespace,
      counted(count, "Release"),
      strips,
      grid(namespace, rows.filter(isHere)),
    );
  };
  return [[...namespaces].sort(byText).map(card), more];
}
