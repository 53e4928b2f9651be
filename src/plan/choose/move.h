/* move.h: a plan as plain data: the moves of one sweep, in order.
 *
 * Each says what moves, what is integrated out meanwhile, in which coordinates, by which method, and why.
 * choose.h makes the list, check.h proves it valid, plan/emit gives it code and src/explain words. */
#pragma once

#include "plan/choose/conjugacy.h"
#include "runtime/math/sparse.h"
#include "runtime/update/forest.h"
#include "runtime/update/transform.h"

typedef enum {
    METHOD_CONJUGATE,
    METHOD_GAUSSIAN_PART,    /* an exact draw of a whole part */
    METHOD_OWN_DISTRIBUTION, /* for a node with no child */
    METHOD_ENUMERATION,
    METHOD_SLICE,
    METHOD_DISCRETE_SLICE,
    METHOD_PAIRWISE_SLICE,
    METHOD_RANDOM_WALK,    /* Metropolis, one scalar a lane */
    METHOD_PRIOR_AND_WALK, /* the same, after a proposal from a normal conditional prior */
    METHOD_ADAPTIVE_METROPOLIS,
    METHOD_NEWTON_METROPOLIS,
    METHOD_CENTRED_DRAW,
    METHOD_JUMP, /* between modes */
    METHOD_HAMILTONIAN,
    METHOD_FIELD, /* of all a Gaussian field's unknowns */
    METHOD_COUNT
} Method;

/* Why this method, and not a better or a plainer one. */
typedef enum {
    REASON_CONJUGATE,
    REASON_JOINTLY_NORMAL,
    REASON_NO_CHILDREN,
    REASON_FEW_VALUES,
    REASON_TWO_VALUES,
    REASON_MANY_VALUES,
    REASON_NOT_CONJUGATE,
    REASON_FIXED_TOTAL,
    REASON_CONSTRAINED,
    REASON_SHARED_CHILDREN,
    REASON_OWN_GROUP,     /* each enters one group of a Gaussian part */
    REASON_ENTERS_SPREAD, /* of a part's groups */
    REASON_ENTERS_MEAN,   /* of a part's factors */
    REASON_GOVERNS_EFFECTS,
    REASON_ADDED_TO_EFFECTS,
    REASON_PLACE, /* each says where a curve turns */
    REASON_PERIOD,
    REASON_CHOICE, /* each is discrete, and governs much */
    REASON_HIERARCHY,
    REASON_WHOLE_POPULATION,
    REASON_FIELD,
    REASON_GOVERNS_FIELD,
    REASON_SPREAD_AGAIN, /* of groups that have nonlinear unknowns */
} MoveReason;

typedef enum {
    COORDINATES_OWN,
    COORDINATES_UNCONSTRAINED,  /* as in transform.h */
    COORDINATES_NON_CENTRED,    /* those, with the followers' standardised values fixed */
    COORDINATES_CENTRED,        /* with each follower's sum with the owners fixed */
    COORDINATES_OF_FIELD,       /* unconstrained, with the followers' standard values as in field.h fixed */
    COORDINATES_PARTLY_CENTRED, /* as in hamiltonian.h, where the followers move too */
} Parameterisation;

/* How much of a Gaussian part is integrated out. Its values are then stale, until it is drawn. */
typedef enum { INTEGRATE_NOTHING, INTEGRATE_GROUPS, INTEGRATE_ALL } Integrated;

/* Groups whose members come from the same statements, so that one kernel serves them all. */
typedef struct {
    Owners groups;
    /* Of Slot *, by group: a continuous unknown that enters this group's factors and no other
     * group's, such as a subject's own nonlinear parameter; SLOT_NONE where a group has none. */
    GPtrArray *locals;
} GroupKind;

/* Unknowns that are jointly normal given all others: a population block, and groups that are independent
 * given that. */
typedef struct {
    GArray *population; /* of Slot */
    GArray *kinds;      /* of GroupKind */
    uint32_t group_count;
} GaussianPart;

/* Subjects whose effects come from the same statements. */
typedef struct {
    Owners effects;
    uint32_t linear; /* the first of each subject's, which are jointly normal in their normal factors */
    bool integrates; /* they have no others, so they are integrated out and then drawn again */
} CohortLayout;

