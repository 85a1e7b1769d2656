#include "routes/static_site.h"

#include "base/embedded.h"
#include "pages/pages.h"
#include "registry/export/export_files.h"
#include "registry/export/export_views.h"
#include "routes/simple.h"

#define UNKNOWN_ADDRESS "https://mirror.example"

struct writer {
    struct op *op;
    struct output_folder *folder;
    struct templates *templates;
    struct export_subjects subjects;
};

/* Links are relative, so that the site works under any path. */
static struct op op_for_page(const struct writer *writer, struct arena *scratch, const char *path)
{
    struct op op = *writer->op;
    struct strings steps = text_split(scratch, path, "/");

    EACH(step, steps)
        *step = "..";
    op.arena = scratch;
    op.base.path = steps.count ? strings_join(scratch, steps, "/") : ".";
    return op;
}

static const char *file_of_page(struct arena *arena, const char *path)
{
    return text_format(arena, "%sindex.html", url_decode(arena, path + 1));
}

static bool put_page(const struct writer *writer, const struct op *op, const char *path,
                     const char *html)
{
    return output_folder_put(writer->folder, file_of_page(op->arena, path), html, strlen(html),
                             op->err);
}

static bool write_index_page(const struct writer *writer, const char *view,
                             const struct selectors *selectors, const char *project)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *path = project ? text_format(&scratch, "%s%s/", view, project) : view, *html;
    struct op op = op_for_page(writer, &scratch, path);

    struct variants_files variants = {0};

    if (!simple_render(&op, writer->templates, selectors, project, &html, &variants))
        return false;
    EACH(file, variants)
        if (!output_folder_put(writer->folder,
                               text_format(&scratch, "simple/%s/%s", project, file->name),
                               file->text, strlen(file->text), op.err))
            return false;
    return put_page(writer, &op, path, html);
}

static bool write_view(const struct writer *writer, const char *view)
{
    struct selectors selectors;

    if (!export_view_selectors(writer->op, view, &selectors))
        return false;
    EACH_STRING(project, writer->subjects.projects)
        if (!write_index_page(writer, view, &selectors, project))
            return false;
    return write_index_page(writer, view, &selectors, NULL);
}

/* `page` has its language, subject and query, and gets its count. */
static bool write_page(const struct writer *writer, const char *route,
                       bool (*render)(struct page *page), struct page *page)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *own = page->subject ? text_format(&scratch, "%s%s/", route, page->subject) : route;
    const char *path = page_static_path(&scratch, page->language, own, page->query);
    struct op op = op_for_page(writer, &scratch, path);
    struct page filled = *page;

    op.language = page->language->code;
    filled.op = &op;
    filled.templates = writer->templates;
    filled.is_static = true;
    if (!render(&filled))
        return false;
    page->count = filled.count;
    return put_page(writer, &op, path, filled.html);
}

static bool write_table(const struct writer *writer, const struct language *language,
                        const char *project)
{
    AUTO_ARENA struct arena scratch = {0};
    struct page page = {.language = language, .count = 1};

    for (size_t number = 1; number <= page.count; number++) {
        page.query = (struct pairs){0};
        if (project)
            pairs_add(&scratch, &page.query, "project", project);
        if (number > 1)
            pairs_add(&scratch, &page.query, "page", text_format(&scratch, "%zu", number));
        if (!write_page(writer, "/", page_table, &page))
            return false;
    }
    return true;
}

static bool write_project(const struct writer *writer, const struct language *language,
                          const char *project)
{
    struct pair groupings[] = {{"by", "cuda"}, {"by", "python"}, {"by", "cc"}, {"by", "torch"}};
    struct page page = {.language = language, .subject = project};

    if (!write_page(writer, "/projects/", page_project, &page))
        return false;
    EACH_OF(grouping, groupings) {
        page.query = (struct pairs){grouping, 1};
        if (!write_page(writer, "/projects/", page_project, &page))
            return false;
    }
    return write_table(writer, language, project);
}

