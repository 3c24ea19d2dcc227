"""The two things left to scikit-learn: subclasses that change its EM, and the words of errors."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from sklearn.mixture import GaussianMixture
from sklearn.utils import check_array

from voxgauss.errors import VoxgaussError

Method = TypeVar("Method", bound=Callable[..., Any])

_STEPS = [
    name
    for name in dir(GaussianMixture)
    if name.startswith(("_initialize", "_e_step", "_m_step", "_estimate", "_compute"))
]


def with_fallback(method: Method) -> Method:
    """Decorate a method that stands in for scikit-learn's of the same name."""
    theirs = getattr(GaussianMixture, method.__name__)

    @functools.wraps(method)
    def call(estimator: Any, X: Any, *arguments: Any, **named: Any) -> Any:
        if _changes_a_step(estimator.__class__):
            return theirs(estimator, X, *arguments, **named)
        try:
            return method(estimator, X, *arguments, **named)
        except VoxgaussError:
            _refuse_as_they_would(estimator, X)
            raise

    return cast(Method, call)


@functools.lru_cache
def _changes_a_step(subclass: type) -> bool:
    """The kernels would silently ignore a subclass's own `_m_step`, say."""
    return any(getattr(subclass, name) is not getattr(GaussianMixture, name) for name in _STEPS)


def _refuse_as_they_would(estimator: Any, X: Any) -> None:
    """Programs match these messages. The checks cost as much as a small fit, so they come last."""
    try:
        estimator._validate_params()
        check_array(X, estimator=estimator, input_name="X")
    except ValueError as error:
        raise VoxgaussError(str(error)) from None
