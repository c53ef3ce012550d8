#include "control/api.h"
#include "control/state.h"

static void changed(Tracked *tracked, const json_t *object)
{
    (void)tracked, (void)object;
}

const KindOps update_stream_ops = {.resource = &resource_update_streams,
                                   .size = sizeof(Tracked),
                                   .workers = 4,
                                   .optional = true,
                                   .changed = changed};
