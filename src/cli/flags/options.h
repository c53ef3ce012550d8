/* What a command line says, and the flags that fill it in. */
#pragma once

#include "base/time.h"
#include "kube/config.h"
#include "nodes/provider/cloud.h"

/* The flags of `ui`. */
typedef struct {
    int64_t port;
} UiOptions;

/* The flags of `install`. */
typedef struct {
    const char *image;
    bool cluster_admin;
} InstallOptions;

/* The flags of the commands that read an update graph. */
typedef struct {
    const char *data, *allowed_signers, *openshift_graph, *openshift_data;
    const char *stream, *basearch;
    bool oci;
    const char *wariness, *node_uuid, *max_version;
    StrList from, exclude;
    Millis span, hop_time;
    int64_t clients;
    bool strict, force;
} GraphOptions;

/* The flags of the commands that edit and sign an update stream. */
typedef struct {
    const char *key, *from;
    const char *start, *duration, *curve, *fraction, *since;
    const char *metadata, *payload;
    StrList steps, commits, images;
    bool create, at_once, release, undo, force, raise_serial;
} GraphEditOptions;

/* The flags of `graph serve` and `graph export`. Those that name the data are in GraphOptions. */
typedef struct {
    const char *listen, *metrics_listen, *openshift_prefix;
    const char *git, *git_branch, *git_credentials;
    Millis interval;
    int64_t max_connections;
    const char *out;
} GraphServeOptions;

/* The flags of `fleetlock serve`. */
typedef struct {
    const char *config;
    size_t slots;
    Millis hold;
} FleetLockOptions;

/* The flags of the controller that cycles nodes. */
typedef struct {
    const char *messaging_provider, *address, *lock_namespace;
    bool debug, version, delete_requests;
    Millis check_timeout, request_expiry, cycling_timeout, unhealthy_after;
    Millis scale_up_limit, settle_limit, longest_retry, eviction_retry, sweep_interval;
    /* Where the flags go that Cyclops needs and convoy does not. */
    Millis unused_wait;
    int64_t unused_count;
} CyclingFlags;

/* The flags of `nodes cycle`. */
typedef struct {
    const char *selector, *prefix, *cycling_timeout, *template;
    StrList nodes;
    int64_t concurrency;
    bool skip_initial_checks, skip_pre_termination_checks;
    bool allow_missing_keys, watch, version, without_effect;
} CycleOptions;

/* The flags of the commands that look for stale nodes. */
typedef struct {
    StrList namespaces;
    Millis check_interval, wait_interval, node_startup_time;
    const char *address, *prometheus;
    bool now, once;
    int64_t verbosity;
    bool skip_headers;
    /* Where flags go that are taken and have no effect. */
    const char *ignored_text;
    Millis ignored_duration;
    bool ignored_switch;
} ObserverFlags;

/* The flags of `import`. */
typedef struct {
    StrList checkouts;
    const char *cluster_ref;
    bool correct_drift;
} ImportOptions;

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
    ImportOptions import;
    CloudSettings cloud;
    const char *name;
    const char *kind_and_name; /* the whole of KIND/NAME, where that was given */
    const char *cron, *duration, *time_zone, *at, *count;
    StrList files, values, tla;
    const char *kustomize, *chart, *jsonnet;
    const char *output, *markup, *cache_dir, *log_level, *listen, *index;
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
