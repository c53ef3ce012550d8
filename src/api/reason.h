/* The one table of reasons. Conditions, events, notifications, exit codes, the dashboard and the
 * troubleshooting page all ask it what a reason means. Reasons are public: programs match on them.
 */
#pragma once

#include "base/buf.h"

/* The part of the troubleshooting page, which for a gate's reason is that gate. */
typedef enum {
    TOPIC_CONTENT,
    TOPIC_SYNC,
    TOPIC_HEALTH,
    TOPIC_ROLLBACK,
    TOPIC_GUARD,
    TOPIC_ORDER,
    TOPIC_TIME,
    TOPIC_STAGE,
    TOPIC_FLEET,
    TOPIC_PATH,
    TOPIC_CLUSTER,
    TOPIC_NODES,
    TOPIC_COMMAND,
    TOPIC_EVENT,
} ReasonTopic;

typedef enum {
    STATE_DONE,
    STATE_MOVING,
    STATE_WAITING,
    STATE_STOPPED, /* until a person or a commit changes something */
} ReasonState;

typedef enum {
    SEVERITY_NORMAL,
    SEVERITY_NOTICE,  /* its event is a Warning */
    SEVERITY_ALERT,   /* it is also notified, and red on the dashboard */
    SEVERITY_FAILURE, /* the object also counts as Degraded */
} ReasonSeverity;

typedef enum {
    FAILS_RUN = 1 << 0,  /* it is stored as the failure of a run; other stops only hold one up */
    UNTIMED = 1 << 1,    /* syncPolicy.timeout does not end this wait */
    OF_NEWEST = 1 << 2,  /* it holds a newer revision back, and says nothing of the deployed one */
    UNLABELLED = 1 << 3, /* commands print the message alone */
    CUT_OFF = 1 << 4,    /* the cluster does not answer */
    NO_CONTENT = 1 << 5, /* the source does not answer */
    NO_EVENT = 1 << 6,   /* it passes too soon to be worth one */
    ON_REQUEST = 1 << 7, /* `convoy release update` ends it */
} ReasonTrait;

typedef struct {
    const char *name;
    ReasonTopic topic;
    ReasonState state;
    ReasonSeverity severity;
    int exit_code; /* of a command that ends with it */
    unsigned traits;
    const char *meaning, *remedy;
} Reason;

#define ROW(symbol, ...) extern const char REASON_##symbol[];
#include "api/reason_rows.h"
#undef ROW

/* Never NULL. A reason that is not in the table, as from a newer controller, is a stop. */
const Reason *reason_find(const char *name);
bool reason_has(const char *name, unsigned any_trait);
bool reason_is_about(const char *name, ReasonTopic topic);
bool reason_is_warning(const char *name);

/* Appends the troubleshooting page, as Markdown. */
void reasons_write_page(Buf *page);
