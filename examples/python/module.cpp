#include <Python.h>

extern "C" long sum_of_squares(int count);

static PyObject *sum(PyObject *, PyObject *arguments) {
  int count;
  return PyArg_ParseTuple(arguments, "i", &count) ? PyLong_FromLong(sum_of_squares(count)) : nullptr;
}

static PyMethodDef methods[] = {{"sum", sum, METH_VARARGS, "The sum of the first squares."}, {}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "squares", nullptr, -1, methods};

PyMODINIT_FUNC PyInit_squares() { return PyModule_Create(&module); }
