#include "render/inputs/envsubst.h"

#include "base/str.h"

#include <ctype.h>
#include <fnmatch.h>

#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789"
/* Bytes copied or compared, for one text. */
#define MOST_WORK (512 * MIB)

typedef struct {
    const Envsubst *settings;
    const char *at;
    int depth;
    size_t work;
    Err *err;
} Parser;

/* One ${...}. */
typedef struct {
    char *name;
    char function[3]; /* as written, or "n" for the length */
    Buf first, second;
    bool has_second;
} Call;

static void call_free(Call *call)
{
    free(call->name);
    buf_free(&call->first);
    buf_free(&call->second);
}

static bool expand(Parser *parser, Buf *out);

static bool malformed(Parser *parser)
{
    return err_input(parser->err, "a ${...} is malformed or not closed; write $${ for a plain ${");
}

static bool spend(Parser *parser, double work)
{
    if (work > (double)(MOST_WORK - parser->work))
        return err_input(parser->err, "the variables take too much work to fill in");
    parser->work += (size_t)work;
    return true;
}

static bool add(Parser *parser, Buf *out, const char *bytes, size_t len)
{
    if (out->len + len > ENVSUBST_MAX_BYTES)
        return err_input(parser->err, "the result is over %zu MiB", ENVSUBST_MAX_BYTES / MIB);
    buf_add(out, bytes, len);
    return spend(parser, (double)len + 1);
}

/* Either one ${...} or some text, up to one of ends. */
static bool read_argument(Parser *parser, const char *ends, bool escapes, Buf *out)
{
    if (str_starts(parser->at, "${"))
        return expand(parser, out);
    const char *start = parser->at;
    while (*parser->at && !strchr(ends, *parser->at) && !str_starts(parser->at, "${")) {
        if (escapes && (str_starts(parser->at, "$$") || str_starts(parser->at, "\\/") ||
                        str_starts(parser->at, "\\\\")))
            parser->at++;
        buf_add(out, parser->at++, 1);
    }
    return parser->at > start || malformed(parser);
}

/* One letter, and another if that is one of seconds. */
static void read_function(Parser *parser, Call *call, const char *seconds)
{
    call->function[0] = *parser->at++;
    if (*parser->at && strchr(seconds, *parser->at))
        call->function[1] = *parser->at++;
}

static bool skip_all(Parser *parser, const char *letters)
{
    size_t count = strspn(parser->at, letters);
    parser->at += count;
    return count > 0;
}

static bool is_default(const Call *call)
{
    return call->function[0] == '=' || (call->function[0] == ':' && call->function[1]);
}

static bool read_default(Parser *parser, Call *call)
{
    while (*parser->at != '}')
        if (!read_argument(parser, "}", false, &call->first))
            return false;
    return true;
}

static bool read_range(Parser *parser, Call *call)
{
    if (!read_argument(parser, ":}", false, &call->first))
        return false;
    call->has_second = skip_all(parser, ":");
    return !call->has_second || read_argument(parser, "}", false, &call->second);
}

static bool read_replacement(Parser *parser, Call *call)
{
    if (!read_argument(parser, "/", true, &call->first))
        return false;
    if (!skip_all(parser, "/"))
        return malformed(parser);
    call->has_second = *parser->at != '}';
    return !call->has_second || read_argument(parser, "}", true, &call->second);
}

static bool read_arguments(Parser *parser, Call *call)
{
    switch (*parser->at) {
    case '=':
        read_function(parser, call, "");
        return read_default(parser, call);
    case ':':
        read_function(parser, call, "=-?+");
        return is_default(call) ? read_default(parser, call) : read_range(parser, call);
    case ',':
    case '^':
        read_function(parser, call, ",^");
        return true;
    case '/':
        read_function(parser, call, "/#%");
        return read_replacement(parser, call);
    case '#':
    case '%':
        read_function(parser, call, *parser->at == '#' ? "#" : "%");
        return read_argument(parser, "}", false, &call->first);
    default:
        return true;
    }
}

static bool change_case(Parser *parser, const Call *call, Buf *value)
{
    const char *function = call->function;
    size_t count = !function[1] ? MIN(value->len, 1) : function[0] == function[1] ? value->len : 0;
    for (size_t i = 0; i < count; i++) {
        int letter = (unsigned char)value->data[i];
        if (!isascii(letter))
            return err_input(parser->err, "${%s%s}: only ASCII text can change its case",
                             call->name, function);
        value->data[i] = (char)(function[0] == '^' ? toupper(letter) : tolower(letter));
    }
    return true;
}

/* What is not a number leaves the value whole. */
static bool cut_range(Parser *parser, const Call *call, Buf *value)
{
    int64_t from, len = (int64_t)value->len, count = len;
    if (!str_to_int(buf_text(&call->first), &from) ||
        (call->has_second && !str_to_int(buf_text(&call->second), &count)))
        return true;
    if (count < 0)
        return err_input(parser->err, "${%s:...}: the length is negative", call->name);
    from = from < 0 ? MAX(len + from, 0) : MIN(from, len);
    buf_drop_front(value, (size_t)from);
    buf_resize(value, (size_t)MIN(count, len - from));
    return true;
}

