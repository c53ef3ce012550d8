/* The rows of the table in reason.h, which includes this file once for each use.
 * Symbol, name, topic, state, severity, exit code, traits, meaning, remedy. */

ROW(WAITING_FOR_SOURCE, "WaitingForSource", CONTENT, WAITING, NORMAL, 1, NO_CONTENT | NO_EVENT,
    "A fetch is slow, or `minSyncInterval` holds it back.", "Wait.")
ROW(SOURCE_FAILED, "SourceFailed", CONTENT, STOPPED, FAILURE, 1, NO_CONTENT,
    "The source is missing, does not answer, or lacks the revision. Nothing was changed.",
    "Check its URL, its credentials and the reference.")
ROW(FETCHED, "Fetched", CONTENT, DONE, NORMAL, 0, 0, "The source has been listed.", "")
ROW(FETCH_FAILED, "FetchFailed", CONTENT, STOPPED, FAILURE, 1, 0,
    "A source or an UpdateStream could not be fetched. It is tried again.",
    "Check its URL and its credentials.")
ROW(RENDER_FAILED, "RenderFailed", CONTENT, STOPPED, FAILURE, 1, OF_NEWEST,
    "The content could not be rendered. Nothing was changed.",
    "Fix the file that the message names. `convoy check` finds such faults before a commit.")
ROW(INVALID, "Invalid", CONTENT, STOPPED, FAILURE, 2, OF_NEWEST | UNLABELLED,
    "A flag, a field or a manifest is wrong. Nothing was changed.",
    "Fix the field that the message names.")
ROW(VALID, "Valid", CONTENT, DONE, NORMAL, 0, 0, "Every rule of a rule set can be run.", "")
ROW(NOT_ALLOWED, "NotAllowed", CONTENT, STOPPED, FAILURE, 1, 0,
    "The Cluster, source or UpdateStream does not admit this namespace.",
    "Add the namespace to its `spec.allowedNamespaces`.")
ROW(NOT_TRANSLATED, "NotTranslated", CONTENT, STOPPED, FAILURE, 1, 0,
    "A nested app of another tool cannot be translated faithfully. What it has deployed stays.",
    "Change the field that the message names, in the app's own file.")

ROW(APPLIED, "Applied", SYNC, DONE, NORMAL, 0, 0, "Every object of the revision is applied.", "")
ROW(APPLYING, "Applying", SYNC, MOVING, NORMAL, 1, NO_EVENT, "Objects are being written.", "Wait.")
ROW(WAITING_FOR_SYNC, "WaitingForSync", SYNC, WAITING, NORMAL, 1, OF_NEWEST,
    "`syncPolicy.automatic` is false, and there is a new revision.",
    "Run `convoy release diff`, then `convoy release sync`.")
ROW(WAITING_FOR_HOOK, "WaitingForHook", SYNC, MOVING, NORMAL, 1, 0, "A hook is running.",
    "Wait, or read the logs of its Pod.")
ROW(WAITING_FOR_CRD, "WaitingForCRD", SYNC, WAITING, NORMAL, 1, 0,
    "A CRD is not established, or the cluster does not serve a kind yet.",
    "Wait, or check whatever installs the CRD.")
ROW(WAITING_FOR_DELETION, "WaitingForDeletion", SYNC, WAITING, NORMAL, 1, 0,
    "An object is not gone yet, or is still in use.",
    "Check its finalizers, and what the message says still uses it.")
ROW(WAITING_FOR_LOCK, "WaitingForLock", SYNC, WAITING, NORMAL, 1, 0,
    "Another sync of this name is writing.", "Wait. The lock of a killed process expires.")
ROW(WAITING_FOR_RELEASES, "WaitingForReleases", SYNC, WAITING, NORMAL, 1, UNTIMED,
    "An object may be moving between Releases, or a Cluster or Fleet waits for its Releases to go.",
    "Run `convoy why` to see what the other Release waits for.")
ROW(OWNED_ELSEWHERE, "OwnedElsewhere", SYNC, STOPPED, FAILURE, 1, OF_NEWEST,
    "Another Release renders one of the objects.", "Remove the object from one of the two.")
