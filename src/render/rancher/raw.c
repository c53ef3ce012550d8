#include "render/rancher/raw.h"

#include "io/file.h"
#include "manifest/unreadable.h"
#include "render/common/readable.h"
#include "render/mutate/patch.h"

#define OVERLAYS "overlays/"
#define PATCH_MARK "_patch."

static bool keep_document(void *documents, json_t *value, int line, Err *err UNUSED)
{
    json_array_append_new(documents, json_pack("{sosi}", "value", value, "line", line));
    return true;
}

/* [{value, line}] */
static json_t *read_documents(const Node *folder, const char *path, Err *err)
{
    AUTO_NODE Node file = {0};
    AUTO_BUF Buf text = {0};
    AUTO_JSON json_t *documents = json_array();
    if (!node_find_from(folder, path, &file, err) ||
        !node_read(&file, MANIFEST_MAX_BYTES, &text, err))
        return NULL;
    Unreadable kind = unreadable_file(buf_text(&text), text.len);
    /* Objects are judged one by one later. */
    if (kind != UNREADABLE_SOPS && !unreadable_refuse(kind, file.shown, err))
        return NULL;
    return yaml_read_all_as_helm(file.shown, buf_text(&text), text.len, keep_document, documents,
                                 err)
               ? TAKE(documents)
               : NULL;
}

static bool apply_patch(const json_t *patch, json_t *object, Err *err)
{
    PatchBudget budget = {0};
    if (json_is_object(patch))
        return strategic_merge(patch, object, &budget, err);
    if (!json_is_array(patch) || json_array_size(patch) > PATCH_MAX_OPERATIONS)
        return err_input(err, "neither a mapping nor a list of at most %d operations",
                         PATCH_MAX_OPERATIONS);
    size_t i;
    const json_t *operation;
    json_array_foreach (patch, i, operation)
        if (!json_patch_check(operation, err) || !json_patch_apply(operation, object, &budget, err))
            return err_wrap(err, "operation %zu", i);
    return true;
}

/* Of a file that is patched, Fleet keeps only the first document. */
static bool patch_file(const Node *folder, const char *path, json_t *documents, Err *err)
{
    AUTO_JSON json_t *patches = read_documents(folder, path, err);
    if (!patches)
        return false;
    while (json_array_size(documents) > 1)
        json_array_remove(documents, json_array_size(documents) - 1);
    json_t *first = json_array_get(documents, 0), *patch = json_array_get(patches, 0);
    json_object_set_new(first, "value", json_deep_copy(json_at(first, "value")));
    if (!json_is_object(json_at(first, "value")))
        err_input(err, "the file that it patches holds no object");
    else if (!patch || apply_patch(json_at(patch, "value"), json_at(first, "value"), err))
        return true;
    AUTO_FREE char *shown = path_join(folder->shown, path);
    return err_wrap(err, "%s:%d", shown, (int)json_int(patch, "line", 1));
}

/* The name of the file that path patches, or NULL. */
static char *patched_by(const char *path)
{
    const char *mark = strstr(basename(path), PATCH_MARK);
    return mark ? xasprintf("%.*s.%s", (int)(mark - path), path, mark + strlen(PATCH_MARK)) : NULL;
}

/* plan maps a name to the file that stands for it, followed by its patches. */
static bool plan_overlay(const StrList *files, const char *overlay, json_t *plan, Err *err)
{
    AUTO_FREE char *prefix = xasprintf(OVERLAYS "%s/", overlay);
    for (int patches = 0; patches < 2; patches++) {
        for (size_t i = 0; i < files->count; i++) {
            const char *path = files->items[i];
            if (!str_starts(path, prefix))
                continue;
            const char *name = path + strlen(prefix);
            AUTO_FREE char *target = patched_by(name);
            if (!target && !patches)
                json_object_set_new_nocheck(plan, name,
                                            json_pack("[o]", json_string_nocheck(path)));
            else if (target && patches &&
                     json_array_append_new(json_object_get(plan, target),
                                           json_string_nocheck(path)))
                return err_input(err, "%s: there is no %s to patch", path, target);
        }
    }
    return true;
}

/* A subfolder with a fleet.yaml is a bundle of its own, and one with a chart is no manifest. */
static bool is_manifest(const json_t *plan, const char *name)
{
    static const char *const marks[] = {"fleet.yaml", "fleet.yml", "Chart.yaml"};
    for (const char *end = name; (end = strchr(end + 1, '/'));) {
        for (size_t i = 0; i < COUNT(marks); i++) {
            AUTO_FREE char *mark = xasprintf("%.*s/%s", (int)(end - name), name, marks[i]);
            if (json_object_get(plan, mark))
                return false;
        }
    }
    return !str_starts(name, OVERLAYS) && !str_eq(name, "fleet.yml") &&
           (str_ends(name, ".yaml") || str_ends(name, ".yml") || str_ends(name, ".json"));
}

static bool add_file(const Node *folder, const json_t *steps, Render *out, Err *err)
{
    const char *path = json_string_value(json_array_get(steps, 0));
    AUTO_JSON json_t *documents = read_documents(folder, path, err);
    if (!documents)
        return false;
    for (size_t i = 1; i < json_array_size(steps); i++)
        if (!patch_file(folder, json_string_value(json_array_get(steps, i)), documents, err))
            return false;
    size_t i;
    const json_t *document;
    /* Fleet passes over all of a file in which one mapping has no kind. */
    json_array_foreach (documents, i, document)
        if (json_is_object(json_at(document, "value")) && !*json_text(document, "value.kind"))
            return true;
    AUTO_FREE char *shown = path_join(str_eq(folder->shown, ".") ? "" : folder->shown, path);
    json_array_foreach (documents, i, document) {
        const json_t *value = json_at(document, "value");
        AUTO_FREE char *place = xasprintf("%s:%d", shown, (int)json_int(document, "line", 1));
        if ((!json_is_object(value) || *json_text(value, "apiVersion")) &&
            !render_add_document(out, value, place, err))
            return false;
    }
    return true;
}

static bool is_template(const Node *folder, const char *name, const json_t *steps)
{
    AUTO_NODE Node file = {0};
    AUTO_BUF Buf text = {0};
    Err reported_later;
    return str_starts(name, "templates/") && json_array_size(steps) == 1 &&
           node_find_from(folder, json_string_value(json_array_get(steps, 0)), &file,
                          &reported_later) &&
           node_read(&file, MANIFEST_MAX_BYTES, &text, &reported_later) &&
           str_contains(buf_text(&text), "{{");
}

bool fleet_raw_render(const Node *folder, const StrList *files, const json_t *overlays, Render *out,
                      json_t *templates, Err *err)
{
    AUTO_JSON json_t *plan = json_object();
    for (size_t i = 0; i < files->count; i++)
        json_object_set_new_nocheck(plan, files->items[i],
                                    json_pack("[o]", json_string_nocheck(files->items[i])));
    for (size_t i = 0; i < json_array_size(overlays); i++)
        if (!plan_overlay(files, json_string_value(json_array_get(overlays, i)), plan, err))
            return err_wrap(err, "%s", folder->shown);
    const char *name;
    const json_t *steps;
    bool ok = true;
    json_object_foreach (plan, name, steps) {
        if (!ok || !is_manifest(plan, name))
            continue;
        if (is_template(folder, name, steps))
            json_object_set_nocheck(templates, name, json_array_get(steps, 0));
        else
            ok = add_file(folder, steps, out, err);
    }
    return render_check_readable(ok, out, NULL, NULL, err);
}
