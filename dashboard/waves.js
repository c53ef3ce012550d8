// A Release's last sync: its waves on one axis of time.

import { h } from "./dom.js";
import * as ui from "./parts.js";
import { counted, span } from "./words.js";

const HOOK_STATES = { Succeeded: "ready", Failed: "failed" };

function waveSummary(wave) {
  if (wave.state === "Failed" || wave.state === "TimedOut") return ["failed", wave.state];
  return wave.state === "InProgress" ? ["moving", wave.state] : ["ready", "Applied"];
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

function drawWave(wave, bar) {
  const [state, word] = waveSummary(wave);
  const count = wave.resources ?? 0;
  const tally =
    "readyResources" in wave
      ? `${wave.readyResources} of ${count} healthy`
      : counted(count, "object");
  return h(
    `li.${state}`,
    { key: `wave ${wave.number}` },
    h(
      "div.line",
      h("b", `Wave ${wave.number}`),
      ui.badge(state, word),
      h(wave.healthy === false ? "span.tinted.waiting" : "span.faint", tally),
    ),
    h(
      "div.lapse",
      h("div.track", bar && h("span", { vars: bar.vars })),
      h("span.faint", bar?.words),
    ),
    wave.message && h(`p.message.cause.${state === "failed" ? state : "waiting"}`, wave.message),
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

export function timeline(release) {
  const { waves = [], waveCount = 0 } = release.status ?? {};
  const last = waves.at(-1);
  if (!last) return [ui.note("No wave has started."), hooks(release.status?.hooks)];
  const unfinished = last.state === "InProgress" || waves.length < waveCount;
  const times = extents(waves, unfinished && release.summary.sync.state !== "failed");
  const length = Math.max(times.at(-1).end - times[0].start, 1);
  const bars = times.map(({ start, end }) => ({
    vars: { from: (start - times[0].start) / length || 0, share: (end - start) / length || 0 },
    words: end - start >= 1000 ? span(end - start) : "< 1 s",
  }));
  const left = waveCount - waves.length;
  return [
    h(
      "ol.chain.waves",
      waves.map((wave, i) => drawWave(wave, bars[i])),
    ),
    left > 0 && ui.note(`${counted(left, "more wave")} to come.`),
    hooks(release.status.hooks),
  ];
}
