#include "cli/term/output.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

static int stdout_errno;

bool output_is_live(FILE *stream)
{
    return isatty(fileno(stream)) && !str_eq(str_or(getenv("TERM"), "dumb"), "dumb");
}

ScreenSize output_size(FILE *stream)
{
    struct winsize size = {0};
    ioctl(fileno(stream), TIOCGWINSZ, &size);
    return (ScreenSize){size.ws_col ? size.ws_col : 80, size.ws_row ? size.ws_row : 24};
}

bool output_has_unicode(void)
{
    const char *locale = str_or(getenv("LC_ALL"), str_or(getenv("LC_CTYPE"), getenv("LANG")));
    return locale && (strcasestr(locale, "utf-8") || strcasestr(locale, "utf8"));
}

Text output_text(FILE *stream)
{
    if (!output_is_live(stream))
        return (Text){0};
    return (Text){.colour = str_empty(getenv("NO_COLOR")), .columns = output_size(stream).columns};
}

void output_write(FILE *stream, Text *text)
{
    if (text->buf.len == 0)
        return;
    bool written = fwrite(text->buf.data, text->buf.len, 1, stream) == 1 && fflush(stream) == 0;
    if (!written && stream == stdout && !stdout_errno)
        stdout_errno = errno;
    buf_resize(&text->buf, 0);
}

void output_line(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *line = xvasprintf(format, args);
    va_end(args);
    AUTO_TEXT Text text = {0};
    text_add(&text, PLAIN, "%s\n", line);
    output_write(stdout, &text);
}

void output_raw(const char *document)
{
    AUTO_TEXT Text text = {0};
    buf_adds(&text.buf, document);
    output_write(stdout, &text);
}

void output_json(const json_t *value)
{
    /* As ASCII, which also escapes the control characters above 127. */
    AUTO_FREE char *encoded =
        json_dumps(value, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_ENCODE_ANY);
    AUTO_TEXT Text text = {0};
    buf_addf(&text.buf, "%s\n", str_or(encoded, "null"));
    output_write(stdout, &text);
}

void output_result(bool as_json, const json_t *value,
                   void (*render)(const json_t *value, Text *out))
{
    AUTO_TEXT Text out = output_text(stdout);
    if (as_json)
        output_json(value);
    else
        render(value, &out);
    output_write(stdout, &out);
}

bool output_check(Err *err)
{
    return !stdout_errno ||
           err_set(err, "cannot write to standard output: %s", strerror(stdout_errno));
}
