#include "http/origin.h"

#include <arpa/inet.h>
#include <microhttpd.h>

#include "base/text.h"

unsigned origin_of(const char *address)
{
    union {
        struct in6_addr whole;
        uint64_t network;
    } parsed = {0};

    if (inet_pton(AF_INET6, address, &parsed) != 1)
        inet_pton(AF_INET, address, &parsed);
    else if (IN6_IS_ADDR_V4MAPPED(&parsed.whole))
        parsed.network = parsed.whole.s6_addr32[3];
    /* A prime keeps neighbouring addresses apart. */
    return (unsigned)(parsed.network % (ORIGINS - 3));
}

const char *origin_peer(struct MHD_Connection *connection, char text[INET6_ADDRSTRLEN])
{
    const struct sockaddr *peer =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;

    inet_ntop(peer->sa_family,
              peer->sa_family == AF_INET
                  ? (const void *)&((const struct sockaddr_in *)peer)->sin_addr
                  : (const void *)&((const struct sockaddr_in6 *)peer)->sin6_addr,
              text, INET6_ADDRSTRLEN);
    /* An IPv4 client of an IPv6 socket. */
    return text_starts(text, "::ffff:") ? text_after(text, "::ffff:") : text;
}
