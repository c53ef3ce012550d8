// Whether the page can be believed, as a word for the top bar and a notice above the page.

import { h } from "./dom.js";
import * as ui from "./parts.js";
import { store } from "./store.js";

const trouble = (word, ...notice) => ({
  state: "failed",
  word,
  notice: h("p.notice.failed", { role: "alert" }, notice),
});

export function liveness() {
  const { link, failure, pulse, heardAt } = store;
  if (link === "connecting") return { state: "idle", word: "Connecting" };
  if (link === "refused") return { state: "idle", word: "Signed out" };
  if (link === "lost") {
    const words = ui.sentence(failure.message);
    return trouble("Offline", words, heardAt > 0 && [" This was true ", ui.time(heardAt), "."]);
  }
  if (pulse.server)
    return trouble("Stale", "The API server does not answer, so this may be old: ", pulse.server);
  if (pulse.controller === "silent")
    return trouble(
      "Stale",
      "The controller has stopped, so nothing is deployed and health is not followed. It last ",
      ["renewed its Lease ", ui.time(pulse.since), "."],
    );
  const hasFailed = [...store.watches.values()].some(({ state }) => state === "failed");
  return hasFailed ? { state: "failed", word: "Stale" } : { state: "ready", word: "Live" };
}

// What the proxy refuses comes without words of the server's own.
export function signedOut() {
  const { status, message, isOwn } = store.failure;
  const again = h("button", { onclick: () => location.reload() }, "Sign in again");
  if (status === 403) return ui.empty("You are refused", ui.sentence(message));
  if (!isOwn) return ui.empty("Your session has ended", again);
  return ui.empty("This browser is not signed in", ui.sentence(message));
}
