package parquet

import (
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/mayfly-sandbox/mayfly/internal/table/grid"
)

// A Kind is what a field's values mean.
type Kind string

// The kinds. Each comment says how [Values] holds them.
const (
	Boolean   Kind = "boolean"   // numbers, 0 or 1
	Signed    Kind = "int"       // numbers
	Unsigned  Kind = "uint"      // numbers
	Float     Kind = "float"     // numbers, as the bits of a float64
	Half      Kind = "half"      // two bytes, a float16
	Decimal   Kind = "decimal"   // numbers or big-endian bytes, to be divided by a power of ten
	Date      Kind = "date"      // numbers: days since 1970
	Time      Kind = "time"      // numbers: units since midnight
	Timestamp Kind = "timestamp" // numbers: units since 1970
	Int96     Kind = "int96"     // twelve bytes: nanoseconds since midnight, and a Julian day
	Duration  Kind = "duration"  // numbers of units
	String    Kind = "string"    // bytes
	Binary    Kind = "binary"    // bytes
	UUID      Kind = "uuid"      // sixteen bytes
	Null      Kind = "null"      // none
	Nested    Kind = "nested"    // a list, a map or a structure, which cannot be read
	Other     Kind = "other"     // such as an interval or a geometry, which cannot be read
)

// A Field is one of a file's top-level columns. The guest gets it as JSON.
type Field struct {
	Name  string        `json:"name"`
	Kind  Kind          `json:"kind"`
	Bits  int           `json:"bits"`  // of an integer or a float
	Scale int           `json:"scale"` // of a decimal
	Unit  time.Duration `json:"unit"`  // of a time, a timestamp or a duration
	Zone  string        `json:"zone"`  // of a timestamp, whose values are then in UTC

	// Categorical and Ordered are true of what Arrow had as a dictionary.
	Categorical bool `json:"categorical"`
	Ordered     bool `json:"ordered"`
	// Extension names a type that gives the values another meaning, such as "pandas.period".
	Extension string `json:"extension"`

	physical format.Type
	length   int // of a fixed-length value
	optional bool
	leaf     int // its position among a row group's chunks
}

// IsBytes reports whether the field's values are bytes, and not numbers.
func (f *Field) IsBytes() bool {
	return f.physical == format.ByteArray || f.physical == format.FixedLenByteArray || f.physical == format.Int96
}

// fieldsOf takes a schema's tree, which is listed depth first.
func fieldsOf(schema []format.SchemaElement) ([]Field, error) {
	if len(schema) == 0 {
		return nil, damaged("it has no schema")
	}
	var fields []Field
	var leaves, descendantsLeft int
	for i := range schema[1:] {
		element := &schema[i+1]
		if descendantsLeft == 0 {
			fields = append(fields, fieldOf(element, leaves))
			descendantsLeft++
		}
		if len(fields) > grid.MaxColumns {
			return nil, grid.ErrTooManyColumns
		}
		if element.NumChildren.V < 0 || !utf8.ValidString(element.Name) {
			return nil, damaged("its schema makes no sense")
		}
		descendantsLeft += int(element.NumChildren.V) - 1
		if element.NumChildren.V == 0 && element.Type.Valid {
			leaves++
		}
	}
	if descendantsLeft != 0 || len(fields) != int(schema[0].NumChildren.V) {
		return nil, damaged("its schema makes no sense")
	}
	return fields, nil
}

func fieldOf(element *format.SchemaElement, leaf int) Field {
	f := Field{
		Name:     element.Name,
		physical: element.Type.V,
		length:   int(element.TypeLength.V),
		optional: element.RepetitionType.V == format.Optional,
		leaf:     leaf,
	}
	if element.NumChildren.V > 0 || !element.Type.Valid || element.RepetitionType.V == format.Repeated {
		f.Kind = Nested
		return f
	}

	f.applyPhysicalType()
	switch {
	case element.LogicalType.Value != nil:
		f.applyLogicalType(element.LogicalType.Value)
	case element.ConvertedType.Valid:
		f.applyLogicalType(logicalTypeOf(element))
	}
	if !f.fitsPhysicalType() {
		f.Kind = Other
	}
	return f
}

