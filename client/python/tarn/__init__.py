"""A client for Tarn, the lakehouse catalog."""

from tarn._client import Client, Table
from tarn._http import TarnError
from tarn._scan import Scan
from tarn._write import Commit, Transaction

__all__ = ["Client", "Commit", "Scan", "Table", "TarnError", "Transaction"]
