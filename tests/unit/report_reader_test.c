/* The report, as a colleague meets it: in a browser, on a phone and on paper. */
#include "tests/support/cohort.h"
#include "tests/support/program.h"

#include <criterion/criterion.h>
#include <string.h>
#include <unistd.h>

static Desk *fitted_desk(const char *options)
{
    Desk *desk = desk_new();
    desk_write(desk, "data.csv", cohort_csv(desk->arena, (CohortForm){0}));
    desk_write(desk, "model.bcp",
               desk_run(desk, 0,
                        "new --id who --time 'age - 70' --outcome memory --covariates group --correlate none")
                   .out);
    desk_run(
        desk, 0,
        arena_printf(desk->arena, DESK_FIT "--out run --where 'case == 1 && who != \"p7\"' %s", options));
    return desk;
}

static void expect_in_order(const char *text, const char *const *parts)
{
    for (; *parts; parts++) {
        const char *found = strstr(text, *parts);
        cr_assert(found, "\"%s\" is absent, or comes too early", *parts);
        text = found;
    }
}

Test(report_reader, it_begins_with_the_findings_and_lists_every_subject)
{
    g_autoptr(Desk) desk = fitted_desk("--ess 100");
    desk_write(desk, "line.bcp",
               desk_run(desk, 0, "new --id who --time age --outcome memory --curve line").out);
    desk_run(desk, 0,
             "fit line.bcp --data data.csv --seed 1 --out flat --where 'case == 1 && who != \"p7\"' "
             "--keep-columns group");
    desk_run(desk, 0, "report run flat --by group");
    expect_in_order(
        desk_read(desk, "report.html"),
        (const char *[]){"</nav>\n<h2 id=\"s1\">Findings", "memory changes course at age 7", ">age</text>",
                         "group b (26 subjects)", ">Comparison</h2>\n<p>run (model.bcp)", "flat (line.bcp)",
                         "<table", "Of the 80 subjects (who) in the file, 28 were dropped",
                         "memory: 416 observed", "The model misses", "--no-subjects",
                         "memory in 12 of the 52 subjects", "<tr><th>p1</th>", "<tr><th>p79</th>", NULL});
    expect_contains(desk_run(desk, 1, "report run --out other.html --by age").err, "varies within who");
}

Test(report_reader, a_page_to_share_names_no_subject)
{
    g_autoptr(Desk) desk = fitted_desk("--ess 100 --monitor change,own.change");
    desk_run(desk, 0, "report run --no-subjects --figures figures");
    const char *html = desk_read(desk, "report.html");
    expect_contains(html, "memory changes course");
    g_autoptr(GRegex) encoded = g_regex_new("base64,[^\"]*", 0, 0, NULL);
    g_autofree char *text = g_regex_replace_literal(encoded, html, -1, 0, "", 0, NULL);
    cr_expect(!g_regex_match_simple("\\bp\\d+\\b", text, 0, 0));
    cr_expect(!strstr(desk_list(desk, "figures"), "subjects") &&
              !strstr(desk_list(desk, "figures"), "trajectories"));
}

Test(report_reader, an_unconverged_run_states_no_result)
{
    g_autoptr(Desk) desk = fitted_desk("--iter 30");
    desk_run(desk, 0, "report run");
    const char *html = desk_read(desk, "report.html");
    expect_in_order(html, (const char *[]){"<h2 id=\"s1\">Verdict", "so it has no findings",
                                           "<figcaption><strong>run did not converge",
                                           "<th>change <b>(not converged)</b>", NULL});
    cr_expect_null(strstr(html, "changes course"));
}

static const char *browse(Desk *desk, const char *options, const char *page)
{
    desk->program = arena_adopt(desk->arena, g_find_program_in_path("chromium"), g_free);
    return desk_run(desk, 0,
                    arena_printf(desk->arena,
                                 "--headless --disable-gpu --no-first-run --disable-background-networking "
                                 "--disable-component-update %s "
                                 "--user-data-dir=profile %s 'file://%s'",
                                 geteuid() == 0 ? "--no-sandbox" : "", options, desk_path(desk, page)))
        .out;
}

Test(report_reader, nothing_is_cut_off_on_a_phone_or_on_a4)
{
    g_autofree char *chromium = g_find_program_in_path("chromium"),
                    *reader = g_find_program_in_path("pdftotext");
    if (!chromium || !reader)
        cr_skip_test("chromium and pdftotext must be on PATH");
    g_autoptr(Desk) desk = fitted_desk("--ess 100");
    desk_run(desk, 0, "report run");
    desk_write(desk, "phone.html",
               "<iframe src=report.html width=360 onload=\"const page = contentDocument, all = "
               "[...page.querySelectorAll('td, p, pre, svg')];\n"
               "const cut = all.filter(e => e.getBoundingClientRect().right > 360 || e.scrollWidth > "
               "e.clientWidth + 1 && e.tagName != 'svg');\n"
               "const nameless = [...page.querySelectorAll('td')].filter(e => !getComputedStyle(e, "
               "'::before').content.includes(e.dataset.h));\n"
               "document.title = [all.length > 300, cut.length, nameless.length]\"></iframe>");
    expect_contains(browse(desk, "--allow-file-access-from-files --dump-dom", "phone.html"),
                    "<title>true,0,0</title>");
    desk_replace(desk, "report.html", "</style>", "@page{size:A4}</style>");
    browse(desk, "--no-pdf-header-footer --print-to-pdf=page.pdf", "report.html");
    desk->program = reader;
    const char *text = desk_run(desk, 0, "-layout page.pdf -").out;
    cr_expect(g_regex_match_simple("variable +mean .* rhat\\n+ *level( +[-.0-9]+){9}\\n", text, 0, 0), "%s",
              text);
    expect_contains(text, "share above observed");
    g_auto(GStrv) pages = g_strsplit(text, "\f", -1);
    for (char **page = pages; *page; page++)
        cr_expect_eq(strstr(*page, "the bar at its foot") != NULL,
                     strstr(*page, "The curve of a typical") || strstr(*page, "with their own fitted"),
                     "a key is apart from its figure:\n%s", *page);
}
