#include "tools/study/replication.h"

#include "store/settings.h"

#include <math.h>

const char *const outcome_status_names[] = {[OUTCOME_CONVERGED] = "converged",
                                            [OUTCOME_NOT_CONVERGED] = "not converged",
                                            [OUTCOME_FAILED] = "failed",
                                            NULL};

static json_t *estimate_to_json(const Estimate *estimate)
{
    const double numbers[] = {estimate->truth, estimate->mean,  estimate->sd,
                              estimate->lower, estimate->upper, estimate->rank};
    json_t *list = json_pack("[o]", settings_text(estimate->name));
    for (size_t k = 0; k < G_N_ELEMENTS(numbers); k++)
        json_array_append_new(list, isfinite(numbers[k]) ? json_real(numbers[k]) : json_null());
    return list;
}

json_t *replication_to_json(const Replication *replication)
{
    json_t *fits = json_array();
    for (size_t m = 0; m < replication->model_count; m++) {
        const ModelOutcome *outcome = &replication->outcomes[m];
        json_t *estimates = json_array();
        for (size_t k = 0; k < outcome->count; k++)
            json_array_append_new(estimates, estimate_to_json(&outcome->estimates[k]));
        json_array_append_new(fits,
                              json_pack("{ss so sI so}", "status", outcome_status_names[outcome->status],
                                        "reason", settings_text(outcome->reason), "iterations",
                                        (json_int_t)outcome->iterations, "estimates", estimates));
    }
    return json_pack("{sI sf sf so}", "replication", (json_int_t)replication->number, "seconds",
                     replication->seconds, "sampling_seconds", replication->sampling_seconds, "fits", fits);
}

static bool estimate_from_json(GStringChunk *texts, json_t *list, Estimate *estimate)
{
    double *const numbers[] = {&estimate->truth, &estimate->mean,  &estimate->sd,
                               &estimate->lower, &estimate->upper, &estimate->rank};
    const char *name = json_string_value(json_array_get(list, 0));
    if (!name)
        return false;
    estimate->name = g_string_chunk_insert_const(texts, name);
    for (size_t k = 0; k < G_N_ELEMENTS(numbers); k++) {
        json_t *number = json_array_get(list, k + 1);
        if (!json_is_number(number) && !json_is_null(number))
            return false;
        *numbers[k] = json_is_null(number) ? NAN : json_number_value(number);
    }
    return !(estimate->rank < 0 || estimate->rank > RANKED_DRAWS);
}

static bool outcome_from_json(Arena *arena, GStringChunk *texts, json_t *json, ModelOutcome *outcome)
{
    const char *status = NULL, *reason = NULL;
    json_int_t iterations = 0;
    json_t *list = NULL;
    if (json_unpack(json, "{ss ss sI so}", "status", &status, "reason", &reason, "iterations", &iterations,
                    "estimates", &list) != 0)
        return false;
    Estimate *estimates = ARENA_NEW(arena, Estimate, json_array_size(list));
    *outcome = (ModelOutcome){.reason = g_string_chunk_insert_const(texts, reason),
                              .iterations = (uint64_t)iterations,
                              .estimates = estimates,
                              .count = json_array_size(list)};
    for (size_t k = 0; k < outcome->count; k++)
        if (!estimate_from_json(texts, json_array_get(list, k), &estimates[k]))
            return false;
    while (outcome_status_names[outcome->status] &&
           g_strcmp0(outcome_status_names[outcome->status], status) != 0)
        outcome->status++;
    return outcome_status_names[outcome->status] != NULL;
}

const Replication *replication_from_json(Arena *arena, GStringChunk *texts, json_t *json)
{
    Replication *replication = ARENA_NEW(arena, Replication, 1);
    json_int_t number = 0;
    json_t *fits = NULL;
    if (json_unpack(json, "{sI sF sF so}", "replication", &number, "seconds", &replication->seconds,
                    "sampling_seconds", &replication->sampling_seconds, "fits", &fits) != 0)
        return NULL;
    ModelOutcome *outcomes = ARENA_NEW(arena, ModelOutcome, json_array_size(fits));
    replication->number = (uint64_t)number;
    replication->outcomes = outcomes;
    replication->model_count = json_array_size(fits);
    for (size_t m = 0; m < replication->model_count; m++)
        if (!outcome_from_json(arena, texts, json_array_get(fits, m), &outcomes[m]))
            return NULL;
    return replication;
}
