/* The commands that install exactly one build. */
#pragma once

#include "registry/core/snapshot.h"

/* Where a command takes a build from, and what that requires. No name that belongs to this server
 * may go to another index, however deep among the requirements it is. */
struct steps_route {
    const struct selectors *view;  /* the command's only index; or NULL */
    const struct selectors *guard; /* or else the view that the installer guards it with; or NULL */
    bool by_name;                  /* the view gives exactly this build, so it needs no URL */
    bool has_requirements;
};

/* With `files_only`, it needs no more of the server than a static site has. */
MUST_CHECK bool steps_route_of(struct snapshot *snapshot, struct arena *arena,
                               const struct build *build, bool files_only,
                               struct steps_route *route);

/* Has the installer run a command of pip or uv, with this server's names from that view alone and
 * the others from the user's own index. It stays as it is if the view is NULL. */
const char *steps_guarded(const struct op *op, enum system system, const struct selectors *view,
                          const char *command);

/* Downloads the installer and runs it; its arguments follow. */
const char *steps_installer(const struct op *op, enum system system);

/* Its bundles, then pip, then its patches. */
MUST_CHECK bool steps_for(struct snapshot *snapshot, const struct build *build,
                          struct bundles bundles, struct advisory_refs patched,
                          struct strings *steps);

/* Downloads, verifies and unpacks it. */
const char *steps_for_bundle(const struct op *op, const struct bundle *bundle);

/* pip keeps whatever it has of that version, unless it is forced. */
#define STEPS_REPLACING "--force-reinstall --no-deps"

/* Could another build of its version be installed? A GPU build's may come from anywhere. */
MUST_CHECK bool steps_may_meet_twin(struct snapshot *snapshot, const struct build *build,
                                    bool *may);

/* Installs it in place of such a one, without what it requires. */
const char *steps_replace(const struct op *op, const struct build *build);

void steps_for_pip(const struct op *op, const struct build *build, struct steps_route route,
                   bool replaces, struct strings *steps);

/* " --default-index URL", or nothing if the view is NULL. */
const char *steps_uv_index(const struct op *op, enum system system, const struct selectors *view);

enum system steps_system_of(const struct build *build);

/* `pip` is the command that can show where the project is installed. */
const char *steps_for_patch(const struct op *op, const struct filename *name,
                            const struct advisory *advisory, const char *pip);

/* "NAME==VERSION", or the file's URL with its hash. */
const char *steps_wanted(const struct op *op, const struct build *build, bool through_view);

/* That and its pin of torch, as words for a shell. */
const char *steps_arguments(const struct op *op, const struct build *build, bool by_name);

/* The host that pip must be told to trust; or NULL. */
const char *steps_trusted_host(const struct url *base);

const char *steps_index_url(struct arena *arena, const struct url *base,
                            const struct selectors *view);

/* The name that its archive is served under. */
const char *steps_bundle_filename(struct arena *arena, const struct bundle *bundle);

/* The requirement that pins the torch that it was built for; or NULL. */
const char *steps_torch_pin(struct arena *arena, const struct package *package);

/* "pip install", with --index-url unless the view is NULL, and --trusted-host where pip needs it.
 */
const char *steps_pip_command(const struct op *op, enum system system,
                              const struct selectors *view);

/* That pin, which is the quickest to look for, and its Requires-Dist. */
struct strings steps_requirements(struct arena *arena, const struct package *package);