/* Discrete unknowns that are summed out, as forest.h has them but for the tables' places. */
typedef struct {
    const Latent *latents;
    const LatentTree *trees;
    uint32_t latent_count, tree_count;
    Slots slots; /* of every copy */
} LatentLayout;

typedef struct {
    Owners owners;   /* none for METHOD_GAUSSIAN_PART */
    Slots moved;     /* the owners' slots with no gaps, or the part's */
    Slots followers; /* effects that change with one owner, as its coordinates need */
    bool auxiliary;  /* it only speeds the mixing of what other moves are enough for */
    /* 0, or 1 + a Hamiltonian or field move that does its work: once that is tuned, it is made only now and
     * then. */
    uint32_t relieved_by;
    bool repeats; /* it is in the inner rounds too, in which no part's groups are drawn */

    Integrated integrated;
    const uint32_t *parts; /* that are integrated out, or the one that is drawn */
    uint32_t part_count;
    uint32_t kind, local; /* with a group for each owner: their place in the part's GroupKinds */

    Parameterisation coordinates;
    const Transform *transforms; /* where one owner has several unconstrained coordinates */
    uint32_t transform_count;
    const double *design; /* COORDINATES_CENTRED: for each slot, what the followers lose as it gains 1 */

    Method method;
    double least; /* METHOD_ENUMERATION: its first whole number, and how many */
    uint32_t choices;
    bool over_relaxed; /* as in relax.h: a conjugate draw, or that of a part's population */
    /* METHOD_JUMP: the keys' coordinates and slots, which come before their neighbours' */
    uint32_t keys, key_slots;
    const Range *data_met; /* likewise, by transform of a key: the span of the data in its bends, or NaN */
    bool diagonal;         /* likewise: each neighbour is fitted by itself */
    const CohortLayout *cohorts; /* METHOD_HAMILTONIAN: the followers, by kind of subject */
    uint32_t cohort_count;
    LatentLayout summed; /* likewise */
    Slots censored;      /* likewise: in order, the values that it integrates out and then draws again */

    MoveReason reason;
    Conjugacy conjugacy; /* its proof, or what rules it out */
    Slots obstructed;    /* in a joint move, the first that are not conjugate */
} Move;

/* The unknowns of its pattern are the members, and then the links. */
typedef struct {
    Slots members; /* none if there is no field */
    NodeList links;
    const SparsePattern *pattern;
    uint32_t longest_in_pattern; /* a link with more terms is an update of the factor */
    uint32_t learning_period;    /* in sweeps */
} FieldLayout;

typedef struct {
    const Graph *graph;
    Move *moves;
    GaussianPart *parts;
    uint32_t count, part_count;
    FieldLayout field;
} MoveList;

/* The sets of values that unknowns have, as bits. */
enum { VALUES_REAL = 1, VALUES_WHOLE = 2, VALUES_LISTED = 4, VALUES_TIED = 8, VALUES_OF_TOTAL = 16 };

/* What a method can do. */
typedef struct {
    const char *name;
    unsigned values;    /* that it can move */
    Integrated deepest; /* that its target can be */
    bool side_by_side;
    bool exact; /* a draw from a full conditional, which is safe from any start */
} MethodTraits;

const MethodTraits *method_traits(Method method);

static inline bool covers_population(const Move *move)
{
    return move->reason == REASON_HIERARCHY || move->reason == REASON_WHOLE_POPULATION ||
           move->reason == REASON_FIELD;
}

/* Of the owners and their followers. */
Factors move_factors(FactorMarks *marks, Arena *arena, const Move *move);

static inline Owners part_population(const GaussianPart *part)
{
    return (Owners){(Slot *)part->population->data, 1, part->population->len};
}

static inline GroupKind *part_kind(const GaussianPart *part, uint32_t kind)
{
    return &g_array_index(part->kinds, GroupKind, kind);
}

/* The population block, then the groups. */
Slots part_slots(Arena *arena, const GaussianPart *part);

/* The part and the group whose unknowns a factor reads. Each is numbered from 1 in the list; 0 is none. */
typedef struct {
    uint32_t part, group;
} Membership;

/* By node. If two groups or two parts share a factor, *shared is set to a slot of one. */
const Membership *parts_memberships(Arena *arena, const MoveList *list, Slot *shared);

/* The factors that are left when so much of every part is integrated out. */
Factors factors_outside(Arena *arena, Factors factors, const Membership *memberships, Integrated integrated);
