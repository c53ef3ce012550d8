/* Argo CD's test objects, against Argo CD's verdicts. They are kept outside the repository. */
#include "health/health.h"
#include "manifest/object.h"
#include "manifest/testing.h"

#include <stdio.h>

#define FOLDER "../shared/data/health/"

static bool read_file(const char *name, Buf *out)
{
    AUTO_FREE char *path = xasprintf(FOLDER "%s", name);
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    char piece[4096];
    for (size_t len; (len = fread(piece, 1, sizeof piece, file)) > 0;)
        buf_add(out, piece, len);
    fclose(file);
    return out->data != NULL;
}

/* One snapshot has this key twice, which convoy refuses. Argo CD reads the last. */
static void rename_repeated_key(char *text)
{
    static const char key[] = "\n  updateStrategy:";
    char *first = strstr(text, key);
    if (first && strstr(first + 1, key))
        first[strlen("\n  ")] = '_';
}

static bool verdict_matches(const char *name, const char *want)
{
    AUTO_BUF Buf text = {0};
    if (!read_file(name, &text)) {
        print_error("%s: cannot be read\n", name);
        return false;
    }
    rename_repeated_key(text.data);
    AUTO_JSON json_t *object = parse_yaml(text.data);
    AUTO_FREE char *group = api_version_group(json_text(object, "apiVersion"));
    Verdict got = health_assess(group, json_text(object, "kind"), object);
    if (str_eq(health_name(got.health), want) && (got.health == HEALTH_HEALTHY || *got.message))
        return true;
    print_error("%s: %s (%s), expected %s\n", name, health_name(got.health), got.message, want);
    return false;
}

static void verdicts_match(void **state)
{
    (void)state;
    AUTO_BUF Buf table = {0};
    if (!read_file("expected.tsv", &table)) {
        print_message("skipped: " FOLDER "expected.tsv is absent\n");
        skip();
        return;
    }
    int rows = 0, matches = 0;
    char name[128], want[32];
    for (const char *row = strchr(table.data, '\n');
         row && sscanf(row, "%127s %31s", name, want) == 2; row = strchr(row + 1, '\n')) {
        rows++;
        matches += verdict_matches(name, want);
    }
    print_message("%d of %d verdicts match\n", matches, rows);
    assert_true(rows > 0);
    assert_int_equal(matches, rows);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(verdicts_match)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
