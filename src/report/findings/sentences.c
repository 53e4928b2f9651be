#include "report/findings/findings.h"

#include "diag/text.h"

#include <math.h>
#include <string.h>

typedef struct {
    Arena *arena;
    const Findings *findings;
    GPtrArray *paragraphs;
    GString *text; /* of the paragraph in hand */
} Speaker;

G_GNUC_PRINTF(2, 3) static void say(Speaker *s, const char *format, ...)
{
    g_autofree char *sentence = FORMATTED(format);
    g_string_append_printf(s->text, "%s%s", s->text->len ? "\n" : "", sentence);
}

static void end_paragraph(Speaker *s)
{
    if (s->text->len > 0)
        g_ptr_array_add(s->paragraphs, arena_printf(s->arena, "%s", s->text->str));
    g_string_truncate(s->text, 0);
}

static const char *number(const Speaker *s, double x, double width)
{
    return table_cell_text(s->arena, (TableCell){.number = x, .step = width / 20});
}

static const char *time_of(const Speaker *s, const char *label, double x, double width)
{
    if (!s->findings->cohort->has_dates || label != s->findings->cohort->time_label)
        return number(s, x, width);
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc((gint64)(CLAMP(x, -7e5, 2.9e6) * 86400));
    return arena_adopt(s->arena, g_date_time_format(date, "%Y-%m-%d"), g_free);
}

/* "age 80.5", or "age - agedem = -2.1". */
static const char *at_time(const Speaker *s, const char *label, double x, double width)
{
    return arena_printf(s->arena, strpbrk(label, " (") ? "%s = %s" : "%s %s", label,
                        time_of(s, label, x, width));
}

/* Narrower if an end would otherwise round to 0, and so hide which side of it that is. */
static double width_of(const Finding *f)
{
    double width = f->upper - f->lower;
    return CLAMP(20 * fmin(fabs(f->lower), fabs(f->upper)), width / 100, width);
}

/* "2.3 higher (1.6 to 3.0)", or with no words "2.3 (1.6 to 3.0)". */
static const char *estimate_as(const Speaker *s, const Finding *f, const char *more, const char *less)
{
    double width = width_of(f), sign = less && f->mean < 0 ? -1 : 1;
    return arena_printf(s->arena, "%s%s%s (%s to %s)", number(s, sign * f->mean, width), less ? " " : "",
                        !less      ? ""
                        : sign < 0 ? less
                                   : more,
                        number(s, fmin(sign * f->lower, sign * f->upper), width),
                        number(s, fmax(sign * f->lower, sign * f->upper), width));
}

static const char *estimate(const Speaker *s, const Finding *f)
{
    /* The model may fix it, as it does the first slope of a curve that starts level. */
    return f->lower == f->upper ? number(s, f->mean, width_of(f)) : estimate_as(s, f, NULL, NULL);
}

static const char *percentage(const Speaker *s, const Finding *f)
{
    return arena_printf(s->arena, "%.0f%% (%.0f%% to %.0f%%)", 100 * f->mean, 100 * f->lower, 100 * f->upper);
}

static const char *name_of(const Speaker *s, const TimeSeries *series)
{
    return series->scale ? arena_printf(s->arena, "%s (%s scale)", series->label, series->scale)
                         : series->label;
}

static const Finding *get(const Speaker *s, FindingKind kind, const Finding *of)
{
    return findings_get(s->findings, kind, of->series, of->change, of->other,
                        of->covariate ? of->covariate->term : NULL);
}

static const char *per_time(const Speaker *s)
{
    return s->findings->cohort->has_dates
               ? "a day"
               : arena_printf(s->arena, "per unit of %s", s->findings->cohort->time_label);
}

static void say_no_change(Speaker *s, const Finding *change)
{
    const Finding *turn = get(s, FINDING_TURN, change), *jump = get(s, FINDING_JUMP, change);
    const char *when = change->series->changes->len > 1
                           ? arena_printf(s->arena, " at change point %u", change->change + 1)
                           : "";
    if (turn)
        say(s, "The mean slope of %s does not clearly change%s.", name_of(s, change->series), when);
    else
        say(s, "The %s of %s does not clearly change%s.", jump ? "mean" : "course",
            name_of(s, change->series), when);
}

