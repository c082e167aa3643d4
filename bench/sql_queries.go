package main

// A question is a query whose whole result is wanted. All contenders get the same text.
type question struct {
	name string
	sql  string
}

// groupByQuestions ask what the ten group-by questions of db-benchmark do, of a table with the same columns.
var groupByQuestions = []question{
	{"q1, sum by one key", "SELECT id1, sum(v1) AS v1 FROM x GROUP BY id1"},
	{"q2, sum by two keys", "SELECT id1, id2, sum(v1) AS v1 FROM x GROUP BY id1, id2"},
	{"q3, sum and mean by many texts", "SELECT id3, sum(v1) AS v1, avg(v3) AS v3 FROM x GROUP BY id3"},
	{"q4, three means", "SELECT id4, avg(v1) AS v1, avg(v2) AS v2, avg(v3) AS v3 FROM x GROUP BY id4"},
	{"q5, three sums by many integers", "SELECT id6, sum(v1) AS v1, sum(v2) AS v2, sum(v3) AS v3 FROM x GROUP BY id6"},
	{"q6, median and deviation", "SELECT id4, id5, median(v3) AS middle, stddev(v3) AS sd FROM x GROUP BY id4, id5"},
	{"q7, range", "SELECT id3, max(v1) - min(v2) AS spread FROM x GROUP BY id3"},
	{"q8, top two of each group", `SELECT id6, v3 FROM (
		SELECT id6, v3, row_number() OVER (PARTITION BY id6 ORDER BY v3 DESC) AS place FROM x WHERE v3 IS NOT NULL
		) AS ranked WHERE place <= 2`},
	{"q9, squared correlation", "SELECT id2, id4, pow(corr(v1, v2), 2) AS r2 FROM x GROUP BY id2, id4"},
	{"q10, six keys", `SELECT id1, id2, id3, id4, id5, id6, sum(v3) AS v3, count(*) AS n FROM x
		GROUP BY id1, id2, id3, id4, id5, id6`},
}

// salesQuestions have the shapes that db-benchmark lacks.
var salesQuestions = []question{
	{"filter and two keys", `SELECT region, product, sum(units * price) AS revenue FROM sales
		WHERE price > 100 AND units >= 5 GROUP BY region, product`},
	{"CASE", `SELECT CASE WHEN price < 50 THEN 'low' WHEN price < 300 THEN 'middle' ELSE 'high' END AS band,
		count(*) AS n, sum(CASE WHEN units > 10 THEN price ELSE 0 END) AS bulk FROM sales GROUP BY band`},
	{"DISTINCT", "SELECT region, count(DISTINCT product) AS products FROM sales GROUP BY region"},
	{"by month", `SELECT substr(CAST(day AS text), 1, 7) AS month, round(avg(price), 2) AS price FROM sales
		GROUP BY month ORDER BY month`},
	{"order with limit", "SELECT id, region, units * price AS revenue FROM sales ORDER BY revenue DESC, id LIMIT 20"},
	{"join", `SELECT region, sum(units * weight) AS load FROM sales JOIN products USING (product)
		GROUP BY region HAVING count(*) > 10`},
}

// heldOutQuestions were written before the code that they measure, which must not be tuned on them.
var heldOutQuestions = []question{
	{"a quarter's best days", `SELECT day, sum(units) AS units FROM sales
		WHERE day BETWEEN '2024-04-01' AND '2024-06-30' AND region IN ('north', 'coast', 'isles')
		GROUP BY day ORDER BY units DESC, day LIMIT 5`},
	{"above the mean", `SELECT count(*) AS n, min(price) AS least FROM sales
		WHERE price > (SELECT avg(price) FROM sales)`},
	{"a pattern", `SELECT upper(region) AS name, max(price) AS dearest, avg(units) AS units FROM sales
		WHERE region LIKE '%st%' GROUP BY 1 ORDER BY 1`},
	{"distinct pairs", "SELECT DISTINCT id1, id5 FROM x WHERE v1 = 3 ORDER BY id1, id5"},
	{"two steps", `WITH totals AS (SELECT id3, sum(v3) AS total, count(*) AS n FROM x GROUP BY id3)
		SELECT n, count(*) AS keys, avg(total) AS total FROM totals GROUP BY n ORDER BY n`},
	{"a histogram", "SELECT floor(price / 25) * 25 AS bin, count(*) AS n FROM sales GROUP BY bin ORDER BY bin"},
	{"a left join", `SELECT p.weight, count(s.id) AS n, coalesce(sum(s.price), 0) AS total
		FROM products AS p LEFT JOIN sales AS s ON s.product = p.product AND s.units = 20 GROUP BY p.weight`},
	{"many rows", "SELECT id, region, price * 1.2 AS gross FROM sales WHERE units > 15 ORDER BY price, id"},
	{"shares of a total", `SELECT region, 100.0 * sum(units) / sum(sum(units)) OVER () AS share FROM sales
		GROUP BY region ORDER BY region`},
	{"a union", `SELECT 'cheap' AS kind, count(*) AS n FROM sales WHERE price < 10
		UNION ALL SELECT 'dear', count(*) FROM sales WHERE price > 490`},
}
