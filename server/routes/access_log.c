/* One line on standard output for each request. */
#include <inttypes.h>
#include <stdio.h>

#include "base/date.h"
#include "base/log.h"
#include "routes/handlers.h"

/* pip goes on to describe its whole machine. */
static const char *agent_of(struct request *request)
{
    const char *agent = request_header(request, "User-Agent");
    size_t size = agent ? strspn(agent, ALPHANUMERIC "/.-_+") : 0;

    return size ? text_slice(&request->arena, agent, size) : "-";
}

/* The query is left out, since it may hold pasted text. What a client sent is percent-encoded, so
 * that it cannot add a field or a line. */
void access_log_write(const struct call *call)
{
    struct request *request = call->request;
    struct arena *arena = &request->arena;
    struct request_outcome outcome = request_outcome(request);
    const char *time = date_now(arena), *client = request_client(request, call->site->proxies),
               *method = url_encode(arena, request->method), *path = request_path(request),
               *agent = agent_of(request);
    int64_t token = call->op.actor.token;
    double seconds = (double)outcome.microseconds / 1e6;
    char *line;

    if (call->site->access_log == ACCESS_LOG_JSON)
        line = json_to_text(arena,
                            json_make(arena, "{ss ss so ss ss si sI sf ss}", "time", time, "client",
                                      client, "token", token ? json_integer(token) : json_null(),
                                      "method", method, "path", path, "status", (int)outcome.status,
                                      "bytes", (json_int_t)outcome.bytes, "seconds", seconds,
                                      "agent", agent),
                            JSON_COMPACT | JSON_REAL_PRECISION(9));
    else
        line = text_format(arena, "%s %s %s %s %s %u %" PRIu64 " %.6f %s", time, client,
                           token ? text_format(arena, "%" PRId64, token) : "-", method, path,
                           outcome.status, outcome.bytes, seconds, agent);
    log_hide_tokens(line);
    printf("%s\n", line);
    fflush(stdout);
}
