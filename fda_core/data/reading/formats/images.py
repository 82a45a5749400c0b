"""A folder of images, brought to one size. Each pixel is a feature, from 0 (black) to 255 (white)."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np
from PIL import ExifTags, Image, ImageOps

from ....runtime.progress import share, tracked
from ...limits import DataError, check_shape
from ...wording import counted
from ..files import blaming
from ..folders import Folder, suffix
from ..options import Options
from ..subfolders import describe, left_out
from ..table import Table
from ..typed import from_matrix

MAX_PIXELS = 80_000_000
MAX_PIXELS_IN_ALL = 2_000_000_000

_PLUGINS = ("PNG", "JPEG", "PPM", "BMP", "TIFF", "GIF", "WEBP")  # Others may run programs, as EPS does.
_SIGNATURE = re.compile(
    rb"(?s)\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II[*+]\0|MM\0[*+]|BM....\0{4}"
    rb"|P[1-6]\r?\n(#|\d+ +\d+\s)|P[56] \d+ \d+ (255|65535)\s"  # Not a table that starts with patient P1.
)
_SUFFIXES = frozenset(
    [
        ".png",
        ".jpg",
        ".jpeg",
        ".jfif",
        ".pgm",
        ".ppm",
        ".pbm",
        ".pnm",
        ".bmp",
        ".tif",
        ".tiff",
        ".gif",
        ".webp",
    ]
)
_JPEG_SAVING = 64  # A large JPEG is decoded at an eighth of its width and height.
_KEPT_SIDE, _USUAL_SIDE = 112, 100  # Shrinking by less than this would blur, and save little.
_USUAL_CELLS = 50_000_000
_QUARTER_TURNS = (5, 6, 7, 8)


def recognizes(folder: Folder) -> bool:
    """Whether no other kind of file is commoner."""
    images = _images_in(folder)
    others = Counter(map(suffix, folder.sizes.keys() - set(images)))
    return len(images) >= max(others.values(), default=1)


def read(folder: Folder, options: Options) -> Table:
    if options.expected_image is None and len(options.expected_columns) > 1:
        raise DataError(
            f"{folder.name} holds images, but the data set is not one of whole images. Give the new samples "
            "in the form that it had."
        )
    paths = _images_in(folder)
    with share(0, 0.3):
        sizes = _sizes(folder, paths)
    shape = options.expected_image or _common_shape(list(sizes.values()) or [(1, 1)], options)
    check_shape(len(sizes), math.prod(shape))

    X = np.empty((len(sizes), *shape), np.float32)
    sound: list[str] = []
    with share(0.3, 0.95):
        for path in tracked(list(sizes)):
            with suppress(_Damaged), _opened(folder, path) as image:
                X[len(sound)] = _pixels(image, shape)
                sound.append(path)
    notes = left_out(folder, paths, sound, "image")
    facts = describe(folder, sound, "image", options)
    text = f"Read {counted(len(sound), 'image')} in {'colour' if len(shape) == 3 else 'grey'}"
    text += f", {shape[1]} pixels wide and {shape[0]} high"
    if resized := sum(sizes[path] != shape[:2] for path in sound):
        text += f", resizing {resized:,}"
    notes = [f"{text}.", *notes, *facts.notes]

    # A stack of images in an array may have named its pixels otherwise.
    is_expected = len(options.expected_columns) == math.prod(shape)
    names = list(options.expected_columns) if is_expected else pixel_names(shape)
    return from_matrix(X[: len(sound)].reshape(len(sound), -1), names, facts, notes, image_shape=shape)


def pixel_names(shape: tuple[int, ...]) -> list[str]:
    """The names of the features of an image of shape (height, width) or (height, width, 3)."""
    channels = (" red", " green", " blue") if len(shape) == 3 else ("",)
    return [f"pixel {i + 1},{j + 1}{channel}" for i, j in np.ndindex(shape[:2]) for channel in channels]


def _images_in(folder: Folder) -> list[str]:
    """By name, so that a damaged one is missed by nobody, or by content, as for Yale's subject01.happy."""
    return [path for path in folder.sizes if suffix(path) in _SUFFIXES or _looks_like_one(folder, path)]


