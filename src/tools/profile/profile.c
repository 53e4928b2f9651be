#include "tools/profile/profile.h"

#include "tools/profile/nuisance.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <string.h>

enum { FRESH_POINTS = 5, GOLDEN_CUTS = 18, BISECTIONS = 12 };

static const double LEAST_IMPROVEMENT = 1e-4;

typedef struct {
    ProfilePoint at;
    double *point; /* where the other parameters are at their best */
} Maximum;

typedef struct {
    Arena *arena;
    Nuisance *nuisance;
    size_t width;
    GArray *maxima; /* the grid's; then the refined peaks are put among them */
} Tracer;

static Maximum *maximum_at(const Tracer *tracer, size_t k)
{
    return &g_array_index(tracer->maxima, Maximum, k);
}

static Maximum new_maximum(const Tracer *tracer, double value)
{
    return (Maximum){{value, -INFINITY}, ARENA_NEW(tracer->arena, double, tracer->width)};
}

/* Returns whether the start led to a clearly higher maximum. */
static bool climb(const Tracer *tracer, Maximum *maximum, const double *start)
{
    g_autofree double *point = g_new(double, tracer->width + 1);
    memcpy(point, start, tracer->width * sizeof *point);
    double before = maximum->at.loglik,
           height = maximise(nuisance_problem(tracer->nuisance, maximum->at.value), point);
    if (height > before) {
        maximum->at.loglik = height;
        memcpy(maximum->point, point, tracer->width * sizeof *point);
    }
    return height > before + LEAST_IMPROVEMENT;
}

/* Carries a maximum to the neighbouring values for as long as it improves on theirs. */
static void spread(const Tracer *tracer, size_t from)
{
    for (size_t k = from; k + 1 < tracer->maxima->len && isfinite(maximum_at(tracer, k)->at.loglik) &&
                          climb(tracer, maximum_at(tracer, k + 1), maximum_at(tracer, k)->point);)
        k++;
    for (size_t k = from; k > 0 && isfinite(maximum_at(tracer, k)->at.loglik) &&
                          climb(tracer, maximum_at(tracer, k - 1), maximum_at(tracer, k)->point);)
        k--;
}

static void start_afresh(const Tracer *tracer, size_t k, size_t most)
{
    size_t count = 0;
    const double *starts = nuisance_starts(tracer->nuisance, &count);
    bool improved = false;
    for (size_t s = 0; s < MIN(count, most); s++)
        improved |= climb(tracer, maximum_at(tracer, k), starts + s * tracer->width);
    if (improved)
        spread(tracer, k);
}

static size_t highest(const Tracer *tracer)
{
    size_t best = 0;
    for (size_t k = 0; k < tracer->maxima->len; k++)
        best = maximum_at(tracer, k)->at.loglik > maximum_at(tracer, best)->at.loglik ? k : best;
    return best;
}

static void trace_grid(const Tracer *tracer)
{
    size_t count = tracer->maxima->len, fresh = MIN(count, FRESH_POINTS);
    for (size_t k = 0; k < fresh; k++)
        start_afresh(tracer, (2 * k + 1) * count / (2 * fresh), SIZE_MAX);
    for (size_t k = 0; k < count; k++)
        if (maximum_at(tracer, k)->at.loglik == -INFINITY)
            start_afresh(tracer, k, 1);
    start_afresh(tracer, highest(tracer), SIZE_MAX);
    /* Each value has been reached from one side; the other may lead higher. */
    for (size_t k = 0; k < count; k++)
        spread(tracer, k);
}

static Maximum maximum_between(const Tracer *tracer, double value, const Maximum *near)
{
    Maximum maximum = new_maximum(tracer, value);
    climb(tracer, &maximum, near->point);
    return maximum;
}

/* A golden section search, which needs no smoothness. */
static Maximum refine_peak(const Tracer *tracer, size_t k)
{
    const double cut = 0.3819660112501051;
    Maximum best = *maximum_at(tracer, k);
    double low = maximum_at(tracer, k - (k > 0))->at.value;
    double high = maximum_at(tracer, k + (k + 1 < tracer->maxima->len))->at.value;
    for (unsigned round = 0; round < GOLDEN_CUTS; round++) {
        double x = best.at.value, far = high - x > x - low ? high : low;
        Maximum trial = maximum_between(tracer, x + cut * (far - x), &best);
        bool better = trial.at.loglik > best.at.loglik && isfinite(trial.at.loglik);
        *((far > x) == better ? &low : &high) = better ? x : trial.at.value;
        best = better ? trial : best;
    }
    return best;
}

static int by_height(gconstpointer left, gconstpointer right)
{
    double a = ((const ProfilePoint *)left)->loglik, b = ((const ProfilePoint *)right)->loglik;
    return (a < b) - (a > b);
}

static int by_value(gconstpointer left, gconstpointer right)
{
    double a = ((const Maximum *)left)->at.value, b = ((const Maximum *)right)->at.value;
    return (a > b) - (a < b);
}

