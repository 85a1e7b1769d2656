/* The files of a static site: builds, their metadata, bundles with their members, and patches. */
#pragma once

#include "base/output_folder.h"
#include "registry/core/registry.h"

/* Sets op->files_url from a folder's URL, or from one with {filename} and perhaps {sha256}.
 * Refuses one that would give two files the same address. */
MUST_CHECK bool export_files_host_at(struct op *op, const char *url);

/* Writes those that are missing, each as PREFIXSHA256/FILENAME. One that cannot be copied is
 * named in `failures`, with the cause, and is no failure. */
MUST_CHECK bool export_files_write(struct op *op, struct output_folder *folder, const char *prefix,
                                   struct strings *failures);

/* Warns of each linked build that pip would refuse under the name in its upstream's URL. */
MUST_CHECK bool export_files_warn_of_links(struct op *op);