ROW(APPLY_FAILED, "ApplyFailed", SYNC, WAITING, FAILURE, 1, FAILS_RUN,
    "The API server refused a write. The controller tries again, unless a rollback policy applies.",
    "Fix the object, or the rights or policy that the message names.")
ROW(PRUNE_FAILED, "PruneFailed", SYNC, WAITING, FAILURE, 1, 0,
    "The API server refused a deletion. The controller tries again.",
    "Fix the rights or policy that the message names.")
ROW(HOOK_FAILED, "HookFailed", SYNC, STOPPED, FAILURE, 1, FAILS_RUN, "A hook failed.",
    "Read its logs. Commit a fix, or run `convoy release sync` to try again.")
ROW(SYNC_TIMED_OUT, "SyncTimedOut", SYNC, STOPPED, FAILURE, 1, FAILS_RUN,
    "`syncPolicy.timeout` passed.",
    "Fix what it waited for. Commit that, or run `convoy release sync`.")
ROW(SUPERSEDED, "Superseded", SYNC, STOPPED, NOTICE, 1, UNTIMED,
    "A newer revision has replaced this sync.", "Follow the newer one.")
ROW(DRIFTED, "Drifted", SYNC, STOPPED, NOTICE, 1, 0,
    "Live objects differ from the render, and convoy is not correcting them.",
    "Run `convoy release sync`, or stop the other writer that the message names.")
ROW(DELETING, "Deleting", SYNC, MOVING, NORMAL, 1, 0, "The object is being deleted.", "Wait.")

ROW(HEALTHY, "Healthy", HEALTH, DONE, NORMAL, 0, 0, "Every object is healthy.", "")
ROW(PROGRESSING, "Progressing", HEALTH, MOVING, NORMAL, 1, 0, "An object is on its way to health.",
    "Wait. The message has the cause.")
ROW(DEGRADED, "Degraded", HEALTH, WAITING, FAILURE, 1, 0, "An object is unhealthy.",
    "Fix the cause in the message, or roll back.")
ROW(SUSPENDED, "Suspended", HEALTH, WAITING, NOTICE, 1, 0, "An object is paused or suspended.",
    "Resume that object.")
ROW(UNKNOWN, "Unknown", HEALTH, WAITING, NORMAL, 1, 0, "A health rule could not judge an object.",
    "Check the rule.")
ROW(DEADLINE_EXCEEDED, "HealthDeadlineExceeded", HEALTH, STOPPED, FAILURE, 1, 0,
    "The objects were not healthy within `healthAssessment.deadline`.",
    "Fix the cause in the message, or roll back.")
ROW(UNHEALTHY, "Unhealthy", HEALTH, STOPPED, FAILURE, 1, FAILS_RUN,
    "The sync failed its health check under `OnReleaseFailure`.",
    "Commit a fix, or run `convoy release sync` to try again.")
ROW(NO_HEALTH_ASSESSMENT, "NoHealthAssessment", HEALTH, STOPPED, NORMAL, 1, 0,
    "No rule set is selected, so the Release never counts as healthy.",
    "Set `spec.healthAssessment` if anything waits for its health.")
ROW(NOT_APPLIED, "NotApplied", HEALTH, STOPPED, NORMAL, 1, NO_EVENT, "Nothing is deployed yet.",
    "Read the `Applied` condition.")

ROW(ROLLING_BACK, "RollingBack", ROLLBACK, MOVING, ALERT, 1, 0,
    "An earlier render is being applied.", "Wait.")
ROW(ROLLED_BACK, "RolledBack", ROLLBACK, STOPPED, FAILURE, 1, 0,
    "An earlier render is deployed, and the newest is not tried again.",
    "Commit a fix, or run `convoy release sync` to try again.")
ROW(PINNED, "Pinned", ROLLBACK, DONE, NORMAL, 0, 0, "The Release is held at one render.",
    "Run `convoy release unpin` to follow the source again.")

ROW(EMPTY_RENDER, "EmptyRender", GUARD, STOPPED, FAILURE, 3, OF_NEWEST,
    "The render has no objects besides hooks.",
    "Fix the path or the values. To remove everything, delete the Release.")
ROW(PRUNE_PROTECTED, "PruneProtected", GUARD, STOPPED, FAILURE, 3, OF_NEWEST,
    "An object that would be pruned has `prune: never`.",
    "Put it back, or deploy it once without the annotation.")
