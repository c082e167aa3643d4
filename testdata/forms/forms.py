# The data that Request.DataForms adds. "chart" and "table" are JSON, in which an object names only
# the fields to check. Each case has plt, np and pd.

# case: lines with names, units and a gap
# chart: {"type": "line", "title": "Speed", "x_label": "Time (s)", "x_unit": "s", "y_unit": "m/s", "x_scale": "linear", "y_scale": "log", "elements": [{"label": "car", "points": [[0, 1], [1, null], [2, 100]]}, {"label": "Line 1", "points": [[0, 5], [1, 6]]}]}
plt.plot([1, np.nan, 100], label="car")
plt.plot([5, 6])
plt.axhline(3)
plt.gca().set(title="Speed", xlabel="Time (s)", ylabel="Speed [m/s]", yscale="log")

# case: names along an axis, and a legend that is given its names
# chart: {"x_scale": "categorical", "x_ticks": ["b", "a"], "x_tick_labels": ["b", "a"], "x_label": null, "elements": [{"label": "one", "points": [["b", 1], ["a", 2]]}, {"label": "two", "points": [["a", 3], ["b", 4]]}]}
plt.plot(["b", "a"], [1, 2])
plt.plot(["a", "b"], [3, 4])
plt.legend(["one", "two"])

# case: dates
# chart: {"x_scale": "datetime", "elements": [{"points": [["2024-01-01T00:00:00", 1], ["2024-03-05T06:07:08", 2]]}]}
plt.plot(pd.to_datetime(["2024-01-01 00:00:00", "2024-03-05 06:07:08"]), [1, 2])

# case: dates with a zone
# chart: {"elements": [{"points": [["2024-01-01T00:00:00+01:00", 1], ["2024-01-02T00:00:00+01:00", 2]]}]}
plt.plot(list(pd.date_range("2024-01-01", periods=2, tz="Europe/Oslo")), [1, 2])

# case: a regular time series of pandas
# chart: {"x_scale": "datetime", "elements": [{"label": "n", "points": [["2024-01-01T00:00:00", 1], ["2024-02-01T00:00:00", 2], ["2024-03-01T00:00:00", 3]]}]}
pd.DataFrame({"n": [1, 2, 3]}, pd.date_range("2024-01-01", periods=3, freq="MS")).plot()

# case: a series of business days
# chart: {"elements": [{"points": [["2024-01-04T00:00:00", 1], ["2024-01-05T00:00:00", 2], ["2024-01-08T00:00:00", 3]]}]}
pd.Series([1, 2, 3], pd.bdate_range("2024-01-04", periods=3)).plot()

# case: a series of durations is not taken for dates
# chart: {"x_scale": "linear"}
pd.Series([1, 2, 4], pd.to_timedelta([1, 2, 3], unit="h")).plot()

# case: a line with error bars
# chart: {"type": "line", "elements": [{"label": "mean", "points": [[1, 3], [2, 4]]}]}
plt.errorbar([1, 2], [3, 4], yerr=1, capsize=3, label="mean")

# case: seaborn's lines
# chart: {"type": "line", "elements": [{"label": "a", "points": [[1, 2], [2, 5]]}, {"label": "b", "points": [[1, 7], [2, 8]]}]}
import seaborn as sns
sns.lineplot(x=[1, 1, 2, 1, 2], y=[1, 3, 5, 7, 8], hue=list("aaabb"))

# case: points, with a colour bar
# chart: {"type": "scatter", "elements": [{"label": "Group 0", "points": [[1, 3], [2, 4]]}]}
plt.colorbar(plt.scatter([1, 2], [3, 4], c=[5, 6]))

# case: seaborn's points
# chart: {"type": "scatter", "elements": [{"label": "a", "points": [[1, 4], [3, 6]]}, {"label": "b", "points": [[2, 5]]}]}
import seaborn as sns
sns.scatterplot(x=[1, 2, 3], y=[4, 5, 6], hue=list("aba"))

# case: bars of one height
# chart: {"type": "bar", "x_label": "City", "elements": [{"label": "Oslo", "group": "2024", "value": 2}, {"label": "Rome", "value": 2}]}
plt.bar(["Oslo", "Rome"], [2, 2], yerr=1, label="2024")
plt.xlabel("City")

