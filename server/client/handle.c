#include "client/handle.h"
#include "base/macros.h"

#include <stdlib.h>
#include <unistd.h>

/* A program that was built on Debian looks only where Debian keeps them. */
static const char *find_authorities(void)
{
    static const char *const usual[] = {"/etc/ssl/certs/ca-certificates.crt",
                                        "/etc/pki/tls/certs/ca-bundle.crt",
                                        "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};
    const char *given = getenv("SSL_CERT_FILE");

    EACH_OF(path, usual)
        if (!given && access(*path, R_OK) == 0)
            return *path;
    return given;
}

void handle_aim(CURL *handle, const char *url, long connect_seconds)
{
    const char *authorities = find_authorities();

    curl_easy_setopt(handle, CURLOPT_URL, url);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "wheelyard");
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, connect_seconds);
    if (authorities)
        curl_easy_setopt(handle, CURLOPT_CAINFO, authorities);
}
