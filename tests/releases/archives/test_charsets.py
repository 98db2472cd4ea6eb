import pytest

from app.releases.archives.charsets import guess_encoding

NAMES = {
    "cp437": ["Übersicht.txt", "résumé.doc", "año 2020/niño.jpg", "Größe"],
    "cp850": ["São João/informações.txt", "Søren.txt"],
    "cp1252": ["café.txt", "Müller/Straße.pdf"],
    "cp932": ["説明書.txt", "はじめに.txt", "データ/画像.png", "ﾃｽﾄﾃﾞｰﾀ.csv"],
    "gbk": ["新建文件夹/说明.txt", "图片.png", "使用方法.doc"],
    "cp950": ["新增資料夾/說明.txt", "使用方法.doc"],
    "cp949": ["새 폴더/문서.txt", "사진.jpg"],
    "euc_jp": ["はじめにお読みください.txt"],
    "cp866": ["Новая папка/файл.txt", "ДОГОВОР.DOC"],
    "cp1251": ["Новая папка/файл.txt"],
    "cp852": ["Příliš žluťoučký.txt", "zdjęcia/załącznik.pdf"],
}


@pytest.mark.parametrize(
    ("encoding", "name"), [(encoding, name) for encoding in NAMES for name in NAMES[encoding]]
)
def test_one_short_name_is_enough(encoding, name):
    raw = name.encode(encoding)
    assert raw.decode(guess_encoding([raw])) == name
