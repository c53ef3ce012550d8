// The frame of a page about one object.

import { actionBar, doneNotice } from "./actions.js";
import { h } from "./dom.js";
import * as ui from "./parts.js";
import { whyChain } from "./why.js";
import { spaced } from "./words.js";

export function conditionsCard({ status, summary }) {
  const draw = ({ type, status: holds, reason, message, lastTransitionTime }) =>
    h(
      "li",
      { key: type },
      h(
        "div.line",
        ui.icon(holds === "True" ? "ready" : "idle"),
        h("b", holds === "True" ? spaced(type) : `Not ${spaced(type).toLowerCase()}`),
        reason !== type && h("code.faint.push", reason),
      ),
      // The chain has said that already.
      (summary.state === "ready" || message !== summary.message) && h("p.message", message),
      h("p.faint", ui.time(lastTransitionTime)),
    );
  return (
    status?.conditions?.length > 0 &&
    ui.card("Conditions", null, h("ul.rows", status.conditions.map(draw)))
  );
}

// health is for a Release, in place of that of its summary.
export function objectPage(object, facts, main, side, health) {
  const { kind, metadata, summary } = object;
  const waits = summary?.state !== "ready";
  const column = h("div", side);
  return [
    h(
      "div.object-head",
      h("p.faint", [kind, metadata.namespace].filter(Boolean).join(" in ")),
      h(
        "div.line",
        h("h1", { tabindex: "-1" }, metadata.name),
        ui.summaryBadge(object, health),
        actionBar(object),
      ),
      facts,
    ),
    doneNotice(),
    ui.watchNotices([kind]),
    h(
      "div.columns",
      h("div", waits && ui.card("Why", null, whyChain(object)), main),
      column.children.length > 0 && column,
    ),
  ];
}
