#include "source/files/tree.h"

#include "io/file.h"
#include "source/files/ignore.h"
#include "source/files/trail.h"

#include <errno.h>
#include <limits.h>

static bool is_within(const char *path, const char *dir)
{
    size_t len = str_eq(dir, "/") ? 0 : strlen(dir);
    return strncmp(path, dir, len) == 0 && (path[len] == '/' || path[len] == '\0');
}

/* Moves node->real one name on. Each step is checked, and a broken link reads like one that
 * leaves, so that errors tell nothing about what exists outside the source. */
static bool step(Node *node, const char *name, Err *err)
{
    if (str_eq(name, "..") && str_eq(node->real, node->root))
        return err_input(err, "%s: leaves the source", node->shown);
    AUTO_FREE char *next = path_join(node->real, name);
    EntryType type;
    if (!entry_look(next, &type, err))
        return false;
    if (type == ENTRY_MISSING) {
        /* A path that is too long from here may be short enough by way of a link. */
        node->missing = errno != ENAMETOOLONG || strlen(name) > NAME_MAX;
        return err_input(err, "%s: %s", node->shown, strerror(errno));
    }
    bool is_link = type == ENTRY_LINK;
    if (node->ignore && type != ENTRY_FOLDER &&
        !ignore_hides(node->ignore, next, is_link, &node->ignored, err))
        return false;
    node->missing = node->ignored;
    if (node->ignored)
        return err_input(err, "%s: is left out by the ignore rules%s", node->shown,
                         is_link ? ", as all links are" : "");
    if (is_link)
        trail_note_link(next);
    if (is_link || str_eq(name, "..")) {
        char *target = entry_resolve(next);
        free(next);
        next = target;
        if (!next || (node->root && !is_within(next, node->root)) ||
            (type = entry_type(next)) == ENTRY_MISSING)
            return err_input(err, "%s: %s", node->shown,
                             !is_link     ? "leaves the source"
                             : node->root ? "a link that is broken or leaves the source"
                                          : "a broken link");
    }
    trail_note(next);
    if (type != ENTRY_FOLDER && type != ENTRY_FILE)
        return err_input(err, "%s: neither a regular file nor a folder", node->shown);
    node->is_dir = type == ENTRY_FOLDER;
    free(node->real);
    node->real = TAKE(next);
    return true;
}

bool node_find_from(const Node *dir, const char *path, Node *out, Err *err)
{
    *out = (Node){.root = xstrdup(dir->root),
                  .real = xstrdup(path[0] == '/' ? "/" : dir->real),
                  .shown = path_join(str_eq(dir->shown, ".") ? "" : dir->shown, path),
                  .ignore = dir->ignore,
                  .is_dir = true};
    if (dir->root && path[0] == '/')
        return err_input(err, "%s: must be relative to the top of the source", path);
    AUTO_FREE char *names = xstrdup(path);
    for (char *rest = names, *name; (name = strsep(&rest, "/"));)
        if (*name && !str_eq(name, ".") && !step(out, name, err))
            return false;
    return true;
}

static bool stop_at_file(void *found, const char *path UNUSED, const Node *file UNUSED,
                         Err *err UNUSED)
{
    *(bool *)found = true;
    return false;
}

/* A folder that the rules leave out as a whole must not read as an empty one, and prune its app. */
static bool check_not_emptied(Node *dir, Err *err)
{
    AUTO_FREE char *any_file = path_join(dir->real, "\n");
    bool hidden, found = false;
    if (!ignore_hides(dir->ignore, any_file, false, &hidden, err))
        return false;
    if (!hidden || !tree_walk(dir, &(Walker){NULL, stop_at_file, &found}, err))
        return !hidden || found;
    dir->missing = dir->ignored = true;
    return err_input(err, "%s: is left out by the ignore rules", dir->shown);
}

bool node_find(const char *root, const char *path, Node *out, Err *err)
{
    return node_find_unless(NULL, root, path, out, err);
}

