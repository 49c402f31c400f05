"""Runs a command line in this process, for tests that are not about workers."""

from posewright.cli.arguments import parse
from posewright.cli.plan import plan
from posewright.cli.run.perform import perform
from posewright.cli.task import Task


def run_command(*words):
    """The outcome for a command line with one input. Errors are raised."""
    arguments = parse([str(word) for word in words])
    (route,) = plan(arguments)
    return perform(Task.of(arguments, route))
