#include "client/s3_xml.h"

#include "base/text.h"

static void release_document(void *document)
{
    xmlFreeDoc(document);
}

const xmlNode *s3_xml_parse(struct buffer *body)
{
    /* A busy store sends white space, also before the declaration, where XML allows none. */
    const char *text = buffer_text(body);
    size_t blank = strspn(text, WHITE_SPACE);
    xmlDoc *document = xmlReadMemory(text + blank, (int)(body->size - blank), NULL, "UTF-8",
                                     XML_PARSE_NONET | XML_PARSE_IGNORE_ENC | XML_PARSE_NOERROR
                                         | XML_PARSE_NOWARNING);

    arena_defer(body->arena, release_document, document);
    /* Reading an element's text would expand a DTD's entities, without a bound. */
    return document && !document->intSubset ? xmlDocGetRootElement(document) : NULL;
}

bool s3_xml_is(const xmlNode *element, const char *name)
{
    return element && element->type == XML_ELEMENT_NODE
           && text_equal((const char *)element->name, name);
}

static const char *move_to_arena(struct arena *arena, xmlChar *text)
{
    const char *copy = text_copy(arena, (const char *)text);

    xmlFree(text);
    return copy;
}

const char *s3_xml_text(struct arena *arena, const xmlNode *parent, const char *name)
{
    for (const xmlNode *child = parent ? parent->children : NULL; child; child = child->next)
        if (s3_xml_is(child, name))
            return move_to_arena(arena, xmlNodeGetContent(child));
    return NULL;
}

const char *s3_xml_escape(struct arena *arena, const char *text)
{
    return move_to_arena(arena, xmlEncodeSpecialChars(NULL, (const xmlChar *)text));
}
