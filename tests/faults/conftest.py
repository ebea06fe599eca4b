def pytest_collection_modifyitems(items):
    """Leave out the tests marked for the other set-up. Skipping them would fail in CI."""

    def applies(item):
        wanted = getattr(getattr(item, "function", None), "only_in", None)
        return wanted is None or item.callspec.params["shared"] == wanted

    items[:] = filter(applies, items)
