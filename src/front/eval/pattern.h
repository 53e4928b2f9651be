/* pattern.h: builds an instance like an earlier one of its statement, without going through the pool.
 *
 * Elementwise arithmetic gives a shape that depends only on the kinds of its operands, the shapes of the
 * formulas among them, which of their slots are equal, and which way its constant tests go. A quick walk
 * writes those down as a signature. If an earlier instance had the same one, the node has that instance's
 * shape, and its row is a selection from the operands' slots. */
#pragma once

#include "front/eval/evaluator.h"

enum { TRACE_WORDS = 192, TRACE_SOURCES = 64 };

typedef struct {
    const struct Pattern *pattern; /* that the instance matches, or NULL */
    bool building;                 /* the walk makes real expressions */
    bool usable;                   /* the signature tells all that the shape depends on */
    uint32_t word_count, source_count;
    uint64_t words[TRACE_WORDS];
    Scalar sources[TRACE_SOURCES]; /* the constants and unknowns that could fill holes */
} Trace;

/* Evaluates scalar terms into `results`. If trace->pattern is then set, those of kind SCALAR_EXPR are mere
 * stand-ins. `own` is a random node's value, or NO_SCALAR. False on failure, as for eval. */
bool pattern_evaluate(Evaluator *ev, Trace *trace, Scalar own, Term *const *terms, uint32_t count,
                      Scalar *results);

/* Defines the slot by the pattern that matched. */
void pattern_emit(Evaluator *ev, const Trace *trace, Slot slot);

/* Once the slot has been defined the long way, remembers how. */
void pattern_learn(Evaluator *ev, const Trace *trace, Slot slot);
