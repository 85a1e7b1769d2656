#include "pkg/filename.h"

#include <ctype.h>

#include "pkg/name.h"
#include "pkg/platform.h"

enum { MAX_FILENAME_SIZE = 255 };

/* By kind. All from FILE_SDIST_OTHER on are of that one. */
static const char *const extensions[] = {".whl",    ".tar.gz",   ".zip", ".tar.bz2",
                                         ".tgz",    ".tar.xz",   ".tbz", ".txz",
                                         ".tar.lz", ".tar.lzma", ".tlz", ".tar"};

/* NULL if it has none of them. */
static const char *const *extension_of(const char *text)
{
    EACH_OF(extension, extensions)
        if (text_ends(text, *extension))
            return extension;
    return NULL;
}

/* Cuts out a copy counter such as " (1)" that stands before a dot. */
static void drop_copy_counter(char *name)
{
    char *open = strrchr(name, '(');
    if (!open)
        return;

    const char *close = open + 1 + strspn(open + 1, DIGITS);
    if (close == open + 1 || !text_starts(close, ")."))
        return;
    if (open > name && open[-1] == ' ')
        open--;
    memmove(open, close + 1, strlen(close + 1) + 1);
}

const char *filename_repair(struct arena *arena, const char *text)
{
    static const char *const escapes[][2] = {{"\\", "/"},  {"%25", "%"}, {"%2B", "+"},
                                             {"%2b", "+"}, {"%21", "!"}, {"%20", " "}};
    char *name = text_trim(arena, text);

    EACH_OF(escape, escapes)
        name = text_replace(arena, name, (*escape)[0], (*escape)[1]);
    drop_copy_counter(name);
    return text_base_name(name);
}

static bool parse_tag_set(struct arena *arena, const char *text, struct strings *tags)
{
    const char *lower = text_lower(arena, text);
    struct strings pieces =
        strchr(lower, '.') ? text_fields(arena, lower, '.') : (struct strings){&lower, 1};

    EACH_STRING(tag, pieces) {
        if (!*tag || strpbrk(tag, "+!")) /* the other characters of a file name may be in a tag */
            return false;
        strings_add(arena, tags, tag);
    }
    return true;
}

/* Publishers add words such as -cuda124 after the tags, where installers take them for a tag. */
static bool check_ending(struct arena *arena, struct strings parts, const struct filename *name,
                         struct error *err)
{
    for (size_t count = 5; count <= 6 && count < parts.count; count++) {
        const char **tags = parts.items + count - 3;
        const char *platform = text_lower(arena, text_slice(arena, tags[2], strcspn(tags[2], ".")));
        if (isalpha((unsigned char)*tags[0]) && platform_parse(platform).system != SYSTEM_OTHER)
            return FAIL(
                err, ERROR_INVALID,
                "'%s' has words after its platform tag, which installers refuse; rename it to "
                "%s.whl, and declare what they say",
                name->text, strings_join(arena, (struct strings){parts.items, count}, "-"));
    }
    return true;
}

static bool parse_wheel_tail(struct arena *arena, struct strings parts, struct filename *name,
                             struct error *err)
{
    if (!check_ending(arena, parts, name, err))
        return false;
    if (parts.count != 5 && parts.count != 6)
        return FAIL(
            err, ERROR_INVALID,
            "'%s' is not a wheel's name, which is NAME-VERSION[-BUILD]-PYTHON-ABI-PLATFORM.whl",
            name->text);
    name->build_tag = parts.count == 6 ? parts.items[2] : NULL;
    if (name->build_tag && !isdigit((unsigned char)name->build_tag[0]))
        return FAIL(err, ERROR_INVALID, "the build tag '%s' in '%s' must start with a digit",
                    name->build_tag, name->text);
    const char **tags = parts.items + parts.count - 3;
    return (parse_tag_set(arena, tags[0], &name->python)
            && parse_tag_set(arena, tags[1], &name->abi)
            && parse_tag_set(arena, tags[2], &name->platform))
           || FAIL(err, ERROR_INVALID,
                   "'%s' has a Python, ABI or platform tag that is not letters, digits and _",
                   name->text);
}

static struct strings split_stem(struct arena *arena, const struct filename *name)
{
    size_t size = strlen(name->text) - strlen(*extension_of(name->text));

    return text_fields(arena, text_slice(arena, name->text, size), '-');
}

/* An sdist's project name may hold hyphens, so its version is the last part. */
static size_t version_position(const struct filename *name, struct strings parts)
{
    return name->kind == FILE_WHEEL ? 1 : parts.count - 1;
}

static bool find_kind(const char *text, enum file_kind *kind)
{
    const char *const *extension = extension_of(text);

    *kind = extension && extension - extensions < FILE_SDIST_OTHER
                ? (enum file_kind)(extension - extensions)
                : FILE_SDIST_OTHER;
    return extension;
}

static bool has_plain_characters(const char *text)
{
    return strlen(text) <= MAX_FILENAME_SIZE && text_has_only(text, ALPHANUMERIC "._-+!");
}

static const char *take_label(struct strings *parts)
{
    bool has_build_tag = parts->count > 2 && isdigit((unsigned char)*parts->items[2]);

    return parts->count == 6U + has_build_tag
                   && text_has_only(parts->items[parts->count - 1], LOWER_CASE DIGITS "_.")
               ? parts->items[--parts->count]
               : NULL;
}

