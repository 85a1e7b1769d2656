#include "registry/manage/upstream_fields.h"

#include "base/date.h"
#include "base/message.h"
#include "client/link.h"
#include "pkg/fact_input.h"
#include "pkg/name.h"

#define SECRET_PREFIX "WHEELYARD_UPSTREAM_"

enum { MAX_URL = 2000, MAX_HOSTS = 64 };

static bool read_text(struct op *op, json_t *fields, const char *key, const char **text)
{
    json_t *value = json_object_get(fields, key);

    *text = json_string_value(value);
    return *text || !value || json_is_null(value)
           || FAIL(op->err, ERROR_INVALID, "%s must be a string", key);
}

static bool read_choice(struct op *op, json_t *fields, const char *key, const char *choices,
                        const char **choice)
{
    return read_text(op, fields, key, choice)
           && (!*choice || text_is_one_of(*choice, choices)
               || FAIL(op->err, ERROR_INVALID, "%s is '%.80s', but must be one of: %s", key,
                       *choice, choices));
}

static bool read_list(struct op *op, json_t *fields, const char *key, size_t most,
                      struct strings *list)
{
    json_t *value = json_object_get(fields, key);
    bool are_texts = !value || json_is_array(value);

    EACH_JSON(item, value)
        are_texts = are_texts && json_is_string(item) && json_string_length(item) <= MAX_URL;
    *list = are_texts ? json_to_strings(op->arena, value) : (struct strings){0};
    return (are_texts && list->count <= most)
           || FAIL(op->err, ERROR_INVALID, "%s must be a list of at most %zu strings", key, most);
}

/* A repository's URL becomes that of its releases in the API. */
static bool aim_at_releases(struct op *op, const struct url *url, const char **text)
{
    struct strings steps = text_split(op->arena, url->path, "/");

    if (strstr(url->path, "/repos/") && text_ends(url->path, "/releases"))
        return true;
    if (steps.count != 2 && !(steps.count == 3 && text_equal(steps.items[2], "releases")))
        return FAIL(op->err, ERROR_INVALID, "give a repository's URL, which ends in /OWNER/NAME");
    size_t size = strlen(steps.items[1]) - text_ends(steps.items[1], ".git") * strlen(".git");
    *text =
        text_format(op->arena, "%s/repos/%s/%.*s/releases",
                    text_is_one_of(url->host, "github.com www.github.com")
                        ? "https://api.github.com"
                        : text_format(op->arena, "%s/api/v3", url_origin_of(op->arena, url->text)),
                    steps.items[0], (int)size, steps.items[1]);
    return true;
}

static bool read_url(struct op *op, const char *kind, const char **text)
{
    const char *given = text_trim(op->arena, *text);
    bool is_page = text_equal(kind, "links");
    struct url url;

    if (!url_parse(op->arena, is_page ? url_origin_of(op->arena, given) : given, &url, op->err))
        return FAIL(op->err, ERROR_INVALID, "%s%s", op->err->message,
                    strchr(given, '@') ? ", and name a variable with --auth-env" : "");
    *text = is_page ? link_resolve(op->arena, given, given) : url.text;
    return (*text || FAIL(op->err, ERROR_INVALID, "'%.200s' is no URL", given))
           && (!text_equal(kind, "github") || aim_at_releases(op, &url, text));
}

static bool read_addresses(struct op *op, json_t *fields, struct upstream *upstream)
{
    struct url url;

    if (!read_list(op, fields, "urls", UPSTREAM_MAX_URLS, &upstream->urls)
        || !read_list(op, fields, "allow_hosts", MAX_HOSTS, &upstream->hosts)
        || !read_list(op, fields, "page_origins", MAX_HOSTS, &upstream->page_origins))
        return false;
    EACH(origin, upstream->page_origins) {
        if (!url_parse(op->arena, text_trim(op->arena, *origin), &url, op->err))
            return false;
        *origin = url_origin_of(op->arena, url.text);
    }
    EACH(text, upstream->urls)
        if (!read_url(op, upstream->kind, text))
            return false;
    EACH(host, upstream->hosts) {
        *host = text_lower(op->arena, text_trim(op->arena, *host));
        if (strchr(*host, '/')
            || !url_parse(op->arena, text_format(op->arena, "http://%s", *host), &url, op->err))
            return FAIL(op->err, ERROR_INVALID, "an allowed host is HOST or HOST:PORT, not '%.80s'",
                        *host);
    }
    return upstream->urls.count || FAIL(op->err, ERROR_INVALID, "give at least one URL");
}

