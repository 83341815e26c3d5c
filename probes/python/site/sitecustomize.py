"""Starts Rootline's probe, then hands over to the sitecustomize that this one hides.

Every Python that the command starts runs this file, so it keeps to what all of them can parse. One that runs
already is given it as a script.
"""

import os
import sys


def _unknown():
    # type: () -> str
    """Say what this interpreter is, if the probe does not know it."""
    name = getattr(getattr(sys, "implementation", None), "name", "cpython")
    flags = getattr(sys, "abiflags", "")
    if name == "cpython" and (3, 10) <= sys.version_info[:2] <= (3, 14) and not flags:
        return ""
    build = " (free-threaded)" if "t" in flags else " (a debug build)" if "d" in flags else ""
    return "%s %s%s" % ("Python" if name == "cpython" else name, sys.version.split()[0], build)


def _record(folder):
    # type: (str) -> None
    """Start the probe in a folder, or leave a file there that says why it could not start."""
    reason = _unknown() and "it is %s, and Rootline knows the ordinary builds of CPython 3.10 to 3.14" % _unknown()
    if not reason:
        try:
            import _rootline

            _rootline.start(folder)
        except Exception as error:
            reason = "the probe could not start: %s" % error
    if reason:
        try:
            with open(os.path.join(folder, "missed", str(os.getpid())), "w") as message:
                message.write("%s was not recorded: %s" % (sys.executable, reason))
        except (OSError, IOError):
            pass


def _hand_over(folder):
    # type: (str) -> None
    """Take the probe's folder off sys.path, and import the sitecustomize that this one hides, if there is one."""
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    sys.path_importer_cache.pop(folder, None)
    own = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        # The import that is running expects to find a module of this name.
        sys.modules[__name__] = own
        if getattr(error, "name", __name__) != __name__:
            raise


def _join(folder):
    # type: (str) -> None
    """Start the probe in an interpreter that runs already, with its folder on sys.path only meanwhile."""
    sys.path.append(folder)
    try:
        _record(folder)
    finally:
        sys.path.remove(folder)
        sys.path_importer_cache.pop(folder, None)


_folder = os.path.dirname(__file__)
# Within a run that is itself recorded, the inner one comes first and has the process.
if "_rootline" not in sys.modules:
    (_record if __name__ == "sitecustomize" else _join)(_folder)
    # Only an interpreter that has been recorded is given this.
    if "ROOTLINE_RERUN" in os.environ:
        from _rootline import rerun

        rerun.install(os.environ.pop("ROOTLINE_RERUN"))
if __name__ == "sitecustomize":
    _hand_over(_folder)
