#include "api/bcpc.h"
#include "kernel/engine.h"
#include "tests/support/program.h"

#include <criterion/criterion.h>
#include <jansson.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(bcpc_job, bcpc_free)

#define EXPECT_STATUS(job, call, status) cr_assert_eq(call, status, "%s", bcpc_messages(job))
#define OK(job, call) EXPECT_STATUS(job, call, BCPC_OK)

static bcpc_job *desk_job(Desk *desk, const char *command, bcpc_listener *listener, void *context)
{
    bcpc_job *job = bcpc_new(command, listener, context);
    bcpc_set(job, NULL, desk_path(desk, "model.bcp"));
    bcpc_set(job, "data", desk_path(desk, "data.csv"));
    bcpc_set(job, "seed", "1");
    bcpc_set(job, "threads", "1");
    return job;
}

static bcpc_job *text_job(const char *command, const char *model)
{
    bcpc_job *job = bcpc_new(command, NULL, NULL);
    bcpc_attach(job, "mine.bcp", model, strlen(model));
    bcpc_set(job, NULL, "mine.bcp");
    bcpc_set(job, "seed", "1");
    return job;
}

static bcpc_job *started(bcpc_job *job)
{
    OK(job, bcpc_compile(job));
    OK(job, bcpc_start(job));
    return job;
}

static double *last_chain(Desk *desk, bcpc_job *job)
{
    bcpc_recording recording = bcpc_recorded(job);
    double *draws = ARENA_NEW(desk->arena, double, recording.rows *recording.columns);
    OK(job, bcpc_draws(job, recording.chains - 1, draws));
    return draws;
}

Test(api, steps_give_the_summary_and_verdict_of_the_command_line)
{
    g_autoptr(Desk) desk = desk_new();
    Outcome outcome = desk_run(desk, 0, DESK_FIT "--warmup 300 --format csv --threads 1");
    g_autoptr(bcpc_job) job = started(desk_job(desk, BCPC_IN_STEPS, NULL, NULL));
    OK(job, bcpc_adapt(job, 300));
    OK(job, bcpc_update(job, 1));
    OK(job, bcpc_update(job, 77));
    OK(job, bcpc_converge(job));
    const bcpc_table *summary = NULL;
    bcpc_verdict verdict;
    OK(job, bcpc_summarise(job, &summary, &verdict));
    cr_expect(verdict.converged && verdict.smallest_ess >= 400);
    expect_contains(outcome.err, verdict.text);
    cr_assert_eq(bcpc_table_rows(summary), count_lines(outcome.out) - 1);
    for (size_t row = 0; row < bcpc_table_rows(summary); row++)
        for (size_t column = 1; column < bcpc_table_columns(summary); column++) {
            double expected = csv_number(outcome.out, bcpc_table_text(summary, row, 0), column - 1);
            cr_expect_float_eq(bcpc_table_number(summary, row, column), expected, 1e-13 * fabs(expected));
        }
}

Test(api, a_monitor_set_between_updates_records_the_same_chain)
{
    g_autoptr(Desk) desk = desk_new();
    g_autoptr(bcpc_job) whole = started(desk_job(desk, BCPC_IN_STEPS, NULL, NULL));
    OK(whole, bcpc_monitor(whole, "fresh,level[2]", 1));
    OK(whole, bcpc_update(whole, 40));
    cr_expect_eq(bcpc_recorded(whole).warmup, 1000);

    g_autoptr(bcpc_job) job = started(desk_job(desk, BCPC_IN_STEPS, NULL, NULL));
    OK(job, bcpc_adapt(job, 1000));
    OK(job, bcpc_monitor(job, "", 1));
    OK(job, bcpc_update(job, 6));
    OK(job, bcpc_monitor(job, "mu", 1));
    OK(job, bcpc_update(job, 4));
    OK(job, bcpc_monitor(job, "fresh,level[2]", 3));
    for (int k = 0; k < 30; k++)
        OK(job, bcpc_update(job, 1));
    bcpc_recording recording = bcpc_recorded(job);
    cr_assert(recording.warmup == 1000 && recording.iterations == 40 && recording.rows == 10);
    cr_assert(recording.first == 13 && recording.thin == 3 && recording.columns == 2);
    cr_expect_str_eq(recording.names[0], "fresh");
    const double *all = last_chain(desk, whole), *some = last_chain(desk, job);
    for (size_t row = 0; row < recording.rows; row++)
        cr_expect_arr_eq(&some[2 * row], &all[2 * (12 + 3 * row)], 2 * sizeof(double));
}

