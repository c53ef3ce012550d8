// NodeGroups, and the cycles that replace their nodes.

import { windowCard } from "./calendar.js";
import { h } from "./dom.js";
import { conditionsCard, objectPage } from "./object.js";
import * as ui from "./parts.js";
import { ask, editionOf, keyOf, list, store } from "./store.js";
import { NODE_KINDS, whyChain } from "./why.js";
import { counted, spaced } from "./words.js";

const NODES_AT_FIRST = 60;
const RUNNING_AT_FIRST = 10;
const FINISHED_AT_FIRST = 10;

const isFinished = ({ status }) => ["Successful", "Failed"].includes(status?.phase);

const askCycles = () => ask("cycles", {}, editionOf(...NODE_KINDS));

function cycleOf({ metadata }) {
  return askCycles().value?.[`${metadata.namespace}/${metadata.name}`] ?? { groups: [], nodes: [] };
}

const newestFirst = () =>
  [...list("CycleNodeRequest")].sort((a, b) =>
    b.metadata.creationTimestamp.localeCompare(a.metadata.creationTimestamp),
  );

const requestsOf = (group) =>
  newestFirst().filter((request) => cycleOf(request).groups.includes(group.metadata.name));

const groupLinks = (request) =>
  cycleOf(request).groups.map((name) => [ui.nameLink(keyOf("NodeGroup", "", name)), " "]);

const settingsOf = ({ spec }) => {
  const { method, concurrency } = spec?.cycleSettings ?? {};
  return [method, concurrency > 0 && `${concurrency} at a time`].filter(Boolean).join(", ");
};

const targetOf = ({ spec }) => Object.values(spec?.target ?? {}).join(", ");

const replaced = ({ status }) =>
  `${status?.numNodesCycled ?? 0} of ${counted(status?.nodesToTerminate?.length ?? 0, "node")}`;

function progress(request) {
  const { nodes } = cycleOf(request);
  if (!nodes.length) return ui.answered(askCycles(), () => ui.note("No nodes have been chosen."));
  // In a large group, those that are under way must be among the ones shown.
  const isAtRest = ({ state }) => state === "ready" || state === "idle";
  const ordered =
    nodes.length > NODES_AT_FIRST ? [...nodes].sort((a, b) => isAtRest(a) - isAtRest(b)) : nodes;
  const [shown, more] = ui.some(request.key, ordered, NODES_AT_FIRST);
  const draw = ({ name, state, step, detail }) =>
    h(
      `li.${state}`,
      { key: name, title: name },
      ui.icon(state),
      h("b", name),
      h("span", spaced(step)),
      detail && h("p.message", detail),
    );
  return h(
    "div.progress",
    ui.meter(ui.tally(nodes.map(({ state }) => state)), nodes.length),
    h("ul.nodes", shown.map(draw)),
    more,
  );
}

function runningCard(request) {
  const { key, metadata } = request;
  return h(
    "section.card",
    { key },
    h(
      "header",
      h("div.line", h("h2", ui.nameLink(key)), ui.summaryBadge(request)),
      h(
        "div.aside",
        `${replaced(request)} replaced · created `,
        ui.time(metadata.creationTimestamp),
      ),
    ),
    progress(request),
    h("h3", "What it waits for"),
    whyChain(request),
  );
}

function requestsCard(title, requests) {
  const [shown, more] = ui.some(title, requests, FINISHED_AT_FIRST);
  const draw = (request) => [
    [
      h("b", ui.nameLink(request.key)),
      request.summary.state === "failed" && h("p.message", request.summary.message),
    ],
    ui.summaryBadge(request),
    replaced(request),
    ui.time(request.metadata.creationTimestamp),
  ];
  return (
    requests.length > 0 &&
    ui.card(
      title,
      null,
      ui.table(["Request", "Outcome", "Replaced", "Created"], shown.map(draw)),
      more,
    )
  );
}

function groupsCard(groups) {
  const draw = (group) => {
    const isCycling = requestsOf(group).some((request) => !isFinished(request));
    const isKnown = askCycles().value && store.watches.get("CycleNodeRequest").state === "watched";
    const summary = isCycling ? ui.badge("moving", "Cycling") : isKnown && ui.badge("idle", "Idle");
    const { updatedNodes, nodes } = group.status ?? {};
    const target =
      targetOf(group) &&
      `${targetOf(group)}: ${updatedNodes ?? 0} of ${counted(nodes ?? 0, "node")}`;
    return [
      h("b", ui.nameLink(group.key)),
      ui.summaryBadge(group) ?? summary,
      target,
      settingsOf(group),
    ];
  };
  return (
    groups.length > 0 &&
    ui.card("NodeGroups", null, ui.table(["Name", "State", "Target", "Method"], groups.map(draw)))
  );
}

export function requestPage(request) {
  const facts = ui.facts([
    ["NodeGroup", cycleOf(request).groups.length > 0 && groupLinks(request)],
    ["Phase", spaced(request.status?.phase)],
    ["Replaced", replaced(request)],
    ["Method", settingsOf(request)],
    ["Created", ui.time(request.metadata.creationTimestamp)],
  ]);
  return objectPage(request, facts, [ui.card("Nodes", null, progress(request))], []);
}

export function groupPage(group) {
  const { spec = {} } = group;
  const requests = requestsOf(group);
  const facts = ui.facts([
    [
      "In the cloud",
      [spec.nodeGroupName, ...(spec.nodeGroupsList ?? [])].filter(Boolean).join(", "),
    ],
    ["Target", targetOf(group)],
    ["Method", settingsOf(group)],
  ]);
  const cycles =
    requestsCard("Cycles", requests) ||
    ui.answered(askCycles(), () => ui.none(["CycleNodeRequest"], "It has had no cycle"));
  return objectPage(group, facts, [cycles], [windowCard(group), conditionsCard(group)]);
}

export function nodesPage() {
  const requests = newestFirst();
  const [running, more] = ui.some(
    "running",
    requests.filter((request) => !isFinished(request)),
    RUNNING_AT_FIRST,
  );
  const idle = ui.none(
    ["CycleNodeRequest"],
    "No cycle is under way",
    h("code", "convoy nodes cycle GROUP"),
    " replaces the nodes of a NodeGroup, a batch at a time.",
  );
  return [
    ui.pageHead("Nodes", "Cycles as they run: new machines first, then the drain"),
    ui.watchNotices(NODE_KINDS),
    running.length ? running.map(runningCard) : idle,
    more,
    groupsCard(list("NodeGroup")),
    requestsCard("Finished", requests.filter(isFinished)),
  ];
}
