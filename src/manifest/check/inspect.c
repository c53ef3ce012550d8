#include "manifest/check/inspect.h"

#include "manifest/check/normalize.h"
#include "manifest/floor.h"
#include "manifest/krane.h"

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

static void read_rules(json_t *object, ObjectRules *out, Tally *so_far)
{
    *out = (ObjectRules){.hook = object_hook(object)};
    tally(so_far, object_normalize(object, &so_far->latest));
    tally(so_far, object_wave(object, &out->wave, &so_far->latest));
    tally(so_far, object_floor(object, &out->floor, &so_far->latest));
    if (out->hook == HOOK_LIFECYCLE)
        tally(so_far, hook_from_annotations(object, &out->hook_rule, &so_far->latest));
}

bool object_inspect(json_t *object, ObjectRules *out, StrList *faults, StrList *warnings, Err *err)
{
    Tally so_far = {.faults = faults, .first = err};
    read_rules(object, out, &so_far);
    tally(&so_far, krane_check(object, &so_far.latest));
    AUTO_STRLIST StrList misspelt = {0};
    annotations_check(object, &misspelt, warnings);
    if (warnings && out->hook == HOOK_LIFECYCLE)
        hook_warnings(object, warnings);
    for (size_t i = 0; i < misspelt.count; i++)
        tally(&so_far, err_input(&so_far.latest, "%s", misspelt.items[i]));
    return !so_far.failed;
}

bool object_inspect_stored(json_t *object, ObjectRules *out, Err *err)
{
    Tally so_far = {.first = err};
    read_rules(object, out, &so_far);
    return !so_far.failed;
}
