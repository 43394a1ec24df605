// ndgpu for a Python extension. It calls the engine inside the ndgpu module, so it links to no library of ndgpu's.
// Compile with -I and the folder that ndgpu.get_include() names. These three functions need the GIL.

#ifndef NDGPU_PYTHON_H
#define NDGPU_PYTHON_H

#include <Python.h>

static const struct ndgpu_api *ndgpu_python_api;
#define NDGPU_API ndgpu_python_api
#include "ndgpu_api.h"

// Call it once in each source file, before anything of ndgpu.h. It gives 0, or -1 with an exception set.
static inline int ndgpu_import(void) {
    const struct ndgpu_api *api = (const struct ndgpu_api *)PyCapsule_Import("ndgpu._ndgpu._C_API", 0);
    if (!api) return -1;
    if (!ndgpu_api_is_compatible(api)) {
        PyErr_SetString(PyExc_ImportError, "the extension was compiled for a later or incompatible ndgpu");
        return -1;
    }
    ndgpu_python_api = api;
    return 0;
}

// A new handle to a Python array's memory, to be released. It gives NULL with an exception set for any other object.
static inline struct ndgpu_array *ndgpu_array_from_python(PyObject *array) {
    PyObject *module = PyImport_ImportModule("ndgpu._ndgpu");
    PyObject *number = module ? PyObject_CallMethod(module, "array_to_handle", "(O)", array) : NULL;
    void *handle = number ? PyLong_AsVoidPtr(number) : NULL;
    Py_XDECREF(number);
    Py_XDECREF(module);
    return (struct ndgpu_array *)handle;
}

// A new GPUView in the mode DEVICE_TENSOR, sharing the memory of an array or a view. The handle stays the caller's.
// It gives NULL with an exception set for any other handle.
static inline PyObject *ndgpu_device_tensor_to_python(void *handle) {
    PyObject *module = PyImport_ImportModule("ndgpu._ndgpu");
    PyObject *view = module ? PyObject_CallMethod(module, "view_of_handle", "(N)", PyLong_FromVoidPtr(handle)) : NULL;
    Py_XDECREF(module);
    return view;
}

#endif
