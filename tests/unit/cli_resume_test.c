#include "store/folder.h"
#include "store/output.h"
#include "tests/support/program.h"

#include <criterion/criterion.h>
#include <jansson.h>
#include <math.h>
#include <signal.h>
#include <unistd.h>

#define ENDLESS DESK_FIT "--iter 1e12 --checkpoint 0.001 --out a"

static void expect_same_run(Desk *desk, const char *a, const char *b)
{
    const char *draws[2], *stored[2], *runs[] = {a, b};
    for (size_t k = 0; k < 2; k++) {
        draws[k] = desk_read(desk, arena_printf(desk->arena, "%s/draws.csv", runs[k]));
        stored[k] =
            desk_run(desk, 0,
                     arena_printf(desk->arena, "summary %s --monitor level,again --format csv", runs[k]))
                .out;
    }
    cr_expect(draws[0] && g_strcmp0(draws[0], draws[1]) == 0, "the draws of %s and %s differ", a, b);
    cr_expect_str_eq(stored[0], stored[1]);
}

/* -1 while there is no manifest. */
static json_int_t saved_iterations(Desk *desk)
{
    json_auto_t *manifest = json_load_file(desk_path(desk, "a/run.json"), 0, NULL);
    return manifest ? json_integer_value(json_object_get(manifest, "iterations")) : -1;
}

static void wait_for_iterations(Desk *desk, json_int_t least)
{
    while (saved_iterations(desk) < least)
        g_usleep(500);
}

static void expect_resumes_unbroken(Desk *desk)
{
    json_int_t total = saved_iterations(desk) + 700;
    desk_run(desk, 0, arena_printf(desk->arena, "resume a --iter %lld", total));
    desk_run(desk, 0, arena_printf(desk->arena, DESK_FIT "--iter %lld --out whole", total));
    expect_same_run(desk, "a", "whole");
    g_auto(GStrv) files = g_strsplit(desk_list(desk, "a/state"), " ", -1);
    cr_expect_eq(g_strv_length(files), 1 + 3 * 4, "%s", desk_list(desk, "a/state"));
}

Test(cli_resume, a_finished_run_goes_on_as_if_unbroken)
{
    g_autoptr(Desk) desk = desk_new();
    desk_run(desk, 0, DESK_FIT "--iter 1001 --thin 2 --out a");
    desk_run(desk, 0, "resume a --iter 4100 --threads 1");
    desk_run(desk, 0, "resume a --iter 9000");
    desk_run(desk, 0, DESK_FIT "--iter 9000 --thin 2 --out whole");
    expect_same_run(desk, "a", "whole");
    expect_contains(desk_run(desk, 2, "resume a --iter 500").err, "--iter 9500");
    expect_contains(desk_run(desk, 2, "resume a --iter 9000").err, "--iter 18000");
    expect_contains(desk_run(desk, 0, "resume a").err, "a is complete");
    expect_same_run(desk, "a", "whole");
}

Test(cli_resume, a_run_out_of_time_in_warm_up_ends_where_an_unbroken_one_does)
{
    g_autoptr(Desk) desk = desk_new();
    desk_run(desk, 3, DESK_FIT "--ess 4000 --max-time 1e-9 --out a");
    expect_contains(desk_run(desk, 1, "summary a").err, "no draws yet");
    desk_run(desk, 0, "resume a --max-time 1h");
    desk_run(desk, 0, DESK_FIT "--ess 4000 --out whole");
    expect_same_run(desk, "a", "whole");
    desk_run(desk, 0, "resume a --ess 9000");
    desk_run(desk, 0, DESK_FIT "--ess 9000 --out longer");
    expect_same_run(desk, "a", "longer");
}

