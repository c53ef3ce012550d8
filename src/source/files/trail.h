/* The files and folders that a task has looked at. Checking only those keeps a render's cost
 * apart from the size of the checkout, which a thousand Releases may share. */
#pragma once

#include "base/map.h"
#include "base/str.h"
#include "io/task.h"
#include "source/files/seal.h"

typedef struct Trail {
    LIST_ENTRY(Trail) link;
    const Task *task;
    Map paths;                   /* a value is the TrailUse of its path */
    struct Checkout **checkouts; /* that the task has taken; each is held once more for this */
    size_t checkout_count;
    bool damaged; /* something that it read has changed */
    bool doubted; /* it has used more than the files of its checkouts */
    Err *failure; /* of a mount; the task may have taken that for a missing file */
} Trail;

/* To read a folder is to list it. */
typedef enum { TRAIL_LOOKED = 1, TRAIL_READ } TrailUse;

/* For the calling task. Trails may nest, and the newest counts. */
void trail_begin(Trail *trail);
/* The trail around it takes over what it has noted. */
void trail_end(Trail *trail);
/* NULL if the calling task has none. The functions below then note nothing. */
Trail *trail_current(void);

/* path exists, and has no link before its last name. */
void trail_note(const char *path);
/* For a path in a mount, which may also be missing. */
void trail_note_use(const char *path, TrailUse use);
/* The result depends on something that is no file, such as a registry or the commit's id. */
void trail_doubt(void);
/* Returns false. */
bool trail_fail(const Err *err);
/* Notes every folder and link on the way to a link's target. */
void trail_note_link(const char *path);
/* Adds what was noted in root, relative to it and sorted. Links count as files. */
void trail_list(const char *root, StrList *files, StrList *folders);

/* Whether what was noted in the sealed folder is as it was. Lets other tasks run. */
bool trail_check(const Trail *trail, const Seal *seal, Err *err);
/* seal_check_all for a temporary copy that a program has read. A change damages the trail. */
bool trail_check_copy(const Seal *seal, Err *err);
