// What can be done to an object, as the server offers it; and the question that comes first.

import { drawPlan } from "./diff.js";
import { h } from "./dom.js";
import * as ui from "./parts.js";
import { open, opened } from "./route.js";
import { call } from "./session.js";
import { ask, editionOf, store, subjectOf } from "./store.js";
import { counted } from "./words.js";

// Windows open, and rights change, with no change of the object.
const OFFERS_EVERY_MS = 10000;
const NODES_NAMED = 20;
const DEPENDS_ON = {
  Release: ["Cluster"],
  Fleet: ["Release"],
  NodeGroup: ["CycleNodeRequest"],
};

export function offersOf(object) {
  const stamp = [object.edition, editionOf(...(DEPENDS_ON[object.kind] ?? []))].join();
  return ask("offers", subjectOf(object), stamp, { every: OFFERS_EVERY_MS });
}

export function offerButton(object, offer, label = offer.label) {
  const onclick = () => {
    open("done", null);
    open("action", { subject: subjectOf(object), offer, reason: "", at: Date.now() });
  };
  const key = [offer.label, offer.to, offer.revision].join();
  return h(offer.action === "approve" ? "button.primary" : "button", { key, onclick }, label);
}

export function actionBar(object) {
  const { value, error } = offersOf(object);
  const { offers = [], refused } = value ?? {};
  // The history has the other rollbacks.
  const nearest = offers.find(({ action }) => action === "rollback");
  const shown = offers.filter((offer) => offer.action !== "rollback" || offer === nearest);
  return h(
    "div.actions",
    { role: "group", "aria-label": "Actions" },
    shown.map((offer) => offerButton(object, offer)),
    refused > 0 && !offers.length && h("span.faint", "Your roles allow no action here."),
    error && h("span.faint", `No actions: ${error}`),
  );
}

export const doneNotice = () =>
  opened.get("done") && h("p.notice.ready", { role: "status" }, opened.get("done"));

function drawPrediction({ nodes, predictions }) {
  const rest = nodes.length > NODES_NAMED ? ` and ${nodes.length - NODES_NAMED} more` : "";
  const draw = ({ kind, node, message }) =>
    h("li", h("div.line", ui.badge("waiting", kind), h("b", node)), h("p.message", message));
  return [
    ui.note(`${counted(nodes.length, "node")}: ${nodes.slice(0, NODES_NAMED).join(", ")}${rest}.`),
    h("ul.rows", predictions.map(draw)),
    !predictions.length && ui.note("Nothing would block a drain, or have downtime."),
  ];
}

function preview({ subject, offer, at }) {
  if (offer.action !== "cycle" && !offer.diff) return null;
  const { diff: name, to = "", massPrune = "" } = offer;
  const answer = name
    ? ask("diff", { ...subject, kind: "Release", name, to, massPrune, at }, at)
    : ask("prediction", { ...subject, at }, at);
  const title =
    name && name !== subject.name ? `What would change in ${name}` : "What would change";
  return h(
    "div.preview",
    h("h3", title),
    answer.error
      ? h("p.note.trouble", `That cannot be shown: ${answer.error}`)
      : ui.answered(answer, name ? drawPlan : drawPrediction),
  );
}

async function confirm(asked) {
  if (asked.busy || asked.isOver) return;
  Object.assign(asked, { busy: true, error: null });
  store.redraw();
  try {
    const body = { offer: asked.offer.id, reason: asked.reason };
    const { message } = await call(`act?${new URLSearchParams(asked.subject)}`, { body });
    open("done", message);
    if (opened.get("action") === asked) open("action", null);
  } catch ({ message, status }) {
    const doubt = status ? "" : " It may have been done; a second try does not do it twice.";
    Object.assign(asked, { error: ui.sentence(message) + doubt, isOver: status === 409 });
  }
  asked.busy = false;
  store.redraw();
}

export function actionDialog() {
  const asked = opened.get("action");
  if (!asked) return null;
  const { subject, offer, busy, isOver, error } = asked;
  const acts = !store.about.readOnly;
  const close = () => open("action", null);
  const onsubmit = (event) => {
    event.preventDefault();
    if (acts) confirm(asked);
  };
  const required = offer.reason === "required";
  const oninput = (event) => (asked.reason = event.target.value);
  const reason = h("input", { id: "reason", maxlength: 160, required, oninput, autofocus: true });
  const submit = { id: "confirm", "aria-disabled": String(Boolean(busy || isOver)) };
  return h(
    "dialog",
    { key: `${asked.at}`, "aria-labelledby": "question", onclose: close },
    h(
      "form",
      { onsubmit },
      h(
        "header",
        h(
          "p.faint",
          [`${subject.kind} ${subject.name}`, subject.namespace].filter(Boolean).join(" in "),
        ),
        h("h2", { id: "question" }, `${offer.label}?`),
        h("p", offer.effect),
      ),
      preview(asked),
      h(
        "div.answer",
        acts && offer.reason && h("label", required ? "Reason" : "Reason (optional)", reason),
        ui.command("The same from a terminal", offer.command, subject.namespace),
        error && h("p.notice.failed", { role: "alert" }, error),
        h(
          "div.line",
          h(
            "button.push",
            { type: "button", onclick: close, autofocus: !offer.reason },
            acts && !isOver ? "Cancel" : "Close",
          ),
          acts && h("button.primary", submit, busy ? "Sending…" : offer.label),
        ),
      ),
    ),
  );
}