Test(cli_resume, ctrl_c_keeps_a_usable_run)
{
    g_autoptr(Desk) desk = desk_new();
    GPid process = desk_start(desk, ENDLESS);
    wait_for_iterations(desk, 100);
    kill(process, SIGINT);
    Outcome outcome = desk_wait(desk, process);
    cr_expect_eq(outcome.status, 128 + SIGINT);
    expect_contains(outcome.err, "bcpc resume");
    expect_contains(desk_read(desk, "a/run.json"), "\"interrupted\"");
    expect_contains(desk_run(desk, 0, "summary a --monitor level").err, "incomplete");
    expect_resumes_unbroken(desk);
}

Test(cli_resume, a_stopped_writer_leaves_long_files_to_the_next)
{
    g_autoptr(Desk) desk = desk_new();
    desk_run(desk, 0, DESK_FIT "--iter 50 --out a");
    desk_write(desk, "a/state/unknowns-1-short0.bin", "");
    desk_write(desk, "a/state/unknowns-1-long00.bin", "");
    cr_assert_eq(truncate(desk_path(desk, "a/state/unknowns-1-long00.bin"), FOLDER_LONG_FILE + 1), 0);

    Diags *diags = arena_adopt(desk->arena, diags_new(), (GDestroyNotify)diags_free);
    Folder *folder = folder_lock(outputs_new(desk->arena, false, ""), desk_path(desk, "a"), diags);
    json_auto_t *manifest = folder_manifest(desk_path(desk, "a"), diags);
    atomic_bool stop = true;
    folder_hurry_after(folder, &stop);
    cr_expect(folder_commit(folder, manifest, COMMIT_DURABLE, diags));
    cr_expect(directory_sync(folder_directory(folder), "state/unknowns-1-long00.bin", diags));
    folder_close(folder);
    expect_contains(desk_list(desk, "a/state"), "unknowns-1-long00.bin");
    cr_expect_null(desk_read(desk, "a/state/unknowns-1-short0.bin"));

    desk_run(desk, 0, "resume a --iter 60");
    cr_expect_null(desk_read(desk, "a/state/unknowns-1-long00.bin"));
}

Test(cli_resume, kills_at_any_moment_lose_nothing_that_was_saved)
{
    g_autoptr(Desk) desk = desk_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    GPid process = desk_start(desk, ENDLESS);
    wait_for_iterations(desk, 1);
    for (int kills = 1;; kills++) {
        json_int_t before = saved_iterations(desk);
        g_usleep(g_rand_int_range(random, 0, 30000));
        kill(process, SIGKILL);
        cr_assert_eq(desk_wait(desk, process).status, 128 + SIGKILL);
        cr_assert_geq(saved_iterations(desk), before);
        if (kills == 12)
            break;
        process = desk_start(desk, "resume a --checkpoint 0.001");
    }
    expect_contains(desk_read(desk, "a/run.json"), "\"incomplete\"");
    cr_expect_null(desk_read(desk, "a/summary.csv"));
    expect_contains(desk_run(desk, 0, "summary a").err, "incomplete");
    expect_resumes_unbroken(desk);
}

Test(cli_resume, a_full_disk_keeps_the_last_checkpoint)
{
    g_autoptr(Desk) desk = desk_new();
    desk->file_size_limit = 50001;
    expect_contains(desk_run(desk, 1, ENDLESS).err, "cannot write a/state/");
    desk->file_size_limit = 0;
    expect_resumes_unbroken(desk);
}

Test(cli_resume, a_full_disk_leaves_no_half_written_results)
{
    g_autoptr(Desk) desk = desk_new();
    desk->file_size_limit = 30000;
    expect_contains(desk_run(desk, 1, DESK_FIT "--iter 300 --out a").err, "cannot write a/draws.csv");
    desk->file_size_limit = 0;
    cr_expect_str_eq(desk_list(desk, "a"), "bcpc.lock inputs run.json state summary.csv");
    expect_contains(desk_read(desk, "a/run.json"), "\"incomplete\"");
    desk_run(desk, 0, "resume a");
    cr_expect_eq(count_lines(desk_read(desk, "a/draws.csv")), 1201);
}

