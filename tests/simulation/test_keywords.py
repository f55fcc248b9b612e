"""The public names can be used from `help` alone."""

import inspect

import pytest

import multispike as ms
from multispike.simulation.options import DECLARED


@pytest.mark.parametrize("function", [ms.simulate, ms.prepare, ms.ensemble, ms.sweep])
def test_every_keyword_is_in_the_signature_and_the_help(function):
    parameters = inspect.signature(function).parameters
    assert [each for each in parameters.values() if each.kind is each.VAR_KEYWORD] == []
    assert [name for name in DECLARED if f"{name}: " not in function.__doc__] == []
    assert parameters["threshold"].default == 0.9


def test_the_defaults_that_help_shows_are_those_in_force():
    model = ms.Model(9, 3, (1,), 9)
    _, *keywords = inspect.signature(ms.simulate).parameters.values()
    spelled = ms.simulate(model, **{each.name: each.default for each in keywords})
    assert spelled.summary() == ms.simulate(model).summary()


def test_every_public_name_has_a_docstring_of_its_own():
    for module in (ms, ms.mixtures):
        texts = {
            name: vars(getattr(module, name)).get("__doc__") or getattr(module, name).__doc__
            for name in module.__all__
        }
        assert [
            name for name, text in texts.items() if not text or text.startswith(f"{name}(")
        ] == []
