"""The law of recovery as N → ∞ with M = c·N^(p−2). docs/critical-limit.md derives it.

Nothing here imports a noise, a method or a kernel, so it is a second route to what they simulate.
"""
