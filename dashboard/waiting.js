// Everything that is not where it should be, worst first, each with its chain.

import { h } from "./dom.js";
import * as ui from "./parts.js";
import { open, opened } from "./route.js";
import { list } from "./store.js";
import { whyChain } from "./why.js";

const KINDS = ["Cluster", "Fleet", "UpdateStream", "NodeGroup", "CycleNodeRequest", "Release"];
const ROWS_AT_FIRST = 50;

const unsettled = () =>
  KINDS.flatMap(list).filter(({ summary }) => summary && summary.state !== "ready");

function row(object) {
  const { key, kind, metadata, summary } = object;
  const isOpen = Boolean(opened.get(key));
  const toggle = {
    "aria-expanded": String(isOpen),
    "aria-label": `Why ${metadata.name}?`,
    onclick: () => open(key, !isOpen),
  };
  return h(
    "li",
    { key },
    h(
      "div.line",
      h("span.kind", kind),
      h("b", ui.nameLink(key)),
      h("span.faint", metadata.namespace),
      ui.summaryBadge(object),
      summary.until && h("span.faint", ui.time(summary.until)),
      h("button.push", toggle, "Why?"),
    ),
    isOpen ? whyChain(object) : h("p.message", summary.message),
  );
}

export function waitingPage() {
  const all = unsettled();
  const found = ui.filtered(all);
  const cards = Object.entries(ui.STATES).map(([state, title]) => {
    const own = found.filter(({ summary }) => summary.state === state);
    const [shown, more] = ui.some(state, own, ROWS_AT_FIRST);
    return own.length > 0 && ui.card(title, own.length, h("ul.rows", shown.map(row)), more);
  });
  const nothing = all.length
    ? ui.empty("Nothing matches", "The filter looks at kinds, names, reasons and messages.")
    : ui.none(
        ["Release"],
        "Nothing is waiting",
        "Whatever a gate holds, or has stopped, appears here with its cause.",
      );
  return [
    ui.pageHead(
      "Waiting",
      "What has failed, is held by a gate or is under way, and why",
      ui.filterBox("Filter"),
    ),
    ui.watchNotices(KINDS),
    found.length ? cards : nothing,
  ];
}
