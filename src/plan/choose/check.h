/* check.h: proves that a list of moves, in its order, leaves the posterior invariant and reaches all of it,
 * given that each method is right for the target that it is handed.
 *
 * It reads only the list and the graph, so it holds whatever chose the moves. */
#pragma once

#include "diag/diag.h"
#include "plan/choose/move.h"

/* X(name, what is wrong with the slot when the rule is broken) */
#define PLAN_RULES(X)                                                                                        \
    X(ONLY_UNKNOWNS, "is moved, and is not a live unknown")                                                  \
    X(MOVED_ONCE, "is in one move twice")                                                                    \
    X(ALL_MOVE, "never moves, or only in auxiliary moves")                                                   \
    X(METHOD_SUITS, "is moved in a way that its method cannot serve")                                        \
    X(TIES_KEPT, "is moved without the rest of its node or total")                                           \
    X(OWNERS_APART, "shares a factor, or a group that is integrated out, with one that moves beside it")     \
    X(GROUPS_APART, "shares a factor with another group or part")                                            \
    X(PARTS_GAUSSIAN, "is in a Gaussian part, and has a factor that is not normal")                          \
    X(PARTS_NAMED, "enters a part that its move does not list among those integrated out")                   \
    X(INTEGRATED_STILL, "is moved while it is integrated out")                                               \
    X(NONE_STALE, "is moved given values that were integrated out, and have not been drawn again")           \
    X(DRAWN_AGAIN, "is integrated out, and is not drawn again before the sweep ends")

#define PLAN_RULE_ENUM(name, text) RULE_##name,
typedef enum { RULES_KEPT, PLAN_RULES(PLAN_RULE_ENUM) } PlanRule;
#undef PLAN_RULE_ENUM

typedef struct {
    PlanRule rule;
    Slot slot;
} BrokenRule;

/* The first that is found. Takes time in proportion to the factors of the moves. */
BrokenRule check_moves(const MoveList *list);

/* False, with an error, if a rule is broken. */
bool check_report(const MoveList *list, Diags *diags);
