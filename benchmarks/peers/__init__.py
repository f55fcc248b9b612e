"""What the benchmarks compare against."""
