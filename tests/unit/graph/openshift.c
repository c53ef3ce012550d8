#include "unit.h"

#include "base/json.h"
#include "graph/openshift/openshift.h"
#include "graph/openshift/parts.h"

#define KEY(name) "\"io.openshift.upgrades.graph." name "\""
#define NODE(version, arch)                                                                        \
    "{\"version\": \"" version "+" arch                                                            \
    "\", \"payload\": \"image\", \"metadata\": {" KEY("release.arch") ": \"" arch "\"}},\n"
#define NODES                                                                                      \
    "{\"nodes\": [\n" NODE("1.0.0", "amd64") NODE("1.1.0", "amd64") NODE("1.2.0", "amd64")         \
        NODE("1.0.0", "s390x") NODE("1.1.0", "s390x") NODE("1.2.0", "s390x")
#define RAW                                                                                        \
    NODES "{\"version\": \"0.9.0+amd64\"}],\n\"edges\": [[0,1],[0,2],[1,2],[3,5],[4,5],[6,0]]}"
#define NOTE(version, key, value) "{\n\"" version "\": {" KEY(key) ": \"" value "\"}}"
#define RISK(name)                                                                                 \
    "url: https://example.com\nname: " name "\nmessage: Bad.\nmatchingRules:\n- type: Always\n"
#define CHANNEL "name: stable-1\nversions:\n- 1.0.0\n- 1.1.0\n- 1.2.0\n"

typedef struct {
    const char *name;
    const char *raw, *version, *metadata, *channel, *blocks[3];
    /* Edges by minor version; a conditional one is followed by the names of its risks. */
    const char *amd64, *s390x;
    const char *warning; /* the start of one; "" for none */
    const char *error;
} Case;

