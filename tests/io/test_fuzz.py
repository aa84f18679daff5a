"""Damaged files are read or refused, and tables in any dialect are read rightly or refused."""

import contextlib
import csv
import gzip
import io
import os
import random

import numpy as np
import pytest

from bayesaction import InputError
from bayesaction.io import read

ROUNDS = int(os.environ.get("BAYESACTION_FUZZ_ROUNDS", "60"))
SPLINTERS = [
    *(bytes([each]) for each in b'\n\r\t ,;.:"#-+09eE[]=\x00\xff'),
    *(b"nan", b"inf", b"NA", b"1e999", b"9" * 30, b"\n\n", b"\xef\xbb\xbf", "²٣".encode()),
]


def packed(save, **arrays):
    file = io.BytesIO()
    save(file, **arrays)
    return file.getvalue()


STAN = b"""# stan_version_major = 2
# method = sample
#  num_samples = 2
#  num_warmup = 1
#  save_warmup = 1
lp__,m.1.1,m.2.1,z.real,p:1
0,1,2,3,4
# Adaptation terminated
0,1.5,2,3,4
0,2.5,2,3,4
# Elapsed Time
"""
# The last file of each is the one that is read.
SEEDS = {
    "stan": {"a.csv": STAN},
    "pathfinder": {"a.csv": STAN.replace(b"= sample", b"= pathfinder")},
    "coda": {"CODAindex.txt": b"a 1 2\nb[1] 3 4\n", "CODAchain1.txt": b"1 1.5\n2 2\n1 3\n2 4\n"},
    "getdist": {"r.paramnames": b"x x\ny* y\n", "r_1.txt": b"1 9 1.5 2\n3 9 0.1E-02 4\n"},
    "cobaya": {"r.1.txt": b"# weight minuslogpost x\n1 9 1.5\n3 9 2.5\n"},
    "wide": {"a.csv": b'Title\n\n,chain,draw,"a[1]",k,log_weight\n0,1,1,1.5,x,0\n1,1,2,2.5,y,-1\n2,2,1,3,x,0\n'},
    "european": {"a.csv": b"a;b\n1,5;1.200,5\n2,5;3\n"},
    "long": {"a.csv": b"i,.draw,.variable,.value\n1,1,b,5\n1,2,b,6\n2,1,b,7\n2,2,b,8\nNA,1,m,1\nNA,2,m,2\n"},
    "hub": {"a.csv": b"at,output_type,output_type_id,value\nx,sample,1,5\nx,sample,2,6\ny,sample,1,7\n"},
    "gzip": {"a.csv.gz": gzip.compress(STAN, mtime=0)},
    "npy": {"a.npy": packed(np.save, arr=np.ones((3, 2)))},
    "npz": {"a.npz": packed(np.savez, a=np.ones((3, 2)), weights=np.ones(3))},
}


def damaged(data, rng):
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(data) + 1)
        end = start + rng.choice([0, 0, 1, 1, 2, 8, len(data)])
        middle = rng.choice([b"", data[start:end] * 2, rng.choice(SPLINTERS), rng.choice(SPLINTERS)])
        data = data[:start] + middle + data[end:]
    return data


@pytest.mark.filterwarnings("ignore:invalid:SyntaxWarning")  # NumPy evaluates a header as a literal.
@pytest.mark.parametrize("kind", SEEDS)
def test_damaged_files(saved, kind):
    files = SEEDS[kind]
    rng = random.Random(kind)
    for attempt in range(ROUNDS):
        victim = rng.choice(list(files)) if attempt else None
        paths = [saved(damaged(data, rng) if name == victim else data, name) for name, data in files.items()]
        with contextlib.suppress(InputError) if victim else contextlib.nullcontext():
            for variable in read(paths[-1], burn_in=rng.choice([0, 0, 0.4]) if victim else 0).variables:
                assert np.asarray(variable.values).shape[2:] == variable.labels.shape


def random_table(rng):
    """The text of a table in some dialect, and its columns."""
    kinds = {
        "real": lambda: round(rng.gauss(0, 1) * 10 ** rng.randint(0, 4), rng.randint(1, 4)),
        "whole": lambda: rng.randint(0, 3000),
        "label": lambda: rng.choice(["a", "New York", "b;c", "d, e", "Zone 1"]),
    }
    height, separator = rng.choice([1, 2, 3, 10, 100]), rng.choice(",;\t")
    # A lone column with a comma in its name and in its numbers would be two columns, byte for byte.
    names = [rng.choice(["mu", "net benefit"]), *rng.sample(["b[1,2]", "cost, net", "x1"], rng.randint(0, 3))]
    makers = [kinds[rng.choice(["real", "whole"]) if name == names[0] else rng.choice(list(kinds))] for name in names]
    columns = {name: [make() for _ in range(height)] for name, make in zip(names, makers, strict=True)}
    mark = "." if separator == "," else rng.choice(".,")
    rows = [names, *([str(cell).replace(".", mark) for cell in row] for row in zip(*columns.values(), strict=True))]
    if rng.random() < 0.3:
        rows = [[index or "", *row] for index, row in enumerate(rows)]
    if rng.random() < 0.3:
        rows = [[*row, ""] for row in rows]
    if rng.random() < 0.3:
        rows.insert(rng.randint(1, len(rows)), [""] * len(rows[0]) if len(rows[0]) > 1 else [])
    if rng.random() < 0.3:
        rows[:0] = [[rng.choice(["Draws", "Draws of 3 March, final"])], []]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])).writerows(rows)
    return text.getvalue(), columns


def test_no_dialect_is_misread(saved, by_element):
    rng = random.Random(0)
    refused = 0
    for _ in range(5 * ROUNDS):
        text, columns = random_table(rng)
        try:
            assert by_element(read(saved(text))) == columns, text
        except InputError:
            refused += 1
    assert refused < ROUNDS / 4
