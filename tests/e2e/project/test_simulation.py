"""The simulation itself is a unit test, and `make simulate` runs it with each of these bugs."""

import pytest

from chaos.mutations import BUGS
from lab.tools import ROOT


@pytest.mark.parametrize("name", BUGS)
def test_a_mutation_still_fits_the_source(name):
    source = (ROOT / BUGS[name].file).read_text()
    assert BUGS[name].planted_in(source) != source
