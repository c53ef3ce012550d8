/* CEL's operators and functions. Private to this module. */
#pragma once

#include "expr/value/value.h"

enum { MOST_ARGUMENTS = 4 };

typedef struct {
    Eval *eval;
    const char *name;
    const Value *args; /* a method's receiver is the first; none is an error */
    size_t count;
} Call;

typedef struct {
    const char *name;
    /* Separated by spaces. Each has a ValueType's letter for each argument, or * for any, and a
     * method's begins with a dot. */
    const char *signatures;
    Value (*run)(const Call *call);
} Function;

/* Each ends with a row that has no name. */
extern const Function core_functions[], conversion_functions[], string_functions[],
    time_functions[];

const Function *function_named(const char *name);
bool function_takes(const Function *function, size_t count, bool is_method);
Value function_call(const Function *function, const Call *call, bool is_method);
/* The error for arguments of the wrong types. */
Value call_mismatch(const Call *call);

Value operator_apply(const Call *call);
/* + and - where one side is a timestamp or a duration. */
Value time_arithmetic(const Call *call);
Value string_format(const Call *call);
