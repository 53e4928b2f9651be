#include "tools/writer/writer.h"

#include "diag/text.h"
#include "tools/writer/parts.h"

void parts_write_sd(Script *s, const char *node, const char *scale)
{
    script_line(s, "%s ~ dt(0, sd = %s, df = 3) T(0, )", node, scale);
}

static void write_heading(Script *s, const char *command)
{
    static const char *const kinds[] = {
        [CURVE_BROKEN_STICK] = "two straight lines that meet at a subject's own change point",
        [CURVE_BACON_WATTS] =
            "two straight lines with a smooth turn, as Bacon and Watts's, about a subject's own change point",
        [CURVE_SMOOTH_POLYNOMIAL] =
            "two straight lines joined by a parabola about a subject's own change point",
        [CURVE_LINE] = "a straight line for each subject, with no change point",
        [CURVE_QUADRATIC] = "a parabola for each subject, with no change point"};
    const Recipe *recipe = s->recipe;
    script_line(s, "# %s follows %s",
                recipe->outcome_count > 1 ? "Each outcome" : script_quote(s, recipe->outcomes[0].value),
                kinds[recipe->curve]);
    g_string_append_printf(s->text, "# Written by: %s\n#\n", command);
    script_line(
        s, "# The data have one row a visit. Below, r is the row, i the subject and m a covariate's column.");
    for (uint32_t k = 0; recipe->outcome_count > 1 && k < recipe->outcome_count; k++)
        script_line(s, "# Outcome k = %u is %s.", k + 1, script_quote(s, recipe->outcomes[k].value));
    script_blank(s);
}

static void write_functions(Script *s)
{
    const Recipe *recipe = s->recipe;
    if (recipe_changes(recipe))
        script_line(s, "# What a unit change of slope has added by the time d after the change point.");
    if (recipe->curve == CURVE_BROKEN_STICK)
        script_line(s, "bend <- function(d) max(d, 0)");
    if (recipe->curve == CURVE_BACON_WATTS)
        script_line(s, "bend <- function(d, ease) d * (1 + tanh(d / ease)) / 2");
    if (recipe->curve == CURVE_SMOOTH_POLYNOMIAL)
        script_line(
            s,
            "bend <- function(d) min(max(d + width / 2, 0), width)^2 / (2 * width) + max(d - width / 2, 0)");
    if (recipe_changes(recipe))
        script_blank(s);
    if (recipe->correlate != CORRELATE_NONE) {
        script_line(s, "# A covariance matrix, from the sds and the correlations.");
        script_line(s, "covariance <- function(sds, correlations) (cbind(sds) %%*%% t(sds)) * correlations");
        script_blank(s);
    }
    outcomes_write_functions(s);
}

static void write_declarations(Script *s)
{
    const Recipe *recipe = s->recipe;
    uint32_t n = recipe->outcome_count;
    const char *more = recipe->curve == CURVE_QUADRATIC ? script_format(s, ", curvature[%u]", n) : "";
    if (recipe_changes(recipe))
        more = script_format(s, ", turn[%u], change[%u]%s%s", n, n,
                             recipe->curve == CURVE_BACON_WATTS ? script_format(s, ", ease[%u]", n) : "",
                             n == 2 ? ", lag[1]" : "");
    script_line(
        s, "# With their sizes given, these are never taken for columns that happen to have their names.");
    script_line(s, "var level[%u], slope[%u]%s;", n, n, more);
    script_blank(s);
}

static void write_cases(Script *s)
{
    const Recipe *recipe = s->recipe;
    const char *test = recipe->changes_if ? script_operand(s, recipe->changes_if) : NULL;
    const char *align = recipe->align ? script_quote(s, recipe->align) : NULL;
    script_blank(s);
    if (test) {
        script_line(s, "# Only the cases change. The others stay on their first line.");
        script_line(s, "case <- per(subject, %s)", script_quote(s, recipe->changes_if));
        script_line(s,
                    "case.checked <- stopifnot(%s == 0 || %s == 1) * stopifnot(!is.na(case[subject])) * "
                    "stopifnot(sum(case) > 0)",
                    test, test);
    }
    if (align) {
        script_line(s, "# A change point is measured from the subject's own origin.");
        script_line(s, test ? "origin <- ifelse(case, per(subject, %s), 0)" : "origin <- per(subject, %s)",
                    align);
    }
    if (align)
        script_line(s, "origin.checked <- stopifnot(!is.na(origin[subject]))");
    script_line(s, test ? "t.case <- ifelse(case[subject], t.seen%s, NA)" : "t.case <- t.seen%s",
                align ? " - origin[subject]" : "");
}

