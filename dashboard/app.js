// The frame around the pages, the choice of page, and the keys.

import { h, patch } from "./dom.js";
import { fleetPage } from "./fleet.js";
import { liveness, signedOut } from "./liveness.js";
import * as ui from "./parts.js";
import { changeSetting, opened, route } from "./route.js";
import { signIn } from "./session.js";
import { follow, forgetAnswers, store } from "./store.js";

// Times such as "3 min ago" go stale by themselves.
const TICK_MS = 5000;

// `kinds` are those whose objects have their pages under the tab.
const TABS = [
  { path: "", title: "Fleet", kinds: ["Release", "Cluster", "Fleet"] },
  { path: "waiting", title: "Waiting", kinds: [] },
  { path: "calendar", title: "Calendar", kinds: [] },
  { path: "updates", title: "Updates", kinds: ["UpdateStream"] },
  { path: "nodes", title: "Nodes", kinds: ["NodeGroup", "CycleNodeRequest"] },
];

// The other pages are loaded once the first is on the screen, or when one of them is wanted.
let pages = null;
let actionDialog = () => null;
let loading = null;

function loadPages() {
  loading ??= import("./pages.js").then((module) => {
    ({ PAGES: pages, actionDialog } = module);
    if (route().path) store.redraw();
  });
}

function content(tab, path) {
  if (store.link === "refused") return signedOut();
  if (store.link === "lost" && !store.watches.size) return null;
  if (!store.watches.size || (path && !pages)) return h("p.note.busy", "Reading the cluster…");
  if (!path) return fleetPage();
  if (tab?.path === path) return pages[path]();
  const object = store.objects.get(path);
  const kind = path.split("/")[0];
  if (object && tab) return pages[kind](object);
  return [
    ui.watchNotices([kind]),
    ui.none(
      [kind],
      "There is nothing here",
      "It may have been deleted, or you may not list it. ",
      h("a", { href: "#/" }, "Back to the fleet"),
    ),
  ];
}

function topBar(present, { state, word }) {
  const counts = ui.tally([...store.objects.values()].map(({ summary }) => summary?.state));
  const held = (counts.waiting ?? 0) + (counts.failed ?? 0);
  const link = (tab, i) =>
    h(
      "a",
      {
        href: `#/${tab.path}`,
        "aria-current": tab === present && "page",
        "aria-keyshortcuts": i + 1,
      },
      tab.title,
      tab.path === "waiting" && held > 0 && h("span.count", held),
    );
  const { context, server, namespace, user } = store.about;
  const where = [user ?? context ?? server?.replace(/^https?:\/\//, ""), namespace]
    .filter(Boolean)
    .join(" · ");
  return h(
    "header.top",
    h("a.brand", { href: "#/" }, h("img", { src: "/icon.svg", alt: "" }), "convoy"),
    h("nav", { "aria-label": "Pages" }, TABS.map(link)),
    h("span.where.faint", { title: server }, where),
    user && h("a.faint.leave", { href: "/oauth2/sign_out" }, "Sign out"),
    h(`span.link.${state}`, { role: "status" }, word),
  );
}

function footer() {
  const hint = (keys, words) =>
    h(
      "span.hint",
      keys.map((key) => h("kbd", key)),
      words,
    );
  const remarks = [
    `convoy ${store.about.version ?? ""}`,
    store.about.readOnly && "read-only",
    store.pulse.controller === "unknown" &&
      "no Lease of a controller is in sight, so a stopped one goes unnoticed",
  ];
  return h(
    "footer",
    h("span", remarks.filter(Boolean).join(" · ")),
    hint(["1–5"], "pages"),
    hint(["/"], "filter"),
    hint(["←", "↑", "↓", "→"], "grid"),
  );
}

let drawnPath = null;
let isDue = false;

function draw() {
  isDue = false;
  const { path } = route();
  const hasMoved = drawnPath !== null && path !== drawnPath;
  drawnPath = path;
  if (hasMoved) {
    opened.clear();
    forgetAnswers();
  }
  if (!loading && (path || store.watches.size)) setTimeout(loadPages);
  const tab = TABS.find((each) => each.path === path || each.kinds.includes(path.split("/")[0]));
  const link = liveness();
  const look = { key: `/${path}`, "data-stale": Boolean(link.notice) };
  const main = h("main", look, link.notice, content(tab, path));
  const dialog = store.link !== "refused" && actionDialog();
  patch(
    document.getElementById("app"),
    [topBar(tab, link), main, footer(), dialog].filter(Boolean),
  );
  document.querySelector("dialog:not([open])")?.showModal();
  document.title = `${store.objects.get(path)?.metadata.name ?? tab?.title ?? "Not found"} · convoy`;
  if (hasMoved) {
    scrollTo(0, 0);
    document.querySelector("h1")?.focus({ preventScroll: true });
  }
}

store.redraw = () => {
  if (!isDue) requestAnimationFrame(draw);
  isDue = true;
};

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
  const filter = document.getElementById("filter");
  if (event.target === filter) {
    if (event.key === "Escape") {
      changeSetting("q", "");
      filter.blur();
    } else if (event.key === "Enter" || event.key === "ArrowDown") {
      draw();
      document.querySelector("main a.cell, main .rows a")?.focus();
    } else {
      return;
    }
  } else if (event.key === "/" && filter) {
    filter.select();
    filter.focus();
  } else if (/^\d$/.test(event.key) && event.target.tagName !== "SELECT" && TABS[event.key - 1]) {
    location.hash = `#/${TABS[event.key - 1].path}`;
  } else {
    return;
  }
  event.preventDefault();
}

// The token leaves the address bar and the history before it is used.
async function takeToken() {
  const token = /^#token=(\w+)$/.exec(location.hash)?.[1];
  if (!token) return;
  history.replaceState(null, "", "#/");
  await signIn(token);
}

addEventListener("keydown", onKey);
addEventListener("hashchange", () => takeToken().then(store.redraw));
setInterval(store.redraw, TICK_MS);
store.redraw();
takeToken().then(follow);
