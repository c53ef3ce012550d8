/* What lint and diff have to say. A note that holds for several graphs of a stream is kept once. */
#pragma once

#include "base/str.h"
#include "graph/model/graph.h"

typedef enum { NOTE_CHANGE, NOTE_WARNING, NOTE_ERROR } NoteLevel;

/* In what is passed to notes_add, all but level and kind is optional, and borrowed. */
typedef struct {
    NoteLevel level;
    const char *kind; /* a public name, and a literal */
    const char *file;
    int line;
    const char *to;          /* the release that it is about */
    const StrList *versions; /* those whose clients it concerns */
} NoteSubject;

typedef struct {
    json_t *list;       /* of {level, kind, message, stream, file, line, to, versions, graphs} */
    const char *stream; /* the caller sets these two for the notes that follow; each may be NULL */
    const char *graph;
    Map known;
} Notes;

void notes_add(Notes *notes, NoteSubject subject, const char *format, ...) PRINTF(3, 4);
size_t notes_count(const Notes *notes, NoteLevel level);
void notes_free(Notes *notes);
#define AUTO_NOTES CLEANUP(notes_free)

typedef struct {
    char text[MESSAGE_SIZE];
} NoteText;

/* "a, b and c"; of many, the ends and their number. */
NoteText versions_text(const StrList *versions);
/* "x86_64", "x86_64/oci", or "" for the graph of all versions. */
NoteText graph_name(const Graph *graph);
