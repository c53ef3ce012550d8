// Windows and freezes on an axis of time.

import { h } from "./dom.js";
import { between } from "./words.js";

const FREEZES_NAMED = 3;

export function place({ from, to }, start, end) {
  const [first, last] = [Math.max(start, from), Math.min(end ?? to, to)];
  return { from: (first - from) / (to - from), share: (last - first) / (to - from) };
}

// axis is {from, to, zone}.
export function band({ open = [], frozen = [] }, axis, ...more) {
  const stretch = (look, name) => (each) =>
    h(`span.${look}`, {
      vars: place(axis, each.start, each.end),
      title: `${name}: ${between(each, axis.zone)}`,
    });
  const now = Date.now();
  const windows = open.slice(0, 14).map((each) => between(each, axis.zone));
  return h(
    "div.week",
    { role: "img", "aria-label": `Open ${windows.join("; ") || "at no time"}` },
    open.map(stretch("window", "Open")),
    frozen.map(stretch("freeze", "Frozen")),
    more,
    axis.from <= now &&
      now < axis.to &&
      h("i.now", { key: "now", vars: place(axis, now, now), title: "Now" }),
  );
}

export function freezeLines({ frozen = [] }, zone) {
  const line = (each) =>
    h(
      "p.faint",
      h("span.swatch.freeze"),
      h("b", each.reason ?? "Frozen"),
      ` ${between(each, zone)}`,
    );
  const left = frozen.length - FREEZES_NAMED;
  return [
    frozen.slice(0, FREEZES_NAMED).map(line),
    left > 0 && h("p.faint", `and ${left} more freezes`),
  ];
}

export const legend = (looks) =>
  h(
    "div.legend",
    looks.map(([look, word]) => h("span", look && h(`span.swatch.${look}`), word)),
  );

export const LACKS_CLUSTER =
  "Its Cluster is missing or hidden from you, so that one's windows are left out.";
