/* A simple index's page in HTML (PEP 503), or any page of links. */
#include <libxml/HTMLparser.h>

#include "base/date.h"
#include "formats/listing.h"

/* A tag with very many attributes takes libxml2 quadratic time. */
enum { MAX_MILLISECONDS = 5000 };

struct reading {
    struct listing *listing;
    const char *at, *end;
    int64_t deadline;
};

static int supply(void *context, char *bytes, int room)
{
    struct reading *reading = context;
    int size = reading->end - reading->at < room ? (int)(reading->end - reading->at) : room;

    if (date_milliseconds() > reading->deadline)
        return -1;
    memcpy(bytes, reading->at, (size_t)size);
    reading->at += size;
    return size;
}

/* A bare attribute gives "". */
static const char *attribute(const xmlChar **attributes, const char *name)
{
    for (; attributes && *attributes; attributes += 2)
        if (text_equal((const char *)attributes[0], name))
            return attributes[1] ? (const char *)attributes[1] : "";
    return NULL;
}

static const char *metadata_of(const xmlChar **attributes)
{
    const char *value = attribute(attributes, "data-core-metadata");

    value = value ? value : attribute(attributes, "data-dist-info-metadata");
    if (!value || text_equal(value, "false"))
        return NULL;
    return text_starts(value, "sha256=") ? text_after(value, "sha256=") : "";
}

static void start_element(void *parser, const xmlChar *name, const xmlChar **attributes)
{
    struct listing *listing = ((struct reading *)((htmlParserCtxt *)parser)->_private)->listing;
    AUTO_ARENA struct arena scratch = {0};
    const char *href = attribute(attributes, "href");

    if (href && text_equal((const char *)name, "base") && !listing->base)
        listing->base = text_trim(listing->arena, href);
    else if (href && text_equal((const char *)name, "a"))
        listing_add(listing, (struct listed_file){
                                 .link = text_trim(&scratch, href),
                                 .metadata_sha256 = metadata_of(attributes),
                                 .requires_python = attribute(attributes, "data-requires-python"),
                                 .yanked = attribute(attributes, "data-yanked"),
                                 .uploaded = attribute(attributes, "data-upload-time")});
}

/* libxml2 stops at a NUL without a word, and reports a cut tag with half its hash. */
static bool is_whole(const char *bytes, size_t size)
{
    const char *last_open = memrchr(bytes, '<', size), *last_close = memrchr(bytes, '>', size);

    return !memchr(bytes, '\0', size) && last_open && last_close && last_close > last_open;
}

static bool parse(struct reading *reading)
{
    htmlParserCtxt *parser = htmlNewParserCtxt();

    if (!parser)
        return false;
    *parser->sax = (htmlSAXHandler){.startElement = start_element};
    parser->_private = reading;
    xmlFreeDoc(htmlCtxtReadIO(parser, supply, NULL, reading, NULL, "UTF-8",
                              HTML_PARSE_NONET | HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING
                                  | HTML_PARSE_IGNORE_ENC));
    htmlFreeParserCtxt(parser);
    return reading->at == reading->end;
}

bool listing_read_html(struct listing *listing, const char *bytes, size_t size, struct error *err)
{
    struct reading reading = {listing, bytes, bytes + size, date_milliseconds() + MAX_MILLISECONDS};

    return listing_check(listing, is_whole(bytes, size) && parse(&reading), "HTML", err);
}
