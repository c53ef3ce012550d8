// The logs, events and manifest of one object of a Release's tree.

import { h } from "./dom.js";
import * as ui from "./parts.js";
import { changeSetting, setting } from "./route.js";
import { ask, subjectOf } from "./store.js";

const EVENTS_AT_FIRST = 10;

function drawLog({ containers, container, log, error }) {
  const onchange = (event) => changeSetting("container", event.target.value);
  const option = (name) => h("option", { selected: name === container }, name);
  const previous = {
    type: "checkbox",
    checked: Boolean(setting("previous")),
    onchange: (event) => changeSetting("previous", event.target.checked ? "1" : ""),
  };
  return [
    h(
      "div.line.choices",
      h("select", { "aria-label": "Container", onchange }, containers.map(option)),
      h("label", h("input", previous), " Before its last restart"),
      h("span.faint.push", "The last 500 lines, followed"),
    ),
    error
      ? h("p.note.trouble", ui.sentence(error))
      : h("div.output.log", { tabindex: "0" }, h("pre", log || "It has printed nothing.")),
  ];
}

function drawEvents({ events }) {
  const newestFirst = [...events].sort((a, b) => new Date(b.at) - new Date(a.at));
  const [shown, more] = ui.some("events", newestFirst, EVENTS_AT_FIRST);
  const draw = ({ type, reason, message, count, at }) =>
    h(
      "li",
      h(
        "div.line",
        ui.badge(type === "Warning" ? "waiting" : "idle", reason),
        count > 1 && h("span.faint", `×${count}`),
        h("span.faint.push", ui.time(at)),
      ),
      h("p.message", message),
    );
  return events.length
    ? [h("ul.rows.events", shown.map(draw)), more]
    : ui.note("It has no recent events.");
}

const drawManifest = ({ manifest }) => h("div.output", { tabindex: "0" }, h("pre", manifest));

const VIEWS = {
  logs: { title: "Logs", draw: drawLog, every: 1500 },
  events: { title: "Events", draw: drawEvents, every: 4000 },
  manifest: { title: "Manifest", draw: drawManifest, every: 4000 },
};

export function inspector(release, place, kind) {
  const views = kind === "Pod" ? ["logs", "events", "manifest"] : ["manifest", "events"];
  const view = views.includes(setting("view")) ? setting("view") : views[0];
  const choices = { view, container: setting("container"), previous: setting("previous") };
  const { draw, every } = VIEWS[view];
  const answer = ask("inspect", { ...subjectOf(release), ...place, ...choices }, 0, { every });
  const tab = (name) =>
    h(
      "button",
      {
        "aria-pressed": String(name === view),
        "data-view": name,
        onclick: () => changeSetting("view", name),
      },
      VIEWS[name].title,
    );
  return h(
    "div.inspector",
    h("div.line.tabs", views.map(tab)),
    h("div", { key: view }, ui.answered(answer, draw)),
  );
}