typedef struct {
    bcpc_job *job;
    bool stops;
    size_t table_rows, verdicts;
} Listening;

static void listen(void *context, const bcpc_event *event)
{
    Listening *listening = context;
    if (event->kind == BCPC_PROGRESS && listening->stops)
        bcpc_stop(listening->job);
    listening->verdicts += event->kind == BCPC_VERDICT;
    if (event->kind == BCPC_TABLE)
        listening->table_rows = bcpc_table_rows(event->table);
}

Test(api, every_step_can_be_stopped_and_taken_again)
{
    g_autoptr(Desk) desk = desk_new();
    g_autoptr(bcpc_job) whole = started(desk_job(desk, BCPC_IN_STEPS, NULL, NULL));
    OK(whole, bcpc_adapt(whole, 400));
    OK(whole, bcpc_update(whole, 100));

    Listening listening = {.stops = true};
    g_autoptr(bcpc_job) job = listening.job = desk_job(desk, BCPC_IN_STEPS, listen, &listening);
    bcpc_stop(job);
    EXPECT_STATUS(job, bcpc_compile(job), BCPC_STOPPED);
    OK(job, bcpc_compile(job));
    bcpc_stop(job);
    EXPECT_STATUS(job, bcpc_start(job), BCPC_STOPPED);
    OK(job, bcpc_start(job));
    EXPECT_STATUS(job, bcpc_adapt(job, 400), BCPC_STOPPED);
    cr_assert_lt(bcpc_recorded(job).warmup, 400);
    listening.stops = false;
    OK(job, bcpc_adapt(job, 400 - bcpc_recorded(job).warmup));
    listening.stops = true;
    EXPECT_STATUS(job, bcpc_update(job, 100), BCPC_STOPPED);
    size_t rows = bcpc_recorded(job).rows;
    cr_assert(rows > 0 && rows < 100);
    listening.stops = false;
    OK(job, bcpc_update(job, 100 - rows));
    cr_expect_arr_eq(last_chain(desk, job), last_chain(desk, whole),
                     100 * bcpc_recorded(job).columns * sizeof(double));
    cr_expect_str_empty(bcpc_messages(job));
}

Test(api, faults_are_values_and_a_slip_does_not_spoil_the_job)
{
    g_autoptr(bcpc_job) faulty = text_job(BCPC_IN_STEPS, "model {\r\n  y ~ dnrom(0, 1)\r\n}");
    EXPECT_STATUS(faulty, bcpc_compile(faulty), BCPC_FAULT);
    expect_contains(bcpc_messages(faulty), "mine.bcp:2:7: error");
    EXPECT_STATUS(faulty, bcpc_start(faulty), BCPC_MISUSE);

    g_autoptr(bcpc_job) misspelt = text_job("fit", "model { y ~ dnorm(0, 1) }");
    bcpc_set(misspelt, "chanis", "2");
    EXPECT_STATUS(misspelt, bcpc_run(misspelt), BCPC_MISUSE);
    expect_contains(bcpc_messages(misspelt), "did you mean --chains?");

    g_autoptr(Desk) desk = desk_new();
    g_autoptr(bcpc_job) job = desk_job(desk, BCPC_IN_STEPS, NULL, NULL);
    EXPECT_STATUS(job, bcpc_run(job), BCPC_MISUSE);
    EXPECT_STATUS(job, bcpc_update(job, 1), BCPC_MISUSE);
    started(job);
    EXPECT_STATUS(job, bcpc_compile(job), BCPC_MISUSE);
    EXPECT_STATUS(job, bcpc_summarise(job, NULL, NULL), BCPC_MISUSE);
    EXPECT_STATUS(job, bcpc_monitor(job, "mu", 0), BCPC_MISUSE);
    EXPECT_STATUS(job, bcpc_monitor(job, "nothing", 1), BCPC_FAULT);
    EXPECT_STATUS(job, bcpc_update(job, (uint64_t)-1), BCPC_MISUSE);
    OK(job, bcpc_update(job, 20));
    EXPECT_STATUS(job, bcpc_adapt(job, 10), BCPC_MISUSE);
    EXPECT_STATUS(job, bcpc_draws(job, 4, NULL), BCPC_MISUSE);
    EXPECT_STATUS(job, bcpc_summarise(job, NULL, NULL), BCPC_NOT_CONVERGED);
    OK(job, bcpc_monitor(job, "", 1));
    EXPECT_STATUS(job, bcpc_converge(job), BCPC_MISUSE);
}

