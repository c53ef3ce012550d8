#include "cloud/provider.h"

/* Opening must work, since the controller does it whether or not it has nodes to cycle. */
static bool absent(Err *err)
{
    return err_input(err, "this build has no AWS provider");
}

static bool describe(Cloud *c, const StrList *n, CloudDetail d, CloudGroups *o, Err *err)
{
    return (void)c, (void)n, (void)d, (void)o, absent(err);
}

static void close_cloud(Cloud *cloud)
{
    free(cloud);
}

Cloud *cloud_open_aws(Err *err)
{
    static const CloudProvider provider = {.describe = describe, .close = close_cloud};
    (void)err;
    Cloud *cloud = NEW(Cloud);
    cloud->provider = &provider;
    return cloud;
}
