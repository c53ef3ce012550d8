// The frame of a page about one object.

import { h } from "./dom.js";
import * as ui from "./parts.js";
import { whyChain } from "./why.js";
import { spaced } from "./words.js";

export const commandsCard = (commands) =>
  ui.card("Commands", "for your terminal", h("div.commands", commands));

export function conditionsCard({ status, summary }) {
  const draw = ({ type, status: holds, reason, message, lastTransitionTime }) =>
    h(
      "li",
      { key: type },
      h(
        "div.line",
        ui.icon(holds === "True" ? "ready" : "idle"),
        h("b", holds === "True" ? spaced(type) : `Not ${spaced(type).toLowerCase()}`),
        h("span.faint.push", ui.time(lastTransitionTime)),
      ),
      reason !== type && h("code.faint", reason),
      // The chain has said that already.
      (summary.state === "ready" || message !== summary.message) && h("p.message", message),
    );
  return (
    status?.conditions?.length > 0 &&
    ui.card("Conditions", null, h("ul.rows", status.conditions.map(draw)))
  );
}

export function objectPage(object, facts, main, side) {
  const { kind, metadata, summary } = object;
  const waits = summary?.state !== "ready";
  return [
    h(
      "div.object-head",
      h("p.faint", [kind, metadata.namespace].filter(Boolean).join(" in ")),
      h("div.line", h("h1", { tabindex: "-1" }, metadata.name), ui.summaryBadge(object)),
      facts,
    ),
    ui.watchNotices([kind]),
    h(
      "div.columns",
      h("div", waits && ui.card("Why", null, whyChain(object)), main),
      h("div", side),
    ),
  ];
}
