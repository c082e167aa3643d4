"""Converts text between UTF-8 and another encoding, piece by piece, for iconv.c.

The container's lxml has GNU libiconv. Where that may read a text in another way than Python does,
the code starts again there if it can.
"""

import codecs
import errno
import re

from mayfly._wasm.unsupported import want_native

# These are GNU libiconv's names for what Python knows by another.
ALIASES = {
    "UCS-2": "utf-16-be",
    "UCS-2BE": "utf-16-be",
    "UCS-2LE": "utf-16-le",
    "UCS-4": "utf-32-be",
    "UCS-4BE": "utf-32-be",
    "UCS-4LE": "utf-32-le",
    "WINDOWS-874": "cp874",
    "WINDOWS-936": "gbk",
}

# The characters that the two map differently, by a comparison of their tables.
DISPUTED = {
    "cp932": "[\xa2\xa3\xac\u2016\u2212\u2225\u301c\uff0d\uff5e\uffe0-\uffe2]",
    "gb18030": "[\u1e3f\u9fb4-\u9fbb\ue78d-\ue864\ufe10-\ufe19]",
    "mac-roman": "[\xa4\u03a9\u20ac\u2126]",
    "shift_jis": r"[\\~]",
}


def find_codec(name: str) -> codecs.CodecInfo:
    name = ALIASES.get(name.upper(), name)
    try:
        "".encode(name)  # Unlike lookup, this refuses a codec that is not for text, such as base64.
    except LookupError:
        want_native()
        raise
    return codecs.lookup(name)


class Converter:
    def __init__(self, source: str, target: str) -> None:
        reading = find_codec(source)
        writing = find_codec(target)
        self.decoder = reading.incrementaldecoder()
        self.encoder = writing.incrementalencoder()
        self.disputed = DISPUTED.get(reading.name) or DISPUTED.get(writing.name)

    def convert(self, data: bytes, space: int) -> tuple[int, bytes, int]:
        """Converts as much as it can into so many bytes of space.

        Returns how many bytes it read, what they became, and the errno for why it stopped.
        """
        decoder_state = self.decoder.getstate()
        encoder_state = self.encoder.getstate()
        size = len(data)
        problem = 0
        while True:
            try:
                read, converted = self.convert_whole_characters(data[:size])
            except UnicodeDecodeError as error:
                want_native()  # libiconv knows more characters, most of them for private use.
                # The codec may not count a byte order mark, so the position is taken from the end.
                size -= len(error.object) - error.start
                problem = errno.EILSEQ
            except UnicodeEncodeError as error:
                size = len(error.object[: error.start].encode())
                problem = errno.EILSEQ
            else:
                if len(converted) <= space:
                    break
                size = size * space // len(converted)
                problem = errno.E2BIG
            self.decoder.setstate(decoder_state)
            self.encoder.setstate(encoder_state)

        if problem == 0 and read < size:
            problem = errno.EINVAL
        return read, converted, problem

    def convert_whole_characters(self, data: bytes) -> tuple[int, bytes]:
        text = self.decoder.decode(data)
        if self.disputed and re.search(self.disputed, text):
            self.disputed = None
            want_native()
        unfinished, flags = self.decoder.getstate()
        self.decoder.setstate((b"", flags))
        converted = self.encoder.encode(text, final=True) if text else b""
        return len(data) - len(unfinished), converted
