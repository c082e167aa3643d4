"""Questions of a made-up export: mayfly run sales.py --file sales.csv"""

import mayfly

sales = mayfly.read_csv("sales.csv")
print(len(sales), "rows:", sales.types, end="\n\n")

mayfly.sql("""
    SELECT region, count(*) AS orders, median(units) AS usual_units, sum(units * price) AS revenue
    FROM sales GROUP BY region ORDER BY revenue DESC
""")
