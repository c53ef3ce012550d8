#include "kube/selector.h"
#include "unit.h"

typedef struct {
    const char *name, *selector, *text;
    bool matches; /* {tier: web, zone: a} */
} Case;

#define EXPRESSION(key, test, values)                                                              \
    "{\"matchExpressions\":[{\"key\":\"" key "\",\"operator\":\"" test "\",\"values\":[" values    \
    "]}]}"

static const Case cases[] = {
    {"empty matches all", "{}", "", true},
    {"every label must match", "{\"matchLabels\":{\"tier\":\"web\",\"zone\":\"b\"}}",
     "tier=web,zone=b", false},
    {"further labels do no harm", "{\"matchLabels\":{\"tier\":\"web\"}}", "tier=web", true},
    {"In", EXPRESSION("zone", "In", "\"b\",\"a\""), "zone in (b,a)", true},
    {"In needs the label", EXPRESSION("rack", "In", "\"a\""), "rack in (a)", false},
    {"NotIn", EXPRESSION("zone", "NotIn", "\"a\""), "zone notin (a)", false},
    {"NotIn does not need the label", EXPRESSION("rack", "NotIn", "\"a\""), "rack notin (a)", true},
    {"Exists", EXPRESSION("zone", "Exists", ""), "zone", true},
    {"DoesNotExist", EXPRESSION("zone", "DoesNotExist", ""), "!zone", false},
};

static void check(void **state)
{
    const Case *row = *state;
    AUTO_JSON json_t *selector = json_loads(row->selector, 0, NULL);
    AUTO_JSON json_t *labels = json_pack("{s:s,s:s}", "tier", "web", "zone", "a");
    AUTO_FREE char *text = selector_to_text(selector);
    assert_string_equal(text, row->text);
    assert_int_equal(selector_matches(selector, labels), row->matches);
    assert_false(selector_matches(NULL, labels));
}

int main(void)
{
    return RUN_TABLE(cases, check);
}
