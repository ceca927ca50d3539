import asyncio

import lowdim
import numpy as np
import pandas as pd
import pytest
from lowdim.sklearn import LowdimTransformer
from sklearn.datasets import load_iris, make_s_curve

pytestmark = pytest.mark.filterwarnings("ignore::lowdim.FitWarning")

IRIS = load_iris()
CURVE = make_s_curve(400, random_state=0)[0]


@pytest.fixture
def iris(client):
    return client.fit("iris", IRIS.data, IRIS.target, method="pca")


def test_automatic_settings_come_and_go_with_a_refit(client):
    model = client.fit("m", CURVE, dim="auto", neighbors="auto", measure="unfolding")
    assert model.info().report.tuning.comparison.trials
    model.refit(neighbors=9)
    assert (model.info().spec.lle.neighbors, model.info().spec.dim) == (9, 2)
    model.refit(dim=1)
    assert not model.info().report.HasField("tuning")
    model.refit(spec={"dim": 3}, dim="auto")
    assert model.info().spec.dim == 2
    assert LowdimTransformer("auto", client=client).fit_transform(CURVE).shape == (400, 2)


def test_compare_takes_dicts_ranges_and_single_values(iris):
    specs = [{"method": "lda"}, {"method": "lle", "variant": "modified"}]
    result = iris.compare(specs, dim=np.arange(1, 3), neighbors=8, store=True, keep_inactive=True)
    assert sorted(trial.dim for trial in result.trials) == [1, 1, 2, 2]
    assert result.winner.name.startswith("lda")
    assert (result.version, iris.info().version) == (2, 1)
    iris.refit(spec=result.winner.spec, reset_spec=True)
    assert iris.info().spec == iris.info(2).spec
    assert result.verdict in str(result)
    assert result._repr_html_().count("<tr>") == 5


def test_a_frames_columns_and_index_name_the_queries(client):
    frame = pd.DataFrame(IRIS.data, columns=list("abcd")).assign(kind=IRIS.target)
    model = client.fit("m", frame[::2], "kind", method="lda")
    queries = frame[1::2][["kind", *"dcba"]]
    found = model.evaluate(queries, "kind", judgements={1: range(0, 50, 2)})
    assert found["accuracy"].value > 0.9
    assert found["ndcg"].value == 1
    assert f"{found['accuracy'].value:.4f}" in str(found)


def test_a_picture_takes_its_format_from_its_name(iris, tmp_path):
    picture = iris.plot(tmp_path / "map.PNG")
    assert picture._repr_png_() == (tmp_path / "map.PNG").read_bytes()
    assert picture._repr_html_() is None
    assert iris.plot(format="svg")._repr_svg_().startswith("<svg")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda model: model.plot("map.gif"), "one of svg, png, html"),
        (lambda model: model.plot(size=500), "pair of numbers"),
        (lambda model: model.evaluate(labels=[1]), "pass those too"),
        (lambda model: model.evaluate(fold=3), "no field 'fold'"),
        (lambda model: model.evaluate(IRIS.data[:1], judgements={7: [1]}), "no query's ID"),
        (lambda model: model.compare(dim=[]), "must have a value"),
        (lambda model: model.compare(dim="auto"), "dims is 'auto'"),
        (lambda model: model.compare({"method": "lda"}), "dict of settings"),
        (lambda model: model.compare([{"dim": "auto"}]), "automatic"),
    ],
)
def test_a_mistake_is_named(iris, call, cause):
    with pytest.raises(lowdim.InvalidArgumentError, match=cause):
        call(iris)


def test_asyncio_has_the_same_calls(server, iris):
    async def study():
        async with lowdim.AsyncClient(server.address) as client:
            model = client.model("iris")
            return await asyncio.gather(model.evaluate(), model.plot())

    evaluation, picture = asyncio.run(study())
    assert (evaluation.figures, picture) == (iris.evaluate().figures, iris.plot())
