#include "source/files/unpack.h"

#include "io/file.h"
#include "manifest/unreadable.h"
#include "source/files/tree.h"

#include <archive.h>
#include <archive_entry.h>
#include <sys/stat.h>

typedef struct {
    struct archive *reader;
    const char *dir;
    size_t dropped_folders; /* from the front of each path */
    Unpacked *total;
} Unpacking;

static bool damaged(struct archive *reader, Err *err)
{
    return err_input(err, "not a tar archive: %s",
                     str_or(archive_error_string(reader), "cut short"));
}

/* The path below the folders that are dropped; "" for what is not in them. */
static bool inner_path(const Unpacking *unpacking, const char *name, Buf *out, Err *err)
{
    AUTO_FREE char *parts = xstrdup(name);
    size_t depth = 0;
    for (char *rest = parts, *part; (part = strsep(&rest, "/\\"));) {
        if (str_eq(part, "..") || (part == parts && !*part))
            return err_input(err, "the archive holds a path that leaves it: %s", name);
        if (*part && !str_eq(part, ".") && depth++ >= unpacking->dropped_folders)
            buf_addf(out, "%s%s", out->len ? "/" : "", part);
    }
    return depth <= TREE_MAX_DEPTH ||
           err_input(err, "the archive is more than %d folders deep", TREE_MAX_DEPTH);
}

static bool count_entry(Unpacked *total, size_t size, Err *err)
{
    if (++total->files > UNPACK_MAX_FILES || size > UNPACK_MAX_BYTES - total->bytes)
        return err_input(err, "the archive is over the limit of %d files or %zu MiB",
                         UNPACK_MAX_FILES, UNPACK_MAX_BYTES / MIB);
    total->bytes += size;
    return true;
}

static bool write_entry(const Unpacking *unpacking, const char *inner, const void *bytes,
                        size_t len, Err *err)
{
    AUTO_FREE char *path = path_join(unpacking->dir, inner);
    AUTO_FREE char *parent = path_dir(path);
    if (!file_is_dir(parent))
        for (const char *slash = inner; (slash = strchr(slash + 1, '/'));)
            unpacking->total->files++;
    struct stat replaced;
    FileTotal *on_disk = &unpacking->total->on_disk;
    if (lstat(path, &replaced) == 0)
        on_disk->bytes -= (size_t)replaced.st_size;
    else
        on_disk->count++;
    on_disk->bytes += len;
    return dir_make(parent, err) && file_write(path, bytes, len, err);
}

static bool unpack_entry(const Unpacking *unpacking, struct archive_entry *entry, Err *err)
{
    const char *name = str_or(archive_entry_pathname(entry), "");
    bool is_dir = archive_entry_filetype(entry) == AE_IFDIR;
    AUTO_BUF Buf inner = {0};
    if (!inner_path(unpacking, name, &inner, err))
        return false;
    if (archive_entry_hardlink(entry) || (!is_dir && archive_entry_filetype(entry) != AE_IFREG))
        return err_input(err, "the archive holds a link or a special file: %s", name);
    size_t size = (size_t)archive_entry_size(entry);
    if (!count_entry(unpacking->total, size, err))
        return false;
    if (is_dir || inner.len == 0)
        return true;
    AUTO_BUF Buf content = {0};
    if (archive_read_data(unpacking->reader, buf_reserve(&content, size), size) != (la_ssize_t)size)
        return damaged(unpacking->reader, err);
    return write_entry(unpacking, buf_text(&inner), content.data, size, err);
}

static bool unpack_entries(const Unpacking *unpacking, Err *err)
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

static bool unpack(Unpacking unpacking, const void *archive, size_t len, Err *err)
{
    /* Those kinds that can take an archive's place show at its start. */
    AUTO_BUF Buf start = {0};
    buf_add(&start, archive, MIN(len, KIB));
    if (!unreadable_refuse(unreadable_file(buf_text(&start), start.len), "the archive", err))
        return false;
    unpacking.reader = archive_read_new();
    archive_read_support_filter_gzip(unpacking.reader);
    archive_read_support_format_tar(unpacking.reader);
    bool ok = archive_read_open_memory(unpacking.reader, archive, len) == ARCHIVE_OK
                  ? unpack_entries(&unpacking, err)
                  : damaged(unpacking.reader, err);
    archive_read_free(unpacking.reader);
    return ok;
}

bool unpack_archive(const void *archive, size_t len, const char *dir, Unpacked *total, Err *err)
{
    return unpack((Unpacking){.dir = dir, .total = total}, archive, len, err);
}

bool unpack_chart(const void *archive, size_t len, const char *dir, Unpacked *total, Err *err)
{
    AUTO_FREE char *definition = path_join(dir, "Chart.yaml");
    return unpack((Unpacking){.dir = dir, .dropped_folders = 1, .total = total}, archive, len,
                  err) &&
           (file_exists(definition) || err_input(err, "the archive holds no Chart.yaml"));
}

bool unpack_file(const char *name, const void *bytes, size_t len, const char *dir, Unpacked *total,
                 Err *err)
{
    Unpacking unpacking = {.dir = dir, .total = total};
    AUTO_BUF Buf inner = {0};
    if (!inner_path(&unpacking, name, &inner, err) || !count_entry(total, len, err))
        return false;
    return inner.len > 0 ? write_entry(&unpacking, buf_text(&inner), bytes, len, err)
                         : err_input(err, "\"%s\" is not the name of a file", name);
}

size_t unpacked_disk_bytes(const Unpacked *total)
{
    return total->bytes + total->files * DISK_BYTES_PER_FILE;
}
