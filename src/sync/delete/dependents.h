/* What still needs an object that is to go, and what the garbage collector would take with it. */
#pragma once

#include "sync/delete/remove.h"

extern const Resource resource_claims;

/* One look at the cluster: each collection and owner is read once, when first needed. Tasks may
 * share it. Zero, with its sync set, is ready for use. */
typedef struct {
    Sync *sync;
    Mutex reading;
    Map read;         /* the keys of the collections that were listed */
    Map blind;        /* the namespaces whose Pods may not be listed */
    Map deleted;      /* the keys of the strays that have gone since */
    Map owners;       /* excerpts by key; json_null for one that is gone */
    Map users;        /* by the key of what is used: a mapping of {user, optional} */
    Map protected;    /* by the UID of each of their ancestors: an array of excerpts */
    json_t *bindings; /* the strays among RoleBindings and ClusterRoleBindings */
} Dependents;

/* owners.c */
void dependents_clear(Dependents *dependents);
#define AUTO_DEPENDENTS CLEANUP(dependents_clear)

/* {group, version, plural, kind, namespace, name, uid, deletedAt, rollingOut, owner?}. */
json_t *object_excerpt(const Resource *resource, const json_t *object);
/* *owner is borrowed: NULL if there is none or it may not be read, json_null if it is gone. */
bool find_owner(Dependents *dependents, const json_t *excerpt, const json_t **owner, Err *err);
/* Owner references can form a cycle. */
enum { MOST_ANCESTORS = 8 };

/* users.c */
typedef enum {
    USE_NONE,
    USE_ENDING,  /* all its users are being deleted, or are about to be */
    USE_LASTING, /* nothing says that this user will go */
} UseLevel;

typedef struct {
    UseLevel level;
    ObjectName user;
    Millis ends_by; /* for USE_ENDING: when its users should have gone */
} Use;

/* For an inspected object whose fate is FATE_DELETE. */
bool find_use(Dependents *dependents, const Removal *removal, Use *out, Err *err);

/* cascade.c */
/* If protected objects would go with it, has removal_delete detach them first, or else changes its
 * fate to FATE_KEEP. Writes nothing. */
bool protect_dependents(Dependents *dependents, Removal *removal, Err *err);
/* Has removal_delete detach all claims of a StatefulSet first. Writes nothing. */
bool protect_claims(Sync *sync, Removal *removal, Err *err);
/* Removes the owner reference that the excerpt names. */
bool detach_from_owner(Sync *sync, const json_t *excerpt, Err *err);
/* Whether it is a StatefulSet that went in a replacement which was cut short. */
bool may_have_left_pods(const Removal *removal);
bool delete_left_pods(Sync *sync, const Entry *entry, Err *err);

/* deferred.c: strays that wait for their users. */
/* The stray stays for now; the note says until when. */
void defer(Sync *sync, Entry *entry, const Use *use);
/* It is unused now, but the host does not allow its deletion yet. */
void defer_until_permitted(Sync *sync, const Entry *entry, const Gate *permit);
void deferral_end(Sync *sync, const Entry *entry);
/* Forgets those of earlier runs, and of objects that are no longer to go. */
void deferrals_tidy(Sync *sync);
/* Whether it waits, and is not to be looked at yet. */
bool deferral_rests(const Sync *sync, const Entry *entry);
/* Whether it waits for a user that may stay. */
bool deferral_lasts(const Sync *sync, const Entry *entry);
/* Whether it is a Namespace that holds one, and so is deferred too. */
bool deferrals_hold(Sync *sync, Entry *entry);
/* Go with a time to look again; a deletion waits. */
Gate deferrals_gate(const Sync *sync);
/* A deletion does not wait for a user that may stay: the object stays with it. */
void removal_keep_if_used(const Sync *sync, Removal *removal, const Use *use);
/* For a preview: as removal_inspect, with the fate and the note that its dependents give it. */
bool removal_foresee(Dependents *dependents, Removal *removal, Err *err);

/* clients.c */
/* Moves to the front the *early strays that the order of waves would leave without what serves
 * them: a webhook or an APIService without its Service, a finalizer without its operator. */
bool put_clients_first(Sync *sync, Entry **strays, size_t count, size_t *early, Err *err);
