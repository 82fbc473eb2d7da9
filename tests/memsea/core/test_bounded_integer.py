import pytest

from memsea.core.parsing import bounded_integer


@pytest.mark.parametrize(("text", "number"), [("0", 0), ("042", 42), ("9" * 18, 10**18 - 1)])
def test_digits_are_read(text, number):
    assert bounded_integer(text) == number


@pytest.mark.parametrize("text", ["", "-1", " 1", "1.0", "1_0", "²", "1" * 19])
def test_anything_else_is_not(text):
    assert bounded_integer(text) is None
