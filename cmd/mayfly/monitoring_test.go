package main

import (
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

var (
	// selector finds a metric's name in a query, with its conditions.
	selector = regexp.MustCompile(`\b((?:mayfly|process|go)_\w+)(?:\{(.*?)\})?`)
	// labelList finds the names by which a query groups, and those that a legend or a summary shows.
	labelList = regexp.MustCompile(`\bby \((.*?)\)|\{\{(\w+)\}\}|\$labels\.(\w+)`)
	condition = regexp.MustCompile(`(\w+)(=~|!=|=)"(.*?)"`)
	alertName = regexp.MustCompile(`- alert: (\w+)`)
)

// prometheusLabels are those that Prometheus adds to what it scrapes.
var prometheusLabels = []string{"instance", "job"}

// containerMetrics come only from a process that has Docker.
var containerMetrics = []string{"mayfly_pool_ready", "mayfly_worker_load"}

func readMonitoring(name string) string {
	text := string(must(os.ReadFile("../../deploy/monitoring/" + name)))
	return strings.ReplaceAll(text, `\"`, `"`)
}

// series returns the lines of a metric.
func series(metrics, name string) []string {
	return regexp.MustCompile(`(?m)^`+name+`[{ ].*`).FindAllString(metrics, -1)
}

func TestTheDashboardAndAlertsUseOnlyWhatIsExported(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("SKIPPED: only Linux has jailed children, and so their metrics")
	}
	f := newFleet(t, 1)
	created := f.expect(0, "", "keys", "create", "watcher", "--metrics", "--json")
	f.key = parse[struct{ Key string }](created).Key
	server := f.start("serve")
	f.await(server)
	server.run("6 * 7")
	server.expect(200, "timeout", "POST /v1/run", request("while True: pass", "timeout_ms", 1))
	metrics := server.expect(200, "", "GET /metrics", "")

	queries := readMonitoring("dashboard.json") + readMonitoring("alerts.yaml")
	isLabel := func(name string) bool {
		return slices.Contains(prometheusLabels, name) || regexp.MustCompile(`[{,]`+name+`="`).MatchString(metrics)
	}
	for _, match := range labelList.FindAllStringSubmatch(queries, -1) {
		for name := range strings.SplitSeq(match[1]+match[2]+match[3], ", ") {
			if !isLabel(name) {
				t.Errorf("no metric has the label %s", name)
			}
		}
	}
	selectors := selector.FindAllStringSubmatch(queries, -1)
	for _, match := range selectors {
		if !isLabel(match[1]) && !slices.Contains(containerMetrics, match[1]) {
			checkSelector(t, metrics, match[1], match[2])
		}
	}
	if len(selectors) < 20 {
		t.Errorf("only %d uses of metrics were found", len(selectors))
	}

	t.Run("by a worker", func(t *testing.T) {
		own := *f
		own.t = t
		worker := own.start("worker", "DOCKER_HOST="+testenv.Docker(t), "MAYFLY_GVISOR_POOL=1")
		for _, name := range containerMetrics {
			own.until("the worker exports "+name, func() bool {
				_, exported := worker.send("GET /metrics", "")
				return len(series(exported, name)) > 0
			})
		}
	})
}

// checkSelector requires a series for each condition. An alert would miss the first event of one that is not yet there.
func checkSelector(t *testing.T, metrics, name, conditions string) {
	lines := strings.Join(series(metrics, name), "\n")
	if lines == "" {
		t.Errorf("the server does not export %s", name)
		return
	}
	for _, match := range condition.FindAllStringSubmatch(conditions, -1) {
		label, value := match[1], match[3]
		if match[2] == "!=" {
			value = ".*"
		}
		hasSeries := regexp.MustCompile(`[{,]` + label + `="(` + value + `)"`).MatchString(lines)
		if !hasSeries && !slices.Contains(prometheusLabels, label) {
			t.Errorf("no series of %s has %s", name, match[0])
		}
	}
}

func TestEveryAlertIsTestedAndHasARemedy(t *testing.T) {
	page := string(must(os.ReadFile("../../docs/operations.md")))
	tests := readMonitoring("alerts.test.yaml")
	for _, match := range alertName.FindAllStringSubmatch(readMonitoring("alerts.yaml"), -1) {
		name := match[1]
		if !strings.Contains(page, "### "+name+"\n") {
			t.Errorf("docs/operations.md has no section on %s", name)
		}
		if !strings.Contains(tests, "alertname: "+name+"\n        exp_alerts:") {
			t.Errorf("no test sees %s fire", name)
		}
	}
}
