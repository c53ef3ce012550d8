/* kustomize does not say which file an object came from, and a held app has to. */
#include "render/nested/nested.h"
#include "source/files/trail.h"
#include "source/files/tree.h"

#define AS_BUILT " (as built):"

typedef struct {
    json_t *by_name; /* "KIND NAME" to a list of {place, object} */
    const char *file;
} Index;

static bool add_document(void *context, json_t *object, int line, Err *err UNUSED)
{
    const Index *index = context;
    AUTO_FREE char *key =
        xasprintf("%s %s", json_text(object, "kind"), json_text(object, "metadata.name"));
    if (!json_object_get(index->by_name, key))
        json_object_set_new(index->by_name, key, json_array());
    json_array_append_new(
        json_object_get(index->by_name, key),
        json_pack("{soso}", "place", json_sprintf("%s:%d", index->file, line), "object", object));
    return true;
}

static json_t *index_what_was_read(const char *root)
{
    AUTO_STRLIST StrList files = {0};
    AUTO_STRLIST StrList folders = {0};
    trail_list(root, &files, &folders);
    json_t *by_name = json_object();
    for (size_t i = 0; i < files.count; i++) {
        AUTO_NODE Node file = {0};
        AUTO_BUF Buf text = {0};
        AUTO_FREE char *shown = str_printable_copy(files.items[i]);
        Err ignored;
        if ((str_ends(shown, ".yaml") || str_ends(shown, ".yml")) &&
            node_find(root, files.items[i], &file, &ignored) &&
            node_read(&file, MANIFEST_MAX_BYTES, &text, &ignored))
            yaml_read_all(shown, buf_text(&text), text.len, add_document, &(Index){by_name, shown},
                          &ignored);
    }
    return by_name;
}

/* Of a base and its patches, the one that has the field. NULL if that leaves a choice. */
static json_t *best_place(const json_t *candidates, const json_t *app)
{
    const char *field = json_text(app, "field");
    AUTO_FREE char *path = xstrndup(field, strcspn(field, "["));
    json_t *best = NULL, *each;
    int most = -1;
    size_t i;
    json_array_foreach (candidates, i, each) {
        const json_t *object = json_at(each, "object");
        int score =
            2 * (json_at(object, path) != NULL) +
            str_eq(json_str(object, "metadata.namespace"), json_str(app, "becomes.namespace"));
        best = score > most ? json_at(each, "place") : score == most ? NULL : best;
        most = MAX(most, score);
    }
    return best;
}

void nested_find_places(const char *root, json_t *apps)
{
    AUTO_JSON json_t *by_name = NULL;
    size_t i;
    json_t *app;
    json_array_foreach (apps, i, app) {
        const char *title = json_text(app, "object");
        if (!root || !json_at(app, "message") || !str_contains(json_str(app, "place"), AS_BUILT))
            continue;
        by_name = by_name ?: index_what_was_read(root);
        AUTO_FREE char *key =
            xasprintf("%.*s %s", (int)strcspn(title, " "), title, strchr(title, '/') + 1);
        json_t *place = best_place(json_object_get(by_name, key), app);
        if (place)
            json_object_set(app, "place", place);
    }
}
