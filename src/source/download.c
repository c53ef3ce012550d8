#include "source/download.h"

#include "base/codec.h"
#include "io/file.h"

#include <curl/curl.h>

char *download_roots(const char *ca_pem)
{
    Buf roots = {0};
    buf_addf(&roots, "%s\n", ca_pem);
    const char *system =
        str_or(getenv("SSL_CERT_FILE"), curl_version_info(CURLVERSION_NOW)->cainfo);
    Err none_installed;
    if (system)
        file_read(system, 16 * MIB, &roots, &none_installed);
    return buf_take(&roots);
}

void download_add_basic_login(StrList *headers, const Address *address)
{
    if (!address->username)
        return;
    AUTO_FREE char *pair = xasprintf("%s:%s", address->username, address->password);
    AUTO_BUF Buf encoded = {0};
    base64_encode(pair, strlen(pair), &encoded);
    strlist_addf(headers, "Authorization: Basic %s", buf_text(&encoded));
}

void download_add_login(StrList *headers, const Address *address)
{
    if (address->is_token)
        strlist_addf(headers, "Authorization: Bearer %s", address->password);
    else
        download_add_basic_login(headers, address);
}

bool download(const FetchJob *job, const Address *address, HttpRequest request, HttpReply *reply,
              Err *err)
{
    HttpTransport transport = {.ca_pem = job->roots,
                               .insecure = job->remote->insecure && !address->foreign};
    request.transport = &transport;
    request.timeout = 5 * MINUTE;
    request.idle_timeout = MINUTE;
    request.follow_redirects = true;
    return http_send(job->http, &request, reply, err);
}

bool download_succeeded(const HttpReply *reply, Err *err)
{
    if (reply->status == STATUS_OK)
        return true;
    err_set(err, "the server answered %d", reply->status);
    err->status = reply->status;
    return false;
}
