#include "base/regex.h"

#include "base/buf.h"
#include "base/str.h"
#include "base/time.h"
#include "base/unicode.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <time.h>

enum { LONGEST_PATTERN = 4096, HEAP_LIMIT_KIB = 32768, STEPS_PER_LOOK = 128, CPU_LIMIT_MS = 250 };

/* Rewrites the two things that RE2 reads otherwise: the hyphen of [\w-.], and \v. */
static void translate(const char *pattern, Buf *out)
{
    for (const char *at = pattern; *at;) {
        size_t len = at[0] == '\\' && at[1] ? 2 : 1;
        if (str_starts(at, "\\Q"))
            len = (size_t)((strstr(at, "\\E") ?: at + strlen(at)) - at);
        if (str_starts(at, "\\v"))
            buf_adds(out, "\\x0b");
        else
            buf_add(out, at, len);
        if (len == 2 && strchr("dDsSwW", at[1]) && at[2] == '-')
            buf_adds(out, "\\");
        at += len;
    }
}

struct Regex {
    pcre2_code *code;
    pcre2_match_data *data;
    pcre2_match_context *limits;
    unsigned steps;
    Millis deadline;
};

static Millis cpu_time(void)
{
    return (Millis)clock() * SECOND / CLOCKS_PER_SEC;
}

/* PCRE2's own limit on steps starts afresh at each position of the text, so it bounds nothing. */
static int on_step(pcre2_callout_block *block, void *context)
{
    (void)block;
    Regex *regex = context;
    bool spent = ++regex->steps % STEPS_PER_LOOK == 0 && cpu_time() > regex->deadline;
    return spent ? PCRE2_ERROR_MATCHLIMIT : 0;
}

Regex *regex_compile(const char *pattern, Err *err)
{
    if (strlen(pattern) > LONGEST_PATTERN) {
        err_input(err, "longer than the limit of %d bytes", LONGEST_PATTERN);
        return NULL;
    }
    AUTO_BUF Buf text = {0};
    translate(pattern, &text);
    int fault;
    PCRE2_SIZE offset;
    uint32_t options = PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_ALT_CIRCUMFLEX |
                       PCRE2_NEVER_BACKSLASH_C | PCRE2_AUTO_CALLOUT;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)buf_text(&text), text.len, options, &fault, &offset, NULL);
    if (!code) {
        PCRE2_UCHAR why[128];
        pcre2_get_error_message(fault, why, sizeof why);
        err_input(err, "not a regular expression: %s", (const char *)why);
        return NULL;
    }
    AUTO_REGEX Regex *regex = NEW(Regex);
    *regex = (Regex){code, pcre2_match_data_create(1, NULL), pcre2_match_context_create(NULL),
                     .deadline = cpu_time() + CPU_LIMIT_MS};
    pcre2_set_heap_limit(regex->limits, HEAP_LIMIT_KIB);
    pcre2_set_callout(regex->limits, on_step, regex);
    uint32_t references = 0;
    pcre2_pattern_info(code, PCRE2_INFO_BACKREFMAX, &references);
    if (references == 0)
        return TAKE(regex);
    err_input(err, "RE2's syntax has no back references");
    return NULL;
}

void regex_free(Regex **slot)
{
    Regex *regex = TAKE(*slot);
    if (!regex)
        return;
    pcre2_match_context_free(regex->limits);
    pcre2_match_data_free(regex->data);
    pcre2_code_free(regex->code);
    free(regex);
}

bool regex_match(Regex *regex, const char *text, size_t len, bool *found, Err *err)
{
    int result = pcre2_match(regex->code, (PCRE2_SPTR)text, len, 0, 0, regex->data, regex->limits);
    if (result <= PCRE2_ERROR_UTF8_ERR1 && result >= PCRE2_ERROR_UTF8_ERR21) {
        AUTO_BUF Buf valid = {0};
        utf8_repair(text, len, &valid);
        result = pcre2_match(regex->code, (PCRE2_SPTR)valid.data, valid.len, 0, 0, regex->data,
                             regex->limits);
    }
    *found = result >= 0;
    return result >= PCRE2_ERROR_NOMATCH ||
           err_set(err, "the pattern needs too much time or memory for this text");
}

bool regex_validate(const char *pattern, Err *err)
{
    AUTO_REGEX Regex *regex = regex_compile(pattern, err);
    return regex != NULL;
}

bool regex_search(const char *pattern, const char *text, size_t len, bool *found, Err *err)
{
    AUTO_REGEX Regex *regex = regex_compile(pattern, err);
    return regex && regex_match(regex, text, len, found, err);
}
