/* What monitoring asks. */
#include <unistd.h>

#include "base/file.h"
#include "registry/manage/upstreams.h"
#include "registry/upstream/cache.h"
#include "registry/upstream/fetch_jobs.h"
#include "routes/handlers.h"
#include "routes/metrics.h"
#include "routes/page_cache.h"

bool status_health_get(struct call *call)
{
    const char *writer = call->site->writer;
    json_t *answer =
        json_make(call->op.arena, "{ss ss}", "status", "ok", "role", writer ? "replica" : "writer");
    struct upstreams_health upstreams;
    int64_t age;

    bool was_read =
        registry_catalog_age(&call->op, &age) && upstreams_health(&call->op, &upstreams);
    if (!registry_check_sound(&call->op) || !was_read)
        return false;
    if (writer) {
        json_put_text(answer, "writer", writer);
        json_put(answer, "catalog_age_seconds", json_integer(age));
    }
    if (upstreams.active)
        json_put_pack(answer, "upstreams", "{sI sI sb}", "count", (json_int_t)upstreams.active,
                      "failing", (json_int_t)upstreams.failing, "offline",
                      call->site->registry->is_offline);
    return call_json(call, answer);
}

static uint64_t resident_bytes(struct arena *arena)
{
    struct buffer text = {.arena = arena};
    AUTO_FD int fd = -1;
    struct error ignored;
    uint64_t size;
    int64_t pages;

    if (!file_open("/proc/self/statm", &fd, &size, &ignored)
        || !file_read_rest(fd, KIB, &text, &ignored))
        return 0;
    struct strings fields = text_split(arena, buffer_text(&text), " ");
    return fields.count > 1 && text_to_number(fields.items[1], &pages)
               ? (uint64_t)(pages * getpagesize())
               : 0;
}

static bool write_upstreams(struct op *op, struct buffer *out)
{
    struct fetch_jobs *jobs = op->registry->jobs;
    struct fetcher_figures fetched = fetcher_figures(fetch_jobs_fetcher(jobs));
    struct upstreams_health health;
    uint64_t cached_bytes;

    if (!upstreams_health(op, &health) || !cache_measure(op, &cached_bytes))
        return false;
    metrics_write_value(out, "upstreams", "Upstreams that are asked.", (uint64_t)health.active);
    metrics_write_value(out, "upstreams_failing", "Those whose last page failed.",
                        (uint64_t)health.failing);
    metrics_write_value(out, "upstream_requests_total", "Requests to upstreams.", fetched.requests);
    metrics_write_value(out, "upstream_failures_total", "Those with no whole answer, or a 5xx.",
                        fetched.failures);
    metrics_write_value(out, "upstream_bytes_total", "What upstreams have sent.", fetched.bytes);
    metrics_write_value(out, "upstream_transfers", "Files that are arriving from upstreams.",
                        (uint64_t)fetch_jobs_running(jobs, JOB_FILE));
    metrics_write_value(out, "upstream_cache_bytes", "What counts towards --cache-size.",
                        cached_bytes);
    return true;
}

bool status_metrics_get(struct call *call)
{
    const struct site *site = call->site;
    struct page_cache_figures pages = page_cache_figures(site->pages);
    struct buffer out = {.arena = call->op.arena};
    int64_t age;

    if (!registry_catalog_age(&call->op, &age))
        return false;
    buffer_add(&out, "# HELP wheelyard_build_info The version that is running.\n"
                     "# TYPE wheelyard_build_info gauge\n"
                     "wheelyard_build_info{version=\"" WHEELYARD_VERSION "\"} 1\n");
    metrics_write_value(&out, "connections", "Open connections.",
                        (uint64_t)http_connection_count(site->server));
    metrics_write_value(&out, "uploads_in_progress", "Uploads being received or stored.",
                        (uint64_t)*site->uploads);
    metrics_write_value(&out, "page_cache_hits_total", "Pages served from the cache.", pages.hits);
    metrics_write_value(&out, "page_cache_misses_total", "Pages that had to be made.",
                        pages.misses);
    metrics_write_value(&out, "page_cache_bytes", "What the cached pages take.", pages.bytes);
    metrics_write_value(&out, "catalog_age_seconds",
                        "Time since the catalog's last change or heartbeat.", (uint64_t)age);
    metrics_write_value(&out, "resident_memory_bytes", "The server's memory, without its children.",
                        resident_bytes(out.arena));
    if (!write_upstreams(&call->op, &out))
        return false;
    metrics_write_requests(site->metrics, &out);
    response_header(call->request, "Cache-Control", "no-store");
    response_text(call->request, "text/plain; version=0.0.4; charset=utf-8", buffer_text(&out));
    return true;
}
