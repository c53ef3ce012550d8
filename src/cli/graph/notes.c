#include "cli/graph/notes.h"

#include "cli/term/output.h"

void graph_note_render(Text *text, const json_t *note, const char *indent)
{
    const char *level = json_text(note, "level"), *kind = json_text(note, "kind");
    bool is_change = str_eq(level, "change");
    text_add(text, PLAIN, "%s", indent);
    if (json_str(note, "file"))
        text_add(text, BOLD, "%s:%d: ", json_text(note, "file"), (int)json_int(note, "line", 1));
    else if (!*indent && json_str(note, "stream"))
        text_add(text, BOLD, "%s: ", json_text(note, "stream"));
    if (!is_change)
        text_add(text, str_eq(level, "error") ? RED : YELLOW, "%s: ", level);
    text_add(text,
             str_eq(kind, "path-lost")     ? RED
             : str_eq(kind, "path-gained") ? GREEN
                                           : PLAIN,
             "%s", json_text(note, "message"));
    const json_t *graphs = json_at(note, "graphs");
    for (size_t i = 0; i < json_array_size(graphs); i++)
        text_add(text, DIM, "%s%s%s", i ? ", " : " (", json_string_value(json_array_get(graphs, i)),
                 i + 1 == json_array_size(graphs) ? ")" : "");
    if (!is_change)
        text_add(text, DIM, " [%s]", kind);
    text_add(text, PLAIN, "\n");
}

void graph_notes_print_json(const Notes *notes, const char *verdict, bool value, const char *key)
{
    AUTO_JSON json_t *result = json_pack("{sbso}", verdict, value, key,
                                         notes->list ? json_incref(notes->list) : json_array());
    output_json(result);
}
