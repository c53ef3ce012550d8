/* How far an edge is open at a time. A level is the greatest wariness that may pass. */
#pragma once

#include "base/time.h"

/* Whole seconds since 1970, as the protocol counts them. NEVER stands for no time. */
typedef int64_t Epoch;

/* The end of the year 9999. What has not happened by then never does. */
#define LAST_EPOCH ((Epoch)253402300799)
/* Below every wariness. */
#define LEVEL_PAUSED (-1.0)

typedef enum { CURVE_FIXED, CURVE_LINEAR, CURVE_EXPONENTIAL, CURVE_STEPS } Curve;

typedef struct {
    int64_t after; /* seconds from the start */
    double fraction;
} CurveStep;

/* A throttle or a rollout. It is 0 before start, and never falls. */
typedef struct {
    Curve curve;
    Epoch start;
    int64_t duration; /* seconds after which it is 1; 0 for none */
    double fraction;  /* at start */
    CurveStep *steps;
    size_t step_count;
    const char *reason; /* or NULL */
} Limit;

/* Without an end it holds at once, whatever since says, so that no wrong clock can delay it. With
 * one it holds from since to just before until, and rollouts stand still for that long. */
typedef struct {
    Epoch since, until; /* each may be NEVER */
    const char *reason; /* or NULL */
} GraphPause;

/* All that restricts an edge. Zero is open to all. */
typedef struct {
    const Limit **limits;
    size_t limit_count;
    const GraphPause **pauses; /* in order of since */
    size_t pause_count;
} Valve;

/* When it stops rising, pauses aside. NEVER for CURVE_FIXED. */
Epoch limit_end(const Limit *limit);

typedef enum { EDGE_OPEN, EDGE_ROLLOUT, EDGE_THROTTLED, EDGE_PAUSED } EdgeHold;

typedef struct {
    EdgeHold hold;
    double level;
    Epoch opens;        /* now if it is open; NEVER if that takes a change of policy */
    const char *reason; /* of the rule that holds it, or NULL */
} EdgeState;

/* The lowest of its limits, from 0 to 1, or LEVEL_PAUSED. */
double valve_level(const Valve *valve, Epoch now);
EdgeState valve_state(const Valve *valve, double wariness, Epoch now);
/* A time from which its level changes no more; NEVER if time never changes it. */
Epoch valve_settles(const Valve *valve);
