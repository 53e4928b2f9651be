/* clauses.h: every statement of a model and of its options, and how each uses the names that it reads.
 *
 * This is a def-use graph over names, made from the text alone. It lives in the arena and borrows the trees.
 */
#pragma once

#include "syntax/ast.h"

/* How much of an array reaches its reader, from the least to the most. */
typedef enum {
    USE_SHAPE,   /* its size, or where it is missing */
    USE_SUMMARY, /* a summary over all its rows, such as mean(y) or sd(y[, k]) */
    USE_VALUE,
} UseKind;

typedef enum {
    AT_SUBSCRIPT = 1 << 0, /* or the ids of per() */
    AT_RANGE = 1 << 1,     /* a range or a left side's subscript, which the data must fix */
    AT_CENSORING = 1 << 2,
    AT_TOTAL = 1 << 3, /* the n of a binomial, a multinomial or the like */
} UsePlace;

typedef struct Clause Clause;

typedef struct {
    const Clause *reader;
    const AstExpr *reference;
    const AstExpr *summary; /* the call of mean, sum or the like around it, also of one row's; else NULL */
    UseKind kind;
    unsigned places; /* UsePlace */
} Use;

struct Clause {
    const AstStatement *statement;
    const AstStatement *const *loops; /* around it, outermost first */
    uint32_t depth;
    GArray *uses;       /* those of its loops' ranges, and of the functions that it calls, too */
    guint first_input;  /* the uses before this one are those of the ranges and the left side */
    size_t source;      /* 0 for the model's text, else 1 + the number of its option */
    size_t replaced_by; /* the source that left none of its elements to it, or 0 */
    bool in_data;
};

typedef struct {
    Arena *arena;
    GPtrArray *all;  /* in the order of the texts */
    GPtrArray *uses; /* of all of them, in that order */
    GHashTable *by_name, *by_statement, *functions;
} Clauses;

/* `functions` has all the user's. */
Clauses *clauses_new(Arena *arena, const AstModel *functions);
void clauses_add(Clauses *clauses, AstBlock block, size_t source, bool in_data);

const GPtrArray *clauses_defining(const Clauses *clauses, const char *name); /* empty if there are none */
Clause *clauses_of(const Clauses *clauses, const AstStatement *statement);   /* or NULL */

/* The user's function that an expression calls; else NULL. */
const AstFunction *clauses_callee(const Clauses *clauses, const AstExpr *expr);

/* Appends the uses in an expression that stands in no clause. */
void clauses_add_uses(const Clauses *clauses, const AstExpr *expr, GArray *uses);

/* Whether a clause of the set, or with NULL any clause, may define the reference; with a `source`, one of its
 * own. */
bool clauses_define(const Clauses *clauses, GHashTable *set, const AstExpr *reference, size_t source);

/* Whether some clause that is in force defines or reads a name that `compare` finds equal. */
bool clauses_mention(const Clauses *clauses, const char *name, int (*compare)(const char *, const char *));

/* The last definition of the name among the data; else NULL. */
const Clause *clauses_last_in_data(const Clauses *clauses, const char *name);

/* Whether to go from a reader, by one of its uses, to a clause that defines what is used. */
typedef bool ClauseLink(const Use *use, const Clause *definer, const void *context);

/* The set of the seeds and of all that they read, directly or not. */
GHashTable *clauses_upstream(const Clauses *clauses, const GPtrArray *seeds, ClauseLink *link,
                             const void *context);

/* Adds to a set of names all that is defined from them by linked uses. The link's definer is NULL. */
void clauses_spread(const Clauses *clauses, GHashTable *names, ClauseLink *link, const void *context);

/* The names that ranges read, other than through a summary, and those that they are computed from. */
GHashTable *clauses_sizes(const Clauses *clauses);

/* The statement within the clause's loops. */
const AstStatement *clause_in_loops(Arena *arena, const Clause *clause, const AstStatement *statement);

bool clause_reads(const Clause *clause, const char *name);
/* Whether it reads any of the names, and at least that much of it. */
bool clause_reads_any(const Clause *clause, GHashTable *names, UseKind least);
/* The depth, from 1, of the loop whose counter this is; else 0. The clause may be NULL. */
uint32_t clause_counter(const Clause *clause, const AstExpr *expr);
bool clause_has_counter(const Clause *clause, const AstExpr *expr);

static inline char *clause_name(const Clause *clause)
{
    return (char *)clause->statement->target->name;
}

static inline bool clause_is_random(const Clause *clause)
{
    return clause->statement->kind == AST_STOCHASTIC;
}

static inline const Use *clause_use(const Clause *clause, guint k)
{
    return (const Use *)(const void *)clause->uses->data + k;
}

static inline const Use *clauses_use(const Clauses *clauses, guint k)
{
    return clauses->uses->pdata[k];
}

static inline char *use_name(const Use *use)
{
    return (char *)use->reference->name;
}
