// Package settings fills a struct of sections from TOML and from the environment,
// with errors that name the key.
//
// The tag "toml" names a section or key, and "min" gives a number's least value,
// which is otherwise 0. An int64 is a number of bytes.
package settings

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFile = 1 << 20

// A field is one setting.
type field struct {
	reflect.Value
	least string // its tag "min"
}

// fields returns the settings of a pointer to a struct, by "section.key".
func fields(config any) map[string]field {
	all := map[string]field{}
	for section, keys := range reflect.ValueOf(config).Elem().Fields() {
		for key, value := range keys.Fields() {
			name := section.Tag.Get("toml") + "." + key.Tag.Get("toml")
			all[name] = field{Value: value, least: key.Tag.Get("min")}
		}
	}
	return all
}

// FromFile applies a TOML file, which a Windows editor may have saved.
func FromFile(config any, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("reading the settings: %w", err)
	}
	defer file.Close()
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, maxFile+1))
	switch {
	case err != nil:
		return fmt.Errorf("reading the settings: %w", err)
	case len(text) > maxFile:
		return fmt.Errorf("%s is too big to be a file of settings", path)
	}
	if err := FromTOML(config, string(text)); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// FromTOML applies a TOML document.
func FromTOML(config any, text string) error {
	var document map[string]any
	if _, err := toml.Decode(text, &document); err != nil {
		return err
	}
	all := fields(config)
	for _, section := range slices.Sorted(maps.Keys(document)) {
		keys, ok := document[section].(map[string]any)
		if !ok {
			return fmt.Errorf("unknown setting %s: each belongs under a [section]; %s", section, choices(all, section))
		}
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			name := section + "." + key
			f, ok := all[name]
			if !ok {
				return fmt.Errorf("unknown setting %s: %s", name, choices(all, section))
			}
			if err := f.set(keys[key]); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}

// serviceLink matches what Kubernetes sets in every pod, for a service named like us.
var serviceLink = regexp.MustCompile(`(^|_)(SERVICE_(HOST|PORT(_\w+)?)|PORT(_\d+_\w+)?)$`)

// FromEnvironment applies each PREFIX_SECTION_KEY=value. A list is separated by commas.
func FromEnvironment(config any, prefix string, environment []string) error {
	all := fields(config)
	for _, entry := range environment {
		variable, value, _ := strings.Cut(entry, "=")
		rest, ours := strings.CutPrefix(variable, prefix)
		if !ours {
			continue
		}
		section, key, _ := strings.Cut(strings.ToLower(rest), "_")
		f, known := all[section+"."+key]
		if !known && serviceLink.MatchString(rest) {
			continue
		}
		if !known {
			return fmt.Errorf("unknown setting %s in the environment: %s", variable, choices(all, section))
		}
		if err := f.setText(value); err != nil {
			return fmt.Errorf("%s (%s.%s): %w", variable, section, key, err)
		}
	}
	return nil
}

// choices lists the keys of a section, or the sections if there is no such one.
func choices(all map[string]field, wanted string) string {
	var sections, keys []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		section, key, _ := strings.Cut(name, ".")
		sections = append(sections, section)
		if section == wanted {
			keys = append(keys, key)
		}
	}
	if keys == nil {
		return "the sections are " + strings.Join(slices.Compact(sections), ", ")
	}
	return fmt.Sprintf("[%s] has %s", wanted, strings.Join(keys, ", "))
}

// Check finds a number that is below its least.
func Check(config any) error {
	all := fields(config)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		f := all[name]
		if !f.CanInt() {
			continue
		}
		leastText := cmp.Or(f.least, "0")
		least := field{Value: reflect.New(f.Type()).Elem()}
		if err := least.setText(leastText); err != nil {
			return err
		}
		if f.Int() < least.Int() {
			return fmt.Errorf("%s must be at least %s", name, leastText)
		}
	}
	return nil
}