static bool parse(struct arena *arena, const char *text, bool may_be_variant, struct filename *name,
                  struct error *err)
{
    *name = (struct filename){.text = text};
    if (!find_kind(text, &name->kind) || name->kind == FILE_SDIST_OTHER)
        return FAIL(err, ERROR_INVALID,
                    "'%.255s' is neither a wheel (.whl) nor a source distribution (.tar.gz, .zip)",
                    text);
    if (!has_plain_characters(text))
        return FAIL(err, ERROR_INVALID,
                    "the file name '%.255s' must be at most %d letters, digits and . _ - + !", text,
                    MAX_FILENAME_SIZE);

    struct strings parts = split_stem(arena, name);
    name->variant = may_be_variant && name->kind == FILE_WHEEL ? take_label(&parts) : NULL;
    if (name->kind == FILE_WHEEL && !parse_wheel_tail(arena, parts, name, err))
        return false;
    if (parts.count < 2)
        return FAIL(err, ERROR_INVALID, "'%s' is not an sdist's name, which is NAME-VERSION%s",
                    text, extensions[name->kind]);
    size_t position = version_position(name, parts);
    if (!version_parse(arena, parts.items[position], &name->version))
        return FAIL(err, ERROR_INVALID, "'%s' in the name '%s' is not a PEP 440 version",
                    parts.items[position], text);
    return name_parse(arena, strings_join(arena, (struct strings){parts.items, position}, "-"),
                      &name->project, err);
}

bool filename_parse(struct arena *arena, const char *text, struct filename *name, struct error *err)
{
    return parse(arena, text, false, name, err);
}

bool filename_parse_variant(struct arena *arena, const char *text, struct filename *name,
                            struct error *err)
{
    return parse(arena, text, false, name, err) || parse(arena, text, true, name, ERROR_IGNORED);
}

/* Without a project, the version is the longest that has a dot before its first hyphen. */
bool filename_parse_listed(struct arena *arena, const char *text, const char *project,
                           struct filename *name)
{
    *name = (struct filename){.text = text};
    if (!find_kind(text, &name->kind) || !has_plain_characters(text))
        return false;
    if (name->kind == FILE_WHEEL)
        return filename_parse(arena, text, name, ERROR_IGNORED)
               && (!project || text_equal(name->project, project));

    struct strings parts = split_stem(arena, name);
    for (size_t at = 1; at < parts.count; at++) {
        struct strings rest = {parts.items + at, parts.count - at};
        name->project =
            name_normalize(arena, strings_join(arena, (struct strings){parts.items, at}, "-"));
        if (!name->project || (project && !text_equal(name->project, project))
            || (!project && rest.count > 1 && !strchr(rest.items[0], '.')))
            continue;
        if (version_parse(arena, strings_join(arena, rest, "-"), &name->version))
            return true;
    }
    return false;
}

bool filename_is_irregular(const struct filename *name)
{
    AUTO_ARENA struct arena scratch = {0};
    struct filename plain;

    return name->kind != FILE_WHEEL
           && !(filename_parse(&scratch, name->text, &plain, ERROR_IGNORED)
                && text_equal(plain.project, name->project));
}

static const char *join_name(struct arena *arena, const struct filename *name, struct strings parts)
{
    return text_format(arena, "%s%s", strings_join(arena, parts, "-"), *extension_of(name->text));
}

const char *filename_with_version(struct arena *arena, const struct filename *name,
                                  const char *version)
{
    struct strings parts = split_stem(arena, name);

    parts.items[version_position(name, parts)] = version;
    return join_name(arena, name, parts);
}

const char *filename_with_build_tag(struct arena *arena, const struct filename *name,
                                    const char *tag)
{
    struct strings old = split_stem(arena, name);
    const char **tags = old.items + old.count - 3 - (name->variant != NULL);
    const char *parts[] = {old.items[0], old.items[1], tag,          tags[0],
                           tags[1],      tags[2],      name->variant};

    return join_name(arena, name, (struct strings){parts, COUNT_OF(parts) - !name->variant});
}

static const char *sorted_tag_set(struct arena *arena, struct strings tags)
{
    struct strings sorted = {0};

    PUSH_ALL(arena, sorted, tags);
    strings_sort(sorted);
    return strings_join(arena, sorted, ".");
}

const char *filename_tags(struct arena *arena, const struct filename *name)
{
    return text_format(arena, "%s-%s-%s%s%s", sorted_tag_set(arena, name->python),
                       sorted_tag_set(arena, name->abi), sorted_tag_set(arena, name->platform),
                       name->variant ? "-" : "", name->variant ? name->variant : "");
}

const char *filename_identity(struct arena *arena, const struct filename *name)
{
    return text_format(arena, "%s %s %s %s%s", name->project, version_text(arena, &name->version),
                       name->build_tag ? name->build_tag : "-", filename_tags(arena, name),
                       *extension_of(name->text));
}

int filename_compare_build_tags(const char *left, const char *right)
{
    if (!left || !right)
        return COMPARE(left != NULL, right != NULL);
    left += strspn(left, "0");
    right += strspn(right, "0");

    size_t left_digits = strspn(left, DIGITS), right_digits = strspn(right, DIGITS);
    int order = strcmp(left, right);
    return left_digits != right_digits ? COMPARE(left_digits, right_digits) : COMPARE(order, 0);
}
