"""Running the command line in this process."""

from click.testing import CliRunner

from perceptron_spec.cli import pspec as group


def pspec(*arguments, input=None):
    return CliRunner().invoke(group, [str(argument) for argument in arguments], input=input, catch_exceptions=False)
