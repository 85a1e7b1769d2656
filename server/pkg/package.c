#include "pkg/package.h"

#include "base/log.h"
#include "pkg/name.h"

/* The project is stored only with a name that does not tell it. */
static const char *project_to_store(const struct package *package)
{
    return filename_is_irregular(&package->name) ? package->name.project : NULL;
}

static bool parse_stored_name(struct arena *arena, const char *text, const char *project,
                              struct filename *name, struct error *err)
{
    text = text ? text : "";
    return (project && filename_parse_listed(arena, text, project, name))
           || filename_parse_variant(arena, text, name, err)
           || FAIL(err, ERROR_INTERNAL, "a package record is damaged: %s", err->message);
}

json_t *package_encode(const struct package *package)
{
    return json_pack("{so so so so so ss* ss*}", "filename", json_text(package->name.text),
                     "requires_python", json_text(package->requires_python), "requires_dist",
                     json_texts(package->requires_dist), "facts", facts_encode(package->facts),
                     "warnings", json_texts(package->warnings), "project",
                     project_to_store(package), "torch_exports", package->torch_exports);
}

bool package_decode(struct arena *arena, json_t *encoded, struct package *package,
                    struct error *err)
{
    *package = (struct package){
        .requires_python = json_text_at(encoded, "requires_python"),
        .requires_dist = json_strings_at(arena, encoded, "requires_dist"),
        .facts = facts_decode(arena, json_object_get(encoded, "facts")),
        .warnings = json_strings_at(arena, encoded, "warnings"),
        .torch_exports = json_text_at(encoded, "torch_exports"),
    };
    return parse_stored_name(arena, json_text_at(encoded, "filename"),
                             json_text_at(encoded, "project"), &package->name, err);
}

/* The first character of each packed string. A fact is its key, its value and then its source. */
enum mark {
    MARK_FILENAME = 'n',
    MARK_PROJECT = 'j',
    MARK_REQUIRES_PYTHON = 'p',
    MARK_REQUIREMENT = 'r',
    MARK_WARNING = 'w',
    MARK_KEY = 'k',
    MARK_VALUE = 'v',
    MARK_SOURCE = 's',
};

static void pack_text(struct buffer *out, enum mark mark, const char *text)
{
    if (text) {
        buffer_add_char(out, (char)mark);
        buffer_add_bytes(out, text, strlen(text) + 1);
    }
}

struct buffer package_pack(struct arena *arena, const struct package *package)
{
    struct buffer out = {.arena = arena};

    pack_text(&out, MARK_FILENAME, package->name.text);
    pack_text(&out, MARK_PROJECT, project_to_store(package));
    pack_text(&out, MARK_REQUIRES_PYTHON, package->requires_python);
    EACH_STRING(requirement, package->requires_dist)
        pack_text(&out, MARK_REQUIREMENT, requirement);
    EACH_STRING(warning, package->warnings)
        pack_text(&out, MARK_WARNING, warning);
    EACH(fact, package->facts) {
        pack_text(&out, MARK_KEY, fact->key);
        pack_text(&out, MARK_VALUE, fact->value);
        pack_text(&out, MARK_SOURCE, fact->source);
    }
    return out;
}

bool package_unpack(struct arena *arena, const char *bytes, size_t size, struct package *package,
                    struct error *err)
{
    const char *filename = NULL, *project = NULL, *end = bytes + size;
    struct fact fact = {0};

