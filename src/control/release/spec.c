/* Reads a Release's spec: what others need at each change, and the rest for each reconcile. */
#include "control/release/release.h"

#include "api/names.h"
#include "control/cluster/cluster.h"
#include "control/release/dependencies.h"
#include "control/rules/rule_set.h"
#include "io/loop.h"
#include "manifest/ignore/rules.h"

#define DEFAULT_INTERVAL MINUTE
#define DEFAULT_RETRY_INITIAL (5 * SECOND)
#define DEFAULT_RETRY_MAX (5 * MINUTE)

WaveRule wave_rule_of(const json_t *object)
{
    const json_t *wave = json_at(object, "spec.syncPolicy.waveStrategy");
    WaveRule rule = {.number = (int32_t)json_int(wave, "wave", 0)};
    Err err; /* the schema has checked these */
    if (json_str(wave, "strategy"))
        wave_strategy_parse(json_str(wave, "strategy"), &rule.strategy, &err);
    duration_at(wave, "timeout", NEVER, &rule.timeout, &err);
    return rule;
}

/* Both the old and the new owner are told. */
static void read_owner(Release *release, const json_t *object)
{
    ReleaseSpec *spec = &release->spec;
    releases_of(release)->fleets.hear(release, NEWS_SPEC);
    const json_t *owner =
        json_find(json_at(object, "metadata.ownerReferences"), "kind", resource_fleets.kind);
    if (!str_starts(json_str(owner, "apiVersion"), resource_fleets.group))
        owner = NULL;
    free(spec->fleet_key);
    spec->fleet_key = owner ? reference_key(object, owner) : NULL;
    str_assign(&spec->fleet_uid, json_str(owner, "uid"));
    str_assign(&spec->fleet_label, json_label(object, LABEL_FLEET));
    spec->fleet_spec = digest_parse(json_annotation(object, ANNOTATION_FLEET_SPEC));
    releases_of(release)->fleets.hear(release, NEWS_SPEC);
}

static void read_references(Release *release, const json_t *object)
{
    ReleaseSpec *spec = &release->spec;
    Managed *managed = &release->managed;
    const char *type = json_text(object, "spec.source.type");
    AUTO_FREE char *cluster = reference_key(object, json_at(object, "spec.clusterRef"));
    AUTO_FREE char *source =
        reference_key(object, json_object_get(json_at(object, "spec.source"), type));
    spec->source_kind = source_kind_named(type);
    reference_set(&spec->cluster, managed, managed->controller->clusters, cluster);
    reference_set(&spec->source, managed, sources_of_kind(managed->controller, spec->source_kind),
                  source);
}

void release_changed(Managed *managed, const json_t *object)
{
    Release *release = (Release *)managed;
    ReleaseSpec *spec = &release->spec;
    releases_of(release)->ordered -= spec->wave.number != 0;
    spec->wave = wave_rule_of(object);
    releases_of(release)->ordered += spec->wave.number != 0;
    summary_announce(release);
    read_owner(release, object);
    dependencies_read(release, object);
    Cluster *cluster =
        spec->cluster.key ? cluster_find(managed->controller, spec->cluster.key) : NULL;
    if (cluster && cluster->managed.deleting)
        managed_wake(&cluster->managed);
    if (!object)
        return;

    if (!spec->generation) {
        release->measure.watched_since = clock_now();
        time_parse(json_text(object, "status.lastAppliedAt"), &release->summary.applied_at);
    }
    spec->paused = json_bool(object, "spec.paused", false);
    str_assign(&spec->approver, json_annotation(object, ANNOTATION_APPROVED_BY));
    spec->follows_nested = json_bool(object, "spec.nestedApps.follow", false);
    time_parse(json_text(object, "metadata.creationTimestamp"), &spec->created_at);
    time_parse(json_text(object, "metadata.deletionTimestamp"), &spec->deleted_at);
    int64_t generation = json_int(object, "metadata.generation", 0);
    if (generation != spec->generation) {
        spec->generation = generation;
        read_references(release, object);
        release->freshness.ticket = 0;
        bool edited = generation != json_int(object, "status.observedGeneration", 0);
        (edited ? release_want_listing : release_note_change)(release);
    }
    const char *request = json_annotation(object, ANNOTATION_SYNC_REQUESTED);
    if (request && !str_eq(request, spec->sync_request) &&
        !str_eq(request, json_str(object, "status.lastHandledSyncAt")))
        release_want_listing(release);
    str_assign(&spec->sync_request, request);
}

void release_spec_clear(ReleaseSpec *spec)
{
    reference_clear(&spec->cluster);
    reference_clear(&spec->source);
    free(spec->sync_request);
    free(spec->fleet_key);
    free(spec->fleet_uid);
    free(spec->deployer);
    free(spec->approver);
    json_decref(spec->depends_on);
    json_decref(spec->labels);
    free(spec->fleet_label);
}

static bool read_retry(const json_t *object, RetryPolicy *out, Err *err)
{
    const json_t *backoff = json_at(object, "spec.syncPolicy.retryBackoff");
    const json_t *factor = json_at(backoff, "factor");
    out->factor = json_is_number(factor) ? json_number_value(factor) : 2;
    return !backoff || (duration_at(object, "spec.syncPolicy.retryBackoff.initial",
                                    DEFAULT_RETRY_INITIAL, &out->initial, err) &&
                        duration_at(object, "spec.syncPolicy.retryBackoff.max", DEFAULT_RETRY_MAX,
                                    &out->max, err));
}

bool pass_read_settings(Pass *pass, const Controller *controller, Err *err)
{
    const json_t *object = pass->object;
    const json_t *spec = json_at(object, "spec");
    const char *rollback = json_str(spec, "failurePolicy.rollback");
    SyncPolicy *policy = &pass->policy;
    *policy = (SyncPolicy){
        .prune = json_bool(spec, "syncPolicy.prune.orphaned", false),
        .prune_namespaces = json_bool(spec, "syncPolicy.prune.includeNamespaces", false),
        .prune_crds = json_bool(spec, "syncPolicy.prune.includeCRDs", false),
        .skip_hooks = json_bool(spec, "syncPolicy.skipHooks", false),
        .create_namespace = json_bool(spec, "syncPolicy.createNamespace", true),
        .rollback = str_eq(rollback, "OnReleaseFailure") ? ROLLBACK_ON_RELEASE_FAILURE
                    : str_eq(rollback, "OnWaveFailure")  ? ROLLBACK_ON_WAVE_FAILURE
                                                         : ROLLBACK_NEVER,
        .reports_drift = !json_bool(spec, "syncPolicy.selfHeal", true),
        .keep_history = (size_t)json_int(spec, "retentionPolicy.keepHistory", 0),
    };
    json_t *ignored = json_at(spec, "syncPolicy.ignoreDifferences");
    rule_sets_select(controller, object, policy);
    bool ok =
        duration_at(object, "spec.healthAssessment.deadline", 0, &policy->health_deadline, err) &&
        duration_at(object, "spec.syncPolicy.timeout", 0, &policy->timeout, err) &&
        duration_at(object, "spec.syncPolicy.interval", DEFAULT_INTERVAL, &pass->interval, err) &&
        read_retry(object, &policy->retry, err) &&
        (ignore_rules_check(ignored, err) || err_wrap(err, "spec.syncPolicy"));
    policy->ignored = ok && json_array_size(ignored) ? ignored : NULL;
    pass->interval = MAX(pass->interval, SECOND);
    return ok;
}

void pass_clear(Pass *pass)
{
    json_decref(pass->policy.health_rules);
    json_decref(pass->waits);
}
