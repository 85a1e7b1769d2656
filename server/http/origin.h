/* Clients as the limits count them: by IPv4 address or IPv6 network. Each has one of a fixed number
 * of places, so the memory is fixed too, and the rare two that meet in one share a share. */
#pragma once

#include <netinet/in.h>

struct MHD_Connection;

enum { ORIGINS = 4096 };

/* Below ORIGINS. */
unsigned origin_of(const char *address);

/* The address at the other end of the connection. The result points into `text`. */
const char *origin_peer(struct MHD_Connection *connection, char text[INET6_ADDRSTRLEN]);
