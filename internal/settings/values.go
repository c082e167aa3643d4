package settings

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/BurntSushi/toml"
	"github.com/dustin/go-humanize"
)

// set takes a value as TOML decodes it.
func (f field) set(value any) error {
	_, isList := f.Interface().([]string)
	switch value := value.(type) {
	case string:
		if !isList {
			return f.setText(value)
		}
	case int64, float64, bool:
		if !isList && f.Kind() != reflect.String {
			return f.setText(fmt.Sprint(value))
		}
	case []any:
		if texts, ok := allStrings(value); ok && isList {
			f.Set(reflect.ValueOf(texts))
			return nil
		}
	}
	return errors.New("it takes " + f.form()) // The value may be a secret, so it is not quoted.
}

// allStrings reports false if an item is not a string.
func allStrings(items []any) ([]string, bool) {
	texts := make([]string, len(items))
	for i, item := range items {
		text, ok := item.(string)
		if !ok {
			return nil, false
		}
		texts[i] = text
	}
	return texts, true
}

// setText takes a value as a person writes it.
func (f field) setText(text string) (err error) {
	var value any
	trimmed := strings.TrimSpace(text)
	switch f.Interface().(type) {
	case string:
		value = text
	case bool:
		value, err = strconv.ParseBool(trimmed)
	case int:
		value, err = strconv.Atoi(trimmed)
	case float64:
		value, err = strconv.ParseFloat(trimmed, 64)
	case int64:
		value, err = ParseSize(trimmed)
	case time.Duration:
		value, err = time.ParseDuration(trimmed)
	case []string:
		return f.setList(trimmed)
	}
	if err != nil {
		return fmt.Errorf("%q is not %s", text, f.form())
	}
	f.Set(reflect.ValueOf(value))
	return nil
}

// setList takes a TOML array, or items that are separated by commas.
func (f field) setList(text string) error {
	var document map[string]any
	if _, err := toml.Decode("list = "+text, &document); err == nil && strings.HasPrefix(text, "[") {
		return f.set(document["list"])
	}
	items := []string{}
	for item := range strings.SplitSeq(text, ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	f.Set(reflect.ValueOf(items))
	return nil
}

// form says what the setting takes, for an error.
func (f field) form() string {
	switch f.Interface().(type) {
	case bool:
		return "true or false"
	case int:
		return "a whole number"
	case float64:
		return "a number"
	case int64:
		return `a size, such as "512MiB"`
	case time.Duration:
		return `a duration with its unit, such as "30s"`
	case []string:
		return `a list of strings, such as ["a", "b"]`
	}
	return "a string"
}

// ParseSize reads a number of bytes, such as "1048576", "1MiB" or "1.5 GB".
func ParseSize(text string) (int64, error) {
	size, err := humanize.ParseBytes(text)
	if err != nil || size > math.MaxInt64/4 || strings.Contains(text, ",") {
		return 0, fmt.Errorf(`%q is not a size, such as "512MiB"`, text)
	}
	return int64(size), nil
}

// units are in order of size, with the largest first.
var units = []struct {
	name  string
	bytes int64
}{
	{name: "GiB", bytes: 1 << 30},
	{name: "MiB", bytes: 1 << 20},
	{name: "KiB", bytes: 1 << 10},
}

// Size writes a number of bytes exactly, and as shortly as that allows.
func Size(bytes int64) string {
	for _, unit := range units {
		if bytes >= unit.bytes && bytes%unit.bytes == 0 {
			return fmt.Sprintf("%d %s", bytes/unit.bytes, unit.name)
		}
	}
	return humanize.Comma(bytes) + " bytes"
}

// Lowered returns the least of a limit and of what others ask for in its place. One who asks for zero leaves it be.
func Lowered[T ~int64](limit T, asked ...T) T {
	for _, other := range asked {
		if other > 0 {
			limit = min(limit, other)
		}
	}
	return limit
}
