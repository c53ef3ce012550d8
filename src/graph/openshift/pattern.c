#include "graph/openshift/pattern.h"

#include "base/buf.h"
#include "base/str.h"

#include <ctype.h>

/* regcomp writes repetitions out, so its time and memory follow the size of the result. */
enum { LONGEST_PATTERN = 4096, MOST_ATOMS = 4096, MOST_DEPTH = 16 };

typedef struct {
    size_t atoms;
    bool optional; /* it can match no text */
} Size;

typedef struct {
    const char *at;
    Buf out;
    Err *err;
} Translation;

static bool translate_choice(Translation *t, int depth, Size *size);

static void copy(Translation *t, size_t len)
{
    buf_add(&t->out, t->at, len);
    t->at += len;
}

static bool translate_escape(Translation *t, bool in_class)
{
    char letter = t->at[1];
    if (letter == 'd')
        buf_adds(&t->out, in_class ? "0-9" : "[0-9]");
    else if (letter == 'w')
        buf_adds(&t->out, in_class ? "0-9A-Za-z_" : "[0-9A-Za-z_]");
    else if (!ispunct((unsigned char)letter) || strchr("<>`'", letter))
        return err_input(t->err, "\\%.1s is not supported", t->at + 1);
    else if (in_class)
        buf_addf(&t->out, "[.%c.]", letter);
    else
        buf_addf(&t->out, "\\%c", letter);
    t->at += 2;
    return true;
}

static bool translate_class(Translation *t)
{
    copy(t, t->at[1] == '^' ? 2 : 1);
    for (bool first = true; *t->at && (first || *t->at != ']'); first = false) {
        const char *name_end = str_starts(t->at, "[:") ? strstr(t->at, ":]") : NULL;
        if (name_end)
            copy(t, (size_t)(name_end + 2 - t->at));
        else if (*t->at == '[' || str_starts(t->at, "&&") || str_starts(t->at, "--"))
            return err_input(t->err, "sets within [ ] are not supported");
        else if (*t->at != '\\')
            copy(t, 1);
        else if (!translate_escape(t, true))
            return false;
    }
    if (!*t->at)
        return err_input(t->err, "a [ is not closed");
    copy(t, 1);
    return true;
}

static bool translate_atom(Translation *t, int depth, Size *size)
{
    *size = (Size){1, *t->at == '^' || *t->at == '$'};
    if (*t->at == '\\')
        return translate_escape(t, false);
    if (*t->at == '[')
        return translate_class(t);
    if (strchr("*+?{", *t->at))
        return err_input(t->err, "%c has nothing to repeat; \".*\" matches all", *t->at);
    bool group = *t->at == '(';
    copy(t, 1);
    if (!group)
        return true;
    if (depth == MOST_DEPTH)
        return err_input(t->err, "groups are nested more than %d deep", MOST_DEPTH);
    t->at += str_starts(t->at, "?:") ? 2 : 0;
    if (*t->at == '?')
        return err_input(t->err, "flags and named groups are not supported");
    if (!translate_choice(t, depth + 1, size))
        return false;
    if (*t->at != ')')
        return err_input(t->err, "a ( is not closed");
    copy(t, 1);
    size->atoms++;
    return true;
}

static bool translate_repetition(Translation *t, Size *size)
{
    if (!*t->at || !strchr("*+?{", *t->at))
        return true;
    if (size->optional && *t->at != '?')
        return err_input(t->err, "%c repeats what may be empty", *t->at);
    size_t len = 1, times = *t->at == '+' ? 2 : 1;
    size->optional = *t->at != '+';
    if (*t->at == '{') {
        len += strspn(t->at + 1, "0123456789,");
        if (!isdigit((unsigned char)t->at[1]) || t->at[len++] != '}')
            return err_input(t->err, "a { is not followed by counts and }");
        char *rest;
        size_t least = strtoul(t->at + 1, &rest, 10);
        size_t most = *rest == ',' ? strtoul(rest + 1, NULL, 10) : 0;
        times = MIN(MAX(least, most), MOST_ATOMS) + 1;
        size->optional = least == 0;
    }
    size->atoms *= times;
    copy(t, len);
    t->at += *t->at == '?'; /* laziness does not change whether it matches */
    return true;
}

static bool translate_choice(Translation *t, int depth, Size *size)
{
    *size = (Size){0};
    bool branch_optional = true;
    while (*t->at && *t->at != ')') {
        if (*t->at == '|') {
            copy(t, 1);
            size->optional |= branch_optional;
            branch_optional = true;
            continue;
        }
        Size piece;
        if (!translate_atom(t, depth, &piece) || !translate_repetition(t, &piece))
            return false;
        branch_optional &= piece.optional;
        size->atoms += piece.atoms;
        if (size->atoms > MOST_ATOMS)
            return err_input(t->err, "it repeats too much");
    }
    size->optional |= branch_optional;
    return true;
}

bool openshift_pattern_compile(const char *pattern, regex_t *out, Err *err)
{
    if (strlen(pattern) > LONGEST_PATTERN)
        return err_input(err, "longer than %d bytes", LONGEST_PATTERN);
    Translation t = {.at = pattern, .err = err};
    Size size;
    bool ok = translate_choice(&t, 0, &size) && (!*t.at || err_input(err, "a ) closes nothing"));
    int code = ok ? regcomp(out, buf_text(&t.out), REG_EXTENDED | REG_NOSUB) : 0;
    buf_free(&t.out);
    if (code == 0)
        return ok;
    char problem[128];
    regerror(code, out, problem, sizeof problem);
    return err_input(err, "%s", problem);
}
