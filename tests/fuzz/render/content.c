/* The input is a path in a chart, a fleet.yaml, an archive, the title of an OCI layer, a
 * kustomization and a file of helm's output at once. */
#include "io/file.h"
#include "render/helm/output.h"
#include "render/kustomize/stage.h"
#include "source/files/fleet_settings.h"
#include "source/files/unpack.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_as_text(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    chart_path_is_crd(text);
    AUTO_BUF Buf bytes = {0};
    buf_add(&bytes, data, size);
    fleet_text_classify(&bytes);
}

static void read_as_files(const uint8_t *data, size_t size, const char *dir)
{
    AUTO_FREE char *title = xstrndup((const char *)data, MIN(size, 100));
    Err err;
    unpack_archive(data, size, dir, &(Unpacked){0}, &err);
    unpack_file(title, "", 0, dir, &(Unpacked){0}, &err);
    AUTO_NODE Node node = {0};
    AUTO_STAGE Stage stage = {0};
    if (unpack_file("kustomization.yaml", data, size, dir, &(Unpacked){0}, &err) &&
        node_find(dir, ".", &node, &err))
        stage_fill(&(Kustomization){.dir = &node}, &stage, &err);
    AUTO_RENDER Render render = {0};
    helm_output_read(dir, &render, &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_as_text(data, size);
    Err err;
    AUTO_FREE char *outer = dir_make_temp(NULL, &err);
    AUTO_FREE char *inner = outer ? dir_make_temp(outer, &err) : NULL;
    if (!inner)
        abort();
    read_as_files(data, size, inner);
    AUTO_STRLIST StrList names = {0};
    if (!dir_list(outer, &names, &err) || names.count != 1)
        abort();
    dir_remove(outer);
    return 0;
}
