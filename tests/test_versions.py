import pytest

from stringbp.versions import openfst_release


@pytest.mark.parametrize(
    ("path", "release"),
    [
        ("/usr/lib/libfst.so.22.0.0", "1.7.9"),
        ("/python3.11/stringbp.libs/libfst-1234abcd.so.22.0.0", "1.7.9"),
        ("/openfst/1.8.2/lib/libfst.25.dylib", "1.8.2"),
        ("/python3.22/libfst.so", "of an unknown release"),
    ],
)
def test_the_release_is_read_off_the_librarys_name(path, release):
    assert openfst_release(path) == release
