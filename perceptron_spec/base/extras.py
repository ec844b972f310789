"""Optional dependencies, and the one line that says how to get a missing one."""

from importlib.util import find_spec

from perceptron_spec.base.diagnostics import Explained

_MODULES = {"prove": "pysat", "synth": "highspy", "plot": "matplotlib", "onnx": "onnx"}


class MissingExtra(Explained, ImportError):
    pass


def has_extra(extra: str, module: str = "") -> bool:
    """`module` chooses among those of an extra that has several."""
    try:
        return find_spec(module or _MODULES[extra]) is not None
    except ImportError:
        return False


def install_command(extra: str) -> str:
    """Double quotes are the only ones that cmd.exe, PowerShell and POSIX shells all take."""
    return f'pip install "perceptron-spec[{extra}]"'


def require_extra(extra: str, purpose: str) -> None:
    if not has_extra(extra):
        raise MissingExtra(f"{purpose} needs the '{extra}' extra: {install_command(extra)}")
