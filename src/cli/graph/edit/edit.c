#include "cli/graph/edit/edit.h"

#include "base/log.h"
#include "base/semver.h"
#include "io/file.h"
#include "source/graph/folder.h"
#include "source/graph/write.h"

#include <ctype.h>
#include <unistd.h>

const Flag edit_data_flags[] = {
    {"data", 0, FLAG_TEXT, EDIT_OPTION(data), "DIR", .help = GRAPH_DATA_HELP},
    {0},
};

const Flag edit_stream_flags[] = {
    {"stream", 0, FLAG_TEXT, EDIT_OPTION(stream), "NAME",
     .help = "The stream; needed if there are several"},
    {0},
};

const Flag edit_key_flags[] = {
    {"key", 0, FLAG_TEXT, EDIT_OPTION(key), "FILE",
     .help = "Sign with this SSH key; a public key stands for one in ssh-agent"},
    {0},
};

const Flag edit_time_flags[] = {
    {"at", 0, FLAG_TIME, EDIT_OPTION(at), "TIME", .help = "Act as if it were this time (RFC 3339)"},
    {0},
};

const Flag edit_from_flags[] = {
    {"from", 0, FLAG_TEXT, EDIT_OPTION(from), "VERSIONS",
     .help = "Only the edges from this release, or from a range such as '>=1.2 <2'"},
    {0},
};

const Flag edit_reason_flags[] = {
    {"reason", 0, FLAG_TEXT, EDIT_OPTION(reason), "TEXT", .help = "Why; it is kept with the rule"},
    {0},
};

const Flag edit_undo_flags[] = {
    {"undo", 0, FLAG_BOOL, EDIT_OPTION(undo), .help = "Remove the rule instead"},
    {0},
};

const Flag edit_force_flags[] = {
    {"force", 0, FLAG_BOOL, EDIT_OPTION(force), .help = "Go on where a guard would refuse"},
    {0},
};

json_t *rule_of_flags(RuleAction action, const EditOptions *options, const char *version)
{
    json_t *rule = edit_new_rule(action, options->from, version);
    json_set_text(rule, "reason", options->reason);
    return rule;
}

bool edit_rule_or_undo(StreamEdit *edit, const EditOptions *options, const json_t *rule)
{
    AUTO_JSON json_t *ordered = json_copy((json_t *)rule);
    /* The reason is the longest member, and reads best at the end. */
    json_object_del(ordered, "reason");
    json_set_text(ordered, "reason", options->reason);
    return options->undo ? edit_drop_rule(edit, ordered) : edit_put_rule(edit, ordered);
}

static bool is_stream(const char *data, const char *name)
{
    AUTO_FREE char *dir = xasprintf("%s/%s", data, name);
    return graph_stream_exists(dir);
}

static bool check_stream_name(const char *name, bool is_new, Err *err)
{
    bool ok = *name && *name != '.' && !strchr(name, '/');
    for (const char *at = name; is_new && *at; at++)
        ok &= isalnum((unsigned char)*at) || (at > name && strchr("._-", *at));
    return ok ||
           err_input(err, "--stream: \"%s\" is not a name of letters, digits and \"._-\"", name);
}

bool edit_list_streams(const EditOptions *options, StrList *names, Err *err)
{
    const char *data = options->data, *chosen = options->stream;
    bool create = options->create;
    AUTO_STRLIST StrList entries = {0};
    if (str_empty(data))
        return err_input(err, "--data is needed: the folder that has a folder for each stream");
    if (!dir_list(data, &entries, err))
        return err_input(err, "%s", err->text);
    if (is_stream(data, "."))
        return err_input(err, "%s: this is one stream; the data folder is the one above it", data);
    if (chosen) {
        strlist_add(names, chosen);
        return check_stream_name(chosen, create, err) &&
               (create || is_stream(data, chosen) ||
                err_input(err, "%s has no stream %s; 'convoy graph release --create' makes one",
                          data, chosen));
    }
    for (size_t i = 0; !create && i < entries.count; i++)
        if (entries.items[i][0] != '.' && is_stream(data, entries.items[i]))
            strlist_add(names, entries.items[i]);
    return names->count > 0 ||
           (create ? err_input(err, "--create needs --stream")
                   : err_input(err, "%s has no stream; 'convoy graph release --create' makes one",
                               data));
}

/* An unset shell variable must not turn "one edge" into "all", nor "signed" into "unsigned". */
bool edit_check_text(const char *what, const char *text, Err *err)
{
    AUTO_FREE char *printable = xstrdup(text);
    if (!text)
        return true;
    str_make_printable(printable);
    if (!*text)
        return err_input(err, "%s: empty", what);
    return str_eq(text, printable) || err_input(err, "%s: not printable UTF-8", what);
}

static bool check_words(const EditOptions *options, bool takes_version, Err *err)
{
    if (takes_version && options->args.words.count != 1)
        return err_input(err, "give exactly one VERSION");
    return edit_check_text("VERSION", takes_version ? options->args.words.items[0] : NULL, err) &&
           edit_check_text("--from", options->from, err) &&
           edit_check_text("--reason", options->reason, err) &&
           (!options->key || *options->key || err_input(err, "--key: empty"));
}

static bool read_stream(const char *dir, StreamFiles *out, Err *err)
{
    return !file_exists(dir) || graph_stream_read(&(GraphOrigin){.path = dir}, out, err);
}

