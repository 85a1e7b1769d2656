#include "client/handle.h"

#include <stdlib.h>

void handle_aim(CURL *handle, const char *url, long connect_seconds)
{
    const char *authorities = getenv("SSL_CERT_FILE");

    curl_easy_setopt(handle, CURLOPT_URL, url);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "wheelyard");
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, connect_seconds);
    if (authorities)
        curl_easy_setopt(handle, CURLOPT_CAINFO, authorities);
}
