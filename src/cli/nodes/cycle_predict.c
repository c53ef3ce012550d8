#include "cli/nodes/cycle_predict.h"

#include "cli/nodes/cycle_print.h"
#include "io/loop.h"
#include "nodes/drain/predict.h"
#include "nodes/request.h"
#include "nodes/spec.h"

void cycle_predict(Kube *kube, const json_t *requests, const json_t *nodes)
{
    AUTO_DRAIN_FACTS DrainFacts facts = {0};
    size_t i, j;
    const json_t *request, *each;
    json_array_foreach (requests, i, request) {
        Err err;
        if (!drain_facts_read(kube, &facts, &err)) {
            cycle_say(YELLOW, "[not checked]", " what would block or have downtime: %s", err.text);
            return;
        }
        AUTO_FREE char *name = cycle_request_example_name(request);
        AUTO_JSON json_t *chosen = cycle_request_nodes(request, nodes);
        AUTO_JSON json_t *found = drain_predict(&facts, request, chosen, clock_now());
        json_array_foreach (found, j, each)
            cycle_say(
                YELLOW,
                str_eq(json_str(each, "kind"), PREDICTION_BLOCKED) ? "[would block]" : "[downtime]",
                " %s: node %s: %s", name, json_text(each, "node"), json_text(each, "message"));
        if (json_array_size(found) == 0)
            cycle_say(GREEN, "[clear]", " %s: nothing would block its %zu node%s or have downtime",
                      name, json_array_size(chosen), str_plural(json_array_size(chosen)));
    }
}
