"""`spatialfair certify`, for a table or for a run's map."""

import csv
import json
import re
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

import typer

import spatialfair_core as sf
from spatialfair_core.choices import ConstraintName
from spatialfair_core.cli import options
from spatialfair_core.cli.terminal import progress_bar, stop_on_interrupt
from spatialfair_core.errors import InputError

if TYPE_CHECKING:
    from spatialfair_core.guarantees.retries import Cost

# In order, so that "income=>50K" and "age>30=yes" each name a value.
_LABEL_FORMS = (r"([^=]+)([<>]=.+)", r"([^=]+)=(.+)", r"(.+)([<>≥≤].+)")


def _of_table(explanation: str, metavar: str | None = None) -> Any:
    return typer.Option(help=explanation, metavar=metavar, rich_help_panel="A table")


def _of_map(explanation: str, metavar: str | None = None) -> Any:
    return typer.Option(help=explanation, metavar=metavar, rich_help_panel="A map")


def certify(
    table: Annotated[Path | None, _of_table("A CSV or Excel file.")] = None,
    label: Annotated[
        str | None,
        _of_table('What to predict. For a measurement, a threshold: "gpa>=3".', "COLUMN=POSITIVE"),
    ] = None,
    group: Annotated[str | None, _of_table("Whom to be fair to.", "COLUMN[=A,B]")] = None,
    drop: Annotated[list[str] | None, _of_table("A column that is no feature. Repeatable.")] = None,
    keep: Annotated[
        list[str] | None, _of_table("A feature that only looks like an identifier. Repeatable.")
    ] = None,
    constraint: Annotated[
        str, _of_table(", ".join(get_args(ConstraintName)) + ".")
    ] = "demographic-parity",
    model: Annotated[Literal["linear", "mlp"], _of_table("The kind of classifier.")] = "linear",
    penalty: Annotated[str, _of_table("λ: adapt, grid, or a number.")] = "adapt",
    sample: Annotated[
        Literal["adult"] | None, _of_table("The sample, with its usual question.")
    ] = None,
    run: Annotated[Path | None, _of_map("The folder that train wrote.")] = None,
    partitioning: Annotated[str | None, _of_map("The districts.", "SPEC")] = None,
    shift: Annotated[
        str | None,
        typer.Option(
            help="The column whose mix changes. For a map: a SPEC, or by default its classes."
        ),
    ] = None,
    mix: Annotated[
        list[str] | None,
        typer.Option(
            metavar="VALUE=SHARE",
            help="A future share: 0.15, 0.1:0.2, or +20% for up to a fifth more.",
        ),
    ] = None,
    epsilon: Annotated[
        float | None,
        typer.Option(
            help="The largest gap allowed.", show_default="0.05; disparate impact 0.2; maps 0.1"
        ),
    ] = None,
    delta: Annotated[
        float, typer.Option(help="The risk of a false certificate, over all tests on the data.")
    ] = 0.05,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what the test would cost, and do not make it.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(help="A folder for the certificate and the model.")
    ] = None,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Guarantee that a model stays fair when the population changes, or find no solution."""
    from spatialfair_core.guarantees.mixes import parse_mix

    shares = parse_mix(mix or [])
    if run and partitioning and not (table or sample):
        opened = sf.open_run(run)
        test: dict[str, Any] = {"mix": shares, "strata": shift, "delta": delta}
        _announce(sf.certify_map_cost(opened, partitioning, **test), dry_run, as_json)
        if epsilon is not None:
            test["epsilon"] = epsilon
        certificate = sf.certify_map(opened, partitioning, out, overwrite=overwrite, **test)
    elif bool(table) != bool(sample) and not run:
        from spatialfair_core.guarantees.adult import ADULT_QUESTION

        as_usual = sample and not (label or group or shift)
        asked = ADULT_QUESTION if as_usual else _question(label, group, shift)
        question = replace(
            asked,
            mix=shares or asked.mix,
            drop=drop or asked.drop,
            keep=keep or (),
            constraint=constraint,
            epsilon=epsilon,
            delta=delta,
            model=model,
            penalty=_penalty(penalty),
            seed=seed,
        )
        rows = sf.read_table(table) if table else sf.load_adult()
        _announce(sf.certify_cost(rows, question), dry_run, as_json)
        train_and_test = sf.certify  # torch loads here, while Ctrl-C still ends the program
        with stop_on_interrupt() as stop, progress_bar() as on_progress:
            guarantee = train_and_test(
                rows, question, out, overwrite=overwrite, on_progress=on_progress, stop=stop
            )
        assert guarantee  # or Ctrl-C has ended the program
        certificate = guarantee.certificate
    else:
        raise InputError("Give --table or --sample, or else --run with --partitioning.")
    print(
        json.dumps(asdict(certificate), default=str) if as_json else certificate.to_text().strip()
    )


def _announce(cost: "Cost", dry_run: bool, as_json: bool) -> None:
    if not dry_run:
        print(cost.text, file=sys.stderr)
        return
    print(json.dumps(asdict(cost) | {"risk": cost.risk}) if as_json else cost.text)
    raise typer.Exit


def _question(label: str | None, group: str | None, shift: str | None) -> "sf.Question":
    parts = next(filter(None, (re.fullmatch(form, label or "") for form in _LABEL_FORMS)), None)
    if not (parts and group and shift):
        raise InputError(
            'A table needs --label COLUMN=POSITIVE (or "COLUMN>=THRESHOLD", in quotes), '
            "--group COLUMN and --shift COLUMN."
        )
    (column, positive), (by, _, groups) = parts.groups(), group.partition("=")
    chosen = next(csv.reader([groups]))
    return sf.Question(label=column, positive=positive, group=by, groups=chosen, shift=shift)


def _penalty(text: str) -> Any:
    try:
        return float(text)
    except ValueError:
        return text  # a word, which Question checks
