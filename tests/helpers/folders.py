"""Small files for the folder formats, and a plain view of what was read from them."""

import io

from PIL import Image


def rows(table):
    """Per row, its image id, class title and box."""
    images, classes = table.images.ids.tolist(), table.classes.titles()
    columns = zip(table.image, table.label, table.boxes.tolist(), strict=True)
    return [(images[image], classes[label], box) for image, label, box in columns]


def voc_object(name="cat", box=(10, 20, 50, 80), extra=""):
    tags = zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True)
    corners = "".join(f"<{tag}>{value}</{tag}>" for tag, value in tags)
    return f"<object><name>{name}</name>{extra}<bndbox>{corners}</bndbox></object>"


def voc(*objects, filename="", size=(200, 100)):
    sides = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
    return f"<annotation><filename>{filename}</filename>{sides}{''.join(objects)}</annotation>"


def image(size=(200, 100), kind="JPEG", orientation=None):
    exif, file = Image.Exif(), io.BytesIO()
    if orientation:
        exif[0x0112] = orientation
    Image.new("L", size).save(file, kind, **({"exif": exif} if orientation else {}))
    return file.getvalue()
