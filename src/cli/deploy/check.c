#include "ops/check/check.h"
#include "cli/deploy/inputs.h"
#include "cli/flags/command.h"

typedef struct {
    Args args;
    ContentFlags content;
    StrList against;
    const char *require;
    bool allow_mass_prune;
} Options;

static const Flag flags[] = {
    {"release-name", 0, FLAG_TEXT, ARG(name), "NAME", .help = "The chart's release name"},
    {"namespace", 'n', FLAG_TEXT, ARG(kube.namespace), "NAMESPACE",
     .help = "The namespace of objects that name none, in place of \"default\""},
    {"against", 0, FLAG_LIST, OPTION(against), "OLD",
     .help = "What is deployed now, to find what a sync would prune; may be repeated"},
    {"require", 0, FLAG_TEXT, OPTION(require), "LIST",
     .help = "A file of Kind/name lines: objects that must be there"},
    {"allow-mass-prune", 0, FLAG_BOOL, OPTION(allow_mass_prune),
     .help = "Accept that over half of OLD goes"},
    {0},
};

static bool check_usage(const Options *options, Err *err)
{
    if (options->args.name && !options->content.chart)
        return err_input(err, "--release-name needs --chart");
    /* An unset shell variable must not turn a guard off. */
    if (options->require && !*options->require)
        return err_input(err, "a path is empty");
    int readers = strlist_has(&options->content.files, "-") +
                  strlist_has(&options->content.values, "-") + strlist_has(&options->against, "-") +
                  strlist_has(&options->content.local.substitute_from, "-") +
                  str_eq(options->require, "-") + str_eq(options->content.settings, "-");
    return readers <= 1 || err_input(err, "only one flag can read standard input");
}

static void add_findings(const json_t *list, Text *out)
{
    size_t i;
    const json_t *found;
    json_array_foreach (list, i, found) {
        const char *file = json_str(found, "file"), *reason = json_text(found, "reason");
        if (json_at(found, "line"))
            text_add(out, BOLD, "%s:%d: ", file, (int)json_int(found, "line", 0));
        else if (file)
            text_add(out, BOLD, "%s: ", file);
        if (reason_is_about(reason, TOPIC_GUARD))
            text_add(out, RED, "%s: ", reason);
        if (str_eq(reason, REASON_WARNING))
            text_add(out, YELLOW, "warning: ");
        if (json_at(found, "object"))
            text_add(out, PLAIN, "%s: ", json_text(found, "object"));
        text_add(out, PLAIN, "%s\n", json_text(found, "message"));
    }
}

static void render(const json_t *report, Text *out)
{
    add_findings(json_at(report, "findings"), out);
    add_findings(json_at(report, "warnings"), out);
    size_t objects = (size_t)json_int(report, "objects", 0);
    size_t failures = json_array_size(json_at(report, "findings"));
    size_t warnings = json_array_size(json_at(report, "warnings"));
    text_add(out, PLAIN, "%zu object%s checked: ", objects, str_plural(objects));
    if (failures)
        text_add(out, RED, "%zu finding%s%s", failures, str_plural(failures),
                 warnings ? ", " : "\n");
    if (warnings)
        text_add(out, YELLOW, "%zu warning%s\n", warnings, str_plural(warnings));
    if (failures + warnings == 0)
        text_add(out, GREEN, "no findings\n");
}

static Outcome run(const Args *args)
{
    const Options *options = (const Options *)args;
    Err err;
    AUTO_CONTENT Content content = {0};
    if (!inputs_choose_content(&options->content, &content, &err) || !check_usage(options, &err))
        return outcome_of_error(&err);
    CheckInput input = {content,
                        &options->content.values,
                        &options->against,
                        args->name,
                        args->kube.namespace,
                        options->require,
                        options->allow_mass_prune,
                        &options->content.local};
    AUTO_JSON json_t *report = check_run(&input, &err);
    if (!report)
        return outcome_of_error(&err);
    output_result(args_want_json(args), report, render);
    const json_t *first = json_array_get(json_at(report, "findings"), 0);
    return first ? (Outcome)reason_find(json_text(first, "reason"))->exit_code : OUTCOME_DONE;
}

const Command check_command = {
    .path = "check",
    .usage = "(-f PATH... | -k DIR | --chart DIR [--values FILE]... | --jsonnet FILE) [flags]",
    .summary = "Find mistakes in manifests, with no cluster",
    .description = "Report all that a sync would refuse and that shows without a cluster, each "
                   "with its file, line and field. No kubeconfig is read.\n\n"
                   "The exit code is 0 if there are no findings, 2 if any is bad input, and 3 if "
                   "all come from guards.",
    .examples = "# Check a change against the main branch, checked out in ../main\n"
                "check -f manifests/ --against ../main/manifests/\n"
                "# Make sure that a chart still renders what production needs\n"
                "check --chart charts/shop --values prod.yaml --require required.txt",
    .name = NAME_NONE,
    .flags = {FLAGS_AT(content_flags, content), FLAGS(flags), FLAGS(output_flags)},
    .options_size = sizeof(Options),
    .run = run,
};
