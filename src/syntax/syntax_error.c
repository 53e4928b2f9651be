/* Turns "this token cannot come here" into the likeliest cause. */
#include "diag/file.h"
#include "grammar/model.tab.h"
#include "syntax/builder.h"

#include <string.h>

enum { LONGEST_QUOTED = 40 };

typedef struct {
    TreeBuilder *builder;
    int index; /* of the token that cannot come here */
    const Token *found, *previous, *opener;
    const int *expected;
    int expected_count;
} Fault;

static const Token *near(const Fault *fault, int offset)
{
    return token_at(fault->builder->tokens, fault->index + offset);
}

static bool expects(const Fault *fault, int kind)
{
    for (int i = 0; i < fault->expected_count; i++)
        if (fault->expected[i] == kind)
            return true;
    return false;
}

static const char *start_of(const Token *token)
{
    return token->span.source->text + token->span.begin;
}

static const char *quoted(const Fault *fault, const Token *token)
{
    if (token->kind == TOKEN_END)
        return "the end";
    int length = (int)MIN(token->span.end - token->span.begin, LONGEST_QUOTED);
    return arena_printf(fault->builder->arena, "'%.*s'", length, start_of(token));
}

static bool on_one_line(const Token *first, const Token *second)
{
    return first->kind != TOKEN_NONE &&
           !memchr(start_of(first), '\n', second->span.begin - first->span.begin);
}

/* Something is missing at the end of the line before, if that is where the parser came from. */
static Span place_of_gap(const Fault *fault)
{
    Span before = fault->previous->span;
    if (!before.source || on_one_line(fault->previous, fault->found))
        return fault->found->span;
    return (Span){before.source, before.end, before.end};
}

