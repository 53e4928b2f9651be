/* The kernels of a Hamiltonian move for subjects of one kind, in the coordinates of hamiltonian.h. */
#include "plan/emit/subject.h"
#include "runtime/math/linalg.h"
#include "runtime/math/linalg_forms.h"

/* An effect whose spread is less than this share of its size would lose its standard value to rounding. */
static const double LEAST_RELATIVE_SPREAD = 1e-10;

typedef struct {
    GradientWriter *writer;
    Frame *frame;
    Subject subject;
    Cohort cohort;
    Expr centre[MOST_EFFECTS], spread[MOST_EFFECTS];
    Normal normal; /* that the coordinates would have, about the centre */
} CohortWriter;

static Slot reserve_columns(const CohortWriter *c, size_t count, double value)
{
    return kernel_set_reserve(c->frame->set, count * c->cohort.stride, value);
}

static Expr column(const CohortWriter *c, Slot first, size_t k)
{
    return frame_state(c->frame, first + (Slot)k * c->cohort.stride);
}

static void store(const CohortWriter *c, Slot first, size_t k, Expr value)
{
    frame_store(c->frame, first + (Slot)k * c->cohort.stride, value);
}

static const Kernel *finish(const CohortWriter *c, double runs)
{
    c->frame->set->runs = runs;
    return frame_finish(c->frame);
}

static Site reserve_site(const CohortWriter *c, unsigned members, Slots shifts)
{
    size_t n = (size_t)__builtin_popcount(members);
    Site site = {.lanes = c->cohort.lanes,
                 .stride = c->cohort.stride,
                 .size = (uint32_t)n,
                 .shifts = {arena_copy(c->writer->emitter->arena, shifts.slots, shifts.count, sizeof(Slot)),
                            shifts.count},
                 .has_prior = (members & ~c->subject.with_priors) == 0};
    site.origins = kernel_set_reserve(c->frame->set, 2 * (size_t)shifts.count + 1, 0);
    site.centre = reserve_columns(c, n, 0);
    site.spread = reserve_columns(c, n, 1);
    site.pull = reserve_columns(c, n, 0);
    site.precision = reserve_columns(c, linalg_packed(n), 0);
    site.cross = reserve_columns(c, n * shifts.count, 0);
    site.sums = reserve_columns(c, site_sum(&site, site_seen_count(&site), 0), 0);
    return site;
}

static void write_sums(const CohortWriter *c, const Site *site, Expr *seen)
{
    ExprPool *pool = c->frame->pool;
    for (size_t j = 0; j < site_seen_count(site); j++) {
        Expr first = SELECT(frame_slot(c->frame, site_count_slot(site)),
                            column(c, site->sums, site_sum(site, j, SITE_FIRST)), seen[j]);
        store(c, site->sums, site_sum(site, j, SITE_FIRST), first);
        seen[j] = SUB(seen[j], first);
        for (size_t which = SITE_SUM; which <= SITE_PRODUCTS + MIN(j, site->size - 1); which++) {
            Expr term = which == SITE_SUM ? seen[j] : MUL(seen[j], seen[which - SITE_PRODUCTS]);
            store(c, site->sums, site_sum(site, j, which),
                  ADD(column(c, site->sums, site_sum(site, j, which)), term));
        }
    }
}

/* Adds to the observing kernel's outputs, and to the normal. An integral has made its own shifts. */
static Site write_site(CohortWriter *c, unsigned members)
{
    ExprPool *pool = c->frame->pool;
    LaneSlopes slopes = subject_likelihood(&c->subject, members);
    uint32_t shifts = c->subject.linear ? 0 : MIN(slopes.slots->len, SITE_MOST_SHIFTS), effects[MOST_EFFECTS];
    Site site = reserve_site(c, members, (Slots){list_items(slopes.slots), shifts});
    size_t n = site.size;
    Expr *seen = ARENA_NEW(c->frame->arena, Expr, site_seen_count(&site));
    for (uint32_t j = 0, left = members; j < n; j++, left &= left - 1) {
        uint32_t e = effects[j] = (uint32_t)__builtin_ctz(left);
        seen[j] = c->subject.now[e];
        seen[n + j] = slopes.own[e];
        c->centre[e] = column(c, site.centre, j);
        c->spread[e] = column(c, site.spread, j);
        c->normal.pull[e] = column(c, site.pull, j);
        for (uint32_t s = 0; s < shifts; s++) {
            Expr shift =
                SUB(frame_slot(c->frame, site.shifts.slots[s]), frame_slot(c->frame, site.origins + s));
            c->normal.pull[e] = ADD(c->normal.pull[e], MUL(column(c, site.cross, s * n + j), shift));
        }
        for (uint32_t k = 0; k <= j; k++)
            c->normal.precision[linalg_packed(e) + effects[k]] =
                column(c, site.precision, linalg_packed(j) + k);
    }
    for (uint32_t s = 0; s < shifts; s++)
        seen[2 * n + s] = list_at(slopes.slopes, s);
    write_sums(c, &site, seen);
    return site;
}

