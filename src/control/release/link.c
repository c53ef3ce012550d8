/* A Release's way to its cluster and to what it has stored. */
#include "control/release/release.h"

#include "control/runtime/tenants.h"

void release_close(Release *release)
{
    Link *link = &release->link;
    release_drop_syncs(release);
    sync_free(TAKE(release->runs.removal));
    if (!link->inventory)
        return;
    inventory_close(TAKE(link->inventory));
    connection_release_target(link->connection, link->user);
    connection_unref(TAKE(link->connection));
    free(TAKE(link->user));
}

/* The inventory records a sync before the status does. A request whose sync has begun must not be
 * carried out again: a second rollback would go further back. */
static void read_history(Release *release, const json_t *object)
{
    ReleaseState *state = &release->state;
    Inventory *inventory = release->link.inventory;
    const char *sync = sync_request_open(state, object)
                           ?: state->sync_pending ? state->sync_request
                                                  : NULL;
    const char *rollback = rollback_request_open(state, object);
    Err err;
    if ((sync || rollback || release->spec.fleet_key) && !inventory_load(inventory, &err))
        return;
    release->link.has_read_history = true;
    if (sync && history_answers(inventory, sync, false))
        sync_request_end(state, sync);
    if (rollback && history_answers(inventory, rollback, true))
        str_assign(&state->rollback_request, rollback);
}

void release_open(Release *release, const json_t *object, Connection *connection)
{
    Link *link = &release->link;
    AUTO_FREE char *user = tenant_user(release->managed.controller, object);
    /* All that it has seen was seen with one identity, so another begins afresh. */
    if (link->connection != connection || !str_eq(user, link->user)) {
        connection_ref(connection);
        release_close(release);
        link->connection = connection;
        link->user = TAKE(user);
        link->target = connection_acquire_target(connection, link->user);
        link->inventory = inventory_open(link->target, json_text(object, "metadata.namespace"),
                                         json_text(object, "metadata.name"));
        inventory_belongs_to_release(link->inventory);
        release_forget_render(release);
    }
    if (!link->has_read_status) {
        release_state_read(&release->state, object);
        neighbours_enlist(release);
    }
    link->has_read_status = true;
    if (!link->has_read_history)
        read_history(release, object);
}
