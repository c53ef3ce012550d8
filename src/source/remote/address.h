/* A remote's URL: checked, and with its secrets set apart. No I/O. */
#pragma once

#include "source/remote/remote.h"

typedef struct {
    char *url;                 /* without the user and password of http and https */
    char *shown;               /* for errors: also without a query */
    char *origin;              /* "https://host:443", "ssh://host:22"; NULL for other protocols */
    char *username, *password; /* both or neither */
    bool is_token;             /* the password is one */
    bool foreign;              /* not at the source's own origin: none of its credentials apply */
} Address;

/* Errors are ERR_INPUT and do not quote the URL. Free *out in either case. */
typedef bool UrlParser(const char *url, Address *out, Err *err);
/* http and https. */
UrlParser address_parse_web;
/* A URL that the source at home pointed to. It gets home's login only at the same origin. */
bool address_reached_from(const Address *home, UrlParser *parse, const char *url, Address *out,
                          Err *err);
/* Fails if the remote's credentials do not suit the protocol. */
bool address_add_login(Address *address, const Remote *remote, Err *err);
bool address_is_ssh(const Address *address);
void address_free(Address *address);
#define AUTO_ADDRESS CLEANUP(address_free)

/* reference, which may be relative, seen from the folder that base names. A relative one keeps the
 * query of base. NULL if there is no such URL. */
char *url_in_folder(const char *base, const char *reference);
/* Whether url is base or lies below it. */
bool url_is_under(const char *url, const char *base);
bool url_is_web(const char *url);
/* Not empty, and without spaces and control characters. */
bool url_is_well_formed(const char *url, Err *err);
