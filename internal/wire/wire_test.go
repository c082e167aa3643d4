package wire

import (
	"maps"
	"reflect"
	"slices"
	"testing"
)

func TestEachPublicFieldHasOneDescription(t *testing.T) {
	var fields []string
	for _, form := range []reflect.Type{reflect.TypeFor[Request](), reflect.TypeFor[File]()} {
		for _, field := range reflect.VisibleFields(form) {
			if field.Tag.Get("hidden") != "true" {
				fields = append(fields, field.Name)
			}
		}
	}
	slices.Sort(fields)
	if described := slices.Sorted(maps.Keys(Descriptions)); !slices.Equal(fields, described) {
		t.Errorf("the fields are %v, and those described are %v", fields, described)
	}
}
