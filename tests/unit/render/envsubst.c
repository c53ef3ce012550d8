/* ${NAME} and its functions. The results are those of `flux envsubst`. */
#include "unit.h"

#include "render/inputs/envsubst.h"

typedef struct {
    const char *name, *text;
    const char *want; /* after "!", part of the error */
} Case;

static const Case cases[] = {
    {"a name needs braces", "$A ${A} $", "$A a/b.c/b $"},
    {"two dollars are one", "$${A} $$ $$$${A} $$${A}", "${A} $ $${A} $a/b.c/b"},
    {"a value is not read again", "${DOLLAR}", "${A}$$"},
    {"an unset name", "${NONE}", "!NONE is not set"},
    {"an unset name under a function", "${NONE^^}", "!NONE is not set"},
    {"an empty one is set", "<${EMPTY}>", "<>"},
    {"defaults", "${NONE:=a}${EMPTY:-b}${NONE=c}${UP:=d}${NONE:=}", "abcAB"},
    {"unlike in a shell, :+ and :? are defaults too", "${UP:+a}${NONE:+b}${NONE:?c}", "ABbc"},
    {"a default has parts, and no escapes", "${NONE:=$$-${UP}-${NONE:=x}}", "$$-AB-x"},
    {"a default needs its colon", "${NONE-a}", "!malformed"},
    {"length", "${#A}", "7"},
    {"case", "${A^} ${A^^} ${UP,} ${UP,,} ${UP,^}", "A/b.c/b A/B.C/B aB ab AB"},
    {"case beyond ASCII is not guessed", "${WIDE^^}", "!ASCII"},
    {"ranges", "${A:2} ${A:2:3} ${A:5:9} <${A:9}>", "b.c/b b.c /b <>"},
    {"a range that is no number", "${A:x} ${A: -1}", "a/b.c/b a/b.c/b"},
    {"a start from the end", "${A:${MINUS}:1}", "/"},
    {"a negative length", "${A:1:-1}", "!negative"},
    {"prefixes", "${A#*/} ${A##*/} ${A#x} ${A#[a-c]?}", "b.c/b b a/b.c/b b.c/b"},
    {"suffixes", "${A%/*} ${A%%/*} ${A%[b]}", "a/b.c a a/b.c/b"},
    {"replacements", "${A/b/x} ${A//b/x} ${A//b/} ${A/#a/x} ${A/%b/x}",
     "a/x.c/b a/x.c/x a/.c/ x/b.c/b a/b.c/x"},
    {"an end is not replaced by nothing", "${A/#a/}", "a/b.c/b"},
    {"an escaped slash", "${A//\\//-}", "a-b.c-b"},
    {"an empty text is found everywhere", "${WIDE//${EMPTY}/-}", "-\u00e9-a-"},
    {"a replacement needs its slash", "${A/b}", "!malformed"},
    {"not closed", "${A:=b", "!malformed"},
    {"no name", "${}", "!malformed"},
    {"a dot in a name", "${a.b}", "!malformed"},
};

static bool run(const char *text, Buf *out, Err *err)
{
    AUTO_JSON json_t *values = json_pack("{ssssssssssss}", "A", "a/b.c/b", "UP", "AB", "EMPTY", "",
                                         "DOLLAR", "${A}$$", "WIDE", "\u00e9a", "MINUS", "-2");
    return envsubst(&(Envsubst){.values = values}, text, out, err);
}

static void check(void **state)
{
    const Case *c = *state;
    AUTO_BUF Buf out = {0};
    Err err = {0};
    assert_int_equal(run(c->text, &out, &err), c->want[0] != '!');
    if (c->want[0] == '!')
        assert_contains(err.text, c->want + 1);
    else
        assert_string_equal(buf_text(&out), c->want);
}

typedef struct {
    const char *name, *opening;
    int depth;
    const char *error;
} Bomb;

static const Bomb bombs[] = {
    {"nesting", "${A:=", ENVSUBST_MAX_DEPTH, "nested"},
    {"growth", "${A//${EMPTY}/", 12, "over 64 MiB"},
};

static void check_bomb(void **state)
{
    const Bomb *bomb = *state;
    AUTO_BUF Buf text = {0};
    AUTO_BUF Buf out = {0};
    for (int i = 0; i < bomb->depth; i++)
        buf_adds(&text, bomb->opening);
    buf_adds(&text, "${A}");
    for (int i = 0; i < bomb->depth; i++)
        buf_adds(&text, "}");
    Err err;
    assert_false(run(buf_text(&text), &out, &err));
    assert_contains(err.text, bomb->error);
}

int main(void)
{
    return RUN_TABLE(cases, check) + RUN_TABLE(bombs, check_bomb);
}
