/* libmicrohttpd has no way to set a reason phrase. It asks its own two public functions for it,
 * through the dynamic linker, so defining them here replaces them. It asks right after a response
 * is queued, on the same thread, so a thread-local phrase is that response's. */
#include "http/reason.h"

#include <dlfcn.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sys/socket.h>

#include "base/file.h"
#include "http/request.h"

static _Thread_local char custom_phrase[512];
static _Thread_local unsigned custom_status;
static const char *(*library_phrase_for)(unsigned);

void reason_set(unsigned status, const char *phrase)
{
    size_t size = 0;

    for (; phrase && phrase[size] && size + 1 < sizeof custom_phrase; size++)
        custom_phrase[size] =
            (char)(phrase[size] >= ' ' && phrase[size] <= '~' ? phrase[size] : '?');
    custom_phrase[size] = '\0';
    custom_status = size ? status : 0;
}

static void find_library_function(void)
{
    library_phrase_for = (const char *(*)(unsigned))dlsym(RTLD_NEXT, "MHD_get_reason_phrase_for");
}

const char *http_status_title(unsigned status)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, find_library_function);
    return library_phrase_for ? library_phrase_for(status) : "Status";
}

const char *MHD_get_reason_phrase_for(unsigned int code)
{
    return code == custom_status ? custom_phrase : http_status_title(code);
}

size_t MHD_get_reason_phrase_len_for(unsigned int code)
{
    return strlen(MHD_get_reason_phrase_for(code));
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the library sets the signature. */
static enum MHD_Result answer_trial(void *phrase, struct MHD_Connection *connection,
                                    const char *path, const char *method, const char *version,
                                    const char *bytes, size_t *size, void **state)
{
    struct MHD_Response *reply = MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT);

    (void)path, (void)method, (void)version, (void)bytes, (void)size, (void)state;
    reason_set(MHD_HTTP_CONFLICT, phrase);
    enum MHD_Result queued = MHD_queue_response(connection, MHD_HTTP_CONFLICT, reply);
    MHD_destroy_response(reply);
    return queued;
}

/* Asks a server of its own, over a pair of sockets. */
bool reason_is_used(void)
{
    static char phrase[] = "Ours", request[] = "GET / HTTP/1.0\r\n\r\n";
    char answer[256] = "";
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) != 0)
        return false;

    AUTO_FD int client = ends[0];
    struct MHD_Daemon *daemon = MHD_start_daemon(MHD_USE_NO_LISTEN_SOCKET, 0, NULL, NULL,
                                                 answer_trial, phrase, MHD_OPTION_END);
    if (!daemon) {
        file_close(&ends[1]);
        return false;
    }
    send(client, request, strlen(request), MSG_NOSIGNAL);
    MHD_add_connection(daemon, ends[1],
                       (struct sockaddr *)&(struct sockaddr_in){.sin_family = AF_INET},
                       sizeof(struct sockaddr_in));
    for (int turn = 0; turn < 10 && recv(client, answer, sizeof answer - 1, 0) < 0; turn++)
        MHD_run(daemon);
    MHD_stop_daemon(daemon);
    reason_set(0, NULL);
    return strstr(answer, phrase) != NULL;
}
