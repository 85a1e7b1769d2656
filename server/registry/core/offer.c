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
    enum status of_project = offer_of_project(project);
    struct offer offer = {.yanked = build->yanked, .is_listed = offer_serves(of_project)};

    EACH(advisory, covering) {
        if (!offer_is_alarm(*advisory))
            continue;
        offer.alarm = offer.alarm ? offer.alarm : *advisory;
        offer.is_listed = offer.is_listed && offer_overrules(view, *advisory);
    }
    offer.status = of_project;
    if (offer_serves(of_project) && offer.yanked)
        offer.status = STATUS_YANKED;
    if (offer_serves(of_project) && offer.alarm)
        offer.status = STATUS_UNSTABLE;
    return offer;
}

struct strings offer_reasons(struct arena *arena, const struct offer *offer)
{
    struct strings reasons = {0};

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
