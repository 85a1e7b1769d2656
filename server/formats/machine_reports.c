/* Lines of the form "Label: value", as in the reports of torch's and vLLM's collect_env, ComfyUI's
 * log, transformers' env and lscpu. */

#include "formats/machine_notes.h"

static void state(struct notes *notes, const char *key, const char *value)
{
    if (value)
        pairs_add(notes->arena, &notes->stated, key, value);
}

static const char *release_at(struct notes *notes, const char *text)
{
    struct dotted version = dotted_minor(text);

    return version.count == 2 ? dotted_text(notes->arena, version) : NULL;
}

/* Linux-6.8.0-x86_64-with-glibc2.39, Windows-11-10.0.26100-SP0, macOS-14.5-arm64-arm-64bit */
static void read_platform(struct notes *notes, const char *value)
{
    struct strings parts = text_split(notes->arena, text_lower(notes->arena, value), "-");

    if (parts.count < 2 || !text_is_one_of(parts.items[0], "linux windows macos")) {
        notes_add_system(notes, value);
        return;
    }
    state(notes, "platform", parts.items[0]);
    state(notes, "macos",
          text_equal(parts.items[0], "macos") ? release_at(notes, parts.items[1]) : NULL);
    EACH_STRING(part, parts) {
        state(notes, "arch", text_is_one_of(part, "x86_64 aarch64 arm64 ppc64le") ? part : NULL);
        state(notes, "glibc", release_at(notes, text_after(part, "glibc")));
    }
}

static void read_libc(struct notes *notes, const char *value)
{
    state(notes, "glibc", release_at(notes, text_after(value, "glibc-")));
}

static void read_driver(struct notes *notes, const char *value)
{
    state(notes, "driver", text_slice(notes->arena, value, strspn(value, DIGITS ".")));
}

static void read_torch_cuda(struct notes *notes, const char *value)
{
    if (release_at(notes, value))
        notes->torch_channel =
            (struct channel){ACCELERATOR_CUDA, dotted_parse(release_at(notes, value))};
    else if (text_equal(value, "None") && !notes->torch_channel.accelerator)
        notes->torch_channel = channel_parse("cpu");
}

static void read_torch_rocm(struct notes *notes, const char *value)
{
    if (release_at(notes, value))
        notes->torch_channel =
            (struct channel){ACCELERATOR_ROCM, dotted_parse(release_at(notes, value))};
}

static void read_torch_xpu(struct notes *notes, const char *value)
{
    if (strspn(value, DIGITS))
        notes->torch_channel = (struct channel){.accelerator = ACCELERATOR_XPU};
}

/* The first GPU, if there is only one; several follow on lines of their own. */
static void read_gpu_models(struct notes *notes, const char *value)
{
    notes->in_report = true;
    if (!notes_read_amd_line(notes, value) && !notes_read_gpu_line(notes, value))
        notes_read_bare_name(notes, value);
}

/* cuda:0 NVIDIA GeForce RTX 4090 : cudaMallocAsync */
static void read_device(struct notes *notes, const char *value)
{
    const char *name = text_after(value, "cuda:");

    if (name && (name = strchr(name, ' ')))
        notes_add_gpu(notes, text_slice(notes->arena, name, strcspn(name, ":[")), 0, false);
}

static void read_cpu_flags(struct notes *notes, const char *value)
{
    static const struct pair levels[] = {{"avx512f", "avx512"}, {"avx2", "avx2"},
                                         {"fma", "fma"},        {"avx", "avx"},
                                         {"sse4_2", "sse4"},    {"sse2", "sse2"}};

    EACH_OF(level, levels)
        state(notes, "simd", text_is_one_of(level->key, value) ? level->value : NULL);
}

static const struct {
    const char *label;
    void (*read)(struct notes *notes, const char *value);
    const char *key; /* without `read`: the value is a release, for this selector */
} labels[] = {
    {"pytorch version", .read = notes_add_torch},
    {"torch version", .read = notes_add_torch},
    {"cuda used to build pytorch", .read = read_torch_cuda},
    {"rocm used to build pytorch", .read = read_torch_rocm},
    {"xpu used to build pytorch", .read = read_torch_xpu},
    {"python version", .read = notes_add_python},
    {"python platform", .read = read_platform},
    {"platform", .read = read_platform},
    {"libc version", .read = read_libc},
    {"cuda runtime version", .key = "toolkit"},
    {"cudnn version", .key = "cudnn"},
    {"nvidia driver version", .read = read_driver},
    /* In ComfyUI's log it is torch's own, as "(6, 4)", and so not read. */
    {"rocm version", .key = "rocm"},
    {"gpu models and configuration", .read = read_gpu_models},
    {"gpu type", .read = read_gpu_models},
    {"flags", .read = read_cpu_flags},
};

/* xFormers says "PyTorch 2.2.0+cu121 with CUDA 1201 (you have 2.2.0+cpu)". */
static bool read_comparison(struct notes *notes, const char *line)
{
    const char *own = notes_after(line, "(you have");

    if (own && text_starts(line, "PyTorch"))
        notes_add_torch(notes, own);
    if (own && text_starts(line, "Python"))
        notes_add_python(notes, own);
    return own;
}

bool notes_read_report_line(struct notes *notes, const char *line)
{
    const char *device = notes_labelled(line, "device"), *name = notes_labelled(line, "name"),
               *cudnn =
                   notes->in_report ? release_at(notes, notes_after(line, "/libcudnn.so.")) : NULL;

    EACH_OF(entry, labels) {
        const char *value = notes_labelled(line, entry->label);
        if (!value)
            continue;
        if (entry->read)
            entry->read(notes, value);
        else
            state(notes, entry->key, release_at(notes, value));
        return true;
    }
    if (cudnn)
        strings_add(notes->arena, &notes->cudnn_files, cudnn);
    device = device ? device : name;
    if (device && (text_starts(device, "cuda:") || text_is_one_of(device, "cpu mps"))) {
        read_device(notes, device);
        return true;
    }
    return cudnn || read_comparison(notes, line);
}
