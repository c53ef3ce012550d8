#include "control/commits/tally.h"

#include "control/release/release.h"

/* Of some Releases. */
typedef struct {
    size_t counts[PROGRESS_FAILED + 1];
    const Release *telling[PROGRESS_FAILED + 1];
} Count;

typedef struct {
    Count all;
    Map by_commit;
    const Release *cut_off;
    bool has_untold;
} Context;

static void context_free(Context *context)
{
    MAP_FREE_VALUES(&context->by_commit, free);
    free(context);
}

/* One that waits for a stage only says that another is not done. */
static bool tells_more(const Release *release, const Release *than)
{
    if (!than || release->told->waits_for_others != than->told->waits_for_others)
        return !than || than->told->waits_for_others;
    return strcmp(release->managed.key, than->managed.key) < 0;
}

static void count_in(Count *count, const Release *release)
{
    Progress progress = release->told->progress;
    count->counts[progress]++;
    if (tells_more(release, count->telling[progress]))
        count->telling[progress] = release;
}

static void add_release(Context *context, const Release *release)
{
    const Told *told = release->told;
    context->has_untold |= release_has_untold_content(release);
    if (!told || release->managed.deleting)
        return;
    if (told->is_cut_off && release->spec.fleet_key && tells_more(release, context->cut_off))
        context->cut_off = release;
    count_in(&context->all, release);
    if (!*told->commit)
        return;
    if (!map_get(&context->by_commit, told->commit))
        map_put(&context->by_commit, told->commit, NEW(Count));
    count_in(map_get(&context->by_commit, told->commit), release);
}

static const char *name_of(const Release *release)
{
    return strchr(release->spec.fleet_key ? release->spec.cluster.key : release->managed.key, '/') +
           1;
}

static CommitState judge(const Context *context, const Count *count, char words[MESSAGE_SIZE])
{
    const Release *failed = count->telling[PROGRESS_FAILED];
    const Release *waiting = count->telling[PROGRESS_WAITING] ?: context->cut_off;
    size_t done = count->counts[PROGRESS_DEPLOYED];
    size_t all = done + count->counts[PROGRESS_WAITING] + count->counts[PROGRESS_FAILED];
    if (failed)
        message_format(words, "%zu of %zu failed; %s: %s", count->counts[PROGRESS_FAILED], all,
                       name_of(failed), failed->told->cause);
    else if (waiting)
        message_format(words, "%zu of %zu deployed; %s: %s", done, all, name_of(waiting),
                       waiting->told->cause);
    else
        message_format(words, "%zu Release%s deployed", done, str_plural(done));
    return failed ? COMMIT_FAILED : waiting ? COMMIT_WAITING : COMMIT_DEPLOYED;
}

static json_t *want(json_t *wanted, const char *commit, const char *name, CommitState state,
                    const char *words)
{
    AUTO_FREE char *key = xasprintf("%s %s", commit, name);
    json_object_set_new(wanted, key,
                        json_pack("{sssssiss}", "commit", commit, "context", name, "state", state,
                                  "description", words));
    return json_object_get(wanted, key);
}

/* It shares the fate of the commits that came after it. */
static void want_replaced(json_t *wanted, const Context *context, const json_t *entry)
{
    const char *commit = json_text(entry, "commit"), *name = json_text(entry, "context");
    char words[MESSAGE_SIZE] = "its Releases are gone";
    if (context && (context->has_untold || map_get(&context->by_commit, commit)))
        return;
    CommitState state = context ? judge(context, &context->all, words) : COMMIT_DROPPED;
    if (context)
        message_format(words, "a later commit has replaced it%s%s",
                       state == COMMIT_WAITING ? "" : ": ", state == COMMIT_WAITING ? "" : words);
    want(wanted, commit, name, state, words);
}

json_t *commits_tally(const Source *source, const char *name, const json_t *open, bool *is_settled)
{
    Map contexts = {0};
    REFERRERS_EACH (&source->managed, user) {
        const Release *release = (const Release *)user->from;
        if (user->from->reconciler != source->managed.controller->releases)
            continue;
        const char *fleet = release->spec.fleet_key;
        AUTO_FREE char *key =
            xasprintf("%s/%s/%s", name, fleet ? "fleet" : "releases", fleet ?: source->managed.key);
        if (!map_get(&contexts, key))
            map_put(&contexts, key, NEW(Context));
        add_release(map_get(&contexts, key), release);
    }
    json_t *wanted = json_object(), *entry;
    *is_settled = true;
    MAP_EACH (&contexts, slot) {
        const Context *context = slot->value;
        *is_settled &= !context->has_untold;
        MAP_EACH (&context->by_commit, commit) {
            char words[MESSAGE_SIZE];
            CommitState state = judge(context, commit->value, words);
            json_t *status = want(wanted, commit->key, slot->key, state, words);
            if (state == COMMIT_DEPLOYED && context->has_untold)
                json_object_set_new(status, "unsure", json_true());
        }
    }
    size_t i;
    json_array_foreach (open, i, entry)
        want_replaced(wanted, map_get(&contexts, json_text(entry, "context")), entry);
    MAP_FREE_VALUES(&contexts, context_free);
    return wanted;
}
