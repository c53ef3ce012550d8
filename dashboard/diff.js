// What a Release's next sync would change. It is worked out only when asked for, as that fetches
// and renders the source.

import { h } from "./dom.js";
import * as ui from "./parts.js";
import { open, opened } from "./route.js";
import { ask, subjectOf } from "./store.js";
import { counted } from "./words.js";

const STEPS_AT_FIRST = 30;
const ACTION_STATES = { create: "ready", update: "waiting", replace: "failed", prune: "failed" };
const ROWS_AT_FIRST = 200;

function drawRow(row) {
  if (!Array.isArray(row)) return h("div.skipped", counted(row, "unchanged line"));
  const [oldNumber, before, newNumber, after] = row;
  const side = (look, number, text) =>
    h(`div.${text === null ? "absent" : look}`, h("span.faint", number), h("span", text));
  return before === after
    ? [side("same.left", oldNumber, before), side("same", newNumber, after)]
    : [side("failed", oldNumber, before), side("ready", newNumber, after)];
}

function sideBySide(object, rows) {
  const [shown, more] = ui.some(object, rows, ROWS_AT_FIRST);
  const heads = ["In the cluster", "Afterwards"].map((words) => h("div.heading", words));
  return [h("div.difference", heads, shown.map(drawRow)), more];
}

function drawStep({ action, object, wave, note, rows }) {
  const when = action === "hook" ? note : [`wave ${wave}`, note].filter(Boolean).join(", ");
  return h(
    "li",
    h(
      "div.line",
      h(`span.badge.${ACTION_STATES[action] ?? "moving"}`, action),
      h("b", object),
      h("span.faint", when),
    ),
    rows?.some(Array.isArray) && sideBySide(object, rows),
  );
}

export function drawPlan({ steps, unchanged, made, reason, message }) {
  const [shown, more] = ui.some("steps", steps, STEPS_AT_FIRST);
  const rest = steps.length
    ? `${counted(unchanged, "object")} unchanged.`
    : "Nothing would change.";
  return [
    reason &&
      h(
        "p.note.trouble",
        `${made ? `A sync would stop with ${reason}` : "No diff can be made"}: ${message}`,
      ),
    h("ul.rows", shown.map(drawStep)),
    more,
    (!reason || steps.length > 0) && ui.note(rest),
  ];
}

export function diffCard(release) {
  const { revision, renderRef, appliedRevision } = release.status ?? {};
  const state = [release.metadata.generation, revision, renderRef, appliedRevision].join();
  const asked = opened.get("diff");
  const answer = asked && ask("diff", subjectOf(release), asked.at);
  const onclick = () => answer?.busy || open("diff", { at: Date.now(), state });
  const label = answer?.busy ? "Comparing…" : asked ? "Compare again" : "Show the diff";
  const offer =
    "Fetch and render the source with your own rights, and compare it with the cluster. Secrets are masked.";
  return ui.card(
    "Pending diff",
    h("button", { id: "diff", onclick }, label),
    asked &&
      asked.state !== state &&
      h("p.note.trouble", "The Release has moved since this was worked out."),
    answer ? ui.answered(answer, drawPlan) : ui.note(offer),
  );
}
