/* Who may read the dashboard. A one-time token is traded for the session's key, which the page
 * keeps in its origin's storage. A cookie would also be sent to every other port of this machine.
 */
#pragma once

#include "base/err.h"

enum { DASHBOARD_SECRET_DIGITS = 64 };

typedef struct {
    char token[DASHBOARD_SECRET_DIGITS + 1], key[DASHBOARD_SECRET_DIGITS + 1];
} DashboardAccess;

void dashboard_access_init(DashboardAccess *access);
/* Both take an Authorization header, or NULL. A token that is accepted is replaced by a new one. */
bool dashboard_access_redeem(DashboardAccess *access, const char *authorization);
bool dashboard_access_admits(const DashboardAccess *access, const char *authorization);

/* Whether the Host header names loopback, so that no site's own name can be pointed here, and the
 * Origin, if there is one, is that same host. Any port will do, for the sake of tunnels. */
bool dashboard_request_is_local(const char *host, const char *origin);

/* Each is NULL if absent. */
typedef struct {
    const char *host, *origin, *fetch_site, *page_mark;
} SiteHeaders;

/* Whether it comes from one of the dashboard's own pages. Another site can make a browser send the
 * proxy's cookie, but no header of its own choice. */
bool dashboard_request_is_own(const SiteHeaders *headers);
