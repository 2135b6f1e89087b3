/* A split launch blocks in the library, so the thread that hears Ctrl-C gives it to another. */
#include "core.h"

typedef struct errand {
    const ptxrt_launch_options *options;
    arguments *list;
    PyThread_type_lock running; /* held until the launch returns */
    ptxrt_error *error;
} errand;

static void run(void *context) {
    errand *task = context;
    arguments *list = task->list;
    ptxrt_launch_start(list->kernel->handle, task->options, list->records, list->count,
                       &list->pending, &task->error);
    PyThread_release_lock(task->running);
}

/* -1 on failure. */
static int is_main_thread(void) {
    PyObject *threading = PyImport_ImportModule("threading");
    PyObject *thread = threading ? PyObject_CallMethod(threading, "main_thread", NULL) : NULL;
    PyObject *ident = thread ? PyObject_GetAttrString(thread, "ident") : NULL;
    bool is_main = ident && PyLong_AsUnsignedLong(ident) == PyThread_get_thread_ident();
    Py_XDECREF(ident);
    Py_XDECREF(thread);
    Py_XDECREF(threading);
    return PyErr_Occurred() ? -1 : is_main;
}

/* The launch uses the caller's arguments, so any exception must stop it and see it return. A cancel
 * may come before it has begun, and so is repeated. */
static bool see_through(errand *task) {
    bool ok = true;
    for (bool has_returned = false; !has_returned;) {
        ok = ok && PyErr_CheckSignals() == 0;
        PyThreadState *thread = PyEval_SaveThread();
        if (!ok)
            ptxrt_device_cancel(task->list->kernel->device->handle, NULL);
        has_returned = PyThread_acquire_lock_timed(task->running, SHORT_SLICE_MS * 1000LL, 0) ==
                       PY_LOCK_ACQUIRED;
        PyEval_RestoreThread(thread);
    }
    return ok;
}

/* No cancel may end the work that the launch would wait for. A graph's stream is left for the
 * library to refuse, and another library's may be one. */
static bool wait_for_turn(const arguments *list) {
    Stream *stream = list->stream;
    bool may_be_graph = stream && (stream->recorded || stream->owner);
    return may_be_graph || wait_for_stream(list->kernel->device, stream);
}

bool launch_split(const ptxrt_launch_options *options, arguments *list) {
    int hears_signals = is_main_thread();
    if (hears_signals < 0 || !wait_for_turn(list))
        return false;
    errand task = {.options = options, .list = list, .running = PyThread_allocate_lock()};
    if (!task.running)
        return PyErr_NoMemory();
    PyThread_acquire_lock(task.running, WAIT_LOCK);

    if (!hears_signals || PyThread_start_new_thread(run, &task) == (unsigned long)-1) {
        PyThreadState *thread = PyEval_SaveThread();
        run(&task);
        PyEval_RestoreThread(thread);
    }
    bool ok = see_through(&task);
    PyThread_release_lock(task.running);
    PyThread_free_lock(task.running);

    if (ok && task.error)
        return raise_error(task.error);
    ptxrt_release(task.error);
    return ok;
}
