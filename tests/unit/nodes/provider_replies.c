#include "nodes/provider/aws_query.h"
#include "nodes/provider/aws_replies.h"
#include "nodes/provider/provider.h"
#include "nodes/provider/xml.h"
#include "unit.h"

typedef struct {
    const char *name, *text, *want;
} Text;

static const Text documents[] = {
    {"lists, text and entities",
     "<?xml version='1.0'?>\n<R xmlns='x'>\n <L><member> a&amp;b </member><member/></L><E/></R>",
     "{\"R\":{\"E\":\"\",\"L\":[\"a&b\",\"\"]}}"},
    {"a document that is cut short", "<R><L>", "no element found"},
    {"entities of its own", "<!DOCTYPE R [<!ENTITY a 'b'>]><R>&a;</R>", "DOCTYPE"},
    {"a list with a stranger", "<R><item/><other/></R>", "no item"},
};

static void check_document(void **state)
{
    const Text *row = *state;
    Err err;
    AUTO_JSON json_t *tree = xml_parse(row->text, strlen(row->text), &err);
    AUTO_FREE char *got = tree ? json_to_text(tree) : xstrdup(err.text);
    assert_contains(got, row->want);
}

static const Text ids[] = {
    {"an instance", "aws:///us-east-1a/i-0_A", "i-0_A"},
    {"no zone", "aws:////i-1", NULL},
    {"no instance", "aws:///us-east-1a/", NULL},
    {"Fargate", "aws:///us-east-1a/0f3/fargate-ip-10", NULL},
    {"a wildcard, which a filter would expand", "aws:///us-east-1a/i-*", NULL},
    {"another cloud", "gce://p/z/n", NULL},
};

static void check_id(void **state)
{
    const Text *row = *state;
    assert_string_equal(str_or(aws_instance_id(row->text), "none"), str_or(row->want, "none"));
}

#define SPEC(id, version)                                                                          \
    "<LaunchTemplateId>" id "</LaunchTemplateId><Version>" version "</Version>"
#define TEMPLATE(id, version) "<LaunchTemplate>" SPEC(id, version) "</LaunchTemplate>"
#define NAMED(id, version)                                                                         \
    "<LaunchTemplateSpecification>" SPEC(id, version) "</LaunchTemplateSpecification>"
#define MIXED(main, override)                                                                      \
    "<MixedInstancesPolicy><LaunchTemplate>" main "<Overrides><member><InstanceType>t"             \
    "</InstanceType></member><member>" override                                                    \
    "</member></Overrides></LaunchTemplate></MixedInstancesPolicy>"
#define IMAGE(id) "<ImageId>" id "</ImageId>"
#define CONFIGURATION(name) "<LaunchConfigurationName>" name "</LaunchConfigurationName>"

typedef struct {
    const char *name, *group, *instance, *why;
} Comparison;

/* $Latest is 7 and $Default 5, and template "denied" cannot be looked up. */
static const Comparison comparisons[] = {
    {"the same number", TEMPLATE("a", "3"), TEMPLATE("a", "3"), NULL},
    {"another number", TEMPLATE("a", "3"), TEMPLATE("a", "4"), "version 3, and the instance has 4"},
    {"the same number of another template", TEMPLATE("a", "3"), TEMPLATE("b", "3"), "came from b"},
    {"$Latest is resolved", TEMPLATE("a", "$Latest"), TEMPLATE("a", "7"), NULL},
    {"behind $Latest", TEMPLATE("a", "$Latest"), TEMPLATE("a", "5"), "at version 7"},
    {"$Default is resolved", TEMPLATE("a", "$Default"), TEMPLATE("a", "5"), NULL},
    {"no version means $Default", TEMPLATE("a", ""), TEMPLATE("a", "7"), "at version 5"},
    {"a failed look-up tells nothing", TEMPLATE("denied", "$Latest"), TEMPLATE("denied", "1"),
     NULL},
    {"nor does an alias on the instance", TEMPLATE("a", "3"), TEMPLATE("a", "$Latest"), NULL},
    {"a mixed group's own template", MIXED(NAMED("a", "$Latest"), NAMED("b", "2")),
     TEMPLATE("a", "7"), NULL},
    {"an override's template", MIXED(NAMED("a", "$Latest"), NAMED("b", "2")), TEMPLATE("b", "2"),
     NULL},
    {"behind an override", MIXED(NAMED("a", "1"), NAMED("b", "$Latest")), TEMPLATE("b", "1"),
     "template b is at version 7"},
    {"an override with another version", MIXED(NAMED("a", "1"), NAMED("a", "2")),
     TEMPLATE("a", "2"), NULL},
    {"the same configuration", CONFIGURATION("c"), CONFIGURATION("c"), NULL},
    {"another configuration", CONFIGURATION("c"), CONFIGURATION("d"), "the instance has d"},
    {"from a configuration to a template", TEMPLATE("a", "1"), CONFIGURATION("1"), "from none"},
    {"from a template to a configuration", CONFIGURATION("1"), TEMPLATE("a", "1"), "has none"},
    {"a group that names neither", "", TEMPLATE("a", "1"), NULL},
    {"an override's image", MIXED(NAMED("a", "1"), IMAGE("ami-2")),
     TEMPLATE("a", "1") IMAGE("ami-2"), NULL},
    {"behind it", MIXED(NAMED("a", "1"), IMAGE("ami-2")), TEMPLATE("a", "1"),
     "launches image ami-2, and the instance has ami-1"},
    {"of a type that has none", MIXED(NAMED("a", "1"), IMAGE("ami-2")),
     TEMPLATE("a", "1") "<InstanceType>t</InstanceType>", NULL},
    {"an override that was removed", TEMPLATE("a", "1"), TEMPLATE("a", "1") IMAGE("ami-2"),
     "launches image ami-1"},
    {"behind Systems Manager", TEMPLATE("ssm", "1"), TEMPLATE("ssm", "1"), "launches image ami-9"},
    {"level with it", TEMPLATE("ssm", "1"), TEMPLATE("ssm", "1") IMAGE("ami-9"), NULL},
};

