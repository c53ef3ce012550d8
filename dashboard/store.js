// The watched objects, and the answers to questions about them.

import { call, recallKey } from "./session.js";

const RETRY_MS = 2000;
// The server answers within 10 s, with or without news.
const SILENCE_MS = 20000;
const ASK_GAP_MS = 300;
const ASK_AGAIN_AFTER_ERROR_MS = 15000;

export const store = {
  link: "connecting", // or live, lost, refused
  failure: null, // while it is lost or refused
  heardAt: 0,
  about: {},
  pulse: {},
  objects: new Map(), // by "KIND/NAMESPACE/NAME"; each has that `key`, and an `edition`
  watches: new Map(), // by kind
  editions: {}, // by kind: rises with each change of any of its objects
  redraw() {},
};

let edition = 0;
const lists = new Map();
const answers = new Map();

export const forgetAnswers = () => answers.clear();

function forgetAll() {
  store.objects.clear();
  lists.clear();
  forgetAnswers();
}

function take({ whole, changes }) {
  if (whole) forgetAll();
  for (const [key, value] of Object.entries(changes)) {
    const kind = key.slice(0, key.indexOf("/"));
    if (kind === "Watch") store.watches.set(value.kind, value);
    else if (kind === "Pulse") store.pulse = value;
    else if (value) store.objects.set(key, Object.assign(value, { key, edition: ++edition }));
    else store.objects.delete(key);
    store.editions[kind] = ++edition;
    lists.delete(kind);
  }
}

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// Browsers allow six connections to a host, so tabs in the background must not hold one each.
async function untilVisible() {
  while (document.hidden) {
    store.link = store.link === "live" ? "connecting" : store.link;
    await new Promise((resolve) =>
      document.addEventListener("visibilitychange", resolve, { once: true }),
    );
    store.redraw();
  }
}

// Null if the tab has gone into the background meanwhile.
async function newsSince({ position, view }) {
  const ending = new AbortController();
  const timer = setTimeout(() => ending.abort(), SILENCE_MS);
  const leave = () => document.hidden && position && ending.abort("hidden");
  document.addEventListener("visibilitychange", leave);
  const now = position && store.link !== "live" ? "1" : "";
  const query = new URLSearchParams({ since: position, view, now });
  try {
    const [news, about] = await Promise.all([
      call(`changes?${query}`, { signal: ending.signal }),
      store.link === "live" ? store.about : call("about", { signal: ending.signal }),
    ]);
    store.about = about;
    return news;
  } catch (error) {
    if (ending.signal.reason === "hidden") return null;
    throw error;
  } finally {
    clearTimeout(timer);
    document.removeEventListener("visibilitychange", leave);
  }
}

export async function follow() {
  let last = { position: 0, view: "" };
  for (;;) {
    try {
      if (store.link !== "live") recallKey();
      const news = await newsSince(last);
      if (news) {
        take(news);
        last = { position: news.position, view: news.view };
        Object.assign(store, { link: "live", failure: null, heardAt: Date.now() });
      }
    } catch (failure) {
      Object.assign(store, {
        link: [401, 403].includes(failure.status) ? "refused" : "lost",
        failure,
      });
      if (store.link === "refused") {
        forgetAll();
        last = { position: 0, view: "" };
      }
    }
    store.redraw();
    if (store.failure) await pause(RETRY_MS);
    await untilVisible();
  }
}

export const byText = new Intl.Collator("en", { numeric: true }).compare;

export const unsorted = (kind) =>
  [...store.objects.values()].filter((object) => object.kind === kind);

export function list(kind) {
  if (!lists.has(kind)) {
    lists.set(
      kind,
      unsorted(kind).sort((a, b) => byText(a.key, b.key)),
    );
  }
  return lists.get(kind);
}

export const keyOf = (kind, namespace, name) => `${kind}/${namespace ?? ""}/${name}`;

export const referenceKey = (kind, object, ref) =>
  keyOf(kind, ref?.namespace || object.metadata.namespace, ref?.name);

export function subjectOf(object) {
  const { namespace = "", name } = object.metadata;
  return { kind: object.kind, namespace, name };
}

export const editionOf = (...kinds) => kinds.map((kind) => store.editions[kind]).join();

// The last answer, as {value, error, busy}. It is asked for again when the stamp differs, but not
// within `gap`; and, while it is drawn, once it is `every` old.
export function ask(question, parameters, stamp, { gap = ASK_GAP_MS, every = Infinity } = {}) {
  const path = `${question}?${new URLSearchParams(parameters)}`;
  if (!answers.has(path)) answers.set(path, { at: 0 });
  const answer = answers.get(path);
  const age = Date.now() - answer.at;
  const isOld = age >= Math.min(every, answer.error ? ASK_AGAIN_AFTER_ERROR_MS : Infinity);
  if (answer.busy || (answer.at && answer.stamp === stamp && !isOld)) return answer;
  Object.assign(answer, { busy: true, stamp });
  pause(Math.max(0, gap - age))
    .then(() => call(path))
    .then(
      (value) => ({ value, error: null }),
      (error) => ({ value: null, error: error.message }),
    )
    .then((outcome) => {
      Object.assign(answer, outcome, { busy: false, at: Date.now() });
      store.redraw();
      if (every < Infinity) setTimeout(store.redraw, every + 1);
    });
  return answer;
}
