"""pytz's zones, which pandas 2 gives its times."""

import datetime
from typing import Any

import pytz

from mayfly._notebook.codec import simple


def zone_fields(zone: Any) -> list[Any]:
    """A pytz zone that has been given to a time also says which of its offsets that has."""
    if zone.zone is None:
        return [zone.utcoffset(None) // datetime.timedelta(minutes=1), None]
    variants = list(getattr(zone, "_tzinfos", {}).values())
    return [zone.zone, variants.index(zone) if variants else None]


def make_zone(name: str | int, variant: int | None) -> Any:
    zone = pytz.timezone(name) if isinstance(name, str) else pytz.FixedOffset(name)
    return zone if variant is None else list(zone._tzinfos.values())[variant]


simple(
    "pytz.zone",
    lambda v: isinstance(v, datetime.tzinfo) and type(v).__module__.startswith("pytz"),
    zone_fields,
    make_zone,
)
