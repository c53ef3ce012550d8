/* What a command line says, and the flags that fill it in. */
#pragma once

#include "base/time.h"
#include "kube/config.h"

/* The value of a FLAG_TIME. */
typedef struct {
    bool given;
    Millis time;
} Moment;

Millis moment_or_now(Moment moment);

/* What any command line may say. A command with flags of its own has an `Options` struct that
 * begins with this. Strings point into argv. */
typedef struct {
    KubeFlags kube;
    Millis timeout;
    const char *output;
    const char *name;
    const char *kind_and_name; /* the whole of KIND/NAME, where that was given */
    StrList words;             /* the arguments of a command with NAME_WORDS */
    StrList given;             /* the names of the flags that were typed */
} Args;

bool args_given(const Args *args, const char *flag);
bool args_want_json(const Args *args);

enum { LARGEST_COUNT = 100 };

typedef enum {
    FLAG_BOOL,
    FLAG_TEXT,
    FLAG_CHOICE, /* text that is one of the words of Flag.value, which "|" separates */
    FLAG_DURATION,
    FLAG_TIME,
    FLAG_COUNT,   /* from 1 to LARGEST_COUNT */
    FLAG_INTEGER, /* any int64_t */
    FLAG_LIST,    /* may be repeated */
    FLAG_PATHS,   /* a list that also takes the words after it, as a shell glob gives them */
} FlagType;

/* Flags may come before the command, so those that share a name or a letter must agree on whether
 * they take a value. Only a command that stands in for another program is free of this. */
typedef struct {
    const char *name;
    char letter;
    FlagType type;
    size_t offset;     /* in the struct that its table fills */
    const char *value; /* its name in help */
    const char *help;
    const char *preset; /* the default, as it would be typed */
} Flag;

#define ARG(member) offsetof(Args, member)
#define OPTION(member) offsetof(Options, member)
/* The offset of a flag whose value is checked and then dropped. Not for lists. */
#define NOWHERE SIZE_MAX

/* A table of flags ends with a zero row. These two belong to every command. */
extern const Flag common_flags[], connection_flags[];

/* group is the struct that the flag's table fills. */
bool flag_store(const Flag *flag, const char *value, void *group, Err *err);
/* NULL unless the flag fills a list. */
StrList *flag_list(const Flag *flag, void *group);
