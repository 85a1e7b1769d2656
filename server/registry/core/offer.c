#include "registry/core/offer.h"

#include "base/message.h"
#include "pkg/name.h"
#include "registry/core/localized_text.h"

#define QUARANTINED "quarantined"

const char *offer_name(enum status status)
{
    static const char *const names[STATUS_COUNT] = {"stable", "yanked", "unstable", QUARANTINED};

    return names[status];
}

enum status offer_named(const char *name)
{
    int status = 0;

    while (status + 1 < STATUS_COUNT && !text_equal(offer_name(status), name))
        status++;
    return status;
}

bool offer_recommends(enum status status)
{
    return status == STATUS_STABLE;
}

bool offer_serves(enum status status)
{
    return status != STATUS_QUARANTINED;
}

enum status offer_of_project(const struct project *project)
{
    return text_equal(project->status, QUARANTINED) ? STATUS_QUARANTINED : STATUS_STABLE;
}

/* A hosted name takes no status from its upstream, but the files that came from there do. */
static bool is_quarantined_upstream(const struct project *project, const struct build *build)
{
    return (build->upstream || build->is_beside) && !project->has_own_status
           && text_equal(project->upstream_status, QUARANTINED);
}

bool offer_is_alarm(const struct advisory *advisory)
{
    return text_equal(advisory->level, "unstable");
}

bool offer_overrules(const struct selectors *view, const struct advisory *alarm)
{
    return selectors_get(view, "unstable") || rule_is_asked_for(&alarm->rule, view);
}

struct offer offer_of(const struct project *project, const struct build *build,
                      struct advisory_refs covering, struct known_harm harm,
                      const struct selectors *view)
{
    bool is_blocked = harm.malware || is_quarantined_upstream(project, build);
    enum status best = is_blocked ? STATUS_QUARANTINED : offer_of_project(project);
    struct offer offer = {.yanked = build->yanked, .harm = harm, .is_listed = offer_serves(best)};

    EACH(advisory, covering) {
        if (!offer_is_alarm(*advisory))
            continue;
        offer.alarm = offer.alarm ? offer.alarm : *advisory;
        offer.is_listed = offer.is_listed && offer_overrules(view, *advisory);
    }
    offer.status = best;
    if (offer_serves(best) && offer.yanked)
        offer.status = STATUS_YANKED;
    if (offer_serves(best) && offer.alarm)
        offer.status = STATUS_UNSTABLE;
    return offer;
}

bool offer_heeds_malware(const struct project *project, const struct build *build,
                         struct strings private_upstreams)
{
    const char *upstream = build->is_beside ? project->upstream : build->upstream;

    return upstream && !strings_contain(private_upstreams, upstream);
}

struct strings offer_reasons(struct arena *arena, const struct offer *offer)
{
    struct strings reasons = {0};

    if (offer->harm.malware)
        PUSH(arena, reasons, SAY(arena, "reason.malware", offer->harm.malware));
    if (offer->alarm)
        PUSH(arena, reasons,
             SAY(arena, "reason.unstable", localized_text_in(offer->alarm->text, "en")));
    if (offer->yanked)
        PUSH(arena, reasons,
             SAY(arena, *offer->yanked ? "reason.yanked-because" : "reason.yanked", offer->yanked));
    return reasons;
}

const char *offer_index_warning(struct arena *arena, const struct offer *offer)
{
    return offer->alarm ? localized_text_line(arena, offer->alarm->text) : offer->yanked;
}

static bool find_served(struct txn *txn, const char *name, struct project *project)
{
    return project_rows_find(txn, name, project)
           && (offer_serves(offer_of_project(project))
               || FAIL_SAYING(txn->err, ERROR_FORBIDDEN, "refusal.quarantined", name));
}

bool offer_check_project(struct txn *txn, const char *name)
{
    return find_served(txn, name, &(struct project){0});
}

bool offer_check_build(struct txn *txn, const struct build *build)
{
    const struct filename *name = &build->package.name;
    struct vulnerabilities malware = {0};
    struct strings private = {0};
    struct project project;

    if (!find_served(txn, name->project, &project)
        || !vulnerability_rows_malware(txn, name->project, &malware)
        || (malware.count && !vulnerability_rows_private_upstreams(txn, &private)))
        return false;
    if (is_quarantined_upstream(&project, build))
        return FAIL_SAYING(txn->err, ERROR_FORBIDDEN, "refusal.quarantined-upstream",
                           name->project);
    EACH(record, malware)
        if (offer_heeds_malware(&project, build, private)
            && vulnerability_covers(record, vulnerability_key(txn->arena, &name->version)))
            return FAIL_SAYING(txn->err, ERROR_FORBIDDEN, "refusal.malware", name->text,
                               record->id);
    return true;
}

bool offer_read_quarantine(struct txn *txn, struct quarantine *quarantine)
{
    *quarantine = (struct quarantine){0};
    return project_rows_by_status(txn, QUARANTINED, true, &quarantine->closed)
           && (!quarantine->closed.count
               || project_rows_by_status(txn, QUARANTINED, false, &quarantine->open));
}

enum status offer_of_attachment(const struct quarantine *quarantine, const char *projects)
{
    return name_glob_matches_any(projects, quarantine->closed)
                   && !name_glob_matches_any(projects, quarantine->open)
               ? STATUS_QUARANTINED
               : STATUS_STABLE;
}

bool offer_fail_unknown(struct error *err, const char *name)
{
    return FAIL_SAYING(err, ERROR_NOT_FOUND, "refusal.no-project", PRINTED("%.200s", name));
}
