/* The commands that change which releases and edges there are: block, allow, deadend, barrier and
 * alias. */
#include "base/log.h"
#include "cli/graph/edit/edit.h"

typedef struct {
    EditOptions edit;
    bool release;
    const char *payload, *basearch;
} Options;

static const Flag block_flags[] = {
    {"release", 0, FLAG_BOOL, OPTION(release),
     .help = "Remove the release itself, with the edges that leave it"},
    {0},
};

static const Flag alias_flags[] = {
    {"payload", 0, FLAG_TEXT, OPTION(payload), "TEXT",
     .help = "The other checksum, or IMAGE@DIGEST"},
    {"basearch", 0, FLAG_TEXT, OPTION(basearch), "ARCH", .help = "Only for this architecture"},
    {0},
};

static bool has_edge(const Stream *stream, const char *from, const char *to)
{
    const Graph *graph = stream_graph(stream, NULL, false);
    return graph_edge(graph, graph_find(graph, from), graph_find(graph, to));
}

static bool simple_rule(StreamEdit *edit, const EditOptions *options, RuleAction action,
                        const char *version)
{
    AUTO_JSON json_t *rule = rule_of_flags(action, options, version);
    return edit_rule_or_undo(edit, options, rule);
}

static bool block(StreamEdit *edit, const EditOptions *options, const char *version)
{
    const Options *own = (const Options *)options;
    if (options->from && own->release)
        return err_input(edit->err, "--from and --release exclude each other");
    RuleAction action = options->from  ? RULE_REMOVE_EDGE
                        : own->release ? RULE_REMOVE_RELEASE
                                       : RULE_REMOVE_INCOMING;
    if (!simple_rule(edit, options, action, version))
        return false;
    if (options->from && !options->undo && !has_edge(edit->before, options->from, version))
        log_warn("there is no edge %s -> %s at present", options->from, version);
    return true;
}

static bool allow(StreamEdit *edit, const EditOptions *options, const char *version)
{
    const char *from = options->from;
    if (!from)
        return err_input(edit->err, "--from is needed: the release that the edge leaves");
    if (!simple_rule(edit, options, RULE_ADD_EDGE, version) || !edit_load(edit))
        return false;
    if (options->undo)
        return true;
    if (!has_edge(edit->after, from, version))
        return edit_guard(edit,
                          "%s -> %s would have no effect: a barrier, a dead end or a block "
                          "wins over it",
                          from, version);
    return graph_version_compare(from, version) < 0 ||
           edit_guard(edit, "%s -> %s lowers the version", from, version);
}

static bool deadend(StreamEdit *edit, const EditOptions *options, const char *version)
{
    if (!options->reason && !options->undo)
        return err_input(edit->err, "--reason is needed: it is all that clients there are told");
    return simple_rule(edit, options, RULE_DEADEND, version);
}

static bool barrier(StreamEdit *edit, const EditOptions *options, const char *version)
{
    if (!simple_rule(edit, options, RULE_BARRIER, version))
        return false;
    const StreamRelease *release = map_get(&edit->before->by_version, version);
    return options->undo || release->rolled_out || release->barrier ||
           edit_guard(edit,
                      "%s has no rollout, so as a barrier it would be offered to all older "
                      "clients at once; roll it out first",
                      version);
}

static bool alias(StreamEdit *edit, const EditOptions *options, const char *version)
{
    const Options *own = (const Options *)options;
    if (!own->payload)
        return err_input(edit->err, "--payload is needed");
    AUTO_JSON json_t *rule = rule_of_flags(RULE_ALIAS, options, version);
    json_set_text(rule, "payload", own->payload);
    json_set_text(rule, "basearch", own->basearch);
    return edit_check_text("--payload", own->payload, edit->err) &&
           edit_check_text("--basearch", own->basearch, edit->err) &&
           edit_rule_or_undo(edit, options, rule);
}

EDIT_RUNNER(run_block, block)
EDIT_RUNNER(run_allow, allow)
EDIT_RUNNER(run_deadend, deadend)
EDIT_RUNNER(run_barrier, barrier)
EDIT_RUNNER(run_alias, alias)

const Command graph_block_command = {
    .path = "graph block",
    .usage = "VERSION --data DIR [--from VERSION | --release] [flags]",
    .summary = "Remove the edges into a release, one of them, or the release",
    .description = "Without a flag, no client is offered the release, and those that run it can "
                   "still leave. With --release they no longer find themselves in the graph.",
    .examples = "graph block 2.2.0 --data streams --reason \"loses orders\"\n"
                "graph block 2.2.0 --data streams --from 2.0.0\n"
                "graph block 2.2.0 --data streams --undo",
    .name = NAME_WORDS,
    .flags = EDIT_FLAGS(FLAGS(edit_from_flags), FLAGS(block_flags), FLAGS(edit_reason_flags),
                        FLAGS(edit_undo_flags)),
    .options_size = sizeof(Options),
    .run = run_block,
};

const Command graph_allow_command = {
    .path = "graph allow",
    .usage = "VERSION --data DIR --from VERSION [flags]",
    .summary = "Add one edge",
    .description = "Let the clients of one release move to another. Its rollouts and pauses hold "
                   "for the new edge too. Barriers, dead ends and blocks win over it.",
    .examples = "graph allow 1.2.0 --data streams --from 1.0.0",
    .name = NAME_WORDS,
    .flags = EDIT_FLAGS(FLAGS(edit_from_flags), FLAGS(edit_reason_flags), FLAGS(edit_undo_flags),
                        FLAGS(edit_force_flags)),
    .options_size = sizeof(Options),
    .run = run_allow,
};

const Command graph_deadend_command = {
    .path = "graph deadend",
    .usage = "VERSION --data DIR --reason TEXT [flags]",
    .summary = "Mark a release that cannot be updated from",
    .description = "Remove the edges that leave the release, and show its clients the reason. The "
                   "edges into it stay, unless it is also blocked.",
    .examples = "graph deadend 2.0.1 --data streams --reason \"corrupts the cache; reinstall\"",
    .name = NAME_WORDS,
    .flags = EDIT_FLAGS(FLAGS(edit_reason_flags), FLAGS(edit_undo_flags)),
    .options_size = sizeof(Options),
    .run = run_deadend,
};

const Command graph_barrier_command = {
    .path = "graph barrier",
    .usage = "VERSION --data DIR [flags]",
    .summary = "Make every older client pass through a release",
    .description = "Older clients are offered nothing newer until they run it. Roll it out first: "
                   "a barrier without a rollout is open to all at once.",
    .examples = "graph barrier 2.0.0 --data streams --reason \"migrates the orders table\"",
    .name = NAME_WORDS,
    .flags = EDIT_FLAGS(FLAGS(edit_reason_flags), FLAGS(edit_undo_flags), FLAGS(edit_force_flags)),
    .options_size = sizeof(Options),
    .run = run_barrier,
};

const Command graph_alias_command = {
    .path = "graph alias",
    .usage = "VERSION --data DIR --payload TEXT [flags]",
    .summary = "Let clients know a release by another payload",
    .description = "A client that booted a checksum or digest which the stream lacks never "
                   "updates. An alias gives it the edges of this release.",
    .examples = "graph alias 42.1 --data streams --payload 0707efa37893 --basearch aarch64",
    .name = NAME_WORDS,
    .flags = EDIT_FLAGS(FLAGS(alias_flags), FLAGS(edit_reason_flags), FLAGS(edit_undo_flags)),
    .options_size = sizeof(Options),
    .run = run_alias,
};
