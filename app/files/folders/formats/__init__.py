"""The formats of listings. Each is a function that takes a response and yields its entries."""

from app.files.folders.formats import ftp, html, json

BY_CONTENT_TYPE = {
    "text/html": html.read,
    "application/xhtml+xml": html.read,
    "application/json": json.read,
    ftp.CONTENT_TYPE: ftp.read,
}
