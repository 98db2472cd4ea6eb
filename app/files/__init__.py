"""The files lane: downloads, the extraction of archives, folder copies and releases."""
