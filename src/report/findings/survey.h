/* survey.h: findings while they are expressions of the model's nodes, which the compiler then adds to it. */
#pragma once

#include "report/findings/findings.h"

typedef struct {
    Arena *arena;
    Findings *findings;
    GArray *sources; /* of Source: named expressions, each of which may read the earlier ones */
    GArray *asked;   /* of Question */
} Survey;

typedef struct {
    Finding finding;
    guint value, sign; /* the sources of its draws, and of whether they are positive */
    double nil;        /* if it is never larger than this, the model has no such thing */
} Question;

/* Returns the name under which later expressions can read it. */
const AstExpr *survey_define(Survey *survey, const AstExpr *expr);
void survey_ask(Survey *survey, Finding finding, const AstExpr *expr, double nil);

/* scatter.c: how the subjects' change points scatter. */
typedef struct Scatter Scatter;

/* `changes` has, for each series that is surveyed, its typical first change; else NULL. */
Scatter *scatter_ask(Survey *survey, const AstExpr *const *changes);
bool scatter_measure(const Scatter *scatter, const Model *model, Diags *diags);
