/* Refuses a new render that holds ciphertext or a Git LFS pointer. It judges the objects and not
 * the files, so a file that is not used does no harm. The files are read only to name the cause. */
#pragma once

#include "manifest/render.h"
#include "source/files/tree.h"

/* The files that a renderer may have read. Zero is empty. */
typedef struct {
    StrList real, shown;
} InputFiles;

void input_files_add(InputFiles *files, const Node *file);
void input_files_free(InputFiles *files);
#define AUTO_INPUT_FILES CLEANUP(input_files_free)

/* Finds what it can; a fault in the files is the renderer's to report. */
typedef void InputFilesFn(const void *source, InputFiles *out);

/* Call it after a renderer, with its result. If that failed because of such a file, *err is made to
 * say so. list may be NULL where an object's place is its file. */
bool render_check_readable(bool rendered, Render *render, InputFilesFn *list, const void *source,
                           Err *err);
/* The same for the chart that helm was given. Its values.yaml files are checked too, as a template
 * may take ciphertext for `true` and print none of it. */
bool chart_check_readable(bool rendered, Render *render, const Node *chart, Err *err);
