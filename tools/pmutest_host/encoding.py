"""Turns the bytes of a user's file into text."""
import codecs


class Decoder:
    """UTF-16 after its byte order mark, and otherwise UTF-8. It takes the bytes in pieces."""

    def __init__(self) -> None:
        self._start = b""
        self._decoder: codecs.IncrementalDecoder | None = None

    def decode(self, data: bytes, final: bool = False) -> str:
        if self._decoder is None:
            data = self._start = self._start + data
            if len(data) < 2 and not final:
                return ""
            wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            encoding = "utf-16" if wide else "utf-8-sig"
            self._decoder = codecs.getincrementaldecoder(encoding)("replace")
        return self._decoder.decode(data, final)
