"""Compiled inner loops.

They fix the order of every sum and call no BLAS. Lazy noise draws in response to the path, so one
rounding difference could redraw it; this way a seed means the same bits under any BLAS, vector
width or thread count.
"""
