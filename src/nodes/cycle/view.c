#include "nodes/cycle/view.h"

#include "io/loop.h"
#include "io/task.h"
#include "kube/informer.h"
#include "nodes/cycle/decide.h"
#include "nodes/spec.h"

typedef struct SharedView {
    LIST_ENTRY(SharedView) link;
    LIST_HEAD(, NodeView) users;
    char *selector;
    Informer *nodes;
    Millis changed_at; /* this and asked_at are by the steady clock */
    Mutex asking;
    CloudGroups answer;
    Millis asked_at;
} SharedView;

struct NodeView {
    LIST_ENTRY(NodeView) link;
    SharedView *shared;
    void (*wake)(void *context);
    void *context;
};

static void wake_users(void *context)
{
    SharedView *shared = context;
    shared->changed_at = clock_steady();
    NodeView *user;
    LIST_FOREACH (user, &shared->users, link)
        user->wake(user->context);
}

NodeView *node_view_open(NodeViews *views, Kube *kube, const char *selector,
                         void (*wake)(void *context), void *context)
{
    SharedView *shared;
    LIST_FOREACH (shared, views, link)
        if (str_eq(shared->selector, selector))
            break;
    if (!shared) {
        shared = NEW(SharedView);
        shared->selector = xstrdup(selector);
        shared->nodes =
            informer_start(kube, &(Collection){&resource_nodes, .labels = selector},
                           &(InformerOptions){shared, wake_users, .keep = node_summary});
        LIST_INSERT_HEAD(views, shared, link);
    }
    NodeView *view = NEW(NodeView);
    *view = (NodeView){.shared = shared, .wake = wake, .context = context};
    LIST_INSERT_HEAD(&shared->users, view, link);
    return view;
}

void node_view_close(NodeView *view)
{
    if (!view)
        return;
    SharedView *shared = view->shared;
    LIST_REMOVE(view, link);
    free(view);
    if (!LIST_EMPTY(&shared->users))
        return;
    LIST_REMOVE(shared, link);
    informer_stop(shared->nodes);
    cloud_groups_free(&shared->answer);
    free(shared->selector);
    free(shared);
}

const char *node_view_selector(const NodeView *view)
{
    return view->shared->selector;
}

json_t *node_view_nodes(NodeView *view, Err *err)
{
    if (informer_ready(view->shared->nodes, err))
        return json_copy(informer_objects(view->shared->nodes));
    err_wrap(err, "cannot list nodes");
    return NULL;
}

const CloudGroups *node_view_group(NodeView *view, Cloud *cloud, const char *group, Millis most_age,
                                   Err *err)
{
    SharedView *shared = view->shared;
    Millis oldest = MAX(clock_steady() - most_age, shared->changed_at);
    if (!mutex_lock(&shared->asking, err))
        return NULL;
    bool ok = shared->asked_at > oldest && cloud_find_group(&shared->answer, group);
    if (!ok) {
        cloud_groups_free(&shared->answer);
        Millis asked_at = clock_steady();
        ok = cloud_describe(cloud, &(StrList){(char *[]){(char *)group}, 1}, DESCRIBE_MEMBERS,
                            &shared->answer, err);
        shared->asked_at = ok ? asked_at : 0;
    }
    mutex_unlock(&shared->asking);
    return ok ? &shared->answer : NULL;
}
