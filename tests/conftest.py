import signal

import pytest


def pytest_addoption(parser):
    parser.addoption("--real", choices=["small", "all"], help="also run the tests on real packages")
    parser.addoption("--windows", choices=["small", "all"], help="also run the tests under Wine")
    parser.addoption("--arm", choices=["small", "all"], help="also run the tests under qemu-user")
    parser.addoption("--web", choices=["small", "all"], help="also run the tests of the web page")


def pytest_configure():
    # A shell's background job and nohup ignore these, which the programs that the tests interrupt would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)


def pytest_collection_modifyitems(config, items):
    def runs(item):
        folder = item.path.parent.name
        wanted = config.getoption(f"--{folder}") if folder in ("real", "arm", "web", "windows") else "all"
        return wanted == "all" or (wanted and item.get_closest_marker("small"))

    config.hook.pytest_deselected(items=[item for item in items if not runs(item)])
    items[:] = [item for item in items if runs(item)]


pytest.register_assert_rewrite("harness", "rule_cases", "wine")
