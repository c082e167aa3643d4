package wire

import (
	"maps"
	"reflect"
	"slices"
	"testing"
)

func TestEachPublicFieldHasOneDescription(t *testing.T) {
	var fields []string
	for _, value := range []any{Request{}, File{}, Tool{}, ToolList{}, Resumption{}, ToolResult{}} {
		form := reflect.TypeOf(value)
		for _, field := range reflect.VisibleFields(form) {
			if field.Tag.Get("hidden") != "true" {
				fields = append(fields, form.Name()+"."+field.Name)
			}
		}
	}
	slices.Sort(fields)
	if described := slices.Sorted(maps.Keys(Descriptions)); !slices.Equal(fields, described) {
		t.Errorf("the fields are %v, and those described are %v", fields, described)
	}
}
