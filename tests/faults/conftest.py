import pytest

from tests.support import data
from tests.support.shared_store import SharedStore, services


@pytest.fixture(scope="session")
def postgres_and_s3():
    try:
        with services() as started:
            yield started
    except data.MissingDataError as error:
        pytest.skip(str(error))


@pytest.fixture
def shared(postgres_and_s3):
    return SharedStore(*postgres_and_s3)
