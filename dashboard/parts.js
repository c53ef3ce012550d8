// The pieces that pages share.

import { h } from "./dom.js";
import { changeSetting, open, opened, setting } from "./route.js";
import { store } from "./store.js";
import { MOMENT, formatted, quoted, relative, runs, spaced } from "./words.js";

const COPIED_FOR_MS = 1500;

// Worst first.
export const STATES = { failed: "Failed", waiting: "Waiting", moving: "Moving", ready: "Ready" };

export const icon = (state) => h(`span.icon.${state}`, { "aria-hidden": "true" });

export const badge = (state, reason) =>
  h(`span.badge.${state}`, { title: reason }, icon(state), spaced(reason) || STATES[state]);

const named = (name, { state, reason }) =>
  h(`span.named.${name.toLowerCase()}`, h("span.faint", name), badge(state, reason));

// A Release has two. health may be that of its live objects.
export function summaryBadge({ summary }, health = summary?.health) {
  if (!summary?.sync) return summary && badge(summary.state, summary.reason);
  return [named("Sync", summary.sync), named("Health", health)];
}

// The server's messages are in the style of a log.
export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1).replace(/\.?$/, ".")}`;

export const hrefOf = (key) => `#/${key}`;

// A link if it is among the watched objects.
export const nameLink = (key, text = key.split("/")[2]) =>
  store.objects.has(key) ? h("a", { href: hrefOf(key) }, text) : h("span", text);

export const time = (instant) =>
  instant &&
  h("span", h("time", relative(instant)), " ", h("time.faint", `(${formatted(instant, MOMENT)})`));

export const card = (title, aside, ...body) =>
  h("section.card", { key: title }, h("header", h("h2", title), h("div.aside", aside)), body);

export const note = (...words) => h("p.note", words);

export const empty = (title, ...words) => h("div.empty", h("h2", title), h("p", words));

// That there are none of those kinds, but only if they could be read.
export const none = (kinds, ...words) =>
  kinds.every((kind) => ["watched", undefined].includes(store.watches.get(kind)?.state)) &&
  empty(...words);

export const pageHead = (title, words, ...controls) =>
  h("div.page-head", h("div", h("h1", { tabindex: "-1" }, title), h("p", words)), controls);

export function table(headings, rows) {
  const head = h(
    "thead",
    h(
      "tr",
      headings.map((heading) => h("th", { scope: "col" }, heading)),
    ),
  );
  return h(
    "table.list",
    head,
    h(
      "tbody",
      rows.map((cells) =>
        h(
          "tr",
          cells.map((cell) => h("td", cell)),
        ),
      ),
    ),
  );
}

export function facts(pairs) {
  const known = pairs.filter(([, value]) => value || value === 0);
  return h(
    "dl.facts",
    known.map(([name, value]) => h("div", { key: name }, h("dt", name), h("dd", value))),
  );
}

// counts is by state; what is missing from the total stays grey.
export function meter(counts, total) {
  const present = Object.keys(STATES)
    .reverse()
    .filter((state) => counts[state] > 0);
  const label = present.map((state) => `${counts[state]} ${state}`).join(", ") || "nothing yet";
  const part = (state) =>
    h(`span.${state}`, { key: state, vars: { share: counts[state] / total } });
  return h("div.meter", { role: "img", "aria-label": label, title: label }, present.map(part));
}

export function tally(states) {
  const counts = {};
  for (const state of states) counts[state] = (counts[state] ?? 0) + 1;
  return counts;
}

// Draws an answer from `ask`, or says why there is none.
export function answered({ value, error }, draw) {
  if (value) return draw(value);
  return error ? h("p.note.trouble", sentence(error)) : h("p.note.busy", "Reading…");
}

// The first few of many, and a button for more.
export function some(what, items, step) {
  const shown = opened.get(`more ${what}`) ?? step;
  const more = { type: "button", onclick: () => open(`more ${what}`, shown * 4), key: "more" };
  const left = items.length - shown;
  return [items.slice(0, shown), left > 0 && h("button.more", more, `Show more (${left} left)`)];
}

export function filterBox(placeholder) {
  const oninput = (event) => changeSetting("q", event.target.value);
  const input = { id: "filter", type: "search", placeholder, "aria-label": placeholder, oninput };
  return h(
    "label.filter",
    h("input", { ...input, value: setting("q"), autocomplete: "off" }),
    h("kbd", "/"),
  );
}

// A revision finds those that run it, and not those whose message says that they wait for it.
function searchText({ key, spec, summary = {}, fleet }) {
  const { sync, health, offered, message = "" } = summary;
  const reasons = [summary.reason, sync?.reason, health?.reason].filter(Boolean);
  const words = offered
    ? message.replaceAll(offered, "").replaceAll(offered.split("@").at(-1), "")
    : message;
  const revision = sync && [summary.running, runs(summary)];
  const fields = [
    key,
    spec?.clusterRef?.name,
    fleet,
    revision,
    reasons,
    reasons.map(spaced),
    words,
  ];
  return fields.flat().join(" ").toLowerCase();
}

// Keeps the objects that have every word of the filter somewhere.
export function filtered(objects) {
  const words = setting("q").toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return objects;
  return objects.filter((object) => {
    object.text ??= searchText(object);
    return words.every((word) => object.text.includes(word));
  });
}

async function copy(line) {
  const said = document.getElementById("said");
  try {
    await navigator.clipboard.writeText(line);
  } catch {
    said.textContent = "The browser refused the clipboard; select the command instead.";
    return;
  }
  said.textContent = `Copied ${line}`;
  open("copied", line);
  setTimeout(() => opened.get("copied") === line && open("copied", null), COPIED_FOR_MS);
}

// words follow `convoy`. The line names the same cluster as the dashboard's own command did.
export function command(label, words, namespace) {
  const { kubeconfig, context } = store.about;
  const flags = { "-n": namespace, "--kubeconfig": kubeconfig, "--context": context };
  const given = Object.entries(flags).filter(([, value]) => value);
  const line = ["convoy", ...words, ...given.flat()].map(quoted).join(" ");
  const button = {
    type: "button",
    onclick: () => copy(line),
    "aria-label": `Copy the command: ${label}`,
  };
  return h(
    "div.command",
    { key: label },
    h("span", label),
    h(
      "div",
      h("code", line),
      h("button", button, opened.get("copied") === line ? "Copied" : "Copy"),
    ),
  );
}

// Says what is missing from a page that shows those kinds.
export function watchNotices(kinds) {
  const groups = new Map();
  for (const watch of kinds.map((kind) => store.watches.get(kind)).filter(Boolean)) {
    const key = watch.state === "watched" ? watch.namespace : watch.state;
    if (key) groups.set(key, [...(groups.get(key) ?? []), watch]);
  }
  return [...groups].map(([key, watches]) => {
    const { state, namespace, message } = watches[0];
    const names = watches.map(({ kind }) => `${kind}${kind.endsWith("s") ? "es" : "s"}`).join(", ");
    const words = {
      loading: [`Still reading ${names}…`],
      watched: [`Your rights show ${names} only in namespace ${namespace}.`],
      missing: [
        `This cluster has no CRD for ${names}. `,
        h("code", "convoy install --crds-only"),
        " adds what is missing.",
      ],
      forbidden: [`You may not list ${names}, so they are left out.`],
      failed: [`${names} cannot be read, and may be out of date: ${message}`],
    };
    return h(
      `p.notice.${state === "failed" ? "failed" : "idle"}`,
      { key, title: message },
      words[state],
    );
  });
}