ROW(MASS_PRUNE, "MassPrune", GUARD, STOPPED, FAILURE, 3, OF_NEWEST,
    "Most of a Release's objects, or of a Fleet's Releases, would be deleted.",
    "If that is meant, give `--allow-mass-prune`. For a Fleet, run the command in the message.")
ROW(OWNED_BY_RELEASE, "OwnedByRelease", GUARD, STOPPED, FAILURE, 3, 0,
    "A command would change what a Release deploys, past its pauses, windows and stages.",
    "Change the Release or its source. To go back to `convoy apply`, delete the Release with "
    "`keepWorkloads`.")
ROW(REQUIRED_MISSING, "RequiredMissing", GUARD, STOPPED, FAILURE, 3, 0,
    "The render lacks an object that `convoy check --require` lists.",
    "Put it back, or change the list.")

ROW(WAITING_FOR_WAVE_HEALTH, "WaitingForWaveHealth", ORDER, WAITING, NORMAL, 1, 0,
    "The wave before is not healthy yet.", "Wait, or fix the object that the message names.")
ROW(WAVE_FAILED, "WaveFailed", ORDER, STOPPED, FAILURE, 1, FAILS_RUN,
    "The wave before did not become healthy.",
    "Commit a fix, or run `convoy release sync` to try again.")
ROW(WAITING_FOR_CLUSTER_WAVE, "WaitingForClusterWave", ORDER, WAITING, NORMAL, 1, OF_NEWEST,
    "A Release of a lower cluster wave is not ready.", "Run `convoy why` to follow it.")
ROW(CLUSTER_WAVE_FAILED, "ClusterWaveFailed", ORDER, STOPPED, FAILURE, 1, OF_NEWEST,
    "A lower cluster wave was not ready within the limit.",
    "Fix that Release. This one then goes on by itself.")
ROW(WAITING_FOR_DEPENDENCY, "WaitingForDependency", ORDER, WAITING, NORMAL, 1, OF_NEWEST,
    "A Release in `spec.dependsOn` is missing or not Ready, or a deletion waits for a dependent.",
    "Run `convoy why` to follow it.")
ROW(DEPENDENCY_CYCLE, "DependencyCycle", ORDER, STOPPED, FAILURE, 1, OF_NEWEST,
    "Releases wait for each other, by `spec.dependsOn` and perhaps by cluster waves.",
    "Remove one of the steps that the message shows.")

ROW(WAITING_FOR_WINDOW, "WaitingForWindow", TIME, WAITING, NORMAL, 4, OF_NEWEST,
    "The window is closed, a freeze is on, or too little of the window is left.",
    "Wait for the time in the message. In an emergency, give `--ignore-window` and `--reason`.")
ROW(WINDOW_TOO_SHORT, "WindowTooShort", TIME, STOPPED, ALERT, 4, OF_NEWEST,
    "`syncPolicy.timeout` fits in no window.", "Shorten the timeout, or lengthen a window.")
ROW(INVALID_SCHEDULE, "InvalidSchedule", TIME, STOPPED, FAILURE, 1, OF_NEWEST,
    "A schedule cannot be read, so it counts as closed.", "Fix the field that the message names.")
ROW(PAUSED, "Paused", TIME, WAITING, NORMAL, 1, UNTIMED,
    "The object, its Cluster, its Fleet or its NodeGroup is paused.", "Run `convoy resume`.")

ROW(WAITING_FOR_STAGE, "WaitingForStage", STAGE, WAITING, NORMAL, 1, OF_NEWEST,
    "An earlier stage of the Fleet is not healthy, is soaking, or waits for its query.",
    "Run `convoy why` on the Fleet.")
ROW(WAITING_FOR_APPROVAL, "WaitingForApproval", STAGE, WAITING, NORMAL, 1, OF_NEWEST,
    "Its stage has `approval: true`, and nobody has approved this content.",
    "Run `convoy fleet approve` on the Fleet.")
ROW(WAITING_FOR_SLOT, "WaitingForSlot", STAGE, WAITING, NORMAL, 1, OF_NEWEST,
    "The concurrency limit of the stage or FleetLock group is reached.", "Wait.")
