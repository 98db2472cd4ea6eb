import pytest

from app.archives.names import guess_encoding

NAMES = {
    "cp437": ["Übersicht.txt", "résumé.doc", "Größe"],
    "cp850": ["São João/informações.txt", "Søren.txt"],
    "cp1252": ["café.txt", "Müller/Straße.pdf"],
    "cp932": ["説明書.txt", "はじめに.txt", "データ/画像.png"],
    "gbk": ["新建文件夹/说明.txt", "图片.png", "使用方法.doc"],
    "cp950": ["新增資料夾/說明.txt", "使用方法.doc"],
    "cp949": ["새 폴더/문서.txt", "사진.jpg"],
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


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp437", ["año 2020/niño.jpg", "año 2020/canción.mp3", "año 2020/información.txt"]),
        ("cp932", ["ﾃｽﾄﾃﾞｰﾀ.csv", "説明書.txt", "データ/画像.png"]),
        ("euc_jp", ["はじめにお読みください.txt", "説明書.txt", "データ/画像.png"]),
    ],
)
def test_a_name_that_says_too_little_alone_is_read_among_others(encoding, names):
    raw_names = [name.encode(encoding) for name in names]
    assert [raw.decode(guess_encoding(raw_names)) for raw in raw_names] == names


@pytest.mark.parametrize("encoding", ["cp932", "gbk", "cp949", "cp866"])
def test_a_numbered_series_is_read_like_one_of_its_names(encoding):
    raw_names = [f"{NAMES[encoding][0]}{number}".encode(encoding) for number in range(200)]
    assert guess_encoding(raw_names) == encoding
