// A Release's objects down to their Pods, as they are now. One of them can be looked into.

import { h } from "./dom.js";
import { inspector } from "./inspect.js";
import * as ui from "./parts.js";
import { changeSettings, setting } from "./route.js";
import { ask, subjectOf } from "./store.js";
import { counted } from "./words.js";

// Not by a watch, so that an open page costs the API server nothing that lasts.
const TREE_EVERY_MS = 3000;
const OBJECTS_AT_FIRST = 40;
const CHILDREN_AT_FIRST = 10;
const SYNC_STATES = { Synced: "ready", Pending: "idle", Terminating: "moving", Missing: "failed" };

// The choice of an object changes the question only where the tree has left it unopened.
export function askTree(release) {
  const parameters = { ...subjectOf(release), ...(setting("open") && { object: setting("open") }) };
  return ask("tree", parameters, release.edition, { every: TREE_EVERY_MS, gap: 1000 });
}

// In a long list, those in trouble must be among the ones shown.
function shownOf(name, nodes, step) {
  const isWell = ({ health }) => health?.state === "ready";
  const ordered = nodes.length > step ? [...nodes].sort((a, b) => isWell(a) - isWell(b)) : nodes;
  return ui.some(name, ordered, step);
}

function drawNode(release, node, root, hasWaves) {
  const { key, kind, name, state, health, hook, detail, unread, unopened, children = [] } = node;
  const place = { object: root.key, child: node === root ? "" : key };
  const isChosen = setting("object") === place.object && setting("child") === place.child;
  const forgotten = { object: "", child: "", view: "", container: "", previous: "" };
  const onclick = () =>
    changeSettings(
      isChosen ? forgotten : { ...forgotten, ...place, ...(unopened && { open: key }) },
    );
  const remarks = [hook ? "hook" : hasWaves && node === root && `wave ${node.wave}`, detail];
  const [shown, more] = shownOf(key, children, CHILDREN_AT_FIRST);
  return h(
    "li",
    { key },
    h(
      "button.node",
      { onclick, "aria-expanded": String(isChosen), "data-kind": kind },
      h("span.kind", kind),
      h("b", name),
      h("span.faint", remarks.filter(Boolean).join(" · "), unopened && " …"),
      h(
        "span.line.push",
        state && ui.badge(SYNC_STATES[state] ?? "waiting", state),
        health && ui.badge(health.state, health.reason),
      ),
    ),
    health?.state !== "ready" && health?.message && h("p.message", health.message),
    unread && h("p.message.faint", `Not all is shown below it: ${unread}`),
    isChosen && inspector(release, place, kind),
    shown.length > 0 &&
      h(
        "ul",
        shown.map((child) => drawNode(release, child, root, hasWaves)),
      ),
    more,
  );
}

export function treeCard(release) {
  const answer = askTree(release);
  const draw = ({ objects, hidden }) => {
    const [shown, more] = shownOf("objects", objects, OBJECTS_AT_FIRST);
    const hasWaves = objects.some(({ wave }) => wave !== objects[0].wave);
    return [
      shown.length > 0 &&
        h(
          "ul.tree",
          shown.map((node) => drawNode(release, node, node, hasWaves)),
        ),
      more,
      hidden.length > 0 && ui.note(`Left out, as you may not list them: ${hidden.join(", ")}.`),
      !objects.length && !hidden.length && ui.note("Nothing is deployed."),
    ];
  };
  const count = answer.value && counted(answer.value.objects.length, "object");
  return ui.card("Objects", count, ui.answered(answer, draw));
}
