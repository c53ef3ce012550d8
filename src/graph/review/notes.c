#include "graph/review/notes.h"

enum { MOST_VERSIONS_NAMED = 6 };

static const char *const level_names[] = {"change", "warning", "error"};

static void set_printable(json_t *note, const char *key, const char *text)
{
    AUTO_FREE char *copy = xstrdup(str_or(text, ""));
    str_make_printable(copy);
    json_set_text(note, key, copy);
}

static json_t *list_at(json_t *note, const char *key)
{
    if (!json_object_get(note, key))
        json_object_set_new(note, key, json_array());
    return json_object_get(note, key);
}

void notes_add(Notes *notes, NoteSubject subject, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *message = xvasprintf(format, args);
    va_end(args);
    AUTO_JSON json_t *note =
        json_pack("{ssss}", "level", level_names[subject.level], "kind", subject.kind);
    set_printable(note, "message", message);
    set_printable(note, "stream", notes->stream);
    set_printable(note, "file", subject.file);
    set_printable(note, "to", subject.to);
    if (subject.line)
        json_object_set_new(note, "line", json_integer(subject.line));
    for (size_t i = 0; subject.versions && i < subject.versions->count; i++)
        json_array_append_new(list_at(note, "versions"), json_string(subject.versions->items[i]));
    AUTO_FREE char *key = json_to_text(note);
    json_t *kept = map_get(&notes->known, key);
    if (!kept) {
        notes->list = notes->list ? notes->list : json_array();
        json_array_append(notes->list, kept = note);
        map_put(&notes->known, key, kept);
    }
    if (!str_empty(notes->graph))
        json_array_append_new(list_at(kept, "graphs"), json_string(notes->graph));
}

size_t notes_count(const Notes *notes, NoteLevel level)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(notes->list); i++)
        count += str_eq(json_str(json_array_get(notes->list, i), "level"), level_names[level]);
    return count;
}

void notes_free(Notes *notes)
{
    json_decref(notes->list);
    map_free(&notes->known);
    *notes = (Notes){0};
}

NoteText versions_text(const StrList *versions)
{
    NoteText out;
    size_t count = versions->count;
    if (count > MOST_VERSIONS_NAMED) {
        message_format(out.text, "%zu releases between %s and %s", count, versions->items[0],
                       versions->items[count - 1]);
        return out;
    }
    AUTO_BUF Buf text = {0};
    for (size_t i = 0; i < count; i++)
        buf_addf(&text, "%s%s", i == 0 ? "" : i + 1 < count ? ", " : " and ", versions->items[i]);
    message_format(out.text, "%s", buf_text(&text));
    return out;
}

NoteText graph_name(const Graph *graph)
{
    NoteText out;
    message_format(out.text, "%s%s", str_or(graph->basearch, ""), graph->oci ? "/oci" : "");
    return out;
}
