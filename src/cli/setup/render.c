#include "ops/render/render.h"
#include "base/log.h"
#include "cli/flags/command.h"
#include "cli/setup/apps_view.h"
#include "manifest/yaml/yaml.h"
#include "ops/render/checkouts.h"
#include "ops/render/roots.h"

typedef struct {
    Args args;
    StrList files, checkouts, left_out;
    RenderOptions render;
    bool summary;
} Options;

static const Flag flags[] = {
    {"filename", 'f', FLAG_PATHS, OPTION(files), "PATH...",
     .help = "Files, folders or kustomizations with the roots; - is standard input"},
    {"namespace", 'n', FLAG_TEXT, ARG(kube.namespace), "NAMESPACE",
     .help = "The namespace of the objects there that name none, in place of \"default\""},
    {"checkout", 0, FLAG_LIST, OPTION(checkouts), "URL=DIR",
     .help = "A copy of a repository, a chart or an artifact; may be repeated"},
    {"leave-out", 0, FLAG_LIST, OPTION(left_out), "KIND:FIELD[=VALUE]",
     .help = "Translate the apps without this field, which would hold them; may be repeated"},
    {"fetch", 0, FLAG_BOOL, OPTION(render.fetch),
     .help = "Fetch the sources that have no checkout, without logging in"},
    {"decrypt", 0, FLAG_BOOL, OPTION(render.decrypt),
     .help = "Decrypt what SOPS has encrypted, with the keys that your sops finds"},
    {"kube-version", 0, FLAG_TEXT, OPTION(render.kube_version), "VERSION",
     .help = "The Kubernetes version that charts see"},
    {"show-secrets", 0, FLAG_BOOL, OPTION(render.show_secrets),
     .help = "Print the values of Secrets"},
    {"summary", 0, FLAG_BOOL, OPTION(summary),
     .help = "Print only the notes and the state of each app"},
    {0},
};

static void print_objects(const json_t *report)
{
    AUTO_TEXT Text text = {0};
    size_t i, k;
    const json_t *app, *object;
    json_array_foreach (json_at(report, "apps"), i, app) {
        json_array_foreach (json_at(app, "objects"), k, object) {
            AUTO_FREE char *name = xasprintf("%s %s/%s", json_text(app, "kind"),
                                             json_text(app, "namespace"), json_text(app, "name"));
            name[strcspn(name, "\r\n")] = '\0';
            str_make_printable(name);
            buf_addf(&text.buf, "---\n# %s\n", name);
            yaml_write(object, &text.buf);
        }
    }
    output_write(stdout, &text);
}

static void print_report(const Options *options, json_t *report)
{
    size_t i;
    json_t *app;
    if (args_want_json(&options->args)) {
        json_array_foreach (options->summary ? json_at(report, "apps") : NULL, i, app) {
            json_object_del(app, "objects");
            json_object_del(app, "replaced");
        }
        if (options->summary)
            json_object_del(report, "replaced");
        output_json(report);
        return;
    }
    FILE *stream = options->summary ? stdout : stderr;
    AUTO_TEXT Text text = output_text(stream);
    if (options->summary)
        notes_view(json_at(report, "notes"), &text);
    else
        print_objects(report);
    apps_view(report, &text);
    output_write(stream, &text);
}

static json_t *read_roots(const Options *options, Err *err)
{
    AUTO_JSON json_t *nested = json_object();
    if (!import_set_leave_out(nested, &options->left_out, err)) {
        err_wrap(err, "--leave-out");
        return NULL;
    }
    ImportRules rules = {.namespace = str_or(options->args.kube.namespace, "default"),
                         .options = nested};
    AUTO_JSON json_t *given = json_array();
    Import *import = import_new(&rules);
    AUTO_JSON json_t *result =
        roots_read(NULL, &options->files, &options->checkouts, import, given, err)
            ? roots_convert(import, &options->files, &options->checkouts, err)
            : NULL;
    import_free(import);
    return result ? roots_to_follow(result, given, rules.namespace) : NULL;
}

static Outcome run(const Args *args)
{
    const Options *options = (const Options *)args;
    if (options->files.count == 0)
        return outcome_of_misuse("give the roots with -f");
    Err err;
    RenderOptions how = options->render;
    how.checkouts = &options->checkouts;
    AUTO_JSON json_t *roots =
        checkouts_check(how.checkouts, &err) ? read_roots(options, &err) : NULL;
    AUTO_JSON json_t *report = roots ? render_follow(roots, &how, &err) : NULL;
    if (!report)
        return outcome_of_error(&err);
    if (json_int(report, "summary.apps", 0) == 0) {
        log_error("found no Release, no Fleet and no app of another tool");
        return OUTCOME_FAILED;
    }
    print_report(options, report);
    return json_int(report, "summary." APP_HELD, 0) || json_int(report, "summary." APP_FAILED, 0)
               ? OUTCOME_FAILED
               : OUTCOME_DONE;
}

const Command render_command = {
    .path = "render",
    .usage = "-f PATH... [--checkout URL=DIR]... [flags]",
    .summary = "Print what Releases would deploy, with no cluster",
    .description =
        "Follow Releases, Fleets and the apps of Argo CD, Flux and Fleet down to their objects. "
        "The state of each app, and what could not be had for it, goes to standard error. The "
        "values of Secrets are masked. No kubeconfig is read.\n\n"
        "The exit code is 1 if an app is held or fails to render.",
    .examples = "# Would this Flux repository run?\n"
                "render -f clusters/prod --checkout https://git.example.com/shop.git=. --summary\n"
                "# With the charts, from their registries\n"
                "render -f releases/ --checkout https://git.example.com/shop.git=. --fetch",
    .name = NAME_NONE,
    .flags = {FLAGS(flags), FLAGS(output_flags)},
    .options_size = sizeof(Options),
    .run = run,
};
