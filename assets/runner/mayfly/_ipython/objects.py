"""The classes of IPython.display. Their instances hold only data, so a notebook can carry them."""

import base64
import html
import json
import mimetypes
import os
import re
import urllib.parse
from typing import Any

__all__ = [
    "HTML",
    "JSON",
    "SVG",
    "Audio",
    "Code",
    "DisplayObject",
    "FileLink",
    "IFrame",
    "Image",
    "Javascript",
    "Latex",
    "Markdown",
    "Math",
    "Pretty",
    "TextDisplayObject",
    "Video",
]

IMAGE_SIGNATURES = {
    "png": rb"\x89PNG",
    "jpeg": rb"\xff\xd8",
    "gif": rb"GIF8",
    "webp": rb"(?s)RIFF....WEBP",
}


def is_url(data: object) -> bool:
    return isinstance(data, str) and re.fullmatch(r"https?://\S+", data) is not None


def is_file(data: object) -> bool:
    return isinstance(data, os.PathLike) or (isinstance(data, str) and os.path.isfile(data))


def attributes(**values: object) -> str:
    """Writes those attributes of an HTML element that have a value."""
    given = {name: html.escape(str(value)) for name, value in values.items() if value}
    return "".join(f' {name}="{value}"' for name, value in given.items())


class DisplayObject:
    """Holds data, which may be given as itself or as the name of a file."""

    is_text = True
    can_link = False  # It can point a client to a URL, which the sandbox cannot fetch.

    def __init__(
        self, data: Any = None, url: Any = None, filename: Any = None, metadata: Any = None
    ) -> None:
        if is_file(data):
            data, filename = None, data
        elif self.can_link and is_url(data):
            data, url = None, data
        self.data = data
        self.url = url
        self.filename = None if filename is None else os.fspath(filename)
        self.metadata = metadata or {}
        self.reload()

    def reload(self) -> None:
        if self.filename is not None:
            with open(self.filename, "rb") as file:
                self.data = file.read()
        elif self.url is not None and not self.can_link:
            raise OSError(f"the sandbox has no network to fetch {self.url}: pass it in as a file")
        if self.is_text and isinstance(self.data, bytes):
            self.data = self.data.decode(errors="replace")

    def with_metadata(self, data: object) -> Any:
        return (data, self.metadata) if self.metadata else data

    def __repr__(self) -> str:
        kind = type(self)
        module = "IPython.core.display" if kind.__module__ == __name__ else kind.__module__
        return f"<{module}.{kind.__name__} object>"


class TextDisplayObject(DisplayObject):
    def reload(self) -> None:
        super().reload()
        if self.data is not None and not isinstance(self.data, str):
            raise TypeError(f"{type(self).__name__} expects text, not {type(self.data).__name__}")


class Pretty(TextDisplayObject):
    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self.data)


class HTML(TextDisplayObject):
    def _repr_html_(self) -> Any:
        return self.with_metadata(self.data)

    def __html__(self) -> Any:
        return self.data


class Markdown(TextDisplayObject):
    def _repr_markdown_(self) -> Any:
        return self.with_metadata(self.data)


class Latex(TextDisplayObject):
    def _repr_latex_(self) -> Any:
        return self.with_metadata(self.data)


class Math(TextDisplayObject):
    def _repr_latex_(self) -> Any:
        return self.with_metadata(rf"$\displaystyle {self.data.strip('$')}$")


class Javascript(TextDisplayObject):
    def _repr_javascript_(self) -> Any:
        return self.data


class Code(TextDisplayObject):
    def __init__(
        self, data: Any = None, url: Any = None, filename: Any = None, language: str | None = None
    ) -> None:
        self.language = language
        super().__init__(data, url, filename)

    def _repr_markdown_(self) -> str:
        fence = "```" + max(re.findall("`+", self.data), key=len, default="")
        return f"{fence}{self.language or ''}\n{self.data}\n{fence}"

    def __repr__(self) -> str:
        return str(self.data)


class SVG(TextDisplayObject):
    def reload(self) -> None:
        """Keeps only the svg element, since a client puts it inside a page."""
        super().reload()
        if element := re.search(r"(?s)<svg\b.*>", self.data or ""):
            self.data = element[0]

    def _repr_svg_(self) -> Any:
        return self.with_metadata(self.data)


class JSON(DisplayObject):
    def __init__(
        self,
        data: Any = None,
        url: Any = None,
        filename: Any = None,
        expanded: bool = False,
        metadata: Any = None,
        root: str = "root",
        **more: object,
    ) -> None:
        about = {"expanded": expanded, "root": root} | (metadata or {}) | more
        super().__init__(data, url, filename, about)

    def reload(self) -> None:
        super().reload()
        if isinstance(self.data, str):
            self.data = json.loads(self.data)
        if self.data is not None and not isinstance(self.data, (dict, list)):
            raise TypeError(f"JSON expects a dict or a list, not {type(self.data).__name__}")

    def _repr_json_(self) -> Any:
        return self.with_metadata(self.data)


