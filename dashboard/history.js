// A Release's syncs, newest first, each with its commit and the people behind it.

import { offerButton, offersOf } from "./actions.js";
import { h } from "./dom.js";
import * as ui from "./parts.js";
import { shortRevision } from "./words.js";

const OUTCOME_STATES = {
  Healthy: "ready",
  Applied: "ready",
  Failed: "failed",
  InProgress: "moving",
};

export const revisionOf = (revision) =>
  revision && h("code", { title: revision }, shortRevision(revision));

// The address comes from the cluster, so it has to be a web page's.
function commitLine({ id, subject, author, url }) {
  const link = { href: url, target: "_blank", rel: "noreferrer" };
  const words = subject ?? id.slice(0, 7);
  return h(
    "p.commit",
    /^https?:\/\//.test(url) ? h("a", link, words) : words,
    author && h("span.faint", ` by ${author}`),
  );
}

export function historyList(release, history) {
  const offers = offersOf(release).value?.offers ?? [];
  const draw = (entry) => {
    const { number, revision, commit, kind, outcome, current, startedAt, message, renderRef } =
      entry;
    const { requestedBy, approvedBy, override } = entry;
    const rollback = offers.find(({ action, to }) => action === "rollback" && to === renderRef);
    const remarks = [
      requestedBy && `Requested by ${requestedBy}`,
      approvedBy && `Approved by ${approvedBy}`,
      override && `The window was ignored: ${override}`,
      message,
    ];
    return h(
      "li",
      { key: `${number}` },
      h(
        "div.line",
        h("span.faint", `#${number}`),
        revisionOf(revision),
        ui.badge(OUTCOME_STATES[outcome] ?? "idle", outcome),
        kind !== "Sync" && h("span.kind", kind),
        current && h("span.kind", outcome === "Failed" ? "last tried" : "current"),
        h("span.faint.push", ui.time(startedAt)),
        rollback && offerButton(release, rollback, "Roll back to this"),
      ),
      commit && commitLine(commit),
      remarks.filter(Boolean).map((words) => h("p.message", words)),
    );
  };
  return history.length
    ? h("ul.rows.history", history.map(draw))
    : ui.note("It has never been synced.");
}
