import pytest

from tests.trainer.data.drawn_sets import write_leaves
from trainer.data.readers.layout import read_data


@pytest.fixture(scope="module")
def csv_folder(tmp_path_factory):
    """A folder with four photos in images/, for a CSV to name."""
    csv_folder = tmp_path_factory.mktemp("set")
    write_leaves(csv_folder / "images", "1.jpg", "2.jpg", "3.JPG", "004.png")
    return csv_folder


@pytest.fixture(scope="module")
def read_text(csv_folder):
    """A function that saves its text as a CSV beside the photos, and reads it as a set."""

    def read_text(text, **options):
        (csv_folder / "sheet.csv").write_text(text, encoding="utf-8", newline="")
        return read_data(csv_folder / "sheet.csv", **options)

    return read_text