Test(api, arrays_keep_their_digits_shape_and_words)
{
    g_autoptr(Desk) desk = desk_new();
    g_autoptr(bcpc_job) job = text_job(BCPC_IN_STEPS, "data { g <- factor(id) }\n"
                                                      "model {\n"
                                                      "  for (r in 1:3) { y[r] ~ dnorm(a[g[r]], 1) }\n"
                                                      "  for (i in 1:2) { a[i] ~ dnorm(0, 1) }\n"
                                                      "  corner <- m[2, 3]; single <- s; edge <- m[1, 2]\n"
                                                      "  days <- seen[3] - seen[1]\n"
                                                      "}");
    const size_t three[] = {3};
    const double m[] = {1, 2, -INFINITY, 4, 5, 0.1 + 0.2}, s = 1e-300 / 3;
    const bcpc_array columns[] = {
        {"id", 1, three, .texts = (const char *[]){"Zo\u00eb \"Z\"", "a\\b", "a\\b"}},
        {"seen", 1, three, .texts = (const char *[]){"2020-02-27", NULL, "2020-03-01"}},
        {"y", 1, three, .numbers = (double[]){1, NAN, 3}}};
    const bcpc_array others[] = {{"m", 2, (size_t[]){2, 3}, .numbers = m}, {"s", .numbers = &s}};
    OK(job, bcpc_attach_arrays(job, "visits", columns, 3, true));
    OK(job, bcpc_attach_arrays(job, "others", others, 2, false));
    bcpc_set(job, "data", "visits");
    bcpc_set(job, "data", "others");
    OK(job, bcpc_monitor(started(job), "corner,single,edge,days,a,y", 1));
    OK(job, bcpc_update(job, 2));
    const double *draws = last_chain(desk, job);
    cr_expect(draws[0] == m[5] && draws[1] == s && draws[2] == -INFINITY && draws[3] == 3);
    g_autofree char *names = g_strconcat(bcpc_recorded(job).names[4], bcpc_recorded(job).names[5], NULL);
    expect_contains(names, "Zo\u00eb \"Z\"");
    expect_contains(names, "a\\b");
    cr_expect(draws[6] == 1 && draws[7] != draws[9 + 7]);

    g_autoptr(bcpc_job) ragged = bcpc_new("fit", NULL, NULL);
    EXPECT_STATUS(ragged, bcpc_attach_arrays(ragged, "visits", others, 2, true), BCPC_MISUSE);
}

Test(api, a_command_gives_values_and_keeps_data_from_memory_private)
{
    g_autoptr(Desk) desk = desk_new();
    Listening listening = {0};
    g_autoptr(bcpc_job) job = desk_job(desk, "fit", listen, &listening);
    const char *data = "id,y\nann,1\nann,2\nbo,3\nbo,4\n";
    bcpc_attach(job, desk_path(desk, "data.csv"), data, strlen(data));
    bcpc_set(job, "iter", "50");
    bcpc_set(job, "monitor", "level");
    bcpc_set(job, "out", desk_path(desk, "run"));
    OK(job, bcpc_run(job));
    cr_expect(listening.table_rows == 2 && listening.verdicts == 1);
    EXPECT_STATUS(job, bcpc_run(job), BCPC_MISUSE);
    struct stat status;
    cr_expect(stat(desk_path(desk, "run"), &status) == 0 && (status.st_mode & 077) == 0);
    expect_contains(desk_run(desk, 0, "summary run --expr 'mean(y) + 0 * mu' --format csv").out, ",2.5,");
}

