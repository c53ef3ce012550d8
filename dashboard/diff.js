// What a Release's next sync would change. It is worked out only when asked for, as that fetches
// and renders the source on this machine.

import { h } from "./dom.js";
import * as ui from "./parts.js";
import { open, opened } from "./route.js";
import { ask, subjectOf } from "./store.js";
import { counted } from "./words.js";

const STEPS_AT_FIRST = 30;
const ACTION_STATES = { create: "ready", update: "waiting", replace: "failed", prune: "failed" };
const LINE_STATES = { "+": "ready", "-": "failed", "~": "waiting" };

// A line's mark stands at its start, or four columns in under a field.
function drawLine(line) {
  const mark = /^(?: {4})?([+~-])/.exec(line)?.[1];
  return h(mark ? `span.${LINE_STATES[mark]}` : "span", `${line}\n`);
}

function drawStep({ action, object, wave, note, difference }) {
  const when = action === "hook" ? note : [`wave ${wave}`, note].filter(Boolean).join(", ");
  return h(
    "li",
    h(
      "div.line",
      h(`span.badge.${ACTION_STATES[action] ?? "moving"}`, action),
      h("b", object),
      h("span.faint", when),
    ),
    difference && h("pre.difference", difference.trimEnd().split("\n").map(drawLine)),
  );
}

function drawPlan({ steps, unchanged, reason, message }) {
  const [shown, more] = ui.some("steps", steps, STEPS_AT_FIRST);
  const rest = steps.length
    ? `${counted(unchanged, "object")} unchanged.`
    : "Nothing would change.";
  return [
    reason && h("p.note.trouble", `A sync would stop with ${reason}: ${message}`),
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
    "Fetch and render the source on this machine, and compare it with the cluster. Secrets are masked.";
  return ui.card(
    "Pending diff",
    h("button", { id: "diff", onclick }, label),
    asked &&
      asked.state !== state &&
      h("p.note.trouble", "The Release has moved since this was worked out."),
    answer ? ui.answered(answer, drawPlan) : ui.note(offer),
  );
}
