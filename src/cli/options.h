/* What a command line says, and the flags that fill it in. */
#pragma once

#include "cli/cycle_options.h"
#include "cli/cycling_options.h"
#include "cli/fleetlock_options.h"
#include "cli/graph_edit_options.h"
#include "cli/graph_options.h"
#include "cli/graph_serve_options.h"
#include "cli/install_options.h"
#include "cli/observer_options.h"
#include "cli/ui_options.h"
#include "kube/config.h"

/* Strings point into argv. */
typedef struct {
    KubeFlags kube;
    StrList given; /* the names of the flags that were typed */
    StrList words; /* the arguments of a command with NAME_WORDS */
    UiOptions ui;
    InstallOptions install;
    GraphOptions graph;
    GraphEditOptions graph_edit;
    GraphServeOptions graph_serve;
    FleetLockOptions fleetlock;
    CyclingFlags cycling;
    CycleOptions cycle;
    ObserverFlags observer;
    const char *name;
    const char *kind_and_name; /* the whole of KIND/NAME, where that was given */
    const char *cron, *duration, *time_zone, *at, *count;
    StrList files, values, tla;
    const char *kustomize, *chart, *jsonnet;
    const char *output, *cache_dir, *log_level, *listen, *index;
    const char *default_account, *log_format, *metrics_listen, *lease_name, *lease_namespace;
    const char *notify_slack, *notify_webhook, *notify_as;
    bool leader_elect;
    size_t shards;
    Millis lease_duration;
    StrList against;
    const char *require;
    bool allow_mass_prune;
    const char *rollback, *to, *reason;
    Millis timeout;
    bool ignore_window, wait_for_window;
    size_t keep_history;
    bool no_hooks;
    bool help, prune, wait, dry_run, rerender, take_ownership;
    bool include_namespaces, include_crds, create_namespace;
    bool ignore_not_found, all_namespaces, all, crds_only, allow_file_sources, multi_tenant,
        allow_kubeconfig_exec;
} Options;

bool options_given(const Options *options, const char *flag);
bool options_want_json(const Options *options);

enum { LARGEST_COUNT = 100 };

typedef enum {
    FLAG_BOOL,
    FLAG_TEXT,
    FLAG_CHOICE, /* text that is one of the words of Flag.value, which "|" separates */
    FLAG_DURATION,
    FLAG_COUNT,   /* from 1 to LARGEST_COUNT */
    FLAG_INTEGER, /* any int64_t */
    FLAG_LIST,    /* may be repeated */
    FLAG_PATHS,   /* a list that also takes the words after it, as a shell glob gives them */
} FlagType;

/* Flags may come before the command, so those that share a name or a letter must agree on whether
 * they take a value. Only a command that stands in for another program is free of this. */
typedef struct {
    const char *name;
    char letter;
    FlagType type;
    size_t offset;     /* in Options */
    const char *value; /* its name in help */
    const char *help;
    const char *preset; /* the default, as it would be typed */
} Flag;

#define OPTION(member) offsetof(Options, member)

/* A table of flags ends with a zero row. These two belong to every command. */
extern const Flag common_flags[], connection_flags[];

bool flag_store(const Flag *flag, const char *value, Options *options, Err *err);
void flag_clear(const Flag *flag, Options *options);
