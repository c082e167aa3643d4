package table

import (
	"strings"
	"testing"
)

func TestTheCacheKeepsUsersApartAndKeepsToItsBudget(t *testing.T) {
	cache := NewCache(12 << 10) // It holds two small tables.
	readFor := ""
	for _, user := range strings.Split("aabacab", "") {
		budget := &Budget{Limit: 1 << 20}
		got, err := cache.Get(t.Context(), Key{User: user}, nil, budget, func(Wanted) (*Table, bool, error) {
			readFor += user
			content := strings.NewReader("a\n1")
			table, err := Read(t.Context(), content, content.Size(), Options{}, budget)
			return table, true, err
		})
		if err != nil || budget.Used() != got.Size() {
			t.Fatalf("it was charged %d: %v", budget.Used(), err)
		}
	}
	if readFor != "abcb" {
		t.Errorf("it read for %s", readFor)
	}
}
