#include "manifest/conversion.h"

#include "manifest/yaml/yaml.h"

json_t *conversion_apply(const char *name, const char *text, Err *err)
{
    if (str_eq(name, "fromYaml"))
        return yaml_read_one("its value", text, strlen(text), err);
    /* As JSON, since YAML would take "no" for false and 010 for 8. */
    AUTO_JSON json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    const struct {
        const char *name, *wanted;
        bool fits;
    } types[] = {{"bool", "true or false", json_is_boolean(value)},
                 {"int", "an integer", json_is_integer(value)},
                 {"float", "a number", json_is_number(value)}};
    for (size_t i = 0; i < COUNT(types); i++)
        if (str_eq(name, types[i].name)) {
            if (types[i].fits)
                return TAKE(value);
            err_input(err, "its value is not %s", types[i].wanted);
            return NULL;
        }
    err_input(err, "\"%s\" is not bool, int, float or fromYaml", name);
    return NULL;
}
