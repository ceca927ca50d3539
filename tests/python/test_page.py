"""The HTML page in Chromium, with no network. Screenshots go to build/screenshots."""

import io
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.support.data import FASHION, read_idx
from tests.support.server import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::lowdim.FitWarning")
expect.set_options(timeout=60_000)

MARKUP = "</script><script>window.ran = 1</script><img src=x onerror='window.ran = 1'><!--"
NAMES = ["<script>", "=1+1", MARKUP, "dress", "coat", "sandal", "shirt", "sneaker", "bag", "boot"]


@pytest.fixture
def page():
    """Afterwards, checks that the page asked for nothing, had no error and ran no user's text."""
    chromium = shutil.which("chromium") or pytest.skip("chromium is missing")
    with sync_playwright() as playwright:
        flags = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        opened = browser.new_page(offline=True, viewport={"width": 1200, "height": 800})
        requests, errors = [], []
        opened.on("request", lambda request: requests.append(request.url))
        opened.on("pageerror", lambda error: errors.append(error.message))
        opened.on("console", lambda line: line.type == "error" and errors.append(line.text))
        yield opened
        assert [url for url in requests if not url.startswith(("data:", "file:"))] == []
        assert len([url for url in requests if url.startswith("file:")]) == 1
        assert errors == []
        assert not any(frame.evaluate("window.ran") for frame in opened.frames)
        browser.close()


def shoot(page, name):
    page.screenshot(path=ROOT / f"build/screenshots/{name}.png")


def in_view(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return int(page.locator("#count").inner_text().split()[0].replace(",", ""))


def pixel_of(plot, points, row):
    """Where a point lies before any zoom."""
    box = plot.bounding_box()
    x, y = (points[row] - (points.min(0) + points.max(0)) / 2) / (1.06 * np.ptp(points, axis=0))
    width, height = box["width"] - 76, box["height"] - 48
    return float(box["x"] + 72 + width * (0.5 + x)), float(box["y"] + 4 + height * (0.5 - y))


def test_sixty_thousand_points_hover_zoom_pan_and_filter(server, client, page, tmp_path):
    images = read_idx(FASHION / "train-images-idx3-ubyte.gz")
    labels = np.array(NAMES)[read_idx(FASHION / "train-labels-idx1-ubyte.gz")[:, 0]]
    model = client.fit("fashion", images, labels, method="pca")
    server.run("plot", "fashion", "--thumbnails", "28x28", "-o", tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    assert in_view(page) == 60_000
    entries = page.locator("#legend button")
    assert sorted(entries.locator("span").all_text_contents()) == sorted(NAMES)

    points = model.embed(images)
    row = int(points[:, 1].argmin())
    spot = pixel_of(page.locator("#plot"), points, row)
    page.mouse.move(*spot)
    expect(page.locator("#tip-id")).to_have_text(str(row))
    expect(page.locator("#tip-value")).to_have_text(f"label: {labels[row]}")
    shoot(page, "hover")
    thumbnail = Image.open(io.BytesIO(page.locator("#thumbnail").screenshot())).convert("L")
    assert np.array_equal(np.array(thumbnail)[2::4, 2::4][:28, :28].ravel(), images[row])

    page.mouse.wheel(0, -600)
    expect(page.locator("#count")).not_to_contain_text("60,000 of")
    zoomed = in_view(page)
    page.mouse.move(spot[0] + 1, spot[1])
    expect(page.locator("#tip-id")).to_have_text(str(row))
    assert 0 < zoomed < 15_000
    page.mouse.move(500, 200)
    page.mouse.down()
    page.mouse.move(400, 120, steps=3)
    page.mouse.up()
    assert in_view(page) < zoomed
    page.mouse.move(spot[0] - 100, spot[1] - 80)
    expect(page.locator("#tip-id")).to_have_text(str(row))
    shoot(page, "zoom")

    page.get_by_text("Reset").click()
    entries.filter(has_text="=1+1").click()
    assert in_view(page) == 54_000
    entries.filter(has_text="window.ran").dblclick()
    assert in_view(page) == 6000
    page.mouse.move(*pixel_of(page.locator("#plot"), points, np.flatnonzero(labels == MARKUP)[0]))
    expect(page.locator("#tip-value")).to_have_text(f"label: {MARKUP}")
    shoot(page, "filter")
    page.locator("#plot").press("+")
    assert in_view(page) < 6000


def test_a_model_shows_itself_in_a_notebook_with_its_texts(client, page, tmp_path):
    texts = ["red apples and pears", "pears and plums", "cars and trucks", f"red trucks {MARKUP}"]
    model = client.fit(MARKUP, texts, ids=["a", "b", "c", MARKUP], method="pca")
    (tmp_path / "notebook.html").write_text(model._repr_html_())
    page.goto((tmp_path / "notebook.html").as_uri())
    frame = page.frame_locator("iframe")
    expect(frame.locator("#count")).to_have_text("4 of 4 in view")
    expect(frame.locator("#title")).to_have_text(MARKUP)
    expect(frame.locator("#legend")).to_be_hidden()
    page.mouse.move(*pixel_of(frame.locator("#plot"), model.embed(texts), 3))
    expect(frame.locator("#tip-id")).to_have_text(MARKUP)
    expect(frame.locator("#tip-text")).to_have_text(texts[3])
    shoot(page, "notebook")
    assert client.model("none")._repr_html_() is None


def test_large_colour_images_get_smaller_thumbnails(client, page, tmp_path):
    colors = [(200, 30, 30), (30, 200, 30), (30, 30, 200), (90, 90, 0)]
    files = [tmp_path / f"{i}.png" for i in range(4)]
    for file, color in zip(files, colors, strict=True):
        Image.new("RGB", (101, 50), color).save(file)
    model = client.fit("m", files, method="pca", image_size=(101, 50))
    model.plot(tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    assert in_view(page) == 4
    page.mouse.move(*pixel_of(page.locator("#plot"), model.embed(files), 2))
    thumbnail = Image.open(io.BytesIO(page.locator("#thumbnail").screenshot())).convert("RGB")
    assert thumbnail.size == pytest.approx((102, 50), abs=1)
    assert thumbnail.getpixel((100, 25)) == colors[2]
