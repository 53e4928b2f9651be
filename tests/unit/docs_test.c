#include "runtime/math/dist/dist.h"
#include "runtime/math/func/function.h"
#include "tests/support/golden.h"
#include "tests/support/program.h"

#include <criterion/criterion.h>
#include <criterion/parameterized.h>
#include <glob.h>
#include <jansson.h>
#include <string.h>

typedef struct {
    char path[200];
} PageName;

enum { MOST_PAGES = 200, SKIPPED = 77 };

static size_t find_pages(PageName *pages)
{
    glob_t found;
    glob("{README.md,docs/*.md,docs/*/*.md,models/*/*.md,models/*/*/*.md}", GLOB_BRACE, NULL, &found);
    size_t count = MIN(found.gl_pathc, MOST_PAGES);
    for (size_t k = 0; k < count; k++)
        g_strlcpy(pages[k].path, found.gl_pathv[k], sizeof pages[k].path);
    globfree(&found);
    return count;
}

static Outcome run_page(Desk *desk, const char *page)
{
    const char *program = desk->program;
    g_autofree char *script = g_canonicalize_filename("tests/docs/run-page.sh", NULL);
    g_autofree char *path = g_canonicalize_filename(page, NULL);
    desk->program = script;
    Outcome outcome =
        desk_wait(desk, desk_start(desk, arena_printf(desk->arena, "'%s' '%s' reader", program, path)));
    desk->program = program;
    return outcome;
}

ParameterizedTestParameters(docs, the_commands_of_a_page_work)
{
    static PageName pages[MOST_PAGES];
    return cr_make_param_array(PageName, pages, find_pages(pages));
}

ParameterizedTest(PageName *page, docs, the_commands_of_a_page_work)
{
#ifdef __SANITIZE_ADDRESS__
    cr_skip_test("the docs' fits take too long under the sanitizers");
#endif
    g_autoptr(Desk) desk = desk_new();
    Outcome outcome = run_page(desk, page->path);
    if (outcome.status == SKIPPED)
        cr_skip_test("%s: %s", page->path, strstr(outcome.err, "not installed:"));
    cr_expect_eq(outcome.status, 0, "%s:\n%s", page->path, outcome.err);
}

Test(docs, a_faulty_command_fails_its_page)
{
    static const struct {
        const char *commands;
        bool works;
    } cases[] = {{"bcpc check a.bcp\nbcpc fit nothing  # fails\nbcpc fit x \\\n --iter 9  # slow", true},
                 {"bcpc check b.bcp\ntrue", false},
                 {"bcpc fit x --iters 9  # slow", false},
                 {"bcpc check a.bcp  # fails", false},
                 {"bcpc summary 'open", false}};
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        g_autoptr(Desk) desk = desk_new();
        desk_write(desk, "page.md",
                   arena_printf(desk->arena,
                                "```r\n# a.bcp\nmodel { y ~ dnorm(0, 1) }\n```\n```sh\n%s\n```\n",
                                cases[k].commands));
        Outcome outcome = run_page(desk, desk_path(desk, "page.md"));
        cr_expect_eq(outcome.status == 0, cases[k].works, "%s\n%s", cases[k].commands, outcome.err);
    }
}

Test(docs, every_link_and_picture_exists)
{
    PageName pages[MOST_PAGES];
    g_autoptr(GRegex) link = g_regex_new("\\]\\(([\\w./-]+\\w)(#[\\w-]*)?\\)", 0, 0, NULL);
    for (size_t k = find_pages(pages); k-- > 0;) {
        g_autofree char *text = NULL, *folder = g_path_get_dirname(pages[k].path);
        cr_assert(g_file_get_contents(pages[k].path, &text, NULL, NULL));
        g_autoptr(GMatchInfo) match = NULL;
        for (g_regex_match(link, text, 0, &match); g_match_info_matches(match);
             g_match_info_next(match, NULL)) {
            g_autofree char *name = g_match_info_fetch(match, 1),
                            *path = g_build_filename(folder, name, NULL);
            cr_expect(g_file_test(path, G_FILE_TEST_EXISTS), "%s links to %s", pages[k].path, name);
        }
    }
}

static void expect_highlighted(const json_t *grammar, const char *rule, const char *vim, const char *name)
{
    if (!name)
        return;
    const char *pattern = json_string_value(
        json_object_get(json_object_get(json_object_get(grammar, "repository"), rule), "match"));
    g_autofree char *text = g_strconcat(name, "(", NULL), *word = g_strdup_printf("\\s\\Q%s\\E\\s", name);
    cr_expect(g_regex_match_simple(pattern, text, 0, 0), "the TextMate grammar lacks %s", name);
    cr_expect(g_regex_match_simple(word, vim, 0, 0), "the Vim file lacks %s", name);
}

Test(docs, the_editors_know_every_function)
{
    json_auto_t *grammar = json_load_file("docs/editors/bcp.tmLanguage.json", 0, NULL);
    g_autofree char *vim = NULL;
    cr_assert(grammar && g_file_get_contents("docs/editors/vim/syntax/bcp.vim", &vim, NULL, NULL));
    for (FunctionId id = 0; id < FUNCTION_COUNT; id++) {
        const Function *function = function_get(id);
        if (!function->arguments || dist_find(function->name))
            continue;
        expect_highlighted(grammar, "function", vim, function->name);
        expect_highlighted(grammar, "function", vim, function->alias);
    }
}

static void expect_replaced(const char *path, const char *pattern, const char *list)
{
    g_autofree char *old = golden_read(path);
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    cr_assert(g_regex_match(regex, old, 0, NULL), "%s has no list of distributions", path);
    g_autofree char *text = g_regex_replace_literal(regex, old, -1, 0, list, 0, NULL);
    golden_check(path, text);
}

Test(golden, the_editors_know_every_distribution)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (DistId id = 0; id < DIST_COUNT; id++) {
        g_string_append_printf(names, "%s%s", id ? " " : "", dist_get(id)->name);
        if (dist_get(id)->alias)
            g_string_append_printf(names, " %s", dist_get(id)->alias);
    }
    expect_replaced("docs/editors/vim/syntax/bcp.vim", "keyword bcpDistribution contained \\K.*", names->str);
    g_string_replace(names, " ", "|", 0);
    g_string_replace(names, ".", "\\\\.", 0);
    expect_replaced("docs/editors/bcp.tmLanguage.json", "distribution\\.bcp\",\\s*.*?\\(\\?:\\K[^)]*",
                    names->str);
}
