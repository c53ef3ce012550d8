/* Rows at the bottom of a terminal that are redrawn while lines scroll away above them. */
#pragma once

#include "cli/term/output.h"
#include "io/task.h"

/* Adds whole lines, fewer than the screen has rows. It must not wait. */
typedef void BlockDrawFn(void *context, ScreenSize size, bool ended, Text *frame);

/* One at a time. It must not move while it runs. */
typedef struct {
    FILE *stream;
    Text pending;  /* lines that will scroll away; the owner adds them, and frees this */
    Task *painter; /* NULL unless the stream is a terminal; then the owner writes pending */
    size_t rows;   /* on the screen now */
    BlockDrawFn *draw;
    void *context;
} LiveBlock;

void live_block_start(LiveBlock *block, FILE *stream, BlockDrawFn *draw, void *context);
/* Draws it for the last time, and leaves it there. */
void live_block_end(LiveBlock *block);
