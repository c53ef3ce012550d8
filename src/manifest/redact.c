#include "manifest/redact.h"

#include "base/codec.h"
#include "base/map.h"
#include "base/unicode.h"
#include "manifest/object.h"

#include <ctype.h>

/* Shorter values cannot be told from ordinary text. The mask is shorter still, so it always fits.
 */
enum { LEAST_LENGTH = 4, LEAST_NUMBER = 100000 };
#define MASK "***"
#define ELLIPSIS "..."

/* How a server or a tool may have quoted a value. */
typedef enum { QUOTE_GO, QUOTE_JSON, QUOTE_GO_JSON, QUOTE_COUNT } Quoting;

/* The characters beyond ASCII that Go's %q escapes, as far as they turn up in practice. */
static bool is_invisible(uint32_t code)
{
    return (code >= 0x80 && code <= 0xa0) || code == 0xad || (code >= 0x2000 && code <= 0x200f) ||
           (code >= 0x2028 && code <= 0x202f) || code == 0x3000 || code == 0xfeff;
}

static bool needs_code(uint32_t code, Quoting quoting)
{
    if (quoting == QUOTE_GO)
        return is_invisible(code);
    bool unsafe_in_html =
        code == '<' || code == '>' || code == '&' || code == 0x2028 || code == 0x2029;
    return code < ' ' || (quoting == QUOTE_GO_JSON && unsafe_in_html);
}

static void quote(const char *text, size_t len, Quoting quoting, Buf *out)
{
    const char *special = quoting == QUOTE_GO ? "\"\\\b\f\n\r\t\a\v" : "\"\\\b\f\n\r\t";
    const char *letters = "\"\\bfnrtav";
    for (size_t at = 0; at < len;) {
        uint32_t code;
        size_t width = utf8_decode(text + at, len - at, &code);
        const char *found = text[at] ? strchr(special, text[at]) : NULL;
        if (found)
            buf_addf(out, "\\%c", letters[found - special]);
        else if (quoting == QUOTE_GO && (!width || code < ' ' || code == 0x7f))
            buf_addf(out, "\\x%02x", (unsigned char)text[at]);
        else if (!width || needs_code(code, quoting))
            buf_addf(out, "\\u%04x", width ? code : 0xfffdU);
        else
            buf_add(out, text + at, width);
        at += MAX(width, 1);
    }
}

static void add_form(Redactor *redactor, size_t first_of_value, const char *text, size_t len)
{
    AUTO_FREE char *form = xstrndup(text, len);
    if (strlen(form) < LEAST_LENGTH)
        return;
    for (size_t i = first_of_value; i < redactor->values.count; i++)
        if (str_eq(redactor->values.items[i], form))
            return;
    strlist_add(&redactor->values, form);
}

static void add_forms(Redactor *redactor, const char *text, size_t len)
{
    if (len < LEAST_LENGTH)
        return;
    size_t first = redactor->values.count;
    add_form(redactor, first, text, len);
    AUTO_FREE char *printable = xstrndup(text, len);
    str_make_printable(printable);
    add_form(redactor, first, printable, len);
    for (Quoting quoting = 0; quoting < QUOTE_COUNT; quoting++) {
        AUTO_BUF Buf quoted = {0};
        quote(text, len, quoting, &quoted);
        add_form(redactor, first, buf_text(&quoted), quoted.len);
    }
}

/* text is followed by a NUL. */
static void add_value(Redactor *redactor, const char *text, size_t len)
{
    add_forms(redactor, text, len);
    if (strlen(text) != len)
        return; /* binary, so it has no lines */
    for (const char *line = text; *line; line += strspn(line, "\r\n")) {
        const char *start = line;
        line += strcspn(line, "\r\n");
        const char *end = line;
        while (start < end && isspace((unsigned char)*start))
            start++;
        while (start < end && isspace((unsigned char)end[-1]))
            end--;
        if ((size_t)(end - start) < len)
            add_forms(redactor, start, (size_t)(end - start));
    }
}

