"""Giving freed memory back to the system."""

import ctypes
import sys


def trim_heap() -> None:
    """glibc keeps the holes that large arrays leave in each thread's heap, so a service would grow for hours."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(ctypes.c_size_t(0))
