#include "pkg/python.h"

#include <stdio.h>

#include "pkg/specifier.h"

/* Until 7.3, PyPy's tags had its own version: pp373 is PyPy 7.3 for Python 3, and no installer
 * takes it any more. */
static bool is_pypy_release(const struct python *python, const char *digits)
{
    enum { FIRST_FOR_PYTHON_3 = 50 };

    return text_equal(python->implementation, "pp") && strspn(digits, DIGITS) == 3
           && (*digits == '2' || python->version.part[1] >= FIRST_FOR_PYTHON_3);
}

bool python_parse(const char *text, struct python *python)
{
    size_t letters = strspn(text, LOWER_CASE);
    const char *digits = text + letters, *rest;
    char *implementation = python->implementation;

    *python = (struct python){.version = dotted_prefix(digits, &rest)};
    if (!python->version.count || python->version.count > 3
        || letters >= sizeof python->implementation)
        return false;
    /* Without a dot, the first digit is the major, and the rest the minor. */
    if (python->version.count == 1 && rest - digits > 3)
        return false;
    if (python->version.count == 1 && rest - digits > 1)
        python->version =
            (struct dotted){2, {*digits - '0', dotted_prefix(digits + 1, NULL).part[0]}};
    memcpy(implementation, text, letters);
    if (!letters || text_is_one_of(implementation, "python cpython pypy"))
        snprintf(implementation, sizeof python->implementation, "%s",
                 text_equal(implementation, "pypy") ? "pp" : "cp");
    if (is_pypy_release(python, digits))
        return false;
    if (text_starts(rest, "_pp"))
        return true;
    snprintf(python->abi_flags, sizeof python->abi_flags, "%s", rest);
    return !*rest || text_has_only(rest, "dmut");
}

static bool tag_admits(const struct python *python, const char *tag, struct strings abi_tags)
{
    struct python wanted;
    const int *have = python->version.part;

    if (!python_parse(tag, &wanted) || wanted.version.part[0] != have[0])
        return false;
    if (text_equal(wanted.implementation, "py"))
        return wanted.version.part[1] <= have[1];
    bool any_implementation = text_equal(python->implementation, "py");
    if (!any_implementation && !text_equal(wanted.implementation, python->implementation))
        return false;
    if (wanted.version.count == 1)
        return text_equal(wanted.implementation, "pp");
    if (strings_contain(abi_tags, "abi3") || strings_contain(abi_tags, "abi3t"))
        return wanted.version.part[1] <= have[1];
    return wanted.version.part[1] == have[1];
}

bool python_admits(const struct python *python, struct strings python_tags, struct strings abi_tags)
{
    EACH_STRING(tag, python_tags)
        if (tag_admits(python, tag, abi_tags))
            return true;
    return false;
}

bool python_abi_admits(const char *abi, struct strings abi_tags)
{
    struct python python;

    if (strings_contain(abi_tags, abi) || strings_contain(abi_tags, "none"))
        return true;
    return python_parse(abi, &python) && text_equal(python.implementation, "cp")
           && python.version.part[0] == 3
           && strings_contain(abi_tags, strchr(python.abi_flags, 't') ? "abi3t" : "abi3");
}

static bool admits_own_python(struct strings own, struct strings python_tags,
                              struct strings abi_tags)
{
    struct python python;

    EACH_STRING(tag, own)
        if (python_parse(tag, &python) && python_admits(&python, python_tags, abi_tags))
            return true;
    return false;
}

static bool abis_overlap(struct strings left, struct strings right)
{
    EACH_STRING(abi, left)
        if (python_abi_admits(abi, right))
            return true;
    return false;
}

bool python_tags_overlap(struct strings left_python, struct strings left_abi,
                         struct strings right_python, struct strings right_abi)
{
    return (admits_own_python(left_python, right_python, right_abi)
            || admits_own_python(right_python, left_python, left_abi))
           && (abis_overlap(left_abi, right_abi) || abis_overlap(right_abi, left_abi));
}

bool python_satisfies(struct dotted version, const char *requires_python)
{
    AUTO_ARENA struct arena scratch = {0};
    struct specifier specifier;

    return !requires_python || !specifier_parse(&scratch, requires_python, &specifier)
           || specifier_admits_series(&specifier, version);
}
