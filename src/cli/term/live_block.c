#include "cli/term/live_block.h"

#include "base/log.h"

#define REDRAW_EVERY 100
#define ERASE_BELOW "\033[J"
/* With wrapping off, a line whose width was misjudged still takes one row. */
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

/* Begins a frame: takes the block off the screen, and puts the pending lines in its place. */
static Text frame_begin(LiveBlock *block)
{
    Text frame = {.colour = block->pending.colour};
    if (block->rows)
        buf_addf(&frame.buf, "\r\033[%zuA" ERASE_BELOW, block->rows);
    block->rows = 0;
    buf_add(&frame.buf, block->pending.buf.data, block->pending.buf.len);
    buf_resize(&block->pending.buf, 0);
    return frame;
}

static void make_room(void *context)
{
    LiveBlock *block = context;
    AUTO_TEXT Text frame = frame_begin(block);
    output_write(block->stream, &frame);
}

static void paint(LiveBlock *block, bool ended)
{
    AUTO_TEXT Text frame = frame_begin(block);
    buf_adds(&frame.buf, WRAP_OFF);
    size_t start = frame.buf.len;
    block->draw(block->context, output_size(block->stream), ended, &frame);
    for (size_t i = start; i < frame.buf.len; i++)
        block->rows += frame.buf.data[i] == '\n';
    buf_adds(&frame.buf, WRAP_ON);
    output_write(block->stream, &frame);
}

static void keep_painting(void *context)
{
    while (task_sleep(REDRAW_EVERY))
        paint(context, false);
}

void live_block_start(LiveBlock *block, FILE *stream, BlockDrawFn *draw, void *context)
{
    *block = (LiveBlock){stream, output_text(stream), .draw = draw, .context = context};
    if (output_is_live(stream)) {
        block->painter = task_start(keep_painting, block);
        log_before_each_line(make_room, block);
    }
}

void live_block_end(LiveBlock *block)
{
    bool live = block->painter;
    task_stop(&block->painter);
    log_before_each_line(NULL, NULL);
    if (live)
        paint(block, true);
}