class Image(DisplayObject):
    is_text = False
    can_link = True

    def __init__(
        self,
        data: Any = None,
        url: Any = None,
        filename: Any = None,
        format: str | None = None,
        embed: bool | None = None,
        width: int | None = None,
        height: int | None = None,
        retina: bool = False,
        unconfined: bool = False,
        metadata: Any = None,
        alt: str | None = None,
    ) -> None:
        if data is None and url is None and filename is None:
            raise ValueError("an Image needs data, a filename or a url")
        self.format = format
        self.width = width
        self.height = height
        self.alt = alt
        super().__init__(data, url, filename, metadata)

    def reload(self) -> None:
        """Goes by the bytes for the format, because a client fails on a false media type."""
        super().reload()
        if self.data is None:
            return
        if isinstance(self.data, str):
            self.data = from_base64(self.data)
        if not isinstance(self.data, (bytes, bytearray, memoryview)):
            kind = type(self.data).__name__
            raise TypeError(f"Image expects bytes or a file's name, not {kind}: use display()")
        self.data = bytes(self.data)
        for name, signature in IMAGE_SIGNATURES.items():
            if re.match(signature, self.data):
                self.format = name
                return
        raise ValueError("an Image must be PNG, JPEG, GIF or WebP: for an SVG, use SVG()")

    def _repr_html_(self) -> str | None:
        if self.data is not None:
            return None
        shown = attributes(src=self.url, width=self.width, height=self.height, alt=self.alt)
        return f"<img{shown}/>"

    def _repr_mimebundle_(self, **_: object) -> Any:
        if self.data is None:
            return None
        media_type = f"image/{self.format}"
        about = {"width": self.width, "height": self.height, "alt": self.alt}
        about = self.metadata | {name: value for name, value in about.items() if value}
        return {media_type: self.data}, {media_type: about} if about else {}


def from_base64(text: str) -> bytes:
    """Takes a string that names no file. It is more often a wrong name than an image."""
    try:
        data = base64.b64decode(text)
    except ValueError:
        data = b""
    if not any(re.match(signature, data) for signature in IMAGE_SIGNATURES.values()):
        raise FileNotFoundError(f"No such file or directory: {text[:200]!r}")
    return data


class Player(DisplayObject):
    """An audio or a video element. It has the data in it, since a client cannot get the file."""

    is_text = False
    can_link = True
    element = ""
    usual_type = ""

    def __init__(
        self, data: Any = None, url: Any = None, filename: Any = None, **options: Any
    ) -> None:
        super().__init__(data, url, filename)
        self.width = options.get("width")
        self.height = options.get("height")
        self.mimetype = options.get("mimetype") or mimetypes.guess_type(self.filename or "")[0]
        if isinstance(self.data, str):
            raise FileNotFoundError(f"No such file or directory: {self.data[:200]!r}")
        if self.data is not None and not isinstance(self.data, bytes):
            raise TypeError(f"{type(self).__name__} expects bytes or a file: write a file first")

    def _repr_html_(self) -> str:
        source = self.url
        if self.data is not None:
            encoded = base64.b64encode(self.data).decode()
            source = f"data:{self.mimetype or self.usual_type};base64,{encoded}"
        shown = attributes(src=source, width=self.width, height=self.height)
        return f"<{self.element} controls{shown}></{self.element}>"


class Audio(Player):
    element = "audio"
    usual_type = "audio/wav"


class Video(Player):
    element = "video"
    usual_type = "video/mp4"


class IFrame(DisplayObject):
    def __init__(
        self, src: str, width: object, height: object, extras: object = None, **query: object
    ) -> None:
        self.src = f"{src}?{urllib.parse.urlencode(query)}" if query else src
        self.width = width
        self.height = height

    def _repr_html_(self) -> str:
        return f"<iframe{attributes(src=self.src, width=self.width, height=self.height)}></iframe>"


class FileLink(DisplayObject):
    def __init__(self, path: Any, url_prefix: str = "", **_: object) -> None:
        self.path: str = os.fspath(path)
        self.url_prefix = url_prefix

    def _repr_html_(self) -> str:
        link = attributes(href=self.url_prefix + urllib.parse.quote(self.path), target="_blank")
        return f"<a{link}>{html.escape(self.path)}</a>"

    def __repr__(self) -> str:
        return os.path.abspath(self.path)
