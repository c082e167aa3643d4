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
		texts := make([]string, len(value))
		for i, item := range value {
			text, ok := item.(string)
			isList, texts[i] = isList && ok, text
		}
		if isList {
			f.Set(reflect.ValueOf(texts))
			return nil
		}
	}
	return errors.New("it takes " + f.form()) // the value may be a secret
}

func (f field) setText(text string) (err error) {
	var value any
	switch trimmed := strings.TrimSpace(text); f.Interface().(type) {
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

func (f field) setList(text string) error {
	var document map[string]any
	if _, err := toml.Decode("list = "+text, &document); err == nil && strings.HasPrefix(text, "[") {
		return f.set(document["list"])
	}
	items := []string{}
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	f.Set(reflect.ValueOf(items))
	return nil
}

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

// Size writes a number of bytes exactly, and as shortly as that allows.
func Size(bytes int64) string {
	for i, unit := range []string{"GiB", "MiB", "KiB"} {
		if scale := int64(1) << (30 - 10*i); bytes >= scale && bytes%scale == 0 {
			return fmt.Sprintf("%d %s", bytes/scale, unit)
		}
	}
	return humanize.Comma(bytes) + " bytes"
}
