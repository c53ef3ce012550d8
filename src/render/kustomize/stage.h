/* The private copy that kustomize is given: the kustomizations as they were read and checked here,
 * and the files that they name. kustomize keeps each kustomization inside its folder, so a file
 * from elsewhere in the source is copied into that folder, and a path that was overlooked here
 * fails. */
#pragma once

#include "render/common/readable.h"
#include "render/inputs/decryption.h"
#include "source/fetch.h"
#include "source/files/view.h"

typedef struct Stage Stage;

typedef struct {
    const Node *dir;
    /* The rest are optional. */
    const json_t *settings;
    const Buf *first_resource; /* a chart's output */
    const Decryption *decryption;
    SourceCache *cache; /* for remote bases, which are refused without it */
    const char *party;  /* as in a Command */
    /* Stages the helmCharts of the kustomization in dir. Without it, they are refused. */
    bool (*stage_charts)(void *context, Stage *stage, const Node *dir, json_t *kustomization,
                         Err *err);
    void *context;
} Kustomization;

/* Zero is empty. */
struct Stage {
    const Kustomization *job;
    View view;
    InputFiles inputs;
    bool has_charts;
    size_t private_names, remotes;
    Map seen;
    Map mounts;  /* the root of a remote base, to its folder in the view */
    Map origins; /* the path of a private copy, to that of its file */
    Checkout **checkouts;
    size_t checkout_count;
    struct Base *bases; /* to be staged, in order */
    size_t count;
};

/* Fails if a kustomization of a fetched source names anything outside it. Free *out in either
 * case. */
bool stage_fill(const Kustomization *job, Stage *out, Err *err);
void stage_free(Stage *stage);
#define AUTO_STAGE CLEANUP(stage_free)
/* Makes the originAnnotations in kustomize's output name the files, and not their copies. */
void stage_restore_origins(const Stage *stage, Buf *built);

/* Where a folder of the source lies in the view. The caller frees it. */
char *stage_path_of(const Stage *stage, const Node *dir);
/* A new folder's name, which no file of the source can take. The caller frees it. */
char *stage_private_name(Stage *stage);
/* Finds what a kustomization in dir means by path, and reads it if it is a file. */
bool stage_read(Stage *stage, const Node *dir, const char *path, Node *out, Buf *text, Err *err);
/* Writes a file of that name into a private folder in dir, and makes entry prefix and its path. */
bool stage_write_private(Stage *stage, const Node *dir, const char *name, const Buf *text,
                         const char *prefix, json_t *entry, Err *err);
/* The same if the file was edited, or cannot lie at its own path. */
bool stage_write(Stage *stage, const Node *dir, const char *path, const Buf *text, bool edited,
                 const char *prefix, json_t *entry, Err *err);
/* Queues a further kustomization, and makes entry the way there from dir. user is as in Place. */
bool stage_base_of(Stage *stage, const Node *dir, const Node *base, const Node *user, json_t *entry,
                   Err *err);
/* Takes over a remote base's checkout, and gives its top a folder in the view. */
void stage_hold(Stage *stage, Checkout *checkout, const Node *top);
