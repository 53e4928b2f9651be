#include "diag/file.h"
#include "diag/suggest.h"

#include <criterion/criterion.h>
#include <string.h>

static Arena *arena;
static Diags *diags;

static void set_up(void)
{
    arena = arena_new();
    diags = diags_new();
}

static void tear_down(void)
{
    diags_free(diags);
    arena_free(arena);
}

TestSuite(base, .init = set_up, .fini = tear_down);

static const char *printed(void)
{
    return arena_adopt(arena, diags_take_text(diags), g_free);
}

static Span find(const Source *source, const char *part)
{
    uint32_t begin = (uint32_t)(strstr(source->text, part) - source->text);
    return (Span){source, begin, begin + (uint32_t)strlen(part)};
}

Test(base, a_diagnostic_underlines_its_span_and_outlives_its_source)
{
    Arena *brief = arena_new();
    const Source *source = source_from_text(brief, "rats.bug", "for (i in 1:31)\n\t`é` + y[i]\n");
    Diag *diag = diag_error(diags, find(source, "y[i]"), "y[%d] is out of range", 31);
    diag_note(diag, find(source, "31"), "this loop runs to 31");
    diag_note(diag, span_of_line(brief, "rats.csv", 7), "this row");
    diag_note(diag, SPAN_NONE, "a hint");
    arena_free(brief);
    cr_assert_str_eq(printed(), "rats.bug:2:8: error: y[31] is out of range\n"
                                "    2 |     `é` + y[i]\n"
                                "      |           ^~~~\n"
                                "rats.bug:1:13: note: this loop runs to 31\n"
                                "    1 | for (i in 1:31)\n"
                                "      |             ^~\n"
                                "rats.csv:7: note: this row\n"
                                "note: a hint\n");
    cr_assert_str_empty(printed());
}

Test(base, a_long_line_is_shown_around_the_fault)
{
    g_autofree char *padding = g_strnfill(5000, 'x');
    const Source *source = source_from_text(arena, "f", arena_printf(arena, "%s HERE %s", padding, padding));
    diag_warning(diags, find(source, "HERE"), "look");
    g_auto(GStrv) lines = g_strsplit(printed(), "\n", 0);
    cr_assert_str_eq(lines[0], "f:1:5002: warning: look");
    cr_assert_lt(strlen(lines[1]), 130);
    cr_assert_eq(strstr(lines[1], "HERE") - lines[1], strstr(lines[2], "^~~~") - lines[2]);
    cr_assert_eq(diags_error_count(diags), 0);
}

Test(base, a_flood_is_counted_and_repeats_are_dropped)
{
    for (int i = 0; i < 1000; i++)
        diag_note(diag_error(diags, SPAN_NONE, "the same"), SPAN_NONE, "its note");
    cr_assert_str_eq(printed(), "bcpc: error: the same\nnote: its note\n");
    for (int i = 0; i < 1000; i++)
        diag_error(diags, SPAN_NONE, "fault %d", i);
    cr_assert(g_str_has_suffix(printed(), "fault 11\nbcpc: 988 more errors are not shown\n"));
    cr_assert_eq(diags_error_count(diags), 2000);
}

Test(base, control_characters_do_not_reach_the_terminal)
{
    const Source *source = source_from_text(arena, "f", "a\033[2Jb");
    diag_error(diags, find(source, "b"), "%s", source->text);
    cr_assert_null(strchr(printed(), '\033'));
}

static const char *decoded(const char *bytes, size_t length)
{
    Bytes text = file_decode((Bytes){g_memdup2(bytes, length + 1), length}, "f", diags);
    return arena_adopt(arena, text.data, g_free);
}

Test(base, text_is_decoded_whatever_its_mark_and_line_ends)
{
    cr_assert_str_eq(decoded("\xEF\xBB\xBFx\r\ny\rz\n", 10), "x\ny\nz\n");
    cr_assert_str_eq(decoded("\xFF\xFEx\0\r\0\n\0\xE9\0", 10), "x\né");
    cr_assert_str_eq(decoded("# \xE9", 3), "# " REPLACEMENT_CHARACTER);
    cr_assert_null(decoded("x\0y", 3));
}

Test(base, unreadable_files_are_named)
{
    cr_assert_null(source_load(arena, "tests/absent.bcp", diags));
    cr_assert_null(source_load(arena, "tests", diags));
    cr_assert_null(file_read("/dev/zero", 1000000, diags).data);
    cr_assert_str_eq(printed(), "tests/absent.bcp: error: cannot open this file: No such file or directory\n"
                                "tests: error: cannot read this file: Is a directory\n"
                                "/dev/zero: error: this file is larger than the limit of 1 MB\n");
}

Test(base, the_nearest_name_is_suggested)
{
    static const char *const known[] = {"zeta", "beta", "dgamma", "nobs", "x", "tau.y"};
    static const char *const cases[][2] = {{"btea", "beta"}, {"dgama", "dgamma"}, {"Nobs", "nobs"},
                                           {"X", "x"},       {"tau_y", "tau.y"},  {"y", NULL},
                                           {"weight", NULL}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Suggestion best = suggestion_for(cases[i][0]);
        for (size_t j = 0; j < G_N_ELEMENTS(known); j++)
            suggestion_offer(&best, known[j]);
        cr_expect(g_strcmp0(best.name, cases[i][1]) == 0, "%s", cases[i][0]);
    }
    cr_assert(names_resemble("score", "scores"));
    cr_assert_not(names_resemble("age", "sex"));
}
