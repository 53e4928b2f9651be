#include "tools/writer/parts.h"

#include "syntax/rewrite.h"

/* An effect E has the nodes E, own.E, usual.E, sd.E and effect.E. All but a change point are linear. */
static uint32_t line_size(const Recipe *recipe)
{
    return recipe->curve == CURVE_LINE ? 2 : 3;
}

static uint32_t effect_count(const Recipe *recipe)
{
    return line_size(recipe) + recipe_changes(recipe);
}

static const char *effect_name(const Recipe *recipe, uint32_t e)
{
    static const char *const names[] = {"level", "slope", "turn", "change"};
    return e == 2 && recipe->curve == CURVE_QUADRATIC ? "curvature" : names[e];
}

static TermPlace effect_place(uint32_t e)
{
    return e == 0 ? ON_LEVEL : e < 3 ? ON_SLOPE : ON_CHANGE;
}

static bool has_matrix(const Recipe *recipe, TermPlace place)
{
    return recipe->terms[place] && (place != ON_CHANGE || recipe_changes(recipe) || recipe->event);
}

/* Places with the same terms share a matrix. */
const char *effects_matrix(const Script *s, const AstExpr *terms)
{
    static const char *const names[ON_COUNT] = {"X.level", "X.slope", "X.change", "Z"};
    const AstExpr *const *all = s->recipe->terms;
    if (terms == all[ON_VISIT])
        return names[ON_VISIT];
    TermPlace first = ON_VISIT;
    bool alone = true;
    for (TermPlace place = ON_VISIT; place-- > 0;) {
        first = all[place] && ast_same(all[place], terms) ? place : first;
        alone &= !all[place] || ast_same(all[place], terms);
    }
    return alone ? "X" : names[first];
}

const char *effects_of_terms(const Script *s, const AstExpr *terms, const char *row, const char *coefficients)
{
    const char *x = terms ? effects_matrix(s, terms) : NULL;
    return x ? script_format(s, " + inprod(%s[%s, ] - %s.mean, %s)", x, row, x, coefficients) : "";
}

void effects_write_data(Script *s)
{
    const AstExpr *const *terms = s->recipe->terms;
    bool explained = false;
    for (TermPlace place = 0; place < ON_COUNT; place++) {
        bool is_new = has_matrix(s->recipe, place);
        for (TermPlace earlier = 0; place != ON_VISIT && earlier < place; earlier++)
            is_new = is_new && !(terms[earlier] && ast_same(terms[earlier], terms[place]));
        if (!is_new)
            continue;
        const char *x = effects_matrix(s, terms[place]), *words = script_quote(s, terms[place]);
        script_blank(s);
        if (!explained)
            script_line(s, "# Covariates count from their means. Each one's priors are scaled by its sd, "
                           "given the others.");
        explained = true;
        script_line(s, place == ON_VISIT ? "%s <- design(%s)" : "%s <- per(subject, design(%s))", x, words);
        script_line(s, "%s.mean <- colMeans(%s)", x, x);
        script_line(s, "%s.sd <- partial.sd(%s)", x, x);
        if (place == ON_VISIT)
            script_line(s, "Z.checked <- design(t + %s)  # no term may be time under another name", words);
    }
}

static void write_alone(Script *s, uint32_t e)
{
    const char *name = effect_name(s->recipe, e);
    script_line(s, "own.%s[i@<] ~ dnorm(usual.%s[i@<], sd = sd.%s@k)", name, name, name);
}

/* Effects `first` to `end` - 1, each between two texts. */
static const char *list_effects(const Script *s, uint32_t first, uint32_t end, const char *before,
                                const char *after)
{
    const char *list = "";
    for (uint32_t e = first; e < end; e++)
        list = script_format(s, "%s%s%s%s%s", list, e > first ? ", " : "", before, effect_name(s->recipe, e),
                             after);
    return list;
}

/* The first of an outcome's linear effects that correlate; their number if none do. */
static uint32_t block_start(const Recipe *recipe)
{
    uint32_t size = line_size(recipe);
    return recipe->correlate == CORRELATE_OUTCOME              ? 0
           : recipe->correlate == CORRELATE_PAPER && size == 3 ? 1
                                                               : size;
}

static void write_blocks(Script *s)
{
    uint32_t first = block_start(s->recipe), end = line_size(s->recipe);
    for (uint32_t e = 0; e < first; e++)
        write_alone(s, e);
    if (first == end)
        return;
    script_line(s, "own.line[i@<, 1:%u] ~ dmnorm(c(%s),", end - first,
                list_effects(s, first, end, "usual.", "[i@<]"));
    script_line(s, "    cov = covariance(c(%s), cor.line[@>, ]))", list_effects(s, first, end, "sd.", "@k"));
    for (uint32_t e = first; e < end; e++)
        script_line(s, "own.%s[i@<] <- own.line[i@<, %u]", effect_name(s->recipe, e), e - first + 1);
}

/* With a line for each outcome. */
static void write_list(Script *s, const char *opening, const char *before, const char *after,
                       const char *closing)
{
    for (uint32_t k = 0; k < s->recipe->outcome_count; k++) {
        script_at_outcome(s, k);
        script_line(s, "    %s%s%s", k == 0 ? opening : "  ",
                    list_effects(s, 0, effect_count(s->recipe), before, after),
                    k + 1 < s->recipe->outcome_count ? "," : closing);
    }
}