static const json_t *find_version(void *kept, const json_t *template, const char *version,
                                  bool resolves_image)
{
    const char *id = json_str(template, "LaunchTemplateId");
    if (str_eq(id, "denied"))
        return NULL;
    const char *image = !str_eq(id, "ssm") ? "ami-1" : resolves_image ? "ami-9" : "resolve:ssm:/p";
    json_t *found = json_pack("{sss{ss}}", "versionNumber", str_eq(version, "$Latest") ? "7" : "5",
                              "launchTemplateData", "imageId", image);
    json_array_append_new(kept, found);
    return found;
}

static const char *find_image(void *kept UNUSED, const json_t *instance UNUSED)
{
    return "ami-1";
}

static void check_comparison(void **state)
{
    const Comparison *row = *state;
    AUTO_FREE char *text = xasprintf("<R><G>%s</G><I>%s</I></R>", row->group, row->instance);
    Err err;
    AUTO_JSON json_t *tree = xml_parse(text, strlen(text), &err);
    assert_non_null(tree);
    AUTO_JSON json_t *kept = json_array();
    AUTO_FREE char *why = aws_out_of_date(json_at(tree, "R.G"), json_at(tree, "R.I"),
                                          &(AwsLookups){kept, find_version, find_image});
    assert_contains(str_or(why, "current"), str_or(row->why, "current"));
}

#define MEMBER(rest)                                                                               \
    "<member><InstanceId>i</InstanceId><AvailabilityZone>z</AvailabilityZone>" rest "</member>"
#define WEIGHING(weight) MEMBER("<WeightedCapacity>" weight "</WeightedCapacity>")

static const Text capacities[] = {
    {"an instance counts for one", MEMBER("") MEMBER(""), "2"},
    {"or for its weight", WEIGHING("4") WEIGHING("2"), "6"},
    {"which is a number", WEIGHING("x"), "an instance has a bad WeightedCapacity"},
};

static void check_capacity(void **state)
{
    const Text *row = *state;
    AUTO_FREE char *text = xasprintf(
        "<G><DesiredCapacity>6</DesiredCapacity><MaxSize>9</MaxSize><Instances>%s</Instances></G>",
        row->text);
    Err err;
    AUTO_JSON json_t *reply = xml_parse(text, strlen(text), &err);
    AUTO_CLOUD_GROUPS CloudGroups groups = {0};
    AUTO_FREE char *got = aws_read_group(json_at(reply, "G"), DESCRIBE_MEMBERS, NULL,
                                         cloud_add_group(&groups, "g"), &err)
                              ? xasprintf("%d", (int)groups.items[0].capacity)
                              : xstrdup(err.text);
    assert_string_equal(got, row->want);
}

typedef struct {
    const char *name; /* the code */
    int status;
    ErrKind kind;
    Millis pause; /* the first, before a quarter at most is taken off */
} Refusal;

static const Refusal refusals[] = {
    {"Throttling", 400, ERR_FAILED, SECOND},
    {"RequestLimitExceeded", 503, ERR_FAILED, SECOND},
    {"RequestThrottled", 400, ERR_FAILED, SECOND},
    {"EC2ThrottledException", 400, ERR_FAILED, SECOND},
    {"PriorRequestNotComplete", 400, ERR_FAILED, SECOND},
    {"ResourceContention", 500, ERR_FAILED, 0},
    {"ValidationError", 400, ERR_INPUT, 0},
};

static void check_refusal(void **state)
{
    const Refusal *row = *state;
    AUTO_BUF Buf body = {0};
    buf_addf(&body, "<ErrorResponse><Error><Code>%s</Code></Error></ErrorResponse>", row->name);
    AwsQuery query = {.action = "A"};
    for (Millis factor = 1; factor <= 4; factor *= 2) {
        Err err;
        assert_null(aws_query_read(&query, row->status, &body, &err));
        assert_int_equal(err.kind, row->kind);
        assert_in_range(query.retry_after, row->pause * factor * 3 / 4, row->pause * factor);
    }
}

int main(void)
{
    return RUN_TABLE(documents, check_document) + RUN_TABLE(ids, check_id) +
           RUN_TABLE(comparisons, check_comparison) + RUN_TABLE(capacities, check_capacity) +
           RUN_TABLE(refusals, check_refusal);
}
