#include "base/log.h"
#include "cli/deploy/runner.h"
#include "cli/flags/command.h"
#include "cli/kube/release.h"
#include "io/loop.h"
#include "sync/history.h"

static const Flag flags[] = {
    {"to", 0, FLAG_TEXT, OPTION(to), "REF",
     .help = "A number, render or revision from the history, in place of the current one"},
    {"reason", 0, FLAG_TEXT, OPTION(reason), "TEXT", .help = "Why, for whoever finds it pinned"},
    {0},
};

/* NULL if the server does not say, which is no reason to refuse a pin. */
static char *own_user_name(Kube *kube)
{
    AUTO_JSON json_t *question =
        json_pack("{ssss}", "apiVersion", "authentication.k8s.io/v1", "kind", "SelfSubjectReview");
    KubeRequest request = {.method = "POST",
                           .path = "/apis/authentication.k8s.io/v1/selfsubjectreviews",
                           .body = question};
    Err err;
    AUTO_JSON json_t *review = kube_call(kube, &request, &err);
    if (!review && !task_cancelled())
        log_warn("the pin will not say who made it: %s", err.text);
    return xstrdup(json_str(review, "status.userInfo.username"));
}

static bool pin(Runner *runner, Err *err)
{
    const Options *options = runner->options;
    AUTO_JSON json_t *release = release_get(&runner->connection, options->name, err);
    AUTO_FREE char *ref = release ? history_resolve(runner->inventory, options->to, err) : NULL;
    if (!ref)
        return false;
    AUTO_JSON json_t *history = history_list(runner->inventory);
    const json_t *entry = json_find(history, "renderRef", ref);
    AUTO_FREE char *user = own_user_name(runner->connection.kube);
    AUTO_FREE char *reason = xstrdup(options->reason);
    if (reason)
        str_make_printable(reason);
    /* The nulls clear what an earlier pin said. */
    AUTO_JSON json_t *patch =
        json_pack("{s{ssss?ss?ss}}", "pin", "renderRef", ref, "reason", reason, "pinnedBy", user,
                  "pinnedAt", time_text(clock_now()).text);
    AUTO_JSON json_t *patched = release_patch(&runner->connection, options->name, patch, err);
    if (!patched)
        return false;
    if (str_eq(json_str(entry, "outcome"), "Failed"))
        log_warn("the last sync of that render failed: %s", json_text(entry, "message"));
    output_line("%s is pinned to render %s (revision %s)", options->name, ref,
                json_text(entry, "revision"));
    return true;
}

static bool unpin(Runner *runner, Err *err)
{
    const char *name = runner->options->name;
    AUTO_JSON json_t *release = release_get(&runner->connection, name, err);
    if (!release)
        return false;
    if (!json_at(release, "pin")) {
        output_line("%s is not pinned", name);
        return true;
    }
    AUTO_JSON json_t *patch = json_pack("{sn}", "pin");
    AUTO_JSON json_t *patched = release_patch(&runner->connection, name, patch, err);
    if (patched)
        output_line("%s is unpinned, and follows its source again", name);
    return patched != NULL;
}

static Outcome run_edit(const Options *options, bool (*edit)(Runner *runner, Err *err))
{
    Err err;
    AUTO_RUNNER Runner runner = {0};
    if (!runner_open(&runner, options, LIVE_SNAPSHOT, &err))
        return outcome_of_error(&err);
    return edit(&runner, &err) ? OUTCOME_DONE : connection_report(&runner.connection, &err);
}

static Outcome run_pin(const Options *options)
{
    return run_edit(options, pin);
}

static Outcome run_unpin(const Options *options)
{
    return run_edit(options, unpin);
}

const Command release_pin_command = {
    .path = "release pin",
    .usage = "NAME [--to REF] [--reason TEXT] [flags]",
    .summary = "Hold a Release at a stored render",
    .description = "Have the controller deploy a stored render, and keep to it whatever the source "
                   "offers, until it is unpinned. The pin says who made it, and when.",
    .examples = "# Stay at what is deployed now\n"
                "release pin web -n shop --reason black-friday\n"
                "# Go to sync 4 of the history, and stay there\n"
                "release pin web -n shop --to 4",
    .name = NAME_REQUIRED,
    .flags = {namespace_flags, flags, timeout_flags},
    .run = run_pin,
};

const Command release_unpin_command = {
    .path = "release unpin",
    .usage = "NAME [flags]",
    .summary = "Let a pinned Release follow its source again",
    .description = "Remove a Release's pin. Unless its syncPolicy.automatic is false, the newest "
                   "revision of its source is then deployed.",
    .examples = "release unpin web -n shop",
    .name = NAME_REQUIRED,
    .flags = {namespace_flags, timeout_flags},
    .run = run_unpin,
};
