#include "base/semver.h"

#include "base/str.h"

#include <ctype.h>

#define DIGITS "0123456789"
#define SPACES " \t\r\n"
#define IDENTIFIER DIGITS "-ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

typedef enum {
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_ABOVE,
    OP_AT_LEAST,
    OP_BELOW,
    OP_AT_MOST,
    OP_TILDE,
    OP_CARET,
} Operator;

typedef struct Constraint {
    Operator op;
    Version version;
    size_t given;          /* parts before the first that is missing or a wildcard */
    bool ends_alternative; /* the last before "||" or the end */
} Constraint;

static bool scan_number(const char **text, uint64_t *out)
{
    const char *start = *text;
    for (*out = 0; isdigit((unsigned char)**text); ++*text)
        if (__builtin_mul_overflow(*out, 10, out) ||
            __builtin_add_overflow(*out, **text - '0', out))
            return false;
    return *text > start;
}

/* Moves past the sign at *text and the dotted identifiers after it. */
static bool scan_identifiers(const char **text, bool allow_leading_zero)
{
    do {
        const char *start = ++*text;
        size_t len = strspn(start, IDENTIFIER);
        bool padded = len > 1 && *start == '0' && strspn(start, DIGITS) == len;
        if (len == 0 || (padded && !allow_leading_zero))
            return false;
        *text += len;
    } while (**text == '.');
    return true;
}

/* Wildcards are allowed if given is not NULL. */
static bool scan_version(const char **text, Version *out, size_t *given)
{
    *out = (Version){0};
    *text += **text == 'v';
    size_t numbers = 0;
    for (size_t i = 0; i < COUNT(out->parts) && (i == 0 || **text == '.'); i++) {
        *text += i > 0;
        uint64_t number;
        if (given && **text && strchr("xX*", **text))
            ++*text;
        else if (!scan_number(text, &number))
            return false;
        else if (numbers == i)
            out->parts[numbers++] = number;
    }
    if (given)
        *given = numbers;
    if (**text == '-') {
        out->prerelease = *text + 1;
        if (!scan_identifiers(text, false))
            return false;
        out->prerelease_len = (size_t)(*text - out->prerelease);
    }
    if (**text == '+') {
        out->build = *text + 1;
        if (!scan_identifiers(text, true))
            return false;
        out->build_len = (size_t)(*text - out->build);
    }
    return true;
}

