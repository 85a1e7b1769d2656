/* A simple index's page in JSON (PEP 691), and GitHub's list of releases. */
#include "base/digest.h"
#include "base/json_walk.h"
#include "formats/listing.h"

struct reading {
    struct listing *listing;
    bool has_files;
    /* Of a release. */
    bool by_api, is_draft;
    const char *tag;
};

static const char *metadata_of(const json_t *file)
{
    const json_t *offer = json_object_get(file, "core-metadata");

    offer = offer ? offer : json_object_get(file, "data-dist-info-metadata");
    offer = offer ? offer : json_object_get(file, "dist-info-metadata");
    if (json_text_at(offer, "sha256"))
        return json_text_at(offer, "sha256");
    return json_is_object(offer) || json_is_true(offer) ? "" : NULL;
}

/* The longest that can be checked. */
static const char *digest_of(struct arena *arena, json_t *hashes)
{
    const char *best = NULL;

    EACH_MEMBER(name, value, hashes)
        if (json_is_string(value) && digest_length_of(name) > (best ? digest_length_of(best) : 0))
            best = name;
    return best ? text_format(arena, "%s=%s", best, json_text_at(hashes, best)) : NULL;
}

static bool read_file(void *listing, struct json_walk *walk, UNUSED const char *key)
{
    AUTO_ARENA struct arena scratch = {0};
    json_t *file;

    if (!json_walk_take(walk, &scratch, &file))
        return false;
    listing_add(listing,
                (struct listed_file){
                    .link = json_text_at(file, "url"),
                    .filename = json_text_at(file, "filename"),
                    .sha256 = json_text_at(json_object_get(file, "hashes"), "sha256"),
                    .digest = digest_of(&scratch, json_object_get(file, "hashes")),
                    .metadata_sha256 = metadata_of(file),
                    .requires_python = json_text_at(file, "requires-python"),
                    .yanked = json_true_at(file, "yanked") ? "" : json_text_at(file, "yanked"),
                    .uploaded = json_text_at(file, "upload-time"),
                    .size = (uint64_t)json_number_at(file, "size")});
    return true;
}

static bool read_page_member(void *context, struct json_walk *walk, const char *key)
{
    AUTO_ARENA struct arena scratch = {0};
    struct reading *reading = context;
    json_t *meta;

    reading->has_files |= text_equal(key, "files");
    reading->listing->is_of_index |= text_equal(key, "project-status");
    if (text_equal(key, "files"))
        return json_walk_array(walk, read_file, reading->listing);
    if (!text_equal(key, "meta"))
        return json_walk_skip(walk);
    if (!json_walk_take(walk, &scratch, &meta))
        return false;
    const char *version = json_text_at(meta, "api-version");
    reading->listing->serial = json_number_at(meta, "_last-serial");
    reading->listing->is_of_index |= version != NULL;
    return !version || text_starts(version, "1.");
}

bool listing_read_json(struct listing *listing, const char *bytes, size_t size, struct error *err)
{
    struct json_walk walk = {bytes, bytes + size, 0};
    struct reading reading = {.listing = listing};

    return listing_check(listing,
                         json_walk_object(&walk, read_page_member, &reading)
                             && json_walk_is_done(&walk) && reading.has_files,
                         "a project's page in JSON", err);
}

static bool read_asset(void *context, struct json_walk *walk, UNUSED const char *key)
{
    AUTO_ARENA struct arena scratch = {0};
    struct reading *reading = context;
    json_t *asset;

    if (!json_walk_take(walk, &scratch, &asset))
        return false;
    const char *state = json_text_at(asset, "state"), *digest = json_text_at(asset, "digest"),
               *name = json_text_at(asset, "name");
    if (name && (!state || text_equal(state, "uploaded")))
        listing_add(
            reading->listing,
            (struct listed_file){
                .link = json_text_at(asset, reading->by_api ? "url" : "browser_download_url"),
                .filename = name,
                .sha256 = digest ? text_after(digest, "sha256:") : NULL,
                .uploaded = json_text_at(asset, json_text_at(asset, "updated_at") ? "updated_at"
                                                                                  : "created_at"),
                .size = (uint64_t)json_number_at(asset, "size")});
    return true;
}

static bool read_release_member(void *context, struct json_walk *walk, const char *key)
{
    enum { MAX_TAG = 200 };
    AUTO_ARENA struct arena scratch = {0};
    struct reading *reading = context;
    json_t *value;

    if (text_equal(key, "assets"))
        return json_walk_array(walk, read_asset, reading);
    if (!text_is_one_of(key, "draft tag_name"))
        return json_walk_skip(walk);
    if (!json_walk_take(walk, &scratch, &value))
        return false;
    if (text_equal(key, "draft"))
        reading->is_draft = json_is_true(value);
    else if (json_string_length(value) <= MAX_TAG)
        reading->tag = text_copy(reading->listing->arena, json_string_value(value));
    return true;
}

static bool read_release(void *context, struct json_walk *walk, UNUSED const char *key)
{
    struct reading reading = *(struct reading *)context;
    struct listing *listing = reading.listing;
    size_t first = listing->count;

    if (!json_walk_object(walk, read_release_member, &reading))
        return false;
    for (size_t i = first; i < listing->count; i++)
        listing->items[i].tag = reading.tag;
    listing->count = reading.is_draft ? first : listing->count;
    return true;
}

bool listing_read_releases(struct listing *listing, const char *bytes, size_t size, bool by_api,
                           struct error *err)
{
    struct json_walk walk = {bytes, bytes + size, 0};

    return listing_check(
        listing,
        json_walk_array(&walk, read_release, &(struct reading){listing, .by_api = by_api})
            && json_walk_is_done(&walk),
        "a list of releases", err);
}