    *package = (struct package){0};
    if (size && end[-1])
        return FAIL(err, ERROR_INTERNAL, "a package record is damaged: it is cut short");
    for (const char *at = bytes; at < end; at += strlen(at) + 1) {
        const char *text = at + 1;
        if (*at == MARK_FILENAME)
            filename = text;
        else if (*at == MARK_PROJECT)
            project = text;
        else if (*at == MARK_REQUIRES_PYTHON)
            package->requires_python = text;
        else if (*at == MARK_REQUIREMENT)
            PUSH(arena, package->requires_dist, text);
        else if (*at == MARK_WARNING)
            PUSH(arena, package->warnings, text);
        else if (*at == MARK_KEY)
            fact = (struct fact){.key = fact_kind_of(text) ? text : NULL};
        else if (*at == MARK_VALUE)
            fact.value = text;
        else if (*at != MARK_SOURCE)
            return FAIL(err, ERROR_INTERNAL, "a package record is damaged: it has an unknown part");
        else if (fact.key && fact.value)
            PUSH(arena, package->facts, {fact.key, fact.value, text});
    }
    return parse_stored_name(arena, filename, project, &package->name, err);
}

static struct strings share_tags(struct arena *arena, struct map *shared, struct arena *scratch,
                                 struct strings tags)
{
    const char *text = strings_join(scratch, tags, ".");
    struct strings *known = map_at(shared, text_format(scratch, "t%s", text), sizeof *known);

    if (!known->count)
        *known = text_split(arena, text, ".");
    return *known;
}

static struct version share_version(struct arena *arena, struct map *shared, struct arena *scratch,
                                    const struct version *version)
{
    const char *text = version_text(scratch, version);
    struct version *known = map_at(shared, text_format(scratch, "v%s", text), sizeof *known);

    if (!known->release.count && !version_parse(arena, text, known))
        log_fatal("the version %s cannot be read again", text);
    return *known;
}

struct package package_share(struct arena *arena, struct map *shared, const struct package *package)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct filename *name = &package->name;
    struct buffer packed = package_pack(&scratch, package);
    size_t name_size = strlen(buffer_text(&packed)) + 1;
    char *key = text_slice(&scratch, packed.data + name_size, packed.size - name_size);
    struct error err;

    for (size_t i = 0; i < packed.size - name_size; i++)
        key[i] = (char)(key[i] ? key[i] : '\x1F');
    struct package *known =
        map_at(shared, text_format(&scratch, "p%s %s", name->project, key), sizeof *known);
    if (!known->name.text
        && !package_unpack(arena, text_slice(arena, packed.data, packed.size), packed.size, known,
                           &err))
        log_fatal("%s", err.message);
    struct package copy = *known;
    copy.name = (struct filename){text_copy(arena, name->text),
                                  name->kind,
                                  known->name.project,
                                  share_version(arena, shared, &scratch, &name->version),
                                  text_copy(arena, name->build_tag),
                                  share_tags(arena, shared, &scratch, name->python),
                                  share_tags(arena, shared, &scratch, name->abi),
                                  share_tags(arena, shared, &scratch, name->platform),
                                  text_copy(arena, name->variant)};
    return copy;
}

const char *package_main_import(struct arena *arena, const struct package *package)
{
    struct strings imports = facts_list(arena, package->facts, "imports");
    const char *project = text_format(arena, "%s-", package->name.project),
               *best = imports.count == 1 ? imports.items[0] : NULL;

    EACH_STRING(module, imports) {
        const char *name = name_normalize(arena, module);
        if (name && text_starts(project, text_format(arena, "%s-", name)))
            best = module;
    }
    return best;
}

json_t *package_describe(struct arena *arena, const char *language, const struct package *package,
                         const char *sha256, uint64_t size)
{
    const struct filename *name = &package->name;
    json_t *build = json_keep(arena, json_object());

    json_put_text(build, "sha256", sha256);
    json_put_text(build, "filename", name->text);
    json_put(build, "size", json_integer((json_int_t)size));
    json_put_text(build, "project", name->project);
    json_put_text(build, "version", version_text(arena, &name->version));
    json_put(build, "python", json_texts(name->python));
    json_put(build, "abi", json_texts(name->abi));
    json_put(build, "platform", json_texts(name->platform));
    json_put_text(build, "requires_python", package->requires_python);
    facts_describe(arena, language, package->facts, build);
    json_put(build, "warnings", messages_json(language, package->warnings));
    return build;
}
