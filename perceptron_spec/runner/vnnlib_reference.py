"""A VNN-LIB property as the reference. Its variables pair with the network's flat inputs and outputs by position."""

from perceptron_spec.base import files
from perceptron_spec.base.diagnostics import Location
from perceptron_spec.claims.free_units import stand_in
from perceptron_spec.claims.goal import Goal
from perceptron_spec.interop.vnnlib import read_vnnlib
from perceptron_spec.loader.load import placed
from perceptron_spec.runner.options import CheckOptions
from perceptron_spec.runner.port_matching import Interface
from perceptron_spec.runner.reference import Reference
from perceptron_spec.verify import vacuity


def vnnlib_reference(path: str, options: CheckOptions) -> Reference:
    """A property may leave outputs unmentioned, so long as some network could break it."""
    with placed(Location(path)):
        inputs, outputs, claims = read_vnnlib(files.read_bytes(path), path)
        goal = Goal(stand_in(inputs, outputs, Location(path)), claims)
    vacuity.require_something_allowed(goal, options.method)
    vacuity.require_breakable(goal)
    interface = Interface(inputs, outputs, inputs_by_position=True, outputs_by_position=True, notes_wider=False)
    return Reference(path, interface, claims._replace(is_vetted=True), (path,), (path,))
