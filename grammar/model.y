/* The model language. Tokens carry only their spans; the actions are in src/syntax/builder.c. */
%require "3.6"
%define api.pure full
%define api.prefix {model_grammar_}
%define api.token.prefix {TOKEN_}
%define api.value.type union
%define api.location.type {Span}
%define parse.error custom
%define parse.lac full
%locations
%param {TreeBuilder *b}
%expect 0

%code requires {
#include "syntax/builder.h"
}

%code {
#include "diag/limits.h"

/* A level of nesting takes at most six entries of the stack. */
#define YYMAXDEPTH (8 * LIMIT_EXPRESSION_DEPTH)
#define YYLLOC_DEFAULT(whole, parts, count)                                                                  \
    ((whole) = (count) ? span_join(YYRHSLOC(parts, 1), YYRHSLOC(parts, count))                               \
                       : (Span){YYRHSLOC(parts, 0).source, YYRHSLOC(parts, 0).end, YYRHSLOC(parts, 0).end})

static int yylex(MODEL_GRAMMAR_STYPE *value, Span *span, TreeBuilder *b);
static void yyerror(const Span *span, TreeBuilder *b, const char *message);
}

%token END 0
%token GOAL_FILE GOAL_STATEMENTS GOAL_EXPRESSION GOAL_EXPRESSIONS
%token NAME NUMBER CONSTANT STRING
%token MODEL DATA VAR FOR IN FUNCTION BOUNDS
%token ARROW LESS_EQUAL GREATER_EQUAL EQUAL NOT_EQUAL AND OR MATRIX_PRODUCT
%token CONTROL STRAY /* in no rule: `if`, and characters that the language lacks */

%left OR
%left AND
%precedence '!'
%nonassoc '<' LESS_EQUAL '>' GREATER_EQUAL EQUAL NOT_EQUAL
%left '+' '-'
%left '*' '/'
%left MATRIX_PRODUCT
%nonassoc ':'
%precedence SIGN
%right '^'

%type <AstExpr *> expr variable call argument subscript function_body
%type <AstStatement *> statement stochastic loop_heading
%type <guint> block statements loop_body arguments argument_list subscripts parameters parameter_list expressions

%%

goal
    : GOAL_FILE sections
    | GOAL_STATEMENTS statements    { build_model_block(b, @1, $2); }
    | GOAL_EXPRESSION expr          { b->expression = $2; }
    | GOAL_EXPRESSIONS expressions  { b->expression = build_expression_list(b, $2, @2); }
    ;

sections
    : %empty
    | sections ';'
    | sections function
    | sections VAR declarations     { b->looks_like_jags = true; }
    | sections DATA block           { build_data_block(b, @2, $3); }
    | sections MODEL heading block  { build_model_block(b, @2, $4); }
    ;

/* Early BUGS names the model, and declares its variables between the name and the brace. */
heading
    : %empty
    | model_name                    { b->looks_like_bugs = true; }
    | model_name VAR declarations semicolon  { b->looks_like_bugs = true; }
    ;
model_name: NAME | NAME ';' | ';' ;
semicolon: %empty | ';' ;

declarations
    : variable                      { g_ptr_array_add(b->declarations, $1); }
    | declarations ',' variable     { g_ptr_array_add(b->declarations, $3); }
    ;

function: NAME arrow FUNCTION '(' parameters ')' function_body  { build_function(b, @1, $5, $7); } ;
function_body
    : expr
    | '{' expr semicolon '}'        { $$ = $2; }
    ;
parameters
    : %empty                        { $$ = build_list_start(b); }
    | parameter_list
    ;
parameter_list
    : NAME                          { $$ = build_list_of(b, build_name(b, @1)); }
    | parameter_list ',' NAME       { $$ = $1; build_list_add(b, build_name(b, @3)); }
    ;

block: '{' statements '}'           { $$ = $2; } ;
statements
    : %empty                        { $$ = build_list_start(b); }
    | statements ';'
    | statements function
    | statements statement          { $$ = $1; build_list_add(b, $2); }
    ;

statement
    : stochastic
    | NAME arrow expr               { $$ = build_relation(b, AST_DETERMINISTIC, build_name(b, @1), $3, @$); }
    | NAME '[' subscripts ']' <AstExpr *>{ $$ = build_applied(b, AST_INDEX, @1, $3, span_join(@1, @4)); }
      arrow expr                    { $$ = build_relation(b, AST_DETERMINISTIC, $5, $7, @$); }
    | NAME '(' variable ')' arrow expr  { $$ = build_linked(b, @1, $3, $6, @$); }
    | loop_heading loop_body        { $$ = build_loop_end(b, $1, $2); }
    ;
arrow: ARROW | '=' ;

stochastic
    : variable '~' call             { $$ = build_relation(b, AST_STOCHASTIC, $1, $3, @$); }
    | stochastic BOUNDS '(' subscript ',' subscript ')'  { $$ = $1; build_bounds(b, $1, $4, $6, span_join(@2, @7)); }
    ;

