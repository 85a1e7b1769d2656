/* libmicrohttpd's callbacks, which take one request through an http_handler. Each is given a
 * struct exchanges. */
#pragma once

#include <microhttpd.h>

#include "http/server.h"
#include "http/thread_pool.h"

struct exchanges {
    struct http_handler handler;
    struct connections *connections;
    struct thread_pool *pool;
    _Atomic bool winding_down;
};

void exchange_note_connection(void *exchanges, struct MHD_Connection *connection, void **peer,
                              enum MHD_ConnectionNotificationCode event);

enum MHD_Result exchange_step(void *exchanges, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *bytes,
                              size_t *size, void **state);

void exchange_end(void *exchanges, struct MHD_Connection *connection, void **state,
                  enum MHD_RequestTerminationCode code);
