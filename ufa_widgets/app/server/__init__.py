"""The Voila server and its kernels."""
