/* Lines that give a version. Three are easily confused: the driver's own, the newest CUDA that the
 * driver accepts, and the installed toolkit. */
#include "formats/machine_notes.h"
#include <ctype.h>

const char *notes_after(const char *line, const char *words)
{
    const char *found = strstr(line, words);

    found = found ? found + strlen(words) : NULL;
    return found ? found + strspn(found, " \t:=") : NULL;
}

const char *notes_labelled(const char *line, const char *label)
{
    for (const char *at = line; (at = strcasestr(at, label)); at++) {
        const char *before = at, *rest = at + strlen(label);
        while (before > line && strchr(" \t", before[-1]))
            before--;
        rest += strspn(rest, " \t*\"");
        if (*rest == '(' && strchr(rest, ')'))
            rest = strchr(rest, ')') + 1;
        /* A time or markup may stand before it, but no word. */
        if (*rest == ':'
            && (before == line || (!isalpha((unsigned char)before[-1]) && before[-1] != '_')))
            return rest + strspn(rest, ": \t*\"");
    }
    return NULL;
}

/* Notes the version that `text` starts with, if it has a minor. */
static bool note(struct notes *notes, struct pairs *list, const char *key, const char *text)
{
    const char *end;

    if (!text || dotted_prefix(text, &end).count < 2)
        return false;
    pairs_add(notes->arena, list, key, text_slice(notes->arena, text, (size_t)(end - text)));
    return true;
}

/* A number that runs to the end of a boxed line may have lost digits. */
static void note_boxed(struct notes *notes, const char *line, const char *key, const char *words)
{
    const char *text = notes_after(line, words);

    if (text && (*line != '|' || text[strspn(text, DIGITS ".")]))
        note(notes, &notes->stated, key, text);
}

static bool read_nvidia_smi(struct notes *notes, const char *line)
{
    /* With a colon, "CUDA Version" is nvidia-smi's; without, it is version.txt's. */
    bool is_report = text_starts(line, "Driver Version")
                     || (text_starts(line, "CUDA Version") && strchr(line, ':'));

    if (!strstr(line, "NVIDIA-SMI") && !is_report)
        return false;
    note_boxed(notes, line, "driver", "Driver Version");
    note_boxed(notes, line, "driver", "KMD Version");
    note_boxed(notes, line, "driver_cuda", "CUDA Version");
    note_boxed(notes, line, "driver_cuda", "CUDA UMD Version");
    return true;
}

/* Its "Driver Version" is a CUDA level, and its runtime is only the one that it was built with. In
 * SGLang's report and the preferences of macOS, the same words give the driver's own number. */
static bool read_device_query(struct notes *notes, const char *line)
{
    enum { LAST_MACOS_DRIVER = 418 };
    const char *both = notes_after(line, "CUDA Driver Version / Runtime Version");
    const char *driver = both ? both : notes_after(line, "CUDA Driver Version");

    if (!driver)
        return false;

    struct dotted number = dotted_prefix(driver, NULL);
    if (number.part[0] >= OLDEST_DRIVER) {
        if (number.count == 2 && number.part[0] <= LAST_MACOS_DRIVER)
            pairs_add(notes->arena, &notes->hinted, "platform", "macos");
        return note(notes, &notes->stated, "driver", driver);
    }
    note(notes, &notes->stated, "driver_cuda", driver);
    note(notes, &notes->hinted, "toolkit",
         both ? notes_after(both, "/") : notes_after(line, "CUDA Runtime Version"));
    return true;
}

/* Pastes of version.json are often cut, so it is not parsed as JSON. */
static bool read_version_json(struct notes *notes, const char *line)
{
    const char *object = strstr(line, "\"cuda\"");
    const char *version =
        object || notes->in_cuda_object ? notes_after(object ? object : line, "\"version\"") : NULL;

    notes->in_cuda_object = (object || notes->in_cuda_object) && !version && !strchr(line, '}');
    return version && note(notes, &notes->stated, "toolkit", version + (*version == '"'));
}

static bool read_cudnn_define(struct notes *notes, const char *line)
{
    const char *major = notes_after(line, "define CUDNN_MAJOR"),
               *minor = notes_after(line, "define CUDNN_MINOR");

    if (major && dotted_prefix(major, NULL).count) {
        notes->cudnn_major = dotted_text(notes->arena, dotted_prefix(major, NULL));
        pairs_add(notes->arena, &notes->hinted, "cudnn", notes->cudnn_major);
    }
    if (minor && notes->cudnn_major)
        note(notes, &notes->stated, "cudnn",
             text_format(notes->arena, "%s.%s", notes->cudnn_major, minor));
    return major || minor;
}

bool notes_read_version_line(struct notes *notes, const char *line)
{
    struct pairs *stated = &notes->stated;

    if (strstr(line, "-apple-darwin"))
        pairs_add(notes->arena, &notes->hinted, "platform", "macos");
    return read_nvidia_smi(notes, line) || read_device_query(notes, line)
           || read_version_json(notes, line) || read_cudnn_define(notes, line)
           || note(notes, stated, "toolkit", notes_after(line, "compilation tools, release"))
           || note(notes, stated, "toolkit", text_after(line, "Build cuda_"))
           || note(notes, stated, "toolkit", text_after(line, "CUDA Version "))
           || note(notes, &notes->hinted, "toolkit", text_after(line, "CUDA "))
           || note(notes, &notes->hinted, "cudnn", text_after(line, "cuDNN "))
           || note(notes, stated, "python", text_after(line, "Python "));
}
