"""Specs that pspec makes: from a table, by training, or from another tool's file."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction

from perceptron_spec.api.result import Result
from perceptron_spec.api.spec import Spec
from perceptron_spec.base.limits import DEFAULT_RESTARTS, DEFAULT_TIMEOUT
from perceptron_spec.loader.load import LoadOptions, PathLike
from perceptron_spec.runner.options import unlisted_rows_of


def synthesize(
    source: PathLike | Spec,
    single: bool = False,
    *,
    fan_in: int | None = None,
    max_weight: float | Fraction | str | None = None,
    depth: int | None = None,
    outputs: Sequence[str] | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
    params: Mapping[str, object] | None = None,
    root: PathLike | None = None,
    encoding: str | None = None,
    unlisted_rows: object = None,
    ignore: Sequence[str] = (),
) -> Spec:
    """A small verified network for a table, a circuit or a spec. With `single`, it may raise NotSeparable."""
    from perceptron_spec.synth import synthesis
    from perceptron_spec.synth.limits import given_limits
    from perceptron_spec.synth.source import ReadOptions

    headers = [ignore] if isinstance(ignore, str) else ignore
    reading = ReadOptions(LoadOptions(params or {}, root), encoding, unlisted_rows_of(unlisted_rows), headers)
    claims = source.definition if isinstance(source, Spec) else source
    limits = given_limits(fan_in=fan_in, weight=max_weight, depth=depth)
    found = synthesis.synthesize(
        claims, single=single, limits=limits, outputs=outputs, timeout=timeout, reading=reading
    )
    return Spec(found)


def train(
    spec: Spec | PathLike,
    seed: int = 0,
    *,
    restarts: int = DEFAULT_RESTARTS,
    timeout: float | None = DEFAULT_TIMEOUT,
    trace: Callable[[str], None] | None = None,
    rule: bool = False,
    rate: float | Fraction | str | None = None,
    fixed_bias: bool = False,
    epochs: int | None = None,
) -> Spec:
    """The spec with numbers in place of `weights: learn`, verified. Raises NotTrained if none were found.

    With `rule`, the perceptron rule runs alone, from the written weights. The spec's `history` tells of the run.
    """
    from perceptron_spec.api.history import History
    from perceptron_spec.training import trainer
    from perceptron_spec.training.outcome import NotTrained
    from perceptron_spec.training.rule_run import rule_options

    options = rule_options(rule, rate, fixed_bias, epochs)
    definition, seconds = (
        (spec.definition, timeout) if isinstance(spec, Spec) else trainer.load_in_time(spec, LoadOptions(), timeout)
    )
    try:
        trained = trainer.train(definition, seed, restarts, seconds, trace, options)
    except NotTrained as failure:
        failure.result = None if failure.result is None else Result.of(failure.result)
        failure.history = History(*failure.history)
        raise
    return Spec(trained.definition, History(*trained.history))


def import_spec(
    path: PathLike,
    output: PathLike | None = None,
    *,
    domain: object = None,
    until: Sequence[str] = (),
    keep_order: bool = False,
    force: bool = False,
) -> Spec:
    """The network in an ONNX or BLIF file, saved as a spec if `output` is given."""
    from perceptron_spec.interop.importing import import_file

    return Spec(import_file(path, output, domain=domain, until=until, keep_order=keep_order, force=force))
