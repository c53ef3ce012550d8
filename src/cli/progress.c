#include "cli/progress.h"

#include "base/log.h"
#include "io/loop.h"

#define REDRAW_EVERY 100
#define ERASE_BELOW "\033[J"
/* With wrapping off, a line whose width was misjudged still takes one row. */
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

struct Progress {
    FILE *stream;
    char *title;
    ProgressStatusFn *status;
    void *context;
    Millis started_at;
    size_t counts[CHANGE_TYPES];
    char awaited[MESSAGE_SIZE];
    char announced[MESSAGE_SIZE]; /* the last cause that got a plain line */
    Text pending;                 /* lines that will scroll away above the block */
    Task *painter;                /* NULL unless the stream is a terminal */
    size_t block_rows;            /* on the screen now */
};

/* Begins a frame: takes the block off the screen, and puts the pending lines in its place. */
static Text frame_begin(Progress *progress)
{
    Text frame = {.colour = progress->pending.colour};
    if (progress->block_rows)
        buf_addf(&frame.buf, "\r\033[%zuA" ERASE_BELOW, progress->block_rows);
    progress->block_rows = 0;
    buf_add(&frame.buf, progress->pending.buf.data, progress->pending.buf.len);
    buf_resize(&progress->pending.buf, 0);
    return frame;
}

static void make_room(void *context)
{
    Progress *progress = context;
    AUTO_TEXT Text frame = frame_begin(progress);
    output_write(progress->stream, &frame);
}

static void paint(Progress *progress, bool ended)
{
    AUTO_JSON json_t *status = progress->status(progress->context);
    ProgressView view = {.title = progress->title,
                         .status = status,
                         .counts = progress->counts,
                         .awaited = progress->awaited,
                         .elapsed = clock_steady() - progress->started_at,
                         .unicode = output_has_unicode(),
                         .ended = ended};
    AUTO_TEXT Text frame = frame_begin(progress);
    buf_adds(&frame.buf, WRAP_OFF);
    size_t start = frame.buf.len;
    progress_view_render(&view, output_size(progress->stream), &frame);
    for (size_t i = start; i < frame.buf.len; i++)
        progress->block_rows += frame.buf.data[i] == '\n';
    buf_adds(&frame.buf, WRAP_ON);
    output_write(progress->stream, &frame);
}

static void keep_painting(void *context)
{
    while (task_sleep(REDRAW_EVERY))
        paint(context, false);
}

Progress *progress_start(FILE *stream, const char *title, ProgressStatusFn *status, void *context)
{
    Progress *progress = NEW(Progress);
    progress->stream = stream;
    progress->title = xstrdup(title);
    progress->status = status;
    progress->context = context;
    progress->started_at = clock_steady();
    progress->pending = output_text(stream);
    if (output_is_live(stream)) {
        progress->painter = task_start(keep_painting, progress);
        log_before_each_line(make_room, progress);
    }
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
        change_render(change, &progress->pending);
    else if (!progress->painter)
        text_add(&progress->pending, PLAIN, "wave %d started\n", (int)change->wave);
    if (!progress->painter)
        output_write(progress->stream, &progress->pending);
}

void progress_await(Progress *progress, const char *awaited)
{
    message_format(progress->awaited, "%s", awaited);
    if (progress->painter || !*awaited || str_eq(progress->awaited, progress->announced))
        return;
    message_format(progress->announced, "%s", awaited);
    AUTO_FREE char *line = xstrdup(progress->awaited);
    text_flatten(line);
    text_add(&progress->pending, PLAIN, "waiting: %s\n", line);
    output_write(progress->stream, &progress->pending);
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
    bool live = progress->painter;
    task_stop(&progress->painter);
    log_before_each_line(NULL, NULL);
    if (live)
        paint(progress, true);
    if (summary) {
        Millis elapsed = clock_steady() - progress->started_at;
        text_add(&progress->pending, BOLD, "%s", summary);
        /* Elsewhere, equal runs give equal output. */
        if (live && elapsed >= SECOND)
            text_add(&progress->pending, DIM, " (%s)", duration_text(elapsed / 100 * 100).text);
        text_add(&progress->pending, PLAIN, "\n");
        output_write(progress->stream, &progress->pending);
    }
    text_free(&progress->pending);
    free(progress->title);
    free(progress);
}
