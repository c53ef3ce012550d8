#include "ops/plan/offline.h"

#include "control/plan/plan.h"
#include "io/file.h"
#include "io/task.h"
#include "ops/plan/compare.h"
#include "ops/plan/find_roots.h"
#include "ops/plan/report.h"
#include "ops/render/checkouts.h"
#include "ops/render/render.h"
#include "ops/render/roots.h"
#include "source/files/program.h"
#include "source/git/local.h"

/* For a repository that nothing in it names. */
#define UNNAMED_URL "https://git.invalid/this.git"

typedef struct {
    Revision revision;
    char *dir;
    json_t *found; /* see roots_find */
} Side;

typedef struct {
    const OfflinePlan *plan;
    char *scratch, *top;
    Side base, head;
    StrList urls;
    json_t *report;
} Comparison;

static void comparison_clear(Comparison *comparison)
{
    Side *const sides[] = {&comparison->base, &comparison->head};
    for (size_t i = 0; i < COUNT(sides); i++) {
        revision_free(&sides[i]->revision);
        free(sides[i]->dir);
        json_decref(sides[i]->found);
    }
    if (comparison->scratch)
        dir_remove(comparison->scratch);
    free(comparison->scratch);
    free(comparison->top);
    strlist_free(&comparison->urls);
    json_decref(comparison->report);
}

static bool open_side(Comparison *comparison, Side *side, Err *err)
{
    side->dir = local_export(comparison->top, &side->revision, comparison->scratch, err);
    side->found = side->dir ? roots_find(side->dir, comparison->plan->roots, err) : NULL;
    size_t i;
    const json_t *url;
    json_array_foreach (json_at(side->found, "urls"), i, url)
        if (!strlist_has(&comparison->urls, json_string_value(url)))
            strlist_add(&comparison->urls, json_string_value(url));
    return side->found;
}

static bool open_sides(Comparison *comparison, Err *err)
{
    const OfflinePlan *plan = comparison->plan;
    if (!(comparison->top = local_top(str_or(plan->folder, "."), err)) ||
        !(comparison->scratch = dir_make_temp(NULL, err)))
        return false;
    if (!local_resolve(comparison->top, plan->base, &comparison->base.revision, err))
        return err_wrap(err, "--base");
    Revision *head = &comparison->head.revision;
    if (!(plan->folder
              ? local_commit(comparison->top, comparison->scratch, head, err)
              : local_resolve(comparison->top, str_or(plan->revision, "HEAD"), head, err)) ||
        !open_side(comparison, &comparison->head, err) ||
        !open_side(comparison, &comparison->base, err))
        return false;
    for (size_t i = 0; i < comparison->urls.count; i++)
        if (!url_has_login(comparison->urls.items[i]))
            outlook_assume(comparison->report, "%s is this repository.", comparison->urls.items[i]);
    strlist_add(&comparison->urls, UNNAMED_URL);
    local_remotes(comparison->top, &comparison->urls);
    return true;
}

/* *out stays NULL if that commit has none of the roots. */
static bool render_side(const Comparison *comparison, const Side *side, const char *installation,
                        Redactor *secrets, json_t **out, Err *err)
{
    AUTO_STRLIST StrList paths = {0};
    AUTO_STRLIST StrList checkouts = {0};
    size_t i;
    const json_t *root;
    json_array_foreach (json_object_get(json_at(side->found, "installations"), installation), i,
                        root)
        if (dir_holds(side->dir, str_or(json_string_value(root), ".")))
            strlist_addf(&paths, "%s%s%s", side->dir, *json_string_value(root) ? "/" : "",
                         json_string_value(root));
    if (paths.count == 0)
        return true;
    for (i = 0; i < comparison->urls.count; i++)
        if (!strchr(comparison->urls.items[i], '='))
            strlist_addf(&checkouts, "%s=%s", comparison->urls.items[i], side->dir);
    AUTO_JSON json_t *nested = json_object();
    AUTO_JSON json_t *given = json_array();
    ImportRules rules = {.namespace = "default", .options = nested};
    Import *import = import_new(&rules);
    AUTO_JSON json_t *result = roots_read(side->dir, &paths, &checkouts, import, given, err)
                                   ? roots_convert(import, &paths, &checkouts, err)
                                   : NULL;
    import_free(import);
    AUTO_JSON json_t *roots = result ? roots_to_follow(result, given, rules.namespace) : NULL;
    RenderOptions options = {&checkouts, .fetch = comparison->plan->fetch, .to_mask = secrets};
    *out = roots ? render_follow(roots, &options, err) : NULL;
    return *out || err_wrap(err, "%s", side->revision.label);
}

