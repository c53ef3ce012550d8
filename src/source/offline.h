/* A cache that fetches nothing, for a command that must not use the network. */
#pragma once

#include "source/fetch.h"

/* Sets err for what was wanted. url may hold a login. */
typedef void OfflineFn(void *context, const char *url, Err *err);

/* From now on, each listing, fetch and download only calls refuse. */
void source_cache_go_offline(SourceCache *cache, OfflineFn *refuse, void *context);
