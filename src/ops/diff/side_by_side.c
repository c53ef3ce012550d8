#include "ops/diff/side_by_side.h"

#include "manifest/yaml/yaml.h"
#include "ops/diff/align.h"

enum { CONTEXT_ROWS = 3 };

static StrList lines_of(const json_t *object)
{
    StrList lines = {0};
    AUTO_BUF Buf text = {0};
    if (object)
        yaml_write(object, &text);
    for (char *rest = text.data; rest && *rest;)
        strlist_add(&lines, strsep(&rest, "\n"));
    return lines;
}

static void add_side(json_t *row, const StrList *lines, size_t *at, size_t end)
{
    bool has_line = *at < end;
    json_array_append_new(row, has_line ? json_integer((json_int_t)*at + 1) : json_null());
    json_array_append_new(row, has_line ? json_string(lines->items[(*at)++]) : json_null());
}

typedef struct {
    StrList before, after;
    size_t left, right; /* the next line of each */
    json_t *rows;
} Pairing;

static void pair_until(Pairing *pairing, size_t left_end, size_t right_end)
{
    while (pairing->left < left_end || pairing->right < right_end) {
        json_t *row = json_array();
        add_side(row, &pairing->before, &pairing->left, left_end);
        add_side(row, &pairing->after, &pairing->right, right_end);
        json_array_append_new(pairing->rows, row);
    }
}

static void pair_equal(Pairing *pairing, size_t count)
{
    size_t head = pairing->left || pairing->right ? CONTEXT_ROWS : 0;
    bool is_last = pairing->left + count == pairing->before.count &&
                   pairing->right + count == pairing->after.count;
    size_t tail = is_last ? 0 : CONTEXT_ROWS;
    if (count > head + tail + 1) {
        size_t skipped = count - head - tail;
        pair_until(pairing, pairing->left + head, pairing->right + head);
        json_array_append_new(pairing->rows, json_integer((json_int_t)skipped));
        pairing->left += skipped;
        pairing->right += skipped;
        count = tail;
    }
    pair_until(pairing, pairing->left + count, pairing->right + count);
}

json_t *side_by_side(const json_t *before, const json_t *after)
{
    Pairing pairing = {lines_of(before), lines_of(after), .rows = json_array()};
    AUTO_FREE size_t *became = align(&pairing.before, &pairing.after);
    for (size_t at = 0, run; at < pairing.before.count; at += run) {
        run = 1;
        if (became[at] == UNMATCHED)
            continue;
        while (at + run < pairing.before.count && became[at + run] == became[at] + run)
            run++;
        pair_until(&pairing, at, became[at]);
        pair_equal(&pairing, run);
    }
    pair_until(&pairing, pairing.before.count, pairing.after.count);
    strlist_free(&pairing.before);
    strlist_free(&pairing.after);
    return pairing.rows;
}
