/* A remote's URL: checked, and with its secrets set apart. No I/O. */
#pragma once

#include "source/fetch.h"

typedef struct {
    char *url;                 /* without the user and password of http and https */
    char *shown;               /* for errors: also without a query */
    char *origin;              /* "https://host:443"; NULL for other protocols */
    char *username, *password; /* both or neither */
} Address;

/* Errors are ERR_INPUT and do not quote the URL. Free *out in either case. */
bool address_parse(SourceType type, const char *url, Address *out, Err *err);
void address_free(Address *address);
#define AUTO_ADDRESS CLEANUP(address_free)

/* reference, which may be relative, seen from the folder that base names. A relative one keeps the
 * query of base. NULL if there is no such URL. */
char *url_in_folder(const char *base, const char *reference);