static const Case cases[] = {
    {"no blocks", .amd64 = "01 02 12", .s390x = "02 12", .warning = ""},
    {"a block holds for every architecture", .blocks = {"to: 1.2.0\nfrom: 1[.]0[.]"},
     .amd64 = "01 12", .s390x = "12"},
    {"a pattern is not anchored", .blocks = {"to: 1.2.0\nfrom: 1[.]0"}, .amd64 = "01"},
    {"a block of one architecture", .blocks = {"to: 1.2.0+s390x\nfrom: .*"}, .amd64 = "01 02 12",
     .s390x = "", .warning = "stranded channel:1: no edge of stable-1 leads on from 1.0.0+s390x, "},
    {"a pattern sees the architecture", .blocks = {"to: 1.2.0\nfrom: amd64$"}, .amd64 = "01",
     .s390x = "02 12"},
    {"blocks on one target add up", .blocks = {"to: 1.2.0\nfrom: ^1.0", "to: 1.2.0\nfrom: ^1.1"},
     .amd64 = "01", .s390x = ""},
    {"a $ that misses the architecture", .blocks = {"to: 1.2.0\nfrom: ^1[.]0[.]0$"},
     .amd64 = "01 02 12",
     .warning = "pattern-matches-nothing block:2: from: ^1[.]0[.]0$ matches no edge into 1.2.0; "
                "versions end in +ARCH"},
    {"an unknown target", .blocks = {"to: 7.0.0\nfrom: .*"}, .warning = "unknown-version block:1"},
    {"an edge holds all its risks, each once",
     .blocks = {"to: 1.2.0\nfrom: .*\n" RISK("A"), "to: 1.2.0\nfrom: ^1.0\n" RISK("B"),
                "to: 1.2.0\nfrom: amd\nfixedIn: 1.3.0\n" RISK("A")},
     .amd64 = "01 02AB 12A", .warning = ""},
    {"a risk of one architecture leaves the others",
     .blocks = {"to: 1.2.0+s390x\nfrom: .*\n" RISK("A")}, .amd64 = "01 02 12", .s390x = "02A 12A"},
    {"a risk wins over a plain block",
     .blocks = {"to: 1.1.0\nfrom: .*\n" RISK("A"), "to: 1.1.0\nfrom: .*"}, .amd64 = "01A 02 12",
     .warning = "block-overridden raw:3"},
    {"a risk without rules blocks", .blocks = {"to: 1.1.0\nfrom: .*\nname: A"}, .amd64 = "02 12",
     .warning = "risk-without-rules block:1"},
    {"an unknown type of rule", .blocks = {"to: 1.1.0\nfrom: .*\n" RISK("A") "- type: Dice"},
     .amd64 = "01A 02 12", .warning = "unknown-rule-type block:8"},
    {"a file from Windows",
     .version = "\xef\xbb\xbf"
                "1.1.0\r\n",
     .blocks = {"\xef\xbb\xbf---\r\nto: 1.1.0 # bad\r\nfrom: .*\r\n"}, .amd64 = "02 12"},
    {"previous.add", .metadata = NOTE("1.1.0", "previous.add", "5.0.0, 1.0.0"), .amd64 = "01 02 12",
     .s390x = "01 02 12"},
    {"next.add", .metadata = NOTE("1.0.0+s390x", "next.add", "1.1.0"), .s390x = "01 02 12"},
    {"a removal beats an addition",
     .metadata = "{\"1.0.0\": {" KEY("next.add") ": \"1.1.0\", " KEY("next.remove") ": \"1.1.0\"}}",
     .amd64 = "02 12", .s390x = "02 12"},
    {"previous.remove", .metadata = NOTE("1.2.0", "previous.remove", "1.1.0"), .amd64 = "01 02"},
    {"previous.remove of all", .metadata = NOTE("1.2.0", "previous.remove", "*"), .amd64 = "01"},
    {"previous.remove_regex", .metadata = NOTE("1.2.0", "previous.remove_regex", "^1.0"),
     .amd64 = "01 12"},
    {"release.remove", .metadata = NOTE("1.1.0", "release.remove", "true"), .amd64 = "02"},
    {"an edge that lowers the version", .metadata = NOTE("1.0.0+s390x", "previous.add", "1.1.0"),
     .warning = "downgrade metadata:2: 1.1.0+s390x -> 1.0.0+s390x"},
    {"a channel of one architecture, and a placeholder",
     .channel = "name: stable-1\nversions: [0.9.0, 1.0.0, 1.1.0+s390x, 1.2.0]",
     .blocks = {"to: 1.1.0\nfrom: .*\n" RISK("A")}, .amd64 = "02", .s390x = "02 12",
     .warning = "unknown-version channel:2: versions: the raw graph has no image of 0.9.0"},
    {"a newer minor schema", .version = "1.9.0", .blocks = {"to: 1.1.0\nfrom: .*\nnew: 1"},
     .amd64 = "02 12"},
    {"another major schema", .version = "2.0.0", .error = "version:1: schema 2.0.0 is not"},
    {"a cycle", .metadata = NOTE("1.2.0+s390x", "next.add", "1.0.0"),
     .error = "metadata:2: the edges form a cycle: 1.0.0+s390x -> 1.2.0+s390x -> 1.0.0+s390x"},
    {"an unparsable block", .blocks = {"to: 1.1.0\nfrom: [1"}, .error = "block:"},
    {"an empty block", .blocks = {"# later\n"}, .error = "block:1: the file is empty"},
    {"a block without from", .blocks = {"to: 1.1.0"}, .error = "block:1: from: missing"},
    {"a pattern in to", .blocks = {"from: .*\nto: 1.1.*"}, .error = "block:2: to: not one SemVer"},
    {"a padded zero is not SemVer", .blocks = {"from: .*\nto: 1.1.00"},
     .error = "block:2: to: not one SemVer"},
    {"a bad pattern", .blocks = {"to: 1.1.0\nfrom: (1"}, .error = "block:2: from: bad pattern"},
    {"a query that is missing", .blocks = {"to: 1.1.0\nfrom: .*\n" RISK("A") "- type: PromQL"},
     .error = "block:8: promql: missing"},
    {"a number for a version", .channel = CHANNEL "- 1.3\n", .error = "channel:6: versions[3]"},
    {"a name that no client can ask for", .channel = "name: Stable\nversions: []",
     .error = "channel:1: name"},
    {"an edge to no node", .raw = NODES "{\"version\": \"a\"}],\n\"edges\": [\n[0,7]]}",
     .error = "raw:10: edges: [0, 7] is outside the 7 nodes"},
    {"a version twice", .raw = NODES "{\"version\": \"1.1.0+amd64\"}], \"edges\": []}",
     .error = "raw:8: nodes: version 1.1.0+amd64 is also on line 3"},
    {"a raw graph that is cut off", .raw = NODES "{\"version\": ", .error = "raw:"},
    {"a comment in the raw graph", .raw = "{\n// note\n\"nodes\": [], \"edges\": []}",
     .error = "raw:"},
    {"two raw graphs", .raw = RAW RAW, .error = "raw:"},
    {"a version that spoils its channel",
     .raw = "{\"edges\": [], \"nodes\": [\n{\"version\": \"v1\", \"payload\": \"p\", \"metadata\": "
            "{" KEY("release.arch") ": \"amd64\", " KEY("release.channels") ": \"a\"}}]}",
     .error = "raw:2: v1 is not SemVer"},
};