# case: bars that lie down
# chart: {"x_label": "City", "y_label": "People", "elements": [{"label": "Oslo", "value": -1}, {"label": "Rome", "value": 3}]}
plt.barh(["Oslo", "Rome"], [-1, 3])
plt.gca().set(xlabel="People", ylabel="City")

# case: groups of bars
# chart: {"elements": [{"label": "x", "group": "a", "value": 1}, {"label": "y", "group": "a", "value": 2}, {"label": "x", "group": "b", "value": 3}, {"label": "y", "group": "b", "value": 4}]}
pd.DataFrame({"a": [1, 2], "b": [3, 4]}, ["x", "y"]).plot.bar()

# case: stacked bars
# chart: {"elements": [{"group": "a", "value": 1}, {"group": "b", "value": 3}]}
pd.DataFrame({"a": [1], "b": [3]}).plot.bar(stacked=True)

# case: seaborn's bars, one of which is missing
# chart: {"type": "bar", "elements": [{"label": "x", "group": "a", "value": 2}, {"label": "y", "group": "a", "value": 5}, {"label": "y", "group": "b", "value": 7}]}
import seaborn as sns
sns.barplot(x=list("xxyy"), y=[1, 3, 5, 7], hue=list("aaab"), capsize=0.1)

# case: bars that have no tick do not take another's name
# chart: {"elements": [{"label": "first"}, {"label": "2001"}, {"label": "2002"}, {"label": "last"}]}
plt.bar([2000, 2001, 2002, 2003], [1, 2, 3, 4])
plt.xticks([2000, 2003], ["first", "last"])

# case: a histogram
# chart: {"type": "bar", "elements": [{"label": "1", "group": "n", "value": 2}, {"label": "3", "value": 1}]}
plt.hist([0, 1, 4], bins=2, label="n")

# case: a pie
# chart: {"type": "pie", "elements": [{"label": "a", "angle": 90, "radius": 1}, {"label": "b", "angle": 270}]}
plt.pie([1, 3], labels=["a", "b"], autopct="%d", shadow=True)

# case: boxes
# chart: {"type": "box_and_whisker", "elements": [{"label": "a", "min": 1, "first_quartile": 2, "median": 3, "third_quartile": 4, "max": 4, "outliers": [100]}, {"label": "b", "min": 7, "max": 7, "outliers": []}]}
plt.boxplot([[1, 2, 3, 4, 100], [7, 7]], tick_labels=["a", "b"], showmeans=True)

# case: seaborn's boxes, lying down in groups
# chart: {"x_label": "day", "elements": [{"label": "Mon, a", "median": 2}, {"label": "Mon, b", "median": 6}]}
import seaborn as sns
sns.boxplot(pd.DataFrame({"day": "Mon", "n": [1, 3, 5, 7], "who": list("aabb")}), x="n", y="day", hue="who")

# case: several axes, one of them unused
# chart: {"type": "superchart", "title": "All", "elements": [{"type": "line", "title": "Left"}, {"type": "bar", "title": null}, {"type": "unknown", "elements": []}]}
figure, axes = plt.subplots(1, 4)
axes[0].plot([1, 2])
axes[0].set_title("Left")
axes[1].bar(["a"], [1])
axes[2].imshow([[1]])
figure.suptitle("All")

# case: a plot of two kinds is not passed off as one of them
# chart: {"type": "unknown", "elements": []}
plt.bar([1, 2], [3, 4])
plt.plot([1, 2], [5, 6])

# case: too many points leave only the picture
# chart: null
plt.plot(np.arange(200_000))

# case: a table
# table: {"n": [1, null], "when": ["2024-01-02T00:00:00", null], "x": [0.5, null], "3": ["é", null]}
pd.DataFrame({"n": pd.array([1, None]), "when": pd.to_datetime(["2024-01-02", None]), "x": [0.5, np.inf], 3: ["é", None]})

# case: a table whose names repeat has no data
# table: null
pd.DataFrame([[1, 2]], columns=["a", "a"])

# case: a large table has no data, and not a part of it
# table: null
pd.DataFrame({"text": ["x" * 1000] * 5000})