static void write_data(Script *s)
{
    const Recipe *recipe = s->recipe;
    script_line(s, "data {");
    script_line(s, "subject <- factor(%s)", script_quote(s, recipe->id));
    script_line(s, "subjects <- max(subject)");
    script_line(s, "t <- %s", script_quote(s, recipe->time));
    outcomes_write_data(s);
    script_blank(s);
    script_line(s, "# The priors are stated in the data's own units, so years or days, kilos or pounds give "
                   "the same fit.");
    script_line(s, "t.seen <- ifelse(%s, NA, t)", outcomes_all_missing(s));
    script_line(s, "t.mean <- mean(t.seen, na.rm = TRUE)");
    script_line(s, "t.sd <- sd(t.seen, na.rm = TRUE)");
    script_line(s, "slope.unit <- y.sd / t.sd");
    bool has_cases = recipe->changes_if || recipe->align;
    if (recipe_changes(recipe) && has_cases)
        write_cases(s);
    if (recipe_changes(recipe)) {
        script_line(s, has_cases ? "change.guess <- mean(t.case, na.rm = TRUE)" : "change.guess <- t.mean");
        script_line(s, has_cases ? "change.unit <- sd(t.case, na.rm = TRUE)" : "change.unit <- t.sd");
    }
    if (recipe->curve == CURVE_SMOOTH_POLYNOMIAL)
        script_line(s, "width <- 0.4 * change.unit  # how long the turn takes; set it if you know better");
    effects_write_data(s);
    if (recipe->event)
        event_write_data(s);
    script_line(s, "}");
    script_blank(s);
}

static void write_mean(Script *s)
{
    const Recipe *recipe = s->recipe;
    const char *visit = effects_of_terms(s, recipe->terms[ON_VISIT], "r", "effect.visit[@<]"), *rest = NULL;
    if (recipe->curve == CURVE_QUADRATIC)
        rest = "own.curvature[subject[r]@<] * (t[r] - t.mean)^2";
    if (recipe_changes(recipe))
        rest = script_format(s, "%sown.turn[subject[r]@<] * bend(t[r]%s - own.change[subject[r]@<]%s)",
                             recipe->changes_if ? "case[subject[r]] * " : "",
                             recipe->align ? " - origin[subject[r]]" : "",
                             recipe->curve == CURVE_BACON_WATTS ? ", ease@k" : "");
    script_line(s, "own.mean[r@<] <- own.level[subject[r]@<] + own.slope[subject[r]@<] * (t[r] - t.mean)%s",
                rest || *visit ? " +" : "");
    if (rest)
        script_line(s, "    %s%s", rest, *visit ? " +" : "");
    if (*visit)
        script_line(s, "    %s", visit + strlen(" + "));
}

static void write_results(Script *s)
{
    script_blank(s);
    script_line(s, "# Results that follow from the above.");
    script_line(s, "slope.after <- slope + turn");
    if (s->recipe->outcome_count == 2)
        script_line(
            s,
            "lag <- change[1] - change[2]  # how long after the second outcome's change the first's comes");
}

static void write_model(Script *s)
{
    const Recipe *recipe = s->recipe;
    script_line(s, "model {");
    script_line(s, "# Each visit scatters about its subject's own curve.");
    script_line(s, recipe_changes(recipe) ? "# The level is the first line's value at the mean time, and the "
                                            "turn is what the change adds to its slope."
                                          : "# The level and the slope are those at the mean time.");
    script_line(s, "for (r in 1:length(t)) {");
    script_each_outcome(s);
    write_mean(s);
    script_end_outcomes(s);
    outcomes_write_row(s);
    script_line(s, "}");
    script_blank(s);
    script_line(s, "# Each subject's own effects scatter about those that are usual for the covariates.");
    script_line(s, "for (i in 1:subjects) {");
    effects_write_subject(s);
    if (recipe->event)
        event_write_subject(s);
    script_line(s, "}");
    script_blank(s);
    script_line(s, "# Priors. Replace any of them with --prior. Each sd is half-t, and all correlation "
                   "matrices are equally likely.");
    effects_write_priors(s);
    outcomes_write_priors(s);
    if (recipe->event)
        event_write_priors(s);
    if (recipe_changes(recipe))
        write_results(s);
    script_line(s, "}");
}

const char *writer_model(Arena *arena, const Recipe *recipe, const char *command)
{
    Script script = {arena, recipe, text_new(arena, NULL), "k", 0};
    write_heading(&script, command);
    write_functions(&script);
    write_declarations(&script);
    write_data(&script);
    write_model(&script);
    return script.text->str;
}
