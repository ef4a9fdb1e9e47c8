#!/bin/sh
# PYTHON may name a Python with SciPy. The default is the system's.
python=${PYTHON:-/usr/bin/python3}
command -v "$python" >/dev/null || exit 77
exec "$python" "${srcdir:?}/tests/tasks/signal/against_scipy.py"
