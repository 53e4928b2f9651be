/* bind.h: from syntax trees to symbols, loops, relations and terms, with every check that needs no values. */
#pragma once

#include "front/bind/program.h"

/* False on a fault, or if data are absent and needed. */
bool bind_layers(BoundProgram *program);

/* The rest is what bind.c and bind_call.c share. */

/* A call of a user's function. Each call binds the body afresh, so that it knows what the loops change. */
typedef struct Expansion {
    const AstFunction *function;
    const Term *call;
    const struct Expansion *outer;
} Expansion;

typedef struct {
    BoundProgram *program;
    uint32_t layer;
    const Loop *loop;
    const Relation *relation;   /* NULL in a loop's range */
    const Expansion *expansion; /* whose body this is */
    GPtrArray *reads;
    GHashTable *functions, *unknown_names;
    uint32_t depth;
    bool direct, missing_ok; /* see Term */
} Binder;

/* These never return NULL: after a fault they give a stand-in, so that other faults are found too. */
Term *bind_expr(Binder *binder, const AstExpr *ast);
Term *bind_call(Binder *binder, const AstExpr *ast);
Term *bind_operator(Binder *binder, const AstExpr *ast);
Term *bind_distribution(Binder *binder, const AstExpr *ast);
Term *bind_link(Binder *binder, const AstStatement *statement, Term *value);

Term *bind_term(Binder *binder, TermKind kind, const AstExpr *ast, Term *const *args, uint32_t count);
Term *bind_stand_in(Binder *binder, const AstExpr *ast);
Diag *bind_error(Binder *binder, Span span, const char *format, ...) G_GNUC_PRINTF(3, 4);
