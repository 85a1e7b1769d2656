/* What a table's columns hold, going by their headings. */
#include "base/buffer.h"
#include "formats/table_cells.h"
#include "pkg/fact_input.h"

enum { MAX_HEADING_SIZE = 100 };

static const char *const names[] = {
    [COLUMN_FILE] = "file filename files wheel wheels whl wheelname wheelfile whlfile download "
                    "downloads downloadlink downloadurl link links url path filepath folder "
                    "directory artifact binary asset 文件 文件名 下载 路径",
    [COLUMN_PROJECT] = "name project package packagename projectname 名称",
    [COLUMN_VERSION] = "version ver release 版本",
    [COLUMN_PYTHON] = "python py cpython python版本",
    [COLUMN_SYSTEM] = "os platform system operatingsystem 系统 操作系统",
    [COLUMN_TORCH] = "torch pytorch torch版本 pytorch版本",
    [COLUMN_TORCH_ABI] = "cxx11abi c11abi cxxabi cxx11",
    [COLUMN_ROCM] = "rocm",
    [COLUMN_GFX] = "gfx gfxtarget gfxtargets",
    [COLUMN_CUDA] = "cuda cudatoolkit toolkit cudasdk cu cuda版本",
    [COLUMN_CUDNN] = "cudnn cudnn版本",
    [COLUMN_CUDA_AND_CUDNN] = "cudacudnn cudnncuda",
    [COLUMN_CAPABILITIES] =
        "cc sm compute capability capabilities computecapability computecapabilities computecap "
        "cudacomputecapability cudacomputecapabilities cudacapability cudacapabilities cudacompute "
        "gpucomputecapability cudaarch cudaarchs cudaarchitectures gpuarch gpuarchs "
        "gpuarchitecture gpuarchitectures targets 计算能力 算力",
    [COLUMN_HARDWARE] = "hw hardware gpu accelerator device cpugpu gpucpu gpusupport",
    [COLUMN_SIMD] =
        "simd support supports features cpu cpufeatures cpuflags instructions instructionset "
        "optimizations optimisations 指令集",
    [COLUMN_DATE] = "date built builddate buildtime datebuilt compiled compiledate compiletime "
                    "compilationdate compilationtime released releasedate 日期 编译时间 编译日期",
    [COLUMN_NOTES] = "notes note comment comments remarks description 备注",
};

/* "CUDA Version (toolkit)" gives "cuda", and "CUDA (cuDNN)" gives "cudacudnn". */
static const char *name_of(struct arena *arena, const char *heading)
{
    const char *lower = text_replace(arena, text_lower(arena, heading), "(cudnn)", " cudnn");
    struct strings words =
        text_split(arena, text_slice(arena, lower, strcspn(lower, "([")), " \t_-/\\.,:;*#&+`");
    struct buffer name = {.arena = arena};

    EACH_STRING(word, words)
        if (!name.size || !text_is_one_of(word, "version versions ver on at and"))
            buffer_add(&name, word);
    if (name.size > strlen("version") && text_ends(name.data, "version"))
        return text_slice(arena, name.data, name.size - strlen("version"));
    return buffer_text(&name);
}

static enum column_role role_of(const char *name)
{
    EACH_OF(spellings, names)
        if (*spellings && text_is_one_of(name, *spellings))
            return (enum column_role)(spellings - names);
    return fact_simd_rank(name) > 0 ? COLUMN_SIMD_TICK : COLUMN_UNKNOWN;
}

struct columns table_columns_of(struct arena *arena, struct grid_row header)
{
    struct columns columns = {0};

    while (header.count && !*header.items[header.count - 1].text)
        header.count--;
    EACH(cell, header) {
        AUTO_ARENA struct arena scratch = {0};
        const char *name = strlen(cell->text) > MAX_HEADING_SIZE
                               ? ""
                               : text_copy(arena, name_of(&scratch, cell->text));
        enum column_role role = role_of(name);
        PUSH(arena, columns, {role, cell->text, name});
        columns.known += role != COLUMN_UNKNOWN && role != COLUMN_SIMD_TICK;
    }
    return columns;
}

static size_t most_known_columns(struct grid grid)
{
    size_t most = 0;

    EACH(row, grid) {
        AUTO_ARENA struct arena scratch = {0};
        size_t known = table_columns_of(&scratch, *row).known;
        most = known > most ? known : most;
    }
    return most;
}

char table_columns_separator(const char *text)
{
    char best = 0;
    size_t best_score = 1;

    for (const char *separator = ",;\t|"; *separator; separator++) {
        AUTO_ARENA struct arena scratch = {0};
        struct grid grid;
        /* Reading to the end only breaks a tie, so that an open quote is still reported. */
        bool whole = grid_from_separated(&scratch, text, *separator, &grid, ERROR_IGNORED);
        size_t score = 2 * most_known_columns(grid) + whole;
        if (score > best_score) {
            best_score = score;
            best = *separator;
        }
    }
    return best;
}
