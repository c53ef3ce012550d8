/* Errors are values that the caller owns. Each layer adds what it alone knows:
 * "web.yaml:12: Service web: spec.ports: not a list". */
#pragma once

#include "base/mem.h"

enum { MESSAGE_SIZE = 1024 };

typedef enum {
    ERR_FAILED,    /* may go away on another try */
    ERR_INPUT,     /* bad usage or input: the same input fails again */
    ERR_CANCELLED, /* the task was told to stop */
} ErrKind;

typedef struct {
    ErrKind kind;
    char text[MESSAGE_SIZE];
    int status;  /* the HTTP status with which a server refused; otherwise 0 */
    bool absent; /* the program that was to run, or the API that was asked, does not exist */
} Err;

/* All return false, for `return err_set(...)`. Arguments may point into err->text. */
bool err_set(Err *err, const char *format, ...) PRINTF(2, 3);
bool err_input(Err *err, const char *format, ...) PRINTF(2, 3);
bool err_cancelled(Err *err);
/* Prepends "context: " and keeps the kind. */
bool err_wrap(Err *err, const char *format, ...) PRINTF(2, 3);

/* Formats into a fixed message. One that is too long ends in "...", and it is always UTF-8. */
void message_vformat(char out[MESSAGE_SIZE], const char *format, va_list args) PRINTF(2, 0);
void message_format(char out[MESSAGE_SIZE], const char *format, ...) PRINTF(2, 3);