ROW(ROLLOUT_HALTED, "RolloutHalted", STAGE, STOPPED, FAILURE, 1, OF_NEWEST,
    "More clusters have failed than the Fleet tolerates.",
    "Commit a fix or a revert. To go on without a failed cluster, pin its Release.")

ROW(ROLLING_OUT, "RollingOut", FLEET, MOVING, NORMAL, 1, 0, "A stage is not healthy yet.",
    "Wait. The message names a Release and its cause.")
ROW(ROLLED_OUT, "RolledOut", FLEET, DONE, NORMAL, 0, 0, "Every Release is applied and healthy.", "")
ROW(INCOMPLETE, "Incomplete", FLEET, STOPPED, NORMAL, 1, 0,
    "The rollout has ended with failed or skipped clusters.", "Look at those Releases.")
ROW(NO_RELEASES, "NoReleases", FLEET, STOPPED, NORMAL, 1, 0, "The selectors match nothing.",
    "Check the labels of the Clusters and ReleaseTemplates.")

ROW(UP_TO_DATE, "UpToDate", PATH, DONE, NORMAL, 0, 0, "The graph offers no newer version.", "")
ROW(UPDATING, "Updating", PATH, MOVING, NORMAL, 1, 0, "The next version is chosen.",
    "Read the `Applied` condition.")
ROW(WAITING_FOR_STREAM, "WaitingForStream", PATH, WAITING, NORMAL, 1, OF_NEWEST,
    "The UpdateStream is missing, has no graph, or is being read again before an update.",
    "Check the UpdateStream.")
ROW(WAITING_FOR_ROLLOUT, "WaitingForRollout", PATH, WAITING, NORMAL, 1, 0,
    "A timed rollout has not reached this Release's wariness.", "Wait until `status.waitingUntil`.")
ROW(WAITING_FOR_HEALTH, "WaitingForHealth", PATH, WAITING, NORMAL, 1, NO_EVENT,
    "The present version is not healthy yet.", "Read the `Healthy` condition.")
ROW(UPDATE_AVAILABLE, "UpdateAvailable", PATH, STOPPED, NORMAL, 1, ON_REQUEST,
    "There is an update, and the stream is not automatic.", "Run `convoy release update`.")
ROW(UPDATE_THROTTLED, "UpdateThrottled", PATH, STOPPED, NORMAL, 1, 0,
    "The edge is open only to a lower wariness.", "Open the rollout further in the graph.")
ROW(UPDATE_PAUSED, "UpdatePaused", PATH, STOPPED, NORMAL, 1, 0,
    "The graph's policy pauses the edge.", "Lift the pause in the graph.")
ROW(KNOWN_RISK, "KnownRisk", PATH, STOPPED, NORMAL, 1, 0, "The only edge is a conditional one.",
    "Declare that version in the spec to accept the risk.")
ROW(MAX_VERSION, "MaxVersion", PATH, STOPPED, NORMAL, 1, 0,
    "The next version is above `maxVersion`.", "Raise `maxVersion`.")
ROW(DEAD_END, "DeadEnd", PATH, STOPPED, ALERT, 1, 0, "The present version is marked as a dead end.",
    "Follow the advice in the message.")
ROW(UNKNOWN_VERSION, "UnknownVersion", PATH, STOPPED, ALERT, 1, 0,
    "The graph lacks the present version.",
    "Add it to the graph, or declare a version that is there.")
ROW(FAILED_BEFORE, "FailedBefore", PATH, STOPPED, ALERT, 1, ON_REQUEST,
    "The Release has gone back from the next version.",
    "Release a fix, or run `convoy release update` to try again.")
ROW(TOO_MANY_FAILURES, "TooManyFailures", PATH, STOPPED, ALERT, 1, ON_REQUEST,
    "Too many other Releases have failed on the next version.", "Release a fix.")
ROW(WOULD_DOWNGRADE, "WouldDowngrade", PATH, STOPPED, ALERT, 1, OF_NEWEST,
    "`spec.updates` was removed, and the declared version is below the deployed one.",
    "Edit the declared version.")
