#include "base/text.h"

#define ESCAPE '\033'

void text_add(Text *text, Style style, const char *format, ...)
{
    static const char *const codes[] = {
        [BOLD] = "1", [DIM] = "2", [RED] = "31", [GREEN] = "32", [YELLOW] = "33", [CYAN] = "36"};
    va_list args;
    va_start(args, format);
    AUTO_FREE char *piece = xvasprintf(format, args);
    va_end(args);
    str_make_printable(piece);
    if (text->colour && style != PLAIN && *piece)
        buf_addf(&text->buf, "\033[%sm%s\033[0m", codes[style], piece);
    else
        buf_adds(&text->buf, piece);
}

void text_free(Text *text)
{
    buf_free(&text->buf);
}

/* Gives the bytes of the escape or character at text. Asian scripts and emoji are double width. */
static size_t measure_one(const char *text, size_t *width)
{
    unsigned char first = (unsigned char)text[0];
    if (first == ESCAPE) {
        size_t len = strcspn(text, "m");
        *width = 0;
        return len + (text[len] != '\0');
    }
    *width = (first >= 0xe3 && first <= 0xed) || first >= 0xf0 ? 2 : 1;
    size_t len = 1;
    while (((unsigned char)text[len] & 0xc0) == 0x80)
        len++;
    return len;
}

size_t text_width(const char *line)
{
    size_t total = 0;
    for (size_t width = 0; *line; total += width)
        line += measure_one(line, &width);
    return total;
}

size_t text_fit(const char *line, size_t columns)
{
    size_t len = 0;
    while (line[len] && line[len] != '\n') {
        size_t width, bytes = measure_one(line + len, &width);
        if (width > columns)
            break;
        columns -= width;
        len += bytes;
    }
    return len;
}

void text_flatten(char *line)
{
    while ((line = strpbrk(line, "\n\t")))
        *line = ' ';
}

void text_add_wrapped(Text *text, Style style, const char *words, size_t indent, size_t columns)
{
    AUTO_FREE char *printable = xstrdup(words);
    str_make_printable(printable);
    /* Two columns hold any character, so each line makes headway. */
    size_t room = columns == 0 ? SIZE_MAX : columns > indent + 2 ? columns - indent : 2;
    for (const char *rest = printable;;) {
        size_t len = text_fit(rest, room);
        const char *space = rest[len] && rest[len] != '\n' ? memrchr(rest, ' ', len + 1) : NULL;
        if (space && space > rest)
            len = (size_t)(space - rest);
        text_add(text, style, "%.*s", (int)len, rest);
        buf_adds(&text->buf, "\n");
        rest += len + (rest[len] == ' ' || rest[len] == '\n');
        if (!*rest)
            return;
        buf_addf(&text->buf, "%*s", (int)indent, "");
    }
}
