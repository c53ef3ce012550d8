/* A chart's values, from their layers to what helm is given. */
#pragma once

#include "render/common/renderer.h"
#include "source/files/ignore.h"

/* Zero is empty. */
typedef struct {
    Buf document; /* all layers as one */
    /* NAME=NUMBER for --set. From a document helm takes every number for a float, and a template
     * would print 20240101 as 2.0240101e+07. */
    StrList integers;
    Buf defaults; /* in place of the chart's values.yaml, unless it is empty */
} HelmValues;

/* From content->values and defaultValuesFiles. ignore may be NULL. Free *out in either case. */
bool helm_values_read(const Content *content, Ignore *ignore, HelmValues *out, Err *err);
void helm_values_free(HelmValues *values);
#define AUTO_HELM_VALUES CLEANUP(helm_values_free)
