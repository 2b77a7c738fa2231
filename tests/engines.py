"""Real databases and a real spreadsheet, to rate policies with."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import psycopg
import pytest
from python_calamine import CalamineWorkbook

TABLE = 'book "A"; --'
TYPES = {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN", "M": "TIMESTAMP"}


def program(name):
    debian = map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin")))
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *debian]))
    return Path(found).resolve() if found else pytest.skip(f"{name} is not installed")


@contextmanager
def postgres():
    "A connection to a new server, which listens only on a socket in a private folder."
    control, user = program("pg_ctl"), "nobody" if os.getuid() == 0 else None
    with TemporaryDirectory(dir="/tmp") as folder:  # a socket's path must be short
        if user:
            shutil.chown(folder, user)

        def run(*arguments):
            command = [control, "-s", "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, timeout=120)

        run("init", "-o", "-U adjnet -A trust -E UTF8 --no-locale --no-sync")
        run(
            "start", "-l", f"{folder}/log", "-o", f"-k {folder} -c listen_addresses='' -c fsync=off"
        )
        try:
            with psycopg.connect(host=folder, user="adjnet", dbname="postgres") as connection:
                connection.autocommit = True
                yield connection
        finally:
            run("stop", "-m", "immediate")


@contextmanager
def databases():
    with (
        closing(sqlite3.connect(":memory:")) as lite,
        duckdb.connect() as duck,
        postgres() as server,
    ):
        yield {"sqlite": lite, "duckdb": duck, "postgres": server}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def plain_rows(X):
    return X.astype(object).where(X.notna(), None).to_numpy().tolist()


def rates_in_sql(connection, dialect, plan, X, **options):
    "Each row's rate, or NaN. Where a database has NaN, every other missing number is one."
    X = X.assign(row=np.arange(len(X)))
    types = {name: TYPES.get(dtype.kind, "TEXT") for name, dtype in X.dtypes.items()}

    def stored(value, kind, row):
        if value is None:
            return np.nan if kind == TYPES["f"] and row % 2 else None
        return str(value) if kind in ("TEXT", "TIMESTAMP") else value

    rows = [[stored(*pair, row[-1]) for pair in zip(row, types.values())] for row in plain_rows(X)]
    columns = ", ".join(f"{quoted(k)} {kind}" for k, kind in types.items())
    mark = "%s" if dialect == "postgres" else "?"
    connection.execute(f"DROP TABLE IF EXISTS {quoted(TABLE)}")
    connection.execute(f"CREATE TABLE {quoted(TABLE)} ({columns})")
    values = ", ".join([f"({', '.join([mark] * X.shape[1])})"] * len(X))
    connection.execute(f"INSERT INTO {quoted(TABLE)} VALUES {values}", sum(rows, []))
    found = connection.execute(plan.to_sql(TABLE, dialect, **options))
    assert [column[0] for column in found.description] == [*X, "rate"]
    return np.array([row[-1] for row in sorted(found.fetchall(), key=lambda row: row[-2])], float)


def type_in(path, X):
    "Give a workbook a copy of its calculator for each policy."
    book = openpyxl.load_workbook(path)
    for number, row in enumerate(plain_rows(X)):
        sheet, policy = book.copy_worksheet(book["Calculator"]), dict(zip(X, row))
        sheet.title = f"policy {number}"
        for name, cell in sheet.iter_rows(min_row=7, max_col=2):
            if name.value is None:
                break
            value = policy[name.value]
            has_time = isinstance(value, pd.Timestamp) and value != value.normalize()
            cell.value = value = str(value) if has_time else value
            if isinstance(value, str):
                cell.data_type = "s"
    book.save(path)


def recalculated(paths, folder):
    "For each workbook, the rate on each copy of the calculator, or NaN, as LibreOffice has it."
    own = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [program("soffice"), own, "--headless", "--convert-to", "xlsx", "--outdir"]
    subprocess.run([*command, folder / "out", *paths], check=True, capture_output=True, timeout=300)
    for path in paths:
        book = CalamineWorkbook.from_path(folder / "out" / path.name)
        names = [name for name in book.sheet_names if name.startswith("policy ")]
        cells = [
            book.get_sheet_by_name(name, load_merged_cells=False).to_python(False)[3][1]
            for name in names
        ]
        yield np.array([np.nan if isinstance(cell, str) else cell for cell in cells], float)
