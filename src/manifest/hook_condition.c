/* The `if` of a lifecycle's hooks. */
#include "expr/expr.h"
#include "manifest/field.h"
#include "manifest/hook.h"

static void decide(json_t *hook, const json_t *variables)
{
    const char *text = json_text(hook, "if");
    bool holds = true;
    Err err;
    if (*text && !expr_test(text, variables, &holds, &err))
        /* cluster.tier == 'production' is not true of a Cluster that has no tier. */
        json_set_text(hook, err.absent ? "warning" : "error", err.text);
    if (!holds)
        json_object_set(hook, "skipped", json_true());
}

json_t *lifecycle_decide(const json_t *lifecycle, const json_t *cluster, const json_t *release)
{
    AUTO_JSON json_t *variables = json_pack("{s:O,s:O}", "cluster", cluster, "release", release);
    json_t *decided = json_deep_copy(lifecycle), *hook;
    size_t i;
    for (HookPoint point = 0; point < HOOK_POINTS; point++)
        json_array_foreach (json_at(decided, hook_point_name(point)), i, hook)
            decide(hook, variables);
    return decided;
}

void lifecycle_warnings(const json_t *decided, StrList *out)
{
    size_t i;
    const json_t *hook;
    for (HookPoint point = 0; point < HOOK_POINTS; point++)
        json_array_foreach (json_at(decided, hook_point_name(point)), i, hook)
            if (json_str(hook, "warning"))
                strlist_addf(out, "the %s hook %s is skipped: if: %s", hook_point_name(point),
                             json_text(hook, "name"), json_text(hook, "warning"));
}

bool lifecycle_hook_is_wanted(const json_t *hook, bool *wanted, Err *err)
{
    static const char *const variables[] = {"cluster", "release", NULL};
    const char *text = json_text(hook, "if");
    *wanted = !json_bool(hook, "skipped", false);
    if (!field_expect(json_at(hook, "if"), JSON_STRING, "if", err))
        return false;
    if (*text && !expr_check(text, variables, err))
        return err_wrap(err, "if");
    return !json_str(hook, "error") || err_input(err, "if: %s", json_text(hook, "error"));
}
