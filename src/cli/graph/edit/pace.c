/* The commands that set how many clients are offered a release: rollout, throttle, pause, resume.
 */
#include "cli/graph/edit/edit.h"
#include "graph/model/wariness.h"

typedef struct {
    EditOptions edit;
    const char *start, *duration, *curve, *fraction, *since;
    StrList steps;
    bool at_once, all;
} Options;

static const Flag rollout_flags[] = {
    {"duration", 0, FLAG_TEXT, OPTION(duration), "DURATION",
     .help = "How long until all clients are offered it"},
    {"start", 0, FLAG_TEXT, OPTION(start), "TIME", .help = "When it starts (RFC 3339), if not now"},
    {"curve", 0, FLAG_CHOICE, OPTION(curve), "linear|exponential",
     .help = "How the share grows; linear unless given"},
    {"fraction", 0, FLAG_TEXT, OPTION(fraction), "SHARE",
     .help = "The share at the start, as 0.05 or 5%"},
    {"step", 0, FLAG_LIST, OPTION(steps), "AFTER=SHARE",
     .help = "One step of a stepped rollout, as 6h=25%"},
    {"at-once", 0, FLAG_BOOL, OPTION(at_once), .help = "Offer it to all clients now"},
    {0},
};

static const Flag throttle_flags[] = {
    {"fraction", 0, FLAG_TEXT, OPTION(fraction), "SHARE",
     .help = "The share of clients, as 0.05 or 5%"},
    {0},
};

static const Flag pause_flags[] = {
    {"all", 0, FLAG_BOOL, OPTION(all),
     .help = "Every release that is offered, in place of VERSION"},
    {0},
};

static const Flag resume_flags[] = {
    {"all", 0, FLAG_BOOL, OPTION(all), .help = "What 'pause --all' paused, in place of VERSION"},
    {"since", 0, FLAG_TEXT, OPTION(since), "TIME",
     .help = "When the pause began (RFC 3339), if its rule does not say"},
    {0},
};

static bool set_fraction(json_t *object, const char *flag, const char *text, Err *err)
{
    bool percent = str_ends(text, "%");
    AUTO_FREE char *number = xstrndup(text, strlen(text) - percent);
    double clamped, share = strtod(number, NULL) / (percent ? 100 : 1);
    if (!wariness_parse(number, &clamped) || share < 0 || share > 1)
        return err_input(err, "%s: \"%s\" is not a share from 0 to 1, or from 0%% to 100%%", flag,
                         text);
    json_object_set_new(object, "fraction", edit_new_fraction(share));
    return true;
}

static bool set_duration(json_t *object, const char *key, const char *flag, const char *text,
                         Err *err)
{
    Millis duration;
    if (!duration_parse(text, &duration, err))
        return err_wrap(err, "%s", flag);
    json_set_text(object, key, duration ? duration_text(duration).text : "0s");
    return true;
}

static bool parse_time(const char *flag, const char *text, Epoch *out, Err *err)
{
    Millis instant;
    if (!time_parse(text, &instant) || instant < 0)
        return err_input(err, "%s: \"%s\" is not a time such as 2027-01-11T09:00:00Z", flag, text);
    *out = instant / SECOND;
    return true;
}

static bool set_steps(json_t *rule, const StrList *given, Err *err)
{
    AUTO_JSON json_t *steps = json_array();
    for (size_t i = 0; i < given->count; i++) {
        AUTO_FREE char *after = xstrdup(given->items[i]);
        char *share = strchr(after, '=');
        if (!share)
            return err_input(err, "--step: \"%s\" is not AFTER=SHARE", after);
        *share++ = '\0';
        AUTO_JSON json_t *step = json_object();
        if (!set_duration(step, "after", "--step", after, err) ||
            !set_fraction(step, "--step", share, err))
            return false;
        json_array_append(steps, step);
    }
    if (given->count > 0)
        json_object_set(rule, "steps", steps);
    return true;
}

static bool check_rollout_flags(const Options *own, Err *err)
{
    bool timed = own->duration || own->steps.count;
    if (own->at_once && (timed || own->start || own->curve || own->fraction))
        return err_input(err, "--at-once takes no start, duration, curve, fraction or step");
    if (own->steps.count && (own->curve || own->fraction))
        return err_input(err, "--step goes with neither --curve nor --fraction");
    return timed || own->at_once || err_input(err, "give --duration, --step or --at-once");
}

static bool rollout(StreamEdit *edit, const EditOptions *options, const char *version)
{
    const Options *own = (const Options *)options;
    AUTO_JSON json_t *rule = edit_new_rule(RULE_ROLLOUT, options->from, version);
    Epoch start = NEVER;
    if (!check_rollout_flags(own, edit->err) ||
        (own->start && !parse_time("--start", own->start, &start, edit->err)) ||
        (own->duration && !set_duration(rule, "duration", "--duration", own->duration, edit->err)))
        return false;
    json_set_text(rule, "start", own->start ? time_text(start * SECOND).text : NULL);
    json_set_text(rule, "curve", own->steps.count ? NULL : str_or(own->curve, "linear"));
    if ((own->fraction && !set_fraction(rule, "--fraction", own->fraction, edit->err)) ||
        !set_steps(rule, &own->steps, edit->err))
        return false;
    json_set_text(rule, "reason", options->reason);
    return own->at_once ? edit_open_to_all(edit, rule) : edit_rollout(edit, rule);
}

