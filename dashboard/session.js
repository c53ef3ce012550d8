// Calls to the server, and on loopback the key that admits them. A shared dashboard has the cookie
// of its proxy instead.

const KEY = "convoy-session-key";
// A little over the server's own limit for an answer.
const PATIENCE_MS = 130000;

let sessionKey = "";

// Some browsers refuse all storage; the session then lasts as long as the page.
function withStorage(action) {
  try {
    return action(localStorage);
  } catch {
    return null;
  }
}

export function recallKey() {
  sessionKey = withStorage((storage) => storage.getItem(KEY)) ?? sessionKey;
}

// An error has the reply's status, if there was one.
export async function call(path, { body, secret = sessionKey, signal } = {}) {
  const headers = { Accept: "application/json", "X-Convoy-Page": "1" };
  if (secret) headers.Authorization = `Bearer ${secret}`;
  const reply = await fetch(`/api/${path}`, {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    headers,
    signal: signal ?? AbortSignal.timeout(PATIENCE_MS),
    credentials: secret ? "omit" : "same-origin",
  }).catch(() => {
    throw new Error("The dashboard's server does not answer.");
  });
  const value = await reply.json().catch(() => null);
  if (reply.ok && value) return value;
  const words = value?.error ?? `The dashboard's server does not answer (HTTP ${reply.status}).`;
  throw Object.assign(new Error(words), { status: reply.status, isOwn: Boolean(value?.error) });
}

export async function signIn(token) {
  try {
    sessionKey = (await call("session", { body: {}, secret: token })).key;
    withStorage((storage) => storage.setItem(KEY, sessionKey));
  } catch {
    // A used address still works in the browser that used it, by the stored key.
  }
}