/* The mean of separate modes may be a time at which the change surely is not. */
static const char *when(const Speaker *s, const char *label, const Finding *change)
{
    double width = change->upper - change->lower;
    if (change->modes.count == 0)
        return arena_printf(s->arena, "at %s (%s to %s)", at_time(s, label, change->mean, width),
                            time_of(s, label, change->lower, width), time_of(s, label, change->upper, width));
    GString *text = text_new(s->arena, "at one of separate times:");
    for (unsigned m = 0; m < change->modes.count; m++)
        g_string_append_printf(text, "%s near %s (probability %.2f)", m == 0 ? "" : " or",
                               at_time(s, label, change->modes.each[m].place, width),
                               change->modes.each[m].share);
    return text->str;
}

static void say_change(Speaker *s, const Finding *change)
{
    const char *name = name_of(s, change->series);
    say(s, "%s%s changes course %s%s.",
        change->series->gate && change->change == 0 ? "In those who change, " : "", name,
        change->change ? "again " : "", when(s, series_change(change->series, 0)->label, change));
    const Finding *turn = get(s, FINDING_TURN, change), *jump = get(s, FINDING_JUMP, change),
                  *curvature = get(s, FINDING_CURVATURE, change);
    const char *its =
        change->series->scale ? arena_printf(s->arena, "On the %s scale, its", change->series->scale) : "Its";
    if (turn)
        say(s, "%s slope goes from %s to %s %s, %s %s.", its,
            estimate(s, get(s, FINDING_SLOPE_BEFORE, change)),
            estimate(s, get(s, FINDING_SLOPE_AFTER, change)), per_time(s),
            turn->is_clear ? "a turn of" : "which is no clear turn:", estimate(s, turn));
    if (jump)
        say(s, "%s mean %s %s.", its,
            jump->is_clear ? "jumps there by" : "does not clearly jump there:", estimate(s, jump));
    if (curvature)
        say(s, "%s second derivative changes there by %s.", its, estimate(s, curvature));
    const Finding *spread = get(s, FINDING_SPREAD, change), *outside = get(s, FINDING_SHARE_OUTSIDE, change);
    if (spread && outside)
        say(s,
            "The subjects' own change points in %s have an sd of %s, and %s of them fall outside the "
            "subject's follow-up.",
            name, estimate(s, spread), percentage(s, outside));
}

static void say_effects(Speaker *s, const Finding *first)
{
    static const char *const parts[][3] = {{"level", "higher", "lower"},
                                           {"slope before the change", "higher", "lower"},
                                           {"slope after the change", "higher", "lower"},
                                           {"change point", "later", "earlier"}};
    bool shown = findings_show_change(s->findings, first->series, first->change);
    GPtrArray *clear = arena_pointers(s->arena), *unclear = arena_pointers(s->arena);
    for (FindingKind kind = FINDING_EFFECT_LEVEL;
         kind <= (shown ? FINDING_EFFECT_CHANGE : FINDING_EFFECT_LEVEL); kind++) {
        const Finding *f = get(s, kind, first);
        const char *const *words = parts[kind - FINDING_EFFECT_LEVEL];
        if (f && f->is_clear)
            g_ptr_array_add(clear, arena_printf(s->arena, "a %s that is %s", *words,
                                                estimate_as(s, f, words[1], words[2])));
        else if (f)
            g_ptr_array_add(unclear, kind == FINDING_EFFECT_CHANGE || kind == FINDING_EFFECT_LEVEL
                                         ? arena_printf(s->arena, "%s (%s to %s)", *words,
                                                        number(s, f->lower, width_of(f)),
                                                        number(s, f->upper, width_of(f)))
                                         : (char *)*words);
    }
    if (clear->len + unclear->len == 0)
        return;
    const Covariate *covariate = first->covariate;
    const char *what = strchr(covariate->term, ':')
                           ? arena_printf(s->arena, "For each unit of the interaction %s", covariate->term)
                       : covariate->contrast ? arena_printf(s->arena, "With %s", covariate->contrast)
                                             : arena_printf(s->arena, "For each unit of %s", covariate->term);
    say(s, "%s%s%s, %s%s has %s%s%s%s.", what, covariate->condition ? ", where " : "",
        covariate->condition ? covariate->condition : "", name_of(s, first->series),
        first->change ? arena_printf(s->arena, " at change %u", first->change + 1) : "",
        text_list(s->arena, clear, "and"), clear->len && unclear->len ? ", but " : "",
        unclear->len ? "no clear difference in its " : "", text_list(s->arena, unclear, "or"));
}

