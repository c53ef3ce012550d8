/* HTTP requests from tasks, over libcurl. Requests of one client share its connections, and one
 * HTTP/2 connection carries many at once. Proxy variables are honoured. */
#pragma once

#include "base/buf.h"
#include "base/err.h"
#include "base/time.h"

typedef struct HttpClient HttpClient;

/* All optional, and borrowed for the request. */
typedef struct {
    const char *ca_pem; /* replaces the system's roots */
    const char *cert_pem, *key_pem;
    const char *server_name; /* to send and verify, in place of the URL's host */
    const char *proxy_url;   /* "" for none, whatever the variables say */
    bool insecure;
} HttpTransport;

/* AWS Signature Version 4. */
typedef struct {
    const char *scope; /* "aws:amz:REGION:SERVICE" */
    const char *key_id, *secret;
} HttpSignature;

typedef struct {
    const char *method;         /* default GET */
    const char *url;            /* http or https only */
    const char *const *headers; /* "Name: value", ending in NULL */
    const char *body;
    size_t body_len;
    const HttpTransport *transport;
    const HttpSignature *signature;
    Millis timeout;        /* for the whole exchange; default 1 minute */
    Millis idle_timeout;   /* between two pieces of the reply; default none */
    size_t limit;          /* of reply bytes held at once; default 64 MiB */
    bool follow_redirects; /* Authorization does not follow to another host */
    bool https_only;       /* also after a redirect */
    bool compressed;       /* ask for gzip */
    /* Streams a 2xx reply: called in the requesting task whenever more has come; it must not wait.
     * It removes what it has used from the front of body, and ends the request by returning false.
     */
    bool (*on_data)(void *context, Buf *body, Err *err);
    void *context;
    bool single_server; /* all of this client's requests go to one server */
    bool fenced; /* it is not sent if io/fence.h has closed while it waited for its connection */
} HttpRequest;

typedef struct {
    int status;
    Buf body;
    Millis retry_after; /* 0 if not given */
    Millis date;        /* the server's clock; 0 if not given */
    char *etag;
    char *challenge; /* WWW-Authenticate */
    char *link;
    char *warnings; /* every Warning header, joined by commas */
    bool unsent;    /* the request failed before the server could have seen it */
    bool resent;    /* it went out more than once, so the server may have acted on it twice */
    bool hopeless;  /* it failed in a way that another try will not mend, as on a bad certificate */
} HttpReply;

HttpClient *http_client_new(void);
/* No request may be under way. */
void http_client_free(HttpClient *client);
/* Fails all requests under way with that cause, and closes every connection. */
void http_client_reset(HttpClient *client, const char *cause);
/* When, by the steady clock, a byte of any reply last came. */
Millis http_client_heard_at(const HttpClient *client);

/* True if a whole reply came, whatever its status. Free *reply in either case. Errors do not
 * repeat the URL, which may hold a password. */
bool http_send(HttpClient *client, const HttpRequest *request, HttpReply *reply, Err *err);
void http_reply_free(HttpReply *reply);
#define AUTO_REPLY CLEANUP(http_reply_free)

/* host is as in a URL. No name is looked up. */
bool http_host_is_loopback(const char *host);
