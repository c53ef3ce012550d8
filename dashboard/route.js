// Where the reader is. It lives in the address's fragment, so that every view can be bookmarked.

import { store } from "./store.js";

export function route() {
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
  return { path, settings: new URLSearchParams(query) };
}

export const setting = (name) => route().settings.get(name) ?? "";

export const changeSetting = (name, value) => changeSettings({ [name]: value });

export function changeSettings(changes) {
  const { path, settings } = route();
  for (const [name, value] of Object.entries(changes)) {
    if (value) settings.set(name, value);
    else settings.delete(name);
  }
  const query = String(settings);
  history.replaceState(null, "", `#/${path}${query && "?"}${query}`);
  store.redraw();
}

// What the reader has unfolded or asked for on this page.
export const opened = new Map();

export function open(what, value = true) {
  opened.set(what, value);
  store.redraw();
}
