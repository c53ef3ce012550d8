#include "source/chart_archive.h"

#include "io/file.h"
#include "source/chart_files.h"
#include "source/fetcher.h"

#include <archive.h>
#include <archive_entry.h>

static bool damaged(struct archive *reader, Err *err)
{
    return err_input(err, "not a chart archive: %s",
                     str_or(archive_error_string(reader), "cut short"));
}

/* The path below the archive's top folder; "" for what is not in one. */
static bool inner_path(const char *name, Buf *out, Err *err)
{
    AUTO_FREE char *parts = xstrdup(name);
    size_t depth = 0;
    for (char *rest = parts, *part; (part = strsep(&rest, "/\\"));) {
        if (str_eq(part, "..") || (part == parts && !*part))
            return err_input(err, "the archive holds a path that leaves it: %s", name);
        if (*part && !str_eq(part, ".") && depth++ > 0)
            buf_addf(out, "%s%s", out->len ? "/" : "", part);
    }
    return depth <= TREE_MAX_DEPTH ||
           err_input(err, "the archive is more than %d folders deep", TREE_MAX_DEPTH);
}

typedef struct {
    struct archive *reader;
    const char *dir;
    size_t files, bytes; /* folders count as files */
} Unpacking;

static bool write_entry(Unpacking *unpacking, const char *inner, size_t size, Err *err)
{
    AUTO_BUF Buf content = {0};
    if (archive_read_data(unpacking->reader, buf_reserve(&content, size), size) != (la_ssize_t)size)
        return damaged(unpacking->reader, err);
    AUTO_FREE char *path = path_join(unpacking->dir, inner);
    AUTO_FREE char *parent = path_dir(path);
    if (!file_is_dir(parent))
        for (const char *slash = inner; (slash = strchr(slash + 1, '/'));)
            unpacking->files++;
    return dir_make(parent, err) && file_write(path, content.data, size, err);
}

static bool unpack_entry(Unpacking *unpacking, struct archive_entry *entry, Err *err)
{
    const char *name = str_or(archive_entry_pathname(entry), "");
    AUTO_BUF Buf inner = {0};
    if (!inner_path(name, &inner, err))
        return false;
    bool is_dir = archive_entry_filetype(entry) == AE_IFDIR;
    if (archive_entry_hardlink(entry) || (!is_dir && archive_entry_filetype(entry) != AE_IFREG))
        return err_input(err, "the archive holds a link or a special file: %s", name);
    size_t size = (size_t)archive_entry_size(entry);
    if (++unpacking->files > CHART_MAX_FILES || size > CHART_MAX_BYTES - unpacking->bytes)
        return err_input(err, "the archive is over the limit of %d files or %zu MiB",
                         CHART_MAX_FILES, CHART_MAX_BYTES / MIB);
    unpacking->bytes += size;
    return is_dir || inner.len == 0 || write_entry(unpacking, buf_text(&inner), size, err);
}

static bool unpack_entries(Unpacking *unpacking, Err *err)
{
    for (;;) {
        struct archive_entry *entry;
        int status = archive_read_next_header(unpacking->reader, &entry);
        if (status == ARCHIVE_EOF)
            return true;
        /* A name that is not ASCII draws a warning in the C locale. */
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return damaged(unpacking->reader, err);
        if (!unpack_entry(unpacking, entry, err))
            return false;
    }
}

bool chart_archive_unpack(const void *archive, size_t len, const char *dir, size_t *bytes, Err *err)
{
    Unpacking unpacking = {.reader = archive_read_new(), .dir = dir};
    archive_read_support_filter_gzip(unpacking.reader);
    archive_read_support_format_tar(unpacking.reader);
    bool ok = archive_read_open_memory(unpacking.reader, archive, len) == ARCHIVE_OK
                  ? unpack_entries(&unpacking, err)
                  : damaged(unpacking.reader, err);
    archive_read_free(unpacking.reader);
    *bytes = unpacking.bytes + unpacking.files * DISK_BYTES_PER_FILE;
    AUTO_FREE char *definition = path_join(dir, "Chart.yaml");
    return ok && (file_exists(definition) || err_input(err, "the archive holds no Chart.yaml"));
}
