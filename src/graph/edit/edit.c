#include "graph/edit/parts.h"

#include <math.h>

Splice edit_splice(StreamEdit *edit, StreamFile file)
{
    return (Splice){edit->before->paths[file], &edit->files.bytes[file], edit->err};
}

bool edit_guard(StreamEdit *edit, const char *format, ...)
{
    if (edit->force)
        return true;
    char message[MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    message_vformat(message, format, args);
    va_end(args);
    edit->guarded = true;
    return err_input(edit->err, "%s; --force overrides this", message);
}

static void start_index(StreamEdit *edit)
{
    AUTO_JSON json_t *index =
        json_pack("{ss s{ss} s[]}", "stream", edit->name, "metadata", "last-modified",
                  time_text(edit->now * SECOND).text, "releases");
    AUTO_FREE char *text = json_dumps(index, JSON_INDENT(2));
    buf_addf(&edit->files.bytes[STREAM_RELEASES], "%s\n", str_or(text, ""));
    edit->files.present[STREAM_RELEASES] = true;
}

static bool start_policy(StreamEdit *edit)
{
    bool crlf = str_contains(edit->files.bytes[STREAM_RELEASES].data, "\r\n");
    Splice policy = {stream_file_names[STREAM_POLICY], &edit->files.bytes[STREAM_POLICY],
                     edit->err};
    buf_addf(policy.text, "format: %d%s", POLICY_FORMAT, crlf ? "\r\n" : "\n");
    edit->files.present[STREAM_POLICY] = true;
    AUTO_JSON json_t *name = json_string(edit->name), *serial = json_integer(0);
    return splice_set(&policy, SPLICE_TOP, "stream", name) &&
           splice_set(&policy, SPLICE_TOP, "serial", serial);
}

static Digest digest_of_files(const StreamEdit *edit)
{
    Digest digest = {0};
    for (size_t i = 0; i < STREAM_FILE_COUNT; i++)
        digest_add(&digest, buf_text(&edit->files.bytes[i]), edit->files.bytes[i].len);
    return digest;
}

bool edit_has_touched_files(const StreamEdit *edit)
{
    Digest now = digest_of_files(edit);
    return !digest_eq(&now, &edit->begun);
}

bool edit_begin(StreamEdit *edit, const StreamFiles *files)
{
    bool any = false;
    for (size_t i = 0; i < STREAM_FILE_COUNT; i++) {
        buf_add(&edit->files.bytes[i], buf_text(&files->bytes[i]), files->bytes[i].len);
        edit->files.present[i] = files->present[i];
        any |= files->present[i];
    }
    if (!any)
        start_index(edit);
    if (!files->present[STREAM_POLICY] && !start_policy(edit))
        return false;
    edit->begun = digest_of_files(edit);
    edit->before = stream_parse(edit->name, edit->dir, &edit->files, edit->err);
    return edit->before != NULL;
}

bool edit_finish(StreamEdit *edit)
{
    edit->changed |= edit_has_touched_files(edit);
    Splice policy = edit_splice(edit, STREAM_POLICY);
    if (edit->changed) {
        if (edit->before->policy.serial == INT64_MAX)
            return err_input(edit->err, "%s:%d: serial: it cannot rise any further", policy.file,
                             edit->before->policy.serial_line);
        AUTO_JSON json_t *serial = json_integer(edit->before->policy.serial + 1);
        if (!splice_set(&policy, SPLICE_TOP, "serial", serial))
            return false;
    }
    return edit_load(edit);
}

bool edit_load(StreamEdit *edit)
{
    stream_release(&edit->after);
    edit->after = stream_parse(edit->name, edit->dir, &edit->files, edit->err);
    return edit->after || err_wrap(edit->err, "the result would not load");
}

bool edit_each(StreamEdit *edit, const StrList *versions, EditStepFn *step, const void *context)
{
    Stream *original = edit->before;
    edit->before = stream_hold(original);
    bool ok = true, any = versions->count == 0;
    for (size_t i = 0; ok && i < versions->count; i++) {
        bool done = step(edit, versions->items[i], context);
        any |= done;
        ok = done ? edit_load(edit) : edit->err->absent;
        if (done && ok) {
            stream_release(&edit->before);
            edit->before = TAKE(edit->after);
        }
    }
    stream_release(&edit->before);
    edit->before = original;
    return ok && any;
}

void edit_free(StreamEdit *edit)
{
    stream_files_free(&edit->files);
    stream_release(&edit->before);
    stream_release(&edit->after);
}

json_t *edit_new_rule(RuleAction action, const char *from, const char *version)
{
    bool on_edge = action == RULE_ADD_EDGE || action == RULE_REMOVE_EDGE ||
                   action == RULE_THROTTLE || action == RULE_ROLLOUT || action == RULE_PAUSE;
    json_t *rule = json_object();
    json_set_text(rule, "action", rule_action_name(action));
    json_set_text(rule, "from", from);
    json_set_text(rule, on_edge ? "to" : "version", version);
    return rule;
}

json_t *edit_new_fraction(double fraction)
{
    /* The small margin keeps 0.07, which is a hair above itself when multiplied. */
    double rounded = ceil(fraction * 1e9 - 1e-6) / 1e9;
    return rounded > 0 && rounded < 1 ? json_real(rounded) : json_integer(rounded >= 1);
}

static const char *subject_of(const json_t *rule)
{
    return str_or(json_str(rule, "to"), json_text(rule, "version"));
}

bool edit_is_same_rule(const PolicyRule *known, const json_t *rule)
{
    /* The format has two spellings for all edges into a release. */
    RuleAction action =
        known->action == RULE_REMOVE_EDGE && !known->from ? RULE_REMOVE_INCOMING : known->action;
    return str_eq(rule_action_name(action), json_str(rule, "action")) &&
           str_eq(known->to, subject_of(rule)) && str_eq(known->from, json_str(rule, "from")) &&
           str_eq(known->payload, json_str(rule, "payload")) &&
           str_eq(known->basearch, json_str(rule, "basearch"));
}

const PolicyRule *edit_find_rule(const Stream *stream, const json_t *rule)
{
    for (size_t i = 0; i < stream->policy.rule_count; i++)
        if (edit_is_same_rule(&stream->policy.rules[i], rule))
            return &stream->policy.rules[i];
    return NULL;
}

bool edit_check_versions(const StreamEdit *edit, const json_t *rule)
{
    const char *versions[] = {subject_of(rule), json_str(rule, "from")};
    for (size_t i = 0; i < COUNT(versions); i++)
        if (versions[i] && !map_get(&edit->before->by_version, versions[i]))
            return err_input(edit->err, "%s has no release %s; 'convoy graph release' adds one",
                             edit->before->paths[STREAM_RELEASES], versions[i]);
    return true;
}

static bool update_rule(StreamEdit *edit, size_t item, const json_t *rule)
{
    Splice policy = edit_splice(edit, STREAM_POLICY);
    json_t *old = json_array_get(json_at(edit->before->roots[STREAM_POLICY], "rules"), item),
           *value;
    const char *key;
    json_object_foreach ((json_t *)rule, key, value)
        if (!splice_set(&policy, (SplicePosition){"rules", item}, key, value))
            return false;
    json_object_foreach (old, key, value)
        if (!json_object_get(rule, key) && !str_eq(key, "reason") &&
            !splice_set(&policy, (SplicePosition){"rules", item}, key, NULL))
            return false;
    return true;
}

bool edit_replace_rules(StreamEdit *edit, const json_t *rule, const json_t *rival)
{
    if (!edit_check_versions(edit, rule))
        return false;
    const GraphPolicy *known = &edit->before->policy;
    Splice policy = edit_splice(edit, STREAM_POLICY);
    const PolicyRule *kept = edit_find_rule(edit->before, rule);
    if (!kept && rival)
        kept = edit_find_rule(edit->before, rival);
    if (!kept)
        return splice_append(&policy, "rules", rule);
    if (!update_rule(edit, (size_t)(kept - known->rules), rule))
        return false;
    for (size_t i = known->rule_count; i-- > 0;) {
        const PolicyRule *other = &known->rules[i];
        bool replaced =
            edit_is_same_rule(other, rule) || (rival && edit_is_same_rule(other, rival));
        if (other != kept && replaced && !splice_remove(&policy, "rules", i))
            return false;
    }
    return true;
}

bool edit_put_rule(StreamEdit *edit, const json_t *rule)
{
    return edit_replace_rules(edit, rule, NULL);
}

bool edit_drop_rule(StreamEdit *edit, const json_t *rule)
{
    if (!edit_check_versions(edit, rule))
        return false;
    const GraphPolicy *known = &edit->before->policy;
    Splice policy = edit_splice(edit, STREAM_POLICY);
    const char *from = json_str(rule, "from");
    if (!edit_find_rule(edit->before, rule)) {
        err_input(edit->err, "%s has no %s rule for %s%s%s", policy.file, json_text(rule, "action"),
                  str_or(from, ""), from ? " -> " : "", subject_of(rule));
        edit->err->absent = true;
        return false;
    }
    for (size_t i = known->rule_count; i-- > 0;)
        if (edit_is_same_rule(&known->rules[i], rule) && !splice_remove(&policy, "rules", i))
            return false;
    return true;
}

static bool guard_release(StreamEdit *edit, const json_t *entry)
{
    const Stream *stream = edit->before;
    if (stream->release_count == 0)
        return true;
    const char *version = json_text(entry, "version");
    bool has_payload = json_at(entry, "commits") || json_at(entry, "oci-images");
    if (!has_payload && stream->architectures.count > 0)
        return edit_guard(edit, "without --commit or --image, no architecture would get %s",
                          version);
    return !has_payload || stream->architectures.count > 0 ||
           edit_guard(edit, "this stream has no architectures, and its other releases would be "
                            "missing from the graph of each");
}

static bool place_release(StreamEdit *edit, const json_t *entry, ReleasePlace place)
{
    const Stream *stream = edit->before;
    Splice index = edit_splice(edit, STREAM_RELEASES);
    size_t at = stream->release_count;
    while (place == PLACE_IN_ORDER && at > 0 &&
           graph_version_compare(json_text(entry, "version"), stream->releases[at - 1].version) < 0)
        at--;
    return at == stream->release_count ? splice_append(&index, "releases", entry)
                                       : splice_insert(&index, "releases", at, entry);
}

bool edit_add_release(StreamEdit *edit, const json_t *entry, ReleasePlace place)
{
    const char *version = json_text(entry, "version");
    const json_t *root = edit->before->roots[STREAM_RELEASES];
    const StreamRelease *known = map_get(&edit->before->by_version, version);
    Splice index = edit_splice(edit, STREAM_RELEASES);
    if (known)
        return json_equal(json_find(json_at(root, "releases"), "version", version), entry) ||
               err_input(edit->err, "%s:%d: %s is released already, with other content", index.file,
                         known->line, version);
    AUTO_JSON json_t *now = json_string(time_text(edit->now * SECOND).text);
    return guard_release(edit, entry) && place_release(edit, entry, place) &&
           (!json_at(root, "metadata.last-modified") ||
            splice_set(&index, (SplicePosition){"metadata", NO_ITEM}, "last-modified", now));
}
