/* Gives the extension's tables the signatures and docstrings of the stubs. */
#include "core.h"

static const char *find(const char *owner, const char *name) {
    static const struct {
        const char *owner, *name, *text;
    } rows[] = {
#include "docstrings.inc"
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        if (strcmp(rows[i].name, name) == 0 && strcmp(rows[i].owner, owner) == 0)
            return rows[i].text;
    return NULL;
}

void document_functions(const char *owner, PyMethodDef *function) {
    for (; function->ml_name; function++)
        function->ml_doc = find(owner, function->ml_name);
}

void document_type(PyType_Spec *spec) {
    for (PyType_Slot *slot = spec->slots; slot->slot; slot++) {
        if (slot->slot == Py_tp_doc)
            slot->pfunc = (void *)find(spec->name, "");
        else if (slot->slot == Py_tp_methods)
            document_functions(spec->name, slot->pfunc);
        else if (slot->slot == Py_tp_getset)
            for (PyGetSetDef *property = slot->pfunc; property->name; property++)
                property->doc = find(spec->name, property->name);
    }
}
