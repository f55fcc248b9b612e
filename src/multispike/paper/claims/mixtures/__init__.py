"""The claims of the mixture paper."""
