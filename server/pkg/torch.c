#include "pkg/torch.h"

#include <strings.h>

/* Returns what follows the channel, or NULL if the text starts with none. */
static const char *read_channel(const char *local, struct channel *channel)
{
    *channel = (struct channel){0};
    if (text_starts(local, "cpu")) {
        channel->accelerator = ACCELERATOR_NONE;
        return local + strlen("cpu");
    }
    EACH_MAKER(maker) {
        const struct accelerator_kind *kind = &accelerators[maker];
        const char *end,
            *digits = text_after(local, text_starts(local, kind->name) ? kind->name
                                                                       : kind->channel_prefix);
        char number[16] = "";
        if (!digits)
            continue;
        if (!kind->parse_version) {
            channel->accelerator = maker;
            return digits;
        }
        dotted_prefix(digits, &end);
        if ((size_t)(end - digits) < sizeof number)
            memcpy(number, digits, (size_t)(end - digits));

        struct dotted version = dotted_cut(kind->parse_version(number), 2);
        /* Many a word starts with "cu". */
        if (!version.count && maker == ACCELERATOR_CUDA)
            continue;
        *channel = (struct channel){maker, version};
        return end;
    }
    return NULL;
}

struct channel channel_parse(const char *local)
{
    struct channel channel;

    read_channel(local ? local : "", &channel);
    return channel;
}

const char *channel_text(struct arena *arena, struct channel channel)
{
    const char *version = channel.version.count ? dotted_text(arena, channel.version) : "";

    if (channel.accelerator == ACCELERATOR_CUDA)
        version = text_replace(arena, version, ".", "");
    return channel.accelerator ? text_format(
               arena, "%s%s", accelerators[channel.accelerator].channel_prefix, version)
                               : NULL;
}

bool channels_agree(struct channel left, struct channel right)
{
    return !left.accelerator || !right.accelerator
           || (left.accelerator == right.accelerator
               && dotted_compare(left.version, right.version) == 0);
}

bool torch_parse(struct arena *arena, const char *text, struct torch *torch)
{
    /* A query turns the plus before a channel into a space. */
    const char *space = strrchr(text, ' ');
    if (space && channel_parse(space + 1).accelerator)
        text = text_format(arena, "%.*s+%s", (int)(space - text), text, space + 1);

    const char *floor = text_after(text, ">=");
    bool is_open = text_ends(text, "+");
    struct version *version = &torch->version;

    *torch = (struct torch){.and_later = floor || is_open};
    if (!version_parse(arena, floor ? floor : text_slice(arena, text, strlen(text) - is_open),
                       version))
        return false;

    const char *rest = version->local ? read_channel(version->local, &torch->channel) : "";
    torch->release = dotted_parse(strings_join(arena, version->release, "."));
    torch->is_prerelease = version->pre || version->dev;
    torch->is_custom = !rest || *rest;
    return torch->release.count > 0;
}

bool torch_agree(const struct torch *left, const struct torch *right)
{
    int order = dotted_compare(left->release, right->release);

    return (!order || (order < 0 ? left : right)->and_later)
           && channels_agree(left->channel, right->channel);
}

bool torch_labels_agree(const char *left, const char *right)
{
    AUTO_ARENA struct arena scratch = {0};
    struct torch one, other;

    return strcasecmp(left, right) == 0
           || (torch_parse(&scratch, left, &one) && torch_parse(&scratch, right, &other)
               && torch_agree(&one, &other));
}

const char *torch_abi_named(const char *text)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *word = text_lower(&scratch, text ? text : "");

    if (text_is_one_of(word, "true 1 yes on"))
        return "true";
    return text_is_one_of(word, "false 0 no off") ? "false" : NULL;
}
