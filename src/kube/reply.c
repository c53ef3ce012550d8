#include "kube/reply.h"

#include "io/loop.h"

#define BYTES_AT_A_TIME (64 * KIB)

typedef struct {
    const Buf *body;
    size_t given, paused_at;
} Feed;

static size_t feed_parser(void *out, size_t room, void *context)
{
    Feed *feed = context;
    if (feed->given - feed->paused_at >= BYTES_AT_A_TIME) {
        Err cancelled; /* the caller's next wait tells of that */
        loop_let_others_run(&cancelled);
        feed->paused_at = feed->given;
    }
    size_t len = MIN(room, feed->body->len - feed->given);
    memcpy(out, feed->body->data + feed->given, len);
    feed->given += len;
    return len;
}

json_t *reply_parse(const Buf *body, Err *err)
{
    json_t *value =
        body->len > BYTES_AT_A_TIME
            ? json_load_callback(feed_parser, &(Feed){.body = body}, JSON_ALLOW_NUL, NULL)
            : NULL;
    return value ?: json_parse(body->data, body->len, err);
}

enum { LONGEST_CAUSE = 240 };

/* The server quotes the whole value first, and a Pod template would push the reason out of sight.
 */
static void add_cause(Buf *text, const json_t *cause)
{
    const char *message = json_text(cause, "message");
    if (strlen(message) > LONGEST_CAUSE && str_starts(message, "Invalid value: "))
        for (const char *next; (next = strstr(message, ": "));)
            message = next + 2;
    if (text->len)
        buf_adds(text, "; ");
    if (!str_empty(json_str(cause, "field")))
        buf_addf(text, "%s: ", json_text(cause, "field"));
    buf_adds(text, message);
}

bool status_to_error(int code, const json_t *status, const char *body, Err *err)
{
    AUTO_BUF Buf text = {0};
    const json_t *causes = code == 422 ? json_at(status, "details.causes") : NULL;
    for (size_t i = 0; i < json_array_size(causes); i++)
        add_cause(&text, json_array_get(causes, i));
    if (text.len == 0)
        buf_adds(&text, json_text(status, "message"));
    bool is_bare = text.len == 0;
    if (is_bare)
        buf_addf(&text, "HTTP %d %.*s", code, (int)MIN(strcspn(body, "\r\n"), 200), body);
    if (code == 401)
        buf_adds(&text, ": the cluster did not accept the credentials");
    err_set(err, "%s", buf_text(&text));
    /* Server-side apply reports a field that the schema lacks as a fault of its own. */
    bool bad_field = code == 500 && (str_starts(err->text, "failed to create typed patch object") ||
                                     str_contains(err->text, "field not declared in schema"));
    /* Creates that race to be counted against a quota get a 409 too. That passes, and must not be
     * taken to say that the name is in use. */
    bool quota_race =
        code == 409 && str_starts(err->text, "Operation cannot be fulfilled on resourcequotas ");
    /* The allocator of node ports comes before validation, and reports in the same way. */
    bool bad_port = code == 500 && (str_contains(err->text, "duplicate nodePort") ||
                                    str_contains(err->text, "port is already allocated"));
    err->status = bad_field ? 400 : bad_port ? 422 : quota_race ? 503 : code;
    err->absent = code == 404 &&
                  (is_bare || str_contains(err->text, "could not find the requested resource"));
    return false;
}

bool status_is_unserved(const Err *err)
{
    return err->status == 404 && err->absent;
}

/* Gives what follows the closing quote, or NULL if at is not a whole quoted string. */
static const char *read_quoted(const char *at, Buf *text)
{
    if (*at != '"')
        return NULL;
    for (at++; *at && *at != '"'; at++) {
        at += at[0] == '\\' && at[1];
        buf_add(text, at, 1);
    }
    return *at ? at + 1 : NULL;
}

static const char *after_word(const char *at)
{
    at += strcspn(at, " ");
    return at + strspn(at, " ");
}

/* Each is: CODE AGENT "TEXT" ["DATE"]. Codes other than 299 come from caches on the way. */
void warnings_parse(const char *header, StrList *out)
{
    for (const char *at = header; at;) {
        AUTO_BUF Buf text = {0}, date = {0};
        const char *code = at + strspn(at, ", ");
        at = read_quoted(after_word(after_word(code)), &text);
        if (!at)
            return;
        if (str_starts(code, "299 ") && text.len)
            strlist_add(out, text.data);
        at += strspn(at, " ");
        if (*at == '"')
            at = read_quoted(at, &date);
    }
}

/* The replicas of a server differ a little, and proxies reuse a date for up to a second. */
#define TOLERANCE SECOND

Millis server_clock_offset(Millis offset, Millis date, Millis sent_at, Millis ended_at)
{
    /* The date is rounded down to a second, and was read at some point during the request. */
    Millis least = date - ended_at, most = date + SECOND - sent_at;
    return offset < least - TOLERANCE ? least : offset > most + TOLERANCE ? most : offset;
}
