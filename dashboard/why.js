// The chain of gates that holds something, as `convoy why` follows it.

import { h } from "./dom.js";
import { answered, badge, nameLink, time } from "./parts.js";
import { ask, editionOf, keyOf, store, subjectOf } from "./store.js";

export const NODE_KINDS = ["NodeGroup", "CycleNodeRequest", "CycleNodeStatus"];

const LONGEST_CHAIN = 32;
// Sources are not watched, so a chain that ends in one is read again this often.
const UNWATCHED_MS = 15000;

// Changes whenever any link of the chain does.
function stampOf(object) {
  if (NODE_KINDS.includes(object.kind)) return editionOf(...NODE_KINDS);
  const editions = [];
  for (let link = object; editions.length < LONGEST_CHAIN;) {
    editions.push(link?.edition ?? Math.floor(Date.now() / UNWATCHED_MS));
    const next = link?.status?.waitingFor;
    if (!next) break;
    link = store.objects.get(keyOf(next.kind, next.namespace, next.name));
  }
  return editions.join();
}

function drawLink(link, index) {
  const key = keyOf(link.kind, link.namespace, link.name);
  const { summary } = store.objects.get(key) ?? {};
  const { sync, health } = summary ?? {};
  const same = (part) =>
    part?.reason === link.reason || (part === health && part?.message === link.message);
  const { state, reason } = [summary, sync, health].find(same) ?? link;
  const hidesTrouble = health?.state === "failed" && !link.message.includes(health.message);
  return h(
    `li.${state}`,
    h(
      "div.line",
      index > 0 && h("span.faint", "waits for"),
      h("span.kind", link.kind),
      h("b", nameLink(key)),
      badge(state, reason),
    ),
    h("p.message", link.message),
    hidesTrouble && h("p.message.cause.failed", `Meanwhile: ${health.message}`),
    link.until && h("p.faint", "It is looked at again ", time(link.until), "."),
  );
}

export const whyChain = (object) =>
  answered(ask("why", subjectOf(object), stampOf(object)), (chain) =>
    h("ol.chain", chain.map(drawLink)),
  );
