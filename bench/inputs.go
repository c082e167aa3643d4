package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

const (
	salesHeader  = "id,day,region,product,units,price"
	productCount = 500
)

func readFile(path string) string {
	return string(must(os.ReadFile(path)))
}

// filesAt makes a request's inputs of the paths.
func filesAt(paths ...string) []mayfly.File {
	var files []mayfly.File
	for _, path := range paths {
		files = append(files, mayfly.File{Path: path})
	}
	return files
}

// salesData is the paths of a made-up table of 37 bytes a row, and of one to join it with.
type salesData struct {
	dir      string
	sales    string
	products string
}

// writeSales writes the tables, unless an earlier section has.
func writeSales(rows int) salesData {
	dir := filepath.Join(scratch, fmt.Sprint("sales-", rows))
	data := salesData{dir: dir, sales: filepath.Join(dir, "sales.csv"), products: filepath.Join(dir, "products.csv")}
	if _, err := os.Stat(dir); err == nil {
		return data
	}

	random := rand.New(rand.NewPCG(1, 2))
	regions := strings.Fields("north south east west centre coast hills isles")
	writeCSV(data.sales, salesHeader, rows, func(id int) string {
		day := randomDay(random)
		region := regions[random.IntN(len(regions))]
		product := random.IntN(productCount)
		units := 1 + random.IntN(20)
		price := 500 * random.Float64()
		return fmt.Sprintf("%d,%s,%s,%d,%d,%.2f", id, day, region, product, units, price)
	})
	writeCSV(data.products, "product,weight", productCount, func(product int) string {
		return fmt.Sprintf("%d,%d", product, 1+product%9)
	})

	waitUntilHashesAreKept()
	return data
}

// waitUntilHashesAreKept is needed because mayfly hashes a file on every run for two seconds after it has changed.
func waitUntilHashesAreKept() { time.Sleep(2100 * time.Millisecond) }

// writeOrders returns the path of a new table, whose products are text.
func writeOrders(rows int) string {
	path := filepath.Join(scratch, fmt.Sprint("orders-", rows), "orders.csv")
	random := rand.New(rand.NewPCG(1, 2))
	regions := strings.Fields("north south east west centre islands")
	writeCSV(path, salesHeader, rows, func(id int) string {
		day := randomDay(random)
		region := regions[random.IntN(len(regions))]
		product := random.IntN(productCount)
		units := 1 + random.IntN(20)
		price := 100 * random.Float64()
		return fmt.Sprintf("%d,%s,%s,p%d,%d,%.2f", id, day, region, product, units, price)
	})
	return path
}

func randomDay(random *rand.Rand) string {
	return fmt.Sprintf("2024-%02d-%02d", 1+random.IntN(12), 1+random.IntN(28))
}

func writeCSV(path, header string, rows int, line func(row int) string) {
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	file := must(os.Create(path))
	buffered := bufio.NewWriter(file)
	must(fmt.Fprintln(buffered, header))
	for i := range rows {
		must(fmt.Fprintln(buffered, line(i)))
	}
	check(buffered.Flush())
	check(file.Close())
}
