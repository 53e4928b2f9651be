#include "plan/choose/check.h"
#include "tests/support/sampling.h"

#include <criterion/criterion.h>
#include <string.h>

/* Each test spoils a list that the planner made, in one way. */

#define VISITS                                                                                               \
    "for (i in 1:8) { for (j in 1:3) { y[i, j] ~ dnorm(MEAN, tau) }; a[i] ~ dnorm(m, t) }; m ~ dnorm(0, "    \
    "1); tau ~ dgamma(2, 2); t ~ dgamma(2, 2); "

/* Its moves: k with the groups integrated out; t likewise; a and m; tau; t. */
static const char *const BENDS = "max(j - k[i], 0) + a[i]", *const BENDS_PRIOR =
                                                                "for (i in 1:8) { k[i] ~ dnorm(2, 1) }";
/* Its moves: t with the groups integrated out; r with m too; a and m; tau; t. */
static const char *const DECAY = "a[i] * exp(-r * j)", *const DECAY_PRIOR = "r ~ dunif(0, 1)";

static MoveList chosen(const char *model, const char *data, unsigned without)
{
    MoveList list =
        *test_plan(problem_graph((Problem){.model = model, .data = data, .simulated = data ? NULL : "y"}),
                   without)
             ->list;
    list.moves = arena_copy(test_arena(), list.moves, list.count, sizeof(Move));
    cr_assert_eq(check_moves(&list).rule, RULES_KEPT);
    return list;
}

static MoveList visits(const char *mean, const char *prior)
{
    g_autoptr(GString) model = g_string_new(VISITS);
    g_string_replace(model, "MEAN", mean, 1);
    return chosen(arena_printf(test_arena(), "%s%s", model->str, prior), NULL, WITHOUT_JUMPS);
}

static Move *first_to_move(const MoveList *list, const char *name)
{
    for (uint32_t m = 0; m < list->count; m++)
        for (uint32_t k = 0; k < list->moves[m].moved.count; k++)
            if (list->moves[m].moved.slots[k] == test_slot(list->graph, name))
                return &list->moves[m];
    cr_assert_fail("nothing moves %s", name);
    return NULL;
}

static void set_owners(const MoveList *list, Move *move, uint32_t width, const char *names)
{
    g_auto(GStrv) each = g_strsplit(names, " ", -1);
    uint32_t count = g_strv_length(each);
    move->owners = (Owners){ARENA_NEW(test_arena(), Slot, count), count / width, width};
    for (uint32_t k = 0; k < count; k++)
        move->owners.slots[k] = test_slot(list->graph, each[k]);
    move->moved = owners_slots(move->owners);
}

static void swap(Move *a, Move *b)
{
    Move kept = *a;
    *a = *b;
    *b = kept;
}

/* `start` is how the name of the slot that is blamed begins. */
static void expect_broken(const MoveList *list, PlanRule rule, const char *start)
{
    BrokenRule broken = check_moves(list);
    cr_assert_eq(broken.rule, rule, "rule %d was broken, not %d", broken.rule, rule);
    const char *name = graph_slot_name(list->graph, test_arena(), broken.slot);
    cr_expect(g_str_has_prefix(name, start), "%s was blamed", name);
}

Test(plan_check, only_live_unknowns_move)
{
    MoveList list = chosen("u ~ dgamma(1, 1); y ~ dpois(u); later ~ dgamma(u, 1)", "y <- 2", 0);
    set_owners(&list, list.moves, 1, "y");
    expect_broken(&list, RULE_ONLY_UNKNOWNS, "y");
    set_owners(&list, list.moves, 1, "later");
    expect_broken(&list, RULE_ONLY_UNKNOWNS, "later");
}

Test(plan_check, a_move_has_each_slot_once)
{
    MoveList list = visits(DECAY, DECAY_PRIOR);
    set_owners(&list, first_to_move(&list, "r"), 2, "r r");
    expect_broken(&list, RULE_MOVED_ONCE, "r");
}

Test(plan_check, every_unknown_moves)
{
    MoveList list = visits(BENDS, BENDS_PRIOR);
    Move *move = first_to_move(&list, "tau");
    move->auxiliary = true;
    expect_broken(&list, RULE_ALL_MOVE, "tau");
    *move = list.moves[--list.count];
    expect_broken(&list, RULE_ALL_MOVE, "tau");
}

Test(plan_check, an_unknown_with_one_value_need_not_move)
{
    cr_expect_eq(chosen("a ~ dpois(1); y ~ dsum(a, 2)", "y <- 3", 0).count, 0);
    cr_expect_eq(chosen("p[1:2] ~ ddirch(c(1, 0)); y ~ dnorm(p[1], 1)", "y <- 3", 0).count, 0);
}

Test(plan_check, the_method_suits_the_values)
{
    MoveList list = chosen("z ~ dbin(0.5, 4); y ~ dnorm(z, 1)", "y <- 2", 0);
    list.moves->method = METHOD_SLICE;
    expect_broken(&list, RULE_METHOD_SUITS, "z");
    list.moves->method = METHOD_OWN_DISTRIBUTION;
    expect_broken(&list, RULE_METHOD_SUITS, "z");

    list = chosen("a ~ dnorm(0, 1); b ~ dnorm(0, 1); y ~ dsum(a, b)", "y <- 2", 0);
    list.moves->method = METHOD_ADAPTIVE_METROPOLIS;
    expect_broken(&list, RULE_METHOD_SUITS, "a");
}

Test(plan_check, the_method_suits_the_target)
{
    MoveList list = visits(DECAY, DECAY_PRIOR);
    first_to_move(&list, "r")->method = METHOD_SLICE;
    expect_broken(&list, RULE_METHOD_SUITS, "r");
}

