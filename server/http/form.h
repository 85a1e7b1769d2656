/* Forms. An upload is multipart/form-data with one file part, named "content", which is streamed
 * and never held. */
#pragma once

#include "http/request.h"

enum { FORM_MAX_FIELDS = 256, FORM_MAX_FIELD_SIZE = 256 * 1024, FORM_MAX_KEPT_SIZE = 1024 * 1024 };

/* Makes the request's body a form. Of the other fields, those that `keeps` wants are kept;
 * all, if it is NULL. */
MUST_CHECK bool form_expect(struct request *request, struct file_sink sink,
                            bool (*keeps)(const char *key));

MUST_CHECK bool form_feed(struct form *form, const char *bytes, size_t size);

/* Fails if the body was cut short, or had no file. */
MUST_CHECK bool form_finish(struct form *form);

/* Valid after form_finish. */
struct pairs form_fields(const struct form *form);
struct strings form_unread_keys(const struct form *form);
const char *form_filename(const struct form *form);

/* A page's form, from the body that the request holds. Empty fields are left out, and what is not
 * UTF-8 becomes '?'. */
MUST_CHECK bool form_read_urlencoded(struct request *request, struct pairs *fields);
