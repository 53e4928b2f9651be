/* recipe.h: what a model of a cohort is to hold, read from the options of `new`. */
#pragma once

#include "diag/diag.h"
#include "syntax/ast.h"

typedef enum {
    CURVE_BROKEN_STICK,
    CURVE_BACON_WATTS,
    CURVE_SMOOTH_POLYNOMIAL,
    CURVE_LINE,
    CURVE_QUADRATIC
} CurveKind;
typedef enum { CORRELATE_OUTCOME, CORRELATE_PAPER, CORRELATE_ALL, CORRELATE_NONE } CorrelateKind;
typedef enum { FAMILY_NORMAL, FAMILY_T, FAMILY_ORDINAL, FAMILY_BINOMIAL } FamilyKind;
typedef enum { ON_LEVEL, ON_SLOPE, ON_CHANGE, ON_VISIT, ON_COUNT } TermPlace;

/* By CurveKind and CorrelateKind. Each ends in NULL. */
extern const char *const recipe_curve_names[], *const recipe_correlate_names[];

/* As the user typed them. Each text may be NULL, and each list ends in NULL. */
typedef struct {
    const char *id, *time, *covariates, *terms[ON_COUNT], *changes_if, *align, *event, *entry;
    const char *const *outcomes, *const *families, *const *ceilings, *const *floors;
    CurveKind curve;
    CorrelateKind correlate;
} RecipeOptions;

typedef struct {
    const AstExpr *value;
    FamilyKind family;
    const AstExpr *trials, *ceiling, *floor; /* each may be NULL */
} RecipeOutcome;

/* An expression is NULL if it was not asked for. */
typedef struct {
    const AstExpr *id, *time, *terms[ON_COUNT], *changes_if, *align, *event_time, *event, *entry;
    const AstExpr *event_terms;
    RecipeOutcome *outcomes;
    uint32_t outcome_count;
    CurveKind curve;
    CorrelateKind correlate;
    GHashTable *columns; /* every name that these read */
} Recipe;

/* NULL, with the reasons, if the options make no model. */
const Recipe *recipe_read(Arena *arena, const RecipeOptions *options, Diags *diags);

static inline bool recipe_changes(const Recipe *recipe)
{
    return recipe->curve < CURVE_LINE;
}
