#include "routes/metrics.h"

#include <inttypes.h>

enum { STATUSES = 600 };

static const double bucket_seconds[] = {0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 600};

struct route_figures {
    _Atomic uint64_t bytes, microseconds;
    _Atomic uint64_t buckets[COUNT_OF(bucket_seconds) + 1];
    _Atomic uint64_t statuses[STATUSES];
};

struct metrics {
    struct route_table routes;
    struct route_figures *items; /* one for each route, then one for requests that found none */
    size_t count;
};

struct metrics *metrics_new(struct arena *arena, struct route_table routes)
{
    struct metrics *metrics = ARENA_NEW(arena, struct metrics);

    metrics->routes = routes;
    metrics->count = routes.count + 1;
    metrics->items = arena_alloc(arena, metrics->count * sizeof(struct route_figures));
    return metrics;
}

void metrics_count(struct metrics *metrics, const struct call *call)
{
    struct route_figures *figures =
        &metrics->items[call->route ? (size_t)(call->route - metrics->routes.items)
                                    : metrics->routes.count];
    struct request_outcome outcome = request_outcome(call->request);
    size_t bucket = 0;

    while (bucket < COUNT_OF(bucket_seconds)
           && (double)outcome.microseconds > bucket_seconds[bucket] * 1e6)
        bucket++;
    figures->statuses[outcome.status % STATUSES]++;
    figures->buckets[bucket]++;
    figures->microseconds += (uint64_t)outcome.microseconds;
    figures->bytes += outcome.bytes;
}

static void write_head(struct buffer *out, const char *name, const char *type, const char *help)
{
    buffer_format(out, "# HELP wheelyard_%s %s\n# TYPE wheelyard_%s %s\n", name, help, name, type);
}

void metrics_write_value(struct buffer *out, const char *name, const char *help, uint64_t value)
{
    write_head(out, name, text_ends(name, "_total") ? "counter" : "gauge", help);
    buffer_format(out, "wheelyard_%s %" PRIu64 "\n", name, value);
}

static void write_statuses(struct buffer *out, const char *labels,
                           const struct route_figures *figures)
{
    for (int status = 0; status < STATUSES; status++)
        if (figures->statuses[status])
            buffer_format(out, "wheelyard_requests_total{%s,status=\"%d\"} %" PRIu64 "\n", labels,
                          status, figures->statuses[status]);
}

static void write_bytes(struct buffer *out, const char *labels, const struct route_figures *figures)
{
    buffer_format(out, "wheelyard_response_bytes_total{%s} %" PRIu64 "\n", labels, figures->bytes);
}

static void write_durations(struct buffer *out, const char *labels,
                            const struct route_figures *figures)
{
    static const char name[] = "wheelyard_request_duration_seconds";
    uint64_t count = 0;

    for (size_t i = 0; i < COUNT_OF(figures->buckets); i++) {
        count += figures->buckets[i];
        buffer_format(out, "%s_bucket{%s,le=\"%s\"} %" PRIu64 "\n", name, labels,
                      i < COUNT_OF(bucket_seconds)
                          ? text_format(out->arena, "%g", bucket_seconds[i])
                          : "+Inf",
                      count);
    }
    buffer_format(out, "%s_sum{%s} %.6f\n", name, labels, (double)figures->microseconds / 1e6);
    buffer_format(out, "%s_count{%s} %" PRIu64 "\n", name, labels, count);
}

static void write_used_routes(const struct metrics *metrics, struct buffer *out,
                              void (*write)(struct buffer *, const char *labels,
                                            const struct route_figures *))
{
    static const struct route no_route = {.method = "other", .pattern = "other"};

    for (size_t i = 0; i < metrics->count; i++) {
        const struct route *route =
            i < metrics->routes.count ? &metrics->routes.items[i] : &no_route;
        if (metrics->items[i].microseconds)
            write(out,
                  text_format(out->arena, "method=\"%s\",route=\"%s\"", route->method,
                              route->pattern),
                  &metrics->items[i]);
    }
}

void metrics_write_requests(const struct metrics *metrics, struct buffer *out)
{
    write_head(out, "requests_total", "counter", "Requests that have ended.");
    write_used_routes(metrics, out, write_statuses);
    write_head(out, "response_bytes_total", "counter", "Sizes of the bodies that were offered.");
    write_used_routes(metrics, out, write_bytes);
    write_head(out, "request_duration_seconds", "histogram",
               "From a request's headers to its answer's end.");
    write_used_routes(metrics, out, write_durations);
}
