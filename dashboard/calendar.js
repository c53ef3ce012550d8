// Seven days of windows and freezes, a row for each schedule.

import { LACKS_CLUSTER, band, freezeLines, legend, place } from "./band.js";
import { h } from "./dom.js";
import * as ui from "./parts.js";
import { changeSetting, setting } from "./route.js";
import { ask, editionOf, subjectOf } from "./store.js";
import { DAY, between, formatted } from "./words.js";

const KINDS = ["Cluster", "Fleet", "Release", "NodeGroup"];
const FURTHEST_WEEK = 52;
const OWNERS_AT_FIRST = 4;
const ROWS_AT_FIRST = 60;
const WINDOWS_NAMED = 3;
const EVERY_MS = 20000;
const GAP_MS = 1000;

function askWeek(subject, week, stamp) {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return ask("calendar", { ...subject, zone, week }, stamp, { every: EVERY_MS, gap: GAP_MS });
}

function present({ isOpen, next, lastStart, pauses, error }) {
  if (error) return h("p.message.tinted.failed", error);
  if (pauses.length) {
    const line = ({ kind, name, reason }) =>
      h("span.faint", `${kind} ${name} is paused${reason ? `: ${reason}` : ""}`);
    return h("div.line", ui.badge("waiting", "Paused"), pauses.map(line));
  }
  const at = isOpen ? lastStart : next.start;
  const verb = !isOpen ? "opens " : lastStart === next.end ? "closes " : "its timeout fits until ";
  return h(
    "div.line",
    isOpen ? ui.badge("ready", "Open") : ui.badge("idle", "Closed"),
    h("span.faint", at ? [verb, ui.time(at)] : isOpen ? "always" : "for good"),
  );
}

function owners(keys) {
  const [shown, more] = ui.some(keys[0], keys, OWNERS_AT_FIRST);
  const link = (key) => h("b", { title: key }, ui.nameLink(key));
  return h("div.line", h("span.kind", keys[0].split("/")[0]), shown.map(link), more);
}

function drawRow(row, { days, zone }, withOwners) {
  const axis = { from: days[0].start, to: days.at(-1).end, zone };
  const coming = (row.open ?? []).filter(
    ({ start, end }) => start > Math.max(Date.now(), axis.from) && end < axis.to,
  );
  const named = coming.slice(0, withOwners ? WINDOWS_NAMED : 1).map((each) => between(each, zone));
  const midnights = days
    .slice(1)
    .map(({ start }) => h("i.midnight", { vars: place(axis, start, start) }));
  return h(
    "div.week-row",
    { key: row.owners[0], "data-paused": row.pauses.length > 0 },
    h("div.who", withOwners && owners(row.owners), present(row)),
    h(
      "div",
      band(row, axis, midnights),
      named.length > 0 &&
        h(
          "p.faint",
          h("span.swatch.window"),
          named.join("; "),
          coming.length > named.length && "; …",
        ),
      freezeLines(row, zone),
      row.lacksCluster && h("p.faint", LACKS_CLUSTER),
      row.cut &&
        h("p.faint", "This schedule changes too often to be drawn to the end of the week."),
    ),
  );
}

function drawWeek(week, withOwners) {
  const day = ({ start, end }) =>
    h(
      start <= Date.now() && Date.now() < end ? "span.today" : "span",
      { vars: { share: end - start }, title: formatted(start, DAY, week.zone) },
      formatted(start, { weekday: "short" }, week.zone),
      h("b", formatted(start, { day: "numeric" }, week.zone)),
    );
  const [rows, more] = ui.some("schedules", week.rows, ROWS_AT_FIRST);
  return h(
    withOwners ? "div.calendar" : "div.calendar.single",
    h("div.week-row.heading", h("div"), h("div.days", week.days.map(day))),
    rows.map((row) => drawRow(row, week, withOwners)),
    more,
  );
}

// For the page of one object, unless nothing ever holds it.
export function windowCard(object) {
  const answer = askWeek(
    subjectOf(object),
    0,
    [object.edition, editionOf("Cluster", "Fleet")].join(),
  );
  const [row] = answer.value?.rows ?? [];
  const isFree = row?.isOpen && !row.next.end && !row.pauses.length && !row.frozen.length;
  if (isFree || (!row && !answer.error)) return null;
  return ui.card(
    "Windows",
    answer.value?.zone,
    ui.answered(answer, (week) => drawWeek(week, false)),
  );
}

export function calendarPage() {
  const week = Math.min(Math.max(parseInt(setting("week"), 10) || 0, 0), FURTHEST_WEEK);
  const answer = askWeek({}, week, editionOf(...KINDS));
  const step = (label, to) => {
    const isPossible = to >= 0 && to <= FURTHEST_WEEK && to !== week;
    const onclick = () => isPossible && changeSetting("week", to);
    return h("button", { onclick, "aria-disabled": String(!isPossible) }, label);
  };
  const draw = (found) => {
    const { days, zone, rows } = found;
    if (!rows.length)
      return ui.none(
        ["Cluster"],
        "No schedules",
        "Clusters, NodeGroups and Releases with windows of their own appear here.",
      );
    const title = `${formatted(days[0].start, DAY, zone)} to ${formatted(days.at(-1).start, DAY, zone)}`;
    return ui.card(
      title,
      legend([
        ["window", "open"],
        ["freeze", "frozen"],
        ["closed", "closed"],
        [null, zone],
      ]),
      drawWeek(found, true),
    );
  };
  return [
    ui.pageHead(
      "Calendar",
      "When changes may start. A Release without a row of its own follows its Cluster.",
      h("div.line", step("Earlier", week - 1), step("Today", 0), step("Later", week + 1)),
    ),
    ui.watchNotices(KINDS),
    ui.answered(answer, draw),
  ];
}
