/* An idle controller that holds the cluster's objects as a commit would leave them. Private to this
 * folder. */
#pragma once

#include "control/cluster/cluster.h"
#include "control/plan/plan.h"
#include "control/preview/idle_controller.h"
#include "kube/list.h"

/* A Release that the commit may change. */
typedef struct {
    Release *release;
    Pass pass;
    Supposed supposed;
    char *maker;
    bool is_due; /* to be examined, perhaps again */
    bool is_new, is_edited, goes;
    bool did_read_values; /* from ConfigMaps or Secrets, before any edit */
    bool is_hidden;       /* its spec is made from a Secret in a way that cannot be masked */

    /* examine.c */
    bool is_touched, read_secrets, is_refused, is_unchecked;
    Gate gate;
    json_t *steps, *updates;
    json_t *written; /* as sync_preview_writes has them */
    json_t *derived; /* the keys of those that secrecy.h has found something in */
    char *note;
} Prospect;

typedef struct {
    Controller *controller;
    const Proposed *proposed;
    json_t *outlook;
    Map prospects;
    json_t *due_fleets; /* by key: its maker, or null */
    json_t *live;       /* the specs of the sources, by "KIND/NAMESPACE/NAME" */
    json_t *holders;    /* see Supposed */
    Redactor secrets;

    /* reach.c */
    Source *source; /* until a round has run */
    char *url, *branch;
    Revision revision;
    Map listings;       /* by the key of a GitRepository of that URL: as it is now */
    json_t *new_graphs; /* by the key of an UpdateStream that has been loaded: whether it changes */
    Map locks;
    json_t *barred; /* by "KIND/NAMESPACE/NAME": why it is not reached */
} Proposal;

/* outlook.c */
/* Lists in all namespaces, or else in that one. */
bool list_widely(Kube *kube, const Resource *resource, const char *namespace, ListFn *each,
                 void *context, json_t *outlook, Err *err);

/* plan.c */
/* With the cluster's objects as they are, and the commit if one is proposed. Clear it also after a
 * failure. */
bool proposal_load(Proposal *proposal, Kube *kube, const Proposed *proposed, Err *err);
void proposal_clear(Proposal *proposal);
char *key_with_kind(const Managed *managed) NEVER_NULL;
Prospect *prospect_of(Proposal *proposal, Release *release) NEVER_NULL;
/* maker is optional. */
void prospect_note_edit(Proposal *proposal, Release *release, const char *maker);
void proposal_note_problem(const Proposal *proposal, const Managed *managed, const Gate *gate);

/* reach.c. Sources and Clusters are reached when they are first needed. */
/* Needs only the GitRepositories. */
bool proposal_fetch_commit(Proposal *proposal, Err *err);
/* Finds its branch, and makes due all that reads that. */
bool proposal_place_commit(Proposal *proposal, Err *err);
/* source may be NULL. */
void reach_source(Proposal *proposal, Source *source);
bool reach_sources_of(Proposal *proposal, const Pass *pass, Err *err);
/* Whether the commit changes its graph. */
bool reach_stream(Proposal *proposal, UpdateStream *stream);
bool reach_cluster(Proposal *proposal, Cluster *cluster, Err *err);
/* For one that the commit brings or edits; before may be NULL. The commit must not send a Secret
 * to a server of its choice. */
void reach_check_edit(Proposal *proposal, const Managed *managed, const json_t *before,
                      const json_t *after);

/* examine.c. All of a round are rendered first, as an object may move between them. */
void prospect_render(Proposal *proposal, Prospect *prospect);
void prospect_preview(Prospect *prospect);
void prospect_clear(Prospect *prospect);
/* When all are examined: of two that would create one object, the second is stopped. */
void proposal_find_clashes(const Proposal *proposal);

/* effects.c */
/* Takes in what its sync would do to convoy's own objects, and to ConfigMaps and Secrets. */
void proposal_take_effects(Proposal *proposal, const Prospect *prospect);
/* Gives whether that is an edit. */
bool proposal_put(Proposal *proposal, Reconciler *kind, json_t *object, const char *maker);
void proposal_delete(Proposal *proposal, Managed *managed, const char *maker);

/* present.c. When all are examined. */
bool proposal_review_present(Proposal *proposal, Kube *kube, Err *err);

/* fleets.c */
void proposal_expand_fleet(Proposal *proposal, const char *key, const char *maker);
