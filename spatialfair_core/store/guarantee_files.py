"""The folder of a guarantee."""

from pathlib import Path

import numpy as np

from spatialfair_core.guarantees.classifier import Classifier
from spatialfair_core.guarantees.guarantee import Guarantee
from spatialfair_core.io.output_files import check_free, staged
from spatialfair_core.names import StrPath
from spatialfair_core.store import schemas
from spatialfair_core.store.documents import Document

GUARANTEE, CERTIFICATE_TEXT = "guarantee.json", "certificate.txt"
MODEL, PREDICTIONS = "model.json", "predictions.csv"

GUARANTEE_JSON = Document(Guarantee, [schemas.Guarantee, schemas.Guarantee2])
MODEL_JSON = Document(Classifier, [schemas.Classifier])


def free_folder(out: StrPath, overwrite: bool, table: Path | None = None) -> Path:
    """The folder `out`, if a guarantee may be saved there. Its `table` is never replaced."""
    folder, names = Path(out).expanduser(), (GUARANTEE, CERTIFICATE_TEXT, MODEL, PREDICTIONS)
    check_free([folder / name for name in names], [table] if table else [], overwrite)
    return folder


def save_guarantee(
    folder: Path, guarantee: Guarantee, predictions: np.ndarray | None = None
) -> None:
    """`predictions` is (rows, 2): each row's prediction, and whether it was held out."""
    with staged(folder, last=GUARANTEE) as stage:
        (stage / GUARANTEE).write_bytes(GUARANTEE_JSON.encode(guarantee))
        (stage / CERTIFICATE_TEXT).write_text(guarantee.certificate.to_text(), encoding="utf-8")
        if guarantee.model and predictions is not None:
            (stage / MODEL).write_bytes(MODEL_JSON.encode(guarantee.model))
            rows = np.column_stack([np.arange(1, len(predictions) + 1), predictions])
            header = "row,prediction,held_out"
            np.savetxt(stage / PREDICTIONS, rows, "%d", ",", header=header, comments="")
        else:  # an earlier model must not pass for this one's
            for name in (MODEL, PREDICTIONS):
                (folder / name).unlink(missing_ok=True)


def open_guarantee(folder: StrPath) -> Guarantee:
    """Open the folder that `certify` or `certify_map` wrote."""
    return GUARANTEE_JSON.read(Path(folder).expanduser() / GUARANTEE)
