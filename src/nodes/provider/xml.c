#include "nodes/provider/xml.h"

#include "base/str.h"

#include <expat.h>
#include <limits.h>

enum { DEEPEST = 64 };

typedef struct {
    XML_Parser parser;
    json_t *open[DEEPEST + 1]; /* the children so far of each open element; NULL while none */
    size_t depth;
    Buf text;
    const char *refusal;
} Reader;

static void refuse(Reader *reader, const char *why)
{
    reader->refusal = why;
    XML_StopParser(reader->parser, XML_FALSE);
}

static void on_start(void *context, const char *name UNUSED, const char **attributes UNUSED)
{
    Reader *reader = context;
    if (reader->depth == DEEPEST)
        refuse(reader, "nested too deeply");
    else
        reader->depth++;
    buf_free(&reader->text);
}

static void on_text(void *context, const char *text, int len)
{
    buf_add(&((Reader *)context)->text, text, (size_t)len);
}

static void on_end(void *context, const char *name)
{
    Reader *reader = context;
    if (reader->refusal)
        return;
    json_t *content = TAKE(reader->open[reader->depth]);
    if (!content)
        content = json_string(reader->text.len ? str_trim(reader->text.data) : "");
    buf_free(&reader->text);
    json_t **parent = &reader->open[--reader->depth];
    bool listed = reader->depth > 0 && (str_eq(name, "member") || str_eq(name, "item"));
    if (!*parent)
        *parent = listed ? json_array() : json_object();
    if (listed ? json_array_append_new(*parent, content)
               : json_object_set_new(*parent, name, content))
        refuse(reader, "a list holds something that is no item");
}

static void on_doctype(void *context, const char *name UNUSED, const char *system_id UNUSED,
                       const char *public_id UNUSED, int has_subset UNUSED)
{
    refuse(context, "it has a DOCTYPE");
}

json_t *xml_parse(const char *text, size_t len, Err *err)
{
    Reader reader = {.parser = XML_ParserCreate("UTF-8")};
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, on_start, on_end);
    XML_SetCharacterDataHandler(reader.parser, on_text);
    XML_SetStartDoctypeDeclHandler(reader.parser, on_doctype);
    json_t *document = NULL;
    if (XML_Parse(reader.parser, text, (int)MIN(len, INT_MAX), XML_TRUE) == XML_STATUS_OK)
        document = TAKE(reader.open[0]);
    else
        err_set(err, "bad XML: line %lu: %s", XML_GetCurrentLineNumber(reader.parser),
                str_or(reader.refusal, XML_ErrorString(XML_GetErrorCode(reader.parser))));
    for (size_t i = 0; i <= reader.depth; i++)
        json_decref(reader.open[i]);
    buf_free(&reader.text);
    XML_ParserFree(reader.parser);
    return document;
}

bool xml_is_list(const json_t *value)
{
    return json_is_array(value) || (json_is_string(value) && json_string_length(value) == 0);
}
