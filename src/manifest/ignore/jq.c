/* Each input and output of a node is a pair of a value and its path, which is null if it has none.
 */
#include "manifest/ignore/jq.h"

#include "base/regex.h"
#include "base/str.h"

enum { MOST_STEPS = 200000, REGEX_STEPS = 20 };

typedef struct {
    int64_t steps;
    bool failed;
    Err *err;
} Machine;

static void run(Machine *machine, const json_t *node, json_t *input, json_t *out);

static bool spend(Machine *machine, int64_t steps)
{
    if (!machine->failed && (machine->steps += steps) > MOST_STEPS)
        machine->failed =
            !err_input(machine->err, "the expression takes more than %d steps", MOST_STEPS);
    return !machine->failed;
}

static json_t *value_of(const json_t *pair)
{
    return json_array_get(pair, 0);
}

static bool is_true(const json_t *value)
{
    return !json_is_null(value) && !json_is_false(value);
}

/* Takes over value. */
static void give(json_t *out, json_t *value)
{
    json_array_append_new(out, json_pack("[o,n]", value));
}

/* Takes over key. */
static void give_member(Machine *machine, json_t *out, const json_t *pair, json_t *key,
                        json_t *member)
{
    AUTO_JSON json_t *path = json_copy(json_array_get(pair, 1));
    json_array_append_new(path, key);
    if (spend(machine, 1))
        json_array_append_new(out, json_pack("[O?,O]", member, path));
}

static json_t *outputs(Machine *machine, const json_t *node, json_t *input)
{
    json_t *out = json_array();
    run(machine, node, input, out);
    return out;
}

static void index_into(Machine *machine, const json_t *pair, json_t *key, json_t *out)
{
    json_t *value = value_of(pair);
    json_int_t index = json_integer_value(key);
    index += index < 0 ? (json_int_t)json_array_size(value) : 0;
    if (json_is_string(key) && (json_is_object(value) || json_is_null(value)))
        give_member(machine, out, pair, json_incref(key),
                    json_object_get(value, json_string_value(key)));
    else if (json_is_integer(key) && index >= 0 && (json_is_array(value) || json_is_null(value)))
        give_member(machine, out, pair, json_integer(index), json_array_get(value, (size_t)index));
}

static void iterate(Machine *machine, const json_t *pair, json_t *out)
{
    const char *key;
    size_t i;
    json_t *member;
    json_object_foreach (value_of(pair), key, member)
        give_member(machine, out, pair, json_string_nocheck(key), member);
    json_array_foreach (value_of(pair), i, member)
        give_member(machine, out, pair, json_integer((json_int_t)i), member);
}

static bool are_equal(const json_t *a, const json_t *b)
{
    if (json_is_number(a) && json_is_number(b))
        return json_number_value(a) == json_number_value(b);
    return json_equal(a, b);
}

/* For one output of the left side of ==, !=, `and` or `or`. */
static void combine(Machine *machine, const json_t *node, json_t *input, const json_t *left,
                    json_t *out)
{
    const char *name = json_string_value(json_array_get(node, 0));
    bool compares = name[1] == '=';
    if (!compares && is_true(left) == str_eq(name, "or")) {
        give(out, json_boolean(is_true(left)));
        return;
    }
    AUTO_JSON json_t *rights = outputs(machine, json_array_get(node, 2), input);
    for (size_t i = 0; i < json_array_size(rights); i++) {
        const json_t *right = value_of(json_array_get(rights, i));
        give(out,
             json_boolean(compares ? are_equal(left, right) == (*name == '=') : is_true(right)));
    }
}

static void test_text(Machine *machine, const char *name, const json_t *value, const char *part,
                      json_t *out)
{
    const char *text = json_string_value(value);
    bool found = false;
    if (str_eq(name, "has") ? !json_is_object(value) : !text)
        return;
    if (!str_eq(name, "test"))
        found = str_eq(name, "has")          ? json_object_get(value, part) != NULL
                : str_eq(name, "startswith") ? str_starts(text, part)
                : str_eq(name, "endswith")   ? str_ends(text, part)
                                             : str_contains(text, part);
    else if (spend(machine, REGEX_STEPS))
        machine->failed = !regex_search(part, text, strlen(text), &found, machine->err);
    give(out, json_boolean(found));
}

/* For a node whose first operand is a program. */
static void run_on_outputs(Machine *machine, const json_t *node, json_t *input, json_t *out)
{
    const char *name = json_string_value(json_array_get(node, 0));
    AUTO_JSON json_t *pairs = outputs(machine, json_array_get(node, 1), input);
    json_t *second = json_array_get(node, 2);
    for (size_t i = 0; i < json_array_size(pairs) && spend(machine, 1); i++) {
        json_t *pair = json_array_get(pairs, i);
        if (str_eq(name, "|"))
            run(machine, second, pair, out);
        else if (str_eq(name, "index"))
            index_into(machine, pair, second, out);
        else if (str_eq(name, "each"))
            iterate(machine, pair, out);
        else if (!str_eq(name, "select"))
            combine(machine, node, input, value_of(pair), out);
        else if (is_true(value_of(pair)))
            json_array_append(out, input);
    }
}

static void run(Machine *machine, const json_t *node, json_t *input, json_t *out)
{
    const char *name = json_string_value(json_array_get(node, 0));
    json_t *first = json_array_get(node, 1), *value = value_of(input);
    if (!spend(machine, 1))
        return;
    if (str_eq(name, "self")) {
        json_array_append(out, input);
    } else if (str_eq(name, "literal")) {
        give(out, json_incref(first));
    } else if (str_eq(name, "not")) {
        give(out, json_boolean(!is_true(value)));
    } else if (str_eq(name, "length")) {
        size_t length =
            json_array_size(value) + json_object_size(value) + json_string_length(value);
        give(out, json_integer((json_int_t)length));
    } else if (str_eq(name, ",")) {
        run(machine, first, input, out);
        run(machine, json_array_get(node, 2), input, out);
    } else if (json_is_string(first)) {
        test_text(machine, name, value, json_string_value(first), out);
    } else {
        run_on_outputs(machine, node, input, out);
    }
}

json_t *jq_paths(const json_t *program, const json_t *value, Err *err)
{
    Machine machine = {.err = err};
    AUTO_JSON json_t *input = json_pack("[O,[]]", value);
    AUTO_JSON json_t *pairs = outputs(&machine, program, input);
    if (machine.failed)
        return NULL;
    json_t *paths = json_array();
    for (size_t i = 0; i < json_array_size(pairs); i++)
        json_array_append(paths, json_array_get(json_array_get(pairs, i), 1));
    return paths;
}
