#include "graph/openshift/pattern.h"

#include "base/str.h"

/* A pattern that consists only of what both read alike. */
static const char portable[] =
    "^(?:\\\\[dDwWsSbBAz]|\\\\(?![<>])[[:punct:]]"                                    /* escapes */
    "|\\[\\^?+\\]?+(?:\\[:\\w+:\\]|\\\\[dDwWsS[:punct:]]|(?!&&|--|~~)[^][\\\\])*+\\]" /* classes */
    "|(?:[*+?]|\\{\\d+(?:,\\d*)?\\})(?!\\+)" /* repetition */
    "|\\((?:\\?i?:|\\?i\\)|(?![?*]))"        /* groups */
    "|[^\\\\[*+?{(])*+$";

Regex *openshift_pattern_compile(const char *pattern, Err *err)
{
    AUTO_REGEX Regex *regex = regex_compile(pattern, err);
    bool is_portable;
    if (!regex || !regex_search(portable, pattern, strlen(pattern), &is_portable, err))
        return NULL;
    if (is_portable)
        return TAKE(regex);
    err_input(err, "it uses syntax that is not supported, such as look-around or sets within [ ]");
    return NULL;
}
