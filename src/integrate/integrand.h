/* integrand.h: a piece's log density, compiled to run over many states at once, one state a lane.
 *
 * A point is a value of each unknown that is not linear. Whatever depends on the states alone is computed
 * once for all points. If the lanes share their point, whatever depends on that and the data alone is
 * computed once for all lanes. */
#pragma once

#include "integrate/sample.h"
#include "integrate/scope.h"

enum { INTEGRAND_LANES = 256 };

typedef struct Integrand Integrand;

typedef enum { POINTS_SHARED, POINTS_BY_LANE } Points;

/* `anchors` holds a plausible value of each unknown, by slot. NULL if the piece is too large. */
Integrand *integrand_new(Arena *arena, const Graph *graph, Piece piece, const double *anchors, Points points);
const GArray *integrand_coordinates(const Integrand *integrand); /* of Slot: those of a point */

/* One thread's working memory, for any integrand of one graph. It lives in the arena. */
typedef struct Workspace Workspace;
Workspace **workspaces_new(Arena *arena, const Graph *graph, uint32_t count);

/* Compiles the integrand, if so many evaluations would repay that. */
void workspace_expect(Workspace *workspace, const Integrand *integrand, double evaluations);

/* Takes up to INTEGRAND_LANES states, from `first` on. */
void workspace_load(Workspace *workspace, const Integrand *integrand, const Sample *sample, size_t first,
                    size_t count);
/* The log density in each loaded state; it lasts until the next call. With POINTS_BY_LANE, each
 * coordinate has INTEGRAND_LANES numbers. */
const double *workspace_evaluate(Workspace *workspace, const double *point);
