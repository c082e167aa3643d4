# case: pandas draws with no import of matplotlib
# figures: 3
import pandas as pd

frame = pd.DataFrame({"a": [1, 3, 2, 5], "b": [2.0, 1, 4, 3]}, pd.date_range("2024-01-30", periods=4))
frame.plot(secondary_y="b")
frame.hist()
frame.reset_index(drop=True).plot.barh(stacked=True, table=True)
None

# case: dates on pyplot's axes
# figures: 1
import matplotlib.pyplot as plt
import pandas as pd

days = pd.date_range("2024-03-01", periods=90, tz="Europe/Oslo")
plt.plot(days, range(90))
plt.gcf().autofmt_xdate()

# case: a table's gradient
# stdout: background-color: #023858
import pandas as pd

print(pd.DataFrame({"a": [1, 2]}).style.set_uuid("a").background_gradient().to_html())
