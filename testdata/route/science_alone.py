# case: scipy
# engine: wasm
# reason: the science runtime has scipy
# escalated: false
# value: 0.5
from scipy import stats

float(stats.norm.cdf(0))

# case: pandas alone
# reason: the data runtime has pandas
import pandas

# case: a method that uses scipy
# engine: wasm
# reason: the code reached for scipy, which the science runtime has
# stdout: "once\n"
# value: 0.333
import pandas as pd

print("once")
round(float(pd.Series([1, 2, 3]).corr(pd.Series([1, 3, 2]), method="kendall")), 3)

# case: a plot that needs scipy
# engine: wasm
# displays: image/png
import seaborn

seaborn.clustermap([[1, 2], [3, 5]])

# case: a linear program
# engine: wasm
# escalated: false
# value: [3.0, 1.0]
from scipy import optimize

optimize.linprog([-1, -2], [[1, 1], [1, 3]], [4, 6]).x.tolist()

# case: a part that is left out
# status: failed
# message: scipy.odr needs mayfly's gvisor engine
import scipy.odr

# case: any number of workers gives one answer
# escalated: false
import numpy as np
from scipy import fft, integrate, optimize, stats


def answers(workers):
    best = optimize.differential_evolution(
        optimize.rosen, [(0, 2)] * 2, rng=1, workers=workers, updating="deferred", maxiter=5
    )
    return [
        best.x.tolist(),
        integrate.quad_vec(np.sin, 0, 1, workers=workers),
        fft.rfft(np.eye(4), workers=workers).tolist(),
        stats.qmc.discrepancy(np.eye(3), workers=workers),
    ]


assert answers(1) == answers(2) == answers(-1)