static void write_all(Script *s)
{
    const Recipe *recipe = s->recipe;
    uint32_t count = effect_count(recipe);
    script_line(s, "own.all[i, 1:%u] ~ dmnorm(", count * recipe->outcome_count);
    write_list(s, "c(", "usual.", "[i@<]", "),");
    write_list(s, "cov = covariance(c(", "sd.", "@k", "), cor.all))");
    for (uint32_t k = 0; k < recipe->outcome_count; k++) {
        script_at_outcome(s, k);
        for (uint32_t e = 0; e < count; e++)
            script_line(s, "own.%s[i@<] <- own.all[i, %u]", effect_name(recipe, e), k * count + e + 1);
    }
}

static bool joins_changes(const Recipe *recipe)
{
    return recipe_changes(recipe) && recipe->outcome_count > 1 && recipe->correlate <= CORRELATE_PAPER;
}

void effects_write_subject(Script *s)
{
    const Recipe *recipe = s->recipe;
    bool all = recipe->correlate == CORRELATE_ALL;
    script_each_outcome(s);
    for (uint32_t e = 0; e < effect_count(recipe); e++) {
        const char *name = effect_name(recipe, e);
        script_line(s, "usual.%s[i@<] <- %s@k%s", name, name,
                    effects_of_terms(s, recipe->terms[effect_place(e)], "i",
                                     script_format(s, "effect.%s[@<]", name)));
    }
    if (!all)
        write_blocks(s);
    if (!all && recipe_changes(recipe) && !joins_changes(recipe))
        write_alone(s, 3);
    script_end_outcomes(s);
    if (all)
        write_all(s);
    if (joins_changes(recipe))
        script_line(
            s, "own.change[i, 1:%u] ~ dmnorm(usual.change[i, 1:%u], cov = covariance(sd.change, cor.change))",
            recipe->outcome_count, recipe->outcome_count);
}

static void write_coefficients(Script *s, TermPlace place, const char *name, const char *scale)
{
    const char *x = s->recipe->terms[place] ? effects_matrix(s, s->recipe->terms[place]) : NULL;
    if (x)
        script_line(s, "for (m in 1:ncol(%s)) { effect.%s[m@<] ~ dnorm(0, sd = %s / %s.sd[m]) }", x, name,
                    scale, x);
}

/* The centre and sd of its mean, the scale of its sd, and the sd of a covariate's effect for each of that
 * one's sds. */
static void write_prior(Script *s, uint32_t e, const char *centre, const char *width, const char *spread,
                        const char *effect)
{
    const char *name = effect_name(s->recipe, e);
    script_line(s, "%s@k ~ dnorm(%s, sd = %s)", name, centre, width);
    parts_write_sd(s, script_format(s, "sd.%s@k", name), spread);
    write_coefficients(s, effect_place(e), name, effect);
}

static void write_change_priors(Script *s)
{
    script_blank(s);
    script_line(s, "# One unknown scale sizes the turn, its spread and its covariates' effects. So a turn "
                   "may be steep, or absent.");
    script_line(s, "turn.scale@k ~ dlnorm(log(slope.unit@k), sd = 2)");
    write_prior(s, 2, "0", "turn.scale@k", "turn.scale@k / 2", "turn.scale@k / 2");
    write_prior(s, 3, "change.guess", "2 * change.unit", "change.unit / 2", "change.unit / 2");
    if (s->recipe->curve == CURVE_BACON_WATTS)
        script_line(s, "ease@k ~ dunif(0.01 * change.unit, change.unit)  # how slowly the slope turns");
}

void effects_write_priors(Script *s)
{
    const Recipe *recipe = s->recipe;
    uint32_t first = block_start(recipe), end = line_size(recipe), outcomes = recipe->outcome_count;
    script_each_outcome(s);
    write_prior(s, 0, "y.mean@k", "10 * y.sd@k", "y.sd@k", "2 * y.sd@k");
    write_coefficients(s, ON_VISIT, "visit", "2 * y.sd@k");
    write_prior(s, 1, "0", "20 * slope.unit@k", "2 * slope.unit@k", "4 * slope.unit@k");
    if (recipe->curve == CURVE_QUADRATIC)
        write_prior(s, 2, "0", "10 * slope.unit@k / t.sd", "slope.unit@k / t.sd", "2 * slope.unit@k / t.sd");
    if (recipe_changes(recipe))
        write_change_priors(s);
    if (first < end)
        script_line(s, "cor.line[@>1:%u, 1:%u] ~ dlkj(1)  # of the subjects' %s", end - first, end - first,
                    list_effects(s, first, end, "", ""));
    script_end_outcomes(s);
    if (joins_changes(recipe))
        script_line(s, "cor.change[1:%u, 1:%u] ~ dlkj(1)", outcomes, outcomes);
    if (recipe->correlate == CORRELATE_ALL)
        script_line(s, "cor.all[1:%u, 1:%u] ~ dlkj(1)  # in the order of own.all",
                    outcomes * effect_count(recipe), outcomes * effect_count(recipe));
}
