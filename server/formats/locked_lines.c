/* The pins of pylock.toml, poetry.lock and uv.lock. */
#include "base/map.h"
#include "formats/request_lines.h"
#include "formats/toml.h"
#include "formats/toml_lines.h"

enum { MAX_LINES = 2000, MAX_SIZE = 16 * MIB, MAX_WAYS = 32, MAX_TERMS = 16, MAX_STEPS = 100000 };

static bool is_one_requirement(struct arena *arena, const char *line)
{
    struct request_lines read = {0};

    return !strpbrk(line, "\r\n\\") && !strstr(line, " #")
           && request_lines_read(arena, line, &read, ERROR_IGNORED) && read.count == 1
           && !read.passed_over.count;
}

bool toml_lines_add(struct toml_lines *out, const char *requirement, const char *marker,
                    struct strings hashes)
{
    AUTO_ARENA struct arena scratch = {0};
    struct buffer line = {.arena = &scratch};
    struct request_file *file = out->file;

    buffer_add(&line, text_one_line(&scratch, requirement));
    if (marker && *marker)
        buffer_format(&line, " ; %s", text_one_line(&scratch, marker));
    if (!is_one_requirement(&scratch, buffer_text(&line)))
        return FAIL(out->err, ERROR_INVALID, "'%.80s' is not a requirement, or is too long",
                    buffer_text(&line));
    EACH_STRING(hash, hashes) {
        if (!text_has_only(hash, ALPHANUMERIC ":"))
            return FAIL(out->err, ERROR_INVALID, "'%.80s' is not a hash; lock again", hash);
        buffer_format(&line, " --hash=%s", hash);
    }
    if (file->lines.count == MAX_LINES || (file->size += line.size) > MAX_SIZE)
        return FAIL(out->err, ERROR_TOO_LARGE, "it has over %d requirements, or too many hashes",
                    MAX_LINES);
    PUSH(out->arena, file->lines, text_copy(out->arena, buffer_text(&line)));
    return true;
}

/* An audit goes on without what it cannot tell. */
static bool give_up(struct toml_lines *out, const char *name, const char *why, const char *tool)
{
    return out->file->wants_all_pins
           || FAIL(out->err, ERROR_INVALID, "its pins are not enough, since %.80s %s; give what %s",
                   name ? name : "a package", why, tool);
}

static void add_hash(struct arena *arena, json_t *file, struct strings *hashes)
{
    const char *sha256 = json_string_value(toml_find(file, "hashes.sha256"));

    if (sha256)
        PUSH_FORMAT(arena, *hashes, "sha256:%s", sha256);
    else if (json_text_at(file, "hash"))
        PUSH(arena, *hashes, json_text_at(file, "hash"));
}

/* `url` is NULL for a release of an index. */
static bool add_pin(struct toml_lines *out, json_t *package, const char *url, const char *marker)
{
    static const char *const keys[] = {"sdist", "archive", "wheels", "files"};
    const char *name = json_text_at(package, "name"), *version = json_text_at(package, "version");
    struct strings hashes = {0};

    if (!name || !(url || version))
        return FAIL(out->err, ERROR_INVALID, "a package lacks its name or version; lock again");
    EACH_OF(key, keys) {
        add_hash(out->arena, json_object_get(package, *key), &hashes);
        EACH_JSON(file, json_object_get(package, *key))
            add_hash(out->arena, file, &hashes);
    }
    return toml_lines_add(out,
                          url ? text_format(out->arena, "%s @ %s", name, url)
                              : text_format(out->arena, "%s==%s", name, version),
                          marker, hashes);
}

#define PYLOCK_CURE "its own tool exports as requirements"
#define POETRY_CURE "'poetry export' writes"
#define UV_CURE "'uv export' writes"
#define NO_RELEASE "comes from a folder or a repository"

bool toml_lines_of_pylock(struct toml_lines *out, json_t *document)
{
    const char *version = json_text_at(document, "lock-version");

    if (!version || !text_starts(version, "1."))
        return FAIL(out->err, ERROR_INVALID, "only lock-version 1 is read");
    EACH_JSON(package, json_object_get(document, "packages")) {
        const char *name = json_text_at(package, "name"), *marker = json_text_at(package, "marker");
        json_t *archive = json_object_get(package, "archive"),
               *folder = json_object_get(package, "directory");
        bool is_read;
        if (json_says(folder, "path", ".")) {
            strings_add(out->arena, &out->file->warnings, "The project itself is left out");
            continue;
        }
        if (folder || json_object_get(package, "vcs") || (archive && !json_text_at(archive, "url")))
            is_read = give_up(out, name, NO_RELEASE, PYLOCK_CURE);
        else if (marker && (strstr(marker, " extras") || strstr(marker, " dependency_groups")))
            is_read = give_up(out, name, "depends on extras or groups", PYLOCK_CURE);
        else
            is_read = add_pin(out, package, json_text_at(archive, "url"), marker);
        if (!is_read)
            return false;
    }
    return true;
}

