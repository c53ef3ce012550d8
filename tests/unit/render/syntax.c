/* The pure parts of renderers: the schemas of charts, and the imports of jsonnet. */
#include "unit.h"

#include "base/buf.h"
#include "render/helm/assembly.h"
#include "render/jsonnet/imports.h"

typedef struct {
    const char *name, *text;
    const char *want; /* NULL for a refusal */
} Case;

static void assert_text(const char *got, const char *want)
{
    assert_string_equal(str_or(got, "(none)"), str_or(want, "(none)"));
}

static Case schemas[] = {
    {"a pointer", "{\"$ref\": \"#/a\", \"$schema\": \"http://json-schema.org/schema#\"}", "ok"},
    {"a property of that name", "{\"properties\": {\"$ref\": {}}}", "ok"},
    {"a huge number", "\xef\xbb\xbf{\"maximum\": 18446744073709551615}", "ok"},
    {"a relative file", "{\"anyOf\": [{\"$ref\": \"other.json\"}]}", NULL},
    {"an escaped key", "{\"\\u0024ref\": \"file:///a\"}", NULL},
    {"a dynamic reference", "{\"$dynamicRef\": \"http://a.test\"}", NULL},
    {"another dialect", "{\"$schema\": \"http://a.test/schema\"}", NULL},
    {"unreadable", "{\"a\\u0000\": 1}", NULL},
};

static void check_schema(void **state)
{
    const Case *row = *state;
    Err err;
    assert_text(chart_schema_check(row->text, strlen(row->text), &err) ? "ok" : NULL, row->want);
}

static Case imports[] = {
    {"all three", "[import 'a', importstr \"b\", importbin'c']", "code:a data:b data:c ."},
    {"comments between", "import /*/ 'x' */ // 'y'\n # 'z'\n 'a'", "code:a ."},
    {"escapes", "import '\\u002e\\u002e\\/\\'\"'", "code:../'\" ."},
    {"verbatim", "import @'a''\\b'", "code:a'\\b ."},
    {"after a text block with a quote", "|||\n  '\n||| + import 'a'", "code:a ."},
    {"prose", "// important: import this, or import \"a\\.b\"", "."},
    {"a text block as the path", "import |||\n a\n|||", NULL},
    {"a NUL escape", "import '../a\\u0000'", NULL},
    {"an overlong dot", "import '\xc0\xae./a'", NULL},
};

static bool note_import(void *context, const char *path, bool is_code, Err *err)
{
    (void)err;
    buf_addf(context, "%s:%s ", is_code ? "code" : "data", path);
    return true;
}

static void check_imports(void **state)
{
    const Case *row = *state;
    AUTO_BUF Buf found = {0};
    Err err;
    bool ok = jsonnet_each_import(row->text, strlen(row->text), note_import, &found, &err);
    buf_adds(&found, ".");
    assert_text(ok ? buf_text(&found) : NULL, row->want);
}

int main(void)
{
    return RUN_TABLE(schemas, check_schema) + RUN_TABLE(imports, check_imports) > 0;
}
