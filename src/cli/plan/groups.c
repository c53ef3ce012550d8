#include "cli/plan/view.h"

#include "base/map.h"
#include "cli/deploy/preview.h"
#include "ops/plan/report.h"

#include <ctype.h>

#define ANY_CLUSTER "<cluster>"
enum { NAMES_SHOWN = 4 };

char *app_of(const json_t *release)
{
    const char *fleet = json_str(release, "fleet"), *template = json_str(release, "template");
    return xasprintf("%s/%s%s%s", json_text(release, "namespace"),
                     fleet ?: json_text(release, "name"), template ? " " : "",
                     str_or(template, ""));
}

static void list_clusters(const json_t *releases, StrList *names)
{
    AUTO_MAP Map seen = {0};
    size_t i;
    const json_t *release;
    json_array_foreach (releases, i, release)
        if (!map_put(&seen, json_text(release, "cluster"), names))
            strlist_add(names, json_text(release, "cluster"));
}

char *clusters_of(const json_t *releases)
{
    AUTO_STRLIST StrList names = {0};
    list_clusters(releases, &names);
    Buf text = {0};
    size_t shown = names.count > NAMES_SHOWN ? NAMES_SHOWN - 1 : names.count;
    for (size_t i = 0; i < shown; i++)
        buf_addf(&text, "%s%s", i ? ", " : "", names.items[i]);
    if (shown < names.count)
        buf_addf(&text, " and %zu more", names.count - shown);
    return buf_take(&text);
}

static void add_updates(const json_t *release, Text *out)
{
    size_t i;
    const json_t *update;
    json_array_foreach (json_at(release, "updates"), i, update)
        text_add(out, CYAN, "%s %s", i ? ", then" : "  > update to", json_text(update, "version"));
    if (json_at(release, "updates"))
        text_line(out, DIM, "%s", i > 1 ? "; this is the first step" : "");
}

static Text steps_of(const json_t *release, bool colour)
{
    Text text = {.colour = colour};
    const char *change = json_text(release, "change");
    if (str_eq(change, "create") || str_eq(change, "delete"))
        text_line(&text, *change == 'c' ? GREEN : RED, "  %s",
                  *change == 'c' ? "+ the Release is new" : "- the Release is deleted");
    add_updates(release, &text);
    if (json_str(release, "note"))
        text_line(&text, DIM, "  = %s", json_text(release, "note"));
    size_t i;
    const json_t *step;
    json_array_foreach (json_at(release, "steps"), i, step)
        if (!str_eq(json_str(step, "action"), "unchanged"))
            preview_add_step(step, PREVIEW_DIFF, &text);
    return text;
}

char *without_name(const char *text, const char *cluster)
{
    Buf plain = {0};
    size_t len = strlen(cluster);
    for (const char *at = text; *at;) {
        bool is_name = len && str_starts(at, cluster) && !isalnum((unsigned char)at[len]) &&
                       (at == text || !isalnum((unsigned char)at[-1]));
        buf_add(&plain, is_name ? ANY_CLUSTER : at, is_name ? strlen(ANY_CLUSTER) : 1);
        at += is_name ? len : 1;
    }
    return buf_take(&plain);
}

static int compare_groups(const void *left, const void *right)
{
    const Group *a = left, *b = right;
    size_t first = json_array_size(a->releases), second = json_array_size(b->releases);
    return strcmp(a->app, b->app) ?: (first < second) - (first > second)
           ?: strcmp(json_text(json_array_get(a->releases, 0), "name"),
                     json_text(json_array_get(b->releases, 0), "name"));
}

/* known has the index of each group, plus one, by its app and its text. */
static void add_to_group(Groups *groups, json_t *known, json_t *release, Text *steps)
{
    AUTO_FREE char *app = app_of(release);
    AUTO_FREE char *general = without_name(buf_text(&steps->buf), json_text(release, "cluster"));
    const char *const texts[] = {buf_text(&steps->buf), general};
    Digest keys[COUNT(texts)];
    for (size_t i = 0; i < COUNT(texts); i++) {
        keys[i] = digest_of_text(app);
        digest_add_text(&keys[i], texts[i]);
        size_t number = (size_t)json_integer_value(json_object_get(known, keys[i].hex));
        if (!number || !groups->items)
            continue;
        Group *group = &groups->items[number - 1];
        json_array_append(group->releases, release);
        buf_resize(&group->steps.buf, 0);
        buf_adds(&group->steps.buf, texts[i]);
        return;
    }
    *ARRAY_PUSH(groups->items, groups->count) =
        (Group){TAKE(app), json_pack("[O]", release), .steps = *steps};
    *steps = (Text){0};
    for (size_t i = 0; i < COUNT(keys); i++)
        json_object_set_new(known, keys[i].hex, json_integer((json_int_t)groups->count));
}

Groups groups_of(const json_t *report, bool colour)
{
    Groups groups = {0};
    AUTO_JSON json_t *known = json_object();
    size_t i;
    json_t *release;
    json_array_foreach (json_at(report, "releases"), i, release) {
        AUTO_TEXT Text steps = report_concerns(release) ? steps_of(release, colour) : (Text){0};
        if (steps.buf.len)
            add_to_group(&groups, known, release, &steps);
    }
    if (groups.count > 1)
        qsort(groups.items, groups.count, sizeof(Group), compare_groups);
    for (size_t k = 1, largest = 0; k < groups.count; k++) {
        largest = str_eq(groups.items[k].app, groups.items[largest].app) ? largest : k;
        groups.items[k].is_odd = json_array_size(groups.items[k].releases) <
                                 json_array_size(groups.items[largest].releases);
    }
    return groups;
}

void groups_free(Groups *groups)
{
    for (size_t i = 0; i < groups->count; i++) {
        free(groups->items[i].app);
        json_decref(groups->items[i].releases);
        text_free(&groups->items[i].steps);
    }
    free(groups->items);
}

char *group_title(const Group *group)
{
    AUTO_FREE char *clusters = clusters_of(group->releases);
    AUTO_STRLIST StrList names = {0};
    list_clusters(group->releases, &names);
    if (group->is_odd)
        return xasprintf("%s DIFFERS on %s", group->app, clusters);
    return names.count > 1
               ? xasprintf("%s, the same on %zu clusters: %s", group->app, names.count, clusters)
               : xasprintf("%s on %s", group->app, clusters);
}
