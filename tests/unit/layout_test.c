/* Holds the source to the table of folders in docs/architecture.md. */
#include <criterion/criterion.h>
#include <glib.h>
#include <glob.h>
#include <string.h>

enum { MOST_SOURCES = 25 };

static char *read_file(const char *path)
{
    char *text = NULL;
    cr_assert(g_file_get_contents(path, &text, NULL, NULL), "%s", path);
    return text;
}

/* The first group of each match. */
static GPtrArray *find_all(const char *pattern, const char *path)
{
    g_autofree char *text = read_file(path);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL))
        g_ptr_array_add(found, g_match_info_fetch(match, 1));
    return found;
}

static GPtrArray *listed_folders(void)
{
    return find_all("^\\| `((?:src|runtime)/[a-z/]+)` \\| `", "docs/architecture.md");
}

static guint row_of(GPtrArray *folders, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    guint row = 0;
    bool is_family = g_str_has_prefix(folder, "runtime/math/dist/");
    cr_assert(g_ptr_array_find_with_equal_func(folders, is_family ? "runtime/math/dist" : folder, g_str_equal,
                                               &row),
              "the table lacks %s", folder);
    return row;
}

Test(layout, includes_point_up_the_table)
{
    g_autoptr(GPtrArray) folders = listed_folders();
    glob_t files;
    cr_assert_eq(glob("{src,runtime}/{*,*/*,*/*/*}/*.[ch]", GLOB_BRACE, NULL, &files), 0);
    for (char **file = files.gl_pathv; *file; file++) {
        g_autoptr(GPtrArray) includes = find_all("^#include \"(.+/.+)\"", *file);
        for (guint k = 0; k < includes->len; k++) {
            const char *name = includes->pdata[k];
            g_autofree char *path = g_strconcat(g_str_has_prefix(name, "runtime/") ? "" : "src/", name, NULL);
            bool is_generated = g_str_has_prefix(name, "grammar/");
            cr_expect(is_generated || row_of(folders, path) <= row_of(folders, *file), "%s includes %s",
                      *file, name);
        }
    }
    globfree(&files);
}

Test(layout, no_folder_is_a_heap)
{
    glob_t folders;
    cr_assert_eq(glob("{src,runtime}/{*,*/*,*/*/*}/", GLOB_BRACE, NULL, &folders), 0);
    for (char **folder = folders.gl_pathv; *folder; folder++) {
        g_autofree char *pattern = g_strconcat(*folder, "*.c", NULL);
        glob_t sources;
        glob(pattern, 0, NULL, &sources);
        cr_expect_leq(sources.gl_pathc, MOST_SOURCES, "%s", *folder);
        globfree(&sources);
    }
    globfree(&folders);
}

Test(layout, each_folder_states_its_job)
{
    g_autoptr(GPtrArray) folders = listed_folders();
    g_autoptr(GPtrArray) first = find_all("^\\| `[a-z/]+` \\| `(\\w+\\.[ch])` \\|", "docs/architecture.md");
    cr_assert(folders->len > 0 && first->len == folders->len);
    for (guint k = 0; k < folders->len; k++) {
        g_autofree char *path = g_build_filename(folders->pdata[k], first->pdata[k], NULL);
        g_autofree char *text = read_file(path);
        cr_expect(strstr(text, "This folder"), "%s", path);
    }
}

Test(layout, every_file_that_the_page_names_exists)
{
    g_autoptr(GPtrArray) paths = find_all("`((?:src|runtime|tests)/[\\w/.]+)`", "docs/architecture.md");
    cr_assert_gt(paths->len, 0);
    for (guint k = 0; k < paths->len; k++)
        cr_expect(g_file_test(paths->pdata[k], G_FILE_TEST_EXISTS), "%s", (char *)paths->pdata[k]);
}
