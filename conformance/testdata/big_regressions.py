# Fits to 200,000 rows, whose counts and products of counts pass 2**31. Blank lines part them.
# Each is run on both engines. What an optimizer finds is rounded to its tolerance.
import statsmodels.api as sm
import statsmodels.formula.api as smf
from statsmodels.stats import diagnostic, nonparametric

n = 200_000
rng = np.random.default_rng(1)
df = pd.DataFrame({"x": rng.normal(size=n), "shop": rng.integers(0, 70_000, n)})
df["region"] = np.array(list("NSEW"), object)[df.shop % 4]
df["y"] = 2 * df.x + df.shop % 4 + rng.normal(size=n)
df["bought"] = (df.y > 2).astype(int)
df["visits"] = rng.poisson(np.exp(1 + df.x / 4))

line = smf.ols("y ~ x * C(region)", df).fit()
(line.bse, line.rsquared, line.llf, line.df_resid, sm.stats.anova_lm(line, typ=2))

(
    line.get_robustcov_results("cluster", groups=df.shop).bse,
    line.get_robustcov_results("HAC", maxlags=3).bse,
    sm.stats.durbin_watson(line.resid),
    sm.stats.jarque_bera(line.resid),
    diagnostic.het_breuschpagan(line.resid, line.model.exog),
    diagnostic.acorr_ljungbox(line.resid, lags=[5]),
    np.round(diagnostic.lilliefors(line.resid), 5),  # Its p-value magnifies the last digits.
)

logit = smf.logit("bought ~ x + region", df).fit(disp=False)
counts = smf.glm("visits ~ x", df, family=sm.families.Poisson()).fit()
(logit.bse, logit.pred_table(), counts.deviance)

tukey = sm.stats.multicomp.pairwise_tukeyhsd(df.y, df.region)
(tukey.meandiffs, tukey.reject, tukey.confint.round(7))

ranks = nonparametric.rank_compare_2indep(df.visits[: n // 2], df.visits[n // 2 :])
table = sm.stats.Table2x2(pd.crosstab(df.bought, df.x > 0))
(ranks.statistic, ranks.prob1, table.oddsratio, table.test_nominal_association().statistic)

sm.stats.multipletests(rng.random(n) ** 4, method="fdr_bh")[:2]

survival = sm.SurvfuncRight(df.visits, df.bought)
(survival.surv_prob, survival.surv_prob_se, survival.n_risk)

(
    sm.nonparametric.lowess(df.y, df.x, frac=0.01, it=1, delta=0.1),
    sm.nonparametric.KDEUnivariate(df.y).fit().density.round(10),
)

series = sm.tsa.arma_generate_sample([1, -0.6], [1, 0.3], n, distrvs=rng.standard_normal)
root = sm.tsa.adfuller(series, maxlag=2, result_object=False)
(sm.tsa.acf(series, nlags=5), sm.tsa.pacf(series, nlags=3), root)

arma = sm.tsa.SARIMAX(series, order=(1, 0, 1)).smooth([0.6, 0.3, 1], cov_type="none")
(arma.llf, arma.forecast(3), arma.smoothed_state)

ets = sm.tsa.ETSModel(series, initialization_method="known", initial_level=0)
regimes = sm.tsa.MarkovRegression(series, 2)
(
    sm.tsa.STL(series, period=7).fit().trend,
    ets.smooth([0.4], return_raw=True)[0],
    regimes.loglike(np.array([0.9, 0.1, -1, 1, 1])),
)
