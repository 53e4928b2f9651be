#include "tools/writer/parts.h"

#include "syntax/print.h"

#include <string.h>

/* On a probit or logit scale, scores lie within a few units whatever the data. */
#define LINK_SD "2"

static bool has_link(const RecipeOutcome *outcome)
{
    return outcome->family >= FAMILY_ORDINAL;
}

static bool is_capped(const RecipeOutcome *outcome)
{
    return !has_link(outcome) && (outcome->ceiling || outcome->floor);
}

/* What the names of its helpers begin with. */
static const char *stem_of(const Script *s, uint32_t k)
{
    const AstExpr *value = s->recipe->outcomes[k].value;
    if (value->kind == AST_NAME && *ast_expr_text(s->arena, value) == *value->name)
        return value->name;
    return s->recipe->outcome_count > 1 ? script_format(s, "outcome%u", k + 1) : "outcome";
}

static bool is_column(const AstExpr *value)
{
    return value->kind == AST_NAME && !value->parenthesised;
}

static const char *name_of(const Script *s, uint32_t k)
{
    const AstExpr *value = s->recipe->outcomes[k].value;
    return is_column(value) ? script_quote(s, value) : stem_of(s, k);
}

static const char *join(const Script *s, const char *list, const char *separator, const char *item)
{
    return list && item ? script_format(s, "%s%s%s", list, separator, item) : list ? list : item;
}

const char *outcomes_all_missing(const Script *s)
{
    const char *test = NULL;
    for (uint32_t k = 0; k < s->recipe->outcome_count; k++)
        test = join(s, test, " && ", script_format(s, "is.na(%s)", name_of(s, k)));
    return test;
}

void outcomes_write_functions(Script *s)
{
    for (uint32_t k = 0; k < s->recipe->outcome_count; k++) {
        if (s->recipe->outcomes[k].family != FAMILY_ORDINAL)
            continue;
        script_line(s, "# The chance that a latent score, normal about `at` with sd 1, falls between each "
                       "pair of cuts.");
        script_line(s, "chances <- function(cuts, at) c(phi(cuts - at), 1) - c(0, phi(cuts - at))");
        script_blank(s);
        return;
    }
}

static const char *compared(const Script *s, uint32_t k, const char *sign, const AstExpr *limit)
{
    return limit ? script_format(s, "%s %s %s", name_of(s, k), sign, script_operand(s, limit)) : NULL;
}

static void write_check(Script *s, uint32_t k)
{
    const RecipeOutcome *outcome = &s->recipe->outcomes[k];
    const char *y = name_of(s, k), *test = join(s, compared(s, k, ">=", outcome->floor), " && ",
                                                compared(s, k, "<=", outcome->ceiling));
    if (outcome->family == FAMILY_BINOMIAL)
        test = join(s, test, " && ",
                    script_format(s, "%s >= 0 && %s", y, compared(s, k, "<=", outcome->trials)));
    if (has_link(outcome))
        test = join(s, test, " && ", script_format(s, "%s == round(%s)", y, y));
    if (test)
        script_line(s, "%s.checked <- stopifnot(%s)", stem_of(s, k), test);
}

static void write_caps(Script *s, uint32_t k)
{
    const RecipeOutcome *outcome = &s->recipe->outcomes[k];
    const char *y = name_of(s, k), *stem = stem_of(s, k), *top = compared(s, k, ">=", outcome->ceiling),
               *bottom = compared(s, k, "<=", outcome->floor);
    script_line(s, "%s.uncapped <- ifelse(%s, NA, %s)", stem, join(s, bottom, " || ", top), y);
    if (top)
        script_line(s, "%s.least <- ifelse(is.na(%s), -Inf, ifelse(%s, %s, -Inf))", stem, y, top,
                    script_quote(s, outcome->ceiling));
    if (bottom)
        script_line(s, "%s.most <- ifelse(is.na(%s), Inf, ifelse(%s, %s, Inf))", stem, y, bottom,
                    script_quote(s, outcome->floor));
}

