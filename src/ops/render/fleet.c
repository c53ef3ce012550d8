#include "ops/render/world.h"

bool visit_fleet(Visit *visit UNUSED, json_t *app UNUSED, Err *err)
{
    return err_input(err, "a Fleet cannot be rendered without a cluster");
}
