/* A history's job graph, for Graphviz. */
#include "../base/stack.h"
#include "history.h"
#include "text.h"

static void put_id(FILE *file, const ceria__node *node) {
    fprintf(file, node->entry ? "j%zu" : "junction%zu", node->number);
}

static void write_job(const ceria__history *history, FILE *file, const ceria__node *node) {
    fprintf(file, "j%zu [label=\"", node->number);
    ceria__put_text(file, node->entry->stats->name, CERIA__DOT);
    size_t rounds = 0;
    for (const ceria__sibling_group *group = node->groups; group; group = group->next)
        rounds++;
    if (node->status != CERIA_OK)
        fprintf(file, "\\n%s", ceria_status_text(node->status));
    else if (node->entry->kind == CERIA__REPLAY)
        fprintf(file, "\\n%zu round%s", rounds, rounds == 1 ? "" : "s");
    else if (node->first)
        fprintf(file, "\\n%s", ceria__format_time(ceria__nanoseconds(history, node->ticks)).text);
    if (node->first && node->first->log->device[0]) {
        fputs(" on ", file);
        ceria__put_text(file, node->first->log->device, CERIA__DOT);
    }
    fprintf(file, "\"%s%s]\n", node->status ? " fillcolor=\"#f6c9c4\"" : "",
            node->is_critical ? " color=\"#c2410c\" penwidth=2" : "");
}

static bool write_sibling_group(const ceria__history *history, FILE *file, const ceria__sibling_group *group);

typedef struct family {
    const ceria__history *history;
    FILE *file;
    const ceria__node *parent;
    bool is_written;
} family;

/* Every round of a replay has the same graph, so only the first is drawn. */
static void *write_children(void *argument) {
    family *const work = argument;
    FILE *const file = work->file;
    const ceria__node *const parent = work->parent;
    const bool is_replay = parent->entry->kind == CERIA__REPLAY;
    fprintf(file, "subgraph cluster_of_%zu {\nlabel=\"%s\" style=solid\n", parent->number,
            is_replay ? "graph" : "children");
    const ceria__sibling_group *const end = is_replay ? parent->groups->next : NULL;
    for (const ceria__sibling_group *group = parent->groups; group != end; group = group->next)
        if (!write_sibling_group(work->history, file, group))
            return NULL;
    fputs("}\n", file);
    for (const ceria__sibling_group *group = parent->groups; group != end; group = group->next)
        for (const ceria__node *child = group->first; child < group->end; child++)
            if (!child->before_on_path)
                fprintf(file, "j%zu -> j%zu [style=dotted]\n", parent->number, child->number);
    work->is_written = true;
    return NULL;
}

static bool write_sibling_group(const ceria__history *history, FILE *file,
                                const ceria__sibling_group *group) {
    bool is_fused = false;
    for (ceria__node *node = group->first; node < group->end; node++) {
        node->is_drawn = true;
        if (node->entry->kind == CERIA__LEADER) {
            fprintf(file, "subgraph cluster_fused_%zu {\nlabel=\"fused\" style=dashed\n", node->number);
            is_fused = true;
        }
        write_job(history, file, node);
        family children = {history, file, node, false};
        if (node->groups && !(ceria__call_with_stack(write_children, &children) && children.is_written))
            return false;
        if (is_fused && (node + 1 == group->end || node[1].entry->kind != CERIA__FOLLOWER)) {
            fputs("}\n", file);
            is_fused = false;
        }
    }
    return true;
}

static void put_cause(const ceria__history *history, FILE *file, const ceria__edge *edge) {
    const ceria__buffer_use *const buffer = edge->buffer;
    const char *const name = buffer ? ceria__entry_buffer(buffer->entry)->name : "";
    if (*name) {
        ceria__put_text(file, name, CERIA__DOT);
    } else if (buffer) {
        ceria__put_text(file, buffer->first_name ? buffer->first_name : "buffer", CERIA__DOT);
        fprintf(file, " #%zu", (size_t)(buffer - history->buffers) + 1);
    } else {
        const bool is_replay = edge->to->entry && edge->to->entry->kind == CERIA__REPLAY;
        fputs(edge->is_explicit ? "wait_for" : is_replay ? "graph" : "buffer", file);
    }
}

/* Neighbouring edges between the same two jobs are drawn as one. Returns the edge after them. */
static const ceria__edge *write_edge(const ceria__history *history, FILE *file, const ceria__edge *first) {
    put_id(file, first->from);
    fputs(" -> ", file);
    put_id(file, first->to);
    fputs(" [label=\"", file);
    const ceria__edge *edge = first;
    for (; edge < history->edges + history->edge_count && edge->from == first->from && edge->to == first->to;
         edge++) {
        fputs(edge == first ? "" : "\\n", file);
        put_cause(history, file, edge);
    }
    const bool is_critical = first->to->is_critical && first->to->before_on_path == first->from;
    fprintf(file, "\"%s]\n", is_critical ? " color=\"#c2410c\" penwidth=2" : "");
    return edge;
}

bool ceria__write_dot(const ceria__history *history, FILE *file) {
    fputs(CERIA__DOT_BEGINNING
          "\n"
          "graph [fontname=\"sans-serif\" fontsize=10 color=gray55 labeljust=l ranksep=0.3]\n"
          "node [fontname=\"sans-serif\" fontsize=11 shape=box style=\"rounded,filled\" "
          "fillcolor=\"#eef3fa\"]\n"
          "edge [fontname=\"sans-serif\" fontsize=10 color=gray35]\n",
          file);
    if (history->is_cut)
        fputs("label=\"Only the jobs until the log was full\"\n", file);
    for (const ceria__sibling_group *group = history->roots; group; group = group->next)
        if (!write_sibling_group(history, file, group))
            return false;
    for (size_t i = 0; i < history->edge_count;) {
        const ceria__edge *const edge = &history->edges[i];
        if (!edge->from->is_drawn) {
            i++;
            continue;
        }
        if (!edge->to->is_drawn && !edge->to->entry) {
            edge->to->is_drawn = true;
            put_id(file, edge->to);
            fputs(" [shape=point]\n", file);
        }
        i = (size_t)(write_edge(history, file, edge) - history->edges);
    }
    fputs("}\n", file);
    return true;
}
