# The cells from which conversations are generated, with an empty line between cells. A topic's first cell sets it up,
# and its others work in any order, any number of times. Every conversation has the first topic.

# topic: a frame
df = pd.DataFrame({"x": np.random.rand(60), "k": np.random.choice(list("abc"), 60)}, pd.date_range("2024", periods=60))
df["y"] = 2 * df.x + np.random.randn(60)
alias = df
df.shape

df["z"] = df.get("z", 0) + df.x
alias.tail(3)

df = df.assign(y=df.y * 1.5)
df is alias, df.y.mean(), alias.y.mean()

df.sample(3)

df.groupby("k").y.agg(["mean", "size"])

type(_).__name__, type(__).__name__

print(df.dtypes, random.random(), np.random.randint(100))

# topic: options
import decimal, warnings
np.set_printoptions(precision=3)

pd.set_option("display.precision", random.randint(1, 5))
df.head(2)

pd.options.display.float_format = "{:,.2f}".format

pd.options.display.float_format = lambda v: f"{v:.1%}"

pd.reset_option("display.float_format")
pd.set_option("display.max_rows", 6)
df.y

decimal.getcontext().prec += 1
decimal.Decimal(1) / 7, df.x.to_numpy()[:4]

warnings.filterwarnings("error", category=RuntimeWarning, message="divide")

warnings.simplefilter("ignore")

np.ones(2) / 0

np.random.seed(random.randrange(100))

# topic: closures
def counter(step):
    total = 0
    def add(times=1):
        nonlocal total
        total += step * times
        return total
    return add
scale, log = 2, []
counters = {n: counter(n) for n in (1, 10)}
rules = [lambda v: v * scale, abs, np.sqrt, log.append]
def remember(v, seen=[], factor=scale):
    seen.append(v * factor)
    return seen

[add() for add in counters.values()]

scale += 1
[rule(4) for rule in rules], log

remember(len(log))

counters[len(counters) + 100] = counter(scale)
rules.append(lambda v, s=scale: v - s)

df.x.head(3).map(rules[0])

# topic: containers
import collections, itertools
stock = {"a": 1}
report = {"keys": stock.keys(), "nested": collections.defaultdict(lambda: collections.defaultdict(list)), "ids": itertools.count(5)}
rows = iter(range(1000))

stock[f"item{next(rows)}"] = next(report["ids"])

report["nested"][len(stock)]["a"].append(random.random())
{key: dict(value) for key, value in report["nested"].items()}

list(report["keys"]), next(rows)

first, *rest = stock.items()
first, rest

# topic: windows
window, weekly, smooth, growing = df.y.rolling(5), df[["x", "y"]].resample("W"), df.x.ewm(span=4), df.groupby("k").x.expanding()

window.mean().tail(3)

weekly.agg(["min", "max"]).head(2)

smooth.std().iloc[-1], growing.sum().tail(2)

window = df.x.rolling("7D", min_periods=2)
window.count().sum()

# topic: formulas
import statsmodels.api as sm, statsmodels.formula.api as smf
def squash(v):
    return np.tanh(v)
fit = smf.ols("y ~ x + C(k)", df).fit()

sm.stats.anova_lm(fit, typ=2)

fit.predict(pd.DataFrame({"x": [0.5], "k": ["b"]}))

other = smf.ols("y ~ squash(x) + center(x) + C(k)", df).fit()
sm.stats.anova_lm(fit, other).round(6)

fit = smf.ols("y ~ np.log(x) + squash(x) + k", df).fit(cov_type="HC1")
fit.params.round(6)

fit.get_prediction(df.head(2)).summary_frame().round(6)

# topic: estimators
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVR
train, test = train_test_split(df)
columns = ColumnTransformer([("n", StandardScaler(), ["x"]), ("c", OneHotEncoder(), ["k"])])
model = Pipeline([("columns", columns), ("last", Ridge())]).fit(train, train.y)

model.predict(test).round(6)

model.set_params(last=RandomForestRegressor(4)).fit(train, train.y)

model.set_params(last=GradientBoostingRegressor(n_estimators=4)).fit(train, train.y).score(test, test.y)

search = GridSearchCV(model, {"last": [SVR(), Ridge(2)]}, cv=2).fit(train, train.y)
model = search.best_estimator_
search.best_params_

columns.get_feature_names_out(), model.score(test, test.y)

# topic: statistics
from scipy import optimize, stats
result, law = stats.ttest_ind(df.x, df.y), stats.norm(*stats.norm.fit(df.y))

result.confidence_interval(0.9), result.pvalue

result = stats.pearsonr(df.x, df.y)

law.rvs(2), law.ppf(0.9)

law = stats.gamma(2, scale=df.x.mean())
best = optimize.minimize_scalar(lambda v: -law.pdf(v), bounds=(0, 5))
round(best.x, 4)

# topic: figures
import matplotlib.pyplot as plt, seaborn as sns
fig, ax = plt.subplots(figsize=(2, 2))

line, = ax.plot(df.x.to_numpy())
line.get_color(), len(ax.lines), ax.get_ylim()

ax.set_title(ax.get_title() + "a")
ax.title.get_text(), ax.figure is fig

sns.set_theme(style=random.choice(["darkgrid", "ticks"]))

plt.style.use("ggplot")

plt.rcParams["axes.facecolor"], plt.rcParams["axes.prop_cycle"].by_key()["color"][0]

df.y.plot(figsize=(2, 2))
len(plt.gca().lines), len(plt.get_fignums())

# topic: a database
import sqlite3
db = sqlite3.connect(":memory:")
df[["x", "k"]].to_sql("t", db, index=False)
cursor = db.execute("select k from t")

pd.read_sql("select k, count(*) n, round(sum(x), 6) s from t group by k", db)

cursor.fetchmany(2)

cursor.execute("delete from t where rowid = (select min(rowid) from t)")
db.commit()

cursor.execute("select count(*) from t").description[0][0]

# topic: reports
import docx, openpyxl
book, document = openpyxl.Workbook(), docx.Document()
sheet, paragraph = book.active, document.add_paragraph("a")
writer = pd.ExcelWriter("out.xlsx", engine="openpyxl")

sheet.append([sheet.max_row, "text"])
list(book.active.values)

paragraph.add_run("b")
document.add_heading("c")
[each.text for each in document.paragraphs]

df.head(2).to_excel(writer, sheet_name=f"s{len(writer.sheets)}")
list(writer.sheets)

df.head(1).to_excel(writer, sheet_name="last")
writer.close()
names = list(pd.read_excel("out.xlsx", sheet_name=None))
writer = pd.ExcelWriter("out.xlsx", engine="openpyxl")
names

book.save("book.xlsx")
document.save("document.docx")
openpyxl.load_workbook("book.xlsx").active.max_row, len(docx.Document("document.docx").paragraphs)
