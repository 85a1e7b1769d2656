/* The oldest GPU and CUDA that a wheel without kernels asks for in its own words. A floor may be
 * that of one feature, so the lowest counts. */
#include <regex.h>

#include "inspect/wheel_facts.h"

#define GAP "[ :*`()]{0,4}"
#define ONWARD GAP "(\\+|(or|and) (higher|newer|later|above|greater|up)|through)"
#define AT_LEAST GAP "(>=|≥|(of )?at least)" GAP
#define NUMBER "[0-9]{1,2}\\.[0-9]"
#define LISTED "(maxwell|pascal|volta|turing|ampere|ada|hopper|blackwell)"
#define GENERATION "(maxwell|pascal|volta|turing|ampere|hopper|blackwell)( architecture| gpu)?s?"

/* "Compute capability 7.0+", "SM70 through SM120", "Ampere or newer" */
static const char gpu_floor[] = "(capability" GAP "(of )?" NUMBER "|sm_?[0-9]{2,3}|" GENERATION
                                ")" ONWARD "|capability" AT_LEAST NUMBER;
/* "Ampere, Hopper, and Blackwell architectures" */
static const char gpu_list[] = "(" LISTED "(, |/|,? and |,? or ))+" LISTED " architectures";
static const char cuda_floor[] = "cuda( toolkit)?(" GAP NUMBER ONWARD "|" AT_LEAST NUMBER ")";

static struct dotted version_in(const char *phrase)
{
    static const struct {
        const char *name, *capability;
    } generations[] = {{"maxwell", "5.0"}, {"pascal", "6.0"},    {"volta", "7.0"},
                       {"turing", "7.5"},  {"ampere", "8.0"},    {"ada", "8.9"},
                       {"hopper", "9.0"},  {"blackwell", "10.0"}};
    struct dotted number = dotted_minor(strpbrk(phrase, DIGITS));

    EACH_OF(generation, generations)
        if (strstr(phrase, generation->name))
            return dotted_parse(generation->capability);
    if (text_starts(phrase, "sm"))
        return (struct dotted){2, {number.part[0] / 10, number.part[0] % 10}};
    return number;
}

/* Is it about one feature, or about what does not work? */
static bool is_no_floor(const char *line)
{
    static const char *const words[] = {"optional",  "recommend", "fp8",         "fp4",
                                        "bf16",      "bfloat16",  "not support", "unsupported",
                                        "no longer", "dropped",   "deprecat"};

    EACH_OF(word, words)
        if (strstr(line, *word))
            return true;
    return false;
}

static void offer_described(struct wheel *wheel, const char *key, const char *pattern)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *text = wheel->about.text ? wheel->about.text : "";
    struct dotted lowest = {0};
    regex_t expression;
    regmatch_t match;

    if (regcomp(&expression, pattern, REG_EXTENDED) != 0)
        return;
    text = text_lower(&scratch, text_slice(&scratch, text, strnlen(text, 128 * KIB)));
    EACH_PIECE(line, &scratch, text, "\n")
        if (!is_no_floor(line) && regexec(&expression, line, 1, &match, 0) == 0)
            lowest =
                dotted_older(lowest, version_in(text_slice(&scratch, line + match.rm_so,
                                                           (size_t)(match.rm_eo - match.rm_so))));
    regfree(&expression);
    wheel_hint(wheel, key, dotted_text(wheel->arena, lowest), SAID("source.description"));
}

static void offer_refusals(struct wheel *wheel)
{
    struct arena *arena = wheel->arena;

    EACH(finding, wheel->scan) {
        if (!finding->markers.writes_ptx || !finding->markers.loads_kernels)
            continue;

        const char *source = SAY(arena, "source.message", text_base_name(finding->path));
        wheel_hint(wheel, "compiler.least_cc", dotted_text(arena, finding->markers.least_cc),
                   source);
        wheel_hint(wheel, "driver.least", dotted_text(arena, finding->markers.least_cuda), source);
    }
}

void stated_facts_offer(struct wheel *wheel)
{
    offer_described(wheel, "stated.least_cc", gpu_floor);
    if (!facts_get(wheel->package->facts, "stated.least_cc"))
        offer_described(wheel, "stated.least_cc", gpu_list);
    offer_described(wheel, "stated.cuda", cuda_floor);
    offer_refusals(wheel);
}