Test(cli_resume, one_writer_at_a_time_but_any_reader)
{
    g_autoptr(Desk) desk = desk_new();
    GPid process = desk_start(desk, DESK_FIT "--iter 1e12 --thin 50 --checkpoint 0.001 --out a");
    wait_for_iterations(desk, 50);
    expect_contains(desk_run(desk, 1, "resume a").err, "another bcpc is writing a");
    expect_contains(desk_run(desk, 1, DESK_FIT "--out a --overwrite").err, "another bcpc is writing a");
    expect_contains(desk_run(desk, 0, "summary a").out, "sigma");
    kill(process, SIGTERM);
    cr_expect_eq(desk_wait(desk, process).status, 128 + SIGTERM);
}

static void flip_a_bit(const char *path)
{
    g_autofree char *bytes = NULL;
    size_t length = 0;
    cr_assert(g_file_get_contents(path, &bytes, &length, NULL));
    bytes[length / 2] ^= 1;
    cr_assert(g_file_set_contents_full(path, bytes, (gssize)length, G_FILE_SET_CONTENTS_NONE, 0666, NULL));
}

static void expect_damage_seen(Desk *desk, const char *part)
{
    g_auto(GStrv) names = g_strsplit(desk_list(desk, part), " ", -1);
    cr_assert_geq(g_strv_length(names), 2);
    for (char **name = names; *name; name++) {
        const char *path = desk_path(desk, arena_printf(desk->arena, "%s/%s", part, *name));
        const char *spare = desk_path(desk, "spare");
        desk_copy(desk, path, "spare");
        for (int harm = 0; harm < 3; harm++) {
            if (harm == 0)
                flip_a_bit(path);
            else
                cr_assert_eq(harm == 1 ? truncate(path, 5) : unlink(path), 0);
            const char *said = desk_run(desk, 1, harm == 1 ? "resume a" : "summary a").err;
            cr_expect(strstr(said, "damaged") && strstr(said, *name), "%s", said);
        }
        cr_assert_eq(rename(spare, path), 0);
    }
}

Test(cli_resume, damage_to_any_file_is_refused_by_name)
{
    g_autoptr(Desk) desk = desk_new();
    desk_run(desk, 0, DESK_FIT "--iter 30 --chains 1 --out a");
    expect_damage_seen(desk, "a/inputs");
    expect_damage_seen(desk, "a/state");
    desk_run(desk, 0, "summary a");
}

Test(cli_resume, a_wrong_manifest_is_refused_with_the_reason)
{
    static const char *const cases[][3] = {
        {"\"format\": 2", "\"format\": 3", "format 3, from a newer bcpc"},
        {"\"format\": 2", "\"format\": \"one\"", "\"format\""},
        {"\"seed\": 1", "\"seed\": 2", "\"seed\""},
        {"\"chains\": 4", "\"chains\": 5", "\"checkpoint\""},
        {"\"thin\": 1", "\"thin\": 0", "\"options\""},
        {"\"warmup\": 1000", "\"warmup\": 100", "\"checkpoint\""},
        {"\"rows\": 30", "\"rows\": 31", "\"monitored\""},
        {"\"columns\": 4", "\"columns\": 3", "\"monitored\""},
        {"\"state/monitored", "\"state/../state/monitored", "\"file\""},
        {"\"prior\":", "\"priors\":", "\"prior\""},
        {"\"options\": {", "\"options\": ", "run.json, line"},
    };
    g_autoptr(Desk) desk = desk_new();
    desk_run(desk, 0, DESK_FIT "--iter 30 --out a");
    const char *manifest = desk_read(desk, "a/run.json");
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        desk_replace(desk, "a/run.json", cases[k][0], cases[k][1]);
        expect_contains(desk_run(desk, 1, "summary a").err, cases[k][2]);
        desk_write(desk, "a/run.json", manifest);
    }
    unlink(desk_path(desk, "a/run.json"));
    expect_contains(desk_run(desk, 1, "summary a").err, "incomplete");
    desk_run(desk, 0, DESK_FIT "--iter 30 --out a --overwrite");
}

#define FRESH_WARM_UP "after a fresh warm-up"

