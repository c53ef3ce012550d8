/* A listening TCP socket on the event loop. */
#pragma once

#include "base/err.h"

#include <event2/listener.h>

/* address is "HOST:PORT", "[IPV6]:PORT" or ":PORT" for IPv4 and IPv6; port 0 takes any. It accepts
 * nothing until it is given a callback. */
struct evconnlistener *listener_open(const char *address, Err *err);
int listener_port(struct evconnlistener *listener);