/* Refines each local maximum that might reach the interval. */
static void find_peaks(const Tracer *tracer, GArray *peaks, double drop)
{
    GArray *refined = arena_list(tracer->arena, sizeof(Maximum));
    size_t count = tracer->maxima->len;
    double top = maximum_at(tracer, highest(tracer))->at.loglik;
    for (size_t k = 0; k < count; k++) {
        double height = maximum_at(tracer, k)->at.loglik;
        double before = k > 0 ? maximum_at(tracer, k - 1)->at.loglik : -INFINITY;
        double after = k + 1 < count ? maximum_at(tracer, k + 1)->at.loglik : -INFINITY;
        bool is_peak = k == highest(tracer) || (height > before + LEAST_IMPROVEMENT && height >= after);
        if (!is_peak || height + (height - fmin(before, after)) < top - drop)
            continue;
        Maximum peak =
            nuisance_profiles_count(tracer->nuisance) ? *maximum_at(tracer, k) : refine_peak(tracer, k);
        g_array_append_val(peaks, peak.at);
        g_array_append_val(refined, peak);
    }
    g_array_sort(g_array_append_vals(tracer->maxima, refined->data, refined->len), by_value);
    g_array_sort(peaks, by_height);
}

static double find_crossing(const Tracer *tracer, Maximum inside, double outside, double cutoff)
{
    if (nuisance_profiles_count(tracer->nuisance))
        return inside.at.value;
    for (unsigned round = 0; round < BISECTIONS; round++) {
        Maximum middle = maximum_between(tracer, (inside.at.value + outside) / 2, &inside);
        if (middle.at.loglik >= cutoff)
            inside = middle;
        else
            outside = middle.at.value;
    }
    return (inside.at.value + outside) / 2;
}

static void find_intervals(const Tracer *tracer, double cutoff, GArray *intervals)
{
    const Maximum *first = maximum_at(tracer, 0), *last = maximum_at(tracer, tracer->maxima->len - 1);
    for (const Maximum *low = first, *high = NULL; low <= last; low = high + 1) {
        high = low;
        if (!(low->at.loglik >= cutoff))
            continue;
        while (high < last && high[1].at.loglik >= cutoff)
            high++;
        ProfileInterval interval = {
            low == first ? low->at.value : find_crossing(tracer, *low, low[-1].at.value, cutoff),
            high == last ? high->at.value : find_crossing(tracer, *high, high[1].at.value, cutoff),
            low == first, high == last};
        g_array_append_val(intervals, interval);
    }
}

static void conclude(Arena *arena, const Tracer *tracer, Profile *profile)
{
    ProfilePoint *points = ARENA_NEW(arena, ProfilePoint, tracer->maxima->len);
    for (; profile->count < tracer->maxima->len; profile->count++) {
        ProfilePoint at = maximum_at(tracer, profile->count)->at;
        points[profile->count] = (ProfilePoint){at.value, isfinite(at.loglik) ? at.loglik : NAN};
    }
    profile->points = points;
    GArray *peaks = arena_list(arena, sizeof(ProfilePoint)),
           *intervals = arena_list(arena, sizeof(ProfileInterval));
    double drop = gsl_cdf_chisq_Pinv(profile->level, 1) / 2;
    find_peaks(tracer, peaks, drop);
    profile->peaks = (const ProfilePoint *)(const void *)peaks->data;
    profile->cutoff = profile->peaks->loglik - drop;
    while (profile->peak_count < peaks->len && profile->peaks[profile->peak_count].loglik >= profile->cutoff)
        profile->peak_count++;
    find_intervals(tracer, profile->cutoff, intervals);
    profile->intervals = (const ProfileInterval *)(const void *)intervals->data;
    profile->interval_count = intervals->len;
}

static bool trace(Tracer *tracer, const ProfileOptions *options, Diags *diags)
{
    if (nuisance_profiles_count(tracer->nuisance) &&
        (options->from != floor(options->from) || options->step != floor(options->step))) {
        diag_error(diags, SPAN_NONE, "%s is discrete, so --from and --step must be whole numbers",
                   options->over);
        return false;
    }
    tracer->width = nuisance_problem(tracer->nuisance, options->from).width;
    size_t count = 1 + (size_t)((options->to - options->from) / options->step + 1e-9);
    for (size_t k = 0; k < count; k++) {
        double value = options->from + (double)k * options->step;
        Maximum maximum = new_maximum(tracer, fabs(value) < 1e-9 * options->step ? 0 : value);
        g_array_append_val(tracer->maxima, maximum);
    }
    trace_grid(tracer);
    ProfilePoint top = maximum_at(tracer, highest(tracer))->at;
    if (top.loglik == INFINITY)
        diag_error(diags, SPAN_NONE,
                   "the likelihood has no maximum at %s = %g: it goes on rising, as when a "
                   "variance can shrink to 0 about data that are fitted exactly",
                   options->over, top.value);
    else if (top.loglik == -INFINITY)
        diag_error(diags, SPAN_NONE, "the likelihood is 0 or undefined for every %s from %g to %g",
                   options->over, options->from, options->to);
    return isfinite(top.loglik);
}

Profile *profile_compute(Arena *arena, const Model *model, const ProfileOptions *options, Diags *diags)
{
    Arena *scratch = arena_new();
    Profile *profile = ARENA_NEW(arena, Profile, 1);
    profile->level = options->level;
    Tracer tracer = {.arena = scratch,
                     .nuisance = nuisance_new(scratch, arena, model, options, profile, diags),
                     .maxima = arena_list(scratch, sizeof(Maximum))};
    bool traced = tracer.nuisance && trace(&tracer, options, diags);
    if (traced)
        conclude(arena, &tracer, profile);
    arena_free(scratch);
    return traced ? profile : NULL;
}