ROW(LOADED, "Loaded", PATH, DONE, NORMAL, 0, 0, "The UpdateStream has its graph.", "")
ROW(GRAPH_REFUSED, "GraphRefused", PATH, STOPPED, ALERT, 1, 0,
    "The graph is invalid, wrongly signed or older than the last one.",
    "Run `convoy graph lint` and `convoy graph verify`.")

ROW(CONNECTED, "Connected", CLUSTER, DONE, NORMAL, 0, 0, "The cluster answers.", "")
ROW(UNREACHABLE, "Unreachable", CLUSTER, STOPPED, ALERT, 1, 0,
    "The cluster does not answer. It is tried again.",
    "Check the network and the server's address.")
ROW(INVALID_CREDENTIALS, "InvalidCredentials", CLUSTER, STOPPED, FAILURE, 1, 0,
    "The kubeconfig is missing or wrong, or the server refuses it.", "Fix the Cluster's Secret.")
ROW(IDENTITY_CHANGED, "IdentityChanged", CLUSTER, STOPPED, FAILURE, 1, 0,
    "The Cluster's kubeconfig leads to another cluster than before. Nothing is sent there.",
    "Fix the Cluster's Secret. If the change is meant, run the command in the message.")
ROW(WAITING_FOR_CLUSTER, "WaitingForCluster", CLUSTER, WAITING, NORMAL, 1, CUT_OFF,
    "The Release's Cluster does not exist or is not ready. Drift is not corrected.",
    "Check the Cluster.")
ROW(CLUSTER_ERROR, "ClusterError", CLUSTER, WAITING, ALERT, 1, CUT_OFF | UNLABELLED,
    "The API server did not answer, or refused a read. The controller tries again.",
    "Check the cluster, and the rights that the message names.")

ROW(IDLE, "Idle", NODES, DONE, NORMAL, 0, 0, "The NodeGroup has no request under way.", "")
ROW(TARGET_REACHED, "TargetReached", NODES, DONE, NORMAL, 0, 0,
    "Every node of the NodeGroup runs its target.", "")
ROW(CYCLING, "Cycling", NODES, MOVING, NORMAL, 1, 0, "A request of the NodeGroup is under way.",
    "Wait.")
ROW(WAITING_FOR_REQUEST, "WaitingForRequest", NODES, WAITING, NORMAL, 1, 0,
    "Another request is cycling the same group.", "Wait.")
ROW(WAITING_FOR_GROUP, "WaitingForGroup", NODES, WAITING, NORMAL, 1, 0,
    "The Nodes and the cloud's machines do not agree yet.",
    "Wait, or look at the machine that the message names.")
ROW(WAITING_FOR_QUERY, "WaitingForQuery", NODES, WAITING, NORMAL, 1, 0,
    "The Prometheus query does not pass.", "Look at the metric.")
ROW(WAITING_FOR_REPLACEMENT, "WaitingForReplacement", NODES, MOVING, NORMAL, 1, 0,
    "New nodes are not Ready yet.", "Wait.")
ROW(WAITING_FOR_CHECKS, "WaitingForChecks", NODES, WAITING, NORMAL, 1, 0,
    "A health or pre-termination check does not pass.", "Look at the check that the message names.")
ROW(WAITING_FOR_TERMINATION, "WaitingForTermination", NODES, MOVING, NORMAL, 1, 0,
    "Old nodes are being drained and terminated.", "Wait.")
ROW(WAITING_FOR_PODS, "WaitingForPods", NODES, WAITING, NORMAL, 1, 0,
    "Pods that are marked not to be disrupted are running, or the Node is marked so.",
    "Wait for them to end, or list them in `ignoreNamespaces` or `ignorePodsLabels`.")
ROW(WAITING_FOR_WORKLOADS, "WaitingForWorkloads", NODES, WAITING, NORMAL, 1, 0,
    "A workload has fewer ready Pods than before its node was drained.",
    "Wait, or look at the Pod that the message names.")
ROW(WAITING_FOR_SURGE, "WaitingForSurge", NODES, WAITING, NORMAL, 1, 0,
    "A second Pod is starting before the only one is evicted.", "Wait.")
ROW(WAITING_FOR_VOLUMES, "WaitingForVolumes", NODES, WAITING, NORMAL, 1, 0,
    "Volumes are still attached, for at most `volumeDetachTimeout`.", "Wait.")