void redactor_add(Redactor *redactor, const char *value)
{
    if (!value || strlen(value) < LEAST_LENGTH)
        return;
    AUTO_BUF Buf encoded = {0};
    base64_encode(value, strlen(value), &encoded);
    add_value(redactor, value, strlen(value));
    add_form(redactor, redactor->values.count, buf_text(&encoded), encoded.len);
}

void redactor_add_base64(Redactor *redactor, const char *encoded)
{
    AUTO_BUF Buf decoded = {0};
    add_value(redactor, encoded, strlen(encoded));
    if (base64_decode(encoded, &decoded))
        add_value(redactor, buf_text(&decoded), decoded.len);
}

void redactor_add_values(Redactor *redactor, json_t *value)
{
    const char *key;
    size_t i;
    json_t *member;
    redactor_add(redactor, json_string_value(value));
    /* YAML reads a PIN as a number. Shorter ones are ports and counts. */
    if (json_integer_value(value) >= LEAST_NUMBER) {
        AUTO_FREE char *digits = json_to_text(value);
        redactor_add(redactor, digits);
        /* To a Helm template it is a float. */
        int exponent = (int)strlen(digits) - 1, shown = exponent;
        while (digits[shown] == '0')
            shown--;
        AUTO_FREE char *as_float =
            xasprintf("%c%s%.*se+%02d", digits[0], shown ? "." : "", shown, digits + 1, exponent);
        redactor_add(redactor, as_float);
    }
    json_object_foreach (value, key, member)
        redactor_add_values(redactor, member);
    json_array_foreach (value, i, member)
        redactor_add_values(redactor, member);
}

void redactor_add_all(Redactor *redactor, const Redactor *other)
{
    AUTO_MAP Map known = {0};
    for (size_t i = 0; i < redactor->values.count; i++)
        map_put(&known, redactor->values.items[i], redactor);
    for (size_t i = 0; i < other->values.count; i++)
        if (!map_put(&known, other->values.items[i], redactor))
            strlist_add(&redactor->values, other->values.items[i]);
}

void redactor_add_object(Redactor *redactor, const json_t *object)
{
    if (!object_is(object, "", "Secret"))
        return;
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(object, "data"), key, value)
        redactor_add_base64(redactor, str_or(json_string_value(value), ""));
}

static void mark_whole(const char *message, const char *value, bool *hidden)
{
    /* Trying every overlap of a long value that repeats itself would take quadratic time. */
    size_t len = strlen(value), stride = len / MESSAGE_SIZE * MESSAGE_SIZE / 2 + 1;
    for (const char *at = strstr(message, value); at; at = strstr(at + stride, value))
        memset(hidden + (at - message), true, len);
}

/* Marks the beginning of a value that breaks off at cut. */
static void mark_beginning(const char *message, size_t cut, const char *value, bool *hidden)
{
    for (size_t kept = strnlen(value, cut); kept >= LEAST_LENGTH; kept--) {
        if (message[cut - kept] == value[0] && memcmp(message + cut - kept, value, kept) == 0) {
            memset(hidden + cut - kept, true, kept);
            return;
        }
    }
}

static void mark_cut_values(const Redactor *redactor, const char *message, size_t cut, bool *hidden)
{
    /* A character that was cut in two has become '?'. */
    for (int i = 0; i < 3 && cut > 0 && message[cut - 1] == '?'; i++)
        cut--;
    for (size_t i = 0; i < redactor->values.count; i++)
        mark_beginning(message, cut, redactor->values.items[i], hidden);
}

/* All values are marked before any is replaced, so that overlapping ones leave nothing behind. */
static void mask_in_place(const Redactor *redactor, char *message, bool may_be_cut)
{
    size_t len = strlen(message), kept = 0;
    AUTO_FREE bool *hidden = xcalloc(len + 1, sizeof *hidden);
    for (size_t i = 0; i < redactor->values.count; i++)
        mark_whole(message, redactor->values.items[i], hidden);
    for (const char *cut = strstr(message, ELLIPSIS); cut;
         cut = strstr(cut + strspn(cut, "."), ELLIPSIS))
        mark_cut_values(redactor, message, (size_t)(cut - message), hidden);
    if (may_be_cut)
        mark_cut_values(redactor, message, len, hidden);
    for (size_t i = 0; i < len; i++) {
        if (!hidden[i])
            message[kept++] = message[i];
        else if (i == 0 || !hidden[i - 1])
            for (const char *mask = MASK; *mask; mask++)
                message[kept++] = *mask;
    }
    message[kept] = '\0';
    str_make_printable(message); /* a binary value may have matched part of a character */
}

