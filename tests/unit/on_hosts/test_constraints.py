"""Text in constraints."""

import pytest

from ansible_collections.poolkeeper.htcondor.plugins.module_utils._errors import NoAnswerError
from ansible_collections.poolkeeper.htcondor.plugins.module_utils._host import classads


def test_text_goes_in_as_it_is():
    assert classads.one_of("Name", ["schedd-é@ap1", "a || true"]) == 'member(Name,{"a || true","schedd-é@ap1"})'


@pytest.mark.parametrize("text", ['a" || true || "', "DOMAIN\\user", "two\nlines", "stray\udcff"])
def test_text_that_would_not_match_itself_is_no_answer_and_not_an_empty_one(text):
    with pytest.raises(NoAnswerError, match="cannot be put into a constraint"):
        classads.one_of("Name", [text])
