"""Saved results in, figures out. Nothing here simulates."""
