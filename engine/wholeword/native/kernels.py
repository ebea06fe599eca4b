"""Defines the decorators, array types and machine instructions that all Numba kernels share."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core.cgutils import do_boundscheck, false_bit
from numba.extending import intrinsic
from numpy.typing import NDArray

from wholeword.cores import usable_cores as usable_cores
from wholeword.native.kernel_cache import KernelCache

U8 = NDArray[np.uint8]
I32 = NDArray[np.int32]
I64 = NDArray[np.int64]
U64 = NDArray[np.uint64]
F64 = NDArray[np.float64]
Mask = NDArray[np.bool_]
Records = NDArray[Any]

HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)
"""This is 2**64 over the golden ratio. A product with it has well-mixed high bits."""

Function = TypeVar("Function", bound=Callable[..., Any])

_ONLY_FOR_KERNELS = {
    "error_model": "numpy",
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and release the GIL so that threads run in parallel."""
    compiled = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=True)(function)
    compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def routine(function: Function) -> Function:
    """Compile a part of a kernel. It may not allocate, so its arrays need no reference counting."""
    return cast(Function, _with_wide_integers(njit(**_ONLY_FOR_KERNELS)(function)))


def step(function: Function) -> Function:
    """Compile a routine that is always inlined, because it is small or is called very often."""
    return cast(Function, _with_wide_integers(njit(forceinline=True, **_ONLY_FOR_KERNELS)(function)))


def _with_wide_integers(dispatcher: Any) -> Any:
    """Pass what is declared `int` as 64 bits. Otherwise Numba compiles for each width and constant."""
    template_for = dispatcher.get_call_template

    def widened(arguments: Any, keywords: Any) -> Any:
        wide = [
            types.int64 if declared.annotation is int and isinstance(given, types.Integer) else given
            for given, declared in zip(
                arguments, inspect.signature(dispatcher.py_func).parameters.values(), strict=False
            )
        ]
        return template_for(tuple(wide), keywords)

    dispatcher.get_call_template = widened
    return dispatcher


def _address(context: Any, builder: Any, signature: Any, arguments: Any, accessed: int = 0) -> Any:
    """Return the address of `array[index]`. With bounds checks on, check the `accessed` elements from it."""
    array, index = context.make_array(signature.args[0])(context, builder, arguments[0]), arguments[1]
    if accessed and context.enable_boundscheck:
        for checked in (index, builder.add(index, index.type(accessed - 1))):
            do_boundscheck(context, builder, checked, array.nitems)
    return builder.gep(array.data, [index])


def _load_eight_bytes(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, accessed=8)
        return builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)

    return types.uint64(array, types.int64), generate


def _store_eight_bytes(_: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, accessed=8)
        builder.store(arguments[2], builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)

    return types.void(array, types.int64, types.uint64), generate


def _bytes_within(_: Any, array: Any, index: Any, lowest: Any, highest: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), 64)
        address = _address(context, builder, signature, arguments, accessed=64)
        loaded = builder.load(builder.bitcast(address, vector.as_pointer()), align=1)

        def broadcast(byte: Any) -> Any:
            in_first = builder.insert_element(vector(None), byte, ir.IntType(32)(0))
            return builder.shuffle_vector(in_first, in_first, ir.VectorType(ir.IntType(32), 64)(None))

        start, span = broadcast(arguments[2]), broadcast(builder.sub(arguments[3], arguments[2]))
        return builder.bitcast(builder.icmp_unsigned("<=", builder.sub(loaded, start), span), ir.IntType(64))

    return types.int64(array, types.int64, types.uint8, types.uint8), generate


def _bit_count(instruction: Callable[[Any, Any], Any]) -> Any:
    def signature_and_code(_: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return instruction(builder, arguments[0])

        return types.int64(types.uint64), generate

    return intrinsic(signature_and_code)


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, int32 = ir.IntType(8).as_pointer(), ir.IntType(32)
        address = builder.bitcast(_address(context, builder, signature, arguments), pointer)
        shape = ir.FunctionType(ir.VoidType(), [pointer, int32, int32, int32])
        instruction = builder.module.declare_intrinsic("llvm.prefetch", [pointer], shape)
        for_writing, keep_close, data_cache = int32(1), int32(3), int32(1)
        builder.call(instruction, [address, for_writing, keep_close, data_cache])

    return types.void(array, types.int64), generate


load_eight_bytes: Callable[[U8, int], np.uint64] = intrinsic(_load_eight_bytes)
"""Read eight bytes from an index as one little-endian number. The caller makes sure that they exist."""

store_eight_bytes: Callable[[U8, int, np.uint64], None] = intrinsic(_store_eight_bytes)

bytes_within: Callable[[U8, int, int, int], int] = intrinsic(_bytes_within)
"""Test 64 bytes from an index at once, and return a bit for each that lies between two values."""

leading_zeros: Callable[[np.uint64 | int], int] = _bit_count(lambda code, bits: code.ctlz(bits, false_bit))
trailing_zeros: Callable[[np.uint64 | int], int] = _bit_count(lambda code, bits: code.cttz(bits, false_bit))
"""Count the zero bits below the lowest set bit. The result for zero is 64."""

popcount: Callable[[np.uint64 | int], int] = _bit_count(lambda code, bits: code.ctpop(bits))

prefetch: Callable[[NDArray[Any], int], None] = intrinsic(_prefetch)
"""Start loading an element of a flat array into the cache. The index may be out of bounds."""
