/* What both a check and a sync do with local content, without a cluster. */
#include "ops/check/check.h"

#include "base/map.h"
#include "base/str.h"
#include "io/stdin.h"
#include "manifest/check/inspect.h"

bool values_files_read(const StrList *files, const Decryption *decryption, json_t *values, Err *err)
{
    for (size_t i = 0; i < files->count; i++) {
        AUTO_BUF Buf text = {0};
        if (!stdin_or_file_read(files->items[i], MANIFEST_MAX_BYTES, &text, err))
            return false;
        AUTO_JSON json_t *document =
            decrypt_values(decryption, stdin_or_file_name(files->items[i]), &text, err);
        if (!document)
            return false;
        if (json_is_object(document))
            json_array_append(values, document);
    }
    return true;
}

/* Only a cluster knows which kinds have a namespace, so this finds duplicates as written. */
static bool check_unique(const json_t *object, char *position, Map *positions, Err *err)
{
    AUTO_FREE char *group = api_version_group(json_text(object, "apiVersion"));
    AUTO_FREE char *key =
        xasprintf("%s/%s/%s/%s", group, json_text(object, "kind"),
                  json_text(object, "metadata.namespace"), json_text(object, "metadata.name"));
    const char *first = map_put(positions, key, position);
    return !first || err_input(err, "it is defined twice; the first is at %s", first);
}

bool offline_check(const Render *render, Err *err)
{
    AUTO_MAP Map positions = {0};
    for (size_t i = 0; i < render->count; i++) {
        const RenderedObject *rendered = &render->objects[i];
        AUTO_JSON json_t *object = json_parse(rendered->json, strlen(rendered->json), err);
        if (object_hook(object) == HOOK_SKIP)
            continue;
        ObjectRules rules;
        if (!object || !object_inspect(object, &rules, NULL, NULL, err) ||
            (rules.hook == HOOK_NONE && !rendered->shared_crd &&
             !check_unique(object, rendered->place, &positions, err)))
            return err_wrap(err, "%s: %s %s", rendered->place, json_text(object, "kind"),
                            json_text(object, "metadata.name"));
    }
    return true;
}