Test(plan_check, what_is_tied_moves_together)
{
    MoveList list = chosen("p[1:3] ~ ddirch(c(1, 1, 1)); y ~ dcat(p)", "y <- 2", 0);
    set_owners(&list, list.moves, 2, "p[1] p[2]");
    expect_broken(&list, RULE_TIES_KEPT, "p[1]");

    list = chosen("for (i in 1:3) { k[i] ~ dpois(1) }; y ~ dsum(k[1], k[2], k[3])", "y <- 4", 0);
    set_owners(&list, list.moves, 2, "k[2] k[3]");
    expect_broken(&list, RULE_TIES_KEPT, "k[2]");
}

Test(plan_check, owners_side_by_side_share_no_factor)
{
    MoveList list = chosen("a ~ dgamma(1, 1); b ~ dgamma(1, 1); y ~ dpois(a * b)", "y <- 2", 0);
    set_owners(&list, list.moves, 1, "a b");
    expect_broken(&list, RULE_OWNERS_APART, "b");
}

Test(plan_check, nor_one_that_they_reach_through_a_stored_node)
{
    MoveList list = chosen("for (i in 1:2) { u[i] ~ dgamma(1, 1) }; s[1:2] <- sort(u); y ~ dpois(s[1])",
                           "y <- 2", WITHOUT_BLOCKS);
    set_owners(&list, list.moves, 1, "u[1] u[2]");
    expect_broken(&list, RULE_OWNERS_APART, "u[2]");
}

/* k[1,1] and k[1,2] enter different visits, so they are independent only given a[1]. */
Test(plan_check, nor_a_group_that_is_integrated_out)
{
    MoveList list =
        visits("a[i] + exp(k[i, j])", "for (i in 1:8) { for (j in 1:3) { k[i, j] ~ dnorm(0, 1) } }");
    cr_assert_eq(list.moves->integrated, INTEGRATE_GROUPS);
    set_owners(&list, list.moves, 1, "k[1,1] k[1,2]");
    expect_broken(&list, RULE_OWNERS_APART, "k[1,2]");
}

Test(plan_check, groups_share_no_factor)
{
    MoveList list = visits("a[i] + b[i] * j", "for (i in 1:8) { b[i] ~ dnorm(0, 1) }");
    Owners *groups = &part_kind(list.parts, 0)->groups;
    cr_assert_eq(groups->width, 2);
    *groups = (Owners){groups->slots, list.parts->group_count = 2 * groups->count, 1};
    expect_broken(&list, RULE_GROUPS_APART, "");
}

Test(plan_check, a_part_has_only_normal_factors)
{
    MoveList list = visits(BENDS, BENDS_PRIOR);
    g_array_append_vals(list.parts->population, &(Slot){test_slot(list.graph, "tau")}, 1);
    expect_broken(&list, RULE_PARTS_GAUSSIAN, "");
}

Test(plan_check, a_collapsed_move_names_its_parts)
{
    MoveList list = visits(DECAY, DECAY_PRIOR);
    list.moves->part_count = 0;
    expect_broken(&list, RULE_PARTS_NAMED, "t");
}

Test(plan_check, what_is_integrated_out_does_not_move)
{
    MoveList list = visits(DECAY, DECAY_PRIOR);
    set_owners(&list, first_to_move(&list, "r"), 2, "r m");
    expect_broken(&list, RULE_INTEGRATED_STILL, "m");
}

Test(plan_check, nothing_reads_stale_groups)
{
    MoveList list = visits(BENDS, BENDS_PRIOR);
    swap(first_to_move(&list, "a[1]"), first_to_move(&list, "tau"));
    expect_broken(&list, RULE_NONE_STALE, "tau");
}

Test(plan_check, nothing_reads_a_stale_population)
{
    MoveList list = visits(DECAY, DECAY_PRIOR);
    swap(first_to_move(&list, "t"), first_to_move(&list, "r"));
    expect_broken(&list, RULE_NONE_STALE, "t");

    list = visits(DECAY, DECAY_PRIOR);
    first_to_move(&list, "m")->over_relaxed = true;
    expect_broken(&list, RULE_NONE_STALE, "m");
}

Test(plan_check, what_is_integrated_out_is_drawn_again)
{
    MoveList list = visits(BENDS, BENDS_PRIOR);
    swap(first_to_move(&list, "k[1]"), &list.moves[list.count - 1]);
    for (uint32_t m = 0; m < list.count; m++)
        list.moves[m].repeats = false;
    expect_broken(&list, RULE_DRAWN_AGAIN, "a[");
}

Test(plan_check, the_error_names_the_unknown_and_the_rule)
{
    MoveList list = chosen("u ~ dgamma(1, 1); y ~ dpois(u)", "y <- 2", 0);
    list.count = 0;
    Diags *diags = diags_new();
    cr_expect_not(check_report(&list, diags));
    g_autofree char *text = diags_take_text(diags);
    cr_expect(strstr(text, "not valid: u never moves"), "%s", text);
    diags_free(diags);
}

Test(plan_check, an_inner_round_reads_no_group)
{
    MoveList list = visits(BENDS, BENDS_PRIOR);
    first_to_move(&list, "tau")->repeats = true;
    expect_broken(&list, RULE_NONE_STALE, "tau");
}

Test(plan_check, a_part_rests_only_with_the_moves_that_integrate_it)
{
    MoveList list = visits(DECAY, DECAY_PRIOR);
    first_to_move(&list, "a[1]")->relieved_by = 1;
    expect_broken(&list, RULE_NONE_STALE, "tau");
}
