/* The gates of a Release in the order in which they are asked, and the moves that each guards.
 * Included once for each use. */
ROW(hold_gate, MOVE_RECONCILE)
ROW(references_gate, MOVE_RECONCILE)
ROW(cluster_gate, MOVE_RECONCILE | MOVE_FINALIZE)
ROW(spec_gate, MOVE_RECONCILE)

ROW(deleting_gate, MOVES_THAT_WRITE)
ROW(superseded_gate, MOVES_THAT_WRITE & ~MOVE_REPAIR)
ROW(manual_gate, MOVE_SYNC | MOVE_REPAIR)
/* Going back waits for no other Release. */
ROW(dependencies_gate, MOVE_SYNC | MOVE_RENDER)
ROW(lower_waves_gate, MOVE_SYNC | MOVE_RENDER)
ROW(higher_waves_gate, MOVE_DELETE)
ROW(dependents_gate, MOVE_DELETE)
ROW(stage_gate, MOVE_SYNC)
ROW(approval_gate, MOVE_SYNC)
ROW(pause_gate, MOVES_THAT_WRITE & ~MOVE_WRITE)
/* A sync that has begun finishes, and an automatic rollback is part of its end. */
ROW(schedule_gate,
    MOVE_SYNC | MOVE_RESTORE | MOVE_DELETE | MOVE_RETRY | MOVE_REPAIR | MOVE_LATE_PRUNE)
ROW(handover_gate, MOVE_PRUNE)
/* These come last, as the caller acts on them: it renders, fetches a graph, or takes a slot. */
ROW(early_render_gate, MOVE_SYNC)
ROW(update_offer_gate, MOVE_SYNC)
ROW(slot_gate, MOVE_SYNC)
