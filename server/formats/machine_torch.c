/* The installed torch, and the lists of packages that pip, uv and conda print. */
#include "formats/machine_notes.h"

void notes_add_torch(struct notes *notes, const char *text)
{
    size_t size = strspn(text, ALPHANUMERIC ".+_");
    /* A sentence may end there. */
    const char *word = text_lower(
        notes->arena, text_slice(notes->arena, text, size - (size && text[size - 1] == '.')));
    struct torch torch;

    if (!notes->torch && torch_parse(notes->arena, word, &torch) && torch.release.count >= 2
        && !torch.and_later)
        notes->torch = word;
}

/* Torch from PyPI has no local version, but pins the runtime that it was built with. */
static void note_channel(struct notes *notes, struct strings words)
{
    const char *name = words.items[0], *build = words.count > 2 ? words.items[2] : "";
    struct dotted version = dotted_minor(words.items[1]);
    const char *cuda = strstr(build, "_cuda");

    if (notes->torch_channel.accelerator)
        return;
    if (text_starts(name, "nvidia-cuda-runtime") && version.count == 2)
        strings_add(notes->arena, &notes->runtimes, dotted_text(notes->arena, version));
    else if (text_equal(name, "pytorch") && (cuda || strstr(build, "_cpu")))
        notes->torch_channel = channel_parse((cuda ? cuda : strstr(build, "_cpu")) + 1);
}

/* "torch 2.6.0", "torch==2.6.0", "pytorch=2.4.0=py3.10_cuda12.1_cudnn9_0", "torch @ URL" */
bool notes_read_package_line(struct notes *notes, const char *line)
{
    enum { MAX_WORDS = 4 };
    struct arena *arena = notes->arena;
    const char *rest = *line == '[' ? strchrnul(line, ']') : line, *wheel = strstr(line, "/torch-");
    struct strings words = text_split(arena, rest + strspn(rest, "]+- "), " \t=");

    if (words.count < 2 || words.count > MAX_WORDS
        || !text_has_only(words.items[0], LOWER_CASE DIGITS "._-"))
        return false;

    bool is_torch = text_is_one_of(words.items[0], "torch pytorch"),
         is_link = text_equal(words.items[1], "@");
    if (is_torch)
        notes_add_torch(notes, is_link && wheel
                                   ? text_replace(arena, wheel + strlen("/torch-"), "%2B", "+")
                                   : words.items[1]);
    note_channel(notes, words);
    return is_link || (is_torch && dotted_prefix(words.items[1], NULL).count);
}

void notes_finish_torch(struct notes *notes)
{
    struct arena *arena = notes->arena;
    struct channel channel = notes->torch_channel;
    struct torch torch;

    if (!notes->torch || !torch_parse(arena, notes->torch, &torch))
        return;
    if (!channel.accelerator && notes->runtimes.count == 1)
        channel = (struct channel){ACCELERATOR_CUDA, dotted_parse(notes->runtimes.items[0])};
    /* A commit says nothing, beyond the pre-release, of what the build works with. */
    if (torch.is_prerelease && torch.version.local && text_starts(torch.version.local, "git"))
        torch.version.local = NULL;
    if (!torch.version.local)
        torch.version.local = channel_text(arena, channel);
    pairs_add(arena, &notes->stated, "torch", version_text(arena, &torch.version));
}