loop_heading: FOR '(' NAME IN expr ')'  { $$ = build_loop_start(b, @3, $5, @$); } ;
loop_body
    : block
    | statement                     { $$ = build_list_of(b, $1); }
    ;

variable
    : NAME                          { $$ = build_name(b, @1); }
    | NAME '[' subscripts ']'       { $$ = build_applied(b, AST_INDEX, @1, $3, @$); }
    ;
subscripts
    : subscript                     { $$ = build_list_of(b, $1); }
    | subscripts ',' subscript      { $$ = $1; build_list_add(b, $3); }
    ;
subscript
    : %empty                        { $$ = build_blank(b, @$); }
    | expr
    ;

call: NAME '(' arguments ')'        { $$ = build_applied(b, AST_CALL, @1, $3, @$); } ;
arguments
    : %empty                        { $$ = build_list_start(b); }
    | argument_list
    ;
argument_list
    : argument                      { $$ = build_list_of(b, $1); }
    | argument_list ',' argument    { $$ = $1; build_list_add(b, $3); }
    ;
argument
    : expr
    | NAME '=' expr                 { $$ = build_labelled(b, @1, $3); }
    ;

expressions
    : expr                          { $$ = build_list_of(b, $1); }
    | expressions ',' expr          { $$ = $1; build_list_add(b, $3); }
    ;

expr
    : NUMBER                        { $$ = build_number(b, @1); }
    | CONSTANT                      { $$ = build_constant(b, @1); }
    | STRING                        { $$ = build_string(b, @1); }
    | variable
    | call
    | '(' expr ')'                  { $$ = $2; $$->parenthesised = true; }
    | '+' expr %prec SIGN           { $$ = $2; }
    | '-' expr %prec SIGN           { $$ = build_unary(b, AST_NEGATE, @1, $2, @$); }
    | '!' expr                      { $$ = build_unary(b, AST_NOT, @1, $2, @$); }
    | expr OR expr                  { $$ = build_binary(b, AST_OR, @2, $1, $3, @$); }
    | expr AND expr                 { $$ = build_binary(b, AST_AND, @2, $1, $3, @$); }
    | expr '<' expr                 { $$ = build_binary(b, AST_LESS, @2, $1, $3, @$); }
    | expr LESS_EQUAL expr          { $$ = build_binary(b, AST_LESS_EQUAL, @2, $1, $3, @$); }
    | expr '>' expr                 { $$ = build_binary(b, AST_GREATER, @2, $1, $3, @$); }
    | expr GREATER_EQUAL expr       { $$ = build_binary(b, AST_GREATER_EQUAL, @2, $1, $3, @$); }
    | expr EQUAL expr               { $$ = build_binary(b, AST_EQUAL, @2, $1, $3, @$); }
    | expr NOT_EQUAL expr           { $$ = build_binary(b, AST_NOT_EQUAL, @2, $1, $3, @$); }
    | expr '+' expr                 { $$ = build_binary(b, AST_ADD, @2, $1, $3, @$); }
    | expr '-' expr                 { $$ = build_binary(b, AST_SUBTRACT, @2, $1, $3, @$); }
    | expr '*' expr                 { $$ = build_binary(b, AST_MULTIPLY, @2, $1, $3, @$); }
    | expr '/' expr                 { $$ = build_binary(b, AST_DIVIDE, @2, $1, $3, @$); }
    | expr MATRIX_PRODUCT expr      { $$ = build_binary(b, AST_MATRIX_PRODUCT, @2, $1, $3, @$); }
    | expr ':' expr                 { $$ = build_binary(b, AST_RANGE, @2, $1, $3, @$); }
    | expr '^' expr                 { $$ = build_binary(b, AST_POWER, @2, $1, $3, @$); }
    ;

%%

static int yylex(MODEL_GRAMMAR_STYPE *value G_GNUC_UNUSED, Span *span, TreeBuilder *b)
{
    const Token *token = token_at(b->tokens, b->next);
    *span = token->span;
    if (b->failed)
        return TOKEN_MODEL_GRAMMAR_error;
    int goal = b->goal;
    b->goal = 0;
    b->next += !goal;
    return goal ? goal : token->kind;
}

/* With custom messages, bison calls this only when its stack is full. */
static void yyerror(const Span *span, TreeBuilder *b, const char *message G_GNUC_UNUSED)
{
    build_fail_too_deep(b, *span);
}

static int yyreport_syntax_error(const yypcontext_t *context, TreeBuilder *b)
{
    yysymbol_kind_t symbols[YYNTOKENS];
    int symbol_count = yypcontext_expected_tokens(context, symbols, YYNTOKENS);
    int kinds[YYNTOKENS];
    int count = 0;
    for (int kind = 0; kind <= YYMAXUTOK; kind++)
        for (int i = 0; i < symbol_count; i++)
            if (symbols[i] == YYTRANSLATE(kind))
                kinds[count++] = kind;
    if (!b->failed)
        report_syntax_error(b, kinds, count);
    return 0;
}
