/* A listening socket on the event loop. */
#pragma once

#include "base/err.h"

#include <event2/listener.h>

/* address is "HOST:PORT", "[IPV6]:PORT" or ":PORT" for IPv4 and IPv6; port 0 takes any. It accepts
 * nothing until it is given a callback. */
struct evconnlistener *listener_open(const char *address, Err *err);
/* A Unix socket that only this user may open. It replaces one that is there. */
struct evconnlistener *listener_open_path(const char *path, Err *err);
int listener_port(struct evconnlistener *listener);
