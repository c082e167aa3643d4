"""Times numpy's operations where it runs, and prints one line of JSON. See arrays.go."""

import json
import statistics
import time

import numpy as np

rng = np.random.default_rng(0)
a, b, c = rng.uniform(1, 2, (3, 1_000_000))
whole = rng.integers(0, 1000, 1_000_000)
left, right = rng.normal(size=(2, 400, 400))

operations = {
    "400 by 400 matrix product": lambda: left @ right,
    "`solve`, 400 by 400": lambda: np.linalg.solve(left, right),
    "`svd`, 200 by 200": lambda: np.linalg.svd(left[:200, :200])[1],
    "`a * b + c`": lambda: a * b + c,
    "`sqrt(a * a + b * b) / c`": lambda: np.sqrt(a * a + b * b) / c,
    "`(a > b).sum()`": lambda: (a > b).sum(),
    "`a.std()`": a.std,
    "`whole * 3 + 1`": lambda: whole * 3 + 1,
    "`exp(a)`": lambda: np.exp(a),
}

timings = []
for name, operation in operations.items():
    answer = float(np.abs(operation()).sum())
    times = []
    for _ in range(5):
        began = time.perf_counter_ns()
        operation()
        times.append(time.perf_counter_ns() - began)
    timings.append({"Name": name, "Took": statistics.median(times), "Answer": f"{answer:.6g}"})
print(json.dumps(timings))
