#include "cli/graph/edit/edit.h"

typedef struct {
    EditOptions edit;
    StrList commits, images;
    const char *metadata;
    bool last;
} Options;

static const Flag flags[] = {
    {"commit", 0, FLAG_LIST, OPTION(commits), "ARCH=CHECKSUM",
     .help = "The OSTree commit of one architecture"},
    {"image", 0, FLAG_LIST, OPTION(images), "ARCH=IMAGE@DIGEST",
     .help = "The OCI image of one architecture"},
    {"metadata", 0, FLAG_TEXT, OPTION(metadata), "URL", .help = "Where the release is described"},
    {"last", 0, FLAG_BOOL, OPTION(last),
     .help = "Make it the newest whatever its version, for names that have no order"},
    {"create", 0, FLAG_BOOL, EDIT_OPTION(create), .help = "Make the stream if it does not exist"},
    {0},
};

static bool is_one_word(const char *text)
{
    for (; *text; text++)
        if (*text <= ' ' || *text > '~')
            return false;
    return true;
}

static bool add_payloads(json_t *entry, const StrList *given, bool oci, Err *err)
{
    const char *flag = oci ? "--image" : "--commit";
    AUTO_JSON json_t *list = json_array();
    for (size_t i = 0; i < given->count; i++) {
        const char *text = given->items[i], *equals = strchr(text, '=');
        const char *payload = equals ? equals + 1 : "", *digest = strrchr(payload, '@');
        if (equals == text || !*payload || !is_one_word(text) ||
            (oci && (!digest || digest == payload || !strchr(digest, ':'))))
            return err_input(err, "%s: \"%s\" is not %s", flag, text, flags[oci].value);
        AUTO_FREE char *arch = xstrndup(text, (size_t)(equals - text));
        if (json_find(list, "architecture", arch))
            return err_input(err, "%s: %s is given twice", flag, arch);
        json_array_append_new(
            list, oci ? json_pack("{ss ss% ss}", "architecture", arch, "image", payload,
                                  (size_t)(digest - payload), "digest-ref", payload)
                      : json_pack("{ss ss}", "architecture", arch, "checksum", payload));
    }
    if (given->count > 0)
        json_object_set(entry, oci ? "oci-images" : "commits", list);
    return true;
}

static bool release(StreamEdit *edit, const EditOptions *options, const char *version)
{
    const Options *own = (const Options *)options;
    if (!is_one_word(version))
        return err_input(edit->err, "VERSION: \"%s\" is not one word of ASCII", version);
    AUTO_JSON json_t *entry = json_pack("{ss}", "version", version);
    json_set_text(entry, "metadata", own->metadata);
    return edit_check_text("--metadata", own->metadata, edit->err) &&
           add_payloads(entry, &own->commits, false, edit->err) &&
           add_payloads(entry, &own->images, true, edit->err) &&
           edit_add_release(edit, entry, own->last ? PLACE_LAST : PLACE_IN_ORDER);
}

EDIT_RUNNER(run, release)

const Command graph_release_command = {
    .path = "graph release",
    .usage = "VERSION --data DIR [flags]",
    .summary = "Add a release to a stream",
    .description = "Add the version to releases.json, in order. No client is offered it "
                   "until it has a rollout or a throttle. A chart or app needs no payload.",
    .examples = "graph release 1.0.0 --data streams --stream shop --create\n"
                "graph release 42.1 --data streams --stream stable --commit x86_64=9e54b2722bec",
    .name = NAME_WORDS,
    .flags = EDIT_FLAGS(FLAGS(flags), FLAGS(edit_force_flags)),
    .options_size = sizeof(Options),
    .run = run,
};
