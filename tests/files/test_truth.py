import pandas as pd
import pytest
from text_tables import write

from sersplat import read_truth
from sersplat.errors import InputError, SersplatWarning
from sersplat.files.limits import read_limits

AMOUNTS = [[0.5, 0], [1250, 2]]
FORMS = {
    "plain": ("sample,urea,iron(III)\n007,0.5,0\nNA,1250,2\n", ""),
    "German": ("Mixtures, May;;\n;;\nSample;urea;iron(III);\n007;0,5;;\nNA;1.250,0;2;\n", ""),
    "notes around": ("Sample: river water\nsample\turea\tiron(III)\n007\t0.5\t-\nNA\t1250\t2\nchecked twice\n", ""),
    "totals": ("sample,urea,iron(III)\n007,0.5,0\nNA,1250,2\nTotal,1250.5,2\n", ""),
    "spaces": ("sample urea iron(III)\n007 0.5 0\nNA 1.25e3 2", ""),
    "units in the header": ("sample,urea (µM),iron(III) [μM]\n007,0.5,0\nNA,1250,2\n", "µM"),
    "units in a column": ("urea,unit,iron(III),sample\n0.5,mol/L,0,007\n1250,mol/L,2,NA\n", "mol/L"),
    "units in a row": ("sample,urea,iron(III)\n,ppm,ppm\n007,0.5,0\nNA,1250,2\n", "ppm"),
    "units in the cells": ('sample,urea,iron(III)\n007,0.5 mM,0\nNA,"1,250 mM",2mM\n', "mM"),
    "pandas with remarks": (",sample,urea,iron(III),Notes\n0,007,0.5,0,red\n1,NA,1250,2,\n", ""),
    "long": ("sample,substance,amount,unit\n007,urea,0.5,M\nNA,Urea,1250,M\nNA,iron(III),2,M\n", "M"),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_every_form_gives_the_same_amounts(tmp_path, form, encoding):
    text, unit = FORMS[form]
    truth = read_truth(write(tmp_path / "truth.csv", text, encoding))
    assert (truth.samples, truth.substances, truth.unit) == (["007", "NA"], ["urea", "iron(III)"], unit)
    assert truth.amounts.tolist() == AMOUNTS


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
def test_a_workbook_or_parquet_table_does_too(tmp_path, suffix):
    frame = pd.DataFrame({"sample": ["007", "b"], "urea": [0.5, 1250], "iron": [None, 2]})
    (frame.to_excel if suffix == ".xlsx" else frame.to_parquet)(tmp_path / f"truth{suffix}", index=False)
    truth = read_truth(tmp_path / f"truth{suffix}")
    assert (truth.samples, truth.amounts.tolist()) == (["007", "b"], AMOUNTS)


def test_a_column_of_words_is_left_out_with_a_warning(tmp_path):
    with pytest.warns(SersplatWarning, match="'colour'"):
        assert read_truth(write(tmp_path / "truth.csv", "sample,colour,a\ns,red,1\n")).substances == ["a"]


def test_presence_may_be_in_words_and_names_may_be_escaped(tmp_path):
    truth = read_truth(write(tmp_path / "truth.csv", "sample,a,'+b\n'=1,TRUE,no\nt,False,Yes\n"))
    assert (truth.samples, truth.substances, truth.amounts.tolist()) == (["=1", "t"], ["a", "+b"], [[1, 0], [0, 1]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("sample,a\n", "a row for each sample"),
        ("b,a\n1,2\n", "column `sample`"),
        ("sample,a\ns,1\ns,2\n", "'s' stands twice"),
        ("sample,a,A\ns,1,2\n", "'a' stands twice"),
        ("sample,a,a\ns,1,2\n", "two columns"),
        ("sample,a\n,1\nt,1\n", "no name"),
        ("sample,a\ns,-1\n", "'s' has '-1' of 'a'"),
        ("sample,a\ns,1\nt,NA\n", "'t' has 'NA'"),
        ("sample,a,b\ns,<0.1,1\n", "'<0.1'"),
        ("sample,a (mM),b (mg/L)\ns,1,2\n", "mixes the units"),
        ("sample,a,b\ns,1,2\nt,1\n", "line 3"),
        ("sample,a,b\ns,0,5,2\nt,1,2\n", "line 2"),
        ("sample\ta\ns\t1,250\n", "decimals or thousands"),
    ],
)
def test_a_doubtful_table_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"truth.csv: .*{cause}"):
        read_truth(write(tmp_path / "truth.csv", text))


def test_full_width_characters_and_capitals_are_read(tmp_path):
    (path := tmp_path / "table.csv").write_text("sample,a （µM）,B (\u039cM)\nA1,１．５,2\n", "utf-8")
    truth = read_truth(path)
    assert (truth.substances, truth.amounts.tolist(), truth.unit) == (["a", "B"], [[1.5, 2]], "µM")
    path.write_text("substance,limit,unit\na,４．５,µM\n", "utf-8")
    assert read_limits(path).values == [4.5]
