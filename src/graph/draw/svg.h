/* The pieces of the pictures. They use no script, style sheet or id, so a page may inline several.
 */
#pragma once

#include "base/buf.h"

#define SVG_INK "#1f2933"
#define SVG_FAINT "#616e7c"
#define SVG_RULE "#d9dee4"
#define SVG_GREEN "#1a7f4b"
#define SVG_AMBER "#b36200"
#define SVG_RED "#c62f3b"
#define SVG_BLUE "#2160c4"
#define SVG_PURPLE "#8250c8"

enum { SVG_MARGIN = 24, SVG_HEAD = 76 };

/* Opens the picture, with the title and subtitle above SVG_HEAD; svg_end closes it. */
void svg_begin(Buf *out, double width, double height, const char *title, const char *subtitle);
void svg_end(Buf *out);
/* The width that the head needs. */
double svg_head_width(const char *title, const char *subtitle);

typedef struct {
    const char *colour;
    size_t most; /* characters; what is cut shows as a tooltip. 0 for no limit */
    bool bold;
    const char *anchor; /* "middle" or "end"; NULL for the start */
} SvgFont;

/* One line, centred on y. Any bytes may be given. */
void svg_text(Buf *out, double x, double y, SvgFont font, const char *text);
/* An estimate on the wide side. */
double svg_text_width(const char *text, size_t most);
void svg_escape(Buf *out, const char *text);
void svg_rect(Buf *out, double x, double y, double width, double height, const char *colour,
              double opacity);
void svg_line(Buf *out, double x1, double y1, double x2, double y2, const char *colour);
