#include "cli/arguments.h"

#include "base/dns.h"
#include "base/suggest.h"
#include "io/file.h"

/* A flag with its value, or a bare word. */
typedef struct {
    char *flag; /* "--name" or "-n" */
    const char *value;
} Token;

typedef struct {
    Token *items;
    size_t count;
    const Command *command; /* once it is known, its flags say which take a value */
} Tokens;

static void tokens_free(Tokens *tokens)
{
    for (size_t i = 0; i < tokens->count; i++)
        free(tokens->items[i].flag);
    free(tokens->items);
}

static void tokens_add(Tokens *tokens, Token token)
{
    *ARRAY_PUSH(tokens->items, tokens->count) = token;
}

bool flag_next(const Command *command, FlagCursor *at)
{
    static const FlagGroup shared[] = {FLAGS(common_flags), FLAGS(connection_flags), {0}};
    if (at->flag && (++at->flag)->name)
        return true;
    size_t own = 0, next = at->groups_begun++;
    while (command && own < MOST_FLAG_GROUPS && command->flags[own].flags)
        own++;
    at->group = next < own ? command->flags[next] : shared[next - own];
    at->flag = at->group.flags;
    return at->flag;
}

/* Its flag is NULL if there is none. */
static FlagCursor seek_flag(const Command *command, const char *typed)
{
    bool is_long = typed[1] == '-' && typed[2];
    FlagCursor at = {0};
    while (flag_next(command, &at))
        if (is_long ? str_eq(at.flag->name, typed + 2) : at.flag->letter == typed[1])
            break;
    return at;
}

static void *group_in(Args *args, FlagCursor at)
{
    return (char *)args + at.group.offset;
}

const Flag *find_flag(const Command *command, const char *typed)
{
    return seek_flag(command, typed).flag;
}

/* Flags may come before the command, so words are split before it is known. */
static const Flag *find_any_flag(const char *typed)
{
    const Flag *flag = NULL;
    for (size_t i = 0; !flag && commands[i]; i++)
        flag = find_flag(commands[i], typed);
    return flag;
}

static bool takes_value(const Tokens *tokens, const char *typed)
{
    const Flag *flag = find_flag(tokens->command, typed) ?: find_any_flag(typed);
    return flag && flag->type != FLAG_BOOL;
}

static void split_long_flag(const char *word, Tokens *tokens)
{
    size_t len = 2 + strcspn(word + 2, "=");
    tokens_add(tokens, (Token){xstrndup(word, len), word[len] ? word + len + 1 : NULL});
}

/* "-nshop", "-n=shop" and "-Aojson". */
static void split_short_flags(const char *word, Tokens *tokens)
{
    for (const char *rest = word + 1; *rest;) {
        Token token = {xasprintf("-%c", *rest++), NULL};
        if (*rest == '=' || (*rest && takes_value(tokens, token.flag)))
            token.value = rest + (*rest == '=');
        tokens_add(tokens, token);
        if (token.value || !find_any_flag(token.flag))
            return;
    }
}

static void tokenize(const char *const *words, size_t count, Tokens *tokens)
{
    bool flags_ended = false;
    for (size_t i = 0; i < count; i++) {
        const char *word = words[i];
        if (flags_ended || word[0] != '-' || !word[1]) {
            tokens_add(tokens, (Token){NULL, word});
            continue;
        }
        flags_ended = str_eq(word, "--");
        if (flags_ended) {
            tokens_add(tokens, (Token){xstrdup(word), NULL});
            continue;
        }
        (word[1] == '-' ? split_long_flag : split_short_flags)(word, tokens);
        Token *last = &tokens->items[tokens->count - 1];
        if (!last->value && takes_value(tokens, last->flag) && i + 1 < count)
            last->value = words[++i];
    }
}

static void add_flag_names(const Command *command, StrList *names)
{
    for (FlagCursor at = {0}; flag_next(command, &at);)
        strlist_add(names, at.flag->name);
}

static bool fail_on_flag(const Invocation *invocation, const char *typed, Err *err)
{
    const Command *command = invocation->command;
    AUTO_STRLIST StrList names = {0};
    add_flag_names(command, &names);
    for (size_t i = 0; !command && commands[i]; i++)
        if (command_under(commands[i], buf_text(&invocation->path)))
            add_flag_names(commands[i], &names);
    const char *meant = typed[1] == '-' ? suggest(typed + 2, &names) : NULL;
    AUTO_FREE char *hint = meant ? xasprintf("; did you mean --%s?", meant) : xstrdup("");
    if (command && find_any_flag(typed))
        return err_input(err, "%s does not take %s%s", str_or(invocation->alias, command->path),
                         typed, hint);
    return err_input(err, "unknown flag %s%s", typed, hint);
}