static bool write_language(const struct writer *writer, const struct language *language)
{
    struct page page = {.language = language};

    EACH_STRING(build, writer->subjects.builds)
        if (!write_page(writer, "/builds/", page_build,
                        &(struct page){.language = language, .subject = build}))
            return false;
    EACH_STRING(bundle, writer->subjects.bundles)
        if (!write_page(writer, "/bundles/", page_bundle,
                        &(struct page){.language = language, .subject = bundle}))
            return false;
    EACH_STRING(project, writer->subjects.projects)
        if (!write_project(writer, language, project))
            return false;
    return write_page(writer, "/projects/", page_projects, &page)
           && write_page(writer, "/bundles/", page_bundles, &page)
           && write_page(writer, "/advisories/", page_advisories, &page)
           && write_table(writer, language, NULL);
}

static bool write_assets(const struct writer *writer)
{
    for (const struct embedded *file = NULL; (file = embedded_next("www/static/", file));)
        if (!output_folder_put(writer->folder, text_after(file->path, "www/"), file->text,
                               file->size, writer->op->err))
            return false;
    /* Without it, GitHub Pages drops files whose names start with an underscore. */
    return output_folder_put(writer->folder, ".nojekyll", "", 0, writer->op->err);
}

static bool write_pages(struct writer *writer, struct strings views)
{
    if (!export_views_in_use(writer->op, &views) || !export_subjects(writer->op, &writer->subjects)
        || !write_assets(writer))
        return false;
    EACH_STRING(view, views)
        if (!write_view(writer, view))
            return false;
    EACH_OF(language, languages)
        if (!write_language(writer, language))
            return false;
    return true;
}

static bool apply_settings(struct op *op, const struct static_site *site, struct strings *views)
{
    if (site->files_folder && !site->files_url)
        return FAIL(op->err, ERROR_INVALID,
                    "--files-out needs --files-url, to say where those files will be hosted");
    if (!url_parse(op->arena, site->base_url ? site->base_url : UNKNOWN_ADDRESS, &op->base,
                   op->err))
        return FAIL(op->err, ERROR_INVALID, "--base-url: %s", op->err->message);
    if (!site->base_url)
        op_warn(op, "the commands on the pages name " UNKNOWN_ADDRESS
                    "; give the site's address with --base-url");
    EACH_STRING(typed, site->views)
        if (!export_views_add(op, typed, views))
            return false;
    return !site->files_url || export_files_host_at(op, site->files_url);
}

static bool write_files(const struct writer *writer, struct output_folder *apart,
                        struct strings *failures)
{
    if (apart)
        return export_files_write(writer->op, apart, "", failures);
    return writer->op->files_url
           || export_files_write(writer->op, writer->folder, "files/", failures);
}

bool static_site_write(struct op *op, const struct static_site *site, struct output_counts *counts,
                       struct strings *failures)
{
    struct writer writer = {.op = op};
    struct output_folder *apart = NULL;
    struct output_counts of_apart = {0};
    struct strings views = {0};

    op->is_static = true;
    if (!apply_settings(op, site, &views) || !export_files_warn_of_links(op)
        || !templates_load(op->arena, &writer.templates, op->err)
        || !output_folder_open(op->arena, site->folder, &writer.folder, op->err)
        || (site->files_folder
            && !output_folder_open(op->arena, site->files_folder, &apart, op->err)))
        return false;
    /* Files come first, for a folder that is being served, and again for uploads made meanwhile. */
    if (!write_files(&writer, apart, failures) || !write_pages(&writer, views)
        || !write_files(&writer, apart, failures)
        || !output_folder_finish(writer.folder, counts, op->err)
        || (apart && !output_folder_finish(apart, &of_apart, op->err)))
        return false;
    counts->written += of_apart.written;
    counts->unchanged += of_apart.unchanged;
    counts->removed += of_apart.removed;
    return true;
}
