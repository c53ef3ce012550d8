#include "cli/term/progress.h"

#include "cli/term/live_block.h"
#include "io/loop.h"

struct Progress {
    LiveBlock block;
    char *title;
    ProgressStatusFn *status;
    void *context;
    Millis started_at;
    size_t counts[CHANGE_TYPES];
    char awaited[MESSAGE_SIZE];
    char announced[MESSAGE_SIZE]; /* the last cause that got a plain line */
};

static void draw(void *context, ScreenSize size, bool ended, Text *frame)
{
    const Progress *progress = context;
    AUTO_JSON json_t *status = progress->status(progress->context);
    ProgressView view = {.title = progress->title,
                         .status = status,
                         .counts = progress->counts,
                         .awaited = progress->awaited,
                         .elapsed = clock_steady() - progress->started_at,
                         .unicode = output_has_unicode(),
                         .ended = ended};
    progress_view_render(&view, size, frame);
}

Progress *progress_start(FILE *stream, const char *title, ProgressStatusFn *status, void *context)
{
    Progress *progress = NEW(Progress);
    progress->title = xstrdup(title);
    progress->status = status;
    progress->context = context;
    progress->started_at = clock_steady();
    live_block_start(&progress->block, stream, draw, progress);
    return progress;
}

void progress_change(Progress *progress, const Change *change)
{
    progress->counts[change->type]++;
    progress_mention(progress, change);
}

void progress_mention(Progress *progress, const Change *change)
{
    progress->awaited[0] = '\0';
    if (change->type != CHANGE_WAVE_STARTED)
        change_render(change, &progress->block.pending);
    else if (!progress->block.painter)
        text_add(&progress->block.pending, PLAIN, "wave %d started\n", (int)change->wave);
    if (!progress->block.painter)
        output_write(progress->block.stream, &progress->block.pending);
}

void progress_await(Progress *progress, const char *awaited)
{
    message_format(progress->awaited, "%s", awaited);
    if (progress->block.painter || !*awaited || str_eq(progress->awaited, progress->announced))
        return;
    message_format(progress->announced, "%s", awaited);
    AUTO_FREE char *line = xstrdup(progress->awaited);
    text_flatten(line);
    text_add(&progress->block.pending, PLAIN, "waiting: %s\n", line);
    output_write(progress->block.stream, &progress->block.pending);
}

const char *progress_awaited(const Progress *progress)
{
    return progress->awaited;
}

const size_t *progress_counts(const Progress *progress)
{
    return progress->counts;
}

void progress_finish(Progress *progress, const char *summary)
{
    bool live = progress->block.painter;
    live_block_end(&progress->block);
    if (summary) {
        Millis elapsed = clock_steady() - progress->started_at;
        text_add(&progress->block.pending, BOLD, "%s", summary);
        /* Elsewhere, equal runs give equal output. */
        if (live && elapsed >= SECOND)
            text_add(&progress->block.pending, DIM, " (%s)",
                     duration_text(elapsed / 100 * 100).text);
        text_add(&progress->block.pending, PLAIN, "\n");
        output_write(progress->block.stream, &progress->block.pending);
    }
    text_free(&progress->block.pending);
    free(progress->title);
    free(progress);
}
