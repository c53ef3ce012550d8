#include "nodes/provider/aws_profiles.h"

#include "base/bom.h"
#include "io/file.h"
#include "nodes/provider/provider.h"

#include <ctype.h>

typedef struct {
    AwsFile file;
    json_t *profiles;
    json_t *section;    /* NULL in one that is no profile */
    size_t last_indent; /* of the section's last setting; what is indented further belongs to it */
} Reader;

/* '#' and ';' begin a comment only at the start or after white space. */
static void cut_comment(char *line)
{
    for (char *at = line; (at = strpbrk(at, "#;")); at++) {
        if (at == line || isspace((unsigned char)at[-1])) {
            *at = '\0';
            return;
        }
    }
}

static char *unquoted(char *text)
{
    size_t len = strlen(text);
    if (len < 2 || text[0] != text[len - 1] || !strchr("\"'", text[0]))
        return text;
    text[len - 1] = '\0';
    return text + 1;
}

static bool read_heading(Reader *reader, char *line, Err *err)
{
    char *end = strchr(line, ']');
    if (!end)
        return err_input(err, "\"]\" is missing");
    *end = '\0';
    char *name = str_trim(line + 1);
    reader->section = NULL;
    reader->last_indent = SIZE_MAX;
    if (reader->file == AWS_CONFIG_FILE && !str_eq(name, "default")) {
        if (!str_starts(name, "profile ") && !str_starts(name, "profile\t"))
            return true;
        name = unquoted(str_trim(name + strlen("profile")));
    }
    if (!json_object_get(reader->profiles, name))
        json_object_set_new_nocheck(reader->profiles, name, json_object());
    reader->section = json_object_get(reader->profiles, name);
    return true;
}

static bool read_line(Reader *reader, char *line, Err *err)
{
    size_t indent = strspn(line, " \t");
    cut_comment(line);
    line = str_trim(line);
    if (*line == '[')
        return read_heading(reader, line, err);
    if (!*line || indent > reader->last_indent)
        return true;
    char *key = strsep(&line, "=:");
    if (!line)
        return err_input(err, "neither [a section] nor name = value");
    str_lower(key);
    reader->last_indent = indent;
    if (reader->section)
        json_object_set_new_nocheck(reader->section, str_trim(key),
                                    json_string_nocheck(unquoted(str_trim(line))));
    return true;
}

bool aws_profiles_parse(const char *text, size_t len, AwsFile file, json_t *profiles, Err *err)
{
    if (memchr(text, '\0', len))
        return err_input(err, "it is not UTF-8 text");
    AUTO_FREE char *copy = xstrndup(text, len);
    Reader reader = {file, profiles, NULL, SIZE_MAX};
    char *rest = copy + bom_length(copy, len);
    const char *line_end = strchr(rest, '\n') ? "\n" : "\r";
    for (size_t number = 1; rest; number++)
        if (!read_line(&reader, strsep(&rest, line_end), err))
            return err_wrap(err, "line %zu", number);
    return true;
}

static bool load(const char *variable, const char *usual, AwsFile file, json_t *profiles, Err *err)
{
    const char *given = getenv(variable), *home = getenv("HOME");
    if (str_empty(given) && str_empty(home))
        return true;
    AUTO_FREE char *path = str_empty(given) ? path_join(home, usual) : xstrdup(given);
    AUTO_BUF Buf text = {0};
    return !file_exists(path) ||
           (file_read(path, 16 * MIB, &text, err) &&
            (aws_profiles_parse(buf_text(&text), text.len, file, profiles, err) ||
             err_wrap(err, "%s", path)));
}

json_t *aws_profiles_load(Err *err)
{
    AUTO_JSON json_t *profiles = json_object();
    if (!load("AWS_CONFIG_FILE", ".aws/config", AWS_CONFIG_FILE, profiles, err) ||
        !load("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials", AWS_CREDENTIALS_FILE, profiles,
              err))
        return NULL;
    return TAKE(profiles);
}
