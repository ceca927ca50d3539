"""The console in Chromium. Screenshots go to build/screenshots."""

import io
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.support.server import ROOT, Server
from tests.support.web import HTTP, answer, web_client

expect.set_options(timeout=60_000)

MARKUP = "</script><img src=x onerror='window.ran=1'><b>"
TOKEN = "0123456789abcdef+/="


@pytest.fixture
def page():
    """Afterwards, checks that it loaded nothing from elsewhere, and ran no user's text."""
    chromium = shutil.which("chromium") or pytest.skip("chromium is missing")
    with sync_playwright() as playwright:
        flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        opened = browser.new_page(viewport={"width": 1280, "height": 900})
        requests, errors = [], []
        opened.on("request", lambda request: requests.append(request.url))
        opened.on("pageerror", lambda error: errors.append(error.message))
        opened.on("console", lambda line: line.type == "error" and errors.append(line.text))
        yield opened
        assert [url for url in requests if not url.startswith(("data:", requests[0]))] == []
        assert [error for error in errors if "responded with a status of 4" not in error] == []
        for frame in opened.frames:
            assert not frame.evaluate("window.ran")
            assert frame.locator("img[src=x], td b, li b").count() == 0
        browser.close()


def test_from_an_upload_to_a_search_by_keyboard_with_markup_everywhere(http_server, page, tmp_path):
    topics = {f"fruit {MARKUP}": "apple pear plum cherry melon", "tools": "saw drill nail axe file"}
    random = np.random.default_rng(0)
    rows = [
        {"id": f"{row}{MARKUP}", "kind": label, "note": MARKUP}
        | {"body": f"😀 {MARKUP} " + " ".join(random.choice(words.split(), 6))}
        for row in range(30)
        for label, words in [list(topics.items())[row % 2]]
    ]
    pd.DataFrame(rows).to_csv(file := tmp_path / "texts.csv", index=False, sep=";")
    page.goto(http_server.url)
    expect(page.get_by_role("heading", name="Fit a new model")).to_be_focused()
    page.keyboard.press("Tab")
    expect(page.get_by_label("File", exact=True)).to_be_focused()
    page.locator(":focus").set_input_files(file)
    expect(page.get_by_label("Model ID")).to_have_value("texts")
    for text in [f"a/b:{MARKUP}", "kind", "body"]:
        page.keyboard.press("Tab")
        page.keyboard.type(text)
    page.keyboard.press("Enter")

    expect(page.locator("#model-id")).to_have_text(f"a/b:{MARKUP}")
    expect(page.locator("#model-id")).to_be_focused()
    expect(page.locator("#models a")).to_have_text([f"a/b:{MARKUP}"])
    expect(page.locator("#headlines")).to_contain_text("Accuracy to expect")
    expect(page.locator("#report")).to_contain_text("Read 30 texts from texts.csv")
    plot = page.frame_locator("iframe")
    expect(plot.locator("#count")).to_have_text("30 of 30 in view")
    expect(plot.locator("#legend span")).to_have_text(list(topics))

    text = page.get_by_label("Text", exact=True)
    for _ in range(12):
        if not text.evaluate("(field) => field === document.activeElement"):
            page.keyboard.press("Tab")
    page.keyboard.type("plums")
    page.keyboard.press("Enter")
    with web_client(http_server) as web:
        path = "models/" + page.url.split("#model/")[1]
        query = {"records": [{"text": "plums"}], "withWeights": True}
        hits = answer(web.post(f"{path}:search", json=query))["results"][0]["hits"]
        x, y = answer(web.post(f"{path}:embed", json={"records": query["records"]}))["coordinates"][
            0
        ]["values"]
    cells = page.locator("#answer tbody tr").first.locator("td")
    expect(page.locator("#answer td button")).to_have_text([hit["id"] for hit in hits])
    expect(cells.nth(1)).to_have_text(f"fruit {MARKUP}")
    expect(cells.nth(3)).to_have_text(f"{hits[0]['weight']:.3f}")
    expect(cells.nth(4)).to_contain_text(MARKUP)
    expect(cells.nth(5)).to_have_text(f"note: {MARKUP}")
    assert set(page.locator("#answer mark").all_text_contents()) == {"plum"}
    expect(plot.locator("#marks")).to_contain_text(f"{len(hits)} neighbours")
    shown = plot.locator("#marks").inner_text().split(" at ")[1].split(". ")[0].split(", ")
    assert list(map(float, shown)) == pytest.approx([x, y], rel=0.01)

    for key in ["Tab", "Tab", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#answer h2")).to_have_text(f"Label: fruit {MARKUP}")
    page.locator("#answer td button").first.press("Enter")
    expect(page.locator("#answer h2")).to_have_text(f"Documents like {hits[0]['id']}")


def test_a_table_is_classified_in_light_and_dark(http_server, page, unpacked):
    page.goto(http_server.url)
    page.get_by_label("File", exact=True).set_input_files(unpacked("tables") / "penguins.csv")
    page.get_by_label("Column of labels").fill("specie")
    page.get_by_role("button", name="Fit").click()
    expect(page.get_by_role("alert")).to_contain_text("specie")
    page.get_by_label("Column of labels").fill("species")
    page.get_by_label("Method of the map").select_option("umap")
    page.get_by_role("button", name="Fit").click()
    bird = {"island": "Dream", "bill_length_mm": "46.5", "bill_depth_mm": "17.9", "sex": "female"}
    for name, value in (bird | {"flipper_length_mm": "194", "body_mass_g": "3550"}).items():
        page.get_by_label(name).fill(value)
    page.get_by_role("button", name="Classify").click()
    expect(page.locator("#answer h2")).to_have_text("Label: Chinstrap")
    plot = page.frame_locator("iframe")
    expect(plot.locator("#marks")).to_contain_text("10 neighbours")
    for scheme, is_light in [("dark", False), ("light", True)]:
        page.emulate_media(color_scheme=scheme)
        expect(plot.locator("body")).to_have_css(
            "color", "rgb(34, 34, 34)" if is_light else "rgb(230, 232, 235)"
        )
        plot.locator("body").evaluate(
            "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
        )
        page.screenshot(path=ROOT / f"build/screenshots/console-{scheme}.png")
        for part in [page, plot.locator("#plot")]:
            pixels = np.asarray(Image.open(io.BytesIO(part.screenshot())).convert("L"))
            assert (pixels.mean() > 128) == is_light


def test_with_a_token_a_job_is_followed_and_cancelled(page, tmp_path):
    slow = {"epochs": 10_000, "patience": 10_000, "batchSize": 1, "layers": {"values": [256]}}
    body = {"spec": {"method": "autoencoder", "autoencoder": slow}, "wait": False}
    body["records"] = [{"vector": [row, row % 7, row % 3]} for row in range(2000)]
    with (
        Server(tmp_path, *HTTP, "--token", TOKEN) as server,
        web_client(server, headers={"Authorization": f"Bearer {TOKEN}"}) as web,
    ):
        answer(web.post("models/plain:fit?spec.dim=1", json={"records": body["records"][:50]}))
        answer(web.post("models/slow:fit", json=body))
        page.goto(server.url)
        for token in ["wrong", TOKEN]:
            page.get_by_label("Token").fill(token)
            page.keyboard.press("Enter")
            expect(page.locator("#problem")).to_have_text(
                "" if token == TOKEN else "The server does not know this token"
            )
        expect(page.locator("#jobs li").first).to_contain_text("running")
        page.get_by_role("button", name="Cancel").press("Enter")
        expect(page.locator("#jobs small")).to_have_text(["cancelled", "succeeded"])

        page.get_by_role("link", name="plain").click()
        page.get_by_label("3 numbers").fill("[7, 0, 1]")
        page.get_by_role("button", name="Search").click()
        expect(page.locator("#answer td button").first).to_have_text("7")
        expect(page.frame_locator("iframe").locator("#marks")).to_contain_text("10 neighbours")
        page.goto("about:blank")
