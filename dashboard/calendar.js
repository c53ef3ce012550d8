// Seven days of windows and freezes, a row for each schedule.

import { h } from "./dom.js";
import { clusterKey } from "./fleet.js";
import * as ui from "./parts.js";
import { changeSetting, setting } from "./route.js";
import { ask, editionOf, store, subjectOf } from "./store.js";
import { DAY, MOMENT, formatted, relative } from "./words.js";

const KINDS = ["Cluster", "Release", "NodeGroup"];
const FURTHEST_WEEK = 52;
const OWNERS_AT_FIRST = 4;
const ROWS_AT_FIRST = 60;
const MINUTE_MS = 60000;

function askWeek(subject, week, stamp) {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return ask(
    "calendar",
    { ...subject, zone, week },
    `${stamp} ${Math.floor(Date.now() / MINUTE_MS)}`,
  );
}

function present({ isOpen, next, owners, error }, zone) {
  if (error) return h("p.message.tinted.failed", error);
  if (owners.every((key) => store.objects.get(key)?.spec?.paused))
    return ui.badge("waiting", "Paused");
  const at = isOpen ? next.end : next.start;
  const never = isOpen ? "always" : "for good";
  const words = at ? `${isOpen ? "closes" : "opens"} ${relative(at)}` : never;
  return h(
    "div.line",
    isOpen ? ui.badge("ready", "Open") : ui.badge("idle", "Closed"),
    h("span.faint", { title: at && formatted(at, MOMENT, zone) }, words),
  );
}

function owners(keys) {
  const [shown, more] = ui.some(keys[0], keys, OWNERS_AT_FIRST);
  const link = (key) => h("b", { title: key }, ui.nameLink(key));
  return h("div.line", h("span.kind", keys[0].split("/")[0]), shown.map(link), more);
}

function drawRow(row, { days, zone }, withOwners) {
  const [from, to] = [days[0].start, days.at(-1).end];
  const position = (start, end) => ({
    from: (start - from) / (to - from),
    share: (end - start) / (to - from),
  });
  const words = ({ start, end }) =>
    `${formatted(start, MOMENT, zone)} to ${formatted(end, MOMENT, zone)}`;
  const stretch = (look, name) => (each) =>
    h(`span.${look}`, { vars: position(each.start, each.end), title: `${name}: ${words(each)}` });
  const { open = [], frozen = [] } = row;
  const now = Date.now();
  const label = `Open ${open.slice(0, 14).map(words).join("; ") || "at no time"}`;
  const freezes = frozen
    .slice(0, 3)
    .map((each) =>
      h("p.faint", h("span.swatch.freeze"), h("b", each.reason ?? "Frozen"), ` ${words(each)}`),
    );
  return h(
    "div.week-row",
    { key: row.owners[0] },
    h("div.who", withOwners && owners(row.owners), present(row, zone)),
    h(
      "div",
      h(
        "div.week",
        { role: "img", "aria-label": label },
        open.map(stretch("window", "Open")),
        frozen.map(stretch("freeze", "Frozen")),
        days.slice(1).map(({ start }) => h("i.midnight", { vars: position(start, start) })),
        from <= now && now < to && h("i.now", { key: "now", vars: position(now, now), title: "Now" }),
      ),
      freezes,
      frozen.length > freezes.length &&
        h("p.faint", `and ${frozen.length - freezes.length} more freezes`),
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

// For the page of one object, if any schedule applies to it.
export function windowCard(object) {
  const cluster = object.kind === "Release" ? store.objects.get(clusterKey(object)) : object;
  const schedules = [
    object.spec?.schedule,
    object.status?.contentSchedule,
    cluster?.spec?.deploymentSchedule,
  ];
  if (!schedules.some(Boolean)) return null;
  const answer = askWeek(subjectOf(object), 0, JSON.stringify(schedules));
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
  const legend = [
    ["window", "open"],
    ["freeze", "frozen"],
    ["closed", "closed"],
  ].map(([look, word]) => h("span", h(`span.swatch.${look}`), word));
  const draw = (found) => {
    const { days, zone, rows } = found;
    if (!rows.length)
      return ui.empty(
        "No schedules",
        "Clusters, NodeGroups and Releases with windows of their own appear here.",
      );
    const title = `${formatted(days[0].start, DAY, zone)} to ${formatted(days.at(-1).start, DAY, zone)}`;
    return ui.card(title, h("div.legend", legend, h("span", zone)), drawWeek(found, true));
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
