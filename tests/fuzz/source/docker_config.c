/* A login is whole or absent. */
#include "source/login/docker_config.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    AUTO_REMOTE Remote *remote = remote_copy(&(Remote){.url = "oci://eu.a.test:5000/team"});
    Err err;
    bool ok = docker_config_apply(text, remote, &err);
    assert(ok || err.kind == ERR_INPUT);
    assert(!remote->username == !remote->password);
    return 0;
}