static bool read_secret(struct op *op, json_t *fields, struct upstream *upstream)
{
    json_t *is_public = json_object_get(fields, "public");

    if (!read_text(op, fields, "auth_env", &upstream->auth_env))
        return false;
    if (is_public && !json_is_boolean(is_public))
        return FAIL(op->err, ERROR_INVALID, "public must be true or false");
    if (upstream->auth_env
        && !(text_starts(upstream->auth_env, SECRET_PREFIX)
             && text_has_only(upstream->auth_env, ALPHANUMERIC "_")))
        return FAIL(op->err, ERROR_INVALID,
                    "auth_env takes the name of a variable, which must start with " SECRET_PREFIX);
    upstream->is_private = (upstream->is_private || upstream->auth_env) && !json_is_true(is_public);
    return !upstream->is_private || !upstream->links
           || FAIL(op->err, ERROR_INVALID,
                   "clients cannot follow links that need a secret; use --keep cache or, if the "
                   "files need none, --public");
}

static bool read_declared(struct op *op, json_t *given, struct upstream *upstream)
{
    struct pairs fields = {0};

    if (given && !json_is_object(given))
        return FAIL(op->err, ERROR_INVALID, "facts must be an object");
    if ((given && !fact_input_flatten(op->arena, given, &fields, op->err)))
        return false;
    EACH(field, fields)
        field->value = field->value ? field->value : "";
    if (!fact_input_declaration(op->arena, fields, &upstream->declared, op->err))
        return false;
    EACH(fact, upstream->declared)
        fact->source = SAID("source.upstream");
    return true;
}

bool upstream_fields_read(struct op *op, json_t *fields, struct upstream *upstream)
{
    const char *keep, *removed, *min_age, *glob;

    if (!json_check_keys(fields,
                         "urls kind project keep removed min_age auth_env public allow_hosts "
                         "page_origins facts",
                         op->err)
        || !read_choice(op, fields, "kind", "simple links github", &upstream->kind)
        || !read_choice(op, fields, "keep", "cache link", &keep)
        || !read_choice(op, fields, "removed", "keep drop", &removed)
        || !read_text(op, fields, "min_age", &min_age) || !read_text(op, fields, "project", &glob)
        || (glob && !name_glob_parse(op->arena, glob, &upstream->projects, op->err)))
        return false;
    upstream->kind = upstream->kind ? upstream->kind : "simple";
    upstream->links = text_equal(keep, "link");
    upstream->drops =
        removed ? text_equal(removed, "drop") : !glob && text_equal(upstream->kind, "simple");
    upstream->min_age = min_age ? date_parse_span(min_age) : 0;
    if (min_age && !upstream->min_age)
        return FAIL(op->err, ERROR_INVALID,
                    "min_age is '%.80s', but must be a span such as 12h or 7d", min_age);
    return read_addresses(op, fields, upstream) && read_secret(op, fields, upstream)
           && read_declared(op, json_object_get(fields, "facts"), upstream);
}

json_t *upstream_fields_describe(struct op *op, const struct upstream *upstream)
{
    json_t *facts = json_object();

    EACH(fact, upstream->declared)
        json_put_text(facts, fact->key, fact->value);
    return json_make(
        op->arena, "{ss ss ss so ss? ss ss so ss? sb so so so}", "name", upstream->name, "state",
        upstream->state, "kind", upstream->kind, "urls", json_texts(upstream->urls), "project",
        upstream->projects, "keep", upstream->links ? "link" : "cache", "removed",
        upstream->drops ? "drop" : "keep", "min_age",
        upstream->min_age ? json_sprintf("%llds", (long long)upstream->min_age) : json_null(),
        "auth_env", upstream->auth_env, "public", !upstream->is_private, "allow_hosts",
        json_texts(upstream->hosts), "page_origins", json_texts(upstream->page_origins), "facts",
        facts);
}
