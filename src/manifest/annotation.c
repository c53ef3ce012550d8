#include "manifest/annotation.h"

#include <ctype.h>
#include <strings.h>

size_t list_count(const char *list, const char *word)
{
    size_t count = 0;
    while (list && *list) {
        list += strspn(list, ", \t\r\n");
        size_t span = strcspn(list, ","), len = span;
        while (len > 0 && isspace((unsigned char)list[len - 1]))
            len--;
        count += len > 0 && (!word || (strlen(word) == len && strncasecmp(list, word, len) == 0));
        list += span;
    }
    return count;
}

static bool map_has(const json_t *map, const Annotation *row)
{
    const json_t *value = json_object_get(map, row->key);
    return value && (!row->value || list_count(json_string_value(value), row->value));
}

static bool metadata_has(const json_t *metadata, const Annotation *row)
{
    return ((row->use & AS_ANNOTATION) && map_has(json_object_get(metadata, "annotations"), row)) ||
           ((row->use & AS_LABEL) && map_has(json_object_get(metadata, "labels"), row));
}

const Annotation *mark_find(const json_t *object, Mark mark, const Annotation *after)
{
    const json_t *metadata = json_object_get(object, "metadata");
    for (const Annotation *row = after ? after + 1 : annotation_table; row->key; row++)
        if (row->mark == mark && metadata_has(metadata, row))
            return row;
    return NULL;
}

bool object_has_mark(const json_t *object, Mark mark)
{
    return mark_find(object, mark, NULL) != NULL;
}

const char *mark_value(const json_t *object, Mark mark)
{
    const Annotation *row = mark_find(object, mark, NULL);
    return row ? json_annotation(object, row->key) : NULL;
}

bool object_uses_tool(const json_t *object, Tool tool)
{
    const json_t *metadata = json_object_get(object, "metadata");
    for (const Annotation *row = annotation_table; row->key; row++)
        if (row->tool == tool && metadata_has(metadata, row))
            return true;
    return false;
}
