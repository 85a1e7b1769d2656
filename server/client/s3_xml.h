/* The XML of a store's answers, through libxml2. Private to client/.
 *
 * Names are without their namespace. An element that is NULL has no name and no children. */
#pragma once

#include <libxml/parser.h>

#include "base/buffer.h"

/* The root element, which the body's arena owns; NULL unless the body is XML without a DTD. */
const xmlNode *s3_xml_parse(struct buffer *body);

bool s3_xml_is(const xmlNode *element, const char *name);

/* The text of the first child of that name; NULL if there is none. */
const char *s3_xml_text(struct arena *arena, const xmlNode *parent, const char *name);

const char *s3_xml_escape(struct arena *arena, const char *text);
