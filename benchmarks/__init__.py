"""Accuracy and speed benchmarks. Run them with `./run bench`."""
