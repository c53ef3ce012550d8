/* An HttpClient is a libcurl multi handle on the event loop. Private to http.c. */
#pragma once

#include "io/http.h"
#include "io/task.h"

#include <curl/curl.h>

typedef struct Transfer {
    LIST_ENTRY(Transfer) link;
    CURL *easy;
    Signal progress;
    bool done;
    CURLcode result;
    char error[CURL_ERROR_SIZE];
    size_t buffer_size;
    bool single_server, fenced; /* see HttpRequest */
    HttpClient *client;
    bool turned_away, parked; /* while another transfer connects */
    unsigned sends; /* libcurl sends again by itself when a reused connection closes unanswered */
} Transfer;

/* When it is over, done and result are set and progress is notified. */
void pool_start(HttpClient *client, Transfer *transfer);
/* Takes it out of the pool, whether it is over or not. */
void pool_finish(HttpClient *client, Transfer *transfer, CURLcode result);
/* The write callback must tell of each piece. */
void pool_note_body(Transfer *transfer, size_t len);
void pool_note_heard(HttpClient *client);
