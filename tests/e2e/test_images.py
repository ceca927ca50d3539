"""Image files as Pillow writes them, against features worked out with NumPy."""

import io
import struct
import subprocess
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from tests.support.server import BIN

WIDTH, HEIGHT = 7, 5
LUMA = np.array([0.299, 0.587, 0.114])


def picture(width=45, height=33, seed=0):
    coarse = np.random.default_rng(seed).integers(0, 256, (4, 5, 3), dtype=np.uint8)
    return Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC)


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def png_chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def png(width, height, depth, color_type, rows, interlaced=False):
    header = struct.pack(">IIBBBBB", width, height, depth, color_type, 0, 0, interlaced)
    pixels = zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))
    chunks = png_chunk(b"IHDR", header) + png_chunk(b"IDAT", pixels) + png_chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + chunks


def interlaced_png(pixels):
    passes = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2)]
    rows = [row for y, x, dy, dx in [*passes, (1, 0, 2, 1)] for row in pixels[y::dy, x::dx]]
    return png(pixels.shape[1], pixels.shape[0], 8, 2, rows, interlaced=True)


def tiff(pixels, tags):
    """A big-endian file of grey samples. `tags` has lists of numbers, which follow the pixels."""
    entries, lists = b"", b""
    for tag, values in sorted({258: [16], 262: [1], **tags}.items()):
        place = values[0] if len(values) == 1 else 8 + len(pixels) + len(lists)
        entries += struct.pack(">HHII", tag, 4, len(values), place)
        lists += struct.pack(f">{len(values)}I", *values)
    start = b"MM\0*" + struct.pack(">I", 8 + len(pixels) + len(lists))
    return start + pixels + lists + struct.pack(">H", len(entries) // 12) + entries + bytes(4)


def tiled_tiff(grey):
    padded = np.pad(grey, [(0, -side % 16) for side in grey.shape]).astype(">u2")
    tiles = padded.reshape(-1, 16, padded.shape[1] // 16, 16).swapaxes(1, 2).tobytes()
    starts = list(range(8, 8 + len(tiles), 512))
    sides = {256: [grey.shape[1]], 257: [grey.shape[0]], 322: [16], 323: [16]}
    return tiff(tiles, {**sides, 324: starts, 325: [512] * len(starts)})


def with_damaged_chunk(name, data):
    """The chunk has a wrong checksum, and follows the header."""
    file = saved(picture(), "PNG")
    return file[:33] + png_chunk(name.encode(), data)[:-4] + bytes(4) + file[33:]


def on_white(file):
    """Upright RGB values from 0 to 1, by Pillow."""
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(file)))
    if image.mode.startswith("I"):
        return np.repeat(np.asarray(image)[..., None] / 65535, 3, axis=2)
    values = np.asarray(image.convert("RGBA")) / 255
    return values[..., :3] * values[..., 3:] + 1 - values[..., 3:]


def box_filtered(values):
    height, width, _ = values.shape
    fine = values.repeat(HEIGHT, axis=0).repeat(WIDTH, axis=1)
    return fine.reshape(HEIGHT, height, WIDTH, width, 3).mean(axis=(1, 3))


