#include "web/dashboard/journal.h"

#include "base/str.h"

#include <inttypes.h>

typedef struct {
    char *text; /* NULL once it is removed */
    uint64_t changed_at;
} Entry;

static void limit_removals(Journal *journal)
{
    if (journal->removals <= JOURNAL_MOST_REMOVALS)
        return;
    MAP_EACH (&journal->entries, slot)
        if (!((Entry *)slot->value)->text)
            free(map_remove(&journal->entries, slot->key));
    journal->removals = 0;
    journal->forgotten = journal->position;
}

void journal_put(Journal *journal, const char *key, const json_t *value)
{
    Entry *entry = map_get(&journal->entries, key);
    if (!value) {
        if (entry && entry->text) {
            free(TAKE(entry->text));
            entry->changed_at = ++journal->position;
            journal->removals++;
        }
        limit_removals(journal);
        return;
    }
    if (!entry) {
        entry = NEW(Entry);
        map_put(&journal->entries, key, entry);
    } else if (!entry->text) {
        journal->removals--;
    }
    char *text = json_to_text(value);
    if (!str_eq(text, entry->text))
        entry->changed_at = ++journal->position;
    free(entry->text);
    entry->text = text;
}

json_t *journal_get(const Journal *journal, const char *key)
{
    const Entry *entry = map_get(&journal->entries, key);
    Err ignored;
    return entry && entry->text ? json_parse(entry->text, strlen(entry->text), &ignored) : NULL;
}

StrList journal_keys(const Journal *journal, const char *prefix, KeyFilter filter)
{
    StrList keys = {0};
    MAP_EACH (&journal->entries, slot)
        if (((Entry *)slot->value)->text && str_starts(slot->key, prefix) &&
            filter.shows(filter.context, slot->key))
            strlist_add(&keys, slot->key);
    strlist_sort(&keys);
    return keys;
}

static bool starts_afresh(const Journal *journal, uint64_t since)
{
    return since == 0 || since < journal->forgotten || since > journal->position;
}

bool journal_has_news(const Journal *journal, uint64_t since, KeyFilter filter)
{
    MAP_EACH (&journal->entries, slot)
        if (((Entry *)slot->value)->changed_at > since && filter.shows(filter.context, slot->key))
            return true;
    return starts_afresh(journal, since);
}

void journal_write_since(const Journal *journal, uint64_t since, KeyFilter filter, Buf *out)
{
    bool whole = starts_afresh(journal, since);
    buf_addf(out, "\"position\":%" PRIu64 ",\"whole\":%s,\"changes\":{", journal->position,
             whole ? "true" : "false");
    const char *separator = "";
    MAP_EACH (&journal->entries, slot) {
        const Entry *entry = slot->value;
        if ((whole ? !entry->text : entry->changed_at <= since) ||
            !filter.shows(filter.context, slot->key))
            continue;
        AUTO_JSON json_t *key = json_string(slot->key);
        buf_adds(out, separator);
        json_write(key, out);
        buf_adds(out, ":");
        buf_adds(out, entry->text ?: "null");
        separator = ",";
    }
    buf_adds(out, "}");
}

void journal_free(Journal *journal)
{
    MAP_EACH (&journal->entries, slot) {
        free(((Entry *)slot->value)->text);
        free(slot->value);
    }
    map_free(&journal->entries);
    *journal = (Journal){0};
}
