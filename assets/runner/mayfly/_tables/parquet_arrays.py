"""Makes of a Parquet column's raw values the array that pyarrow would give to pandas."""

import datetime
import decimal
import re
from collections.abc import Callable
from typing import Any

import numpy
import pandas
import pytz

from mayfly._tables.columns import CODES, Column

UNITS = {1: "ns", 10**3: "us", 10**6: "ms", 10**9: "s"}  # by their length in nanoseconds
NOT_A_TIME = numpy.iinfo(numpy.int64).min
EPOCH = datetime.date(1970, 1, 1)
JULIAN_DAY_OF_EPOCH = 2_440_588
NANOSECONDS_PER_DAY = 86_400 * 10**9
FIXED_OFFSET = re.compile(r"([+-])(\d\d):(\d\d)")


class NeedsArrowError(Exception):
    """Only pyarrow itself is sure to give the right frame, or the right error."""


def zone_named(name: str) -> Any:
    offset = FIXED_OFFSET.fullmatch(name)
    if not offset:
        return pytz.timezone(name)
    minutes = 60 * int(offset[2]) + int(offset[3])
    return pytz.FixedOffset(-minutes if offset[1] == "-" else minutes)


class RawColumn:
    """A column as the host has read it. The field is a parquet.Field of the host's."""

    def __init__(self, column: Column, field: dict[str, Any]) -> None:
        self.field = field
        self.kind: str = field["kind"]
        if field["extension"]:
            raise NeedsArrowError
        data, missing, offsets, self.bytes = column._fetch()
        self.values = numpy.frombuffer(data, column._format)
        self.offsets = memoryview(offsets).cast("I")
        self.has_codes = column._format == CODES
        if self.has_codes:
            self.missing = self.values < 0
        elif missing:
            self.missing = numpy.frombuffer(missing, bool)
        else:
            self.missing = numpy.zeros(len(self.values), bool)

    def array(self) -> Any:
        """Returns the array that the column has if pandas' metadata asks for no other."""
        makers: dict[str, Callable[[], Any]] = {
            "boolean": self.booleans,
            "int": self.numbers,
            "uint": self.numbers,
            "float": self.numbers,
            "half": self.halves,
            "decimal": self.decimals,
            "date": lambda: self.objects(lambda days: EPOCH + datetime.timedelta(days)),
            "time": lambda: self.objects(self.time_of_day),
            "timestamp": self.timestamps,
            "int96": self.old_timestamps,
            "duration": lambda: self.counts_of_units("timedelta64"),
            "string": lambda: self.texts(bytes.decode),
            "binary": lambda: self.texts(bytes),
            "null": lambda: self.objects(bytes),
        }
        if self.kind not in makers:
            raise NeedsArrowError
        return makers[self.kind]()

    def extension_array(self, dtype: Any) -> Any:
        """Returns the column as one of pandas' nullable types."""
        if isinstance(dtype, pandas.StringDtype) and self.kind == "string":
            if self.field["categorical"]:
                raise NeedsArrowError
            return pandas.array(self.objects(bytes.decode), dtype=dtype)
        if self.kind not in ("boolean", "int", "uint", "float"):
            raise NeedsArrowError
        values = self.stored_numbers()
        is_masked = isinstance(dtype, pandas.core.dtypes.dtypes.BaseMaskedDtype)
        if not is_masked or dtype.numpy_dtype != values.dtype:
            raise NeedsArrowError
        return dtype.construct_array_type()(values, self.missing.copy())

    def entries(self) -> list[bytes]:
        content = bytes(self.bytes)
        ends = self.offsets
        return [content[ends[i] : ends[i + 1]] for i in range(len(ends) - 1)]

    def objects(self, convert: Callable[[Any], object]) -> Any:
        """Converts each distinct value once. A missing one is None."""
        if self.has_codes:
            distinct, codes = self.entries(), self.values
        else:
            codes, numbers = pandas.factorize(self.values)
            codes[self.missing] = -1
            distinct = numbers.tolist()
        converted = [*map(convert, distinct), None]  # The code -1 finds the last.
        return numpy.fromiter(converted, object, len(converted)).take(codes)

    def stored_numbers(self) -> Any:
        if self.kind == "boolean":
            return self.values.astype(bool)
        stored = self.values.view("float64") if self.kind == "float" else self.values
        return stored.astype(f"{self.kind}{self.field['bits']}")

    def booleans(self) -> Any:
        return self.objects(bool) if self.missing.any() else self.stored_numbers()

    def numbers(self) -> Any:
        values = self.stored_numbers()
        if not self.missing.any():
            return values
        if self.kind != "float":
            values = values.astype("float64")
        values[self.missing] = numpy.nan
        return values

    def halves(self) -> Any:
        distinct = numpy.frombuffer(self.bytes, "float16")
        return numpy.append(distinct, numpy.float16("nan")).take(self.values)

    def decimals(self) -> Any:
        def convert(stored: bytes | int) -> decimal.Decimal:
            unscaled = int.from_bytes(stored, signed=True) if isinstance(stored, bytes) else stored
            return decimal.Decimal(f"{unscaled}E-{self.field['scale']}")

        return self.objects(convert)

    def time_of_day(self, count: int) -> datetime.time:
        nanoseconds = count * self.field["unit"]
        if nanoseconds % 1000 or not 0 <= nanoseconds < NANOSECONDS_PER_DAY:
            raise NeedsArrowError
        return (datetime.datetime.min + datetime.timedelta(microseconds=nanoseconds // 1000)).time()

    def counts_of_units(self, kind: str) -> Any:
        counts = numpy.where(self.missing, NOT_A_TIME, self.values)
        return pandas.array(counts.view(f"{kind}[{UNITS[self.field['unit']]}]"))

    def timestamps(self) -> Any:
        times = self.counts_of_units("datetime64")
        if not self.field["zone"]:
            return times
        return times.tz_localize("UTC").tz_convert(zone_named(self.field["zone"]))

    def old_timestamps(self) -> Any:
        parts = numpy.frombuffer(self.bytes, [("time", "<i8"), ("day", "<i4")])
        days = parts["day"].astype("int64") - JULIAN_DAY_OF_EPOCH
        if (abs(days) >= -NOT_A_TIME // NANOSECONDS_PER_DAY).any():
            raise NeedsArrowError
        distinct = numpy.append(days * NANOSECONDS_PER_DAY + parts["time"], NOT_A_TIME)
        return pandas.array(distinct.take(self.values).view("datetime64[ns]"))

    def texts(self, convert: Callable[[bytes], object]) -> Any:
        if not self.field["categorical"]:
            return self.objects(convert)
        if self.missing.all():  # With no values, the categories depend on how pyarrow reads it.
            raise NeedsArrowError
        categories = pandas.Index(list(map(convert, self.entries())), dtype=object)
        return pandas.Categorical.from_codes(self.values, categories, self.field["ordered"])
