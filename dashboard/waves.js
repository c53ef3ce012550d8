// A Release's last sync: its waves on one axis of time, each with its objects.

import { h } from "./dom.js";
import * as ui from "./parts.js";
import { counted, spaced, span } from "./words.js";

const OBJECTS_AT_FIRST = 8;
const HEALTH_STATES = { Healthy: "ready", Progressing: "moving", Degraded: "failed" };
const HOOK_STATES = { Succeeded: "ready", Failed: "failed" };

function waveSummary(wave, objects) {
  if (!wave.state) return ["idle", "NotStarted"];
  if (wave.state === "Failed" || wave.state === "TimedOut") return ["failed", wave.state];
  if (wave.state === "InProgress") return ["moving", wave.state];
  if (wave.healthy !== false) return ["ready", wave.healthy ? "Healthy" : "Applied"];
  return objects.some(({ health }) => health === "Degraded")
    ? ["failed", "Degraded"]
    : ["waiting", "NotHealthy"];
}

function objectSummary({ state, health }) {
  if (state !== "Synced") return [state === "Pending" ? "idle" : "waiting", state];
  return health ? [HEALTH_STATES[health] ?? "waiting", health] : ["ready", state];
}

function objectList(wave, objects) {
  const isWell = (object) => objectSummary(object)[0] === "ready";
  const ordered = [...objects].sort((a, b) => isWell(a) - isWell(b));
  const [shown, more] = ui.some(`wave ${wave.number}`, ordered, OBJECTS_AT_FIRST);
  const draw = (object) => {
    const [state, word] = wave.state ? objectSummary(object) : ["idle", ""];
    const cause =
      wave.state && state !== "ready" && !wave.message?.includes(object.message) && object.message;
    return h(
      "li",
      { title: object.object },
      ui.icon(state),
      h("span.faint", object.kind),
      h("span", object.name),
      h(state === "ready" ? "span.unseen" : `span.tinted.${state}`, spaced(word)),
      cause && h("p.message", cause),
    );
  };
  return objects.length > 0 && [h("ul.objects", shown.map(draw)), more];
}

// A wave lasts until the next begins, as that is how long its gate took to open.
function extents(waves, isUnderWay) {
  return waves.map((wave, i) => {
    const start = Date.parse(wave.startedAt);
    const end =
      waves[i + 1]?.startedAt ?? (isUnderWay ? null : (wave.completedAt ?? wave.startedAt));
    return { start, end: Math.max(start, end ? Date.parse(end) : Date.now()) };
  });
}

function drawWave(wave, objects, bar) {
  const [state, word] = waveSummary(wave, objects);
  const count = wave.resources ?? objects.length;
  const tally =
    "readyResources" in wave
      ? `${wave.readyResources} of ${count} ready`
      : counted(count, "object");
  return h(
    `li.${state}`,
    { key: `wave ${wave.number}` },
    h("div.line", h("b", `Wave ${wave.number}`), ui.badge(state, word), h("span.faint", tally)),
    h(
      "div.lapse",
      h("div.track", bar && h("span", { vars: bar.vars })),
      h("span.faint", bar?.words),
    ),
    wave.message && h("p.message.cause", wave.message),
    objectList(wave, objects),
  );
}

function hooks(all = []) {
  const draw = ({ object, point, state, startedAt, message }) => [
    [object, message && h("p.message", message)],
    point,
    ui.badge(HOOK_STATES[state] ?? "moving", state),
    ui.time(startedAt),
  ];
  return all.length > 0 && ui.table(["Hook", "Point", "State", "Started"], all.map(draw));
}

// record is the answer with its objects, which may not be there yet.
export function timeline(release, record) {
  const { waves = [], waveCount = 0 } = release.status ?? {};
  const objects = (record?.objects ?? []).filter(({ state }) => state !== "Orphaned");
  const last = waves.at(-1);
  if (!last) return [ui.note("No wave has started."), hooks(release.status?.hooks)];
  const unfinished = last.state === "InProgress" || waves.length < waveCount;
  const times = extents(waves, unfinished && release.summary.state !== "failed");
  const length = Math.max(times.at(-1).end - times[0].start, 1);
  const bars = times.map(({ start, end }) => ({
    vars: { from: (start - times[0].start) / length || 0, share: (end - start) / length || 0 },
    words: end - start >= 1000 ? span(end - start) : "< 1 s",
  }));
  const later = [...new Set(objects.map(({ wave }) => wave))].filter(
    (number) => number > last.number,
  );
  const all = [...waves, ...later.sort((a, b) => a - b).map((number) => ({ number }))];
  const draw = (wave, i) =>
    drawWave(
      wave,
      objects.filter((object) => object.wave === wave.number),
      bars[i],
    );
  return [
    h("ol.chain.waves", all.map(draw)),
    waveCount > all.length && ui.note(`${counted(waveCount - all.length, "more wave")} to come.`),
    record?.objectsMissing && ui.note(`The objects are not listed: ${record.objectsMissing}.`),
    hooks(release.status.hooks),
  ];
}
