/* integrand.h: a piece's log density, compiled to run over many states at once, one state a lane.
 *
 * The lanes share one point: a value of each unknown that is not linear. So whatever depends on the point
 * and the data alone is computed once for all lanes, and whatever depends on the states alone once for all
 * points. */
#pragma once

#include "analysis/sample.h"
#include "analysis/scope.h"

enum { INTEGRAND_LANES = 256 };

typedef struct Integrand Integrand;

/* `anchors` holds a plausible value of each unknown, by slot. NULL if the piece is too large. */
Integrand *integrand_new(Arena *arena, const Graph *graph, Piece piece, const double *anchors);
const GArray *integrand_coordinates(const Integrand *integrand); /* of Slot: those of a point */

/* One thread's working memory, for any integrand of one graph. It lives in the arena. */
typedef struct Bench Bench;
Bench **benches_new(Arena *arena, const Graph *graph, uint32_t count);

/* Takes up to INTEGRAND_LANES states, from `first` on. */
void bench_load(Bench *bench, const Integrand *integrand, const Sample *sample, size_t first, size_t count);
/* The log density in each loaded state; it lasts until the next call. */
const double *bench_evaluate(Bench *bench, const double *point);