static void write_sites(CohortWriter *c)
{
    for (size_t k = 0; k < linalg_packed(c->cohort.width); k++)
        c->normal.precision[k] = expr_const(c->frame->pool, 0);
    Site *sites = ARENA_NEW(c->writer->emitter->arena, Site, c->cohort.width);
    for (uint32_t k = 0; k < c->cohort.width && c->subject.sites[k]; k++)
        sites[c->cohort.site_count++] = write_site(c, c->subject.sites[k]);
    c->cohort.sites = sites;
    c->cohort.observe = finish(c, RUNS_WHILE_TUNING);
}

static Expr factor_at(const Normal *normal, size_t row, size_t column)
{
    return normal->precision[linalg_packed(row) + column];
}

/* The precision becomes its factor L, as from form_cholesky, and the pull inverse(L) times itself. */
static void factorise(ExprPool *pool, Normal *normal, uint32_t n)
{
    form_cholesky(pool, normal->precision, n);
    for (uint32_t j = 0; j < n; j++) {
        for (uint32_t k = 0; k < j; k++)
            normal->pull[j] = SUB(normal->pull[j], MUL(factor_at(normal, j, k), normal->pull[k]));
        normal->pull[j] = MUL(normal->pull[j], factor_at(normal, j, j));
    }
}

/* Between standard values and offsets from the point that a factorised normal is about. */
static Expr standard_of(ExprPool *pool, const Normal *normal, uint32_t n, const Expr *offsets, uint32_t j)
{
    Expr z = SUB(DIV(offsets[j], factor_at(normal, j, j)), normal->pull[j]);
    for (uint32_t k = j + 1; k < n; k++)
        z = ADD(z, MUL(factor_at(normal, k, j), offsets[k]));
    return z;
}

static void offsets_of(ExprPool *pool, const Normal *normal, uint32_t n, const Expr *z, Expr *offsets)
{
    for (uint32_t j = n; j-- > 0;) {
        offsets[j] = ADD(normal->pull[j], z[j]);
        for (uint32_t k = j + 1; k < n; k++)
            offsets[j] = SUB(offsets[j], MUL(factor_at(normal, k, j), offsets[k]));
        offsets[j] = MUL(offsets[j], factor_at(normal, j, j));
    }
}

/* The priors are added up apart from the sites, so that lanes can share their sums. */
static void write_normal(CohortWriter *c)
{
    ExprPool *pool = c->frame->pool;
    Normal prior = subject_prior(&c->subject, c->centre);
    for (size_t k = 0; k < linalg_packed(c->cohort.width); k++)
        c->normal.precision[k] = ADD(c->normal.precision[k], prior.precision[k]);
    for (size_t k = 0; k < c->cohort.width; k++)
        c->normal.pull[k] = ADD(c->normal.pull[k], prior.pull[k]);
    factorise(pool, &c->normal, c->cohort.width);
}

static const Kernel *write_entry(const CohortWriter *c)
{
    ExprPool *pool = c->frame->pool;
    Expr offsets[MOST_EFFECTS], squares = NUM(0);
    for (uint32_t j = 0; j < c->cohort.width; j++)
        offsets[j] = SUB(c->subject.now[j], c->centre[j]);
    for (uint32_t j = 0; j < c->cohort.width; j++) {
        Expr momentum = frame_normal(c->frame);
        store(c, c->cohort.standard, j, standard_of(pool, &c->normal, c->cohort.width, offsets, j));
        store(c, c->cohort.momentum, j, MUL(momentum, frame_slot(c->frame, c->writer->spec->narrowing)));
        squares = ADD(squares, SQUARE(momentum));
    }
    frame_total(c->frame, 0, HALF(squares));
    return finish(c, 1);
}