bool version_parse(const char *text, Version *out)
{
    return scan_version(&text, out, NULL) && !*text;
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_parts(const Version *a, const Version *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (a->parts[i] != b->parts[i])
            return compare_numbers(a->parts[i], b->parts[i]);
    return 0;
}

static int compare_identifiers(const char *a, size_t a_len, const char *b, size_t b_len)
{
    bool a_numeric = strspn(a, DIGITS) == a_len, b_numeric = strspn(b, DIGITS) == b_len;
    if (a_numeric != b_numeric)
        return a_numeric ? -1 : 1;
    int order = a_numeric && a_len != b_len ? 0 : memcmp(a, b, MIN(a_len, b_len));
    return order ? order : compare_numbers(a_len, b_len);
}

int version_compare(const Version *a, const Version *b)
{
    int order = compare_parts(a, b, COUNT(a->parts));
    if (order || !a->prerelease || !b->prerelease)
        return order ? order : compare_numbers(!a->prerelease, !b->prerelease);
    size_t at = 0;
    while (at < a->prerelease_len && at < b->prerelease_len) {
        size_t a_len = strspn(a->prerelease + at, IDENTIFIER);
        size_t b_len = strspn(b->prerelease + at, IDENTIFIER);
        order = compare_identifiers(a->prerelease + at, a_len, b->prerelease + at, b_len);
        if (order)
            return order;
        at += a_len + 1;
    }
    return compare_numbers(a->prerelease_len, b->prerelease_len);
}

static bool skip_spaces(const char **text)
{
    size_t len = strspn(*text, SPACES);
    *text += len;
    return len > 0;
}

static Operator scan_operator(const char **text)
{
    static const struct {
        const char *text;
        Operator op;
    } operators[] = {{"!=", OP_NOT_EQUAL}, {">=", OP_AT_LEAST}, {"=>", OP_AT_LEAST},
                     {"<=", OP_AT_MOST},   {"=<", OP_AT_MOST},  {"~>", OP_TILDE},
                     {">", OP_ABOVE},      {"<", OP_BELOW},     {"~", OP_TILDE},
                     {"^", OP_CARET},      {"=", OP_EQUAL}};
    for (size_t i = 0; i < COUNT(operators); i++) {
        if (str_starts(*text, operators[i].text)) {
            *text += strlen(operators[i].text);
            return operators[i].op;
        }
    }
    return OP_EQUAL;
}

static bool scan_constraint(const char **text, Operator op, VersionRange *range)
{
    Constraint *constraint = ARRAY_PUSH(range->constraints, range->count);
    constraint->op = op;
    skip_spaces(text);
    return scan_version(text, &constraint->version, &constraint->given);
}

/* One constraint, or the two that "A - B" stands for. */
static bool scan_term(const char **text, VersionRange *range)
{
    const char *start = *text;
    Operator op = scan_operator(text);
    bool bare = *text == start;
    if (!scan_constraint(text, op, range))
        return false;
    const char *ahead = *text;
    if (!bare || !skip_spaces(&ahead) || *ahead++ != '-' || !skip_spaces(&ahead))
        return true;
    range->constraints[range->count - 1].op = OP_AT_LEAST;
    *text = ahead;
    return scan_constraint(text, OP_AT_MOST, range);
}

static bool scan_range(const char *text, VersionRange *range)
{
    for (;;) {
        skip_spaces(&text);
        if (!scan_term(&text, range))
            return false;
        bool spaced = skip_spaces(&text), alternative = str_starts(text, "||");
        range->constraints[range->count - 1].ends_alternative = alternative || !*text;
        if (!*text)
            return true;
        if (alternative)
            text += 2;
        else if (*text == ',')
            text++;
        else if (!spaced)
            return false;
    }
}

bool version_range_parse(const char *text, VersionRange *out, Err *err)
{
    *out = (VersionRange){0};
    if (scan_range(text, out))
        return true;
    version_range_free(out);
    return err_input(err, "\"%s\" is neither a version nor a range of versions", text);
}

/* How many leading parts "^" holds fixed: up to the first that is not zero. */
static size_t caret_parts(const Constraint *constraint)
{
    size_t count = 0;
    while (count < constraint->given && constraint->version.parts[count++] == 0)
        continue;
    return count;
}

/* How many "~" holds fixed. To Helm, "~0.0.0" is any version. */
static size_t tilde_parts(const Constraint *constraint)
{
    bool zero = compare_parts(&constraint->version, &(Version){0}, 3) == 0;
    return zero && constraint->given == 3 ? 0 : MIN(constraint->given, 2);
}

/* Builds of one version may be for different platforms, so another is no substitute. */
static bool is_build_asked_for(const Version *version, const Version *asked)
{
    return !asked->build || (version->build_len == asked->build_len &&
                             memcmp(version->build, asked->build, asked->build_len) == 0);
}

static bool constraint_allows(const Constraint *constraint, const Version *version)
{
    const Version *bound = &constraint->version;
    int order = version_compare(version, bound);
    bool partial = constraint->given < COUNT(bound->parts);
    int order_as_given = partial ? compare_parts(version, bound, constraint->given) : order;
    switch (constraint->op) {
    case OP_EQUAL:
        return order >= 0 && order_as_given == 0 && is_build_asked_for(version, bound);
    case OP_NOT_EQUAL:
        return order_as_given != 0 || (constraint->given == 2 && version->prerelease);
    case OP_ABOVE:
        return order_as_given > 0;
    case OP_AT_LEAST:
        return order >= 0;
    case OP_BELOW:
        return order < 0;
    case OP_AT_MOST:
        return order_as_given <= 0;
    case OP_TILDE:
        return order >= 0 && compare_parts(version, bound, tilde_parts(constraint)) == 0;
    case OP_CARET:
        return order >= 0 && compare_parts(version, bound, caret_parts(constraint)) == 0;
    }
    return false;
}

bool version_range_allows(const VersionRange *range, const Version *version)
{
    bool all = true, invites_prereleases = false;
    for (size_t i = 0; i < range->count; i++) {
        const Constraint *constraint = &range->constraints[i];
        all = all && constraint_allows(constraint, version);
        invites_prereleases |= constraint->version.prerelease != NULL;
        if (!constraint->ends_alternative)
            continue;
        if (all && (invites_prereleases || !version->prerelease))
            return true;
        all = true;
        invites_prereleases = false;
    }
    return false;
}

void version_range_free(VersionRange *range)
{
    free(range->constraints);
    *range = (VersionRange){0};
}
