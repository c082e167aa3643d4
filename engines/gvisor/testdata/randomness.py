"""Prints a line for each source of randomness. No line may be the same in two containers."""

import gc
import multiprocessing
import os
import random
import secrets
import ssl
import tempfile
import uuid

import numpy
import pandas
import pyarrow.compute
import scipy.stats
import sklearn.model_selection

# This finds any generator that a library has made for itself, before the code has drawn from one.
gc.unfreeze()
for each in gc.get_objects():
    if isinstance(each, random.Random) and not isinstance(each, random.SystemRandom):
        print("a generator of Python's", each.getstate()[1][:4])
    elif isinstance(each, numpy.random.BitGenerator):
        print("a generator of numpy's", each.random_raw())

print("random", random.random())
print("numpy", numpy.random.random(), numpy.random.standard_normal())
print("numpy's new generator", numpy.random.default_rng().random())
print("pandas", pandas.Series(range(1000)).sample(9).tolist())
print("scipy", scipy.stats.norm.rvs())
print("scikit-learn", sklearn.model_selection.train_test_split(range(1000), test_size=9)[1])
print("pyarrow", pyarrow.compute.random(1)[0])
print("the kernel", os.urandom(8))
print("secrets", secrets.token_hex(8))
print("OpenSSL", ssl.RAND_bytes(8))
print("uuid", uuid.uuid4())
print("tempfile", tempfile.mkdtemp())
print("multiprocessing", bytes(multiprocessing.current_process().authkey))