static bool throttle(StreamEdit *edit, const EditOptions *options, const char *version)
{
    const Options *own = (const Options *)options;
    if (options->undo == (own->fraction != NULL))
        return err_input(edit->err, "give either --fraction or --undo");
    AUTO_JSON json_t *rule = rule_of_flags(RULE_THROTTLE, options, version);
    return (options->undo || set_fraction(rule, "--fraction", own->fraction, edit->err)) &&
           edit_rule_or_undo(edit, options, rule);
}

static bool pause_release(StreamEdit *edit, const EditOptions *options, const char *version)
{
    if (!version)
        return edit_pause_all(edit, options->reason);
    AUTO_JSON json_t *rule = rule_of_flags(RULE_PAUSE, options, version);
    return edit_pause(edit, rule);
}

static bool resume_release(StreamEdit *edit, const EditOptions *options, const char *version)
{
    if (!version)
        return edit_resume_all(edit);
    const char *given = ((const Options *)options)->since;
    Epoch since = NEVER;
    if (given && !parse_time("--since", given, &since, edit->err))
        return false;
    if (given && since > edit->now)
        return err_input(edit->err, "--since: %s is still to come", given);
    AUTO_JSON json_t *rule = rule_of_flags(RULE_PAUSE, options, version);
    return edit_resume(edit, rule, since);
}

EDIT_RUNNER(run_rollout, rollout)
EDIT_RUNNER(run_throttle, throttle)

static Outcome run_on_one_or_all(const Args *args, EditFn *change)
{
    const Options *options = (const Options *)args;
    if (options->all && (args->words.count > 0 || options->edit.from || options->since))
        return outcome_of_misuse("--all takes no VERSION, --from or --since");
    return edit_run(&options->edit, change, !options->all);
}

static Outcome run_pause(const Args *args)
{
    return run_on_one_or_all(args, pause_release);
}

static Outcome run_resume(const Args *args)
{
    return run_on_one_or_all(args, resume_release);
}

const Command graph_rollout_command = {
    .path = "graph rollout",
    .usage = "VERSION --data DIR (--duration DURATION | --step AFTER=SHARE... | --at-once) [flags]",
    .summary = "Offer a release to a growing share of clients",
    .description = "Add a rollout to policy.yaml, or change the one that is there. One that is "
                   "under way goes on from the share that it has reached. A rollout that has "
                   "already ended, or that takes the offer back from clients, is refused.",
    .examples = "graph rollout 2.2.0 --data streams --duration 48h\n"
                "graph rollout 2.2.0 --data streams --step 0s=1% --step 6h=25% --step 24h=100%\n"
                "# An urgent fix\n"
                "graph rollout 2.2.1 --data streams --at-once",
    .name = NAME_WORDS,
    .flags = EDIT_FLAGS(FLAGS(rollout_flags), FLAGS(edit_from_flags), FLAGS(edit_reason_flags),
                        FLAGS(edit_force_flags)),
    .options_size = sizeof(Options),
    .run = run_rollout,
};

const Command graph_throttle_command = {
    .path = "graph throttle",
    .usage = "VERSION --data DIR --fraction SHARE [flags]",
    .summary = "Offer a release to a fixed share of clients",
    .description = "Add or change a throttle in policy.yaml. Beside a rollout, the lower of the "
                   "two holds.",
    .examples = "graph throttle 2.2.0 --data streams --fraction 5% --reason canary\n"
                "graph throttle 2.2.0 --data streams --undo",
    .name = NAME_WORDS,
    .flags = EDIT_FLAGS(FLAGS(throttle_flags), FLAGS(edit_from_flags), FLAGS(edit_reason_flags),
                        FLAGS(edit_undo_flags)),
    .options_size = sizeof(Options),
    .run = run_throttle,
};

const Command graph_pause_command = {
    .path = "graph pause",
    .usage = "(VERSION | --all) --data DIR [flags]",
    .summary = "Stop offering a release for now",
    .description = "Hide the edges into the release from every client, and stop the clock of its "
                   "rollout. Clients that run it already can still leave it.",
    .examples = "graph pause 2.2.0 --data streams --reason \"checkout errors\" --key release-key\n"
                "graph pause 2.2.0 --data streams --from '<2.1'\n"
                "graph pause --all --data streams --reason incident",
    .name = NAME_WORDS,
    .flags = EDIT_FLAGS(FLAGS(pause_flags), FLAGS(edit_from_flags), FLAGS(edit_reason_flags)),
    .options_size = sizeof(Options),
    .run = run_pause,
};

const Command graph_resume_command = {
    .path = "graph resume",
    .usage = "(VERSION | --all) --data DIR [flags]",
    .summary = "End the pause of a release",
    .description = "Record when the pause ended. The rollout goes on from the share that it had "
                   "reached, and ends later by the length of the pause.",
    .examples = "graph resume 2.2.0 --data streams\n"
                "graph resume 2.2.0 --data streams --from 2.0.0",
    .name = NAME_WORDS,
    .flags = EDIT_FLAGS(FLAGS(edit_from_flags), FLAGS(resume_flags), FLAGS(edit_force_flags)),
    .options_size = sizeof(Options),
    .run = run_resume,
};
