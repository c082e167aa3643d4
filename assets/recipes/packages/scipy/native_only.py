"""Stands for a module of scipy that only the container has. build.sh installs it by each name."""

from mayfly._wasm import unsupported

FEATURES = {
    "scipy.odr": "scipy.odr",
    "scipy.io._fast_matrix_market._fmm_core": "Matrix Market",
}

# This returns only if the code cannot start again in a container.
unsupported.want_native()
raise ImportError(f"{FEATURES[__name__]} needs mayfly's gvisor engine")