static void change_sampler(Desk *desk, const char *without)
{
    desk_replace(desk, "a/run.json", "\"without\": []",
                 arena_printf(desk->arena, "\"without\": [\"%s\"]", without));
}

/* The posterior of u is Gamma(2 + 12, 1 + 3). */
static void fit_counts(Desk *desk, const char *options)
{
    desk_write(desk, "counts.bcp", "model { u ~ dgamma(2, 1); for (i in 1:3) { y[i] ~ dpois(u) } }");
    desk_write(desk, "counts.csv", "y\n3\n4\n5\n");
    desk_wait(desk, desk_start(desk, arena_printf(desk->arena,
                                                  "fit counts.bcp --data counts.csv --seed 1 --out a %s",
                                                  options)));
}

/* The file's digits follow the draws' sd, so rows are compared as numbers. */
static GArray *draws_of_u(Desk *desk, const char *path)
{
    GArray *draws = arena_list(desk->arena, sizeof(double));
    for (const char *line = strchr(desk_read(desk, path), '\n'); line[1]; line = strchr(line + 1, '\n'))
        g_array_append_val(draws, (double){g_ascii_strtod(line + 1, NULL)});
    return draws;
}

static void expect_exact_posterior(Desk *desk)
{
    const char *summary = desk_read(desk, "a/summary.csv");
    cr_expect_float_eq(csv_number(summary, "u", 0), 3.5, 0.04); /* 4 errors, at an ESS of 9,000 */
    cr_expect_float_eq(csv_number(summary, "u", 1), 0.9354, 0.04);
}

Test(cli_resume, another_sampler_keeps_the_old_draws_and_finds_the_same_posterior)
{
    g_autoptr(Desk) desk = desk_new();
    fit_counts(desk, "--iter 30 --chains 1");
    const GArray *old = draws_of_u(desk, "a/draws.csv");
    change_sampler(desk, "conjugacy");
    expect_contains(desk_run(desk, 0, "resume a --iter 20000").err, FRESH_WARM_UP);
    cr_expect_null(strstr(desk_run(desk, 0, "resume a --iter 60000").err, FRESH_WARM_UP));
    const GArray *all = draws_of_u(desk, "a/draws.csv");
    cr_assert(old->len == 30 && all->len == 60000);
    for (guint k = 0; k < old->len; k++)
        cr_expect_float_eq(g_array_index(all, double, k), g_array_index(old, double, k), 1e-6);
    expect_exact_posterior(desk);
}

Test(cli_resume, another_sampler_takes_up_a_run_that_has_no_draws)
{
    g_autoptr(Desk) desk = desk_new();
    fit_counts(desk, "--iter 15000 --max-time 1e-9");
    change_sampler(desk, "conjugacy");
    expect_contains(desk_run(desk, 0, "resume a --max-time 1h").err, FRESH_WARM_UP);
    expect_exact_posterior(desk);
}

/* Were the stream begun again, exact draws of u would come round a second time. */
Test(cli_resume, a_fresh_warm_up_repeats_no_draw)
{
    g_autoptr(Desk) desk = desk_new();
    fit_counts(desk, "--iter 500 --chains 1 --without conjugacy");
    desk_copy(desk, desk_path(desk, "a"), "b");
    json_auto_t *manifest = json_load_file(desk_path(desk, "a/run.json"), 0, NULL);
    json_array_clear(json_object_get(json_object_get(manifest, "options"), "without"));
    json_dump_file(manifest, desk_path(desk, "b/run.json"), 0);
    expect_contains(desk_run(desk, 0, "resume b --iter 1000").err, FRESH_WARM_UP);
    fit_counts(desk, "--iter 500 --chains 1 --overwrite");
    const GArray *first = draws_of_u(desk, "a/draws.csv"), *resumed = draws_of_u(desk, "b/draws.csv");
    for (guint k = 500; k < resumed->len; k++)
        cr_expect_gt(fabs(g_array_index(resumed, double, k) - g_array_index(first, double, 250)), 2e-6);
}

