"""This package reads what offices write: Word, RTF, PDF and mail."""
