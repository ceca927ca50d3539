"""Quick forms of the experiments in docs/quality.md."""

import numpy as np

from tests.experiments import cranfield, faces, headlines, newsgroups


def test_faces(server, unpacked):
    splits = map(faces.split, range(3))
    scores = [faces.accuracies(server, unpacked("orl"), *split, [faces.lle(4)]) for split in splits]
    assert np.mean(scores) > 0.88


def test_newsgroups(server, unpacked, tmp_path):
    """Four groups, so that chance is about 0.25."""
    for part in ["train", "test"]:
        (tmp_path / part).mkdir()
        for group in ["comp.graphics", "rec.autos", "sci.med", "talk.politics.guns"]:
            (tmp_path / part / group).symlink_to(
                unpacked("20news") / f"20news-bydate-{part}" / group
            )
    newsgroups.fit(server, tmp_path / "train")
    assert min(newsgroups.precisions(server, tmp_path / "test").values()) > 0.5


def test_cranfield(server, unpacked):
    assert cranfield.run(server, unpacked("cranfield"))["input"] >= 0.375


def test_chinese_headlines(server, unpacked):
    accuracy = headlines.run(server, unpacked("thucnews"))
    assert accuracy["input"] >= accuracy["scikit-learn"] - 0.01
