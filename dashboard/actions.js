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
const DONE_FOR_MS = 15000;
const NODES_NAMED = 20;
const DEPENDS_ON = {
  Release: ["Cluster", "Fleet"],
  Fleet: ["Release"],
  NodeGroup: ["CycleNodeRequest"],
};

export function offersOf(object) {
  const stamp = [object.edition, editionOf(...(DEPENDS_ON[object.kind] ?? []))].join();
  return ask("offers", subjectOf(object), stamp, { every: OFFERS_EVERY_MS });
}

const nameOf = ({ label, to, revision }) => [label, to, revision].join();

export function offerButton(object, offer, label = offer.label) {
  const source = offersOf(object);
  const onclick = () => {
    open("done", null);
    open("action", { subject: subjectOf(object), offer, source, reason: "", at: Date.now() });
  };
  const look = offer.action === "approve" ? "button.primary" : "button";
  return h(look, { key: nameOf(offer), onclick }, label);
}

// The button may be a moment older than the page. From here on, the offer stays as it is shown.
function isSettled(asked) {
  if (asked.source?.busy) return false;
  const fresh = asked.source?.value?.offers.find((each) => nameOf(each) === nameOf(asked.offer));
  Object.assign(asked, { offer: fresh ?? asked.offer, source: null });
  return true;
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

export function doneNotice() {
  const { message, at } = opened.get("done") ?? {};
  return Date.now() < at + DONE_FOR_MS && h("p.notice.ready", { role: "status" }, message);
}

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

function preview(asked) {
  const { subject, offer, at } = asked;
  if (offer.action !== "cycle" && !offer.diff) return null;
  const { diff: name, to = "", massPrune = "" } = offer;
  const answer = name
    ? ask("diff", { ...subject, kind: "Release", name, to, massPrune, at }, at)
    : ask("prediction", { ...subject, at }, at);
  // A sync is for this content, even if a commit lands before the click.
  asked.content = answer.value?.content ?? asked.content;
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

// By the dialog itself, which gives the focus back.
const dismiss = () => document.querySelector("dialog").close();

async function confirm(asked) {
  if (asked.busy || asked.isOver) return;
  Object.assign(asked, { busy: true, error: null });
  store.redraw();
  try {
    const body = { offer: asked.offer.id, reason: asked.reason, content: asked.content };
    const { message } = await call(`act?${new URLSearchParams(asked.subject)}`, { body });
    open("done", { message, at: Date.now() });
    if (opened.get("action") === asked) dismiss();
  } catch ({ message, status }) {
    const doubt = status ? "" : " It may have been done; a second try does not do it twice.";
    Object.assign(asked, { error: ui.sentence(message) + doubt, isOver: status === 409 });
  }
  asked.busy = false;
  store.redraw();
}

export function actionDialog() {
  const asked = opened.get("action");
  if (!asked || !isSettled(asked)) return null;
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
            { type: "button", onclick: dismiss, autofocus: !offer.reason },
            acts && !isOver ? "Cancel" : "Close",
          ),
          acts && h("button.primary", submit, busy ? "Sending…" : offer.label),
        ),
      ),
    ),
  );
}