static void reverse(Buf *text)
{
    for (size_t i = 0; i < text->len / 2; i++) {
        char letter = text->data[i];
        text->data[i] = text->data[text->len - 1 - i];
        text->data[text->len - 1 - i] = letter;
    }
}

/* Flux finds a suffix by reversing value and pattern, so [a-z] matches nothing there. */
static bool trim(Parser *parser, Call *call, Buf *value)
{
    size_t len = value->len;
    if (!spend(parser, (double)len * (double)len * (double)(call->first.len + 1) / 2))
        return false;
    bool from_end = call->function[0] == '%';
    if (from_end) {
        reverse(value);
        reverse(&call->first);
    }
    for (size_t i = 0; i < len; i++) {
        size_t count = call->function[1] ? len - i : i + 1;
        AUTO_FREE char *start = xstrndup(value->data, count);
        if (fnmatch(buf_text(&call->first), start, 0) == 0) {
            buf_drop_front(value, count);
            break;
        }
    }
    if (from_end)
        reverse(value);
    return true;
}

static const char *find_old(const Call *call, const char *text)
{
    const char *old = buf_text(&call->first);
    switch (call->function[1]) {
    case '#':
        return call->has_second && str_starts(text, old) ? text : NULL;
    case '%':
        return call->has_second && str_ends(text, old) ? strchr(text, 0) - strlen(old) : NULL;
    default:
        return strstr(text, old);
    }
}

static bool replace(Parser *parser, const Call *call, Buf *value)
{
    AUTO_FREE char *whole = buf_take(value);
    const char *rest = whole;
    for (const char *found; (found = find_old(call, rest));) {
        if (!add(parser, value, rest, (size_t)(found - rest)) ||
            !add(parser, value, buf_text(&call->second), call->second.len))
            return false;
        rest = found + call->first.len;
        if (call->function[1] != '/' || (!call->first.len && !*rest))
            break;
        /* An empty text is found before each character. */
        if (!call->first.len)
            do
                buf_add(value, rest++, 1);
            while ((*rest & 0xc0) == 0x80);
    }
    return add(parser, value, rest, strlen(rest));
}

static bool apply(Parser *parser, Call *call, Buf *value)
{
    size_t len = value->len;
    switch (call->function[0]) {
    case 'n':
        buf_resize(value, 0);
        buf_addf(value, "%zu", len);
        return true;
    case ':':
        return cut_range(parser, call, value);
    case '/':
        return replace(parser, call, value);
    case '#':
    case '%':
        return trim(parser, call, value);
    default:
        return change_case(parser, call, value);
    }
}

static bool evaluate(Parser *parser, Call *call, Buf *out)
{
    const Envsubst *settings = parser->settings;
    const char *text = json_string_value(json_object_get(settings->values, call->name));
    if (is_default(call) && str_empty(text))
        return add(parser, out, buf_text(&call->first), call->first.len);
    if (!text && !settings->allow_unset)
        return err_input(parser->err, "the variable %s is not set", call->name);
    text = str_or(text, "");
    if (is_default(call) || !call->function[0])
        return add(parser, out, text, strlen(text));
    AUTO_BUF Buf value = {0};
    if (!add(parser, &value, text, strlen(text)) || !apply(parser, call, &value))
        return false;
    if (settings->derived && *text)
        settings->derived(settings->context, call->name, buf_text(&value));
    return add(parser, out, buf_text(&value), value.len);
}

static bool expand(Parser *parser, Buf *out)
{
    if (parser->depth == ENVSUBST_MAX_DEPTH)
        return err_input(parser->err, "${...} is nested over %d deep", ENVSUBST_MAX_DEPTH);
    CLEANUP(call_free) Call call = {0};
    parser->at += strlen("${");
    if (*parser->at == '#') {
        call.function[0] = 'n';
        parser->at++;
    }
    const char *name = parser->at;
    if (!skip_all(parser, NAME_LETTERS))
        return malformed(parser);
    call.name = xstrndup(name, (size_t)(parser->at - name));
    parser->depth++;
    if (!call.function[0] && !read_arguments(parser, &call))
        return false;
    parser->depth--;
    if (*parser->at != '}')
        return malformed(parser);
    parser->at++;
    return evaluate(parser, &call, out);
}

bool envsubst(const Envsubst *settings, const char *text, Buf *out, Err *err)
{
    Parser parser = {.settings = settings, .at = text, .err = err};
    while (*parser.at) {
        if (str_starts(parser.at, "${")) {
            if (!expand(&parser, out))
                return false;
            continue;
        }
        parser.at += str_starts(parser.at, "$$");
        size_t len = (size_t)(strchrnul(parser.at + 1, '$') - parser.at);
        if (!add(&parser, out, parser.at, len))
            return false;
        parser.at += len;
    }
    return true;
}

bool envsubst_is_name(const char *name)
{
    return *name && !isdigit((unsigned char)*name) && !name[strspn(name, NAME_LETTERS)];
}
