"""Algorithms that move the estimators, behind one protocol."""