static void say_pair(Speaker *s, const Finding *lag)
{
    if (!findings_show_change(s->findings, lag->series, 0) ||
        !findings_show_change(s->findings, lag->other, 0))
        return;
    const char *own = name_of(s, lag->series), *other = name_of(s, lag->other);
    double first = get(s, FINDING_FIRST, lag)->mean;
    const char *chance = first < 0.005   ? "under 0.01"
                         : first > 0.995 ? "over 0.99"
                                         : arena_printf(s->arena, "%.2f", first);
    if (lag->is_clear)
        say(s, "On average %s changes %s than %s, in units of %s.", own,
            estimate_as(s, lag, "later", "earlier"), other,
            s->findings->cohort->has_dates ? "a day" : s->findings->cohort->time_label);
    else
        say(s,
            "It is not clear whether %s or %s changes first on average: the first's change less the second's "
            "is %s.",
            own, other, estimate(s, lag));
    say(s, "The probability that the mean change in %s comes first is %s.", own, chance);
    const Finding *share = get(s, FINDING_SHARE_FIRST, lag), *correlation = get(s, FINDING_CORRELATION, lag);
    if (share)
        say(s, "%s changes before %s in %s of subjects%s%s.", own, other, percentage(s, share),
            !correlation            ? ""
            : correlation->is_clear ? ", and their two change points have a correlation of "
                                    : ", and their two change points are not clearly correlated: ",
            correlation ? estimate(s, correlation) : "");
}

static void say_opening(Speaker *s)
{
    const Findings *findings = s->findings;
    const Cohort *cohort = findings->cohort;
    const char *terms = text_list(s->arena, findings->terms, "and");
    say(s, "%s, with %g%% intervals in brackets%s%s%s%s.",
        findings->run->inputs.model.prior_only ? "What the prior alone implies" : "Findings",
        100 * findings->level, cohort->subject_label ? ", for a typical subject" : "",
        *terms ? ", with " : "", terms,
        !*terms                    ? ""
        : findings->terms->len > 1 ? " at their means"
                                   : " at its mean");
    if (*terms)
        say(s, "A level is the first line's value at %s, the mean.",
            at_time(s, cohort->time_label, findings->mean_time, findings->time_sd));
    end_paragraph(s);
}

static void say_results(Speaker *s)
{
    const Finding *rows = (const Finding *)s->findings->rows->data;
    bool any = false;
    say_opening(s);
    for (const Finding *f = rows; f < rows + s->findings->rows->len; f++) {
        bool shown = f->kind == FINDING_CHANGE && findings_show_change(s->findings, f->series, f->change);
        if (f->kind == FINDING_CHANGE)
            (shown ? say_change : say_no_change)(s, f);
        else if (f->covariate && f[-1].covariate != f->covariate)
            say_effects(s, f);
        else if (f->kind == FINDING_LAG)
            say_pair(s, f);
        end_paragraph(s);
        any |= shown;
    }
    if (any)
        say(s, "All this assumes that there is a change. A smooth curve has a turn too, so fit one (`bcpc "
               "new --curve quadratic`) and `bcpc compare` the two.");
}

const char *const *findings_sentences(const Findings *findings)
{
    Arena *arena = findings->cohort->arena;
    Speaker s = {arena, findings, arena_pointers(arena), text_new(arena, NULL)};
    if (!findings->run->converged)
        say(&s, "The run has not converged, so it has no findings.");
    else if (findings->rows->len > 0)
        say_results(&s);
    end_paragraph(&s);
    for (guint k = 0; k < findings->skipped->len; k++)
        say(&s, "There are no findings on %s: its mean has parts that cannot be set for a typical subject.",
            ((const TimeSeries *)findings->skipped->pdata[k])->label);
    end_paragraph(&s);
    g_ptr_array_add(s.paragraphs, NULL);
    return (const char *const *)s.paragraphs->pdata;
}
