#include "graph/elimination.h"

#include <stdlib.h>
#include <string.h>

#include "support/arithmetic.h"

/* With two choices each, more variables than this are past AXM_MAX_CELLS. */
enum { MAX_SCOPE = 24 };

/* A summand, or what eliminating `variable` leaves. The scope's first variable varies fastest. */
typedef struct cost_table {
    axm_scope scope;
    int64_t cells;
    int variable; /* or -1 */
    bool used;    /* as an input of a step */
    AXM_LIST(struct cost_table *) inputs;
    axm_cost *costs; /* from malloc, and only until it is used */
    uint16_t *best;  /* the variable's choice in each cell */
} cost_table;

typedef struct table_link {
    cost_table *table;
    struct table_link *next;
} table_link;

typedef struct variable {
    table_link *first; /* the tables that read it, oldest first */
    table_link *last;
    int64_t cells; /* that its step would visit; -1 once it is eliminated */
    int64_t mark;
} variable;

typedef struct heap_entry {
    int64_t cells;
    int variable;
} heap_entry;

typedef struct eliminator {
    const axm_sum *sum;
    axm_arena *arena;
    cost_table *tables; /* the summands, then the steps */
    variable *variables;
    AXM_LIST(heap_entry) heap; /* the cheapest step first; an entry whose cells differ is stale */
    int64_t last_mark;
    int64_t steps;
    int64_t most_inputs; /* of any step */
} eliminator;

static bool precedes(heap_entry a, heap_entry b) {
    return a.cells < b.cells || (a.cells == b.cells && a.variable < b.variable);
}

static bool push(eliminator *s, heap_entry added) {
    int at = s->heap.count;
    if (!AXM_APPEND(s->arena, s->heap, added)) {
        return false;
    }
    for (; at > 0 && precedes(added, s->heap.items[(at - 1) / 2]); at = (at - 1) / 2) {
        s->heap.items[at] = s->heap.items[(at - 1) / 2];
    }
    s->heap.items[at] = added;
    return true;
}

static heap_entry pop(eliminator *s) {
    heap_entry *heap = s->heap.items;
    const heap_entry first = heap[0];
    const heap_entry moved = heap[--s->heap.count];
    int at = 0;
    for (int child = 1; child < s->heap.count; at = child, child = 2 * at + 1) {
        child += child + 1 < s->heap.count && precedes(heap[child + 1], heap[child]) ? 1 : 0;
        if (!precedes(heap[child], moved)) {
            break;
        }
        heap[at] = heap[child];
    }
    heap[at] = moved;
    return first;
}

static bool attach(eliminator *s, cost_table *t) {
    t->cells = 1;
    for (int i = 0; i < t->scope.count; i++) {
        variable *v = &s->variables[t->scope.variables[i]];
        table_link *added = AXM_NEW(s->arena, table_link, 1);
        t->cells *= s->sum->sizes[t->scope.variables[i]];
        if (added == NULL || t->cells > AXM_MAX_CELLS) {
            return false;
        }
        added->table = t;
        *(v->first == NULL ? &v->first : &v->last->next) = added;
        v->last = added;
    }
    return true;
}

/*
 * Lists the variables that share a table with one, and returns the cells of its step, or INT64_MAX.
 * It stops as soon as there are too many, so that a variable with many tables stays cheap.
 * On its way it unlinks the tables that earlier steps have used.
 */
static int64_t find_neighbours(eliminator *s, int number, axm_scope *scope) {
    variable *v = &s->variables[number];
    int64_t cells = 1;
    v->mark = ++s->last_mark;
    scope->count = 0;
    while (v->first != NULL && v->first->table->used) {
        v->first = v->first->next;
    }
    for (table_link *l = v->first; l != NULL; l = l->next) {
        while (l->next != NULL && l->next->table->used) {
            v->last = l->next == v->last ? l : v->last;
            l->next = l->next->next;
        }
        s->steps++;
        for (int i = 0; i < l->table->scope.count; i++) {
            const int other = l->table->scope.variables[i];
            if (s->variables[other].mark == s->last_mark) {
                continue;
            }
            s->variables[other].mark = s->last_mark;
            cells *= s->sum->sizes[other];
            if (cells > AXM_MAX_CELLS || scope->count == MAX_SCOPE) {
                return INT64_MAX;
            }
            scope->variables[scope->count++] = other;
        }
    }
    return cells * s->sum->sizes[number];
}

static bool rate(eliminator *s, int number) {
    int neighbours[MAX_SCOPE];
    s->variables[number].cells = find_neighbours(s, number, &(axm_scope){0, neighbours});
    const heap_entry rated = {s->variables[number].cells, number};
    return rated.cells == INT64_MAX || push(s, rated);
}

static bool plan_step(eliminator *s, cost_table *step, int number) {
    int neighbours[MAX_SCOPE];
    axm_scope scope = {0, neighbours};
    s->steps += find_neighbours(s, number, &scope);
    s->variables[number].cells = -1;
    scope.variables = axm_arena_copy(s->arena, neighbours, (size_t)scope.count * sizeof(int));
    *step = (cost_table){.scope = scope, .variable = number};
    bool planned = scope.variables != NULL;
    for (const table_link *l = s->variables[number].first; planned && l != NULL; l = l->next) {
        l->table->used = true;
        planned = AXM_APPEND(s->arena, step->inputs, l->table);
    }
    s->most_inputs = axm_max(s->most_inputs, step->inputs.count);
    planned = planned && attach(s, step);
    for (int i = 0; planned && i < scope.count; i++) {
        planned = rate(s, scope.variables[i]);
    }
    return planned;
}

