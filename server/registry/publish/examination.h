/* Reads a wheel for somebody who only wants it judged. Nothing of it is kept. */
#pragma once

#include "registry/files/upload.h"

MUST_CHECK bool examination_finish(struct upload *upload, const char *filename, json_t **answer);
