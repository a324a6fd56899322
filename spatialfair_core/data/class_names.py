"""The sidecar from which GDAL, and so QGIS, takes a raster's class names. GeoTIFF has no place."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from spatialfair_core.data.legend import Legend
from spatialfair_core.io.attribute_tables import Usage

_MOST_CATEGORIES = 2**16  # the largest palette
# Each field's name, type and use, as GDAL numbers them.
_FIELDS = [
    (usage.name.title(), 2 if usage is Usage.NAME else 0, usage.value)
    for usage in (Usage.VALUE, Usage.NAME, Usage.RED, Usage.GREEN, Usage.BLUE)
]
_NOT_XML = re.compile("[\x00-\x1f]")


def sidecar(raster: Path) -> Path:
    return raster.with_name(f"{raster.name}.aux.xml")


def encode_class_names(legend: Legend) -> bytes:
    """As an attribute table, which QGIS reads from 3.30, and as category names for older ones."""
    root = Element("PAMDataset")
    band = SubElement(root, "PAMRasterBand", band="1")
    names = {entry.value: _NOT_XML.sub(" ", entry.name) for entry in legend.classes}
    if min(names) >= 0 and max(names) < _MOST_CATEGORIES:
        categories = SubElement(band, "CategoryNames")
        for value in range(max(names) + 1):
            SubElement(categories, "Category").text = names.get(value, "")
    table = SubElement(band, "GDALRasterAttributeTable", tableType="thematic")
    for index, field in enumerate(_FIELDS):
        definition = SubElement(table, "FieldDefn", index=str(index))
        for tag, text in zip(("Name", "Type", "Usage"), field, strict=True):
            SubElement(definition, tag).text = str(text)
    for index, entry in enumerate(legend.classes):
        row = SubElement(table, "Row", index=str(index))
        for cell in (entry.value, names[entry.value], *entry.rgb):
            SubElement(row, "F").text = str(cell)
    return tostring(root, "unicode").encode()