def _looks_like_one(folder: Folder, path: str) -> bool:
    return suffix(path) not in (".txt", ".csv") and _SIGNATURE.match(folder.read(path, 32)) is not None


class _Damaged(Exception):
    pass


@contextmanager
def _opened(folder: Folder, path: str) -> Iterator[Image.Image]:
    """Only the header is read until the pixels are asked for."""
    try:
        with blaming(path, "an image"), folder.open(path) as file, Image.open(file, "r", _PLUGINS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise DataError(path) from Image.DecompressionBombError()
            yield image
    except DataError as error:
        if isinstance(error.__cause__, Image.DecompressionBombError):
            raise DataError(
                f"The image '{path}' has more pixels than the limit of {MAX_PIXELS:,}. Make it smaller."
            ) from None
        raise _Damaged from error


def _sizes(folder: Folder, paths: list[str]) -> dict[str, tuple[int, int]]:
    """The upright height and width of each image that has a header, with nothing decoded yet."""
    sizes, to_decode = {}, 0
    for path in tracked(paths):
        with suppress(_Damaged), _opened(folder, path) as image:
            width, height = image.size
            is_jpeg = image.format in ("JPEG", "MPO")
            # A TIFF gives its upright size. A PNG's own getexif would decode it, to look behind the pixels.
            turn = (
                None if image.format == "TIFF" else Image.Image.getexif(image).get(ExifTags.Base.Orientation)
            )
            sizes[path] = (width, height) if turn in _QUARTER_TURNS else (height, width)
            to_decode += width * height // (_JPEG_SAVING if is_jpeg else 1)
        if to_decode > MAX_PIXELS_IN_ALL:
            raise DataError(
                f"The images have more pixels in all than the limit of {MAX_PIXELS_IN_ALL:,}. "
                "Use fewer or smaller ones."
            )
    return sizes


def _common_shape(sizes: list[tuple[int, int]], options: Options) -> tuple[int, ...]:
    """The size that was asked for, or else the median size, made small enough to fit quickly."""
    channels = (3,) if options.colour else ()
    asked = None if options.image_size is None else np.ravel(np.array(options.image_size, object))
    if asked is not None and not (
        len(asked) in (1, 2) and all(isinstance(k, int | np.integer) and k > 0 for k in asked)
    ):
        raise DataError(
            "The image size must be a number of pixels for the longer side, or a height and a width, "
            f"not {options.image_size!r}."
        )
    if asked is not None and len(asked) == 2:
        return *map(int, asked), *channels
    height, width = np.quantile(sizes, 0.5, axis=0, method="lower").tolist()
    if asked is not None:
        scale = int(asked[0]) / max(height, width)
    else:
        scale = 1 if max(height, width) <= _KEPT_SIDE else _USUAL_SIDE / max(height, width)
        cells = len(sizes) * height * width * math.prod(channels)
        scale = min(scale, max(math.sqrt(_USUAL_CELLS / cells), 32 / max(height, width)))
    return max(1, round(height * scale)), max(1, round(width * scale)), *channels


def _pixels(image: Image.Image, shape: tuple[int, ...]) -> np.ndarray:
    image.draft(None, (2 * max(shape[:2]),) * 2)
    ImageOps.exif_transpose(image, in_place=True)
    white = 65_535 if image.mode.startswith("I") else 255
    if image.mode.startswith(("I", "F")):  # Grey, with more than 8 bits.
        image = Image.fromarray(np.asarray(image, np.float32) / (white / 255))
    else:
        if image.has_transparency_data:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        image = image.convert("RGB") if image.mode != "L" else image
        image = image.convert("L") if len(shape) == 2 else image
    pixels = np.asarray(image.resize((shape[1], shape[0]), Image.Resampling.BILINEAR))
    return pixels if pixels.ndim == len(shape) else pixels[..., None]
