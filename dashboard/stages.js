// A Fleet's stages, and how far each has come.

import { h } from "./dom.js";
import * as ui from "./parts.js";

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
export function fleetStrip(fleet) {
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
    !fleet.status?.releases && h("p.message", fleet.summary.message),
    stages(all.filter((stage) => behind.has(stage.template))),
  );
}
