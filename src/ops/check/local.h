/* The keys and variables that a command line gives to local content. */
#pragma once

#include "render/content.h"
#include "render/inputs/decryption.h"
#include "render/inputs/variables.h"

typedef struct {
    bool decrypt, allow_unset;
    StrList substitute;      /* NAME=VALUE */
    StrList substitute_from; /* files of ConfigMaps and Secrets */
} LocalFlags;

/* Zero is empty. It must not move once it is open. */
typedef struct {
    Redactor secrets;
    Decryption *decryption;
    Variables *variables;
} LocalInputs;

/* Lends them to content. Close *out in either case. */
bool local_inputs_open(const LocalFlags *flags, LocalInputs *out, Content *content, Err *err);
void local_inputs_close(LocalInputs *inputs);
#define AUTO_LOCAL_INPUTS CLEANUP(local_inputs_close)

/* Appends a chart's layers of values: those files, and then the values in content's settings. */
bool local_values_read(const StrList *files, const Content *content, json_t *values, Err *err);
