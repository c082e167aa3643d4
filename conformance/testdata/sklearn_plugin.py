"""Is the conftest.py of each sub-package of scikit-learn whose tests are run.

Many tests map a file only to get arrays that cannot be written to. WASI has no mmap, so they are
given such arrays in another way.
"""

import pickle
import tempfile

from sklearn.utils import _testing


def read_only_copy(data: object, mmap_mode: str = "r", return_folder: bool = False) -> object:
    buffers: list[pickle.PickleBuffer] = []
    pickled = pickle.dumps(data, protocol=5, buffer_callback=buffers.append)
    storage = bytes if mmap_mode == "r" else bytearray
    copy = pickle.loads(pickled, buffers=[storage(buffer.raw()) for buffer in buffers])
    return (copy, tempfile.mkdtemp()) if return_folder else copy


_testing.create_memmap_backed_data = read_only_copy