Test(api, a_command_that_is_stopped_can_be_resumed)
{
    g_autoptr(Desk) desk = desk_new();
    Listening listening = {.stops = true};
    g_autoptr(bcpc_job) job = listening.job = desk_job(desk, "fit", listen, &listening);
    bcpc_set(job, "iter", "50");
    bcpc_set(job, "out", desk_path(desk, "cut"));
    EXPECT_STATUS(job, bcpc_run(job), BCPC_STOPPED);
    desk_run(desk, 0, "resume cut");
    desk_run(desk, 0, DESK_FIT "--iter 50 --out whole");
    cr_expect_str_eq(desk_read(desk, "cut/draws.csv"), desk_read(desk, "whole/draws.csv"));
}

/* The script gets the build folder as $1, and the checkout as $2. */
static Outcome run_script(Desk *desk, const char *script)
{
    g_autofree char *build = g_path_get_dirname(desk->program), *checkout = g_get_current_dir();
    desk_write(desk, "script", script);
    desk->program = "/bin/bash";
    return desk_run(desk, 0, arena_printf(desk->arena, "-e -o pipefail script '%s' '%s'", build, checkout));
}

Test(api, the_shared_library_exports_what_its_header_declares_and_no_more)
{
    g_autoptr(Desk) desk = desk_new();
    run_script(
        desk, "nm -D --defined-only \"$1/libbcpc.so\" | awk '{print $3}' | sort >exported\n"
              "grep -v '^typedef' \"$2/src/api/bcpc.h\" | grep -oP '\\bbcpc_\\w+(?=\\()' | sort >declared\n");
    expect_contains(desk_read(desk, "exported"), "bcpc_update\n");
    cr_expect_str_eq(desk_read(desk, "exported"), desk_read(desk, "declared"));
}

Test(api, the_library_neither_prints_nor_exits_nor_handles_signals)
{
    g_autoptr(Desk) desk = desk_new();
    const char *imports = run_script(desk, "nm -D --undefined-only \"$1/libbcpc.so\"").out;
    expect_contains(imports, " fopencookie");
    /* Flex's scanners name stdout, stderr and exit, for when memory runs out. */
    cr_expect_not(
        g_regex_match_simple(" (_exit|signal|sigaction|alarm|printf|puts|putchar|perror|g_print(err)?)\\b",
                             imports, 0, 0),
        "%s", imports);
}

Test(api, the_manual_s_program_fits_its_model)
{
#ifdef __SANITIZE_ADDRESS__
    cr_skip_test("a plain program cannot load a sanitized library");
#endif
    g_autoptr(Desk) desk = desk_new();
    Outcome outcome = run_script(
        desk, "sed -n '/^```c$/,/^```$/{/^```/!p}' \"$2/docs/library.md\" >fit.c\n"
              "${CC:-cc} -std=c99 -pedantic -Wall -Wextra -Werror fit.c -I\"$2/src/api\" -L\"$1\" -lbcpc "
              "-Wl,-rpath,\"$1\"\n./a.out\n");
    cr_expect_str_empty(outcome.err);
    const char *row = strstr(outcome.out, "\nmu ");
    cr_assert(row, "%s", outcome.out);
    cr_expect_float_eq(g_ascii_strtod(row + 4, NULL), 5.0, 0.05); /* the sample's mean; its error is 0.004 */
}

