// The frame around the pages, the choice of page, and the keys.

import { h, patch } from "./dom.js";
import { fleetPage } from "./fleet.js";
import * as ui from "./parts.js";
import { changeSetting, opened, route } from "./route.js";
import { follow, forgetAnswers, signIn, store } from "./store.js";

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

const LINKS = {
  connecting: ["idle", "Connecting"],
  live: ["ready", "Live"],
  stale: ["failed", "Stale"],
  lost: ["failed", "Offline"],
  refused: ["idle", "Signed out"],
};

// The other pages are loaded once the first is on the screen, or when one of them is wanted.
let pages = null;
let loading = null;

function loadPages() {
  loading ??= import("./pages.js").then((module) => {
    pages = module.PAGES;
    if (route().path) store.redraw();
  });
}

function content(tab, path) {
  if (store.link === "refused") {
    return ui.empty(
      "This browser is not signed in",
      "Open the address that ",
      h("code", "convoy ui"),
      " has printed last. Each admits one browser.",
    );
  }
  if (!store.watches.size || (path && !pages)) return h("p.note.busy", "Reading the cluster…");
  if (!path) return fleetPage();
  if (tab?.path === path) return pages[path]();
  const object = store.objects.get(path);
  const kind = path.split("/")[0];
  if (object && tab) return pages[kind](object);
  return [
    ui.watchNotices([kind]),
    ui.empty(
      "There is nothing here",
      "It may have been deleted. ",
      h("a", { href: "#/" }, "Back to the fleet"),
    ),
  ];
}

function topBar(present) {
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
  const isStale =
    store.link === "live" && [...store.watches.values()].some(({ state }) => state === "failed");
  const [state, word] = LINKS[isStale ? "stale" : store.link];
  const { context, server, namespace } = store.about;
  const where = [context ?? server?.replace(/^https?:\/\//, ""), namespace]
    .filter(Boolean)
    .join(" · ");
  return h(
    "header.top",
    h("a.brand", { href: "#/" }, h("img", { src: "/icon.svg", alt: "" }), "convoy"),
    h("nav", { "aria-label": "Pages" }, TABS.map(link)),
    h("span.where.faint", { title: server }, where),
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
  return h(
    "footer",
    h("span", `convoy ${store.about.version ?? ""} · read-only`),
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
  const lost = h(
    "p.notice.failed",
    h("code", "convoy ui"),
    " does not answer. This is the last that it said.",
  );
  const main = h("main", { key: `/${path}` }, store.link === "lost" && lost, content(tab, path));
  patch(document.getElementById("app"), [topBar(tab), main, footer()]);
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
  if (event.ctrlKey || event.metaKey || event.altKey) return;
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
  } else if (/^\d$/.test(event.key) && TABS[event.key - 1]) {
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
