#include "control/plan/plan.h"
#include "cli/flags/command.h"
#include "cli/plan/view.h"
#include "io/loop.h"
#include "ops/plan/offline.h"
#include "ops/plan/report.h"

typedef struct {
    Args args;
    Proposed proposed;
    Moment at;
    const char *base;
    StrList roots;
    bool offline, fetch;
} Options;

static const Flag flags[] = {
    {"source", 0, FLAG_TEXT, OPTION(proposed.source), "NAME",
     .help = "The GitRepository that the change is for"},
    {"revision", 0, FLAG_TEXT, OPTION(proposed.revision), "REF",
     .help = "The branch, tag or commit to plan"},
    {"checkout", 0, FLAG_TEXT, OPTION(proposed.folder), "DIR",
     .help = "Plan this work tree instead, with what is not committed"},
    {"into", 0, FLAG_TEXT, OPTION(proposed.into), "BRANCH",
     .help = "The branch that it would be merged into, if Releases follow several"},
    {"at", 0, FLAG_TIME, OPTION(at), "TIME",
     .help = "As if it were merged at this time (RFC 3339)"},
    {"output", 'o', FLAG_CHOICE, ARG(output), "text|markdown|json", "The form of the result",
     "text"},
    {"allow-file-sources", 0, FLAG_BOOL, OPTION(proposed.allow_file_sources),
     .help = "Let sources be file: URLs, which are read on this machine"},
    {"allow-kubeconfig-exec", 0, FLAG_BOOL, OPTION(proposed.trust_kubeconfigs),
     .help = "Let the kubeconfigs of Clusters run programs and name files, on this machine"},
    {0},
};

static const Flag offline_flags[] = {
    {"offline", 0, FLAG_BOOL, OPTION(offline),
     .help = "Compare two commits of the repository in the current folder, with no cluster"},
    {"base", 0, FLAG_TEXT, OPTION(base), "REF",
     .help = "With --offline, the commit that is deployed"},
    {"filename", 'f', FLAG_PATHS, OPTION(roots), "PATH...",
     .help =
         "With --offline, the roots, from the repository's top; by default they are searched for"},
    {"fetch", 0, FLAG_BOOL, OPTION(fetch),
     .help = "With --offline, fetch charts and other repositories, without logging in"},
    {0},
};

/* NULL if the flags fit together. */
static const char *misuse_of(const Options *options)
{
    const Proposed *proposed = &options->proposed;
    const char *const texts[] = {proposed->source, proposed->revision, proposed->folder,
                                 proposed->into, options->base};
    for (size_t i = 0; i < COUNT(texts); i++)
        if (texts[i] && !*texts[i])
            return "a flag has an empty value; is a variable not set?";
    if (proposed->revision && proposed->folder)
        return "give --revision or --checkout, and not both";
    if (options->offline)
        return !options->base ? "--offline needs --base, the commit that is deployed"
               : proposed->source || proposed->into ? "--source and --into need a cluster"
                                                    : NULL;
    if (options->base || options->roots.count || options->fetch)
        return "--base, -f and --fetch are for --offline";
    return !proposed->source && (proposed->revision || proposed->folder || proposed->into)
               ? "name the GitRepository with --source"
               : NULL;
}

static void add_section(const char *title, void (*add)(const json_t *, Text *),
                        const json_t *report, Text *out)
{
    AUTO_TEXT Text section = {.colour = out->colour, .columns = out->columns};
    add(report, &section);
    if (section.buf.len == 0)
        return;
    text_line(out, BOLD, "\n%s", title);
    buf_adds(&out->buf, buf_text(&section.buf));
}