static const char *stray_advice(const char *text)
{
    static const struct {
        const char *start, *advice;
    } table[] = {
        {"/*", "this comment is never closed with */"},
        {"\"", "this quote is not closed on its line"},
        {"'", "this quote is not closed on its line"},
        {"`", "this back-quote is not closed on its line, or quotes nothing"},
        {"%%", "there is no operator %%; write a - b * trunc(a / b)"},
        {"%", "the only operator written with % is the matrix product %*%"},
        {"$", "'$' is not needed: a column goes by its own name"},
        {"\u2212", "this is a typeset minus sign; type - instead"},
        {"\u2013", "this is a dash, not a minus sign; type - instead"},
        {"\u223C", "this is a typeset tilde; type ~ instead"},
        {"\u02DC", "this is a typeset tilde; type ~ instead"},
        {"\u201C", "this is a curly quote; type \" instead"},
        {"\u2018", "this is a curly quote; type ' instead"},
        {REPLACEMENT_CHARACTER, "this character is not in UTF-8; retype it, or save the file as UTF-8"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        if (strncmp(text, table[i].start, strlen(table[i].start)) == 0)
            return table[i].advice;
    return NULL;
}

static void report_stray(const Fault *fault)
{
    const char *text = start_of(fault->found);
    const char *advice = stray_advice(text);
    gunichar character = g_utf8_get_char(text);
    if (advice)
        build_fail(fault->builder, fault->found->span, "%s", advice);
    else if (g_unichar_isalpha(character) || *text == '_' || *text == '.')
        build_fail(
            fault->builder, fault->found->span,
            "a name starts with one of A-Z or a-z, and goes on with those, digits, '.' and '_'; put any "
            "other name in `back-quotes`");
    else
        build_fail(fault->builder, fault->found->span, "the character %s (U+%04X) has no meaning here",
                   quoted(fault, fault->found), character);
}

static bool is_comparison(int kind)
{
    return kind == '<' || kind == '>' || kind == TOKEN_LESS_EQUAL || kind == TOKEN_GREATER_EQUAL ||
           kind == TOKEN_EQUAL || kind == TOKEN_NOT_EQUAL;
}

/* Habits from R and other languages. NULL if the fault is none of them. */
static const char *habit_advice(const Fault *fault)
{
    int kind = fault->found->kind;
    bool after_value = expects(fault, '*');
    bool after_link = expects(fault, TOKEN_ARROW) && fault->previous->kind == ')';
    bool statement_could_end = expects(fault, ';');
    if (kind == TOKEN_CONTROL)
        return "a model has no 'if' or 'while'; choose between values with ifelse(test, a, b)";
    if (kind == '~' && after_link)
        return "a function cannot stand on the left of '~'; give its value a name of its own";
    if (kind == ',' && token_is_word(near(fault, fault->found->opener - 1 - fault->index), "D") &&
        expects(fault, ')'))
        return "D(,) cannot be used: differential equations are not supported";
    if (kind == '[' && after_value)
        return "only a name takes subscripts, and all in one pair of brackets, as in x[i, j]";
    if (is_comparison(kind) && after_value)
        return "comparisons do not chain; join them with &&, as in a < x && x < b";
    if (kind == ')' && expects(fault, ',') &&
        near(fault, fault->found->opener - 1 - fault->index)->kind == TOKEN_BOUNDS)
        return "bounds need a comma even when one is blank, as in T(0, )";
    if ((kind == '=' || kind == TOKEN_ARROW) && after_value && fault->opener->kind == '{' &&
        expects(fault, '}') && !expects(fault, TOKEN_NAME))
        return "a function's body is one expression; define a second function for the inner value";
    if (kind == '=' && after_value && !statement_could_end)
        return "'=' defines a name; to compare, write '=='";
    if (kind == TOKEN_ARROW && after_value && on_one_line(near(fault, -2), fault->previous) &&
        fault->found->span.end == near(fault, 1)->span.begin)
        return "'<-' defines a name; to compare with a negative number, write '< -'";
    return NULL;
}

/* A name outside every block, where only a function's definition may start with one. */
static const char *outside_advice(const Fault *fault)
{
    if (fault->opener->kind != TOKEN_NONE)
        return NULL;
    if (token_is_word(fault->previous, "list") && fault->found->kind == '(')
        return "data cannot follow the model in its file; save list(...) in a file of its own, for --data or "
               "--inits";
    if (token_is_word(fault->found, "const") && expects(fault, '{'))
        return "'const' is from BUGS 0.6 and is not supported; give the constants as data";
    bool in_file =
        expects(fault, TOKEN_MODEL) && (fault->found->kind == TOKEN_FOR || fault->found->kind == '{');
    bool only_function = expects(fault, TOKEN_FUNCTION) && !expects(fault, TOKEN_NUMBER);
    bool statement_start =
        expects(fault, TOKEN_ARROW) && !expects(fault, '~') && fault->previous->kind == TOKEN_NAME;
    if (!in_file && !only_function && !statement_start)
        return NULL;
    return fault->builder->has_model_block
               ? "this stands after the end of the model; is there a '}' too many above it?"
               : "statements belong inside 'model { ... }'";
}

static size_t indentation(const Token *token)
{
    const char *line = start_of(token);
    while (line > token->span.source->text && line[-1] != '\n')
        line--;
    return strspn(line, " \t");
}

/* The first block whose '}' starts a line further left than its heading: it took an outer block's. */
static const Token *misaligned_block(const Fault *fault)
{
    const GArray *tokens = fault->builder->tokens;
    for (int i = fault->found->opener + 1; i < fault->index; i++) {
        const Token *token = token_at(tokens, i);
        if (token->kind == '}' && !on_one_line(token - 1, token) &&
            indentation(token) < indentation(token_at(tokens, token->opener)))
            return token_at(tokens, token->opener);
    }
    return NULL;
}

static void report_missing_brace(const Fault *fault)
{
    Diag *diag = build_fail(fault->builder, place_of_gap(fault), "a '}' is missing before %s",
                            quoted(fault, fault->found));
    diag_note(diag, fault->opener->span, "this block is still open");
    const Token *suspect = misaligned_block(fault);
    if (suspect)
        diag_note(diag, suspect->span, "by its indentation, this is the block that lacks its '}'");
}

static const char *describe_expected(const Fault *fault)
{
    static const struct {
        int kind, with;
        const char *words;
    } table[] = {
        {TOKEN_IN, TOKEN_IN, "'in'"},
        {TOKEN_NUMBER, TOKEN_NUMBER, "a value"},
        {'~', TOKEN_ARROW, "'~' or '<-'"},
        {TOKEN_ARROW, TOKEN_ARROW, "'<-'"},
        {',', ')', "',' or ')'"},
        {',', ']', "',' or ']'"},
        {')', ')', "')'"},
        {TOKEN_MODEL, TOKEN_MODEL, "'model {'"},
        {'{', '{', "'{'"},
        {TOKEN_FOR, TOKEN_FOR, "a statement"},
        {'}', '}', "'}'"},
        {',', ',', "','"},
        {'*', '*', "an operator"},
        {'(', '(', "'('"},
    };
    if (fault->previous->kind == '~')
        return "a distribution, such as dnorm(0, 1),";
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        if (expects(fault, table[i].kind) && expects(fault, table[i].with))
            return table[i].words;
    return "a name";
}

static void report_expected(const Fault *fault)
{
    const char *found = quoted(fault, fault->found);
    Span span = expects(fault, TOKEN_FOR) ? fault->found->span : place_of_gap(fault);
    Diag *diag = build_fail(fault->builder, span, "expected %s before %s", describe_expected(fault), found);
    int kind = fault->found->kind;
    bool wrong_closer = kind == ')' || kind == ']' || kind == '}' || kind == TOKEN_END || kind == ';';
    bool unclosed = expects(fault, ')') || expects(fault, ']');
    if (unclosed && (wrong_closer || !on_one_line(fault->opener, fault->found)))
        diag_note(diag, fault->opener->span, "this %s is still open", quoted(fault, fault->opener));
}

/* In "y <- a b", the parser takes b for the start of the next statement, and fails only after it. */
static const Token *juxtaposed_name(const Fault *fault)
{
    int index = fault->index - 1;
    if (fault->previous->kind == ']' || fault->previous->kind == ')')
        index = fault->previous->opener - 1;
    const Token *name = token_at(fault->builder->tokens, index);
    const Token *before = token_at(fault->builder->tokens, index - 1);
    bool after_value =
        before->kind == TOKEN_NAME || before->kind == TOKEN_NUMBER || before->kind == ']' ||
        (before->kind == ')' && token_at(fault->builder->tokens, before->opener - 1)->kind != TOKEN_FOR);
    return expects(fault, TOKEN_ARROW) && after_value && on_one_line(before, name) ? name : NULL;
}

void report_syntax_error(TreeBuilder *builder, const int *expected, int expected_count)
{
    Fault fault = {.builder = builder,
                   .index = builder->next - 1,
                   .expected = expected,
                   .expected_count = expected_count};
    fault.found = near(&fault, 0);
    fault.previous = near(&fault, -1);
    fault.opener = token_at(builder->tokens, fault.found->opener);
    int kind = fault.found->kind;
    bool closes = kind == ')' || kind == ']' || kind == '}';
    bool between_statements = expects(&fault, ';');
    const Token *juxtaposed = juxtaposed_name(&fault);
    const char *advice = habit_advice(&fault);
    if (!advice)
        advice = outside_advice(&fault);

    if (kind == TOKEN_STRAY)
        report_stray(&fault);
    else if (advice)
        build_fail(builder, fault.found->span, "%s", advice);
    else if (expects(&fault, '}') && (kind == TOKEN_END || kind == TOKEN_MODEL || kind == TOKEN_DATA))
        report_missing_brace(&fault);
    else if (closes && (between_statements || expects(&fault, TOKEN_END)))
        build_fail(builder, fault.found->span, "this %s closes nothing", quoted(&fault, fault.found));
    else if (juxtaposed)
        build_fail(builder, juxtaposed->span, "expected an operator, such as '*', before %s",
                   quoted(&fault, juxtaposed));
    else
        report_expected(&fault);
}
