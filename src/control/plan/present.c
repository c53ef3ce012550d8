/* Some Releases are rendered as they are without the commit, too. That tells whether the commit is
 * to blame for a change that still waits, and which of the old values are made from no Secret. */
#include "control/plan/proposal.h"

#include "api/names.h"
#include "control/plan/secrecy.h"
#include "control/release/foresee.h"

enum { AT_ONCE = 24 };

typedef struct {
    Proposal *present;
    Prospect **prospects;
    size_t count;
} Review;

static bool has_old_values(const Prospect *prospect)
{
    size_t i;
    const json_t *step;
    json_array_foreach (prospect->steps, i, step)
        if (json_at(step, "before"))
            return true;
    return false;
}

/* The commit may be the one that takes the Secret out. */
static bool may_hold_secrets(const Prospect *prospect)
{
    if (!has_old_values(prospect))
        return false;
    if (prospect->read_secrets || prospect->did_read_values)
        return true;
    CLEANUP(bundle_free) Bundle last = {0};
    return !inventory_load_last_sync(prospect->release->link.inventory, &last, &(Err){0}) ||
           json_find(last.chart.lookups, "kind", resource_secrets.kind);
}

static bool may_wait_already(const Prospect *prospect)
{
    const json_t *applied = json_condition(prospect->pass.object, "Applied");
    return !prospect->is_edited && prospect->gate.answer == GATE_GO &&
           !str_eq(json_str(applied, "status"), "True");
}

static bool choose(void *context, size_t index, Err *err UNUSED)
{
    Prospect **slot = &((Review *)context)->prospects[index];
    if (!may_wait_already(*slot) && !may_hold_secrets(*slot))
        *slot = NULL;
    return true;
}

static bool review_one(void *context, size_t index, Err *err)
{
    const Review *review = context;
    Prospect *prospect = review->prospects[index];
    Release *release =
        map_get(&review->present->controller->releases->objects, prospect->release->managed.key);
    Prospect *old = release ? prospect_of(review->present, release) : NULL;
    if (old) {
        old->is_edited = true;
        prospect_render(review->present, old);
    }
    const Sync *sync = old ? release->runs.next : NULL;
    if (sync && may_wait_already(prospect) &&
        digest_eq(sync_id(sync), sync_id(prospect->release->runs.next))) {
        prospect->is_touched = false;
        json_decref(TAKE(prospect->steps));
    } else if (!sync || old->read_secrets) {
        Gate unused;
        AUTO_JSON json_t *twin = sync ? release_render_twin(&old->pass, &unused) : NULL;
        if (may_hold_secrets(prospect))
            steps_hide_old(prospect->steps, twin);
    }
    return !task_cancelled() || err_cancelled(err);
}

bool proposal_review_present(Proposal *proposal, Kube *kube, Err *err)
{
    AUTO_FREE Prospect **prospects = NULL;
    size_t count = 0;
    MAP_EACH (&proposal->prospects, slot) {
        Prospect *prospect = slot->value;
        if (prospect->is_touched && prospect->steps && !prospect->is_new && !prospect->goes)
            *ARRAY_PUSH(prospects, count) = prospect;
    }
    Proposed nothing = *proposal->proposed;
    nothing.source = NULL;
    CLEANUP(proposal_clear) Proposal present = {0};
    Review review = {&present, prospects, 0};
    if (!task_each(count, AT_ONCE, choose, &review, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (prospects[i])
            prospects[review.count++] = prospects[i];
    return review.count == 0 || (proposal_load(&present, kube, &nothing, err) &&
                                 task_each(review.count, AT_ONCE, review_one, &review, err));
}
