/* An API server's clock, as the Date headers of its replies tell it. */
#pragma once

#include "base/time.h"

/* The server's time is the steady clock plus an offset. Returns that offset after a reply with this
 * date, to a request that lasted from sent_at to ended_at by the steady clock. An offset that is
 * about right is kept exactly, so the time neither jitters nor goes back. */
Millis server_clock_offset(Millis offset, Millis date, Millis sent_at, Millis ended_at);