static OpenShiftFile file_of(const char *name, const char *text)
{
    OpenShiftFile file = {.name = xstrdup(name)};
    buf_adds(&file.bytes, text);
    return file;
}

static OpenShiftFiles files_of(const Case *c)
{
    OpenShiftFiles files = {.raw = file_of("raw", str_or(c->raw, RAW)),
                            .version = file_of("version", str_or(c->version, "1.1.0\n"))};
    if (c->metadata)
        files.metadata = file_of("metadata", c->metadata);
    *ARRAY_PUSH(files.channels, files.channel_count) =
        file_of("channel", str_or(c->channel, CHANNEL));
    for (size_t i = 0; i < COUNT(c->blocks) && c->blocks[i]; i++)
        *ARRAY_PUSH(files.blocks, files.block_count) = file_of("block", c->blocks[i]);
    return files;
}

static char minor_of(const json_t *reply, const json_t *position)
{
    size_t index = (size_t)json_integer_value(position);
    return json_text(json_array_get(json_at(reply, "nodes"), index), "version")[2];
}

static void assert_edges(const OpenShiftGraph *graph, const char *arch, const char *expected)
{
    if (!expected)
        return;
    AUTO_BUF Buf text = {0}, joined = {0};
    OpenShiftCounts counts = openshift_reply(graph, "stable-1", arch, &text);
    Err err;
    AUTO_JSON json_t *reply = json_parse(text.data, text.len, &err);
    assert_non_null(reply);
    AUTO_STRLIST StrList edges = {0};
    size_t i, k;
    json_t *edge, *group, *risk;
    json_array_foreach (json_at(reply, "edges"), i, edge)
        strlist_addf(&edges, "%c%c", minor_of(reply, json_array_get(edge, 0)),
                     minor_of(reply, json_array_get(edge, 1)));
    json_array_foreach (json_at(reply, "conditionalEdges"), i, group) {
        AUTO_BUF Buf names = {0};
        json_array_foreach (json_at(group, "risks"), k, risk)
            buf_adds(&names, json_text(risk, "name"));
        assert_int_not_equal(json_array_size(json_at(group, "edges")), 0);
        json_array_foreach (json_at(group, "edges"), k, edge)
            strlist_addf(&edges, "%c%c%s", json_text(edge, "from")[2], json_text(edge, "to")[2],
                         names.data);
    }
    strlist_sort(&edges);
    for (i = 0; i < edges.count; i++)
        buf_addf(&joined, "%s%s", i ? " " : "", edges.items[i]);
    assert_string_equal(buf_text(&joined), expected);
    assert_int_equal(counts.edges + counts.conditional_edges, edges.count);
}

static void check(void **state)
{
    const Case *c = *state;
    AUTO_OPENSHIFT_FILES OpenShiftFiles files = files_of(c);
    Err err = {0};
    OpenShiftGraph *graph = openshift_build(&files, &err);
    if (c->error ? graph || !str_starts(err.text, c->error) : !graph)
        fail_msg("the error is \"%s\"", err.text);
    if (!graph)
        return;
    assert_edges(graph, "amd64", c->amd64);
    assert_edges(graph, "s390x", c->s390x);
    size_t count;
    const OpenShiftWarning *warnings = openshift_warnings(graph, &count);
    AUTO_BUF Buf all = {0};
    for (size_t i = 0; i < count; i++)
        buf_addf(&all, "%s %s:%d: %s\n", warnings[i].check, warnings[i].file, warnings[i].line,
                 warnings[i].message);
    if (c->warning && !*c->warning)
        assert_string_equal(buf_text(&all), "");
    assert_contains(buf_text(&all), str_or(c->warning, ""));
    openshift_free(graph);
}

