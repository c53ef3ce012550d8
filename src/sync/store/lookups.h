/* What a chart's `lookup` calls read. They are inputs of its render, so a note of each is stored
 * with it (docs/operations/storage.md), from which convoy can tell later whether someone else has
 * changed what was read. */
#pragma once

#include "api/resource.h"
#include "kube/client.h"
#include "sync/object/identity.h"

/* What a render took from its Release's history and from its cluster. Zero for other content. */
typedef struct {
    uint32_t revision; /* .Release.Revision */
    bool upgrade;      /* .Release.IsUpgrade */
    json_t *lookups;   /* an array of notes, or NULL */
} ChartFacts;

/* Reads as a Release's account. */
typedef struct {
    Kube *kube;
    const Digest *owner;
    bool hides_secrets; /* their values are replaced by a stand-in */
} LookupReader;

typedef struct {
    json_t *note;
    Buf text;        /* the object or the list; empty if there is no such object */
    json_t *secrets; /* the values of the Secrets in it, as base64 */
} LookupAnswer;

/* name is NULL for a list. A refusal is an error, and never "not found". Free *out either way. */
bool lookup_read(const LookupReader *reader, const Resource *resource, const char *namespace,
                 const char *name, LookupAnswer *out, Err *err);
/* A list in which the Release's own objects count like any others. */
bool lookup_read_whole_list(Kube *kube, const Resource *resource, const char *namespace,
                            LookupAnswer *out, Err *err);
void lookup_answer_free(LookupAnswer *answer);
/* Whether its object is one that the Release itself writes. */
bool lookup_is_own(const json_t *note);
void lookup_set_own(json_t *note);

typedef enum {
    LOOKUP_SAME,
    LOOKUP_TOUCHED, /* metadata, a status, a list or one of the Release's own objects has changed */
    LOOKUP_CHANGED, /* the content of another's object has */
} LookupChange;

/* Reads it again. convoy's own writes are no change. */
bool lookup_compare(const LookupReader *reader, const json_t *note, LookupChange *out, Err *err);
/* The greatest change among an array of notes. */
bool lookups_compare(const LookupReader *reader, const json_t *notes, LookupChange *out, Err *err);
/* Reads it again: would applying desired undo what someone else has written since? */
bool lookup_would_undo(const LookupReader *reader, const json_t *note, const json_t *desired,
                       bool *out, Err *err);

/* lookup_note.c: no I/O. object is NULL where there is none. */
void lookup_note_object(json_t *note, const json_t *object, const Digest *owner);
void lookup_note_list_item(json_t *note, const json_t *item, const Digest *owner);
LookupChange lookup_note_compare(const json_t *then, const json_t *now);
bool lookup_note_would_undo(const json_t *note, const json_t *object, const json_t *desired);
