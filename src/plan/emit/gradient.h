/* gradient.h: the slope of a density that is spread over lanes and rows, in the population's slots. */
#pragma once

#include "plan/emit/summing.h"
#include "runtime/update/hamiltonian.h"

/* As KernelSet.runs. */
static const double RUNS_ALONG_PATHS = 10, RUNS_WHILE_TUNING = 0.2;

/* What the kernels of one Hamiltonian move share. */
typedef struct {
    PlanEmitter *emitter;
    const Move *move;
    Hamiltonian *spec;
    GArray *inputs;     /* of Slot */
    GPtrArray *kernels; /* of a step */
} GradientWriter;

/* With a censored node's mass in place of its density. `nodes` are as for plate_bind. */
Expr gradient_density(const GradientWriter *writer, Frame *frame, const BoundPlate *bound, uint32_t loop,
                      const uint32_t *nodes, size_t count);

/* What a lane's log density is made of, besides the population. */
typedef struct {
    const Expr *leaves;
    uint32_t count;
    const Expr *effects, *strides; /* how far each effect moves in a step; NULL to leave kinks sharp */
    const Expr *peak;              /* expressions in which its slope is known to be 0 */
    uint32_t peak_count;
    bool has_impossible; /* terms with no weight may be infinite */
} LaneOwn;

typedef struct {
    Expr density;
    Expr own[SITE_MOST_EFFECTS];
    GArray *slots, *slopes; /* in the population's slots that it reads */
} LaneSlopes;

/* The population's slots must have ROLE_MOVING. */
LaneSlopes gradient_in_lanes(const GradientWriter *writer, Frame *frame, Expr density, LaneOwn own);

/* Finishes a kernel of the step, which also has the frame's outputs so far. */
void gradient_add_kernel(GradientWriter *writer, Frame *frame, const LaneSlopes *slopes);

/* The kernels of one cohort. Its factors' nodes are marked in `taken`. */
Cohort cohort_write(GradientWriter *writer, const CohortLayout *layout, bool *taken);
/* Likewise for the move's summed latents. */
Forest tables_write(GradientWriter *writer, bool *taken);
