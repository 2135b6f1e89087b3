/* Replaying a graph whose code a reload has replaced. That code has its own copy of each variable,
 * while the variables' buffers follow the new code. */
#ifndef PRT_GRAPH_LENDING_H
#define PRT_GRAPH_LENDING_H

#include "runtime/handles.h"

/* A build that a graph's commands use. */
typedef struct prt_graph_version {
    prt_build *build;
    size_t uses;
} prt_graph_version;

typedef struct prt_recording {
    prt_device *device;
    prt_graph *native;
    prt_command *commands;
    prt_graph_version *versions; /* each is different, and holds its build */
    size_t count, version_count;
    bool names_variables; /* so it may write even a constant one */
} prt_recording;

/* A second graph, with copies of the variables before and after the recorded commands. Being one
 * graph, it lets no other thread's work in between. Zero-initialise it. */
typedef struct prt_lending {
    size_t changes; /* of the modules, when it was made; 0 until then */
    prt_graph *native;
    prt_command *commands;
    size_t count, capacity;
    prt_event *event; /* set if anything is copied back */
} prt_lending;

/* During a visit. */
ptxrt_status prt_replay(const prt_recording *recording, prt_lending *lending, prt_queue *queue,
                        ptxrt_error **error);
/* Also call this when the recording changes. */
void prt_lending_reset(prt_device *device, prt_lending *lending);

#endif
