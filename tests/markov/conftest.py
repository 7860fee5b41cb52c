import pytest


@pytest.fixture(params=["one by one", "in arrays"])
def method(request, monkeypatch):
    """Small models take the way of large ones too, in batches of two states."""
    if request.param == "in arrays":
        monkeypatch.setattr("exactprob.markov.model._MANY_STATES", 0)
        monkeypatch.setattr("exactprob.markov.floating.arrays._BATCH_STATES", 2)
        monkeypatch.setattr("exactprob.markov.floating.certificate._SHOWN_STATES", 1)