static void write_own_data(Script *s, uint32_t k)
{
    const RecipeOutcome *outcome = &s->recipe->outcomes[k];
    const char *y = name_of(s, k), *stem = stem_of(s, k);
    if (!is_column(outcome->value))
        script_line(s, "%s <- %s", y, script_quote(s, outcome->value));
    if (is_capped(outcome) || has_link(outcome))
        script_blank(s);
    if (is_capped(outcome))
        script_line(s,
                    "# A score at a limit says only that the uncapped one was at that limit or beyond it.");
    if (has_link(outcome))
        script_line(s, outcome->family == FAMILY_ORDINAL
                           ? "# The scores that occur are the grades, of which only the order counts."
                           : "# The score is a count of successes.");
    write_check(s, k);
    if (is_capped(outcome))
        write_caps(s, k);
    if (outcome->family == FAMILY_BINOMIAL && outcome->trials->kind != AST_NUMBER)
        script_line(s, "%s.trials <- %s", stem, script_quote(s, outcome->trials));
    if (outcome->family != FAMILY_ORDINAL)
        return;
    script_line(s, "%s.scores <- distinct(%s)", stem, y);
    script_line(s, "%s.grade <- match(%s, %s.scores)", stem, y, stem);
}

void outcomes_write_data(Script *s)
{
    const char *means = NULL, *sds = NULL;
    bool links = false;
    for (uint32_t k = 0; k < s->recipe->outcome_count; k++) {
        write_own_data(s, k);
        bool link = has_link(&s->recipe->outcomes[k]);
        means = join(s, means, ", ", link ? "0" : script_format(s, "mean(%s, na.rm = TRUE)", name_of(s, k)));
        sds = join(s, sds, ", ", link ? LINK_SD : script_format(s, "sd(%s, na.rm = TRUE)", name_of(s, k)));
        links |= link;
    }
    bool several = s->recipe->outcome_count > 1;
    script_blank(s);
    script_line(s, "# Where the outcomes lie%s.", links ? ". A probit or logit scale has no units" : "");
    script_line(s, several ? "y.mean <- c(%s)" : "y.mean <- %s", means);
    script_line(s, several ? "y.sd <- c(%s)" : "y.sd <- %s", sds);
}

static void write_measurement(Script *s, uint32_t k)
{
    const RecipeOutcome *outcome = &s->recipe->outcomes[k];
    const char *stem = stem_of(s, k);
    const char *errors = outcome->family == FAMILY_T ? "dt(own.mean[r@<], sd = sd.noise@k, df = df.noise@k)"
                                                     : "dnorm(own.mean[r@<], sd = sd.noise@k)";
    if (is_capped(outcome))
        script_line(s, "%s.uncapped[r] ~ %s C(%s, %s)", stem, errors,
                    outcome->ceiling ? script_format(s, "%s.least[r]", stem) : "",
                    outcome->floor ? script_format(s, "%s.most[r]", stem) : "");
    else
        script_line(s, "%s[r] ~ %s", name_of(s, k), errors);
}

void outcomes_write_row(Script *s)
{
    for (uint32_t k = 0; k < s->recipe->outcome_count; k++) {
        const RecipeOutcome *outcome = &s->recipe->outcomes[k];
        const char *stem = stem_of(s, k);
        script_at_outcome(s, k);
        if (outcome->family == FAMILY_ORDINAL)
            script_line(s, "%s.grade[r] ~ dcat(chances(%s.cut, own.mean[r@<]))", stem, stem);
        else if (outcome->family == FAMILY_BINOMIAL)
            script_line(s, "%s[r] ~ dbin(ilogit(own.mean[r@<]), %s)", name_of(s, k),
                        outcome->trials->kind == AST_NUMBER ? script_quote(s, outcome->trials)
                                                            : script_format(s, "%s.trials[r]", stem));
        else
            write_measurement(s, k);
    }
}

static void write_cuts(Script *s, const char *stem)
{
    script_line(s, "%s.cut[1] <- 0  # since the level is free", stem);
    script_line(s, "for (g in 2:(length(%s.scores) - 1)) {", stem);
    script_line(s, "%s.cut[g] <- %s.cut[g - 1] + %s.gap[g - 1]", stem, stem, stem);
    script_line(s, "%s.gap[g - 1] ~ dexp(1 / %s.usual.gap)", stem, stem);
    script_line(s, "}");
    parts_write_sd(s, script_format(s, "%s.usual.gap", stem), LINK_SD);
}

void outcomes_write_priors(Script *s)
{
    for (uint32_t k = 0; k < s->recipe->outcome_count; k++) {
        const RecipeOutcome *outcome = &s->recipe->outcomes[k];
        script_at_outcome(s, k);
        if (!has_link(outcome))
            parts_write_sd(s, "sd.noise@k", "y.sd@k");
        if (outcome->family == FAMILY_T)
            script_line(s, "df.noise@k ~ dgamma(2, 0.1) T(1, )  # the lower, the more outliers");
        if (outcome->family == FAMILY_ORDINAL)
            write_cuts(s, stem_of(s, k));
    }
}