static void a_reply_has_sorted_channels_and_no_architecture(void **state)
{
    (void)state;
    AUTO_OPENSHIFT_FILES OpenShiftFiles files = files_of(&(Case){
        .metadata = "{\"1.0.0\": {\"url\": \"a\\\"\"}, \"1.0.0+amd64\": {\"url\": \"b\"}}"});
    const char *names[] = {"fast-2", "stable", "fast-1"};
    for (size_t i = 0; i < COUNT(names); i++) {
        AUTO_FREE char *text = xasprintf("name: %s\nversions: [1.0.0, 1.0.0+amd64]", names[i]);
        *ARRAY_PUSH(files.channels, files.channel_count) = file_of("channel", text);
    }
    Err err;
    OpenShiftGraph *graph = openshift_build(&files, &err);
    AUTO_BUF Buf known = {0}, unknown = {0};
    openshift_reply(graph, "fast-2", "amd64", &known);
    openshift_reply(graph, "fast", "amd64", &unknown);
    assert_string_equal(
        known.data,
        "{\"version\":1,\"nodes\":[{\"version\":\"1.0.0\",\"metadata\":{" KEY(
            "release.channels") ":\"stable,fast-1,stable-1,fast-2\","
                                "\"url\":\"a\\\",b\"},\"payload\":\"image\"}],\"edges\":[],"
                                "\"conditionalEdges\":[]}");
    assert_string_equal(unknown.data,
                        "{\"version\":1,\"nodes\":[],\"edges\":[],\"conditionalEdges\":[]}");
    assert_int_equal(openshift_channels(graph)->count, 4);
    assert_int_equal(openshift_arches(graph)->count, 2);
    openshift_free(graph);
}

typedef struct {
    const char *pattern, *matches, *misses; /* both NULL for one that is refused */
} Pattern;

static const Pattern patterns[] = {
    {"^4\\.\\d+\\.1\\+", "4.12.1+amd64", "4.d.1+amd64"},
    {"^(?:4[.]1|5)[\\d\\-.]*?[+]", "4.12.0-1+amd64", "4.1\\+amd64"},
    {"^4[.][[:digit:]]{1,2}(-rc.*)?[+]\\w+$", "4.12+amd64", "4.123+amd64"},
    {"*", NULL, NULL},
    {"(4)\\1", NULL, NULL},
    {"\\b4", "4.1", "14.1"},
    {"(?i)rc", "4-RC", "4-fc"},
    {"4\\", NULL, NULL},
    {"[4", NULL, NULL},
    {"4)", NULL, NULL},
    {"4{2,1}", NULL, NULL},
    {"4++++", NULL, NULL},
    {"^[]^[:alpha:]][^]]$", "]a", "a]"},
    {"4(?!5)", NULL, NULL},
    {"[0-9&&[^4]]", NULL, NULL},
    {"[0-9--4]", NULL, NULL},
    {"[4[5]]", NULL, NULL},
    {"\\<4", NULL, NULL},
    {"4{,2}", NULL, NULL},
    {"4*+", NULL, NULL},
    {"((4{200}){200}){200}", NULL, NULL},
};

static void check_pattern(void **state)
{
    const Pattern *c = *state;
    Err err;
    AUTO_REGEX Regex *regex = openshift_pattern_compile(c->pattern, &err);
    assert_int_equal(regex != NULL, c->matches != NULL);
    const char *texts[] = {c->misses, c->matches};
    for (size_t i = 0; regex && c->matches && i < COUNT(texts); i++) {
        bool found;
        assert_true(regex_match(regex, texts[i], strlen(texts[i]), &found, &err));
        assert_int_equal(found, i);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reply_has_sorted_channels_and_no_architecture),
    };
    return RUN_TABLE(cases, check) + RUN_TABLE(patterns, check_pattern) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
