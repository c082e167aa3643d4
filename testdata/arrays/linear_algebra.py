# The sizes here lie on both sides of the tiles and blocks of the data runtime's BLAS.

# case: products are exact for whole numbers, in every type and layout
import itertools

import numpy as np

rng = np.random.default_rng(0)


def whole_numbers(dtype, *shape):
    real, imaginary = rng.integers(-9, 10, (2, *shape))
    return (real + 1j * imaginary if dtype in "FD" else real).astype(dtype)


shapes = [(1, 1, 1), (3, 5, 2), (8, 8, 4), (9, 257, 7), (391, 130, 6), (5, 1030, 1), (1, 9, 1030)]
for dtype, (m, k, n) in itertools.product("fdFD", shapes):
    a = whole_numbers(dtype, m, k)
    b = whole_numbers(dtype, k, n)
    want = np.einsum("ik,kj->ij", a, b)  # This does not use BLAS.
    for orders in itertools.product("CF", repeat=2):
        left, right = map(np.asarray, (a, b), (None, None), orders)
        assert (left @ right == want).all(), (dtype, m, k, n, orders)
        assert (np.dot(left, right) == want).all(), (dtype, m, k, n, orders)
        assert (left @ right[:, 0] == want[:, 0]).all(), (dtype, m, k, n, orders)
    assert (a @ a.T == np.einsum("ik,jk->ij", a, a)).all(), (dtype, m, k)
    assert a[0] @ b[:, 0] == want[0, 0], (dtype, k)

# case: a product spreads NaN, even by a zero, and only where it belongs
import numpy as np

a = np.zeros((9, 9))
a[2, 3] = np.nan
row = np.arange(9) == 2
assert (np.isnan(a @ np.zeros((9, 5))) == row[:, None]).all()
assert (np.isnan(a @ a.T) == (row[:, None] | row)).all()
assert (np.isnan(a @ np.zeros(9)) == row).all()
assert not np.isnan(np.matmul(np.eye(9), np.eye(9), out=np.full((9, 9), np.nan))).any()

# case: a long dot product in single precision keeps its digits
import numpy as np

tenths = np.full(1_000_000, 0.1, "f")
assert abs(tenths @ np.ones_like(tenths) - 100_000) < 50

# case: decompositions give their matrices back
import numpy as np
from numpy import linalg

rng = np.random.default_rng(0)
for size in [3, 17, 150]:
    for imaginary in [0, 1j]:
        a = rng.normal(size=(size, size)) + imaginary * rng.normal(size=(size, size))
        positive = a @ a.conj().T + np.eye(size)
        assert np.allclose(a @ linalg.inv(a), np.eye(size))
        assert np.allclose(a @ linalg.lstsq(a, a[0])[0], a[0])
        assert np.allclose(np.matmul(*linalg.qr(a)), a)
        lower = linalg.cholesky(positive)
        assert np.allclose(lower @ lower.conj().T, positive)
        u, s, vh = linalg.svd(a)
        assert np.allclose(u * s @ vh, a)
        for matrix, decompose in [(a, linalg.eig), (positive, linalg.eigh)]:
            values, vectors = decompose(matrix)
            assert np.allclose(matrix @ vectors, vectors * values)

# case: eigenvectors and singular vectors have their native signs
# value: ([[-0.825, -0.416], [0.566, -0.909]], [[-0.405, -0.915], [-0.915, 0.405]])
import numpy as np

a = np.array([[1, 2], [3, 4]])
np.linalg.eig(a)[1].round(3).tolist(), np.linalg.svd(a)[0].round(3).tolist()

# case: an argument that LAPACK refuses is an error, and the code goes on
# value: 'SVD did not converge in Linear Least Squares'
import numpy as np

try:
    np.linalg.lstsq(np.full((3, 2), np.nan), np.ones(3))
except np.linalg.LinAlgError as error:
    message = str(error)
message

# case: long sums of single-precision complex numbers keep their digits
import numpy as np

tenths = np.full((2, 1_000_000), 0.1, "F")
ones = np.ones(1_000_000, "F")
for total in [tenths[0] @ ones, np.vdot(tenths[0], ones), *(tenths @ ones)]:
    assert abs(total - 100_000) < 200  # With one float for the sum, it is 958 too much.

# case: a complex pivot may have one part that is tiny beside the other
import numpy as np

real = np.array([[1, 0.3], [0.1, 2]]) / 1000
want = np.array([[2, -0.3], [-0.1, 1]]) * 1000 / 1.97
for tiny in [1e-300, 1e-314, 1e-320]:
    assert np.allclose(np.linalg.inv(real + tiny * 1j), want), tiny
    assert np.allclose(np.linalg.inv(real * 1j + tiny), want / 1j), tiny
    assert np.isclose(np.linalg.det(real + tiny * 1j), 1.97e-6, atol=0), tiny
