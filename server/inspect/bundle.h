/* Reads a bundle's archive, and packs it again in the one form that is served: a plain tar with
 * MANIFEST.sha256 and one top folder. The same contents always give the same bytes. */
#pragma once

#include "inspect/inspect.h"

/* `input->filename` is the name for the top folder. The result has
 *   "package":   as package_encode gives, with a made-up name that has the bundle's platforms
 *   "files":     [{"path", "link"} or {"path", "sha256", "size", "start"}]
 *   "libraries": [{"names", "system", "arches", "needs"}] */
MUST_CHECK bool bundle_repack(struct arena *arena, const struct inspect_input *input,
                              struct scratch_files *files, int tar_fd, json_t **contents,
                              struct error *err);

/* The same in a confined child process. */
MUST_CHECK bool bundle_repack_in_child(struct arena *arena, const struct inspect_input *input,
                                       int tar_fd, json_t **contents, struct error *err);

/* Writes a folder as a tar, without following links inside it. */
MUST_CHECK bool bundle_pack_folder(const char *path, int tar_fd, struct error *err);
