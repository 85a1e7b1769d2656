#include "registry/diagnose/diagnose.h"

#include "formats/machine_text.h"
#include "pkg/name.h"
#include "registry/core/localized_text.h"
#include "registry/describe/describe.h"
#include "registry/diagnose/finding.h"

static bool add_finding(struct judge_context *ctx, const struct finding *finding,
                        const char *evidence, json_t *advisory, json_t *findings)
{
    const char *language = ctx->op->language;
    json_t *builds;

    if (!describe_builds(ctx, NULL, finding->builds, true, &builds))
        return false;

    json_t *bundles = json_array();
    json_push(findings, "{ss so so so sO? so sO}", "kind", finding->kind, "evidence",
              json_text(evidence), "cause", message_json(language, finding->cause), "cure",
              message_json(language, finding->cure), "advisory", advisory, "bundles", bundles,
              "builds", builds);
    EACH(bundle, finding->bundles)
        json_array_append(bundles, describe_bundle(ctx, bundle));
    return true;
}

static const char *advisory_cure(const struct op *op, const struct advisory *advisory,
                                 const json_t *described)
{
    if (advisory->patch_sha256)
        return SAY(op->arena, "cure.patch", advisory->target,
                   text_format(op->arena, "%s%s", op->base.text,
                               json_text_at(json_object_get(described, "patch"), "url")
                                   + strlen(op->base.path)));
    if (advisory->target)
        return SAY(op->arena, "cure.ask-for-patch", advisory->target,
                   PRINTED("%lld", (long long)advisory->id));
    return offer_is_alarm(advisory)
               ? SAID("cure.stable")
               : SAY(op->arena, "part.text", localized_text_in(advisory->text, "en"));
}

static bool add_advisories(struct inquiry *inquiry, const char *text, json_t *findings)
{
    const struct op *op = inquiry->ctx->op;

    EACH(advisory, inquiry->ctx->advisories) {
        const char *shown = NULL;
        if (!inquiry_concerns(inquiry, advisory->rule.projects))
            continue;
        /* Terminals and mail break lines anywhere. */
        EACH_STRING(symptom, advisory->symptoms)
            shown = strcasestr(text, text_one_line(op->arena, symptom)) ? symptom : shown;
        if (!shown)
            continue;
        json_t *described = describe_advisory(inquiry->ctx, advisory);
        struct finding finding = {
            .kind = "advisory",
            .cause = SAY(op->arena, "part.text", localized_text_in(advisory->text, "en")),
            .cure = advisory_cure(op, advisory, described)};
        if (!add_finding(inquiry->ctx, &finding, shown, described, findings))
            return false;
    }
    return true;
}

bool diagnose_text(struct op *op, const char *text, const char *project, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};
    struct error_text symptoms = error_text_read(op->arena, text);
    const char *name = NULL;
    struct machine machine;
    struct judge_context ctx;

    *answer = json_make(op->arena, "{s[]}", "findings");
    json_t *findings = json_object_get(*answer, "findings");
    if ((project && *project && !name_parse(op->arena, project, &name, op->err))
        || !judge_context_begin(&ctx, op, &txn, TXN_READ))
        return false;

    struct inquiry inquiry = inquiry_begin(&ctx, name, symptoms.modules);
    if (!add_advisories(&inquiry, text_one_line(op->arena, text), findings))
        return false;
    /* People paste a report with the error, and an error's text may look like a mistyped selector.
     */
    if (symptoms.count && machine_text_read(op->arena, text, &machine, ERROR_IGNORED)) {
        inquiry.machine = machine_text_implied(op->arena, text, &machine);
        PUSH_ALL(op->arena, inquiry.machine, machine.selectors.given);
    }
    EACH(symptom, symptoms) {
        struct finding finding;
        if (!finding_explain(&inquiry, symptom, &finding)
            || !add_finding(&ctx, &finding, symptom->line, NULL, findings))
            return false;
    }
    return true;
}
