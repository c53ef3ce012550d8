/* Who an object is, and the marks by which it shows whose it is. */
#pragma once

#include "api/resource.h"
#include "base/digest.h"

#define FIELD_MANAGER "convoy"
/* The label finds objects and the annotation names their Release. Neither proves ownership, as
 * others copy them; the inventory does. */
#define LABEL_OWNER "convoy.kumodo.io/owner"
#define ANNOTATION_RELEASE "convoy.kumodo.io/release"

/* The API version is no part of it. One allocation, freed with free. */
typedef struct {
    const char *group, *kind, *namespace, *name;
    char key[]; /* "apps/Deployment/shop/web" */
} ObjectId;

ObjectId *object_id_new(const char *group, const char *kind, const char *namespace,
                        const char *name);
/* From {group, kind, namespace, name}. */
ObjectId *object_id_of_json(const json_t *fields);
ObjectId *object_id_copy(const ObjectId *id);
bool object_id_is(const ObjectId *id, const char *group, const char *kind);
bool object_id_is_namespace(const ObjectId *id);
bool object_id_is_crd(const ObjectId *id);
/* The key of the CRD that would define that kind. The caller frees it. */
char *crd_key_of(const Resource *resource);

/* Returned by value, for use as an argument. */
typedef struct {
    char text[400];
} ObjectName;

/* "Deployment shop/web". */
ObjectName object_name(const ObjectId *id);

/* The value of LABEL_OWNER for "namespace/name", which may be too long for a label itself. */
Digest owner_of(const char *release);
