/* The jobs that fetch an upstream's file, a piece of it, or its metadata. */
#pragma once

#include "catalog/upstream_file_rows.h"
#include "registry/upstream/fetch_jobs.h"

/* Its last byte is ready only when its hash is right. It is done when the file is a build. */
struct fetch_job_order transfer_order(struct arena *arena, const struct upstream_file *file,
                                      bool is_sync);
/* It tells the file's size, and is whole only if the upstream serves ranges. Nothing is checked or
 * kept. */
struct fetch_job_order transfer_order_piece(struct arena *arena, const struct upstream_file *file,
                                            uint64_t first, uint64_t end);
/* If the upstream does not serve what it offered, the file's row stops offering it. */
struct fetch_job_order transfer_order_metadata(struct arena *arena,
                                               const struct upstream_file *file);
