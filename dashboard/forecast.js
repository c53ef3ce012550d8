// A Fleet's rollout on one axis of time: when each Cluster starts and ends, among its windows.

import { LACKS_CLUSTER, band, freezeLines, legend, place } from "./band.js";
import { h } from "./dom.js";
import * as ui from "./parts.js";
import { ask, byText, editionOf, subjectOf } from "./store.js";
import { MOMENT, counted, formatted, span, spaced } from "./words.js";

const ROWS_AT_FIRST = 30;
const TICKS = 4;
const EVERY_MS = 30000;
const GAP_MS = 2000;
const ASSUMPTIONS = { approval: "it is approved in time", query: "the query passes" };

function outlook({ startsAt, endsAt, underWay, waitsFor, after, assumes = [] }) {
  if (!startsAt) return `No time can be told: ${waitsFor ?? spaced(after)}`;
  const length = Date.parse(endsAt) - Date.parse(startsAt);
  const isLate = underWay && Date.parse(endsAt) < Date.now() + 1000;
  return [
    `${underWay ? "Began" : "Starts"} ${formatted(startsAt, MOMENT)}`,
    isLate ? "and is not ready yet" : length >= 1000 && `takes about ${span(length)}`,
    assumes.length > 0 && `if ${assumes.map((each) => ASSUMPTIONS[each]).join(" and ")}`,
    waitsFor,
  ]
    .filter(Boolean)
    .join(", ");
}

function drawRow(row, forecast, hasTemplates) {
  const { key, cluster, template, stage, startsAt, endsAt, lacksCluster } = row;
  const schedule = forecast.schedules[row.schedule];
  const vars = startsAt && place(forecast, Date.parse(startsAt), Date.parse(endsAt ?? startsAt));
  return h(
    "div.week-row",
    { key },
    h(
      "div.line",
      h("b", ui.nameLink(key, cluster)),
      stage && h("span.kind", stage),
      hasTemplates && h("span.faint", template),
    ),
    h(
      "div",
      band(schedule, forecast, vars && h("i.run", { key: "run", vars })),
      h("p.faint", outlook(row)),
      freezeLines(schedule),
      lacksCluster && h("p.faint", LACKS_CLUSTER),
    ),
  );
}

function drawForecast(forecast) {
  const { from, to, rows, done, assumptions } = forecast;
  const start = ({ startsAt }) => startsAt ?? "never";
  const ordered = [...rows].sort((a, b) => byText(start(a), start(b)) || byText(a.key, b.key));
  const [shown, more] = ui.some("forecast", ordered, ROWS_AT_FIRST);
  const hasTemplates = rows.some(({ template }) => template !== rows[0].template);
  const tick = (_, i) => h("span", formatted(from + ((to - from) * i) / TICKS, MOMENT));
  const remarks = [
    done > 0 && `${counted(done, "Release")} with nothing left to do.`,
    ...assumptions,
  ];
  return h(
    "div.forecast",
    rows.length > 0 &&
      h("div.week-row.heading", h("div"), h("div.ticks", Array.from({ length: TICKS }, tick))),
    shown.map((row) => drawRow(row, forecast, hasTemplates)),
    more,
    remarks.some(Boolean) && ui.note(remarks.filter(Boolean).join(" ")),
  );
}

export function forecastCard(fleet) {
  const stamp = editionOf("Release", "Cluster", "Fleet");
  const answer = ask("forecast", subjectOf(fleet), stamp, { every: EVERY_MS, gap: GAP_MS });
  const looks = legend([
    ["run", "sync"],
    ["window", "open"],
    ["freeze", "frozen"],
  ]);
  return ui.card("Forecast", h("div.forecast", looks), ui.answered(answer, drawForecast));
}
