#include "registry/auth/identity.h"

#include <strings.h>

static bool is_alike(const char *claimed, const char *expected)
{
    return claimed && strcasecmp(claimed, expected) == 0;
}

/* A workflow of another repository or commit can run in this one's job, so the whole text counts.
 */
static bool names_own_file(struct arena *arena, const json_t *claims, const char *claim,
                           const char *file, const char *ref_claim)
{
    const char *ends[] = {json_text_at(claims, ref_claim), json_text_at(claims, "sha")};

    EACH_OF(end, ends)
        if (*end && **end && json_says(claims, claim, text_format(arena, "%s@%s", file, *end)))
            return true;
    return false;
}

static const char *check_github(struct arena *arena, const struct publisher *publisher,
                                const json_t *claims)
{
    const char *repository = json_text_at(claims, "repository"),
               *event = json_text_at(claims, "event_name");

    if (!is_alike(json_text_at(claims, "repository_owner"),
                  text_slice(arena, repository, strcspn(repository, "/"))))
        return "repository_owner";
    if (!names_own_file(
            arena, claims, "job_workflow_ref",
            text_format(arena, "%s/.github/workflows/%s", repository, publisher->workflow), "ref"))
        return "job_workflow_ref";
    /* Strangers can trigger that one. */
    if (!event || text_equal(event, "pull_request_target"))
        return "event_name";
    if (publisher->environment
        && !is_alike(json_text_at(claims, "environment"), publisher->environment))
        return "environment";
    return NULL;
}

static const char *check_gitlab(struct arena *arena, const struct publisher *publisher,
                                const json_t *claims)
{
    const char *path = json_text_at(claims, "project_path"), *subject = json_text_at(claims, "sub"),
               *start = text_format(arena, "project_path:%s:", path),
               *host = strstr(publisher->issuer, "://") + strlen("://");

    if (!subject || strncasecmp(subject, start, strlen(start)) != 0)
        return "sub";
    if (!names_own_file(arena, claims, "ci_config_ref_uri",
                        text_format(arena, "%s/%s//%s", host, path, publisher->workflow),
                        "ref_path"))
        return "ci_config_ref_uri";
    if (publisher->environment && !json_says(claims, "environment", publisher->environment))
        return "environment";
    return NULL;
}

static const struct ci_system systems[] = {
    {"github", "https://token.actions.githubusercontent.com", NULL, "repository",
     "repository_owner_id", "ref", check_github},
    {"gitlab", "https://gitlab.com", ".gitlab-ci.yml", "project_path", "namespace_id", "ref_path",
     check_gitlab},
};

const struct ci_system *identity_system(const char *kind)
{
    EACH_OF(system, systems)
        if (text_equal(system->kind, kind))
            return system;
    return NULL;
}

/* A name that was given up can be taken by a stranger, but its owner's number cannot. */
bool identity_is_at_home(const struct publisher *publisher, const json_t *claims)
{
    const struct ci_system *system = identity_system(publisher->kind);

    return json_says(claims, "iss", publisher->issuer)
           && is_alike(json_text_at(claims, system->repository_claim), publisher->repository)
           && json_says(claims, system->owner_claim, publisher->owner_id);
}

const char *identity_objection(struct arena *arena, const struct publisher *publisher,
                               const json_t *claims)
{
    return identity_system(publisher->kind)->check(arena, publisher, claims);
}

json_t *identity_describe(struct arena *arena, const struct publisher *publisher,
                          const json_t *claims)
{
    const struct ci_system *system = identity_system(publisher->kind);

    return json_make(
        arena, "{ss ss ss ss ss? ss? ss?}", "kind", publisher->kind, "issuer", publisher->issuer,
        "repository", json_text_at(claims, system->repository_claim), "workflow",
        publisher->workflow, "ref", json_text_at(claims, system->ref_claim), "commit",
        json_text_at(claims, "sha"), "environment", json_text_at(claims, "environment"));
}