func (f *Field) applyPhysicalType() {
	switch f.physical {
	case format.Boolean:
		f.Kind = Boolean
	case format.Int32:
		f.Kind, f.Bits = Signed, 32
	case format.Int64:
		f.Kind, f.Bits = Signed, 64
	case format.Int96:
		f.Kind, f.length = Int96, 12
	case format.Float:
		f.Kind, f.Bits = Float, 32
	case format.Double:
		f.Kind, f.Bits = Float, 64
	case format.ByteArray, format.FixedLenByteArray:
		f.Kind = Binary
	default:
		f.Kind = Other
	}
}

func (f *Field) applyLogicalType(logical format.LogicalTypeValue) {
	switch t := logical.(type) {
	case *format.StringType:
		f.Kind = String
	case *format.EnumType, *format.JsonType:
		f.Kind, f.Extension = String, t.String()
	case *format.IntType:
		f.Kind, f.Bits = Unsigned, int(t.BitWidth)
		if t.IsSigned {
			f.Kind = Signed
		}
	case *format.DecimalType:
		f.Kind, f.Scale = Decimal, int(t.Scale)
	case *format.DateType:
		f.Kind = Date
	case *format.TimeType:
		f.Kind, f.Unit = Time, unitOf(t.Unit)
	case *format.TimestampType:
		f.Kind, f.Unit = Timestamp, unitOf(t.Unit)
		if t.IsAdjustedToUTC {
			f.Zone = "UTC"
		}
	case *format.UUIDType:
		f.Kind = UUID
	case *format.Float16Type:
		f.Kind = Half
	case *format.NullType:
		f.Kind = Null
	default:
		f.Kind = Other
	}
}

func unitOf(unit format.TimeUnit) time.Duration {
	if unit.Value == nil {
		return 0
	}
	return unit.Value.Duration()
}

// logicalTypeOf translates the annotation that older writers use. It returns nil for one that cannot be read.
func logicalTypeOf(element *format.SchemaElement) format.LogicalTypeValue {
	milliseconds := format.TimeUnit{Value: new(format.MilliSeconds)}
	microseconds := format.TimeUnit{Value: new(format.MicroSeconds)}
	switch converted := element.ConvertedType.V; converted {
	case deprecated.UTF8:
		return new(format.StringType)
	case deprecated.Enum:
		return new(format.EnumType)
	case deprecated.Json:
		return new(format.JsonType)
	case deprecated.Decimal:
		return &format.DecimalType{Scale: element.Scale.V}
	case deprecated.Date:
		return new(format.DateType)
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: milliseconds}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: microseconds}
	case deprecated.TimestampMillis:
		return &format.TimestampType{Unit: milliseconds, IsAdjustedToUTC: true}
	case deprecated.TimestampMicros:
		return &format.TimestampType{Unit: microseconds, IsAdjustedToUTC: true}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{BitWidth: 8 << (converted - deprecated.Uint8)}
	case deprecated.Int8, deprecated.Int16, deprecated.Int32, deprecated.Int64:
		return &format.IntType{BitWidth: 8 << (converted - deprecated.Int8), IsSigned: true}
	default:
		return nil
	}
}

// fitsPhysicalType is false of a field whose values are not stored as its kind needs, such as a date in a float.
func (f *Field) fitsPhysicalType() bool {
	const maxScale = 1000
	isInteger := f.physical == format.Int32 || f.physical == format.Int64
	isFixed := f.physical == format.FixedLenByteArray
	if isFixed && f.length <= 0 {
		return false
	}
	switch f.Kind {
	case Signed, Unsigned:
		return isInteger
	case Date:
		return f.physical == format.Int32
	case Time, Timestamp:
		return isInteger && f.Unit > 0
	case Decimal:
		return (isInteger || isFixed || f.physical == format.ByteArray) && f.Scale >= 0 && f.Scale <= maxScale
	case String:
		return f.physical == format.ByteArray
	case UUID:
		return isFixed && f.length == 16
	case Half:
		return isFixed && f.length == 2
	default:
		return true
	}
}
