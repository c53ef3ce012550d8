/* Runs a Fleet's generators on the controller's sources. */
#include "control/fleet/fleet.h"

#include "api/names.h"
#include "control/fleet/generate/find.h"
#include "control/fleet/generate/generate.h"
#include "control/runtime/tenants.h"
#include "io/loop.h"
#include "source/fetch.h"

#define RETRY_AFTER (10 * SECOND)
#define LOOK_AT_SOURCES_EVERY ((Millis)200)

typedef struct {
    Fleet *fleet;
    const json_t *object;
    json_t *sources, *found; /* those of this round */
    const char *reason;      /* of the first failure with a source */

    /* The search in hand. */
    const json_t *spec;
    bool files;
    json_t *result;
} Round;

static bool find_in_checkout(void *context, const Checkout *checkout, Err *err)
{
    Round *round = context;
    json_decref(round->result);
    round->result = generator_find(checkout_dir(checkout), round->spec, round->files, err);
    return round->result != NULL;
}

static const Source *usable_source(Round *round, const json_t *spec, Err *err)
{
    const json_t *ref = json_at(spec, "source.gitRepository");
    if (!str_eq(json_str(spec, "source.type"), "gitRepository") || !json_str(ref, "name")) {
        err_input(err, "source: it needs type: gitRepository, and gitRepository.name");
        return NULL;
    }
    const Controller *controller = round->fleet->managed.controller;
    AUTO_FREE char *key = reference_key(round->object, ref);
    json_object_set_new(round->sources, key, json_true());
    json_object_set_new(round->fleet->generated.sources, key, json_true());
    const Source *source = source_find(controller, &git_source, key);
    const char *namespace = json_text(round->object, "metadata.namespace");
    bool allowed =
        reference_may_be_used(controller, key, source ? &source->managed : NULL, namespace);
    if (allowed && source && source->listing)
        return source;
    bool awaited = allowed && source && !source->tried_at;
    round->reason = round->reason ?: awaited ? REASON_WAITING_FOR_SOURCE : REASON_SOURCE_FAILED;
    if (!allowed)
        err_input(err,
                  "GitRepository %s does not exist, or does not list %s in its "
                  "spec.allowedNamespaces",
                  key, namespace);
    else if (!source || awaited)
        err_input(err, "GitRepository %s %s", key,
                  source ? "has not been fetched yet" : "does not exist");
    else
        err_input(err, "GitRepository %s: %s", key, str_or(source->failure, ""));
    return NULL;
}

/* A list of generator_find's, or of the one fault that it ended with. */
static json_t *search(Round *round, const Source *source, const Revision *revision, Err *err)
{
    /* The source may change or go while this waits. */
    AUTO_REMOTE Remote *remote = remote_copy(source->remote);
    ReadOutcome read = source_read(source->managed.controller->cache, remote, revision,
                                   find_in_checkout, round, err);
    AUTO_JSON json_t *result = TAKE(round->result);
    if (read == READ_OK)
        return TAKE(result);
    if (read == READ_FAILED && err->kind == ERR_INPUT)
        return json_pack("[{s:s}]", "fault", err->text);
    round->reason = round->reason ?: REASON_SOURCE_FAILED;
    round->fleet->generated.retry_at = clock_now() + RETRY_AFTER;
    return NULL;
}

static json_t *find(void *context, const json_t *spec, bool files, Err *err)
{
    Round *round = context;
    const Source *source = usable_source(round, spec, err);
    if (!source)
        return NULL;
    CLEANUP(revision_free) Revision revision = {0};
    if (!listing_resolve(source->listing, json_at(spec, "source.gitRepository.ref"), &revision,
                         err)) {
        round->reason = round->reason ?: REASON_SOURCE_FAILED;
        err_wrap(err, "GitRepository %s", source->managed.key);
        return NULL;
    }
    AUTO_FREE char *text = json_to_text(spec);
    AUTO_FREE char *key =
        xasprintf("%d %s %s %s", files, remote_content_key(source->remote).hex, revision.id, text);
    if (json_is_null(json_object_get(round->found, key))) {
        err_set(err, "its source could not be read");
        return NULL;
    }
    round->spec = spec;
    round->files = files;
    json_t *found = json_incref(json_object_get(round->found, key)
                                    ?: json_object_get(round->fleet->generated.found, key));
    if (!json_is_array(found))
        found = search(round, source, &revision, err);
    json_object_set(round->found, key, found ?: json_null());
    return found;
}

void fleet_generate(Fleet *fleet, const json_t *object)
{
    Generated *generated = &fleet->generated;
    const json_t *generators = json_at(object, "spec.generators");
    if (!generators) {
        generated_clear(generated);
        return;
    }
    generated->retry_at = 0;
    generated->sources = generated->sources ?: json_object();
    Round round = {fleet, object, .sources = json_object(), .found = json_object()};
    AUTO_JSON json_t *clusters = fleet_selected_clusters(fleet->managed.controller, object);
    Err fault;
    json_t *items = generate_items(generators, clusters, &(GeneratorHost){find, &round}, &fault);
    Millis retry_at = generated->retry_at;
    generated_clear(generated);
    *generated = (Generated){items, round.sources, round.found, .retry_at = retry_at};
    if (!*fault.text)
        return;
    generated->fault = NEW(Gate);
    *generated->fault = gate_stop(round.reason ?: REASON_INVALID, "%s", fault.text);
    if (str_eq(round.reason, REASON_WAITING_FOR_SOURCE))
        generated->fault->answer = GATE_WAIT;
}

void generated_clear(Generated *generated)
{
    json_decref(generated->items);
    json_decref(generated->sources);
    json_decref(generated->found);
    free(generated->fault);
    *generated = (Generated){0};
}

Gate fleet_confirm_items(Fleet *fleet, const Digest *change)
{
    Generated *generated = &fleet->generated;
    if (!digest_eq(change, &generated->change)) {
        generated->change = *change;
        generated->ticket = source_last_ticket();
    }
    const char *key;
    json_t *unused;
    Gate gate = gate_go();
    json_object_foreach (generated->sources, key, unused) {
        Source *source = source_find(fleet->managed.controller, &git_source, key);
        if (source && source->answered < source_ask_after(source, generated->ticket))
            gate = gate_wait(REASON_WAITING_FOR_SOURCE, clock_now() + LOOK_AT_SOURCES_EVERY,
                             "waits for GitRepository %s to be fetched again", key);
        else if (source && source->failure) {
            gate = gate_stop(REASON_SOURCE_FAILED, "GitRepository %s: %s", key, source->failure);
            gate.look_again = clock_now() + RETRY_AFTER;
            break;
        }
    }
    if (gate.answer == GATE_GO)
        generated->change = (Digest){""};
    return gate;
}

bool fleet_lost_generator(const Fleet *fleet, Managed *const *releases, size_t count)
{
    uint64_t giving = 0; /* the schema allows 32 generators */
    MAP_EACH (&fleet->plan.members, slot) {
        const Member *member = slot->value;
        if (member->item)
            giving |= (uint64_t)1 << (json_int(member->item, "generator", 0) & 63);
    }
    for (size_t i = 0; i < count; i++) {
        AUTO_JSON json_t *object = managed_object(releases[i]);
        int64_t index;
        if (str_to_int(str_or(json_annotation(object, ANNOTATION_GENERATOR), ""), &index) &&
            !(giving >> (index & 63) & 1))
            return true;
    }
    return false;
}
