// Numbers, times and names as people read them.

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// "45 s", "3 h 20 min": no finer than one would plan by.
export function span(ms) {
  const seconds = Math.max(0, Math.round(ms / 1000));
  const minutes = Math.round(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (seconds < 120) return `${seconds} s`;
  if (!hours) return `${minutes} min`;
  if (hours < 48) return minutes % 60 ? `${hours} h ${minutes % 60} min` : `${hours} h`;
  return hours % 24 ? `${Math.floor(hours / 24)} d ${hours % 24} h` : `${hours / 24} d`;
}

export function relative(instant) {
  const ahead = new Date(instant) - Date.now();
  if (ahead > 0) return `in ${span(ahead)}`;
  return ahead > -5000 ? "just now" : `${span(-ahead)} ago`;
}

const formats = new Map();

function formatOf(parts, timeZone) {
  const key = JSON.stringify([parts, timeZone]);
  if (!formats.has(key))
    formats.set(key, new Intl.DateTimeFormat(undefined, { ...parts, timeZone }));
  return formats.get(key);
}

export const formatted = (instant, parts, timeZone) =>
  formatOf(parts, timeZone).format(new Date(instant));

export const DAY = { weekday: "short", day: "numeric", month: "short" };
export const MOMENT = { ...DAY, hour: "2-digit", minute: "2-digit", hourCycle: "h23" };

export const between = ({ start, end }, zone) =>
  end
    ? formatOf(MOMENT, zone).formatRange(start, end)
    : `from ${formatted(start, MOMENT, zone)} on`;

const SHORTER = {
  __proto__: null,
  NoHealthAssessment: "Not assessed",
  NotApplied: "No health yet",
};

// "WaitingForWaveHealth" becomes "Waiting for wave health".
export const spaced = (reason = "") =>
  SHORTER[reason] ??
  reason.replace(
    /(?<=[a-z])[A-Z](?=[a-z])|(?<=[a-z])(?=[A-Z])/g,
    (letter) => ` ${letter.toLowerCase()}`,
  );

export const shortRevision = (revision = "") =>
  revision.replace(/(sha\d+:)?\b([0-9a-f]{7})[0-9a-f]{5,}\b/g, "$2");

// As one word for a shell, whatever the cluster has called it.
export const quoted = (word) =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${String(word).replaceAll("'", "'\\''")}'`;

export const runs = ({ running, partly }) =>
  running
    ? `${shortRevision(running)}${partly ? ", partly replaced" : ""}`
    : partly
      ? "partly deployed"
      : "nothing deployed";
