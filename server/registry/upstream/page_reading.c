#include "registry/upstream/page_reading.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#include "base/log.h"
#include "blob/blob.h"
#include "registry/core/owner.h"

#define SIMPLE_TYPES                                                                               \
    "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, "             \
    "text/html;q=0.1"
#define LARGE (4 * MIB)

enum {
    USUAL_SECONDS = 60,
    LONGEST_SECONDS = 600,
    MISSING_SECONDS = 5,
    GITHUB_SECONDS = 900,
    MAX_GITHUB_PAGES = 400
};

static bool is_github(const struct page_reading *reading)
{
    return text_equal(reading->contact.upstream.kind, "github");
}

static int64_t lifetime_of(const struct page_reading *reading, const struct fetched *fetched)
{
    const char *control = pairs_get(fetched->headers, "cache-control"),
               *age = control ? strstr(control, "max-age=") : NULL;

    /* Without a token, GitHub allows 60 requests an hour, and counts even a 304. */
    if (is_github(reading))
        return GITHUB_SECONDS;
    if (control && (strstr(control, "no-store") || strstr(control, "no-cache")))
        return 0;
    int64_t seconds = age                     ? strtoll(text_after(age, "max-age="), NULL, 10)
                      : fetched->status < 400 ? USUAL_SECONDS
                                              : MISSING_SECONDS;
    return seconds < 0 ? 0 : seconds < LONGEST_SECONDS ? seconds : LONGEST_SECONDS;
}

static bool parse(struct page_reading *reading, int fd, const struct fetched *fetched,
                  struct listing *listing)
{
    const char *type = pairs_get(fetched->headers, "content-type");
    struct error *err = reading->contact.op->err;
    size_t size = file_size(fd);
    char *bytes = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : "";

    if (bytes == MAP_FAILED)
        return FAIL_ERRNO(err, "cannot read a page");
    if (reading->bytes <= LARGE && reading->bytes + size > LARGE)
        errand_take_turn(reading->errand, TURN_LARGE_PAGE, reading->contact.op->arena);
    reading->bytes += size;
    bool was_read =
        is_github(reading)
            ? listing_read_releases(listing, bytes, size, reading->contact.upstream.is_private, err)
        : type && strstr(type, "json") ? listing_read_json(listing, bytes, size, err)
                                       : listing_read_html(listing, bytes, size, err);
    /* Where the connection's end is the body's, only the page can tell that it is whole. */
    if (was_read && fetched->size < 0 && !pairs_get(fetched->headers, "transfer-encoding")
        && memmem(bytes, size, "<html", 5) && !memmem(bytes, size, "</html", 6))
        was_read = listing_check(listing, false, "HTML", err);
    if (size)
        munmap(bytes, size);
    return was_read || contact_blame(&reading->contact);
}

static void add_arrivals(struct page_reading *reading, const struct listing *listing,
                         const char *url, unsigned place)
{
    const struct contact *contact = &reading->contact;
    const char *project = reading->errand->order.project,
               *base = listing->base ? link_resolve(listing->arena, url, listing->base) : NULL;
    size_t refused = 0;

    EACH(listed, *listing) {
        AUTO_ARENA struct arena scratch = {0};
        struct arrival arrival = {*listed, .place = place};
        const char *link = arrival.listed.link =
            link_resolve(listing->arena, base ? base : url, listed->link);
        const char *name =
            listed->filename
                ? listed->filename
                : url_decode(&scratch,
                             text_base_name(url_path_of(&scratch, link ? link : listed->link)));
        if (!name
            || !filename_parse(listing->arena, text_copy(listing->arena, name), &arrival.name,
                               &(struct error){0})
            || (*project && !text_equal(arrival.name.project, project)))
            continue;
        if (link && link_may_lead_to(&contact->trust, link))
            PUSH(listing->arena, reading->arrivals, arrival);
        else
            refused++;
    }
    if (refused)
        log_line("the upstream %s links %zu files at what is no HTTP URL, or at a private address "
                 "that --allow-host does not name; they are left out",
                 contact->upstream.name, refused);
}

/* With a 200, it has added the files, and set the serial. */
static bool fetch_page(struct page_reading *reading, struct fetch fetch, unsigned place,
                       struct fetched *fetched)
{
    struct op *op = reading->contact.op;
    struct upstream_page *page = &reading->pages[place];
    struct listing listing = {.arena = op->arena};
    AUTO_FD int fd = -1;

