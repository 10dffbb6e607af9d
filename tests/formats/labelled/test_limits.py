import pytest

from entitype.common.errors import InputError

BEYOND = {
    "deep JSON": ("[" * 100_000, "nested over 100 deep"),
    "deep JSON in a line": ('{"a": 1}\n{"a": ' + "[" * 101 + "]" * 101 + "}", "line 2: JSON is"),
    "deep XML": ("<?xml version='1.0'?>" + "<a>" * 100_000, "nested over 100 deep"),
    "XML entities": ('<!DOCTYPE a [<!ENTITY b "bb">]><a><TEXT>&b;</TEXT></a>', "DOCTYPE"),
    "deep brackets": ("a (X*\n" * 101 + "b *)\n", "line 101: entities are nested"),
    "a long sentence": ("a O\nb B-X\n" * 50_001, "100,000 tokens.*--max-tokens"),
    "a long text": ('{"label": [], "text": "' + "a " * 500_001 + '"}', "1,000,000 characters"),
    "many columns": ("a\t" * 1001 + "O", "1,000 columns"),
}


@pytest.mark.parametrize("name", BEYOND)
def test_input_beyond_a_limit_is_refused(read, name):
    content, message = BEYOND[name]
    with pytest.raises(InputError, match=message):
        read(content)


def test_brackets_in_strings_are_no_nesting(read):
    found = read('{"tokens": ["' + "[" * 500 + '"], "tags": ["B-X"]}')
    assert found.tokens == [["[" * 500]]