/* The shortest way from group to a command or group of that name, or NULL. The caller frees it. */
static char *find_below(const char *group, const char *name)
{
    AUTO_FREE char *word = xasprintf(" %s ", name);
    char *best = NULL;
    for (size_t i = 0; commands[i]; i++) {
        const char *rest = command_under(commands[i], group);
        AUTO_FREE char *words = rest ? xasprintf(" %s ", rest) : NULL;
        const char *found = words ? strstr(words, word) : NULL;
        size_t len = found ? (size_t)(found - words) + strlen(name) : 0;
        if (found && (!best || len < strlen(best))) {
            free(best);
            best = xstrndup(rest, len);
        }
    }
    return best;
}

static bool fail_on_command(const char *group, const char *typed, Err *err)
{
    AUTO_STRLIST StrList choices = {0};
    for (size_t i = 0; commands[i]; i++) {
        const char *rest = command_under(commands[i], group);
        if (rest)
            strlist_addf(&choices, "%.*s", (int)strcspn(rest, " "), rest);
    }
    AUTO_FREE char *meant = xstrdup(suggest(typed, &choices)) ?: find_below(group, typed);
    if (meant)
        return err_input(err, "unknown command \"%s\"; did you mean \"%s\"?", typed, meant);
    AUTO_FREE char *elsewhere = find_below("", typed);
    if (elsewhere)
        return err_input(err, "unknown command \"%s %s\"; did you mean \"convoy %s\"?", group,
                         typed, elsewhere);
    return err_input(err, "unknown command \"%s\"", typed);
}

static bool descend(Invocation *invocation, const char *word, Err *err)
{
    Buf *group = &invocation->path;
    AUTO_FREE char *path = xasprintf("%s%s%s", buf_text(group), group->len ? " " : "", word);
    for (size_t i = 0; !str_empty(word) && commands[i]; i++) {
        if (str_eq(commands[i]->path, path))
            invocation->command = commands[i];
        else if (!command_under(commands[i], path))
            continue;
        buf_adds(group, path + group->len);
        return true;
    }
    return fail_on_command(buf_text(group), word, err);
}

/* Clears the words that it uses. */
static bool find_command(Tokens *tokens, Invocation *invocation, Err *err)
{
    for (size_t i = 0; i < tokens->count && !invocation->command; i++) {
        Token *token = &tokens->items[i];
        if (token->flag) {
            if (str_eq(token->flag, "--version") && tokens->count == 1) {
                free(TAKE(token->flag));
                return descend(invocation, "version", err);
            }
            /* Otherwise its value would be taken for a command, and blamed. */
            if (!str_eq(token->flag, "--") && !find_any_flag(token->flag))
                return fail_on_flag(invocation, token->flag, err);
        } else if (str_eq(token->value, "help")) {
            invocation->help = true;
            token->value = NULL;
        } else if (!descend(invocation, TAKE(token->value), err)) {
            return false;
        }
    }
    return true;
}

static bool store_presets(const Command *command, Args *args, Err *err)
{
    for (FlagCursor at = {0}; flag_next(command, &at);)
        if (at.flag->preset && !flag_store(at.flag, at.flag->preset, group_in(args, at), err))
            return false;
    return true;
}

static bool store_flag(Invocation *invocation, const Token *token, StrList **paths, Err *err)
{
    FlagCursor at = seek_flag(invocation->command, token->flag);
    if (!at.flag)
        return fail_on_flag(invocation, token->flag, err);
    if (!token->value && at.flag->type != FLAG_BOOL)
        return err_input(err, "%s needs a value", token->flag);
    void *group = group_in(invocation->args, at);
    *paths = at.flag->type == FLAG_PATHS ? flag_list(at.flag, group) : NULL;
    strlist_add(&invocation->args->given, at.flag->name);
    return flag_store(at.flag, token->value ?: "true", group, err) ||
           err_wrap(err, "%s", token->flag);
}