ROW(DRAINING, "Draining", NODES, MOVING, NORMAL, 1, 0, "Evicted Pods are ending.", "Wait.")
ROW(BLOCKED_BY_BUDGET, "BlockedByBudget", NODES, WAITING, NORMAL, 1, 0,
    "A PodDisruptionBudget refuses an eviction.", "Make its Pods ready, or loosen the budget.")
ROW(DRAIN_FAILED, "DrainFailed", NODES, STOPPED, FAILURE, 1, 0,
    "An eviction was refused for another cause, or the drain ran out of time.",
    "Fix the cause in the message.")
ROW(RETRYING, "Retrying", NODES, WAITING, ALERT, 1, 0,
    "A call to the cloud or the cluster failed, and is tried again.", "Fix the cause if it lasts.")
ROW(HEALING, "Healing", NODES, WAITING, ALERT, 1, 0, "A failed cycle is putting its nodes back.",
    "Wait, then fix the cause and make a new request.")
ROW(GROUP_FULL, "GroupFull", NODES, WAITING, NORMAL, 1, 0,
    "An old node cannot rejoin its group, and serves outside it.",
    "Raise the group's maximum size.")
ROW(CYCLE_FAILED, "CycleFailed", NODES, STOPPED, FAILURE, 1, 0, "The cycle failed.",
    "Fix the cause in the message, and make a new request.")
ROW(NODES_UNFIT, "NodesUnfit", NODES, STOPPED, FAILURE, 1, 0,
    "New nodes did not come up or failed a check, or workloads did not recover. The cycle was "
    "undone.",
    "Fix the image, or the cause in the message.")
ROW(UNKNOWN_GROUP, "UnknownGroup", NODES, STOPPED, ALERT, 1, 0,
    "A FleetLock client names a group that is not configured.",
    "Fix the client or the configuration.")
ROW(UNKNOWN_NODE, "UnknownNode", NODES, STOPPED, ALERT, 1, 0,
    "No Node matches a FleetLock client's ID.", "Check how the configuration identifies nodes.")

ROW(WAITING_FOR_CONTROLLER, "WaitingForController", COMMAND, WAITING, NORMAL, 1, 0,
    "No controller has seen the latest change.", "Check that `convoy controller` runs.")
ROW(TIMED_OUT, "TimedOut", COMMAND, STOPPED, ALERT, 1, UNLABELLED,
    "The command's `--timeout` passed.", "Run it again. It goes on where it stopped.")
ROW(INTERRUPTED, "Interrupted", COMMAND, STOPPED, NORMAL, 1, UNLABELLED,
    "A signal ended the command.", "Run it again. It goes on where it stopped.")
ROW(NOT_FOUND, "NotFound", COMMAND, STOPPED, ALERT, 1, UNLABELLED,
    "Nothing is deployed under that name.", "Run `convoy status -A`.")

ROW(ADOPTED, "Adopted", EVENT, DONE, NORMAL, 0, 0, "Objects that existed already were taken over.",
    "")
ROW(DRIFT_CORRECTED, "DriftCorrected", EVENT, DONE, NORMAL, 0, 0,
    "Objects that someone had changed were put back.", "")
ROW(DELETED, "Deleted", EVENT, DONE, NORMAL, 0, 0, "Objects were pruned.", "")
ROW(KEPT, "Kept", EVENT, DONE, NORMAL, 0, 0, "Objects left the render and were not deleted.", "")
ROW(HOOK_SUCCEEDED, "HookSucceeded", EVENT, DONE, NORMAL, 0, 0, "A hook has run.", "")
ROW(WARNING, "Warning", EVENT, DONE, NOTICE, 0, 0,
    "Something in the content is not handled as its author may expect.", "Read the message.")
ROW(WINDOW_IGNORED, "WindowIgnored", EVENT, DONE, NOTICE, 0, 0,
    "A sync began outside its window, for the reason in the message.", "")
ROW(ACTION_TAKEN, "ActionTaken", EVENT, DONE, NORMAL, 0, 0,
    "The person in the message has acted from the dashboard.", "")
ROW(ROLLBACK_REFUSED, "RollbackRefused", EVENT, STOPPED, ALERT, 1, 0,
    "A requested rollback was not made.", "Fix the cause in the message, and ask again.")
