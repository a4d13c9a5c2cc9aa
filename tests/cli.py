"""Runs the command line inside the test process, so that TensorFlow starts only once."""

from click.testing import CliRunner

from leafedge.cli import main


def leafedge(*arguments, status=0):
    """Run `leafedge ARGUMENTS`, assert that it exits with `status`, and return click's result."""
    result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result
