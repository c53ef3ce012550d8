#include "manifest/yaml/yaml.h"
#include "render/mutate/mutation.h"
#include "render/translate/work.h"

enum { MOST_MUTATIONS = 256, LONGEST_TARGET = 63 };

/* NULL if it selects by label or by pattern, as a mutation cannot. */
static json_t *plain_target(json_t *target)
{
    AUTO_JSON json_t *plain = json_object();
    const char *key;
    json_t *value;
    json_object_foreach (target, key, value) {
        const char *text = json_string_value(value);
        if (!text || (*text && str_ends(key, "Selector")) || strpbrk(text, "*+?|()[]{}^$\\") ||
            strlen(text) > LONGEST_TARGET)
            return NULL;
        json_set_text(plain, key, text);
    }
    return TAKE(plain);
}

static json_t *merge_mutation(json_t *patch, json_t *target)
{
    if (json_at(patch, "$patch"))
        return NULL;
    /* With a target, kustomize ignores what the patch calls itself. */
    if (target) {
        json_object_del(patch, "apiVersion");
        json_object_del(patch, "kind");
        json_object_del(json_at(patch, "metadata"), "name");
        json_object_del(json_at(patch, "metadata"), "namespace");
    }
    /* As text, so that its nulls survive. */
    AUTO_BUF Buf text = {0};
    yaml_write(patch, &text);
    return json_pack("{sssO*s[s]}", "type", "strategicMergePatch", "target", target, "inline",
                     buf_text(&text));
}

static json_t *mutation_of(json_t *item)
{
    const char *text = json_text(item, "patch");
    json_t *given = json_at(item, "target");
    if (json_object_size(item) != (given ? 2 : 1) || (given && !json_is_object(given)))
        return NULL;
    Err err;
    AUTO_JSON json_t *patch = yaml_read_one("patch", text, strlen(text), &err);
    AUTO_JSON json_t *target = given ? plain_target(given) : NULL;
    /* It could hold a Secret's values. */
    const char *kind = json_text(target ? target : patch, "kind");
    if ((given && !target) || str_eq(kind, "Secret") || (!*kind && strcasestr(text, "data")))
        return NULL;
    if (json_is_object(patch))
        return merge_mutation(patch, target);
    return json_pack("{sssOsO}", "type", "jsonPatch", "target", target, "patches", patch);
}

void import_patches(Origin *origin, json_t *patches, json_t *release)
{
    for (size_t i = 0; i < json_array_size(patches); i++) {
        AUTO_JSON json_t *one = json_pack("[o]", mutation_of(json_array_get(patches, i)));
        Err err;
        if (!one || !mutations_check(one, &err) ||
            json_array_size(json_at(release, "mutations")) == MOST_MUTATIONS)
            continue;
        take_item(origin, patches, i);
        if (json_at(release, "mutations"))
            json_array_extend(json_at(release, "mutations"), one);
        else
            json_object_set(release, "mutations", one);
    }
}
