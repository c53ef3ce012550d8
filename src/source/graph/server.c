#include "source/graph/server.h"

#include "api/resource.h"
#include "source/remote/download.h"

#define REQUEST_TIMEOUT (30 * SECOND)
#define LONGEST_KIND 64

struct ServedGraph {
    Graph boldest; /* as wariness 0 gets it; an edge's valve is the number of steps that it lacks */
    Graph view;    /* the same, with these valves */
    Valve valves[GRAPH_SERVER_STEPS + 1];
    Limit limits[GRAPH_SERVER_STEPS + 1];
    const Limit *limit_of[GRAPH_SERVER_STEPS + 1];
    Digest digest;
};

typedef struct {
    const GraphServer *server;
    HttpClient *http;
    HttpTransport transport;
    StrList headers;
    ServedGraph *served;
} Survey;

static char *url_at(const GraphServer *server, int step)
{
    char *url = xstrdup(server->url);
    if (server->channel) {
        path_add_query(&url, "channel", server->channel);
        path_add_query(&url, "arch", str_or(server->architecture, "amd64"));
        return url;
    }
    path_add_query(&url, "stream", server->stream);
    path_add_query(&url, "basearch", str_or(server->architecture, "x86_64"));
    AUTO_FREE char *wariness = xasprintf("%.2f", (double)step / GRAPH_SERVER_STEPS);
    path_add_query(&url, "rollout_wariness", wariness);
    path_add_query(&url, "oci", server->oci ? "true" : NULL);
    return url;
}

/* Only the protocol's one word is repeated: the rest could be anything that the URL leads to. */
static bool refusal(const HttpReply *reply, const json_t *body, Err *err)
{
    const char *kind = json_text(body, "kind");
    size_t len = strspn(kind, "abcdefghijklmnopqrstuvwxyz_");
    bool is_word = len > 0 && len <= LONGEST_KIND && !kind[len];
    return err_set(err, "the server answered %d%s%s", reply->status, is_word ? ": " : "",
                   is_word ? kind : "");
}

/* Free out even on failure. */
static bool fetch_at(Survey *survey, int step, Graph *out, Err *err)
{
    AUTO_FREE char *url = url_at(survey->server, step);
    HttpRequest request = {.url = url,
                           .headers = (const char *const *)survey->headers.items,
                           .transport = &survey->transport,
                           .timeout = REQUEST_TIMEOUT,
                           .limit = GRAPH_SERVER_MAX_REPLY,
                           .follow_redirects = true,
                           .compressed = true};
    AUTO_REPLY HttpReply reply = {0};
    if (!download_patiently(survey->http, &request, &reply, err))
        return false;
    AUTO_JSON json_t *body = json_parse(buf_text(&reply.body), reply.body.len, err);
    if (reply.status != STATUS_OK)
        return refusal(&reply, body, err);
    if (!body)
        return err_input(err, "the server's reply is not JSON");
    return graph_from_reply(body, out, err) ||
           err_input(err, "the server's reply is no graph: %s", err->text);
}

/* Raises the level of each edge that this step sees, and counts them. */
static bool probe(Survey *survey, int step, size_t *count, Err *err)
{
    AUTO_GRAPH Graph seen = {0};
    if (!fetch_at(survey, step, &seen, err))
        return false;
    Graph *all = &survey->served->boldest;
    *count = 0;
    for (size_t i = 0; i < all->edge_count; i++) {
        GraphEdge *edge = &all->edges[i];
        size_t from = graph_find(&seen, all->nodes[edge->from].version);
        size_t to = graph_find(&seen, all->nodes[edge->to].version);
        if (from == NO_NODE || to == NO_NODE || !graph_edge(&seen, from, to))
            continue;
        edge->valve = MIN(edge->valve, (uint32_t)(GRAPH_SERVER_STEPS - step));
        ++*count;
    }
    return true;
}

/* Both ends have been probed, and saw these many edges. */
static bool narrow(Survey *survey, int low, size_t low_count, int high, size_t high_count, Err *err)
{
    if (low_count == high_count || high - low < 2)
        return true;
    int middle = (low + high) / 2;
    size_t count;
    return probe(survey, middle, &count, err) &&
           narrow(survey, low, low_count, middle, count, err) &&
           narrow(survey, middle, count, high, high_count, err);
}

static bool find_levels(Survey *survey, Err *err)
{
    Graph *all = &survey->served->boldest;
    if (survey->server->channel)
        return true; /* that dialect throttles nothing */
    for (size_t i = 0; i < all->edge_count; i++)
        all->edges[i].valve = GRAPH_SERVER_STEPS;
    size_t count;
    return probe(survey, GRAPH_SERVER_STEPS, &count, err) &&
           narrow(survey, 0, all->edge_count, GRAPH_SERVER_STEPS, count, err);
}

static void finish(ServedGraph *served)
{
    for (int lacks = 1; lacks <= GRAPH_SERVER_STEPS; lacks++) {
        served->limits[lacks] = (Limit){
            CURVE_FIXED, .fraction = (double)(GRAPH_SERVER_STEPS - lacks) / GRAPH_SERVER_STEPS};
        served->limit_of[lacks] = &served->limits[lacks];
        served->valves[lacks] = (Valve){.limits = &served->limit_of[lacks], .limit_count = 1};
    }
    served->view = served->boldest;
    served->view.valves = served->valves;
    served->view.valve_count = COUNT(served->valves);
    AUTO_FREE char *text = json_to_text(served->boldest.reply);
    served->digest = digest_of_text(text);
    for (size_t i = 0; i < served->view.edge_count; i++)
        if (served->view.edges[i].valve) {
            size_t throttled[] = {i, served->view.edges[i].valve};
            digest_add(&served->digest, throttled, sizeof throttled);
        }
}

ServedGraph *served_graph_fetch(const GraphServer *server, Err *err)
{
    if (server->token && strpbrk(server->token, "\r\n")) {
        err_input(err, "the token has more than one line");
        return NULL;
    }
    AUTO_FREE char *roots = server->ca_pem ? download_roots(server->ca_pem) : NULL;
    Survey survey = {server, http_client_new(), {.ca_pem = roots}, .served = NEW(ServedGraph)};
    strlist_add(&survey.headers, "Accept: application/json");
    if (server->token)
        strlist_addf(&survey.headers, "Authorization: Bearer %s", server->token);
    bool ok = fetch_at(&survey, 0, &survey.served->boldest, err) && find_levels(&survey, err);
    http_client_free(survey.http);
    strlist_free(&survey.headers);
    if (ok)
        finish(survey.served);
    else
        served_graph_free(TAKE(survey.served));
    return survey.served;
}

const Graph *served_graph(const ServedGraph *served)
{
    return &served->view;
}

bool served_graph_equal(const ServedGraph *a, const ServedGraph *b)
{
    return a && b && digest_eq(&a->digest, &b->digest);
}

void served_graph_free(ServedGraph *served)
{
    if (served)
        graph_free(&served->boldest);
    free(served);
}
