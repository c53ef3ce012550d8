// The first page: how all Releases fare, and for each namespace a grid of them.

import { h } from "./dom.js";
import { clusterKey, grids } from "./grid.js";
import * as ui from "./parts.js";
import { changeSetting, setting } from "./route.js";
import { list, store, unsorted } from "./store.js";
import { counted } from "./words.js";

// Each is a setting, and the part of a summary that it counts and filters by.
const ASPECTS = [
  {
    name: "state",
    part: "sync",
    title: "Sync",
    words: { ready: "Synced", moving: "Moving", waiting: "Waiting", failed: "Failed" },
  },
  {
    name: "health",
    part: "health",
    title: "Health",
    words: {
      ready: "Healthy",
      moving: "Progressing",
      failed: "Degraded",
      waiting: "Unknown",
      idle: "Not assessed",
    },
  },
];

function tiles(releases, { name, part, title, words }) {
  const counts = ui.tally(releases.map(({ summary }) => summary[part].state));
  const tile = ([state, word]) => {
    const chosen = setting(name) === state;
    const onclick = () => changeSetting(name, chosen ? "" : state);
    return h(
      `button.tile.${counts[state] ? state : "idle"}`,
      { "aria-pressed": String(chosen), onclick },
      h("b", (counts[state] ?? 0).toLocaleString("en")),
      h("span", ui.icon(state), word),
    );
  };
  return h(
    `div.tiles.${part}`,
    { role: "group", "aria-label": `Filter by ${part}` },
    h("h2", title),
    Object.entries(words).map(tile),
  );
}

function nothing(hasAny) {
  if (hasAny)
    return ui.empty(
      "No Release matches",
      "The filter looks at names, Clusters, Fleets, running revisions, reasons and messages.",
    );
  if (store.about.user)
    return ui.none(
      ["Release"],
      "No Releases that you may list",
      "Your Kubernetes roles decide what is shown here.",
    );
  return ui.none(
    ["Release"],
    "No Releases yet",
    "They appear here as they are created. What ",
    h("code", "convoy apply"),
    " has deployed is listed by ",
    h("code", "convoy status -A"),
    ".",
  );
}

export function fleetPage() {
  const all = unsorted("Release");
  const found = ui.filtered(all);
  const wanted = ASPECTS.map(({ name, part }) => [part, setting(name)]).filter(
    ([, state]) => state,
  );
  const shown = found.filter(({ summary }) =>
    wanted.every(([part, state]) => summary[part].state === state),
  );
  const fleets = list("Fleet").filter(
    (fleet) => fleet.status?.releases || (!wanted.length && ui.filtered([fleet]).length),
  );
  const clusters = new Set(all.map(clusterKey)).size;
  return [
    ui.pageHead(
      "Fleet",
      all.length > 0 && `${counted(all.length, "Release")} on ${counted(clusters, "Cluster")}`,
      ui.filterBox("Filter Releases"),
    ),
    ui.watchNotices(["Release", "Cluster", "Fleet"]),
    all.length > 0 &&
      h(
        "div.aspects",
        ASPECTS.map((aspect) => tiles(found, aspect)),
      ),
    grids(shown, fleets),
    !shown.length && nothing(all.length),
  ];
}
