"""A scikit-learn transformer and classifier. Install them with `pip install lowdim[sklearn]`."""

import numbers
import os
from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from lowdim._blocking import Client, Model
from lowdim._frames import as_frame
from lowdim._scratch import ScratchModel
from lowdim._spec import SpecLike, as_spec
from lowdim._tables import as_numbers
from lowdim.v1.methods_pb2 import METHOD_LDA, METHOD_MMDA
from lowdim.v1.spec_pb2 import Spec

__all__ = ["LowdimClassifier", "LowdimTransformer"]


class _Estimator(BaseEstimator):  # type: ignore[misc]
    _takes_frames = False  # The fit was on a frame with words or gaps.

    def __init__(
        self,
        n_components: int | Literal["auto"] | None = None,
        *,
        method: str | None = None,
        n_neighbors: int | Literal["auto"] | None = None,
        metric: str | None = None,
        spec: SpecLike | None = None,
        random_state: Any = None,
        client: Client | str | None = None,
        id_prefix: str = "sklearn/",
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.spec = spec
        self.random_state = random_state
        self.client = client
        self.id_prefix = id_prefix

    @property
    def model_(self) -> Model:
        """The model on the server, which is deleted after this estimator."""
        check_is_fitted(self)
        return self._scratch.model

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_scratch")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _full_spec(self) -> Spec:
        seed = self.random_state
        if seed is not None and not isinstance(seed, numbers.Integral):
            seed = check_random_state(seed).randint(2**31)
        return as_spec(
            {
                "spec": self.spec,
                "method": self.method,
                "dim": self.n_components,
                "neighbors": self.n_neighbors,
                "metric": self.metric,
                "seed": seed,
            }
        )

    def _fit(self, X: Any, spec: Spec, labels: Any) -> None:
        scratch = ScratchModel(self.client, self.id_prefix)
        info = scratch.client.fit(scratch.model.id, X, labels, spec=spec).info()
        self._scratch, self._n_features_out = scratch, info.spec.dim

    def _inputs(self, X: Any, *, fitting: bool) -> Any:
        """Texts, images and frames with words or gaps go as they are."""
        if fitting:  # If this fit fails, the old model must not answer under new column names.
            self.__dict__.pop("_scratch", None)
            self._takes_frames = _has_words_or_gaps(X)
        if _holds_raw_inputs(X):
            return list(X)
        if self._takes_frames:
            return validate_data(self, X, reset=fitting, skip_check_array=True)
        least = 3 if fitting else 1
        return validate_data(self, X, reset=fitting, accept_sparse="csr", ensure_min_samples=least)


def _has_words_or_gaps(X: Any) -> bool:
    frame = as_frame(X) if getattr(X, "shape", None) else None
    columns = [] if frame is None else map(as_numbers, frame.columns)
    return any(numbers is None or np.isnan(numbers).any() for numbers in columns)


def _holds_raw_inputs(X: Any) -> bool:
    if isinstance(X, str | Mapping) or getattr(X, "ndim", 1) != 1 or not hasattr(X, "__iter__"):
        return False
    return hasattr(X, "__len__") and isinstance(next(iter(X), None), str | bytes | os.PathLike)


def _encode_classes(X: Any, y: Any) -> tuple[NDArray[Any], NDArray[np.intp]]:
    if y is None:
        raise ValueError("this estimator requires y to be passed, but the target y is None")
    y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
    check_consistent_length(X, y)
    check_classification_targets(y)
    return np.unique(y, return_inverse=True)


class LowdimTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Estimator):  # type: ignore[misc]
    """Reduces vectors, sparse rows, tables, texts or image files with any of lowdim's methods.

    None leaves a setting at the server's default, and `spec` holds those that have no parameter.
    `client` is a Client or an address. Without it LOWDIM_SERVER is used, or else a private server.
    `y` is read only by a method that needs labels.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        X, spec = self._inputs(X, fitting=True), self._full_spec()
        supervised = spec.method in (METHOD_LDA, METHOD_MMDA) or spec.autoencoder.supervised
        self._fit(X, spec, _encode_classes(X, y)[1] if supervised else None)
        return self

    def transform(self, X: Any) -> NDArray[np.float32]:
        return self.model_.embed(self._inputs(X, fitting=False))

    def inverse_transform(self, X: Any) -> NDArray[np.float32]:
        return self.model_.reconstruct(check_array(X))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


class LowdimClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """Classifies by reconstruction. Its other parameters are LowdimTransformer's.

    A `classifier` of nearest, vote, class_mean or softmax works in the reduced space instead.
    `voters` is for vote.
    """

    def __init__(
        self,
        n_components: int | Literal["auto"] | None = None,
        *,
        classifier: str | None = None,
        voters: int | None = None,
        method: str | None = None,
        n_neighbors: int | Literal["auto"] | None = None,
        metric: str | None = None,
        spec: SpecLike | None = None,
        random_state: Any = None,
        client: Client | str | None = None,
        id_prefix: str = "sklearn/",
    ) -> None:
        super().__init__(
            n_components,
            method=method,
            n_neighbors=n_neighbors,
            metric=metric,
            spec=spec,
            random_state=random_state,
            client=client,
            id_prefix=id_prefix,
        )
        self.classifier = classifier
        self.voters = voters

    def fit(self, X: Any, y: Any) -> Self:
        X = self._inputs(X, fitting=True)
        classes, labels = _encode_classes(X, y)
        self._fit(X, self._full_spec(), labels)
        self.classes_, self._priors = classes, np.bincount(labels) / len(labels)
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Returns probabilities, calibrated unless a `classifier` votes.

        A row with no answer gets the classes' shares of the training labels.
        """
        results = self.model_.classify(
            self._inputs(X, fitting=False),
            classifier=self.classifier,
            voters=self.voters,
            top=len(self.classes_),
        )
        shares = np.zeros((len(results), len(self.classes_)))
        for row, result in zip(shares, results, strict=True):
            row[list(map(int, result.scores))] = list(result.scores.values())
            row[:] = row / row.sum() if result.scores else self._priors
        return shares

    def predict(self, X: Any) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[best]
        return labels
