/* Reads TZif files. libc can only do so for the zone of the whole process. */
#include "base/str.h"
#include "gate/schedule/zone_data.h"

enum { HEADER_SIZE = 44, COUNTS_OFFSET = 20, TYPE_SIZE = 6, OLD_TIME_SIZE = 4, TIME_SIZE = 8 };

/* Some files begin at the Big Bang, which does not fit in milliseconds. */
#define FURTHEST_SECOND ((int64_t)1 << 45)

typedef struct {
    const uint8_t *next;
    size_t left;
} Reader;

/* A header and the data that it counts. */
typedef struct {
    uint64_t time_count, type_count, leap_count;
    const uint8_t *times, *type_of_time, *types;
} Block;

static const uint8_t *take(Reader *reader, uint64_t len)
{
    if (len > reader->left)
        return NULL;
    const uint8_t *bytes = reader->next;
    reader->next += len;
    reader->left -= len;
    return bytes;
}

static uint64_t big_endian(const uint8_t *bytes, size_t len)
{
    uint64_t value = 0;
    for (size_t i = 0; i < len; i++)
        value = value << 8 | bytes[i];
    return value;
}

static bool read_block(Reader *reader, size_t time_size, Block *out)
{
    const uint8_t *header = take(reader, HEADER_SIZE);
    if (!header || memcmp(header, "TZif", 4) != 0 || header[4] < '2')
        return false;
    enum { UT_FLAGS, STANDARD_FLAGS, LEAPS, TIMES, TYPES, LETTERS, KINDS };
    uint64_t counts[KINDS];
    for (size_t i = 0; i < KINDS; i++)
        counts[i] = big_endian(header + COUNTS_OFFSET + 4 * i, 4);
    *out = (Block){
        .time_count = counts[TIMES], .type_count = counts[TYPES], .leap_count = counts[LEAPS]};
    out->times = take(reader, counts[TIMES] * time_size);
    out->type_of_time = take(reader, counts[TIMES]);
    out->types = take(reader, counts[TYPES] * TYPE_SIZE);
    return out->times && out->type_of_time && out->types &&
           take(reader, counts[LETTERS] + counts[LEAPS] * (time_size + 4) + counts[STANDARD_FLAGS] +
                            counts[UT_FLAGS]);
}

static bool read_offset(const Block *block, size_t type, Millis *out)
{
    if (type >= block->type_count)
        return false;
    *out = (int32_t)big_endian(block->types + type * TYPE_SIZE, 4) * SECOND;
    return llabs(*out) <= LARGEST_OFFSET;
}

static bool read_changes(const Block *block, Zone *zone)
{
    if (!read_offset(block, 0, &zone->first_offset))
        return false;
    for (size_t i = 0; i < block->time_count; i++) {
        int64_t second = (int64_t)big_endian(block->times + i * TIME_SIZE, TIME_SIZE);
        ZoneChange *change = ARRAY_PUSH(zone->changes, zone->change_count);
        change->at = MIN(MAX(second, -FURTHEST_SECOND), FURTHEST_SECOND) * SECOND;
        if (!read_offset(block, block->type_of_time[i], &change->offset) ||
            (i > 0 && change->at <= change[-1].at))
            return false;
    }
    return true;
}

static bool read_footer(const Reader *reader, Zone *zone)
{
    const char *footer = (const char *)reader->next;
    if (reader->left < 2 || footer[0] != '\n' || footer[reader->left - 1] != '\n')
        return false;
    AUTO_FREE char *text = xstrndup(footer + 1, reader->left - 2);
    if (*text)
        return zone_rule_parse(text, &zone->rule);
    zone->rule.standard =
        zone->change_count ? zone->changes[zone->change_count - 1].offset : zone->first_offset;
    return true;
}

Zone *zone_parse(const char *name, const void *bytes, size_t len, Err *err)
{
    Reader reader = {bytes, len};
    Block old, block;
    Zone *zone = NEW(Zone);
    zone->name = xstrdup(name);
    /* A file that counts leap seconds would disagree with the system's clock. */
    if (read_block(&reader, OLD_TIME_SIZE, &old) && read_block(&reader, TIME_SIZE, &block) &&
        block.leap_count == 0 && read_changes(&block, zone) && read_footer(&reader, zone))
        return zone;
    zone_free(zone);
    err_input(err, "the file of time zone \"%s\" is damaged, or of a kind that is not supported",
              name);
    return NULL;
}

void zone_free(Zone *zone)
{
    if (!zone)
        return;
    free(zone->name);
    free(zone->changes);
    free(zone);
}
