#include "registry/core/offer.h"

#include "base/message.h"
#include "pkg/name.h"
#include "registry/core/prose.h"

#define QUARANTINED "quarantined"

const char *offer_name(enum standing standing)
{
    static const char *const names[STANDING_COUNT] = {"stable", "yanked", "unstable", QUARANTINED};

    return names[standing];
}

enum standing offer_named(const char *name)
{
    int standing = 0;

    while (standing + 1 < STANDING_COUNT && !text_equal(offer_name(standing), name))
        standing++;
    return standing;
}

bool offer_recommends(enum standing standing)
{
    return standing == STANDING_STABLE;
}

bool offer_serves(enum standing standing)
{
    return standing != STANDING_QUARANTINED;
}

enum standing offer_of_project(const struct project *project)
{
    return text_equal(project->status, QUARANTINED) ? STANDING_QUARANTINED : STANDING_STABLE;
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
                      struct advisory_refs covering, const struct selectors *view)
{
    enum standing of_project = offer_of_project(project);
    struct offer offer = {.yanked = build->yanked, .is_listed = offer_serves(of_project)};

    EACH(advisory, covering) {
        if (!offer_is_alarm(*advisory))
            continue;
        offer.alarm = offer.alarm ? offer.alarm : *advisory;
        offer.is_listed = offer.is_listed && offer_overrules(view, *advisory);
    }
    offer.standing = of_project;
    if (offer_serves(of_project) && offer.yanked)
        offer.standing = STANDING_YANKED;
    if (offer_serves(of_project) && offer.alarm)
        offer.standing = STANDING_UNSTABLE;
    return offer;
}

struct strings offer_reasons(struct arena *arena, const struct offer *offer)
{
    struct strings reasons = {0};

    if (offer->alarm)
        PUSH(arena, reasons, SAY(arena, "reason.unstable", prose_in(offer->alarm->text, "en")));
    if (offer->yanked)
        PUSH(arena, reasons,
             SAY(arena, *offer->yanked ? "reason.yanked-because" : "reason.yanked", offer->yanked));
    return reasons;
}

const char *offer_index_warning(struct arena *arena, const struct offer *offer)
{
    return offer->alarm ? prose_line(arena, offer->alarm->text) : offer->yanked;
}

bool offer_check_project(struct txn *txn, const char *name)
{
    struct project project;

    return project_rows_find(txn, name, &project)
           && (offer_serves(offer_of_project(&project))
               || FAIL_SAYING(txn->err, ERROR_FORBIDDEN, "refusal.quarantined", name));
}

bool offer_read_quarantine(struct txn *txn, struct quarantine *quarantine)
{
    *quarantine = (struct quarantine){0};
    return project_rows_by_status(txn, QUARANTINED, true, &quarantine->closed)
           && (!quarantine->closed.count
               || project_rows_by_status(txn, QUARANTINED, false, &quarantine->open));
}

enum standing offer_of_attachment(const struct quarantine *quarantine, const char *projects)
{
    return name_glob_matches_any(projects, quarantine->closed)
                   && !name_glob_matches_any(projects, quarantine->open)
               ? STANDING_QUARANTINED
               : STANDING_STABLE;
}

bool offer_fail_unknown(struct error *err, const char *name)
{
    return FAIL_SAYING(err, ERROR_NOT_FOUND, "refusal.no-project", PRINTED("%.200s", name));
}