def samples():
    """Each is a file, and its pixels unless Pillow can tell them."""
    rgb = picture()
    rgba = rgb.copy()
    rgba.putalpha(picture(seed=1).convert("L"))
    deep = np.asarray(rgb).astype(np.uint16) * 256 + 77
    files = {f"{mode}.png": saved(rgba.convert(mode), "PNG") for mode in ["RGBA", "LA", "P"]}
    files |= {f"{mode}.png": saved(rgb.convert(mode), "PNG") for mode in ["RGB", "L", "1"]}
    files |= {f"{mode}.jpg": saved(rgb.convert(mode), "JPEG") for mode in ["RGB", "L", "CMYK"]}
    files |= {
        "palette4.png": saved(rgb.quantize(16), "PNG", bits=4, transparency=3),
        "grey16.png": saved(Image.fromarray(deep[..., 0]), "PNG"),
        "interlaced.png": interlaced_png(np.asarray(rgb)),
        "tiny.png": saved(picture(3, 2), "PNG"),
        "progressive.jpg": saved(picture(301, 207), "JPEG", progressive=True),
        "plain.ppm": saved(rgb, "PPM"),
        "plain.pgm": saved(rgb.convert("L"), "PPM"),
        "grey16.pgm": b"P5 45 33 65535\n" + deep[..., 0].astype(">u2").tobytes(),
        "ascii.pgm": b"P2\r\n# A comment\r\n2 2\r\n15\r\n0 5\r\n15 10\r\n",
        "misnamed.jpg": saved(rgb, "PNG"),
    }
    for mode in ["RGB", "RGBA", "L", "LA", "P", "1", "CMYK"]:
        files[f"{mode}.tif"] = saved(rgba.convert(mode), "TIFF", compression="tiff_lzw")
    files |= {f"{mode}.bmp": saved(rgb.convert(mode), "BMP") for mode in ["RGB", "L", "P", "1"]}
    files |= {
        "grey16.tiff": saved(Image.fromarray(deep[..., 0]), "TIFF"),
        "strips.tiff": saved(rgb, "TIFF", compression="tiff_adobe_deflate", strip_size=1000),
        "big.tiff": saved(rgb, "TIFF", big_tiff=True),
        "fax.tiff": saved(rgb.convert("1"), "TIFF", compression="group4"),
        "palette16.bmp": saved(rgb.quantize(16), "BMP"),
        "lossless.webp": saved(rgba, "WEBP", lossless=True),
        "lossy.webp": saved(rgb, "WEBP"),
    }
    files["padded.jpg"] = files["RGB.jpg"][:-2] + bytes(16) + b"\xff\xd9"
    files["padded-progressive.jpg"] = files["progressive.jpg"][:-2] + bytes(999) + b"\xff\xd9"
    known = {"tiles.tiff": (tiled_tiff(deep[..., 0]), on_white(files["grey16.png"]))}
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        files[f"turned{orientation}.jpg"] = saved(rgb, "JPEG", exif=exif)
        files[f"turned{orientation}.webp"] = saved(rgb, "WEBP", exif=exif, lossless=True)
        upright = on_white(files[f"turned{orientation}.webp"])
        for mode in ["RGB", "CMYK"]:
            file = saved(rgb.convert(mode), "TIFF", tiffinfo={0x0112: orientation})
            known[f"turned{orientation}-{mode}.tif"] = (file, upright)
    return {
        **known,
        "rgb16.png": (png(45, 33, 16, 2, deep.astype(">u2")), deep / 65535),
        **{
            f"damaged-{name}.png": (with_damaged_chunk(name, b"a\0b"), on_white(files["RGB.png"]))
            for name in ["tEXt", "iTXt"]
        },
        **{name: (file, on_white(file)) for name, file in files.items()},
    }


@pytest.mark.parametrize("color", ["--color", "--gray"])
def test_every_format_gives_the_expected_features(server, tmp_path, color):
    """The references have the model's size and 16 bits, so they need no filtering."""
    for folder in ["references", "files"]:
        (tmp_path / folder).mkdir()
    for name, (file, pixels) in samples().items():
        (tmp_path / "files" / name).write_bytes(file)
        small = box_filtered(pixels)
        magic, values = ("P6", small) if color == "--color" else ("P5", small @ LUMA)
        header = f"{magic}\n{WIDTH} {HEIGHT}\n65535\n".encode()
        reference = header + np.rint(values * 65535).astype(">u2").tobytes()
        (tmp_path / "references" / f"{name}.pnm").write_bytes(reference)
    server.run("fit", "m", tmp_path / "references", color)

    rows = server.jsonl("search", "m", tmp_path / "files", "--mode", "input", "--top", 999)
    assert len(rows) == len(samples())
    for row in rows:
        [distance] = [hit["distance"] for hit in row["hits"] if hit["id"] == row["id"] + ".pnm"]
        lossy = row["id"].endswith(".jpg")  # Decoders round differently.
        assert distance < (0.03 if lossy else 2e-4), row["id"]


@pytest.fixture
def photos(server, tmp_path):
    folder = tmp_path / "photos"
    folder.mkdir()
    for seed in range(6):
        picture(400, 300, seed).save(folder / f"{seed}.JPG")
    server.run("fit", "m", folder)
    return folder


