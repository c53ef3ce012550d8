/* The answer of every gate. It feeds conditions, events and the terminal alike. */
#pragma once

#include "base/err.h"
#include "base/time.h"

typedef enum { GATE_GO, GATE_WAIT, GATE_STOP } GateAnswer;

typedef struct {
    GateAnswer answer;
    const char *reason; /* one of the REASON_ constants */
    Millis look_again;  /* wall time at which the answer changes by itself, or NEVER */
    char message[MESSAGE_SIZE];
} Gate;

Gate gate_go(void);
Gate gate_wait(const char *reason, Millis look_again, const char *format, ...) PRINTF(3, 4);
Gate gate_stop(const char *reason, const char *format, ...) PRINTF(2, 3);

/* Reasons are public: programs match on them. */
#define REASON_APPLIED "Applied"
#define REASON_APPLYING "Applying"
#define REASON_WAITING_FOR_WAVE_HEALTH "WaitingForWaveHealth"
#define REASON_WAITING_FOR_CLUSTER_WAVE "WaitingForClusterWave"
#define REASON_WAITING_FOR_CRD "WaitingForCRD"
#define REASON_WAITING_FOR_LOCK "WaitingForLock"
#define REASON_WAITING_FOR_DELETION "WaitingForDeletion"
#define REASON_WAITING_FOR_RELEASES "WaitingForReleases"
#define REASON_WAITING_FOR_SOURCE "WaitingForSource"
#define REASON_WAITING_FOR_CLUSTER "WaitingForCluster"
#define REASON_WAITING_FOR_SYNC "WaitingForSync"
#define REASON_WAVE_FAILED "WaveFailed"
#define REASON_CLUSTER_WAVE_FAILED "ClusterWaveFailed"
#define REASON_APPLY_FAILED "ApplyFailed"
#define REASON_PRUNE_FAILED "PruneFailed"
#define REASON_CLUSTER_ERROR "ClusterError"
#define REASON_SOURCE_FAILED "SourceFailed"
#define REASON_RENDER_FAILED "RenderFailed"
#define REASON_INVALID "Invalid"
#define REASON_OWNED_ELSEWHERE "OwnedElsewhere"
#define REASON_EMPTY_RENDER "EmptyRender"
#define REASON_PRUNE_PROTECTED "PruneProtected"
#define REASON_MASS_PRUNE "MassPrune"
#define REASON_WAITING_FOR_HOOK "WaitingForHook"
#define REASON_HOOK_FAILED "HookFailed"
#define REASON_SYNC_TIMED_OUT "SyncTimedOut"
#define REASON_UNHEALTHY "Unhealthy"
#define REASON_ROLLING_BACK "RollingBack"
#define REASON_ROLLED_BACK "RolledBack"
#define REASON_PINNED "Pinned"
#define REASON_NOT_ALLOWED "NotAllowed"
#define REASON_WAITING_FOR_WINDOW "WaitingForWindow"
#define REASON_WINDOW_TOO_SHORT "WindowTooShort"
#define REASON_INVALID_SCHEDULE "InvalidSchedule"
#define REASON_PAUSED "Paused"
#define REASON_WAITING_FOR_STAGE "WaitingForStage"
#define REASON_WAITING_FOR_SLOT "WaitingForSlot"
#define REASON_ROLLOUT_HALTED "RolloutHalted"
#define REASON_ROLLING_OUT "RollingOut"
#define REASON_ROLLED_OUT "RolledOut"
#define REASON_INCOMPLETE "Incomplete"
#define REASON_NO_RELEASES "NoReleases"
#define REASON_SUPERSEDED "Superseded"
#define REASON_DRIFTED "Drifted"
#define REASON_DEADLINE_EXCEEDED "HealthDeadlineExceeded"
#define REASON_NO_HEALTH_ASSESSMENT "NoHealthAssessment"
#define REASON_NOT_APPLIED "NotApplied"
#define REASON_DELETING "Deleting"

/* Beside spec.paused, for the message of REASON_PAUSED. */
#define ANNOTATION_PAUSE_REASON "convoy.kumodo.io/pause-reason"

/* Whether a stop came from a guard, which commands report with their own exit code. */
bool gate_is_guard(const Gate *gate);
/* Whether it is a schedule or a pause that holds something back. */
bool gate_is_about_time(const Gate *gate);
/* Whether it is a Fleet's rollout that does. */
bool gate_is_about_rollout(const Gate *gate);

typedef enum { WAIT_FOR_APPLIED, WAIT_FOR_HEALTHY, WAIT_FOR_HEALTHY_WITH_TIMEOUT } WaveStrategy;

#define WAVE_DEFAULT_TIMEOUT (30 * SECOND)

/* Where something stands in an order, and what it asks of that which comes before. */
typedef struct {
    int32_t number;
    WaveStrategy strategy;
    Millis timeout; /* for WAIT_FOR_HEALTHY_WITH_TIMEOUT */
} WaveRule;

bool wave_strategy_parse(const char *text, WaveStrategy *out, Err *err);
