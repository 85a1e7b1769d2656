#include "http/server.h"

#include <netdb.h>
#include <sched.h>
#include <sys/socket.h>

#include "base/file.h"
#include "base/log.h"
#include "http/descriptors.h"
#include "http/exchange.h"
#include "http/reason.h"

/* For the request line and headers, and as the buffer of a body. The library zeroes it for each
 * request, so more slows them all. 8 KiB of cookies must fit. */
#define CONNECTION_MEMORY (20 * KIB)

struct http_server {
    struct http_settings settings;
    struct exchanges exchanges;
    int socket;
    struct MHD_Daemon *daemon;
};

static void stop(void *object)
{
    struct http_server *server = object;

    /* The library cannot stop while a connection is suspended. */
    thread_pool_stop(server->exchanges.pool);
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    /* The daemon closes the socket, unless it has handed it back. */
    if (!server->daemon || server->exchanges.winding_down)
        file_close(&server->socket);
}

static bool bind_socket(struct http_server *server, const struct addrinfo *address)
{
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char port[NI_MAXSERV];
    int64_t number;

    server->socket = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (server->socket < 0
        || setsockopt(server->socket, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0
        || bind(server->socket, address->ai_addr, address->ai_addrlen) != 0
        || listen(server->socket, SOMAXCONN) != 0
        || getsockname(server->socket, (struct sockaddr *)&bound, &size) != 0
        || getnameinfo((struct sockaddr *)&bound, size, NULL, 0, port, sizeof port, NI_NUMERICSERV)
               != 0
        || !text_to_number(port, &number))
        return false;
    server->settings.port = (int)number;
    return true;
}

static void fit_to_descriptors(struct connection_limits *limits)
{
    descriptors_raise_limit();

    int64_t most = descriptors_shares().connections;
    if (limits->count <= most)
        return;
    limits->count = most;
    log_line("the limit on open files allows only %lld connections; 'ulimit -n' raises it",
             (long long)most);
}

bool http_listen(struct arena *arena, struct http_settings *settings, struct http_server **server,
                 struct error *err)
{
    const char *host = text_replace(arena, text_replace(arena, settings->host, "[", ""), "]", "");
    struct addrinfo *address, hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int problem = getaddrinfo(host, text_format(arena, "%d", settings->port), &hints, &address);

    if (problem)
        return FAIL(err, ERROR_INVALID, "cannot listen on %s: %s", settings->host,
                    gai_strerror(problem));
    fit_to_descriptors(&settings->limits);
    *server = ARENA_NEW(arena, struct http_server);
    **server = (struct http_server){.settings = *settings, .socket = -1};
    (*server)->exchanges.connections =
        connections_watch(arena, settings->limits, settings->tls_key != NULL);
    (*server)->exchanges.pool = thread_pool_new(arena);
    arena_defer(arena, stop, *server);

    bool bound = bind_socket(*server, address)
                 || FAIL_ERRNO(err, "cannot listen on %s:%d (--listen sets another address)",
                               settings->host, settings->port);
    freeaddrinfo(address);
    settings->port = (*server)->settings.port;
    return bound;
}

static size_t keep_escaped(void *context, struct MHD_Connection *connection, char *text)
{
    (void)context, (void)connection;
    return strlen(text);
}

int http_cores(int fewest, int most)
{
    cpu_set_t cores;
    int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : most;

    return count < fewest ? fewest : count > most ? most : count;
}

bool http_serve(struct http_server *server, struct http_handler handler, struct error *err)
{
    const char *certificate = server->settings.tls_certificate;
    unsigned flags = MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME | MHD_USE_TURBO
                     | (certificate ? MHD_USE_TLS : 0);
    struct MHD_OptionItem tls[] = {
        {certificate ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, (void *)certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)server->settings.tls_key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"},
        {MHD_OPTION_END, 0, NULL},
    };

    if (!reason_is_used())
        log_line("this libmicrohttpd keeps its own reason phrases, so twine shows why an upload "
                 "was refused only with --verbose");
    server->exchanges.handler = handler;
    /* clang-format off */
    server->daemon = MHD_start_daemon(flags, 0, NULL, NULL, exchange_step, &server->exchanges,
        MHD_OPTION_LISTEN_SOCKET, server->socket,
        MHD_OPTION_NOTIFY_COMPLETED, exchange_end, &server->exchanges,
        MHD_OPTION_NOTIFY_CONNECTION, exchange_note_connection, &server->exchanges,
        MHD_OPTION_UNESCAPE_CALLBACK, keep_escaped, NULL,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)server->settings.limits.count + CONNECTIONS_SPARE,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY,
        MHD_OPTION_THREAD_POOL_SIZE, (unsigned)http_cores(2, 32),
        MHD_OPTION_THREAD_STACK_SIZE, MIB,
        MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1,
        MHD_OPTION_ARRAY, tls,
        MHD_OPTION_END);
    /* clang-format on */
    return server->daemon
           || FAIL(err, ERROR_INTERNAL, "cannot start the server%s",
                   certificate ? "; check that --tls-cert and --tls-key are a matching pair in PEM"
                               : "");
}

int64_t http_connection_count(const struct http_server *server)
{
    return connections_count(server->exchanges.connections);
}

void http_wind_down(struct http_server *server)
{
    server->exchanges.winding_down = true;
    shutdown(MHD_quiesce_daemon(server->daemon), SHUT_RDWR);
}

bool http_is_busy(const struct http_server *server)
{
    return connections_are_busy(server->exchanges.connections);
}