def test_the_default_size_keeps_the_proportions(server, photos):
    image = server.jsonl("show", "m")[0]["spec"]["image"]
    assert image["color"]
    assert 3800 < image["width"] * image["height"] <= 4096
    assert image["width"] / image["height"] == pytest.approx(4 / 3, abs=0.03)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "PPM", "TIFF", "WEBP", "BMP"])
def test_a_damaged_image_is_refused_by_name(server, photos, kind):
    file = saved(picture(), kind)
    for size in [0, 5, 30, len(file) * 3 // 4]:
        (photos / "broken.png").write_bytes(file[:size])
        for command in [("fit", "other"), ("embed", "m"), ("upsert", "m")]:
            assert "broken.png" in server.refusal(*command, photos)
    assert server.jsonl("show", "m")[0]["drift"]["added"] == "0"


def test_damage_that_may_change_the_picture_is_refused(server, photos):
    files = {
        "tRNS: CRC error": with_damaged_chunk("tRNS", bytes(6)),
        "eXIf: CRC error": with_damaged_chunk("eXIf", b"II*\0" + bytes(10)),
        "extraneous bytes": saved(picture(), "JPEG")[:-2] + b"\x55" * 32 + b"\xff\xd9",
    }
    for cause, file in files.items():
        (photos / "broken.png").write_bytes(file)
        assert cause in server.refusal("embed", "m", photos)


def test_a_file_that_is_more_than_one_picture_of_light_is_refused(server, photos):
    frames = {"save_all": True, "append_images": [picture(seed=1)]}
    files = {
        "several pages": saved(picture(), "TIFF", **frames),
        "an animation": saved(picture(), "WEBP", **frames),
        "floating-point": saved(picture().convert("F"), "TIFF"),
    }
    for cause, file in files.items():
        (photos / "odd.tif").write_bytes(file)
        assert cause in server.refusal("embed", "m", photos)


def test_classes_in_any_format_are_all_read(server, tmp_path):
    for kind in ["png", "tiff", "webp", "bmp"]:
        (tmp_path / "all" / kind).mkdir(parents=True)
        for seed in range(3):
            picture(seed=seed + len(kind)).convert("L").save(tmp_path / f"all/{kind}/{seed}.{kind}")
    server.run("fit", "m", tmp_path / "all")
    assert server.jsonl("show", "m")[0]["classes"] == "4"


def test_the_server_links_no_jbig_library_which_is_under_the_gpl():
    linked = subprocess.check_output(["ldd", BIN / "lowdim-server"], text=True)
    assert "libwebp" in linked
    assert "libjbig" not in linked


@pytest.mark.parametrize("kind", ["gif", "avif"])
def test_a_class_in_a_format_that_is_not_read_is_not_skipped(server, photos, kind):
    (photos / "cats").mkdir()
    picture().save(photos / f"cats/1.{kind}")
    assert f"cats/1.{kind}" in server.refusal("fit", "other", photos, "--quiet")


def test_a_huge_image_is_refused_before_memory_is_spent(server, photos, tmp_path):
    jpeg = bytearray(saved(picture(), "JPEG", progressive=True))
    frame = jpeg.index(b"\xff\xc2")
    jpeg[frame + 5 : frame + 9] = struct.pack(">HH", 60000, 60000)
    before = server.peak_memory()
    strip = {256: [60000], 257: [60000], 259: [8], 273: [8], 279: [9]}
    webp = saved(Image.new("L", (9000, 9000)), "WEBP", lossless=True, method=0)
    for file in [jpeg, png(60000, 60000, 8, 0, []), tiff(bytes(9), strip), webp]:
        (tmp_path / "huge.png").write_bytes(file)
        message = server.refusal("embed", "m", tmp_path / "huge.png")
        assert "huge.png" in message
        assert "--max-image-pixels" in message
    (tmp_path / "huge.ppm").write_bytes(b"P6\n60000 60000\n255\n")
    assert "cut short" in server.refusal("embed", "m", tmp_path / "huge.ppm")
    (tmp_path / "huge.tif").write_bytes(
        tiff(
            bytes(9), {256: [9], 257: [9], 259: [8], 322: [2**15], 323: [2**15], 324: [8], 325: [9]}
        )
    )
    assert "damaged" in server.refusal("embed", "m", tmp_path / "huge.tif")
    assert server.peak_memory() - before < 50 << 20
