"""Kerf's commands as functions: data frames in, data frames out, and flags as keywords.

    run = kerf.fit(nodes=customers, edges=payments, label_column="segment")
    run.predict(nodes=new_customers, edges=new_payments)
"""

from kerf._commands import InputError, KerfError
from kerf._run import Run, fit, resume

__all__ = ["InputError", "KerfError", "Run", "fit", "resume"]