Test(cli_resume, a_fresh_warm_up_that_is_cut_short_is_finished_before_any_draw_is_kept)
{
    g_autoptr(Desk) desk = desk_new();
    desk_run(desk, 0, DESK_FIT "--iter 30 --out a");
    change_sampler(desk, "conjugacy");
    desk_copy(desk, desk_path(desk, "a"), "whole");
    expect_contains(desk_run(desk, 3, "resume a --iter 90 --max-time 1e-9").err, FRESH_WARM_UP);
    cr_expect_eq(saved_iterations(desk), 30);
    desk_run(desk, 0, "resume a --iter 90");
    desk_run(desk, 0, "resume whole --iter 90");
    expect_same_run(desk, "a", "whole");
}

/* The folder is never written again: it stands for the runs that users have kept. */
/* Its model has a latent x, and its table an unused X. */
Test(cli_resume, a_run_opens_although_fit_would_doubt_its_inputs)
{
    g_autoptr(Desk) desk = desk_new();
    desk_copy(desk, "tests/data/run-format-1-latent-twin", "a");
    const char *summary = desk_run(desk, 0, "summary a --monitor m,x --format csv").out;
    cr_expect_float_eq(csv_number(summary, "m", 0), 1.12884347893939, 1e-12);
    cr_expect_gt(csv_number(summary, "x[1]", 1), 0);
    Outcome refit = desk_run(
        desk, 1, "fit a/inputs/53e821a126947f36-model.bcp --data a/inputs/d3a01afbe89d53c1-data.csv");
    expect_contains(refit.err, "x has no data, but the data have an unused X");
}

/* Its subjects are Ann, ann and bo. */
Test(cli_resume, a_run_with_ids_that_differ_by_case_serves_later_commands)
{
    g_autoptr(Desk) desk = desk_new();
    desk_copy(desk, "tests/data/run-format-1-two-spellings", "a");
    const char *summary = desk_run(desk, 0, "summary a --monitor l").out;
    expect_contains(summary, "l[Ann]");
    expect_contains(summary, "l[ann]");
    cr_expect_eq(count_lines(desk_run(desk, 0, "simulate a --observe y --seed 1").out), 5);
    desk_write(desk, "new.csv", "id,y\nAnn,NA\n");
    expect_contains(desk_run(desk, 0, "predict a --data new.csv").out, "Ann");
}

Test(cli_resume, a_run_of_format_1_opens)
{
    g_autoptr(Desk) desk = desk_new();
    desk_copy(desk, "tests/data/run-format-1", "a");
    const char *then = desk_read(desk, "a/summary.csv"),
               *now = desk_run(desk, 0, "summary a --format csv").out;
    for (size_t column = 0; column < 9; column++)
        cr_expect_float_eq(csv_number(now, "mu[2]", column), csv_number(then, "mu[2]", column), 1e-9);

    /* The first two means are those of the stored columns, read as docs/run-folder.md describes. */
    const char *rest = desk_run(desk, 0, "summary a --monitor b --expr 'sigma * sum(t)' --format csv").out;
    cr_expect_float_eq(csv_number(rest, "\"b[bo,1]\"", 0), 2.55715108609895, 1e-12);
    cr_expect_float_eq(csv_number(rest, "\"b[ann,2]\"", 0), 0.442218152648758, 1e-12);
    cr_expect_float_eq(csv_number(rest, "sigma * sum(t)", 0), 9 * csv_number(then, "sigma", 0), 1e-12);

    /* Given tau the model is normal, so the exact means come from a sum over a grid of tau. */
    expect_contains(desk_run(desk, 0, "resume a --iter 40000").err, FRESH_WARM_UP);
    const char *longer = desk_read(desk, "a/summary.csv");
    cr_expect_float_eq(csv_number(longer, "mu[1]", 0), 1.9986, 0.025);
    cr_expect_float_eq(csv_number(longer, "mu[2]", 0), 0.1214, 0.025);
    cr_expect_float_eq(csv_number(longer, "sigma", 0), 0.7357, 0.01);
}
