// The watched objects, the answers to questions about them, and the session that fetches both.

const KEY = "convoy-session-key";
const RETRY_MS = 2000;
const ASK_GAP_MS = 1000;
const ASK_AGAIN_AFTER_ERROR_MS = 15000;

export const store = {
  link: "connecting", // or live, lost, refused
  about: {},
  objects: new Map(), // by "KIND/NAMESPACE/NAME"; each has that `key`, and an `edition`
  watches: new Map(), // by kind
  editions: {}, // by kind: rises with each change of any of its objects
  redraw() {},
};

let sessionKey = "";
let edition = 0;
const lists = new Map();
const answers = new Map();

// Some browsers refuse all storage; the session then lasts as long as the page.
function withStorage(action) {
  try {
    return action(localStorage);
  } catch {
    return null;
  }
}

async function call(path, { method = "GET", secret = sessionKey, signal } = {}) {
  const headers = { Authorization: `Bearer ${secret}` };
  const reply = await fetch(`/api/${path}`, { method, headers, signal, credentials: "omit" });
  const body = await reply.json().catch(() => ({ error: `convoy answered ${reply.status}` }));
  if (!reply.ok) throw Object.assign(new Error(body.error), { status: reply.status });
  return body;
}

export async function signIn(token) {
  try {
    sessionKey = (await call("session", { method: "POST", secret: token })).key;
    withStorage((storage) => storage.setItem(KEY, sessionKey));
  } catch {
    // A used address still works in the browser that used it, by the stored key.
  }
}

function take({ whole, changes }) {
  if (whole) {
    store.objects.clear();
    lists.clear();
  }
  for (const [key, value] of Object.entries(changes)) {
    const kind = key.split("/")[0];
    if (kind === "Watch") store.watches.set(value.kind, value);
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
    await new Promise((resolve) =>
      document.addEventListener("visibilitychange", resolve, { once: true }),
    );
  }
}

async function changesSince(position) {
  const leaving = new AbortController();
  const leave = () => document.hidden && position && leaving.abort();
  document.addEventListener("visibilitychange", leave);
  try {
    return await call(`changes?since=${position}`, { signal: leaving.signal });
  } finally {
    document.removeEventListener("visibilitychange", leave);
  }
}

export async function follow() {
  let position = 0;
  for (;;) {
    try {
      if (!position) sessionKey = withStorage((storage) => storage.getItem(KEY)) ?? sessionKey;
      const [news, about] = await Promise.all([
        changesSince(position),
        position ? store.about : call("about"),
      ]);
      store.about = about;
      take(news);
      position = news.position;
      store.link = "live";
      store.redraw();
    } catch (error) {
      if (error.name !== "AbortError") {
        position = 0;
        store.link = error.status === 401 ? "refused" : "lost";
        store.redraw();
        await pause(RETRY_MS);
      }
    }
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

// The last answer, as {value, error, busy}. It is asked for again when the stamp differs.
export function ask(question, parameters, stamp) {
  const path = `${question}?${new URLSearchParams(parameters)}`;
  if (!answers.has(path)) answers.set(path, { at: 0 });
  const answer = answers.get(path);
  const age = Date.now() - answer.at;
  const retries = answer.error && age > ASK_AGAIN_AFTER_ERROR_MS;
  if (answer.busy || (answer.at && answer.stamp === stamp && !retries)) return answer;
  Object.assign(answer, { busy: true, stamp });
  pause(Math.max(0, ASK_GAP_MS - age))
    .then(() => call(path))
    .then(
      (value) => ({ value, error: null }),
      (error) => ({ value: null, error: error.message }),
    )
    .then((outcome) => {
      Object.assign(answer, outcome, { busy: false, at: Date.now() });
      store.redraw();
    });
  return answer;
}

export const forgetAnswers = () => answers.clear();
