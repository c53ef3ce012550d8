/* graph sign and graph verify. */
#include "base/log.h"
#include "cli/graph/edit/edit.h"
#include "cli/term/output.h"
#include "io/file.h"
#include "source/graph/folder.h"

typedef struct {
    EditOptions edit;
    bool raise_serial;
    const char *allowed_signers;
} Options;

static const Flag sign_flags[] = {
    {"raise-serial", 0, FLAG_BOOL, OPTION(raise_serial),
     .help = "Raise the serial first, as an edit by hand needs"},
    {0},
};

static const Flag verify_flags[] = {
    {"stream", 0, FLAG_TEXT, EDIT_OPTION(stream), "NAME", .help = "Only this stream"},
    {"allowed-signers", 0, FLAG_TEXT, OPTION(allowed_signers), "FILE",
     .help = "The keys that may sign, as Git's allowed-signers file lists them"},
    {0},
};

static bool sign(StreamEdit *edit, const EditOptions *options, const char *version UNUSED)
{
    edit->changed = ((const Options *)options)->raise_serial;
    return true;
}

static Outcome run_sign(const Args *args)
{
    const EditOptions *options = (const EditOptions *)args;
    if (!options->key)
        return outcome_of_misuse("--key is needed: the SSH key to sign with");
    return edit_run(options, sign, false);
}

static bool verify(const char *dir, const char *name, const char *signers, json_t *result, Err *err)
{
    AUTO_STREAM_FILES StreamFiles files = {0};
    AUTO_BUF Buf signature = {0};
    AUTO_FREE char *path = path_join(dir, GRAPH_SIGNATURE_FILE), *signer = NULL;
    bool is_signed = file_exists(path);
    if (!graph_stream_read(&(GraphOrigin){.path = dir}, &files, err) ||
        (is_signed && !file_read(path, GRAPH_SIGNATURE_MAX_BYTES, &signature, err)))
        return false;
    SignedFiles covered = signed_files_of(name, &files);
    if (!graph_signature_verify(&covered, is_signed ? &signature : NULL, signers, &signer, err))
        return err_wrap(err, "%s", dir);
    AUTO_STREAM Stream *stream = stream_parse(name, dir, &files, err);
    if (!stream)
        return false;
    json_object_set_new(result, "serial", json_integer(stream->policy.serial));
    json_set_text(result, "signer", signer);
    return true;
}

static Outcome run_verify(const Args *args)
{
    const Options *options = (const Options *)args;
    Err err;
    AUTO_STRLIST StrList names = {0};
    AUTO_BUF Buf signers = {0};
    if (str_empty(options->allowed_signers))
        return outcome_of_misuse("--allowed-signers is needed: the keys that may sign");
    if (!edit_list_streams(&options->edit, &names, &err) ||
        !file_read(options->allowed_signers, GRAPH_SIGNERS_MAX_BYTES, &signers, &err))
        return outcome_of_error(&err);
    AUTO_JSON json_t *results = json_array();
    Outcome outcome = OUTCOME_DONE;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        AUTO_FREE char *dir = path_join(options->edit.data, name);
        AUTO_JSON json_t *result = json_object();
        json_set_text(result, "stream", name);
        bool ok = verify(dir, name, buf_text(&signers), result, &err);
        if (!ok && err.kind != ERR_INPUT)
            return outcome_of_error(&err);
        json_object_set_new(result, "verified", json_boolean(ok));
        json_set_text(result, "error", ok ? NULL : err.text);
        json_array_append(results, result);
        if (!ok) {
            log_error("%s", err.text);
            outcome = OUTCOME_FAILED;
        } else if (!args_want_json(args)) {
            output_line("stream %s at serial %jd is signed by %s", name,
                        (intmax_t)json_int(result, "serial", 0), json_text(result, "signer"));
        }
    }
    if (args_want_json(args))
        output_json(results);
    return outcome;
}

const Command graph_sign_command = {
    .path = "graph sign",
    .usage = "--data DIR --key FILE [flags]",
    .summary = "Sign a stream's files",
    .description = "Check that the stream loads, and write " GRAPH_SIGNATURE_FILE
                   ": one SSH signature over its name and all its files.",
    .examples = "graph sign --data streams --stream shop --key release-key\n"
                "# After an edit by hand\n"
                "graph sign --data streams --key release-key --raise-serial",
    .flags = {FLAGS(edit_data_flags), FLAGS(edit_stream_flags), FLAGS(edit_key_flags),
              FLAGS(sign_flags), FLAGS_AT(dry_run_flags, edit.dry_run), FLAGS(output_flags)},
    .options_size = sizeof(Options),
    .run = run_sign,
};

const Command graph_verify_command = {
    .path = "graph verify",
    .usage = "--data DIR --allowed-signers FILE [flags]",
    .summary = "Check the signatures of streams",
    .description = "Say who signed each stream. It exits with 1 if one is unsigned, altered, "
                   "signed with another key, or does not load.",
    .examples = "graph verify --data streams --allowed-signers allowed_signers",
    .flags = {FLAGS(edit_data_flags), FLAGS(verify_flags), FLAGS(output_flags)},
    .options_size = sizeof(Options),
    .run = run_verify,
};
