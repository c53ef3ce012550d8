#include "render/inputs/secret_marks.h"

#include "manifest/object.h"
#include "render/inputs/rewrite.h"

/* JSON: [{"path": [KEY or INDEX, ...], "start": BYTE, "length": BYTES}, ...] */
#define ANNOTATION_MASKED ANNOTATION_PREFIX "masked"

typedef struct {
    const Redactor *secrets;
    bool *marked; /* for each of its values; one place is enough */
    json_t *path, *marks;
} Search;

/* NULL unless it is a string or an integer. The caller frees it. */
static char *text_of(const json_t *value)
{
    return json_is_integer(value) ? json_to_text(value) : xstrdup(json_string_value(value));
}

static void search_value(Search *search, json_t *value);

static void search_member(Search *search, json_t *step, json_t *member)
{
    json_array_append_new(search->path, step);
    search_value(search, member);
    json_array_remove(search->path, json_array_size(search->path) - 1);
}

static void search_value(Search *search, json_t *value)
{
    AUTO_FREE char *text = text_of(value);
    const StrList *values = &search->secrets->values;
    for (size_t i = 0; text && i < values->count; i++) {
        const char *found = search->marked[i] ? NULL : strstr(text, values->items[i]);
        if (!found)
            continue;
        search->marked[i] = true;
        json_array_append_new(search->marks,
                              json_pack("{sosIsI}", "path", json_copy(search->path), "start",
                                        (json_int_t)(found - text), "length",
                                        (json_int_t)strlen(values->items[i])));
    }
    const char *key;
    size_t i;
    json_t *member;
    json_object_foreach (value, key, member)
        search_member(search, json_string(key), member);
    json_array_foreach (value, i, member)
        search_member(search, json_integer((json_int_t)i), member);
}

static json_t *mark(const void *context, json_t *object, Err *err UNUSED)
{
    const Redactor *secrets = context;
    AUTO_FREE bool *marked = xcalloc(secrets->values.count, sizeof *marked);
    AUTO_JSON json_t *path = json_array();
    AUTO_JSON json_t *marks = json_array();
    if (object_is(object, "core.convoy.kumodo.io", "Release") &&
        !json_annotation(object, ANNOTATION_MASKED))
        search_value(&(Search){secrets, marked, path, marks}, json_at(object, "spec.content"));
    AUTO_FREE char *text = json_to_text(marks);
    if (json_array_size(marks))
        json_set_text(json_ensure(object, "metadata.annotations"), ANNOTATION_MASKED, text);
    return json_incref(object);
}

static bool may_be_release(const char *json)
{
    return str_starts(json, "{\"apiVersion\":\"core.convoy.kumodo.io/");
}

bool secret_marks_write(Render *render, const Redactor *secrets, Err *err)
{
    return secrets->values.count == 0 ||
           render_rewrite(render, &(Rewriter){may_be_release, mark, secrets}, err);
}

void secret_marks_learn(const json_t *release, Redactor *secrets)
{
    AUTO_JSON json_t *marks =
        json_loads(str_or(json_annotation(release, ANNOTATION_MASKED), ""), 0, NULL);
    size_t i, k;
    const json_t *each, *step;
    json_array_foreach (marks, i, each) {
        const json_t *value = json_at(release, "spec.content");
        json_array_foreach (json_at(each, "path"), k, step)
            value = json_is_string(step) ? json_object_get(value, json_string_value(step))
                                         : json_array_get(value, (size_t)json_integer_value(step));
        AUTO_FREE char *text = text_of(value);
        size_t start = (size_t)json_int(each, "start", 0);
        if (!text || start > strlen(text))
            continue;
        text[start + strnlen(text + start, (size_t)json_int(each, "length", 0))] = '\0';
        redactor_add(secrets, text + start);
    }
}
