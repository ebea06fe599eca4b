"""`make test-bounds` relies on `NUMBA_BOUNDSCHECK`, so that variable must reach all kernel code."""

import os
import subprocess
import sys

PROGRAM = """
import numpy as np
from wholeword.native.kernels import bytes_within, kernel, load_eight_bytes, routine, step, store_eight_bytes

def read(text, index):
    return text[index]
read_in_routine, read_in_step = routine(read), step(read)

def in_kernel(text, index):
    return text[index]
def in_routine(text, index):
    return read_in_routine(text, index)
def in_step(text, index):
    return read_in_step(text, index)
def load(text, index):
    return load_eight_bytes(text, index)
def store(text, index):
    store_eight_bytes(text, index, np.uint64(0))
def compare(text, index):
    return bytes_within(text, index, 0, 9)

# The text lies inside a larger buffer, so that an unchecked access does no harm.
text = np.zeros(300, np.uint8)[100:200]
for function in (in_kernel, in_routine, in_step, load, store, compare):
    compiled, refused = kernel(function), []
    for index in range(-1, 101):
        try:
            compiled(text, index)
        except IndexError:
            refused.append(index)
    print(*refused)
"""


def refused_indexes(folder, checks):
    variables = os.environ | {"NUMBA_BOUNDSCHECK": checks, "NUMBA_CACHE_DIR": str(folder)}
    output = subprocess.check_output([sys.executable, "-c", PROGRAM], env=variables, text=True)
    return [list(map(int, line.split())) for line in output.splitlines()]


def test_an_access_out_of_range_raises_although_the_unchecked_kernel_is_cached(tmp_path):
    assert refused_indexes(tmp_path, "0") == [[]] * 6
    one_byte, eight_bytes, window = [100], [-1, *range(93, 101)], [-1, *range(37, 101)]
    assert refused_indexes(tmp_path, "1") == [one_byte] * 3 + [eight_bytes] * 2 + [window]
