/* Fills the catalog in a data folder from standard input, in one transaction and without files.
 * Each line is a build: {"package": as package_encode writes it, "sha256", "size", "uploaded",
 * "yanked", "metadata"}. large.py is its user. */
#include <stdio.h>
#include <stdlib.h>

#include "base/digest.h"
#include "catalog/build_rows.h"
#include "registry/manage/projects.h"

static bool add_build(const struct registry *registry, struct txn txn, const char *line)
{
    AUTO_ARENA struct arena arena = {0};
    struct op op = {
        .registry = registry, .arena = &arena, .err = txn.err, .actor.scope = SCOPE_ADMIN};
    struct build_origin origin = {0};
    json_t *given;

    txn.arena = &arena;
    if (!json_parse_object(&arena, line, strlen(line), &given, txn.err)
        || !package_decode(&arena, json_object_get(given, "package"), &origin.read, txn.err))
        return false;
    origin.given_name = origin.read.name.text;

    const char *metadata = json_text_at(given, "metadata");
    struct build build = {.key = json_text_at(given, "sha256"),
                          .size = (uint64_t)json_integer_value(json_object_get(given, "size")),
                          .metadata_sha256 =
                              metadata ? digest_sha256(&arena, metadata, strlen(metadata)) : NULL,
                          .uploaded = json_text_at(given, "uploaded"),
                          .yanked = json_text_at(given, "yanked"),
                          .package = origin.read};
    return projects_admit_upload(&op, &txn, build.package.name.project, false)
           && build_rows_insert(&txn, &build, &origin, metadata, metadata ? strlen(metadata) : 0);
}

static bool fill(struct arena *arena, const char *folder, struct error *err)
{
    AUTO_TXN struct txn txn = {0};
    struct registry registry;
    char line[64 * KIB];

    if (!registry_open(arena, folder, true, &registry, err)
        || !txn_begin(&txn, registry.catalog, TXN_WRITE, arena, err))
        return false;
    while (fgets(line, sizeof line, stdin))
        if (!add_build(&registry, txn, line))
            return false;
    return txn_commit(&txn);
}

int main(int count, char **arguments)
{
    AUTO_ARENA struct arena arena = {0};
    struct error err = {.message = "usage: fill DATA <BUILDS"};

    if (count == 2 && fill(&arena, arguments[1], &err))
        return EXIT_SUCCESS;
    fprintf(stderr, "fill: %s\n", err.message);
    return EXIT_FAILURE;
}
