/* An Item's object as text. */
#include "sync/engine.h"

void item_seal(Item *item, const json_t *object, const char *place)
{
    item->place = xstrdup(place);
    item->body = apply_body(object);
    item->hash = digest_of_text(item->body);
}

void item_clear(Item *item)
{
    free(item->id);
    free(item->body);
    free(item->place);
    explanation_free(item->explanation);
}

json_t *item_object(const Item *item)
{
    Err err;
    return json_parse(item->body, strlen(item->body), &err);
}
