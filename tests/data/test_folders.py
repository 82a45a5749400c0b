"""Folders and zips: of images, of texts, and of the parts of one table."""

import io
import struct
import zipfile
import zlib

import numpy as np
import pandas as pd
import pytest
from PIL import ExifTags, Image

from fda_core.data import DataError, limits, load_sample, read_dataset, read_table, read_unknowns
from fda_core.data.reading import folders
from fda_core.data.reading.formats import holds_items, images
from fda_core.runtime.progress import reporting

PICTURE = np.kron([[0, 85, 255], [170, 255, 0]], np.ones((8, 8))).astype(np.uint8)


def encoded(image, format="PNG", **options):
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


PNG = encoded(PICTURE)
TWO_CLASSES = {f"{kind}/{kind}{i}.png": PNG for kind in ("cat", "dog") for i in (1, 2)}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file


def written(files, root):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


@pytest.fixture(params=["folder", "zip"])
def packed(request, tmp_path_factory):
    return zipped if request.param == "zip" else lambda files: written(files, tmp_path_factory.mktemp("set"))


def test_faces_as_files_are_their_matrix(packed):
    faces = load_sample("orl-faces")
    files = {
        f"att_faces/s{i // 10 + 1}/{i % 10 + 1}.PGM": encoded(x.reshape(112, 92).astype(np.uint8), "PPM")
        for i, x in enumerate(faces.X[:110])
    }
    clutter = ["att_faces/README", "att_faces/s1/.DS_Store", "att_faces/s2/Thumbs.db", "__MACOSX/s1/._1.PGM"]
    seen = []
    with reporting(seen.append):
        dataset = read_dataset(packed(files | dict.fromkeys(clutter, b"\0x")))
    np.testing.assert_array_equal(dataset.X, faces.X[:110])
    assert (dataset.image_shape, dataset.feature_names) == (faces.image_shape, faces.feature_names)
    assert dataset.y[::50].tolist() == ["s1", "s6", "s11"]
    assert dataset.sample_names[8:11].tolist() == ["s1/9.PGM", "s1/10.PGM", "s2/1.PGM"]
    assert dataset.groups is dataset.unknown_X is dataset.is_test is None
    assert not any("Skipped" in note for note in dataset.notes)
    assert len(set(seen)) > 100


