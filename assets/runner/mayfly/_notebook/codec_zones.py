"""pytz's zones, which pandas 2 gives its times."""

import datetime
from typing import Any

import pytz

from mayfly._notebook.codec import register_fields


def zone_fields(zone: Any) -> list[Any]:
    """Returns the name, and which of the zone's offsets it has if it belongs to a time."""
    if zone.zone is None:  # It is a fixed offset, which is named by its minutes.
        return [zone.utcoffset(None) // datetime.timedelta(minutes=1), None]
    variants = list(getattr(zone, "_tzinfos", {}).values())
    return [zone.zone, variants.index(zone) if variants else None]


def make_zone(name: str | int, variant: int | None) -> Any:
    zone = pytz.timezone(name) if isinstance(name, str) else pytz.FixedOffset(name)
    return zone if variant is None else list(zone._tzinfos.values())[variant]


def is_zone(value: object) -> bool:
    return isinstance(value, datetime.tzinfo) and type(value).__module__.startswith("pytz")


register_fields("pytz.zone", is_zone, zone_fields, make_zone)
