#include "manifest/inspect.h"

#include "manifest/floor.h"

typedef struct {
    StrList *faults;
    Err *first, latest;
    bool failed;
} Tally;

static void tally(Tally *so_far, bool passed)
{
    if (passed)
        return;
    if (!so_far->failed)
        *so_far->first = so_far->latest;
    so_far->failed = true;
    if (so_far->faults)
        strlist_add(so_far->faults, so_far->latest.text);
}

bool object_inspect(json_t *object, ObjectRules *out, StrList *faults, Err *err)
{
    Tally so_far = {.faults = faults, .first = err};
    *out = (ObjectRules){.hook = object_hook(object)};
    tally(&so_far, object_normalize(object, &so_far.latest));
    tally(&so_far, object_wave(object, &out->wave, &so_far.latest));
    tally(&so_far, object_floor(object, &out->floor, &so_far.latest));
    if (out->hook == HOOK_LIFECYCLE)
        tally(&so_far, hook_from_annotations(object, &out->hook_rule, &so_far.latest));
    return !so_far.failed;
}
