/* Globs, ignore rules, paths, URLs, and the names and values of --set. */
#include "unit.h"

#include "base/glob.h"
#include "render/helm/set.h"
#include "render/kustomize/paths.h"
#include "render/kustomize/remote.h"
#include "source/files/ignore.h"

typedef struct {
    const char *name, *pattern, *path;
    bool want;
} Match;

static Match globs[] = {
    {"a star spans folders", "*.yaml", "a/b.yaml", true},
    {"the whole path counts", "b.yaml", "a/b.yaml", false},
    {"nested choices", "{a,b{c,d}}.x", "bd.x", true},
    {"an empty choice", "a{,b}", "a", true},
    {"an escaped brace", "\\{a", "{a", true},
    {"a comma in brackets", "{[,],x}", ",", true},
    {"a comma outside braces is text", "a,b", "a", false},
};

static Match rules[] = {
    {"a name at any depth", "*.md", "a/b/c.md", true},
    {"a folder's name", "docs", "a/docs/c", true},
    {"a slash anchors", "a/b", "x/a/b", false},
    {"a leading slash too", "/b", "a/b", false},
    {"a trailing slash wants a folder", "b/", "a/b", false},
    {"and takes what is in it", "b/", "a/b/c", true},
    {"two stars span folders", "a/**/c", "a/x/y/c", true},
    {"or none", "**/c", "c", true},
    {"one star does not", "a/*/c", "a/x/y/c", false},
    {"trailing spaces are cut", "a  ", "a", true},
    {"a slash alone is nothing", "/", "a", false},
};

static void check_glob(void **state)
{
    const Match *row = *state;
    AUTO_STRLIST StrList list = {0};
    assert_true(globs_add(&list, row->pattern, &(Err){0}));
    assert_int_equal(globs_match(&list, row->path), row->want);
}

static void check_rule(void **state)
{
    const Match *row = *state;
    assert_int_equal(ignore_pattern_matches(row->pattern, row->path), row->want);
}

typedef struct {
    const char *name, *before, *key, *value;
    const char *want; /* JSON, or "!" and a part of the error */
} Set;

static Set sets[] = {
    {"types", "{}", "a", "{TRUE,null,0,-5,007,1.5,}",
     "{\"a\":[true,null,0,-5,\"007\",\"1.5\",\"\"]}"},
    {"escapes", "{}", "a\\.b.c", "x\\,y,z", "{\"a.b\":{\"c\":\"x,y,z\"}}"},
    {"an index pads the list", "{}", "a[1][0].b", "x", "{\"a\":[null,[{\"b\":\"x\"}]]}"},
    {"and keeps the rest", "{\"a\":[1,2]}", "a[0].b", "x", "{\"a\":[{\"b\":\"x\"},2]}"},
    {"a key below a string", "{\"a\":\"x\"}", "a.b", "1", "!a.b: an earlier value"},
    {"an index in a mapping", "{\"a\":{}}", "a[0]", "1", "!is not a list"},
    {"a huge index", "{}", "a[99999999]", "1", "!an index must be"},
    {"an open bracket", "{}", "a[1", "1", "!an index must be"},
    {"text after an index", "{}", "a[0]b", "1", "!only a dot or an index"},
    {"an empty key", "{}", "a..b", "1", "!an empty key"},
};

static void check_set(void **state)
{
    const Set *row = *state;
    AUTO_JSON json_t *values = json_loads(row->before, 0, NULL);
    AUTO_JSON json_t *value = helm_set_value(row->value, false);
    Err err;
    assert_int_equal(helm_set(values, row->key, value, &err), *row->want != '!');
    AUTO_FREE char *text = json_to_text(values);
    if (*row->want == '!')
        assert_contains(err.text, row->want + 1);
    else
        assert_string_equal(text, row->want);
}

typedef struct {
    const char *name, *entry;
    const char *want; /* "URL", "URL PATH REF", or "!" and a part of the error */
} Url;

static Url urls[] = {
    {"a file", "https://h.test/a/b.yaml?x=1", "https://h.test/a/b.yaml?x=1"},
    {"a release's file", "https://github.com/o/r/releases/download/v1/a",
     "https://github.com/o/r/releases/download/v1/a"},
    {"two slashes", "https://h.test/g/o/r//a/b?timeout=9&ref=v1", "https://h.test/g/o/r a/b v1"},
    {"a .git", "git::https://h.test/r.git/a?version=v1", "https://h.test/r.git a v1"},
    {"a short form", "github.com/o/r/a/b", "https://github.com/o/r a/b "},
    {"only a ref", "https://h.test/o/r?ref=main", "https://h.test/o/r  main"},
    {"Azure", "https://h.test/o/p/_git/r/a", "https://h.test/o/p/_git/r a "},
    {"plain http", "http://h.test/a.yaml", "!only https"},
    {"ssh", "git@h.test:o/r", "!only https"},
    {"a login", "https://u:p@h.test/a.yaml", "!may not hold a login"},
};

static void check_url(void **state)
{
    const Url *row = *state;
    AUTO_REMOTE_BASE RemoteBase base = {0};
    Err err;
    assert_int_equal(remote_base_parse(row->entry, &base, &err), *row->want != '!');
    if (*row->want == '!') {
        assert_contains(err.text, row->want + 1);
        return;
    }
    AUTO_FREE char *got =
        base.path ? xasprintf("%s %s %s", base.url, base.path, base.ref) : xstrdup(base.url);
    assert_string_equal(got, row->want);
}

static void choices_are_bounded(void **state UNUSED)
{
    AUTO_BUF Buf pattern = {0};
    for (int i = 0; i < 100; i++)
        buf_adds(&pattern, "{a,b}");
    AUTO_STRLIST StrList list = {0};
    Err err;
    assert_false(globs_add(&list, pattern.data, &err));
    assert_contains(err.text, "more than 1024 choices");
}

static void the_way_between_folders_leads_there(void **state UNUSED)
{
    static const char *const folders[] = {"/", "/a", "/ab", "/a/b", "/a/b/c", "/x/b"};
    for (size_t i = 0; i < COUNT(folders) * COUNT(folders); i++) {
        const char *from = folders[i / COUNT(folders)], *to = folders[i % COUNT(folders)];
        AUTO_FREE char *way = path_relative(from, to);
        AUTO_FREE char *joined = xasprintf("%s/%s", from, way);
        AUTO_FREE char *end = path_clean(joined);
        assert_string_equal(end, to);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(choices_are_bounded),
                                       cmocka_unit_test(the_way_between_folders_leads_there)};
    return RUN_TABLE(globs, check_glob) + RUN_TABLE(urls, check_url) +
           RUN_TABLE(rules, check_rule) + RUN_TABLE(sets, check_set) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