/* Puts the steps in order, always with the cheapest next. False if they take too much effort. */
static bool plan(eliminator *s, int64_t effort) {
    const axm_sum *sum = s->sum;
    bool planned = true;
    for (int t = 0; planned && t < sum->summand_count; t++) {
        s->tables[t] = (cost_table){.scope = sum->scopes[t], .variable = -1};
        planned = attach(s, &s->tables[t]);
        s->steps += s->tables[t].cells;
    }
    for (int v = 0; planned && v < sum->variable_count; v++) {
        planned = rate(s, v);
    }
    int done = 0;
    while (planned && s->steps <= effort && s->heap.count > 0) {
        const heap_entry next = pop(s);
        if (next.cells == s->variables[next.variable].cells) {
            planned = plan_step(s, &s->tables[sum->summand_count + done++], next.variable);
        }
    }
    return planned && s->steps <= effort && done == sum->variable_count;
}

/* Counts a scope's choices up by one, and returns how many of them went back to 0. */
static int advance(const eliminator *s, const axm_scope *scope, int *choices) {
    int i = 0;
    while (i < scope->count &&
           ++choices[scope->variables[i]] == s->sum->sizes[scope->variables[i]]) {
        choices[scope->variables[i++]] = 0;
    }
    return i;
}

static bool allocate_costs(eliminator *s, cost_table *t) {
    t->costs = malloc((size_t)t->cells * sizeof *t->costs);
    s->arena->failed = s->arena->failed || t->costs == NULL;
    return t->costs != NULL;
}

static bool fill_summand(eliminator *s, cost_table *t, int *choices) {
    for (int64_t cell = 0, filled = allocate_costs(s, t); filled && cell < t->cells; cell++) {
        t->costs[cell] = s->sum->cost(s->sum->context, (int)(t - s->tables), choices);
        advance(s, &t->scope, choices);
    }
    return t->costs != NULL;
}

static int64_t stride_in(const eliminator *s, const cost_table *t, int number) {
    int64_t stride = 1;
    for (int i = 0; i < t->scope.count; stride *= s->sum->sizes[t->scope.variables[i++]]) {
        if (t->scope.variables[i] == number) {
            return stride;
        }
    }
    return 0;
}

/* Follows the cell of one input while a step's choices count up. */
typedef struct cell_cursor {
    const axm_cost *at;
    int64_t stride;               /* for the eliminated variable */
    int64_t jumps[MAX_SCOPE + 1]; /* by what advance() returns */
} cell_cursor;

static void start_cursor(const eliminator *s, const cost_table *step, const cost_table *input,
                         cell_cursor *c) {
    int64_t back = 0;
    c->at = input->costs;
    c->stride = stride_in(s, input, step->variable);
    for (int i = 0; i < step->scope.count; i++) {
        const int64_t stride = stride_in(s, input, step->scope.variables[i]);
        c->jumps[i] = stride - back;
        back += stride * (s->sum->sizes[step->scope.variables[i]] - 1);
    }
    c->jumps[step->scope.count] = -back;
}

static bool run_step(eliminator *s, cost_table *step, cell_cursor *cursors, int *choices) {
    const cell_cursor *end = cursors + step->inputs.count;
    for (int i = 0; i < step->inputs.count; i++) {
        cost_table *input = step->inputs.items[i];
        if (input->variable < 0 && !fill_summand(s, input, choices)) {
            return false;
        }
        start_cursor(s, step, input, &cursors[i]);
    }
    step->best = AXM_NEW(s->arena, uint16_t, step->cells);
    if (step->best == NULL || !allocate_costs(s, step)) {
        return false;
    }
    for (int64_t cell = 0; cell < step->cells; cell++) {
        axm_cost least = {INT64_MAX, 0};
        for (int choice = 0; choice < s->sum->sizes[step->variable]; choice++) {
            axm_cost cost = {0, 0};
            for (const cell_cursor *c = cursors; c < end; c++) {
                cost = axm_cost_add(cost, c->at[choice * c->stride]);
            }
            if (axm_cost_less(cost, least)) {
                least = cost;
                step->best[cell] = (uint16_t)choice;
            }
        }
        step->costs[cell] = least;
        const int wrapped = advance(s, &step->scope, choices);
        for (cell_cursor *c = cursors; c < end; c++) {
            c->at += c->jumps[wrapped];
        }
    }
    for (int i = 0; i < step->inputs.count; i++) {
        free(step->inputs.items[i]->costs);
        step->inputs.items[i]->costs = NULL;
    }
    return true;
}

bool axm_eliminate(const axm_sum *sum, axm_arena *arena, int64_t *effort, int *choices) {
    const int table_count = sum->summand_count + sum->variable_count;
    eliminator s = {.sum = sum, .arena = arena};
    s.tables = AXM_NEW(arena, cost_table, table_count);
    s.variables = AXM_NEW(arena, variable, sum->variable_count);
    if (s.tables == NULL || s.variables == NULL || !plan(&s, *effort)) {
        return false;
    }
    *effort -= s.steps;

    cost_table *steps = s.tables + sum->summand_count;
    cell_cursor *cursors = AXM_NEW(arena, cell_cursor, s.most_inputs);
    bool solved = cursors != NULL;
    memset(choices, 0, (size_t)sum->variable_count * sizeof *choices);
    for (int v = 0; solved && v < sum->variable_count; v++) {
        solved = run_step(&s, &steps[v], cursors, choices);
    }
    for (int v = sum->variable_count - 1; solved && v >= 0; v--) {
        int64_t cell = 0;
        for (int i = steps[v].scope.count - 1; i >= 0; i--) {
            const int other = steps[v].scope.variables[i];
            cell = cell * sum->sizes[other] + choices[other];
        }
        choices[steps[v].variable] = steps[v].best[cell];
    }
    for (int t = 0; t < table_count; t++) {
        free(s.tables[t].costs);
    }
    return solved;
}
