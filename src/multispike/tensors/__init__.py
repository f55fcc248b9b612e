"""Packed symmetric tensors on the CPU and the GPU, and users' tensor files."""
