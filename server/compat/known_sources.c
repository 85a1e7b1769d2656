#include "compat/known_sources.h"

#include "base/url.h"
#include "compat/reference.h"
#include "pkg/name.h"

const char *known_sources_for(const char *project, enum accelerator accelerator)
{
    EACH_ROW(row, REFERENCE_SOURCES)
        if (accelerator && accelerator_named(pairs_get(*row, "accelerator")) == accelerator
            && name_glob_matches(pairs_get(*row, "projects"), project))
            return pairs_get(*row, "name");
    return NULL;
}

/* A star in the URL stands for each of the row's channels. */
static struct strings urls_of(struct arena *arena, struct pairs row)
{
    const char *channels = pairs_get(row, "channels");
    struct strings urls = {0};

    EACH_PIECE(channel, arena, channels ? channels : "*", " ")
        PUSH(arena, urls, text_replace(arena, pairs_get(row, "url"), "*", channel));
    return urls;
}

bool known_sources_fill(struct arena *arena, const char *name, json_t *fields, struct error *err)
{
    struct strings names = {0};
    json_t *urls = json_object_get(fields, "urls");

    if (urls && !(json_is_array(urls) && !json_array_size(urls)))
        return true;
    EACH_ROW(row, REFERENCE_SOURCES) {
        PUSH(arena, names, pairs_get(*row, "name"));
        if (!text_equal(pairs_get(*row, "name"), name))
            continue;
        json_put(fields, "urls", json_texts(urls_of(arena, *row)));
        if (!json_text_at(fields, "kind"))
            json_put_text(fields, "kind", pairs_get(*row, "upstream_kind"));
        if (!json_text_at(fields, "project"))
            json_put_text(fields, "project", pairs_get(*row, "projects"));
        return true;
    }
    return FAIL(err, ERROR_INVALID, "give at least one URL, or the name of a known source: %s",
                strings_join(arena, names, ", "));
}

bool known_sources_have_site(const char *url)
{
    AUTO_ARENA struct arena scratch = {0};

    EACH_ROW(row, REFERENCE_SOURCES)
        if (!text_equal(pairs_get(*row, "upstream_kind"), "github")
            && text_starts(
                url, text_format(&scratch, "%s/", url_origin_of(&scratch, pairs_get(*row, "url")))))
            return true;
    return false;
}
