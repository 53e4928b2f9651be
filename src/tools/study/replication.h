/* replication.h: what one replication of a study found, and its form as a line of JSON. */
#pragma once

#include "runtime/base/arena.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* A rank counts the draws below the truth, out of this many. */
enum { RANKED_DRAWS = 99 };

/* NaN stands for undefined. */
typedef struct {
    const char *name;
    double truth, mean, sd, lower, upper, rank;
} Estimate;

typedef enum { OUTCOME_CONVERGED, OUTCOME_NOT_CONVERGED, OUTCOME_FAILED } OutcomeStatus;
extern const char *const outcome_status_names[]; /* ending in NULL */

/* One model's fit to one data set. */
typedef struct {
    OutcomeStatus status;
    const char *reason; /* why it failed or did not converge; else empty */
    uint64_t iterations;
    const Estimate *estimates;
    size_t count;
} ModelOutcome;

typedef struct {
    uint64_t number; /* from 1 */
    double seconds, sampling_seconds;
    const ModelOutcome *outcomes; /* one for each model */
    size_t model_count;
} Replication;

/* Numbers read back exactly. */
json_t *replication_to_json(const Replication *replication);
/* It lives in the arena, and its texts in `texts`. NULL if the JSON is no replication. */
const Replication *replication_from_json(Arena *arena, GStringChunk *texts, json_t *json);