def turned(format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    options = {"JPEG": {"quality": 100}, "WEBP": {"lossless": True}}.get(format, {})
    return encoded(np.rot90(PICTURE), format, exif=exif, **options)


def with_clear_white():
    return encoded(np.dstack([PICTURE % 255] * 3 + [np.where(PICTURE == 255, 0, 255).astype(np.uint8)]))


SAVED = {
    "jpg": encoded(PICTURE, "JPEG", quality=100),
    "cmyk.jpeg": encoded(Image.fromarray(PICTURE).convert("CMYK"), "JPEG", quality=100),
    "bmp": encoded(np.dstack([PICTURE] * 3), "BMP"),
    "tif": encoded(PICTURE, "TIFF", compression="tiff_lzw"),
    "gif": encoded(PICTURE, "GIF"),
    "happy": encoded(PICTURE, "GIF"),
    "webp": encoded(PICTURE, "WEBP", lossless=True),
    "palette.png": encoded(Image.fromarray(PICTURE).convert("RGB").quantize(4)),
    "alpha.png": with_clear_white(),
    "16.png": encoded(PICTURE.astype(np.uint16) * 257),
    "16.tiff": encoded(PICTURE.astype(np.uint16) * 257, "TIFF"),
    "16.pgm": b"P5 24 16 65535\n" + (PICTURE.astype(np.uint16) * 257).astype(">u2").tobytes(),
    "turned.jpg": turned("JPEG"),
    "turned.png": turned("PNG"),
    "turned.tif": turned("TIFF"),
    "turned.webp": turned("WEBP"),
}


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize("how", SAVED)
def test_an_image_is_the_same_however_it_was_saved(how, colour):
    dataset = read_dataset(zipped({f"a/1.{how}": SAVED[how], f"b/2.{how}": SAVED[how]}), colour=colour)
    expected = np.dstack([PICTURE] * 3) if colour else PICTURE
    assert dataset.image_shape == expected.shape
    np.testing.assert_allclose(dataset.X[0], expected.ravel(), atol=2)


@pytest.mark.parametrize(("size", "shape"), [(None, (75, 100)), (40, (30, 40)), ((5, 7), (5, 7))])
def test_photographs_of_many_sizes_are_brought_to_one(size, shape):
    sizes = (400, 300), (800, 600), (40, 30)
    files = {
        f"{k % 2}/{k}.jpg": encoded(Image.new("RGB", s, (200, 100, 0)), "JPEG") for k, s in enumerate(sizes)
    }
    grey, colour = (read_dataset(zipped(files), image_size=size, colour=flag) for flag in (False, True))
    assert (grey.image_shape, colour.image_shape) == (shape, (*shape, 3))
    np.testing.assert_allclose(grey.X, 0.299 * 200 + 0.587 * 100, atol=2)
    np.testing.assert_allclose(colour.X.reshape(-1, 3) - [200, 100, 0], 0, atol=2)


def test_very_many_images_are_made_smaller(monkeypatch):
    monkeypatch.setattr(images, "_USUAL_CELLS", 4 * 50 * 50)
    files = dict.fromkeys(TWO_CLASSES, encoded(Image.new("L", (300, 300))))
    assert read_dataset(zipped(files)).image_shape == (50, 50)


@pytest.mark.parametrize("size", [0, -3, 2.5, "big", (1, 2, 3), 10**6])
def test_a_bad_size_is_refused(size):
    with pytest.raises(DataError, match=r"image size|limit"):
        read_dataset(zipped(TWO_CLASSES), image_size=size)


@pytest.mark.parametrize(
    ("paths", "y", "is_test", "n_unknown"),
    [
        ("train/a train/b test/a test/b", "a b a b", [1, 1, 0, 0], 0),
        ("all/Training/a all/Training/b all/Testing/b", "b a b", [1, 0, 0], 0),
        ("seg_train/seg_train/a seg_train/seg_train/b seg_test/seg_test/a", "a a b", [1, 0, 0], 0),
        ("train/a train/b val/a test", "a b a", [0, 0, 1], 1),
        ("train/a train/b valid/a test/b", "b a b a", [1, 0, 0, 0], 0),
        ("bus bus/old test train", "bus bus test train", None, 0),
        ("a/monday a/friday b/monday .", "a a b", None, 1),
    ],
)
def test_the_layout_gives_classes_and_the_split(paths, y, is_test, n_unknown):
    dataset = read_dataset(zipped({f"{path}/1.png": PNG for path in paths.split()}))
    assert dataset.y.tolist() == y.split()
    assert (None if dataset.is_test is None else dataset.is_test.tolist()) == is_test
    assert (0 if dataset.unknown_X is None else len(dataset.unknown_X)) == n_unknown


def test_names_survive_a_zip_from_any_system():
    raw = zipped({"cafeXX\\1.png": PNG, "thé/2.png": PNG}).getvalue()
    assert read_dataset(io.BytesIO(raw.replace(b"XX", "\u0301".encode()))).y.tolist() == ["café", "thé"]


def test_images_without_subfolders_need_a_file_of_labels(packed):
    source = packed({f"{i}.png": PNG for i in range(4)})
    with pytest.raises(DataError, match="subfolder of its own"):
        read_dataset(source)
    labels = io.StringIO("file,class\n3.png,b\n2.png,b\n1.png,a\n0.png,a\n")
    assert read_dataset(source, labels=labels).y.tolist() == list("aabb")


def test_damaged_images_and_other_files_are_named(packed):
    broken = {"cat/cut.png": PNG[:60], "dog/empty.jpg": b"", "dog/phone.heic": b"\0\0\0\x18ftypheic"}
    dataset = read_dataset(packed(TWO_CLASSES | broken))
    assert dataset.sample_names.tolist() == ["cat1.png", "cat2.png", "dog1.png", "dog2.png"]
    [warning] = [note for note in dataset.notes if note.severity == "warning"]
    assert warning.names == ["cat/cut.png", "dog/empty.jpg"]
    assert any("phone.heic" in note for note in dataset.notes)
    with pytest.raises(DataError, match="damaged image"):
        read_unknowns(io.BytesIO(PNG[:60]), dataset)


def declaring(side):
    """The header of a large PNG, whose pixels cannot be decoded."""
    header = b"IHDR" + struct.pack(">II", side, side) + PNG[24:29]
    return PNG[:12] + header + struct.pack(">I", zlib.crc32(header)) + PNG[33:]


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(("side", "count"), [(9_000, 1), (12_000, 1), (100_000, 1), (8_000, 40)])
def test_the_limits_apply_before_anything_is_decoded(side, count, monkeypatch):
    monkeypatch.setattr(images, "_pixels", lambda *_: pytest.fail("decoded"))
    with pytest.raises(DataError, match="limit"):
        read_dataset(zipped(TWO_CLASSES | {f"dog/huge{i}.png": declaring(side) for i in range(count)}))


@pytest.mark.parametrize(("module", "limit"), [(limits, "MAX_UNPACKED_MB"), (folders, "MAX_FILES")])
def test_the_limits_apply_before_a_zip_is_unpacked(module, limit, monkeypatch):
    file = zipped(TWO_CLASSES)
    monkeypatch.setattr(module, limit, 0)
    monkeypatch.setattr(zipfile.ZipFile, "open", lambda *_: pytest.fail("unpacked"))
    with pytest.raises(DataError, match="limit"):
        read_dataset(file)


def test_a_list_of_uploads_is_a_folder():
    uploads = []
    for name, content in (TWO_CLASSES | {"cat/.DS_Store": b"\0"}).items():
        uploads.append(io.BytesIO(content))
        uploads[-1].name = f".cache/pets/{name}"
    dataset = read_dataset(uploads)
    assert dataset.y.tolist() == ["cat", "cat", "dog", "dog"]
    assert not any("Skipped" in note for note in dataset.notes)


def test_a_table_may_start_as_a_pgm_file_does():
    assert read_table(io.BytesIO(b"P1 12 34 a\nP2 10 30 b\n")).format == "text"


def test_a_folder_that_links_to_itself(tmp_path):
    (written(TWO_CLASSES, tmp_path) / "cat" / "again").symlink_to(tmp_path)
    assert len(read_dataset(tmp_path).y) == 4


def test_new_images_are_prepared_as_the_first_were(packed, tmp_path):
    rng = np.random.default_rng(0)
    files = {name: encoded(rng.integers(256, size=(30, 20, 3), dtype=np.uint8)) for name in TWO_CLASSES}
    dataset = read_dataset(zipped(files), image_size=(6, 8), colour=True)
    new = read_unknowns(packed(files), dataset)
    np.testing.assert_array_equal(new.X, dataset.X)
    assert new.labels.tolist() == dataset.y.tolist()
    paths = [written(files, tmp_path) / "dog" / name for name in ("dog1.png", "dog2.png")]
    for source, n in (
        (paths[0], 1),
        (paths, 2),
        (paths[0].parent, 2),
        (packed({"dog1.png": files["dog/dog1.png"]}), 1),
    ):
        new = read_unknowns(source, dataset)
        np.testing.assert_array_equal(new.X, dataset.X[2 : 2 + n])
        assert (new.names[0], new.labels) == ("dog1.png", None)
    np.testing.assert_array_equal(read_unknowns(paths[::-1], dataset).X, dataset.X[[3, 2]])


def test_new_images_suit_any_data_set_of_images_and_no_other(frame):
    np.savez(file := io.BytesIO(), images=np.zeros((4, 16, 24)), labels=[1, 1, 2, 2])
    np.testing.assert_array_equal(read_unknowns(io.BytesIO(PNG), read_dataset(file)).X, [PICTURE.ravel()])
    with pytest.raises(DataError, match="not one of whole images"):
        read_unknowns(io.BytesIO(PNG), read_dataset(frame))


def test_texts(packed):
    files = {
        "mail/good/1.txt": "Très bon, merci.\r\nÀ bientôt, Léa".encode("cp1252"),
        "mail/good/2.TXT": "Очень хорошо".encode("utf-16"),
        "mail/bad/1.txt": "\ufeffawful".encode(),
        "mail/bad/52": b"",
        "mail/bad/3.txt": bytes(50),
        "mail/README.txt": b"About these",
    }
    dataset = read_dataset(source := packed(files))
    assert dataset.y.tolist() == ["bad", "bad", "good", "good"]
    assert dataset.texts.tolist() == ["awful", "", "Très bon, merci.\nÀ bientôt, Léa", "Очень хорошо"]
    assert {"très", "хорошо", "awful"} <= set(dataset.vocabularies["text"])
    assert [note.names for note in dataset.notes if note.severity == "warning"] == [["mail/bad/3.txt"]]
    assert (read_unknowns(source, dataset).X != dataset.X).nnz == 0
    with pytest.raises(DataError, match="no encoding named"):
        read_dataset(source, encoding="nonsense")


def test_a_folder_of_items_is_told_from_one_of_parts(tmp_path):
    kinds = {
        "images": TWO_CLASSES | {"labels.csv": "file,class\n"},
        "texts": {"a/1.txt": "Dear Sir, hello\nno comma", "b/1.txt": "Dear Sir, hello\nagain"},
        "parts": {"2023/1.txt": "x\tclass\n1.5\ta\n", "2024/1.txt": "class\tx\nb\t2.5\n", "plot.png": PNG},
    }
    for kind, files in kinds.items():
        assert read_table(written(files, tmp_path / kind)).format == kind
        assert holds_items(tmp_path / kind) == (kind != "parts")


def test_parquet_parts_are_one_table(packed):
    parts = {
        "class=a/part-0.parquet": pd.DataFrame(),
        "class=a/part-1.parquet": pd.DataFrame({"x": [1.5, 2.5], "site": [7, 8]}),
        "class=b%2Fc/part-0.parquet": pd.DataFrame({"site": [7.0, 9.0], "x": [3.5, 4.5]}),
        "class=__HIVE_DEFAULT_PARTITION__/part-0.parquet": pd.DataFrame({"x": [5.5], "site": [7]}),
    }
    files = {name: part.to_parquet() for name, part in parts.items()} | {"_SUCCESS": b""}
    dataset = read_dataset(packed(files), group="site")
    assert (dataset.y.tolist(), dataset.groups.tolist()) == (["a", "a", "b/c", "b/c"], ["7", "8", "7", "9"])
    assert (dataset.X.ravel().tolist(), dataset.unknown_X.tolist()) == ([1.5, 2.5, 3.5, 4.5], [[5.5]])


def test_csv_parts_read_as_one_file_does(frame, read, tmp_path):
    frame.iloc[3, 1] = np.nan
    options = {"sep": ";", "decimal": ",", "na_rep": "NA"}
    files = {
        f"{k}.csv": frame[rows].to_csv(**options) for k, rows in enumerate(map(slice, (0, 0, 5), (0, 5, 12)))
    }
    dataset, whole = read_dataset(written(files, tmp_path)), read(frame.to_csv(**options))
    np.testing.assert_array_equal(dataset.X, whole.X)
    assert (dataset.feature_names, dataset.y.tolist()) == (whole.feature_names, whole.y.tolist())


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (zipped({}), "holds no files"),
        (zipped({"raw.csv": "x\n1\n", "clean.csv": "x\n1\n"}), "archive of 'clean.csv' and 'raw.csv'"),
        (zipped({"k=1/a.csv": "x\n1\n", "k=2/a.csv": "z\n1\n"}), "only one of them has 'x' and 'z'"),
        (zipped(TWO_CLASSES, zipfile.ZIP_BZIP2), "unusual method"),
        (io.BytesIO(zipped(TWO_CLASSES).getvalue()[:-30]), "truncated"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_archives_are_refused(source, message):
    with pytest.raises(DataError, match=message):
        read_dataset(source)
