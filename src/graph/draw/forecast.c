#include "graph/draw/draw.h"
#include "graph/draw/svg.h"
#include "graph/model/wording.h"

enum { LEFT = 72, PLOT_WIDTH = 720, PLOT_HEIGHT = 180, HEADING = 28, AXIS = 52 };
enum { LEGEND_X = LEFT + PLOT_WIDTH + 24, LEGEND_ROW = 20, LONGEST_VERSION = 40 };
enum { MOST_IN_LEGEND = PLOT_HEIGHT / LEGEND_ROW, LAST = FORECAST_SAMPLES - 1 };

static double x_of(size_t sample)
{
    return LEFT + (double)sample * PLOT_WIDTH / LAST;
}

static double y_of(double top, double fraction)
{
    return top + (1 - fraction) * PLOT_HEIGHT;
}

/* A version has one colour in both plots; the newest gets the first. */
static const char *colour_of(const Forecast *forecast, const char *version)
{
    static const char *const colours[] = {"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9",
                                          "#d55e00", "#8250c8", "#7b8794", "#b8a800"};
    size_t rank = 0;
    for (size_t i = forecast->share_count; i-- > 0; rank++)
        if (str_eq(forecast->shares[i].version, version))
            return colours[rank % COUNT(colours)];
    for (size_t i = forecast->level_count;
         i-- > 0 && !str_eq(forecast->levels[i].version, version);)
        rank++;
    return colours[rank % COUNT(colours)];
}

static void draw_time_axis(const Forecast *forecast, double y, Buf *out)
{
    bool seconds = (forecast->times[FORECAST_STRIDE] - forecast->times[0]) < 60;
    TimeText day = {""};
    for (size_t i = 0; i <= LAST; i += FORECAST_STRIDE) {
        svg_line(out, x_of(i), y, x_of(i), y + 4, SVG_FAINT);
        if (i / FORECAST_STRIDE % 2)
            continue;
        TimeText text = time_text(forecast->times[i] * SECOND);
        char *clock = strchr(text.text, 'T');
        if (!clock)
            continue;
        *clock++ = '\0';
        clock[seconds ? strlen("00:00:00") : strlen("00:00")] = '\0';
        svg_text(out, x_of(i), y + 14, (SvgFont){SVG_FAINT, .anchor = "middle"}, clock);
        if (!str_eq(day.text, text.text))
            svg_text(out, x_of(i), y + 30, (SvgFont){SVG_FAINT, .anchor = "middle"}, text.text);
        day = text;
    }
}

static void draw_frame(const Forecast *forecast, double top, const char *heading, Buf *out)
{
    svg_text(out, SVG_MARGIN, top - HEADING / 2.0 - 4, (SvgFont){SVG_INK, .bold = true}, heading);
    for (int quarter = 0; quarter <= 4; quarter++) {
        double y = y_of(top, quarter / 4.0);
        svg_line(out, LEFT, y, LEFT + PLOT_WIDTH, y, quarter ? SVG_RULE : SVG_FAINT);
        svg_text(out, LEFT - 8, y, (SvgFont){SVG_FAINT, .anchor = "end"},
                 percent_text(quarter / 4.0).text);
    }
    draw_time_axis(forecast, top + PLOT_HEIGHT, out);
}

/* Gives its right edge. */
static double draw_legend(const Forecast *forecast, const ForecastSeries *series, size_t count,
                          double top, Buf *out)
{
    double widest = 0;
    for (size_t row = 0; row < MIN(count, MOST_IN_LEGEND); row++) {
        double y = top + ((double)row + 0.5) * LEGEND_ROW;
        bool rest = row + 1 == MOST_IN_LEGEND && count > MOST_IN_LEGEND;
        AUTO_FREE char *label =
            rest ? xasprintf("%zu older", count - row) : xstrdup(series[count - 1 - row].version);
        if (!rest)
            svg_rect(out, LEGEND_X, y - 6, 12, 12, colour_of(forecast, label), 1);
        svg_text(out, LEGEND_X + 18, y, (SvgFont){SVG_INK, .most = LONGEST_VERSION}, label);
        widest = MAX(widest, svg_text_width(label, LONGEST_VERSION));
    }
    return LEGEND_X + 18 + widest;
}

