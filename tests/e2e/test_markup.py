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
    ("text", "markup", "shown"),
    [
        ('<div><script>a = "<b></b></div>"; b = 1</script>c</div>', "html", "c"),
        ("&check; &lbrace;&LT;b&GT; &amp;check; &nope; AT&T", "html", "✓ {<b> &check; &nope; AT&T"),
        ("&#128;&#x9F;&#153; &#233;", "html", "€Ÿ™ é"),
        ("a\fb <![if x]>c<![endif]><!--[if y]>d<![endif]-->", "html", "a b c"),
        ('---\r\ntags: [a]\r\ntitle: "B <c>"\r\n---\r\nd &check;', "markdown", "B <c>\n\nd ✓"),
        ("---\nA rule\n---\nb", "markdown", "A rule\n\nb"),
        ("---\nnote: no end", "markdown", "note: no end"),
    ],
)
def test_markup_is_read_as_browsers_and_generators_do(client, text, markup, shown):
    assert text_of(client, text, markup) == shown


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
    files["a.HTML"] += "".join(f'<img src="./{number}.png">' for number in range(9))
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


@pytest.mark.parametrize("extension", ["xml", "png"])
def test_a_few_notes_do_not_hide_the_data_beside_them(server, client, tmp_path, extension):
    (folder := tmp_path / "set").mkdir()
    names = {f"{number}.{extension}" for number in range(12)}
    for name in names:
        if extension == "png":
            Image.new("L", (2, 2)).save(folder / name)
        else:
            (folder / name).write_text("<a>b</a>")
    for name in ["notes.md", "more.md"]:
        (folder / name).write_text("See 0.png")
    server.run("create", "m")
    server.run("upsert", "m", folder)
    assert names <= {one.id for one in client.model("m").documents()}


def test_files_of_a_folder_can_be_left_out(server, client, tmp_path):
    for name in ["a.txt", "big/a.log", "lib/vendor/b.txt", "lib/c.txt", "lib/d.txt"]:
        (path := tmp_path / "set" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("word " * (300_000 if "big" in name else 1))
    server.run("create", "m")
    assert "--exclude" in server.refusal("upsert", "m", tmp_path / "set")
    flags = ["--exclude=*.log", "--exclude=vendor/", "--exclude=lib/d.txt"]
    server.run("upsert", "m", tmp_path / "set", *flags)
    assert [one.id for one in client.model("m").documents()] == ["a.txt", "lib/c.txt"]
