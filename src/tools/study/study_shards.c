/* Joins the shards of a study. */
#include "tools/study/study_folder.h"

#include <inttypes.h>

enum { NUMBERS_SHOWN = 20 };

static const char *difference_of(const StudyFolder *shard, const StudyFolder *other)
{
    const char *difference = study_difference(shard->part.identity, other->part.identity);
    if (difference)
        return difference;
    if (shard->part.replications != other->part.replications)
        return "--replications";
    return shard->part.shards != other->part.shards ? "number of shards" : NULL;
}

/* One of the majority, if there is one (Boyer and Moore's vote), so that the odd folder gets the blame. */
static const StudyFolder *typical_shard(StudyFolder *const *shards, size_t count)
{
    const StudyFolder *typical = shards[0];
    size_t lead = 1;
    for (size_t k = 1; k < count; k++) {
        if (lead == 0)
            typical = shards[k];
        lead = difference_of(shards[k], typical) ? lead - 1 : lead + 1;
    }
    return typical;
}

static void check_finished(StudyFolder *shard, Diags *diags)
{
    const GArray *pending = study_folder_pending(shard);
    if (pending->len > 0)
        diag_error(diags, SPAN_NONE,
                   "shard %" PRIu64 "/%" PRIu64
                   " in %s is unfinished, with %u of its replications to go: run its command again",
                   shard->part.shard, shard->part.shards, shard->path, pending->len);
}

static void report_missing(const StudyFolder *const *by_shard, uint64_t shards, Diags *diags)
{
    g_autoptr(GString) list = g_string_new(NULL);
    uint64_t missing = 0;
    for (uint64_t shard = 1; shard <= shards; shard++)
        if (!by_shard[shard] && missing++ < NUMBERS_SHOWN)
            g_string_append_printf(list, "%s%" PRIu64 "/%" PRIu64, missing > 1 ? ", " : "", shard, shards);
    if (missing > NUMBERS_SHOWN)
        g_string_append_printf(list, " and %" PRIu64 " more", missing - NUMBERS_SHOWN);
    if (missing > 0)
        diag_error(diags, SPAN_NONE, "%s %s %s missing", missing > 1 ? "shards" : "shard", list->str,
                   missing > 1 ? "are" : "is");
}

bool study_shards_complete(StudyFolder *const *shards, size_t count, Diags *diags)
{
    size_t errors = diags_error_count(diags);
    const StudyFolder *typical = typical_shard(shards, count);
    const StudyFolder **by_shard = ARENA_NEW(typical->arena, const StudyFolder *, typical->part.shards + 1);
    for (size_t k = 0; k < count; k++) {
        const StudyPart *part = &shards[k]->part;
        const char *difference = difference_of(shards[k], typical);
        if (difference) {
            diag_error(diags, SPAN_NONE, "%s is from another study than %s: its %s differs", shards[k]->path,
                       typical->path, difference);
        } else if (by_shard[part->shard]) {
            diag_error(diags, SPAN_NONE, "shard %" PRIu64 "/%" PRIu64 " is repeated: it is both %s and %s",
                       part->shard, part->shards, by_shard[part->shard]->path, shards[k]->path);
        } else {
            by_shard[part->shard] = shards[k];
            check_finished(shards[k], diags);
        }
    }
    report_missing(by_shard, typical->part.shards, diags);
    return diags_error_count(diags) == errors;
}

bool study_shards_merge(StudyFolder *whole, StudyFolder *const *shards, size_t count, Diags *diags)
{
    for (size_t k = 0; k < count; k++) {
        const StudyPart *part = &shards[k]->part;
        for (uint64_t number = part->shard; number <= part->replications; number += part->shards)
            if (!whole->by_number[number] && !study_folder_add(whole, shards[k]->by_number[number], diags))
                return false;
    }
    return true;
}
