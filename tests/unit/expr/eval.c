#include "expr/expr.h"
#include "manifest/testing.h"

#define VARIABLES                                                                                  \
    "{type: Opaque, secret: hunter2, spec: {replicas: 3, ratio: 0.5, nothing: null, "              \
    "labels: {b: '2', a: '1', x.io/y: z}}, status: {conditions: [{type: Ready, status: 'True'}, "  \
    "{type: Synced, status: 'False'}, {type: Odd}]}}"

typedef struct {
    const char *name, *text, *want;
} Case;

static const Case results[] = {
    {"precedence", "1 + 2 * 3 - 4 / 2 % 3 == 5 || false && false", "true"},
    {"minus binds to the left", "10 - 3 -2", "5"},
    {"the least int", "-9223372036854775808 + 0x7fffffffffffffff", "-1"},
    {"numbers compare across types", "[1 == 1.0, -1 < 1u, spec.ratio < 1]", "[true, true, true]"},
    {"other types are unequal", "[1 == '1', null == false]", "[false, false]"},
    {"NaN has no order", "[0.0/0.0 <= 1.0, 0.0/0.0 == 0.0/0.0]", "[false, false]"},
    {"deep equality", "spec.labels == {'x.io/y': 'z', 'a': '1', 'b': '2'}", "true"},
    {"escapes", "'\\x41\\101\\u00e9' + r'\\n' + '''it's'''", "\"AAé\\\\nit's\""},
    {"comments", "1 // one\n+ 1", "2"},
    {"a file from Windows", "\xef\xbb\xbf// one\r\n1 +\r\n1\r\n", "2"},
    {"a choice evaluates one side", "spec.replicas > 2 ? 'many' : 1 / 0", "many"},
    {"logic absorbs an error", "[spec.no || true, spec.no && false]", "[true, false]"},
    {"has sees null", "[has(spec.nothing), has(spec.no)]", "[true, false]"},
    {"keys with dots", "spec.labels['x.io/y'] + spec.labels.`x.io/y`", "zz"},
    {"in", "['a' in spec.labels, 2 in [1, 2.0], 'c' in {}]", "[true, true, false]"},
    {"a variable hides a type", "[type, type(1) == int]", "[Opaque, true]"},
    {"exists", "status.conditions.exists(c, c.status == 'False')", "true"},
    {"all absorbs an error", "status.conditions.all(c, c.status == 'True')", "false"},
    {"all of nothing", "[].all(x, false)", "true"},
    {"exists_one", "[1, 2, 2].exists_one(x, x == 2)", "false"},
    {"filter and map", "status.conditions.filter(c, has(c.status)).map(c, c.type)",
     "[Ready, Synced]"},
    {"keys come sorted", "spec.labels.map(k, k)", "[a, b, x.io/y]"},
    {"two variables", "spec.labels.transformMap(k, v, k < 'c', k + v)", "{a: a1, b: b2}"},
    {"an inner variable hides an outer", "[1].map(x, [2].map(x, x) + [x])", "[[2, 1]]"},
    {"bind", "cel.bind(n, spec.replicas, n * n)", "9"},
    {"an optional path", "[spec.?no.more.orValue(1), spec.?replicas.orValue(1 / 0)]", "[1, 3]"},
    {"an optional entry", "{?'a': spec.?no, ?'b': spec.?replicas}", "{b: 3}"},
    {"the ends of a list", "optional.unwrap([[1, 2].first(), [].first(), [1, 2].last()])",
     "[1, 2]"},
    {"characters, not bytes", "['héé'.size(), 'héé'.lastIndexOf('é'), 'héé'.substring(2)]",
     "[3, 2, é]"},
    {"split", "['a,b,'.split(','), 'a,b,c'.split(',', 2), 'hé'.split(''), ''.split(',')]",
     "[[a, b, ''], [a, 'b,c'], [h, é], ['']]"},
    {"replace", "['aaa'.replace('a', 'b', 2), 'hé'.replace('', '-')]", "[bba, -h-é-]"},
    {"join and trim", "[' a ', 'B'].join('-').trim().upperAscii()", "A -B"},
    {"matches anywhere", "['v1.2'.matches('[0-9]\\\\.2$'), 'v1'.matches('^1')]", "[true, false]"},
    {"format", "'%d/%s %.1f%% %x'.format([1, ['a'], 2, 255])", "1/[a] 2.0% ff"},
    {"doubles print as in Go", "[string(0.1), string(100.0), string(1e6)]",
     "['0.1', '100', '1e+06']"},
    {"sets",
     "[sets.contains([1, 2], [2]), sets.equivalent([1, 2], [2]), sets.intersects([1], [1u])]",
     "[true, false, true]"},
    {"base64", "[string(base64.decode('aGk')), base64.encode(b'hi')]", "[hi, aGk=]"},
    {"times", "timestamp('1970-01-01T01:00:00.25+01:00') - duration('1.5s')",
     "'1969-12-31T23:59:58.75Z'"},
    {"an offset", "timestamp(0).getHours('-02:00')", "22"},
    {"durations", "duration('1h30m') - duration('-1ms')", "5400.001s"},
    {"a whole double becomes a count", "[double(spec.replicas) * 2.0, 0.5]", "[6, 0.5]"},
};

static void check_result(void **state)
{
    const Case *c = *state;
    AUTO_JSON json_t *variables = parse_yaml(VARIABLES);
    Err err;
    AUTO_JSON json_t *got = expr_eval(c->text, variables, &err);
    if (!got || !expr_check(c->text, NULL, &err))
        fail_msg("%s", err.text);
    assert_same_value(got, c->want);
}