/* Resolvers take every condition on an extra for false. */
static const char *with_extras(struct toml_lines *out, const char *marker)
{
    EACH_STRING(extra, out->file->extras)
        if (marker)
            marker =
                text_replace(out->arena, marker, text_format(out->arena, "extra == \"%s\"", extra),
                             "python_version >= \"0\"");
    return marker;
}

bool toml_lines_of_poetry_lock(struct toml_lines *out, json_t *document)
{
    EACH_JSON(package, json_object_get(document, "package")) {
        json_t *markers = json_object_get(package, "markers"),
               *source = json_object_get(package, "source");
        const char *name = json_text_at(package, "name"), *type = json_text_at(source, "type");
        const char *marker = json_text_at(package, "marker"); /* PDM's */
        struct strings groups = json_strings_at(out->arena, package, "groups");
        if (markers)
            marker = json_is_string(markers) ? json_string_value(markers)
                                             : json_text_at(markers, "main");
        if (!groups.count && !give_up(out, "Poetry before 2.0", "locks no markers", POETRY_CURE))
            return false;
        if (!out->file->wants_all_pins && !strings_contain(groups, "main"))
            continue;

        const char *url = text_equal(type, "url") ? json_text_at(source, "url") : NULL;
        if (type && !text_is_one_of(type, "legacy url")
                ? !give_up(out, name, NO_RELEASE, POETRY_CURE)
                : !add_pin(out, package, url, with_extras(out, marker)))
            return false;
    }
    return true;
}

/* uv.lock has markers on the edges of its graph. A package is needed if all those of any one way
 * to it hold. */
struct ways LIST_OF(struct strings);

struct visit {
    json_t *package;
    const char *extra; /* perhaps empty */
    struct strings way;
};

struct walk {
    struct toml_lines *out;
    json_t *named;   /* lists of packages */
    struct map ways; /* by package and extra */
    struct LIST_OF(struct visit) queue;
    size_t steps;
};

static struct ways *ways_to(struct walk *walk, const json_t *package, const char *extra)
{
    return map_at(&walk->ways,
                  text_format(walk->out->arena, "%p %.200s", (const void *)package, extra),
                  sizeof(struct ways));
}

static bool holds_all(struct strings way, struct strings part)
{
    EACH_STRING(term, part)
        if (!strings_contain(way, term))
            return false;
    return true;
}

static bool reach(struct walk *walk, struct visit visit)
{
    struct ways *ways = ways_to(walk, visit.package, visit.extra);
    size_t kept = 0;

    EACH(known, *ways)
        if (holds_all(visit.way, *known))
            return true;
    EACH(known, *ways)
        if (!holds_all(*known, visit.way))
            ways->items[kept++] = *known;
    ways->count = kept;
    if (kept == MAX_WAYS || visit.way.count > MAX_TERMS)
        return give_up(walk->out, json_text_at(visit.package, "name"), "has too many markers",
                       UV_CURE);
    PUSH(walk->out->arena, *ways, visit.way);
    PUSH(walk->out->arena, walk->queue, visit);
    return true;
}

static bool spend(struct walk *walk)
{
    return ++walk->steps <= MAX_STEPS
           || FAIL(walk->out->err, ERROR_TOO_LARGE, "its graph is too large; give what " UV_CURE);
}

/* An edge names the version and the source where the lock has several. */
static bool leads_to(json_t *edge, json_t *package)
{
    json_t *version = json_object_get(edge, "version"), *source = json_object_get(edge, "source");

    return (!version || json_equal(version, json_object_get(package, "version")))
           && (!source || json_equal(source, json_object_get(package, "source")));
}

