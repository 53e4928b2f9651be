/* R dumps, dput() and BUGS's list(). The actions are in src/data/r_value.c and r_call.c. */
%require "3.6"
%define api.pure full
%define api.prefix {r_grammar_}
%define api.token.prefix {R_}
%define api.value.type union
%define api.location.type {Span}
%define parse.error custom
%define parse.lac full
%locations
%param {RParser *p}
%expect 0

%code requires {
#include "data/r_value.h"
}

%code {
#define YYMAXDEPTH LIMIT_EXPRESSION_DEPTH
#define YYLLOC_DEFAULT(whole, parts, count) ((whole) = span_join(YYRHSLOC(parts, (count) > 0), YYRHSLOC(parts, count)))

static int yylex(R_GRAMMAR_STYPE *value, Span *span, RParser *p);
static void yyerror(const Span *span, RParser *p, const char *message);
}

%token END 0
%token NAME NUMBER STRING ARROW
%token UNREAD /* the whole of an attribute that says nothing of the values */
%token STRAY /* in no rule */

%nonassoc ':'
%precedence SIGN

%type <RValue> value call
%type <RCall *> call_start arguments
%type <RMember> argument tag

%%

file
    : definitions
    | call semicolon                { RMember whole = {.value = $1}; g_array_append_val(p->definitions, whole); }
    ;
definitions: definition | definitions definition ;
definition
    : name arrow value semicolon    { RMember named = {r_text(p, @1), @1, $3}; g_array_append_val(p->definitions, named); }
    ;
name: NAME | STRING ;
arrow: ARROW | '=' ;
semicolon: %empty | ';' ;

value
    : NUMBER                        { $$ = r_number(p, @1); }
    | NAME                          { $$ = r_constant(p, @1); }
    | STRING                        { $$ = (RValue){.text = r_text(p, @1), .span = @1}; }
    | call
    | '+' value %prec SIGN          { $$ = $2; }
    | '-' value %prec SIGN          { $$ = r_negated(p, $2, @$); }
    | value ':' value               { $$ = r_range(p, $1, $3, @$); }
    ;

call
    : call_start ')'                { $$ = r_call_finish(p, $1, @$); }
    | arguments ')'                 { $$ = r_call_finish(p, $1, @$); }
    ;
call_start: NAME '('                { $$ = r_call_start(p, @1); } ;
arguments
    : call_start argument           { $$ = $1; r_call_add(p, $1, $2); }
    | arguments ',' argument        { $$ = $1; r_call_add(p, $1, $3); }
    ;
argument
    : value                         { $$ = (RMember){.value = $1}; }
    | tag value                     { $$ = $1; $$.value = $2; }
    | tag UNREAD                    { $$ = $1; $$.value = (RValue){.span = @2}; }
    ;
/* Bison reduces this without looking ahead, so the next token is still to be read. */
tag: name '='                       { $$ = (RMember){.name = r_text(p, @1), .name_span = @1};
                                      p->skips_argument = r_call_ignores(p->call, $$.name); } ;

%%

/* An attribute may be any R code, such as a formula or a function. Holds the token that follows it. */
static int skip_argument(RParser *p)
{
    p->skips_argument = false;
    for (size_t depth = 0;;) {
        int kind = r_next_token(p);
        char first = p->token.source->text[p->token.begin];
        if (kind == R_END)
            return kind;
        if (depth == 0 && (kind == ',' || kind == ')')) {
            p->held_token = kind;
            return R_UNREAD;
        }
        depth += strchr("([{", first) != NULL;
        depth -= depth > 0 && strchr(")]}", first);
    }
}

static int next_token(RParser *p)
{
    int held = p->held_token;
    p->held_token = 0;
    return held ? held : p->skips_argument ? skip_argument(p) : r_next_token(p);
}

static int yylex(R_GRAMMAR_STYPE *value G_GNUC_UNUSED, Span *span, RParser *p)
{
    Span previous = p->token;
    int kind = p->failed ? R_R_GRAMMAR_error : next_token(p);
    *span = kind == R_END ? (Span){previous.source, previous.end, previous.end} : p->token;
    return kind;
}

/* With custom messages, bison calls this only when its stack is full. */
static void yyerror(const Span *span, RParser *p, const char *message G_GNUC_UNUSED)
{
    r_fail(p, *span, "this is nested too deeply for a data file");
}

static int yyreport_syntax_error(const yypcontext_t *context, RParser *p)
{
    yysymbol_kind_t symbols[YYNTOKENS];
    bool expects[YYNTOKENS] = {false};
    for (int i = yypcontext_expected_tokens(context, symbols, YYNTOKENS); i-- > 0;)
        expects[symbols[i]] = true;
    const char *wanted = "'<-' and a value";
    if (expects[YYSYMBOL_NUMBER])
        wanted = "a value (NA if it is missing)";
    else if (expects[YYTRANSLATE(')')])
        wanted = "',' or ')'";
    else if (expects[YYSYMBOL_YYEOF])
        wanted = expects[YYSYMBOL_NAME] ? "the next name" : "the end of the file, which may hold only one list,";
    Span span = *yypcontext_location(context);
    if (yypcontext_token(context) == YYSYMBOL_YYEOF)
        r_fail(p, span, "expected %s before the end of the file", wanted);
    else
        r_fail(p, span, "expected %s before '%.*s'", wanted, (int)MIN(span.end - span.begin, 40),
               span.source->text + span.begin);
    return 0;
}