Test(api, an_installed_library_finds_its_plug_in_wherever_the_prefix_goes)
{
#ifdef __SANITIZE_ADDRESS__
    cr_skip_test("a plain program cannot load a sanitized library");
#endif
    if (!engine_is_installed())
        cr_skip_test("this build has no JIT");
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "client.c",
               "#include <bcpc.h>\n"
               "int main(void) {\n"
               "    bcpc_job *job = bcpc_new(\"explain\", NULL, NULL);\n"
               "    bcpc_set(job, NULL, \"model.bcp\");\n"
               "    bcpc_set(job, \"data\", \"data.csv\");\n"
               "    bcpc_set(job, \"show\", \"llvm\");\n"
               "    return bcpc_run(job);\n"
               "}\n");
    run_script(desk, "mkdir -p prefix/lib/bcpc && cp -P \"$1\"/libbcpc.so* prefix/lib\n"
                     "${CC:-cc} client.c -I\"$2/src/api\" -Lprefix/lib -lbcpc\n"
                     "mv prefix moved && export LD_LIBRARY_PATH=moved/lib\n"
                     "if ./a.out; then exit 1; fi\n"
                     "cp \"$1/bcpc-jit.so\" moved/lib/bcpc && ./a.out\n");
}

static bcpc_job *normal_mean_job(const char *model)
{
    bcpc_job *job = text_job(BCPC_IN_STEPS, model);
    bcpc_set(job, "set", "y = c(1, 2, NA, 3, 4)");
    return job;
}

Test(api, a_model_tells_its_names_variables_and_state)
{
    g_autoptr(bcpc_job) job = normal_mean_job(
        "data { n <- length(y) }\n"
        "model { for (i in 1:n) { y[i] ~ dnorm(mu, 1) T(, top) }; top <- 99; mu ~ dnorm(0, 1) }");
    const char *const *names = NULL;
    OK(job, bcpc_names(job, &names));
    cr_expect(g_strv_equal(names, (const char *[]){"n", "y", "mu", "top", NULL}));
    bcpc_outline outline;
    EXPECT_STATUS(job, bcpc_describe(job, &outline), BCPC_MISUSE);
    OK(job, bcpc_describe(started(job), &outline));
    OK(job, bcpc_monitor(job, "y[3],mu", 1));
    OK(job, bcpc_update(job, 1));
    double state[2], draws[2];
    cr_assert_eq(outline.unknown_count, 2);
    OK(job, bcpc_state(job, 3, state));
    OK(job, bcpc_draws(job, 3, draws));
    const uint32_t *places = bcpc_recorded(job).places;
    for (size_t k = 0; k < 2; k++)
        cr_expect_eq(draws[k], state[places[k] == outline.unknowns[1]]);
    size_t first = 0;
    for (const bcpc_array *v = outline.variables; !g_str_equal(v->name, "y"); v++)
        first += v->rank ? v->dims[0] : 1;
    cr_expect_eq(places[0], first + 2);
    cr_expect_str_eq(bcpc_table_text(outline.moves, 0, 2), "mu");
}

/* mu is normal with mean 2 and variance 1/5, and without y[2] its variance is 1/4. */
Test(api, scores_have_their_exact_values_and_leave_the_chains_alone)
{
    const char *model = "model { for (i in 1:5) { y[i] ~ dnorm(mu, 1) }; mu ~ dnorm(0, 1) }";
    g_autoptr(bcpc_job) job = started(normal_mean_job(model));
    g_autoptr(bcpc_job) plain = started(normal_mean_job(model));
    const bcpc_table *outcomes = NULL, *iterations = NULL;
    OK(job, bcpc_monitor(job, "", 2));
    OK(job, bcpc_begin_scores(job));
    OK(job, bcpc_update(job, 20000));
    OK(job, bcpc_end_scores(job, &outcomes, &iterations));
    cr_assert(bcpc_table_rows(outcomes) == 4 && bcpc_table_rows(iterations) == 10000);
    cr_expect_str_eq(bcpc_table_text(outcomes, 1, 0), "y[2]");
    const double exact[] = {log(2 * M_PI) + 0.2, 0.2, 0.5, 0.02}, errors[] = {0.0015, 0.003, 0.01, 0.0004};
    for (size_t k = 0; k < 4; k++)
        cr_expect_float_eq(bcpc_table_number(outcomes, 1, k + 1), exact[k], 4 * errors[k], "%zu", k);
    double scored[2], unscored[2];
    OK(plain, bcpc_update(plain, 20000));
    OK(job, bcpc_state(job, 0, scored));
    OK(plain, bcpc_state(plain, 0, unscored));
    cr_expect(scored[0] == unscored[0] && scored[1] == unscored[1]);
}