bool node_find_unless(Ignore *ignore, const char *root, const char *path, Node *out, Err *err)
{
    *out = (Node){0};
    path = str_or(path, ".");
    const char *start = root ? root : path[0] == '/' ? "/" : ".";
    AUTO_FREE char *real = entry_resolve(start);
    if (!real)
        return err_set(err, "%s: %s", start, strerror(errno));
    Node top = {
        .root = root ? real : NULL, .real = real, .shown = ".", .ignore = ignore, .is_dir = true};
    return node_find_from(&top, path, out, err) &&
           (!ignore || !out->is_dir || check_not_emptied(out, err));
}

void err_reword(Err *err, const char *part, const char *with)
{
    AUTO_BUF Buf text = {0};
    const char *rest = err->text;
    for (const char *found; (found = strstr(rest, part)); rest = found + strlen(part))
        buf_addf(&text, "%.*s%s", (int)(found - rest), rest, with);
    message_format(err->text, "%s%s", buf_text(&text), rest);
}

bool node_read(const Node *file, size_t limit, Buf *out, Err *err)
{
    if (entry_read(file->real, limit, out, err))
        return true;
    err_reword(err, file->real, file->shown);
    return false;
}

void node_hide_root(const Node *node, Err *err)
{
    if (!node->root)
        return;
    AUTO_FREE char *prefix = xasprintf("%s/", node->root);
    err_reword(err, prefix, "");
    err_reword(err, node->root, ".");
}

void node_free(Node *node)
{
    free(node->root);
    free(node->real);
    free(node->shown);
    *node = (Node){0};
}

typedef struct {
    const Walker *walker;
    const char *open_dirs[TREE_MAX_DEPTH];
    size_t depth, entries;
} Walk;

static bool walk_dir(Walk *walk, const Node *dir, const char *dir_path, Err *err);

static bool wants(const Walker *walker, const char *path, bool is_dir)
{
    return !walker->wants || walker->wants(walker->context, path, is_dir);
}

static bool walk_entry(Walk *walk, const Node *dir, const char *path, const char *name, Err *err)
{
    const Walker *walker = walk->walker;
    if (++walk->entries > TREE_MAX_ENTRIES)
        return err_input(err, "%s: more than %d files and folders", dir->shown, TREE_MAX_ENTRIES);
    AUTO_NODE Node node = {0};
    if (!node_find_from(dir, name, &node, err)) {
        if (node.ignored)
            return true;
        /* What cannot be looked at may have been a folder, unless its name says otherwise. */
        bool may_be_dir = !strchr(name, '.');
        return !wants(walker, path, false) && !(may_be_dir && wants(walker, path, true));
    }
    if (!wants(walker, path, node.is_dir))
        return true;
    return node.is_dir ? walk_dir(walk, &node, path, err)
                       : walker->visit(walker->context, path, &node, err);
}

static bool walk_dir(Walk *walk, const Node *dir, const char *dir_path, Err *err)
{
    for (size_t i = 0; i < walk->depth; i++)
        if (is_within(walk->open_dirs[i], dir->real))
            return err_input(err, "%s: a link that loops", dir->shown);
    if (walk->depth == TREE_MAX_DEPTH)
        return err_input(err, "more than %d folders deep: %s", TREE_MAX_DEPTH, dir->shown);
    AUTO_STRLIST StrList names = {0};
    if (!entry_list(dir->real, &names, err)) {
        err_reword(err, dir->real, dir->shown);
        err->kind = err->kind == ERR_CANCELLED ? ERR_CANCELLED : ERR_INPUT;
        return false;
    }
    walk->open_dirs[walk->depth++] = dir->real;
    bool ok = true;
    for (size_t i = 0; ok && i < names.count; i++) {
        AUTO_FREE char *path = path_join(dir_path, names.items[i]);
        ok = walk_entry(walk, dir, path, names.items[i], err);
    }
    walk->depth--;
    return ok;
}

bool tree_walk(const Node *dir, const Walker *walker, Err *err)
{
    Walk walk = {.walker = walker};
    return walk_dir(&walk, dir, "", err);
}
