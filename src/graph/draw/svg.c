#include "graph/draw/svg.h"

#include "base/str.h"

enum { FONT_SIZE = 12, TITLE_SIZE = 16, LONGEST_HEAD = 100 };
/* Of a character in a monospaced font, in font sizes. */
#define ADVANCE 0.61

void svg_escape(Buf *out, const char *text)
{
    AUTO_FREE char *clean = xstrdup(text);
    str_make_printable(clean);
    for (const char *at = clean; *at; at++) {
        if (strchr("<>&\"'", *at)) {
            buf_addf(out, "&#%d;", *at);
        } else if (str_starts(at, "\xef\xbf\xbe") || str_starts(at, "\xef\xbf\xbf")) {
            buf_adds(out, "?"); /* XML has no place for these two */
            at += 2;
        } else {
            buf_add(out, *at == '\n' || *at == '\t' ? " " : at, 1);
        }
    }
}

/* Gives the bytes of the first `most` columns. Characters of three bytes or more count as wide. */
static size_t fit(const char *text, size_t most, size_t *columns)
{
    size_t len = 0;
    for (*columns = 0; text[len]; len++) {
        unsigned char byte = (unsigned char)text[len];
        if ((byte & 0xc0) == 0x80)
            continue;
        if (most && *columns >= most)
            break;
        *columns += byte >= 0xe3 ? 2 : 1;
    }
    return len;
}

double svg_text_width(const char *text, size_t most)
{
    size_t columns, len = fit(text, most, &columns);
    return (double)(columns + (text[len] != '\0')) * FONT_SIZE * ADVANCE;
}

void svg_text(Buf *out, double x, double y, SvgFont font, const char *text)
{
    size_t columns, len = fit(text, font.most, &columns);
    AUTO_FREE char *shown = xstrndup(text, len);
    buf_addf(out, "<text x=\"%.1f\" y=\"%.1f\" fill=\"%s\"%s", x, y + FONT_SIZE / 3.0, font.colour,
             font.bold ? " font-weight=\"bold\"" : "");
    if (font.anchor)
        buf_addf(out, " text-anchor=\"%s\"", font.anchor);
    buf_adds(out, ">");
    svg_escape(out, shown);
    if (text[len]) {
        buf_adds(out, "\u2026<title>");
        svg_escape(out, text);
        buf_adds(out, "</title>");
    }
    buf_adds(out, "</text>\n");
}

void svg_rect(Buf *out, double x, double y, double width, double height, const char *colour,
              double opacity)
{
    buf_addf(out,
             "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\" "
             "fill-opacity=\"%g\"/>\n",
             x, y, width, height, colour, opacity);
}

void svg_line(Buf *out, double x1, double y1, double x2, double y2, const char *colour)
{
    buf_addf(out, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"%s\"/>\n", x1, y1, x2, y2, colour);
}

double svg_head_width(const char *title, const char *subtitle)
{
    return 2 * SVG_MARGIN + MAX(svg_text_width(title, LONGEST_HEAD) * TITLE_SIZE / FONT_SIZE,
                                svg_text_width(subtitle, LONGEST_HEAD));
}

void svg_begin(Buf *out, double width, double height, const char *title, const char *subtitle)
{
    buf_addf(
        out,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" width=\"%.0f\" height=\"%.0f\" "
        "viewBox=\"0 0 %.0f %.0f\" font-size=\"%d\" "
        "font-family=\"ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace\">\n<title>",
        width, height, width, height, FONT_SIZE);
    svg_escape(out, title);
    buf_addf(
        out,
        "</title>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n<g font-size=\"%d\">",
        TITLE_SIZE);
    svg_text(out, SVG_MARGIN, 30, (SvgFont){SVG_INK, LONGEST_HEAD, .bold = true}, title);
    buf_adds(out, "</g>\n");
    svg_text(out, SVG_MARGIN, 52, (SvgFont){SVG_FAINT, .most = LONGEST_HEAD}, subtitle);
}

void svg_end(Buf *out)
{
    buf_adds(out, "</svg>\n");
}