static void keep_text(void *text, const bcpc_event *event)
{
    if (event->kind == BCPC_TEXT)
        g_string_append(text, event->text);
}

Test(api, a_client_gets_a_figure_as_marks_and_the_draws_unrounded)
{
    g_autoptr(Desk) desk = desk_new();
    desk_run(desk, 0, DESK_FIT "--out run --iter 50 --chains 1 --monitor 'level[1]'");
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(bcpc_job) job = bcpc_new("report", keep_text, text);
    bcpc_set(job, NULL, desk_path(desk, "run"));
    bcpc_set(job, "marks", "chains");
    OK(job, bcpc_run(job));
    json_auto_t *figures = json_loads(text->str, 0, NULL);
    json_t *trace = NULL;
    cr_assert_eq(json_unpack(figures, "[{s[{s[{so}]}]}]", "panels", "marks", "y", &trace), 0);
    desk_run(desk, 0, "export run --rds draws.rds");
    g_autofree char *bytes = NULL;
    cr_assert(g_file_get_contents(desk_path(desk, "draws.rds"), &bytes, NULL, NULL));
    enum { HEADING = 2 + 5 * 4 };
    cr_assert_eq(json_array_size(trace), 50);
    for (size_t k = 0; k < 50; k++) {
        union {
            uint64_t word;
            double value;
        } draw;
        memcpy(&draw, bytes + HEADING + k * sizeof draw, sizeof draw);
        draw.word = GUINT64_FROM_BE(draw.word);
        cr_expect_eq(draw.value, json_real_value(json_array_get(trace, k)));
    }
}

typedef struct {
    bcpc_job *job;
    size_t rows;
    double last;
} Onlooker;

static void look_on(void *context, const bcpc_event *event)
{
    Onlooker *onlooker = context;
    bcpc_recording recording =
        event->kind == BCPC_PROGRESS ? bcpc_recorded(onlooker->job) : (bcpc_recording){0};
    g_autofree double *draws = g_new0(double, recording.rows + 1);
    if (recording.rows > 0 && bcpc_draws(onlooker->job, 0, draws) == BCPC_OK)
        *onlooker = (Onlooker){onlooker->job, recording.rows, draws[recording.rows - 1]};
}

Test(api, a_listener_may_read_a_fits_draws_so_far)
{
    g_autoptr(Desk) desk = desk_new();
    Onlooker onlooker = {0};
    g_autoptr(bcpc_job) job = onlooker.job = desk_job(desk, "fit", look_on, &onlooker);
    const char *const options[][2] = {
        {"monitor", "level[1]"}, {"iter", "30"}, {"chains", "1"}, {"out", desk_path(desk, "run")}};
    for (size_t k = 0; k < G_N_ELEMENTS(options); k++)
        bcpc_set(job, options[k][0], options[k][1]);
    OK(job, bcpc_run(job));
    cr_expect_eq(onlooker.rows, 30);
    g_auto(GStrv) lines = g_strsplit(desk_read(desk, "run/draws.csv"), "\n", -1);
    cr_expect_float_eq(g_ascii_strtod(lines[30], NULL), onlooker.last, 1e-5);
}

Test(api, columns_says_how_a_file_is_read)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "own.csv", "id;seen;score\na;2020-01-31;1,5\nb;;2\na;2020-02-01;NA\n");
    cr_expect_str_eq(
        desk_run(desk, 0, "columns own.csv --format csv").out,
        "name,content,values,missing,distinct\nid,text,3,0,2\nseen,dates,3,1,2\nscore,numbers,3,1,2\n");
    expect_contains(desk_run(desk, 1, "columns none.csv").err, "none.csv");
}
