/* Allocation that cannot fail, and scope-bound cleanup. Running out of memory ends the process:
 * all state lives in the cluster, so that is only a restart. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(format_index, first_arg) __attribute__((format(printf, format_index, first_arg)))
#define CLEANUP(function) __attribute__((cleanup(function)))
#define NEVER_NULL __attribute__((returns_nonnull))
#define UNUSED __attribute__((unused))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define KIB ((size_t)1024)
#define MIB (KIB * KIB)

/* Zeroed memory. */
void *xcalloc(size_t count, size_t size) NEVER_NULL;
void *xreallocarray(void *old, size_t count, size_t size) NEVER_NULL;
#define NEW(type) ((type *)xcalloc(1, sizeof(type)))

/* NULL gives NULL. */
char *xstrdup(const char *text);
char *xstrndup(const char *text, size_t len) NEVER_NULL;
char *xasprintf(const char *format, ...) PRINTF(1, 2) NEVER_NULL;
char *xvasprintf(const char *format, va_list args) PRINTF(1, 0) NEVER_NULL;

void mem_free_indirect(void *pointer_to_pointer);
#define AUTO_FREE CLEANUP(mem_free_indirect)

/* Moves a pointer out of a variable, so that its cleanup does nothing. */
#define TAKE(variable)                                                                             \
    __extension__({                                                                                \
        __typeof__(variable) taken_ = (variable);                                                  \
        (variable) = NULL;                                                                         \
        taken_;                                                                                    \
    })

/* Appends one zeroed element to a malloc'd array and gives its address. Capacity is implied by
 * the count (the next power of two), so an array is just a pointer and a count, both zero at first.
 */
#define ARRAY_PUSH(items, count)                                                                   \
    ((items) = mem_grow((items), (count), sizeof *(items)), &(items)[(count)++])
void *mem_grow(void *items, size_t count, size_t size) NEVER_NULL;