static bool same_file(const StreamFiles *a, const StreamFiles *b, StreamFile file)
{
    const Buf *left = &a->bytes[file], *right = &b->bytes[file];
    return a->present[file] == b->present[file] && left->len == right->len &&
           memcmp(buf_text(left), buf_text(right), left->len) == 0;
}

bool edit_changes_file(const StreamEdit *edit, const StreamFiles *original, StreamFile file)
{
    return edit->changed && !same_file(&edit->files, original, file);
}

static bool save(const StreamEdit *edit, const StreamFiles *original, const char *key)
{
    AUTO_BUF Buf signature = {0};
    SignedFiles result = signed_files_of(edit->name, edit->changed ? &edit->files : original);
    if (key && !graph_signature_make(&result, key, &signature, edit->err))
        return false;
    /* An editor or Git takes no lock, and a passphrase can take a while. */
    AUTO_STREAM_FILES StreamFiles current = {0};
    if (!read_stream(edit->dir, &current, edit->err))
        return false;
    GraphWrite writes[STREAM_FILE_COUNT + 1];
    size_t count = 0;
    for (StreamFile file = 0; file < STREAM_FILE_COUNT; file++) {
        if (!same_file(&current, original, file))
            return err_set(edit->err, "%s changed meanwhile; run the command again",
                           edit->before->paths[file]);
        if (edit_changes_file(edit, original, file))
            writes[count++] = (GraphWrite){stream_file_names[file], &edit->files.bytes[file]};
    }
    if (key)
        writes[count++] = (GraphWrite){GRAPH_SIGNATURE_FILE, &signature};
    return graph_write_files(edit->dir, writes, count, edit->err);
}

static SignatureState signature_state(const StreamEdit *edit, const StreamFiles *original,
                                      const char *key)
{
    AUTO_FREE char *path = path_join(edit->dir, GRAPH_SIGNATURE_FILE);
    if (key)
        return SIGNATURE_NEW;
    if (!file_exists(path))
        return SIGNATURE_NONE;
    /* A command that is run again changes nothing, but the signature may be stale all the same. */
    AUTO_BUF Buf signature = {0};
    SignedFiles files = signed_files_of(edit->name, original);
    Err ignored;
    return !edit->changed && file_read(path, GRAPH_SIGNATURE_MAX_BYTES, &signature, &ignored) &&
                   graph_signature_fits(&files, &signature, &ignored)
               ? SIGNATURE_CURRENT
               : SIGNATURE_STALE;
}

typedef struct {
    EditOptions *options;
    EditFn *change;
    const char *version;
} RangeEdit;

static bool change_from(StreamEdit *edit, const char *from, const void *context)
{
    const RangeEdit *range = context;
    const char *given = range->options->from;
    range->options->from = from;
    bool ok = range->change(edit, range->options, range->version);
    range->options->from = given;
    return ok;
}

/* A range becomes a rule for each older release in it. "1.2" is a typo more often than a range. */
static bool change_all(StreamEdit *edit, const RangeEdit *work)
{
    const char *from = work->options->from;
    const Stream *stream = edit->before;
    if (!from || map_get(&stream->by_version, from) || !strpbrk(from, "<>=~^*xX| "))
        return work->change(edit, work->options, work->version);
    AUTO_RANGE VersionRange range = {0};
    if (!version_range_parse(from, &range, edit->err))
        return err_wrap(edit->err, "--from");
    AUTO_STRLIST StrList versions = {0};
    for (size_t i = 0; i < stream->release_count; i++) {
        const char *name = stream->releases[i].version;
        Version version;
        if (str_eq(name, work->version))
            break;
        if (version_parse(name, &version) && version_range_allows(&range, &version))
            strlist_add(&versions, name);
    }
    if (versions.count == 0)
        return err_input(edit->err, "--from: no release before %s is in %s", work->version, from);
    return edit_each(edit, &versions, change_from, work);
}

static Outcome edit_stream(const EditOptions *options, const char *name, EditFn *change,
                           const char *version)
{
    Err err;
    AUTO_FREE char *dir = path_join(options->data, name);
    const char *key = options->key;
    AUTO_STREAM_FILES StreamFiles original = {0};
    AUTO_STREAM_EDIT StreamEdit edit = {.name = name,
                                        .dir = dir,
                                        .now = moment_or_now(options->at) / SECOND,
                                        .force = options->force,
                                        .err = &err};
    if (read_stream(dir, &original, &err) && edit_begin(&edit, &original) &&
        change_all(&edit, &(RangeEdit){(EditOptions *)options, change, version}) &&
        edit_finish(&edit) && (options->dry_run || save(&edit, &original, key))) {
        edit_report(options, &edit, &original, version, signature_state(&edit, &original, key));
        return OUTCOME_DONE;
    }
    if (!edit.guarded)
        return outcome_of_error(&err);
    log_error("%s", err.text);
    return OUTCOME_GUARDED;
}

Outcome edit_run(const EditOptions *options, EditFn *change, bool takes_version)
{
    Err err;
    AUTO_STRLIST StrList names = {0};
    if (!check_words(options, takes_version, &err) || !edit_list_streams(options, &names, &err))
        return outcome_of_error(&err);
    if (names.count != 1)
        return outcome_of_misuse("%s has %zu streams; choose one with --stream", options->data,
                                 names.count);
    int lock = graph_data_lock(options->data, &err);
    if (lock < 0)
        return outcome_of_error(&err);
    Outcome outcome = edit_stream(options, names.items[0], change,
                                  takes_version ? options->args.words.items[0] : NULL);
    close(lock);
    return outcome;
}