    fetch.accept = is_github(reading)                            ? "application/vnd.github+json"
                   : owner_lists_all(&reading->contact.upstream) ? "text/html"
                                                                 : SIMPLE_TYPES;
    fetch.is_page = true;
    fetch.limit = LISTING_MAX_SIZE;
    fetch.sink = file_as_sink(&fd);
    if (!file_open_unnamed(blob_scratch_folder(op->registry->blobs), &fd, op->err)
        || !contact_fetch(&reading->contact, fetch, fetched))
        return false;
    if (fetched->status != 200)
        return true;
    if (!parse(reading, fd, fetched, &listing))
        return false;
    const char *serial = pairs_get(fetched->headers, "x-pypi-last-serial");
    listing.serial = serial ? strtoll(serial, NULL, 10) : listing.serial;
    if (listing.serial > 0 && listing.serial < page->serial)
        return FAIL(op->err, ERROR_UNAVAILABLE, "its page is older than one that it sent before")
               || contact_blame(&reading->contact);
    page->serial = listing.serial > 0 ? listing.serial : page->serial;
    add_arrivals(reading, &listing, fetched->url, place);
    return reading->arrivals.count <= LISTING_MAX_FILES
           || listing_check(&(struct listing){.is_overfull = true}, true, "", op->err)
           || contact_blame(&reading->contact);
}

static const char *next_page(struct arena *arena, const struct fetched *fetched)
{
    const char *header = pairs_get(fetched->headers, "link");
    struct strings links = text_split(arena, header ? header : "", "<");

    EACH_STRING(link, links)
        if (strstr(link, "rel=\"next\""))
            return link_resolve(arena, fetched->url, text_slice(arena, link, strcspn(link, ">")));
    return NULL;
}

static bool refuse(struct page_reading *reading, const struct fetched *fetched)
{
    reading->errand->remember_seconds = contact_pause(fetched);
    return contact_fail(&reading->contact, fetched);
}

/* GitHub ends a very long list with a 422. */
static bool read_further_releases(struct page_reading *reading, const char *url, unsigned place)
{
    struct op *op = reading->contact.op;
    struct fetched fetched;

    for (int count = 1; url; count++, url = next_page(op->arena, &fetched)) {
        if (count == MAX_GITHUB_PAGES)
            return FAIL(op->err, ERROR_UNAVAILABLE, "it has more than %d pages of releases", count)
                   || contact_blame(&reading->contact);
        if (!fetch_page(reading, (struct fetch){.url = url}, place, &fetched))
            return false;
        if (fetched.status != 200)
            return fetched.status == 422 || refuse(reading, &fetched);
    }
    return true;
}

/* PyTorch's bucket answers 403 for what it lacks. */
static bool says_missing(const struct page_reading *reading, const struct fetched *fetched)
{
    return !owner_lists_all(&reading->contact.upstream)
           && (fetched->status == 404 || fetched->status == 410
               || (fetched->status == 403 && !reading->contact.trust.secret
                   && !contact_pause(fetched)));
}

bool page_reading_read(struct page_reading *reading, unsigned place)
{
    const struct upstream *upstream = &reading->contact.upstream;
    struct upstream_page *page = &reading->pages[place];
    struct arena *arena = reading->contact.op->arena;
    const char *url = upstream->urls.items[place];
    struct fetch fetch = {is_github(reading) ? text_format(arena, "%s?per_page=30", url)
                          : owner_lists_all(upstream)
                              ? url
                              : text_format(arena, "%s/%s/", url, reading->errand->order.project),
                          .etag = reading->errand->order.is_sync ? NULL : page->etag};
    struct fetched fetched;

    if (!fetch_page(reading, fetch, place, &fetched))
        return false;
    if (fetched.status != 200 && !(fetched.status == 304 && fetch.etag)
        && !says_missing(reading, &fetched))
        return refuse(reading, &fetched);
    const char *next =
        is_github(reading) && fetched.status == 200 ? next_page(arena, &fetched) : NULL;
    /* A 403 may as well be an outage, so it takes away nothing that the page had. */
    if (fetched.status != 304 && !(fetched.status == 403 && page->is_known)) {
        reading->renewed |= 1U << place;
        page->etag = fetched.status == 200 && !next ? pairs_get(fetched.headers, "etag") : NULL;
    }
    page->fresh_until = time(NULL) + lifetime_of(reading, &fetched);
    return read_further_releases(reading, next, place);
}
