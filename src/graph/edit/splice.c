#include "graph/edit/splice.h"

#include "graph/edit/splice_layout.h"
#include "manifest/yaml/yaml.h"

typedef struct {
    const Splice *splice;
    Draft draft;
    json_t *expected; /* what the draft must read as in the end */
} Edit;

static void edit_free(Edit *edit)
{
    buf_free(&edit->draft.text);
    outline_free(&edit->draft.top);
    json_decref(edit->expected);
}
#define AUTO_EDIT CLEANUP(edit_free)

static bool refuse(const Edit *edit, const Outline *where)
{
    return err_input(edit->splice->err,
                     "%s:%d: this cannot be edited safely as it is written; write it without "
                     "anchors, tags and merges, or edit it by hand",
                     edit->splice->file, (where ? where : &edit->draft.top)->line);
}

static bool begin(const Splice *splice, Edit *edit)
{
    const char *text = buf_text(splice->text);
    size_t len = splice->text->len;
    edit->splice = splice;
    if (strlen(text) != len)
        return err_input(splice->err, "%s:1: only UTF-8 can be edited; save the file as that",
                         splice->file);
    AUTO_JSON json_t *read = yaml_read_one(splice->file, text, len, splice->err);
    if (!read ||
        !outline_read(splice->file, text, len, OUTLINE_MAX_DEPTH, &edit->draft.top, splice->err))
        return false;
    /* Aliases share values, which must not change together here. */
    edit->expected = json_deep_copy(read);
    buf_add(&edit->draft.text, text, len);
    return (json_is_object(read) && edit->draft.top.kind == OUTLINE_MAPPING) || refuse(edit, NULL);
}

/* A list that loses its last item may read as null. */
static bool commit(Edit *edit, const Outline *where, const char *list)
{
    Err ignored;
    Buf *text = &edit->draft.text;
    AUTO_JSON json_t *read = yaml_read_one("", buf_text(text), text->len, &ignored);
    if (list && json_is_null(json_object_get(read, list)))
        json_object_set_new(read, list, json_array());
    if (!json_equal(read, edit->expected))
        return refuse(edit, where);
    buf_free(edit->splice->text);
    *edit->splice->text = *text;
    *text = (Buf){0};
    return true;
}

bool splice_set(const Splice *splice, SplicePosition position, const char *key, const json_t *value)
{
    AUTO_EDIT Edit edit = {0};
    if (!begin(splice, &edit))
        return false;
    const Outline *mapping = &edit.draft.top;
    json_t *expected = edit.expected;
    if (position.key) {
        mapping = outline_get(mapping, edit.draft.text.data, position.key);
        expected = json_object_get(expected, position.key);
    }
    if (position.item != NO_ITEM) {
        mapping = outline_item(mapping, position.item);
        expected = json_array_get(expected, position.item);
    }
    if (!mapping || mapping->kind != OUTLINE_MAPPING || !json_is_object(expected))
        return refuse(&edit, mapping);
    const json_t *present = json_object_get(expected, key);
    if (value ? json_equal(present, value) : !present)
        return true;
    const Outline *old = outline_get(mapping, edit.draft.text.data, key);
    if (!value && !old)
        return refuse(&edit, mapping);
    if (!value)
        draft_remove(&edit.draft, mapping, old - 1);
    else if (old)
        draft_replace(&edit.draft, old, value);
    else
        draft_add(&edit.draft, mapping, key, value);
    if (value)
        json_object_set(expected, key, (json_t *)value);
    else
        json_object_del(expected, key);
    return commit(&edit, mapping, NULL);
}

bool splice_append(const Splice *splice, const char *key, const json_t *item)
{
    AUTO_EDIT Edit edit = {0};
    if (!begin(splice, &edit))
        return false;
    const Outline *top = &edit.draft.top, *list = outline_get(top, edit.draft.text.data, key);
    json_t *expected = json_object_get(edit.expected, key);
    if (!expected || json_is_null(expected))
        json_object_set_new(edit.expected, key, expected = json_array());
    if (json_array_append(expected, (json_t *)item) != 0 || (list && list->anchored))
        return refuse(&edit, list);
    bool is_list = list && list->kind == OUTLINE_LIST;
    bool one_line =
        !is_list || !memchr(edit.draft.text.data + list->start, '\n', list->end - list->start);
    if (!top->flow && (!list || list->count == 0) && one_line)
        draft_start_list(&edit.draft, list, key, item);
    else if (is_list)
        draft_add(&edit.draft, list, NULL, item);
    else if (list)
        draft_replace(&edit.draft, list, expected);
    else
        draft_add(&edit.draft, top, key, expected);
    return commit(&edit, list, NULL);
}

bool splice_insert(const Splice *splice, const char *key, size_t before, const json_t *item)
{
    AUTO_EDIT Edit edit = {0};
    if (!begin(splice, &edit))
        return false;
    const Outline *list = outline_get(&edit.draft.top, edit.draft.text.data, key);
    const Outline *next = outline_item(list, before);
    if (!next || !list->flow || list->anchored ||
        json_array_insert(json_object_get(edit.expected, key), before, (json_t *)item) != 0)
        return refuse(&edit, list);
    draft_insert(&edit.draft, next, item);
    return commit(&edit, next, NULL);
}

bool splice_remove(const Splice *splice, const char *key, size_t item)
{
    AUTO_EDIT Edit edit = {0};
    if (!begin(splice, &edit))
        return false;
    const Outline *list = outline_get(&edit.draft.top, edit.draft.text.data, key);
    const Outline *doomed = outline_item(list, item);
    if (!doomed || list->anchored ||
        json_array_remove(json_object_get(edit.expected, key), item) != 0)
        return refuse(&edit, list);
    draft_remove(&edit.draft, list, doomed);
    return commit(&edit, doomed, key);
}
