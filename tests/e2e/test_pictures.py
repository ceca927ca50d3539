"""SVG and PNG. test_page.py has the HTML."""

import csv
import io
import itertools
from xml.etree import ElementTree

import lowdim
import numpy as np
import pytest
from PIL import Image

pytestmark = pytest.mark.filterwarnings("ignore::lowdim.FitWarning")

SVG = "{http://www.w3.org/2000/svg}"
AWKWARD = ["<script>alert(1)</script>", "=1+1", "]]>&amp;\"'", "bell\a\ufffe\n猫"]
ROWS = np.random.default_rng(0).normal(size=(120, 4)) * [9, 5, 2, 1]

# Machado, Oliveira and Fernandes (2009), for linear RGB.
DICHROMATS = {
    "protan": [[0.1523, 1.0526, -0.2049], [0.1145, 0.7863, 0.0992], [-0.0039, -0.0481, 1.0520]],
    "deutan": [[0.3673, 0.8606, -0.2280], [0.2801, 0.6725, 0.0474], [-0.0118, 0.0429, 0.9689]],
    "tritan": [[1.2555, -0.0767, -0.1788], [-0.0784, 0.9308, 0.1476], [0.0047, 0.6914, 0.3039]],
}


def svg_of(model, **options):
    return ElementTree.fromstring(model.plot(format="svg", **options).data)


def texts(svg):
    return [text.text for text in svg.iter(f"{SVG}text")]


def dots(svg):
    """The centre and colour of each point. Those of the legend are opaque."""
    return [
        (float(dot.get("cx")), float(dot.get("cy")), group.get("fill"))
        for group in svg.iter(f"{SVG}g")
        if group.get("fill-opacity") != "1.00"
        for dot in group
    ]


def rgb(color):
    return np.array(list(bytes.fromhex(color[1:])))


def lab(color, eye):
    level = rgb(color) / 255
    linear = np.where(level < 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)
    to_xyz = np.array([[0.434, 0.376, 0.19], [0.2126, 0.7152, 0.0722], [0.0177, 0.1095, 0.8728]])
    x, y, z = np.cbrt(np.maximum(to_xyz @ np.clip(eye @ linear, 0, 1), 0.0026))
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("axes", [(1, 2), (3, 1)])
def test_each_point_lies_at_its_coordinates_in_both_formats(client, axes):
    model = client.fit("m", ROWS, ROWS[:, 0] > 0, method="pca", dim=3)
    drawn = sorted(dots(svg_of(model, axes=axes)))
    points = model.embed(ROWS)[:, np.subtract(axes, 1)] * [1, -1]
    pixels = np.array([dot[:2] for dot in drawn])
    expected = (points - points.min(0)) / np.ptp(points, axis=0) * np.ptp(pixels, axis=0)
    gaps = np.linalg.norm((expected + pixels.min(0))[:, None] - pixels, axis=2)
    assert len(drawn) == 120
    assert gaps.min(axis=1).max() < 0.2
    colors = np.array([drawn[i][2] for i in gaps.argmin(axis=1)])
    assert len(set(zip(colors, ROWS[:, 0] > 0, strict=True))) == len(set(colors)) == 2

    image = Image.open(io.BytesIO(model.plot(format="png", axes=axes).data))
    matches = [np.abs(image.getpixel((int(x), int(y))) - rgb(c)).max() < 30 for x, y, c in drawn]
    assert image.size == (960, 640)
    assert np.mean(matches) > 0.9  # A few lie under another.


def test_awkward_labels_stay_text_in_svg_png_and_csv(server, client):
    model = client.fit(AWKWARD[0], ROWS, AWKWARD * 30, method="pca")
    for options in [{}, {"comparison": model.compare(dim=[1, 2])}]:
        svg = svg_of(model, title=AWKWARD[2], **options)
        assert {*AWKWARD[:3], "bell\ufffd\ufffd 猫"} <= set(texts(svg))
        tags = {element.tag.removeprefix(SVG) for element in svg.iter()}
        assert tags == {"svg", "rect", "text", "g", "circle", "polyline"} | (
            {"polygon"} if options else set()
        )
        Image.open(io.BytesIO(model.plot(format="png", **options).data)).verify()
    printed = server.run("evaluate", model.id, "--confusion", "--format", "csv").stdout
    cells = {cell for row in csv.reader(io.StringIO(printed)) for cell in row}
    assert {AWKWARD[0], "'=1+1"} <= cells
    assert "=1+1" not in cells
    assert "\a" not in server.run("evaluate", model.id).stdout


@pytest.mark.parametrize("eye", DICHROMATS)
def test_ten_classes_look_different_to_the_colour_blind(client, eye):
    model = client.fit("m", ROWS, np.arange(120) % 10, method="pca")
    seen = [lab(color, np.array(DICHROMATS[eye])) for color in {c for *_, c in dots(svg_of(model))}]
    assert len(seen) == 10
    assert min(np.linalg.norm(a - b) for a, b in itertools.combinations(seen, 2)) > 10


def test_the_legend_orders_groups_and_ranges(client):
    labels = [f"s{i % 45}" if i < 115 else None for i in range(120)]
    metadata = [{"year": 1900 + i // 2, "odd": i % 2 == 1} for i in range(120)]
    model = client.fit("m", ROWS, labels, metadata=metadata, method="pca")
    assert texts(svg_of(model))[2:44] == [*(f"s{i}" for i in range(40)), "(5 others)", "(no label)"]
    years = texts(svg_of(model, color_by="year"))[2:11]
    assert (years[0], years[-1]) == ("1900 to 1906", "1954 to 1959")
    assert texts(svg_of(model, color_by="odd"))[2:4] == ["false", "true"]


def test_a_filter_and_a_sample_draw_fewer_and_say_so(client):
    model = client.fit("m", ROWS, ["a", "b"] * 60, method="pca")
    svg = svg_of(model, filter={"label": "a"}, max_points=25)
    assert len(dots(svg)) == 25
    assert texts(svg)[1].startswith("25 of 60 documents")
    with pytest.raises(lowdim.FailedPreconditionError, match="nothing to draw"):
        model.plot(filter={"label": "c"})


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
@pytest.mark.parametrize("points", [1, 120])
def test_one_dimension_one_point_and_any_scale_stay_inside_the_picture(client, scale, points):
    model = client.fit("m", ROWS * scale, method="pca", dim=1)
    drawn = dots(svg_of(model, max_points=points, size=(400, 400)))
    assert len({dot[:2] for dot in drawn}) == points
    assert all(0 < x < 400 and 0 < y < 400 for x, y, _ in drawn)


def test_a_comparison_shows_its_maps_and_its_curves(server, client, tmp_path):
    client.fit("m", ROWS)
    server.run("compare", "m", "--neighbors", "5,9", "--dim", "1,2", "--plot", tmp_path / "a.SVG")
    shown = texts(ElementTree.parse(tmp_path / "a.SVG").getroot())
    assert {"lle dim=2 neighbors=5", "lle dim=1 neighbors=9", "neighbours", "dimensions"} < set(
        shown
    )
    assert sum(text.endswith("the winner") for text in shown) == 1
    compared, fitted = client.jobs()
    again = server.run("plot", "--job", compared.id, "-o", "-", "--format", "svg").stdout
    assert again == (tmp_path / "a.SVG").read_text()
    assert "compared no specs" in server.refusal(
        "plot", "--job", fitted.id, "-o", tmp_path / "b.svg"
    )
    assert not (tmp_path / "b.svg").exists()
