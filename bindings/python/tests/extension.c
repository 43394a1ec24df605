// An extension that shares arrays with Python. test_extension.py compiles it.

#include <ndgpu_python.h>

// The array itself, after a trip through its handle.
static PyObject *same(PyObject *module, PyObject *object) {
    (void)module;
    struct ndgpu_array *array = ndgpu_array_from_python(object);
    if (!array) return NULL;
    PyObject *view = ndgpu_device_tensor_to_python(array);
    ndgpu_release(array);
    return view;
}

// An array of the extension's own: the square of a matrix.
static PyObject *square(PyObject *module, PyObject *object) {
    (void)module;
    struct ndgpu_array *matrix = ndgpu_array_from_python(object), *product = NULL;
    if (!matrix) return NULL;
    PyObject *view = ndgpu_matmul(matrix, matrix, &product) == NDGPU_OK
                         ? ndgpu_device_tensor_to_python(product)
                         : PyErr_Format(PyExc_ValueError, "%s", ndgpu_last_error());
    ndgpu_release(product);
    ndgpu_release(matrix);
    return view;
}

static PyObject *live_handles(PyObject *module, PyObject *nothing) {
    (void)module, (void)nothing;
    return PyLong_FromSize_t(ndgpu_live_handles());
}

static PyMethodDef methods[] = {
    {"same", same, METH_O, NULL},
    {"square", square, METH_O, NULL},
    {"live_handles", live_handles, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {.m_base = PyModuleDef_HEAD_INIT, .m_name = "extension", .m_methods = methods};

PyMODINIT_FUNC PyInit_extension(void) { return ndgpu_import() < 0 ? NULL : PyModule_Create(&definition); }
