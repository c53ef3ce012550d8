#include "base/complaint.h"

#include "base/str.h"

#include <strings.h>

#define GAP "... [cut] "

enum { KEPT_START = 420, KEPT_END = COMPLAINT_MAX - KEPT_START - (sizeof GAP - 1) };

static const char *first_error_line(const char *text)
{
    static const char *const starts[] = {"error", "panic", "runtime error", "static error"};
    for (const char *line = text, *before = text; *line; line += *line == '\n') {
        for (size_t i = 0; i < COUNT(starts); i++)
            if (strncasecmp(line, starts[i], strlen(starts[i])) == 0)
                return line;
        /* git gives up after ssh has said why. */
        if (str_starts(line, "fatal"))
            return before;
        before = line;
        line = strchrnul(line, '\n');
    }
    return text;
}

/* The redactor knows a secret's lines and its beginning before "...", but not its end. So what is
 * kept begins where a quoted value is least likely to go on: a line, a clause, or else a word. */
static const char *start_of_ending(const char *earliest)
{
    static const char *const breaks[] = {"\n", ": ", " "};
    for (size_t i = 0; i < COUNT(breaks); i++) {
        const char *found = strstr(earliest, breaks[i]);
        if (found && found - earliest < KEPT_END / 2)
            return found + strlen(breaks[i]);
    }
    return earliest + strcspn(earliest, " \n");
}

char *complaint_shorten(const char *said)
{
    AUTO_FREE char *whole = xasprintf("%s", said);
    /* helm's advice is about its own command line. */
    char *advice = strstr(whole, "\n\nUse --debug flag");
    if (advice)
        *advice = '\0';
    const char *text = str_trim(whole);
    if (strlen(text) > COMPLAINT_MAX)
        text = first_error_line(text);
    size_t len = strlen(text);
    if (len <= COMPLAINT_MAX)
        return xasprintf("%s", text);
    int kept = KEPT_START;
    while (kept > 0 && (text[kept] & 0xc0) == 0x80) /* inside a character */
        kept--;
    return xasprintf("%.*s" GAP "%s", kept, text, start_of_ending(text + len - KEPT_END));
}
