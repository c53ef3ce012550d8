#include "cli/graph/input.h"

#include "graph/review/notes.h"
#include "source/graph/openshift_folder.h"

const Flag graph_choice_flags[] = {
    {"stream", 0, FLAG_TEXT, offsetof(GraphChoice, stream), "NAME",
     .help = "The stream, or OpenShift's channel; needed if there are several"},
    {"basearch", 0, FLAG_TEXT, offsetof(GraphChoice, basearch), "ARCH",
     .help = "The architecture; needed if the stream has several"},
    {"oci", 0, FLAG_BOOL, offsetof(GraphChoice, oci),
     .help = "The graph of OCI images, not of checksums"},
    {0},
};

const Flag graph_client_flags[] = {
    {"from", 0, FLAG_LIST, offsetof(GraphClientFlags, from), "VERSION",
     .help = "The version, or the payload, at which a client begins"},
    {"exclude", 0, FLAG_LIST, offsetof(GraphClientFlags, exclude), "VERSION",
     .help = "A version that is not taken, as after a rollback from it; may be repeated"},
    {"max-version", 0, FLAG_TEXT, offsetof(GraphClientFlags, max_version), "VERSION",
     .help = "Take no version above this"},
    {"hop-time", 0, FLAG_DURATION, offsetof(GraphClientFlags, hop_time), "DURATION",
     "How long a client stays on a version before it asks again", "0"},
    {0},
};

bool graph_flags_name_one_source(const GraphSources *flags, Err *err)
{
    bool openshift = flags->openshift_graph || flags->openshift_data;
    if (openshift == (flags->data != NULL) || !flags->openshift_graph != !flags->openshift_data)
        return err_input(err, "give either --data, or --openshift-graph and --openshift-data");
    return !openshift || !flags->allowed_signers ||
           err_input(err, "--allowed-signers goes only with --data");
}

/* With one choice the flag may be left out. */
static bool choose(const char *flag, const char *given, const StrList *choices, const char **out,
                   Err *err)
{
    *out = given ? given : choices->count == 1 ? choices->items[0] : NULL;
    if (*out && strlist_has(choices, *out))
        return true;
    AUTO_BUF Buf known = {0};
    for (size_t i = 0; i < choices->count; i++)
        buf_addf(&known, "%s%s", i ? ", " : "", choices->items[i]);
    if (given)
        return err_input(err, "%s: \"%s\" is not in the data, which has: %s", flag, given,
                         buf_text(&known));
    return err_input(err, "%s is missing; the data has: %s", flag, buf_text(&known));
}

static bool open_stream(const GraphChoice *flags, GraphInput *input, Err *err)
{
    GraphOrigin origin = {.path = flags->source.data,
                          .allowed_signers = flags->source.allowed_signers};
    bool whole = graph_folder_load(&input->folder, &origin, err);
    if (!whole && !graph_folder_find(&input->folder, flags->stream)) {
        const LoadedStream *asked =
            flags->stream ? map_get(&input->folder.loaded, flags->stream) : NULL;
        if (asked && asked->refusal.text[0])
            *err = asked->refusal;
        return false;
    }
    AUTO_STRLIST StrList names = {0};
    for (size_t i = 0; i < input->folder.count; i++)
        strlist_add(&names, input->folder.streams[i]->name);
    const char *name, *basearch = NULL;
    if (!choose("--stream", flags->stream, &names, &name, err))
        return false;
    const Stream *stream = graph_folder_find(&input->folder, name);
    if (stream->architectures.count > 0 &&
        !choose("--basearch", flags->basearch, &stream->architectures, &basearch, err))
        return false;
    input->graph = stream_graph(stream, basearch, flags->oci);
    input->title = xasprintf("%s%s%s", name, basearch ? " on " : "", graph_name(input->graph).text);
    return true;
}

bool graph_of_channel(const OpenShiftGraph *openshift, const char *channel, const char *arch,
                      Graph *out, Err *err)
{
    AUTO_BUF Buf text = {0};
    openshift_reply(openshift, channel, arch, &text);
    AUTO_JSON json_t *reply = json_parse(buf_text(&text), text.len, err);
    return reply && graph_from_reply(reply, out, err);
}

static bool open_channel(const GraphChoice *flags, GraphInput *input, Err *err)
{
    OpenShiftGraph *openshift =
        openshift_load(flags->source.openshift_graph, flags->source.openshift_data, err);
    const char *channel, *arch;
    bool ok = openshift &&
              choose("--stream", flags->stream, openshift_channels(openshift), &channel, err) &&
              choose("--basearch", str_or(flags->basearch, OPENSHIFT_DEFAULT_ARCH),
                     openshift_arches(openshift), &arch, err) &&
              graph_of_channel(openshift, channel, arch, &input->from_reply, err);
    if (ok) {
        input->graph = &input->from_reply;
        input->title = xasprintf("%s on %s", channel, arch);
    }
    openshift_free(openshift);
    return ok;
}

bool graph_input_open(const GraphChoice *choice, GraphInput *out, Err *err)
{
    if (!graph_flags_name_one_source(&choice->source, err))
        return false;
    if (choice->oci && !choice->source.data)
        return err_input(err, "--oci goes only with --data");
    out->now = moment_or_now(choice->at) / SECOND;
    return (choice->source.data ? open_stream : open_channel)(choice, out, err);
}

void graph_input_free(GraphInput *input)
{
    free(input->title);
    graph_free(&input->from_reply);
    graph_folder_free(&input->folder);
}

bool graph_input_node(const GraphInput *input, const char *flag, const char *name, size_t *out,
                      Err *err)
{
    *out = graph_find(input->graph, name);
    if (*out == NO_NODE && *name)
        *out = graph_find_payload(input->graph, name);
    return *out != NO_NODE ||
           err_input(err, "%s: \"%s\" is no version or payload of %s", flag, name, input->title);
}

bool graph_input_client(const GraphInput *input, const GraphClientFlags *flags, GraphClient *out,
                        Err *err)
{
    const StrList *excluded = &flags->exclude;
    *out = (GraphClient){.excluded = excluded, .max_version = flags->max_version};
    for (size_t i = 0; i < excluded->count; i++)
        if (graph_find(input->graph, excluded->items[i]) == NO_NODE)
            return err_input(err, "--exclude: \"%s\" is no version of %s", excluded->items[i],
                             input->title);
    return true;
}
