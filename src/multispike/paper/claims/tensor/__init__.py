"""The claims of the tensor paper."""