static bool store_name(const Command *command, const char *word, Args *args, Err *err)
{
    if (command->name == NAME_WORDS) {
        strlist_add(&args->words, word);
        return true;
    }
    if (str_eq(word, "true") || str_eq(word, "false"))
        return err_input(err, "unexpected argument \"%s\"; a switch takes its value as --flag=%s",
                         word, word);
    if (command->name == NAME_NONE || args->name)
        return err_input(err, "unexpected argument \"%s\"", word);
    const char *slash = command->kinds ? strchr(word, '/') : NULL;
    args->kind_and_name = slash ? word : NULL;
    args->name = slash ? slash + 1 : word;
    return true;
}

/* In "-f app.yaml web" the last word is the name. In "-f *" it is a path, and deploying the rest
 * under that name would be a bad surprise. */
static bool take_name_from_paths(StrList *files, const char *last, Args *args, Err *err)
{
    if (!str_eq(files->items[files->count - 1], last) || file_exists(last))
        return err_input(err, "NAME is missing, and \"%s\" is taken for a path; put NAME before -f",
                         last);
    free(TAKE(files->items[files->count - 1]));
    files->count--;
    args->name = last;
    return true;
}

static bool store_tokens(const Tokens *tokens, Invocation *invocation, Err *err)
{
    const Command *command = invocation->command;
    Args *args = invocation->args;
    StrList *paths = NULL; /* takes the words that follow */
    StrList *extended = NULL;
    const char *last_extra_path = NULL;
    for (size_t i = 0; i < tokens->count; i++) {
        const Token *token = &tokens->items[i];
        if (str_eq(token->flag, "--") || (!token->flag && !token->value)) {
            paths = NULL;
        } else if (token->flag) {
            if (!store_flag(invocation, token, &paths, err))
                return false;
        } else if (paths) {
            extended = paths;
            last_extra_path = token->value;
            strlist_add(paths, token->value);
        } else if (!store_name(command, token->value, args, err)) {
            return false;
        }
    }
    if (args->name || command->name != NAME_REQUIRED)
        return true;
    return last_extra_path ? take_name_from_paths(extended, last_extra_path, args, err)
                           : err_input(err, "NAME is missing");
}

static bool check_names(const Args *args, Err *err)
{
    const char *name = args->name, *namespace = args->kube.namespace;
    if (name && !is_dns_subdomain(name))
        return err_input(err,
                         "\"%s\" is not a valid name: use up to %d lower-case letters, digits, "
                         "'-' and '.', with a letter or digit at each end",
                         name, LONGEST_DNS_SUBDOMAIN);
    if (!str_empty(namespace) && !is_dns_label(namespace))
        return err_input(err,
                         "\"%s\" is not a valid namespace: use up to %d lower-case letters, "
                         "digits and '-', with a letter or digit at each end",
                         namespace, LONGEST_DNS_LABEL);
    return true;
}

static bool asks_for_help(const Tokens *tokens)
{
    for (size_t i = 0; i < tokens->count; i++)
        if (str_eq(tokens->items[i].flag, "--help") || str_eq(tokens->items[i].flag, "-h"))
            return true;
    return false;
}

static const Command *command_named(const char *const *words, size_t count)
{
    CLEANUP(tokens_free) Tokens tokens = {0};
    CLEANUP(invocation_free) Invocation invocation = {0};
    Err err;
    tokenize(words, count, &tokens);
    find_command(&tokens, &invocation, &err);
    return invocation.command;
}

bool arguments_parse(const char *const *words, size_t count, Invocation *out, Err *err)
{
    CLEANUP(tokens_free) Tokens tokens = {.command = command_named(words, count)};
    tokenize(words, count, &tokens);
    if (!find_command(&tokens, out, err))
        return false;
    out->help |= asks_for_help(&tokens);
    if (!out->command || out->help)
        return true;
    out->args = xcalloc(1, MAX(out->command->options_size, sizeof(Args)));
    return store_presets(out->command, out->args, err) && store_tokens(&tokens, out, err) &&
           check_names(out->args, err);
}

void invocation_free(Invocation *invocation)
{
    buf_free(&invocation->path);
    Args *args = invocation->args;
    if (!args)
        return;
    for (FlagCursor at = {0}; flag_next(invocation->command, &at);)
        if (flag_list(at.flag, group_in(args, at)))
            strlist_free(flag_list(at.flag, group_in(args, at)));
    strlist_free(&args->words);
    strlist_free(&args->given);
    free(args);
}