static void render(const json_t *report, Text *out)
{
    AUTO_FREE char *headline = plan_headline(report);
    AUTO_FREE char *sentence = plan_times_sentence(report);
    const char *revision = json_str(report, "revision");
    text_line(out, BOLD, "%s%s%s", str_or(revision, ""), revision ? ": " : "", headline);
    add_section("Stopped or not checked", plan_add_verdicts, report, out);
    add_section("Look at this first", plan_add_warnings, report, out);
    CLEANUP(groups_free) Groups groups = groups_of(report, out->colour);
    for (size_t i = 0; i < groups.count; i++) {
        AUTO_FREE char *title = group_title(&groups.items[i]);
        text_line(out, groups.items[i].is_odd ? YELLOW : BOLD, "\n%s", title);
        buf_adds(&out->buf, buf_text(&groups.items[i].steps.buf));
    }
    add_section("When", plan_add_timeline, report, out);
    add_section("Assumed", plan_add_assumptions, report, out);
    if (sentence)
        text_line(out, BOLD, "\n%s", sentence);
}

static Outcome show(const Options *options, const json_t *report)
{
    if (str_eq(options->args.output, "markdown")) {
        AUTO_FREE char *markdown = plan_markdown(report);
        output_raw(markdown);
    } else {
        output_result(args_want_json(&options->args), report, render);
    }
    Gate verdict = report_verdict(report);
    if (verdict.answer != GATE_GO)
        return outcome_of_gate(&verdict);
    return json_bool(report, "changed", false) ? OUTCOME_DIFFERENT : OUTCOME_DONE;
}

static json_t *report_online(const Connection *connection, const Args *args, Proposed proposed,
                             Err *err)
{
    if (!proposed.revision && !proposed.folder)
        return report_of_present(connection,
                                 (ReportScope){args->kube.namespace, .source = proposed.source},
                                 proposed.at ?: clock_now(), err);
    Millis given = proposed.at;
    proposed.at = given ?: clock_now();
    proposed.namespace = connection->namespace;
    AUTO_JSON json_t *outlook = outlook_of_proposal(connection->kube, &proposed, err);
    if (!outlook)
        return NULL;
    json_t *report = report_new(given ?: clock_now());
    report_add(report, outlook, NULL);
    return report;
}

static Outcome run(const Args *args)
{
    const Options *options = (const Options *)args;
    if (misuse_of(options))
        return outcome_of_misuse("%s", misuse_of(options));
    Err err;
    Proposed proposed = options->proposed;
    proposed.at = options->at.given ? options->at.time : 0;
    if (options->offline) {
        OfflinePlan plan = {options->base,   proposed.revision, proposed.folder,
                            &options->roots, options->fetch,    moment_or_now(options->at)};
        AUTO_JSON json_t *report = report_offline(&plan, &err);
        return report ? show(options, report) : outcome_of_error(&err);
    }
    AUTO_CONNECTION Connection connection = {0};
    if (!args_connect(args, &connection, &err))
        return outcome_of_error(&err);
    AUTO_JSON json_t *report = report_online(&connection, args, proposed, &err);
    return report ? show(options, report) : connection_report(&connection, &err);
}

const Command plan_command = {
    .path = "plan",
    .usage = "[--source NAME (--revision REF | --checkout DIR) | --offline --base REF] [flags]",
    .summary = "Show what a change would do to every cluster, and when",
    .description =
        "Follow a commit through Releases, Fleets, generators and nested apps, as if it were "
        "merged. Show what would change, whether a guard or the API server would stop it, and when "
        "each cluster would start. Nothing is written. With no revision, forecast what is already "
        "under way.\n\n"
        "The exit code is 0 if nothing would change, 1 if something would, 3 if a guard would stop "
        "it, and 2 after an error or if a cluster could not be checked.",
    .examples = "plan -n shop --source shop --revision add-search\n"
                "# For a pull request's comment, where CI cannot reach a cluster\n"
                "plan --offline --base origin/main -o markdown\n"
                "# When will the rollouts end?\n"
                "plan",
    .name = NAME_NONE,
    .flags = {FLAGS(namespace_flags), FLAGS(flags), FLAGS(offline_flags), FLAGS(timeout_flags)},
    .options_size = sizeof(Options),
    .compares = true,
    .run = run,
};