/* One leapfrog step, from the middle of one kick to the middle of the next. */
static void write_step(const CohortWriter *c)
{
    ExprPool *pool = c->frame->pool;
    const Cohort *cohort = &c->cohort;
    const Hamiltonian *spec = c->writer->spec;
    Expr z[MOST_EFFECTS], free[MOST_EFFECTS], diagonal[MOST_EFFECTS], strides[MOST_EFFECTS], squares = NUM(0);
    for (uint32_t j = 0; j < cohort->width; j++)
        z[j] = ADD(column(c, c->cohort.standard, j),
                   MUL(frame_slot(c->frame, spec->drift),
                       MUL(column(c, cohort->scale, j), column(c, cohort->momentum, j))));
    offsets_of(pool, &c->normal, cohort->width, z, free);
    for (uint32_t j = 0; j < cohort->width; j++) {
        free[j] = ADD(c->centre[j], free[j]);
        diagonal[j] = factor_at(&c->normal, j, j);
        strides[j] = MUL(frame_slot(c->frame, spec->softness), c->spread[j]);
    }
    SubjectPoint point = subject_at(&c->subject, free);
    Expr density = ADD(point.density, form_log_product(pool, diagonal, cohort->width));
    for (uint32_t j = 0; j < cohort->width; j++) {
        Expr size = expr_binary(pool, OP_MAX, expr_unary(pool, OP_ABS, free[j]),
                                expr_unary(pool, OP_ABS, c->centre[j]));
        density = SELECT(LT(MUL(NUM(LEAST_RELATIVE_SPREAD), size), diagonal[j]), density, NUM(NAN));
    }
    LaneSlopes slopes =
        gradient_in_lanes(c->writer, c->frame, density,
                          (LaneOwn){z, cohort->width, free, strides, point.peak, point.peak_count, false});
    for (uint32_t j = 0; j < cohort->width; j++) {
        Expr momentum =
            ADD(column(c, cohort->momentum, j),
                MUL(frame_slot(c->frame, spec->kick), MUL(column(c, cohort->scale, j), slopes.own[j])));
        store(c, c->cohort.standard, j, z[j]);
        store(c, cohort->free, j, point.placed[j]);
        store(c, cohort->momentum, j, momentum);
        squares = ADD(squares, SQUARE(momentum));
    }
    frame_total(c->frame, STEP_ENERGY, HALF(squares));
    gradient_add_kernel(c->writer, c->frame, &slopes);
}

/* Metropolis from the nonlinear effects' prior, with the standard values fixed. */
static const Kernel *write_hop(const CohortWriter *c)
{
    ExprPool *pool = c->frame->pool;
    const Subject *subject = &c->subject;
    uint32_t n = c->cohort.width;
    Expr zeros[MOST_EFFECTS], z[MOST_EFFECTS] = {0}, proposal[MOST_EFFECTS], log_ratio = NUM(0);
    for (uint32_t j = 0; j < n; j++)
        zeros[j] = NUM(0);
    Normal prior = subject_prior(subject, zeros);
    factorise(pool, &prior, n);
    for (uint32_t j = 0; j < n; j++) {
        Expr now = standard_of(pool, &prior, n, subject->now, j);
        z[j] = j < subject->standard ? now : frame_normal(c->frame);
        log_ratio = j < subject->standard ? log_ratio : ADD(log_ratio, HALF(SUB(SQUARE(z[j]), SQUARE(now))));
    }
    offsets_of(pool, &prior, n, z, proposal);
    SubjectPoint from = subject_at(subject, subject->now), to = subject_at(subject, proposal);
    Expr accepted = LT(LOG(frame_uniform(c->frame)), ADD(SUB(to.density, from.density), log_ratio));
    for (uint32_t j = 0; j < n; j++)
        frame_scatter(c->frame, subject_effects(c->frame->arena, subject->moved, j, 1).slots,
                      SELECT(accepted, to.placed[j], subject->held[j]));
    return finish(c, RUNS_ALONG_PATHS);
}

Cohort cohort_write(GradientWriter *writer, const CohortLayout *layout, bool *taken)
{
    g_autoptr(Frame) frame = frame_new(writer->emitter->kernels, layout->effects.count);
    frame->set->runs = 1;
    CohortWriter c = {.writer = writer, .frame = frame, .subject = subject_new(writer, frame, layout, taken)};
    uint32_t width = c.subject.moved.width;
    c.cohort = (Cohort){.slots = c.subject.moved.slots,
                        .ranges = c.subject.ranges,
                        .lanes = frame->lanes,
                        .stride = frame->blocks * LANES,
                        .width = width,
                        .draw = c.subject.draw};
    c.cohort.free = reserve_columns(&c, width, 0);
    c.cohort.momentum = reserve_columns(&c, width, 0);
    c.cohort.scale = reserve_columns(&c, width, 1);
    c.cohort.squares = reserve_columns(&c, width, 0);
    c.cohort.standard = reserve_columns(&c, width, 0);
    write_sites(&c);
    write_normal(&c);
    c.cohort.enter = write_entry(&c);
    write_step(&c);
    if (c.subject.standard > 0 && c.subject.standard < width && c.subject.with_priors == (1U << width) - 1)
        c.cohort.hop = write_hop(&c);
    return c.cohort;
}
