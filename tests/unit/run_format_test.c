/* What a run holds, and that runs of each released format open as they were fitted. */
#include "data/read.h"
#include "data/snapshot.h"
#include "tests/support/model.h"
#include "tests/support/program.h"

#include <criterion/criterion.h>
#include <string.h>

static bool run_holds(Desk *desk, const char *text)
{
    static const char *const folders[] = {"run", "run/inputs", "run/state"};
    bool found = false;
    for (size_t f = 0; f < G_N_ELEMENTS(folders); f++) {
        g_auto(GStrv) names = g_strsplit(desk_list(desk, folders[f]), " ", -1);
        for (char **name = names; *name; name++) {
            g_autofree char *bytes = NULL;
            gsize length = 0;
            if (!g_file_get_contents(desk_path(desk, arena_printf(desk->arena, "%s/%s", folders[f], *name)),
                                     &bytes, &length, NULL))
                continue;
            for (gsize at = 0; at + strlen(text) <= length; at++)
                found |= memcmp(bytes + at, text, strlen(text)) == 0;
        }
    }
    return found;
}

Test(run_format, a_run_holds_only_the_rows_and_columns_that_were_used)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "d.csv",
               "name,id,ward,consent,y\nWinifred,P-withdrawn,east,0,1\nAugustus,P-one,west,1,2\nCornelia,P-"
               "two,north,1,3\n");
    desk_write(desk, "more.R", "unread <- c(\"Bartholomew\")\nscale <- 2");
    desk_write(desk, "m.bcp",
               "data { s <- factor(id) }\nmodel { for (r in 1:length(y)) { y[r] ~ dnorm(a[s[r]], scale); "
               "a[r] ~ dnorm(m, 1) }; m ~ dflat() }");
    const char *const fit =
        "fit m.bcp --data d.csv --data more.R --where 'consent == 1' --iter 200 --out run --overwrite";
    desk_run(desk, 0, fit);
    cr_expect(run_holds(desk, "P-one"));
    static const char *const absent[] = {"Winifred", "Augustus", "withdrawn", "west", "Bartholomew"};
    for (size_t k = 0; k < G_N_ELEMENTS(absent); k++)
        cr_expect_not(run_holds(desk, absent[k]), "%s", absent[k]);
    expect_contains(desk_run(desk, 1, "compare run --by ward").err, "--keep-columns ward");

    desk_run(desk, 0, arena_printf(desk->arena, "%s --keep-columns ward", fit));
    cr_expect(run_holds(desk, "west") && !run_holds(desk, "east"));
    cr_expect(g_str_has_prefix(desk_run(desk, 0, "simulate run --observe y").out,
                               "id,ward,consent,y\nP-one,west,1,"));
    expect_contains(desk_run(desk, 1, arena_printf(desk->arena, "%s --keep-columns wrad", fit)).err,
                    "did you mean ward?");
}

static void expect_same_texts(const char *const *got, const char *const *due, uint32_t count)
{
    cr_assert_eq(!got, !due);
    for (uint32_t k = 0; due && k < count; k++)
        cr_expect_eq(g_strcmp0(got[k], due[k]), 0);
}

Test(run_format, a_snapshot_gives_back_what_was_read_and_a_damaged_one_is_refused)
{
    static const char *const files[] = {
        "id,dose,seen,note,y\n007,0.50,2020-01-31,\"a, b\",NA\n8,1.25,,x,2\n",
        "m <- structure(1:6, .Dim = c(2, 3))\nn <- 4\nnone <- numeric(0)\n"
        "arm <- structure(2:1, levels = c(\"a\", \"b\"), class = \"factor\")"};
    Diags *diags = arena_adopt(test_arena(), diags_new(), (GDestroyNotify)diags_free);
    for (size_t f = 0; f < G_N_ELEMENTS(files); f++) {
        const Dataset *due =
            data_read_bytes(test_arena(), "file", files[f], strlen(files[f]), DIALECT_UNKNOWN, diags);
        cr_assert(due, "%s", diags_take_text(diags));
        Source stored = snapshot_write(test_arena(), selection_of_all(test_arena(), due),
                                       (bool[]){true, true, true, true, true});
        const Dataset *got = snapshot_read(test_arena(), &stored, diags).dataset;
        cr_assert(got && got->count == due->count && got->is_table == due->is_table &&
                  got->dialect == due->dialect);
        cr_expect_str_eq(got->origin, due->origin);
        for (const DataArray *a = got->arrays, *b = due->arrays; a < got->arrays + got->count; a++, b++) {
            cr_assert(a->rank == b->rank && a->length == b->length && !a->fault == !b->fault &&
                          a->meaning == b->meaning,
                      "%s", b->name);
            cr_expect_arr_eq(a->dims, b->dims, a->rank * sizeof *a->dims);
            cr_expect(a->length == 0 || memcmp((const char *)a->values, (const char *)b->values,
                                               a->length * sizeof *a->values) == 0);
            expect_same_texts(a->texts, b->texts, a->length);
            expect_same_texts(a->spellings, b->spellings, a->length);
        }
        stored.length /= 2;
        cr_expect_null(snapshot_read(test_arena(), &stored, diags).dataset);
    }
}

/* The means are those that the release which wrote each run gave. Those of format 1 read three of their four
 * rows, which is now a fault. */
Test(run_format, released_runs_keep_the_meaning_that_they_had)
{
    static const struct {
        const char *folder;
        double first, sigma;
    } runs[] = {{"run-format-1-literal-options", 11, 549.896906128859},
                {"run-format-1-prior-only", 11, 1.4333374646868},
                {"run-format-2", 12, 4.51196837412838}};
    for (size_t k = 0; k < G_N_ELEMENTS(runs); k++) {
        g_autoptr(Desk) desk = desk_new();
        desk_copy(desk, arena_printf(desk->arena, "tests/data/%s", runs[k].folder), "a");
        const char *csv = desk_run(desk, 0, "summary a --monitor first,sigma --format csv").out;
        cr_expect_eq(csv_number(csv, "first", 0), runs[k].first);
        cr_expect_float_eq(csv_number(csv, "sigma", 0), runs[k].sigma, 1e-9, "%s", runs[k].folder);
        expect_contains(desk_run(desk, 0, "simulate a --observe y").out, "\ncy,2021-06-01,");
        desk_run(desk, 0, "resume a --iter 40");
        desk_run(desk, 0, "report a");
    }
}
