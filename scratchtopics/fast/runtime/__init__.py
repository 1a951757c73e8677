"""What the kernels run on: compilation and its cache, threads, and vector registers."""
