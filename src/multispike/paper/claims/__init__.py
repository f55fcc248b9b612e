"""Statement in, verdict out. Each study is a module with a `study` function."""
