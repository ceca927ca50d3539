"""HTML and Markdown are read as the text that they show."""

import lowdim
import pytest
from PIL import Image

PAGE = """<!DOCTYPE html><html><head><meta charset="latin1"><title>Caf&eacute;</title>
<style>p { color: red }</style><script>if (a < b) document.write("<p>no</p>")</script></head>
<body><!-- hidden --><H1>Crème   <b>br</b>ûlée</H1><p>1 &lt; 2 &amp; <a href="x>y">so</a>
<i>on</i><br>&#x1F642;<ul><li>one<li>two</ul><table><tr><td>a</td><td>b</td></tr></table>
<pre>if x:
  y</pre><svg><custom-tag>end</custom-tag></svg></body></html>"""
NOTES = """# A *title*

See [the guide](http://example.com/guide "tip") &amp; `a<b`,
<span class="x">here</span>. ![A cat](cat.png)

- one
- two

| a | b |
|---|---|
| 1 | 2 |

```c
x <b> &amp;
```
"""


def text_of(client, text, markup):
    model = client.create("m", replace=True, discard_documents=True)
    model.upsert(text, ["a"], markup=markup)
    return model.get_documents("a", with_text=True)[0].text


def test_the_text_is_what_a_reader_sees(client):
    shown = "Café\n\nCrème brûlée\n\n1 < 2 & so on\n🙂\n\none\ntwo\n\na b\n\nif x:\n  y\n\nend"
    assert text_of(client, PAGE, "html") == shown
    shown = "A title\n\nSee the guide & a<b, here. A cat\n\none\ntwo\n\na b\n\n1 2\n\nx <b> &amp;\n"
    assert text_of(client, NOTES, "markdown") == shown
    assert text_of(client, PAGE, "none") == PAGE
    assert text_of(client, "", "html") is None
    assert text_of(client, "<p>" + "é日本 " * 50_000, "html") == ("é日本 " * 50_000).strip()


@pytest.mark.parametrize(
    ("text", "markup"),
    [
        ("<b>" * 150_000 + "</i>" * 140_000, "html"),
        ("<p " + " ".join(f"a{n}" for n in range(130_000)) + ">", "html"),
        (">" * 500_000, "markdown"),
        ("[a]: " + "x" * 500_000 + "\n\n" + "[a] " * 100_000, "markdown"),
    ],
    ids=["nesting", "attributes", "quotes", "references"],
)
def test_markup_that_would_take_quadratic_time_is_refused(client, text, markup):
    with pytest.raises(lowdim.InvalidArgumentError, match="by the thousand|expands"):
        text_of(client, text, markup)


def test_a_folder_of_documentation_gives_its_pages(server, client, tmp_path):
    (site := tmp_path / "site").mkdir()
    files = {"a.HTML": PAGE, "b.md": NOTES, "README.md": "*Read*", "c.txt": "<b>", "s.css": "p {}"}
    for name, text in files.items():
        (site / name).write_text(text)
    for number in range(9):
        Image.new("L", (2, 2)).save(site / f"{number}.png")
    server.run("fit", "site", site)
    texts = {one.id: one.text for one in client.model("site").documents(with_text=True)}
    assert sorted(texts) == ["README.md", "a.HTML", "b.md", "c.txt"]
    assert (texts["README.md"], texts["c.txt"]) == ("Read", "<b>")
    model = client.create("paths")
    model.upsert([site / name for name in texts], list(texts))
    assert {one.id: one.text for one in model.documents(with_text=True)} == texts
    server.run("create", "one")
    server.run("upsert", "one", site / "b.md", "--markup", "none")
    assert client.model("one").get_documents("b.md", with_text=True)[0].text == NOTES