static void draw_pauses(const ForecastSeries *series, double top, Buf *out)
{
    for (size_t begin = 0, end; begin < LAST; begin = end + 1) {
        for (end = begin; end < LAST && series->values[end] < 0;)
            end++;
        double width = x_of(end) - x_of(begin);
        if (end > begin)
            svg_rect(out, x_of(begin), top, width, PLOT_HEIGHT, SVG_RED, 0.1);
        if (width > svg_text_width("paused", 0))
            svg_text(out, x_of(begin) + width / 2, top + 12, (SvgFont){SVG_RED, .anchor = "middle"},
                     "paused");
    }
}

static void draw_level(const ForecastSeries *series, const char *colour, double top, Buf *out)
{
    draw_pauses(series, top, out);
    buf_adds(out, "<path d=\"");
    for (size_t i = 0; i <= LAST; i++)
        if (series->values[i] >= 0)
            buf_addf(out, "%c%.1f %.1f", i && series->values[i - 1] >= 0 ? 'L' : 'M', x_of(i),
                     y_of(top, series->values[i]));
    buf_addf(out,
             "\" fill=\"none\" stroke=\"%s\" stroke-width=\"2.5\" stroke-linejoin=\"round\"/>\n",
             colour);
}

/* Newest at the bottom, so that its top edge repeats the rollout's curve. */
static void draw_shares(const Forecast *forecast, double top, Buf *out)
{
    double below[FORECAST_SAMPLES] = {0};
    for (size_t i = forecast->share_count; i-- > 0;) {
        const ForecastSeries *series = &forecast->shares[i];
        buf_adds(out, "<path d=\"");
        for (size_t j = FORECAST_SAMPLES; j-- > 0;)
            buf_addf(out, "%c%.1f %.1f", j == LAST ? 'M' : 'L', x_of(j), y_of(top, below[j]));
        for (size_t j = 0; j <= LAST; j++) {
            below[j] += series->values[j];
            buf_addf(out, "L%.1f %.1f", x_of(j), y_of(top, below[j]));
        }
        buf_addf(out, "z\" fill=\"%s\" fill-opacity=\"0.85\"><title>",
                 colour_of(forecast, series->version));
        svg_escape(out, series->version);
        buf_adds(out, "</title></path>\n");
    }
}

void draw_forecast_svg(const Forecast *forecast, const char *title, Buf *out)
{
    AUTO_BUF Buf body = {0};
    double top = SVG_HEAD + HEADING, right = 0;
    if (forecast->level_count > 0) {
        draw_frame(forecast, top, "Clients that are offered the release", &body);
        for (size_t i = 0; i < forecast->level_count; i++)
            draw_level(&forecast->levels[i], colour_of(forecast, forecast->levels[i].version), top,
                       &body);
        right = draw_legend(forecast, forecast->levels, forecast->level_count, top, &body);
        top += PLOT_HEIGHT + AXIS + HEADING;
    }
    draw_frame(forecast, top, "Clients that run the version", &body);
    draw_shares(forecast, top, &body);
    double legend_right =
        draw_legend(forecast, forecast->shares, forecast->share_count, top, &body);
    AUTO_FREE char *subtitle =
        xasprintf("%s from %s; times are UTC",
                  duration_text((forecast->times[LAST] - forecast->times[0]) * SECOND).text,
                  epoch_text(forecast->times[0]).text);
    double width = MAX(MAX(right, legend_right) + SVG_MARGIN, svg_head_width(title, subtitle));
    svg_begin(out, width, top + PLOT_HEIGHT + AXIS, title, subtitle);
    buf_adds(out, buf_text(&body));
    svg_end(out);
}