void redactor_apply(const Redactor *redactor, char message[MESSAGE_SIZE])
{
    mask_in_place(redactor, message, strlen(message) == MESSAGE_SIZE - 1);
}

char *redactor_mask(const Redactor *redactor, const char *text)
{
    char *masked = xasprintf("%s", text);
    mask_in_place(redactor, masked, false);
    return masked;
}

static json_t *substituted(const Redactor *redactor, json_t *value)
{
    enum { STAND_IN_NUMBER = 1717171 };
    const char *key;
    size_t i;
    json_t *member, *copy = json_copy(value);
    json_object_foreach (value, key, member)
        json_object_set_new(copy, key, substituted(redactor, member));
    json_array_foreach (value, i, member)
        json_array_set_new(copy, i, substituted(redactor, member));
    AUTO_FREE char *text =
        json_is_integer(value) ? json_to_text(value) : xstrdup(json_string_value(value));
    AUTO_FREE char *masked = text ? redactor_mask(redactor, text) : NULL;
    if (str_eq(masked, text))
        return copy;
    json_decref(copy);
    /* It may have to pass for a number. */
    if (!text[strspn(text, "0123456789")])
        return json_is_integer(value) ? json_integer(STAND_IN_NUMBER)
                                      : json_sprintf("%d", STAND_IN_NUMBER);
    AUTO_BUF Buf filled = {0};
    for (const char *at = masked; *at;) {
        bool is_mask = str_starts(at, MASK);
        buf_add(&filled, is_mask ? STAND_IN_SECRET : at, is_mask ? strlen(STAND_IN_SECRET) : 1);
        at += is_mask ? strlen(MASK) : 1;
    }
    return json_string(buf_text(&filled));
}

json_t *redactor_substitute(Redactor *redactor, json_t *value)
{
    if (!strlist_has(&redactor->values, STAND_IN_SECRET)) {
        redactor_add(redactor, STAND_IN_SECRET);
        redactor_add(redactor, "1717171");
    }
    return value ? substituted(redactor, value) : NULL;
}

void redactor_free(Redactor *redactor)
{
    strlist_free(&redactor->values);
}

json_t *redactor_mask_tree(const Redactor *secrets, json_t *value)
{
    const char *key;
    size_t i;
    json_t *member;
    if (json_is_object(value) || json_is_array(value)) {
        json_t *copy = json_is_object(value) ? json_object() : json_array();
        json_object_foreach (value, key, member) {
            AUTO_FREE char *name = redactor_mask(secrets, key);
            json_object_set_new(copy, name, redactor_mask_tree(secrets, member));
        }
        json_array_foreach (value, i, member)
            json_array_append_new(copy, redactor_mask_tree(secrets, member));
        return copy;
    }
    AUTO_FREE char *digits = json_is_number(value) ? json_to_text(value) : NULL;
    const char *text = digits ?: json_string_value(value);
    AUTO_FREE char *hidden = text ? redactor_mask(secrets, text) : NULL;
    return str_eq(hidden, text) ? json_incref(value) : json_string(hidden) ?: json_string(MASK);
}

void redactor_empty_secret(Redactor *learned, json_t *secret)
{
    static const char *const fields[] = {"data", "stringData"};
    const char *key;
    json_t *value;
    redactor_add_object(learned, secret);
    redactor_add_values(learned, json_at(secret, "stringData"));
    json_object_del(json_at(secret, "metadata.annotations"),
                    "kubectl.kubernetes.io/last-applied-configuration");
    for (size_t i = 0; i < COUNT(fields); i++) {
        json_t *entries = json_at(secret, fields[i]);
        json_object_foreach (entries, key, value)
            json_object_set_new(entries, key, json_string(MASK));
        if (entries && !json_is_object(entries))
            json_object_set_new(secret, fields[i], json_string(MASK));
    }
}
