#include "formats/html.h"

#include <libxml/HTMLparser.h>
#include <libxml/SAX2.h>

#include "base/date.h"
#include "base/text.h"

/* A tag with very many attributes takes libxml2 quadratic time. */
enum { MAX_MILLISECONDS = 5000 };

struct reading {
    const struct html_reader *reader;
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

const char *html_attribute(const struct html_tag *tag, const char *name)
{
    for (const xmlChar **pair = tag->attributes; pair && *pair; pair += 2)
        if (text_equal((const char *)pair[0], name))
            return pair[1] ? (const char *)pair[1] : "";
    return NULL;
}

static const struct html_reader *reader_of(void *parser)
{
    return ((struct reading *)((htmlParserCtxt *)parser)->_private)->reader;
}

static void open_element(void *parser, const xmlChar *name, const xmlChar **attributes)
{
    struct html_tag tag = {(const char *)name, attributes, (size_t)xmlSAX2GetLineNumber(parser)};

    reader_of(parser)->open(reader_of(parser)->context, &tag);
}

static void close_element(void *parser, const xmlChar *name)
{
    reader_of(parser)->close(reader_of(parser)->context, (const char *)name);
}

static void take_text(void *parser, const xmlChar *bytes, int size)
{
    reader_of(parser)->text(reader_of(parser)->context, (const char *)bytes, (size_t)size);
}

bool html_read(const struct html_reader *reader, const char *bytes, size_t size)
{
    struct reading reading = {reader, bytes, bytes + size, date_milliseconds() + MAX_MILLISECONDS};
    htmlParserCtxt *parser = htmlNewParserCtxt();

    if (!parser)
        return false;
    *parser->sax = (htmlSAXHandler){.startElement = open_element,
                                    .endElement = reader->close ? close_element : NULL,
                                    .characters = reader->text ? take_text : NULL,
                                    .ignorableWhitespace = reader->text ? take_text : NULL};
    parser->_private = &reading;
    xmlFreeDoc(htmlCtxtReadIO(parser, supply, NULL, &reading, NULL, "UTF-8",
                              HTML_PARSE_NONET | HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING
                                  | HTML_PARSE_IGNORE_ENC));
    htmlFreeParserCtxt(parser);
    return reading.at == reading.end;
}