#define TEN "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]"
#define THOUSAND(body) TEN ".all(a, " TEN ".all(b, " TEN ".all(c, " body ")))"
#define FOUR(text) text text text text
#define SLOW_MATCH "'" FOUR("aaaa") "!'.matches('^(a+)+$')"

static const Case errors[] = {
    {"columns count characters", "true &&\n 'é' == spec.no", "line 2, column 14: no such key: no"},
    {"an unknown variable", "specs.a", "column 1: no such variable: specs"},
    {"a key is not quoted", "spec[secret]", "column 5: no such key"},
    {"nor is a value", "int(secret)", "this string cannot be converted to int"},
    {"past the end", "[1][1]", "no such item"},
    {"a field of a number", "spec.replicas.a", "int has no field a"},
    {"types do not mix", "1 + 1.0", "column 3: + does not take (int, double)"},
    {"overflow", "9223372036854775807 + 1", "out of range"},
    {"overflow by division", "-9223372036854775808 / -1", "out of range"},
    {"division by zero", "1 % 0", "division by zero"},
    {"logic needs bools", "true && 1", "column 9: expected bool, not int"},
    {"a repeated key", "{'a': 1, 'a': 2}", "repeated"},
    {"a bad pattern", "'a'.matches('(')", "not a regular expression"},
    {"a named zone", "timestamp(0).getHours('Europe/Oslo')", "UTC or an offset"},
    {"JSON has only string keys", "{1: 2}", "a key that is not a string"},
    {"JSON has no infinity", "[1.0 / 0.0]", "an infinity"},
    {"steps are limited", THOUSAND(THOUSAND("true")), "costs more than the limit"},
    {"a limit is not absorbed", THOUSAND(THOUSAND("true")) " || true", "costs more"},
    {"strings cannot explode", "['ab']" FOUR(FOUR(".map(s, s + s + s + s)")), "costs more"},
    {"nor by replace", "['ab']" FOUR(".map(s, s.replace('', s + s))"), "costs more"},
    {"nor can shared lists", "[1]" FOUR(FOUR(".map(x, [x, x, x, x])")), "costs more"},
    {"values cannot nest without end", "[1]" FOUR(FOUR(FOUR(".map(x, [[[[x]]]])"))), "nested over"},
    {"matches share a limit", THOUSAND("!" SLOW_MATCH " && !" SLOW_MATCH), "too much time"},
};

static void check_error(void **state)
{
    const Case *c = *state;
    AUTO_JSON json_t *variables = parse_yaml(VARIABLES);
    Err err;
    assert_null(expr_eval(c->text, variables, &err));
    assert_contains(err.text, c->want);
    assert_false(str_contains(err.text, "hunter2"));
    assert_int_equal(err.kind, ERR_INPUT);
    assert_int_equal(err.absent, str_contains(c->want, "no such"));
}

static const Case refusals[] = {
    {"nothing", " ", "line 1, column 2: expected a value"},
    {"an open bracket", "(object\n", "line 2, column 1: expected \")\""},
    {"an open string", "1 + 'a", "column 5: the string is not closed"},
    {"a bad escape", "'a\\.b'", "column 3: not a valid escape"},
    {"half a surrogate pair", "'\\ud800'", "not a valid escape"},
    {"an assignment", "object.a = 1", "write == to compare"},
    {"a large number", "9223372036854775808", "out of range"},
    {"a reserved word", "namespace", "reserved"},
    {"has needs a field", "has(object)", "has() takes one field"},
    {"a macro needs a name", "[].all(1, true)", "name of a variable"},
    {"an unknown function", "object.a.startswith('a')", "column 10: no such function: startswith"},
    {"a method as a function", "startsWith('a', 'b')", "startsWith is not called that way"},
    {"an undeclared variable", "obj.a", "no such variable: obj; use object"},
    {"a variable outside its macro", "[].all(x, x) && x", "column 17: no such variable: x"},
    {"or in its range", "x.all(x, true)", "no such variable: x"},
};

static void check_refusal(void **state)
{
    const Case *c = *state;
    Err err;
    assert_false(expr_check(c->text, (const char *const[]){"object", NULL}, &err));
    assert_contains(err.text, c->want);
}

static const struct RepeatCase {
    const char *name, *before, *after;
    size_t times;
    const char *want;
} repeats[] = {
    {"200 brackets are fine", "(", ")", 200, NULL},
    {"so are 200 terms", "", " && true", 200, NULL},
    {"brackets", "(", ")", 20000, "over 250 deep"},
    {"negations", "!", "", 20000, "over 250 deep"},
    {"choices", "true?1:", "", 5000, "over 250 deep"},
    {"chains", "", ".a", 20000, "over 250 deep"},
    {"length", " ", "", 70000, "64 KiB"},
};

static void check_repeat(void **state)
{
    const struct RepeatCase *c = *state;
    AUTO_BUF Buf text = {0};
    for (size_t i = 0; i <= 2 * c->times; i++)
        buf_adds(&text, i < c->times ? c->before : i == c->times ? "true" : c->after);
    Err err = {0};
    bool result;
    assert_int_equal(expr_test(text.data, NULL, &result, &err), !c->want);
    assert_int_equal(result, !c->want);
    assert_contains(err.text, c->want);
}

int main(void)
{
    return RUN_TABLE(results, check_result) + RUN_TABLE(errors, check_error) +
           RUN_TABLE(refusals, check_refusal) + RUN_TABLE(repeats, check_repeat);
}
