/* The listening server. */
#pragma once

#include "http/connections.h"
#include "http/request.h"

struct http_handler {
    /* These may block, and fail by filling request->err. */
    bool (*admit)(void *context, struct request *request);  /* before the body; sets its limit */
    bool (*answer)(void *context, struct request *request); /* after the body */
    /* After such a failure. For a request without a body, it must not block. */
    void (*refuse)(void *context, struct request *request);

    /* These must not block. */
    bool (*answer_at_once)(void *context, struct request *request); /* tried before those two */
    void (*finish)(void *context, struct request *request); /* when it is sent or given up */
    void *context;
};

struct http_server;

struct http_settings {
    const char *host;                      /* a name or an address, IPv6 in brackets */
    int port;                              /* 0 picks a free one */
    const char *tls_certificate, *tls_key; /* PEM text, or NULL */
    struct connection_limits limits;
};

/* Opens the socket and sets settings->port, without answering yet. The arena owns the server:
 * releasing it stops the server. */
MUST_CHECK bool http_listen(struct arena *arena, struct http_settings *settings,
                            struct http_server **server, struct error *err);

MUST_CHECK bool http_serve(struct http_server *server, struct http_handler handler,
                           struct error *err);

/* How many the process may use, within these bounds. */
int http_cores(int fewest, int most);

int64_t http_connection_count(const struct http_server *server);

/* Refuses new connections, and closes each open one after its next answer. */
void http_wind_down(struct http_server *server);

/* Is any request still being received, worked on or answered? */
bool http_is_busy(const struct http_server *server);