static bool follow(struct walk *walk, struct strings before, json_t *edge)
{
    struct arena *arena = walk->out->arena;
    const char *name = json_text_at(edge, "name"), *marker = json_text_at(edge, "marker");
    struct strings way = {0}, extras = json_strings_at(arena, edge, "extra");
    bool is_found = false;

    if (marker && strstr(marker, "extra-"))
        return give_up(walk->out, name, "depends on extras that conflict", UV_CURE);
    PUSH_ALL(arena, way, before);
    if (marker)
        strings_add(arena, &way, marker);
    PUSH(arena, extras, "");
    EACH_JSON(package, json_object_get(walk->named, name ? name : "")) {
        bool is_meant = leads_to(edge, package);
        is_found |= is_meant;
        EACH_STRING(extra, extras)
            if (!spend(walk) || (is_meant && !reach(walk, (struct visit){package, extra, way})))
                return false;
    }
    return is_found
           || FAIL(walk->out->err, ERROR_INVALID, "it lacks the package %.80s; lock again",
                   name ? name : "of an edge");
}

static bool is_project(json_t *package)
{
    json_t *source = json_object_get(package, "source");

    return json_says(source, "editable", ".") || json_says(source, "virtual", ".");
}

static bool start_at(struct walk *walk, json_t *project)
{
    EACH_STRING(extra, walk->out->file->extras) {
        if (!json_object_get(json_object_get(project, "optional-dependencies"), extra))
            return FAIL(walk->out->err, ERROR_INVALID, "the project has no extra [%.80s]", extra);
        if (!reach(walk, (struct visit){project, extra, .way = {0}}))
            return false;
    }
    return reach(walk, (struct visit){project, "", .way = {0}});
}

static bool walk_graph(struct walk *walk)
{
    for (size_t i = 0; i < walk->queue.count; i++) {
        struct visit visit = walk->queue.items[i];
        json_t *optional = json_object_get(visit.package, "optional-dependencies");
        EACH_JSON(edge, *visit.extra ? json_object_get(optional, visit.extra)
                                     : json_object_get(visit.package, "dependencies"))
            if (!spend(walk) || !follow(walk, visit.way, edge))
                return false;
    }
    return true;
}

static const char *join_markers(struct arena *arena, struct strings markers, const char *word)
{
    if (markers.count < 2)
        return strings_join(arena, markers, "");
    return text_format(arena, "(%s)",
                       strings_join(arena, markers, text_format(arena, ") %s (", word)));
}

static bool add_reached(struct walk *walk, json_t *package)
{
    struct toml_lines *out = walk->out;
    json_t *source = json_object_get(package, "source");
    struct strings terms = {0};

    EACH(way, *ways_to(walk, package, ""))
        PUSH(out->arena, terms, join_markers(out->arena, *way, "and"));
    if (!terms.count || is_project(package))
        return true;
    if (!json_text_at(source, "registry") && !json_text_at(source, "url"))
        return give_up(out, json_text_at(package, "name"), NO_RELEASE, UV_CURE);
    return add_pin(out, package, json_text_at(source, "url"),
                   join_markers(out->arena, terms, "or"));
}

/* Without one project at its root, an audit takes all, each fork under its own markers. */
static bool add_all(struct toml_lines *out, json_t *packages)
{
    if (!give_up(out, "no one project", "is at its root", UV_CURE))
        return false;
    EACH_JSON(package, packages) {
        struct strings forks = json_strings_at(out->arena, package, "resolution-markers");
        if (json_text_at(json_object_get(package, "source"), "registry")
            && !add_pin(out, package, NULL, join_markers(out->arena, forks, "or")))
            return false;
    }
    return true;
}

bool toml_lines_of_uv_lock(struct toml_lines *out, json_t *document)
{
    struct walk walk = {out, json_keep(out->arena, json_object()), .ways.arena = out->arena};
    json_t *packages = json_object_get(document, "package"), *project = NULL;

    if (!json_says(document, "version", "1"))
        return FAIL(out->err, ERROR_INVALID, "only version 1 of uv's lock is read");
    EACH_JSON(package, packages) {
        const char *name = json_text_at(package, "name");
        if (!name)
            return FAIL(out->err, ERROR_INVALID, "a package lacks its name; lock again");
        if (!json_object_get(walk.named, name))
            json_put(walk.named, name, json_array());
        json_array_append(json_object_get(walk.named, name), package);
        if (is_project(package))
            project = package;
    }
    if (!project)
        return add_all(out, packages);
    if (!start_at(&walk, project) || !walk_graph(&walk))
        return false;
    EACH_JSON(package, packages)
        if (!add_reached(&walk, package))
            return false;
    return true;
}
