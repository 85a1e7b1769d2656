#include "compat/rule.h"

#include "base/digest.h"
#include "compat/fit.h"
#include "compat/selector_table.h"
#include "pkg/fact_input.h"
#include "pkg/name.h"

static enum condition condition_of(const char *key)
{
    const struct selector_kind *kind = selector_kind_of(key);

    return kind ? kind->condition : CONDITION_NONE;
}

static bool parse_condition(struct arena *arena, struct pair *condition, struct rule *rule,
                            struct error *err)
{
    const char *key = condition->key, *text = condition->value;

    if (condition_of(key) == CONDITION_FACT)
        return fact_input_value(arena, key, text, &condition->value, err);
    if (text_equal(key, "project"))
        return name_glob_parse(arena, text, &condition->value, err);
    if (text_equal(key, "versions"))
        return specifier_parse(arena, text, &rule->versions)
               || FAIL(err, ERROR_INVALID,
                       "versions is '%.80s', but must be a PEP 440 specifier such as ==1.8.*",
                       text);
    if (text_equal(key, "sha256")) {
        condition->value = text_lower(arena, text);
        return digest_is_sha256(condition->value)
               || FAIL(err, ERROR_INVALID, "sha256 must be 64 hexadecimal digits");
    }
    if (!condition_of(key))
        return FAIL(err, ERROR_INVALID,
                    "unknown condition '%.80s'; the conditions are project, versions, sha256, %s",
                    key, selector_keys(arena, true));
    if (!selectors_add(arena, &rule->machine, key, text, err))
        return false;
    condition->value = selectors_get(&rule->machine, key);
    return true;
}

bool rule_parse(struct arena *arena, struct pairs conditions, struct rule *rule, struct error *err)
{
    *rule = (struct rule){0};
    if (conditions.count > SELECTORS_MAX)
        return FAIL(err, ERROR_INVALID, "an advisory takes at most %d conditions", SELECTORS_MAX);
    EACH(given, conditions) {
        struct pair condition = *given;
        if (!condition.value)
            continue;
        if (!parse_condition(arena, &condition, rule, err))
            return false;
        PUSH(arena, rule->conditions, condition);
    }
    rule->projects = pairs_get(rule->conditions, "project");
    rule->sha256 = pairs_get(rule->conditions, "sha256");
    return rule->projects
           || FAIL(err, ERROR_INVALID,
                   "project is missing; give a name, or a glob such as tensorflow*");
}

static bool fact_holds(struct facts facts, struct pair condition)
{
    const char *value = facts_get(facts, condition.key);

    if (!value || !fact_values_agree(condition.key, value, condition.value))
        return false;
    /* A build for "CUDA 9" is not known to be one for 9.2. */
    return text_starts(condition.key, LABEL_PREFIX)
           || dotted_is(dotted_parse(value), dotted_parse(condition.value)) == ANSWER_YES;
}

bool rule_is_about(const struct rule *rule, const char *project)
{
    return name_glob_matches(rule->projects, project);
}

bool rule_picks(const struct rule *rule, const struct version *version, const char *sha256)
{
    return (!rule->sha256 || text_equal(rule->sha256, sha256))
           && specifier_admits(&rule->versions, version);
}

/* A build that has nothing to do with a GPU or a torch fits it too, but is not what is meant. */
static bool is_concerned(const struct selectors *machine, const struct package *package)
{
    EACH_MAKER(maker)
        if (selectors_have_gpus(machine, maker) && !facts_serve(package->facts, maker))
            return false;
    return !machine->torch.release.count || torch_is_extension(package)
           || text_equal(package->name.project, TORCH_PROJECT);
}

/* A doubt of whether its torch runs, or that it is unread, must not free a build of an advisory. */
static bool runs_on(const struct selectors *machine, struct package package)
{
    AUTO_ARENA struct arena scratch = {0};
    struct facts facts = {0};

    PUSH_ALL(&scratch, facts, package.facts);
    facts_remove(&facts, "unread");
    package.facts = facts;

    struct fit fit = fit_judge(&scratch, machine, &package, (struct siblings){0});
    if (fit.verdict == VERDICT_UNKNOWN && !machine->torch.release.count)
        return fit.kernels < VERDICT_UNKNOWN;
    return fit.verdict < VERDICT_UNKNOWN;
}

bool rule_suits(const struct rule *rule, const struct package *package)
{
    EACH(condition, rule->conditions)
        if (condition_of(condition->key) == CONDITION_FACT
            && !fact_holds(package->facts, *condition))
            return false;
    return !rule->machine.given.count
           || (is_concerned(&rule->machine, package) && runs_on(&rule->machine, *package));
}

bool rule_covers(const struct rule *rule, const struct package *package, const char *sha256)
{
    return rule_is_about(rule, package->name.project)
           && rule_picks(rule, &package->name.version, sha256) && rule_suits(rule, package);
}

bool rule_is_asked_for(const struct rule *rule, const struct selectors *selectors)
{
    const char *cuda = pairs_get(rule->conditions, CUDA_KEY);

    return cuda && text_equal(cuda, selectors_get(selectors, CUDA_KEY));
}