static bool has_updates(const json_t *outlook)
{
    const char *key;
    json_t *entry;
    json_object_foreach (json_at(outlook, "entries"), key, entry)
        if (json_find(json_at(entry, "steps"), "action", "update"))
            return true;
    return false;
}

static void note_gaps(json_t *report, const json_t *rendered)
{
    size_t i, k;
    const json_t *app, *what;
    json_t *missing = json_ensure(report, "missing");
    json_array_foreach (json_at(rendered, "apps"), i, app)
        json_array_foreach (json_at(app, "missing"), k, what) {
            json_t *count = json_object_get(missing, json_string_value(what));
            json_object_set_new(missing, json_string_value(what),
                                json_integer(json_integer_value(count) + 1));
        }
}

static bool compare_installation(Comparison *comparison, const char *name, Err *err)
{
    CLEANUP(redactor_free) Redactor secrets = {0};
    AUTO_JSON json_t *base = NULL;
    AUTO_JSON json_t *again = NULL;
    AUTO_JSON json_t *head = NULL;
    if (!render_side(comparison, &comparison->head, name, &secrets, &head, err))
        return false;
    /* The commit may be the one that mends it. */
    if (!render_side(comparison, &comparison->base, name, &secrets, &base, err))
        outlook_assume(comparison->report, "All is new, as the base cannot be read: %s", err->text);
    if (!base && !head)
        return err_input(err, "-f: neither commit has that path");
    if (!programs_were_found(err))
        return false;
    AUTO_JSON json_t *outlook = outlook_of_renders(&(Renders){base, NULL, head, &secrets});
    if (has_updates(outlook) &&
        render_side(comparison, &comparison->base, name, &secrets, &again, err)) {
        json_decref(outlook);
        outlook = outlook_of_renders(&(Renders){base, again, head, &secrets});
    }
    json_set_text(outlook, "revision", comparison->head.revision.label);
    const char *slash = strrchr(name, '/');
    report_add(comparison->report, outlook,
               *name && !str_eq(name, ".") ? slash ? slash + 1 : name : NULL);
    note_gaps(comparison->report, head);
    return !task_cancelled() || err_cancelled(err);
}

json_t *report_offline(const OfflinePlan *plan, Err *err)
{
    CLEANUP(comparison_clear) Comparison comparison = {plan, .report = report_new(plan->at)};
    if (!open_sides(&comparison, err))
        return NULL;
    json_t *report = comparison.report, *roots, *root;
    json_set_text(report, "base", comparison.base.revision.label);
    outlook_assume(report, "The clusters run %s, and are healthy.", comparison.base.revision.label);
    outlook_assume(report, "The API servers accept all of it, and no guard but those for mass "
                           "pruning and empty renders holds it.");
    outlook_assume(report, "Charts render as for a first install, and look nothing up.");
    outlook_assume(report,
                   "Objects beside the roots are not compared, unless an app deploys them.");
    AUTO_JSON json_t *all = json_copy(json_at(comparison.base.found, "installations"));
    json_object_update(all, json_at(comparison.head.found, "installations"));
    if (json_object_size(all) == 0) {
        err_input(err,
                  "found no Release, no Fleet and no app of another tool; name the roots with -f");
        return NULL;
    }
    AUTO_BUF Buf names = {0};
    const char *name;
    size_t i;
    json_object_foreach (all, name, roots) {
        if (!compare_installation(&comparison, name, err))
            return NULL;
        json_array_foreach (roots, i, root)
            buf_addf(&names, "%s%s", names.len ? ", " : "", json_string_value(root));
    }
    if (plan->roots->count == 0)
        outlook_assume(report, "The roots are %s. To name others, give -f.", buf_text(&names));
    return TAKE(comparison.report);
}
