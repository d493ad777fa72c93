"""The zones file that the page edits."""

import json
from pathlib import Path
from typing import Any

from ..counting.zone_file import read_document
from ..counting.zones import Zones
from ..support.errors import UserError
from ..support.files import write_durably


class Zoning:
    """Without a file, there are no zones."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.zones: Zones | None = None
        self.read()

    def read(self) -> dict[str, Any] | None:
        """The file as it is now, which counts follow from here on."""
        document = read_document(self.path) if self.path.exists() else None
        self.zones = None if document is None else Zones.parse(document, str(self.path))
        self._is_labelme = "shapes" in (document or ())
        return self.zones.document() if self.zones and self._is_labelme else document

    def write(self, document: dict[str, Any] | None) -> None:
        if self._is_labelme:
            raise UserError(
                f"{self.path}: LabelMe's files are never overwritten. Download the zones, and "
                "give that file as --zones."
            )
        if document is None:
            self.path.unlink(missing_ok=True)
        else:
            Zones.parse(document, "Not saved")
            write_durably(self.path, json.dumps(document, ensure_ascii=False) + "\n")
        self.read()
